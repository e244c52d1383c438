//! Ways in which a column that matches its source at the cutoff can still know too much.

use super::context::Context;
use super::rewrite::strata_of;
use super::standing::Lack;
use crate::cohort::Cohort;

use crate::stats::bins;
use crate::stats::groups::compare;

use crate::values::{Cell, Values, Zone, pick, rows_where, text};

/// Strays are related to the outcome if chance would make them so less often than this.
const BY_CHANCE: f64 = 0.01;

/// The few rows that match nothing, if being one of them is related to the outcome among rows with a like source value.
pub fn telltale_strays(strays: &[u32], source: &Values, context: &Context) -> Option<Lack> {
    strays.first()?;
    let mut is_stray = vec![0; source.cells.len()];
    strays.iter().for_each(|&row| is_stray[row as usize] = 1);
    let groups = compare(context.population, &is_stray, Some(&strata_of(source, bins::MOST, context)));
    let strays = groups.get(1).filter(|strays| strays.p_value() < BY_CHANCE)?;
    Some(Lack::Strays { rows: strays.rows, churn_rate: strays.rate(), is_certain: strays.p_value() < context.alpha })
}

/// Whether a mapping has added to what its source says of the outcome. `given` has the study's rows, and `source` all.
pub fn outscores_source(
    given: &Values,
    source: &Values,
    cohort: &Cohort,
    zone: &Zone,
    context: &Context,
) -> Option<Lack> {
    let (studied, source) = (cohort.pick(&context.study.rows), source.pick(&context.study.rows));
    let own = context.auc_of(given);
    let as_seen = context.auc_of(&studied.relative(source.clone(), zone));
    own.clear_gain_over(&as_seen)?;
    // Keeping a date as it is, or scaling within each period, can help a model without a look at the outcomes.
    own.clear_gain_over(&context.auc_of(&source))?;
    own.clear_gain_over(&context.auc_of(&ranked_within_periods(source, &studied)))?;
    Some(Lack::Outscores { given: own.value, source: as_seen.value })
}

fn ranked_within_periods(mut values: Values, cohort: &Cohort) -> Values {
    for period in (0..cohort.periods.len() as u32).filter(|_| !values.kind.is_text()) {
        let rows =
            rows_where(cohort.len(), |row| cohort.period_of[row] == period && values.cells[row].value().is_some());
        let mut sorted = pick(&values.cells, &rows);
        sorted.sort_unstable();
        for row in rows {
            let cell = &mut values.cells[row as usize];
            *cell = Cell::new(text::share(sorted.partition_point(|other| other < cell), sorted.len()));
        }
    }
    values
}
