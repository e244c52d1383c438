//! How much of a table's AUC comes of rows whose label was decided before their cutoff.

use std::collections::HashSet;

use rayon::prelude::*;

use super::context::Context;
use super::subject::Subject;
use crate::cohort::{Cohort, Dataset};
use crate::error::Result;
use crate::history::{Field, Table};
use crate::model::{Encoded, Model, Split};
use crate::report::Judged;
use crate::stats::auc::Auc;
use crate::values::{ALWAYS, Instant, NEVER, Zone, pick, rows_where, text};

/// Fewer rows of one outcome than this could agree by chance.
const LEAST_ROWS: usize = 20;
const CHANCE: f64 = 1e-6;

/// The rows whose label was decided by their past.
pub struct Decided {
    /// For each row of the cohort that was tried.
    pub is_decided: Vec<Option<bool>>,
    /// What fixes their label, where replay did not show it.
    pub cause: Option<String>,
    /// The stand-in's AUC on all rows, and on those that were open if they have both outcomes.
    pub auc: f64,
    pub auc_of_open: Option<f64>,
}

impl Decided {
    /// `None` if there are no such rows. What was `replayed` is exact, so times are asked only without it.
    pub fn find(
        dataset: &Dataset,
        replayed: Option<&[Option<bool>]>,
        features: &[&Subject],
        context: &Context,
    ) -> Result<Option<Self>> {
        let by_times = || {
            let tables = || dataset.exports.tables.iter().filter(|_| context.judged == Judged::Features);
            let looks_back = tables().find_map(|table| by_silence(table, &dataset.cohort));
            let (rows, cause) = looks_back
                .or_else(|| tables().find_map(|table| by_event(table, &dataset.cohort, &dataset.exports.zone)))?;
            Some((Vec::from_iter(rows.into_iter().map(Some)), Some(cause)))
        };
        let replayed = replayed.filter(|rows| rows.iter().any(Option::is_some)).map(|rows| (rows.to_vec(), None));
        let Some((is_decided, cause)) = replayed.or_else(by_times).filter(|found| found.0.contains(&Some(true))) else {
            return Ok(None);
        };
        let (study, folds) = (context.study, context.folds);
        let encoded: Vec<Encoded> =
            features.par_iter().map(|feature| Encoded::new(&feature.given, study, folds)).collect();
        let inputs = Vec::from_iter(&encoded);
        let model = Model::fit(context.learner, study, folds, &inputs)?;
        let auc = |is_wanted: &dyn Fn(Option<bool>) -> bool| {
            auc_among(&model.scores, folds, context, &|row| is_wanted(is_decided[row]))
        };
        let (all, open) = (auc(&|own| own.is_some()), auc(&|own| own == Some(false)));
        let (auc, auc_of_open) = (all.map_or(0.5, |auc| auc.value), open.map(|auc| auc.value));
        Ok(Some(Self { is_decided, cause, auc, auc_of_open }))
    }
}

/// The rows that follow an event of their account, if every one of them churned. An account with a date still ahead,
/// as one has that gave notice, has not left yet.
fn by_event(table: &Table, cohort: &Cohort, zone: &Zone) -> Option<(Vec<bool>, String)> {
    let rate = text::share(cohort.churned.iter().filter(|&&churned| churned).count(), cohort.len());
    let is_dated =
        |field: &&Field| field.is_data() && field.kind.is_temporal() && (field.is_event() || field.time_kind.is_none());
    let has_date_ahead = |record: usize, cutoff: Instant| {
        let mut times =
            table.fields.iter().filter(is_dated).filter_map(|own| own.kind.instant(own.today[record].value()?, zone));
        times.any(|at| at >= cutoff)
    };
    table.fields.iter().filter(|field| field.is_event()).find_map(|field| {
        let mut rows = Vec::with_capacity(cohort.len());
        for (case, &churned) in cohort.cases.iter().zip(&cohort.churned) {
            let is_over = |record: usize| {
                (ALWAYS + 1..case.cutoff).contains(&field.times[record]) && !has_date_ahead(record, case.cutoff)
            };
            let follows = table.records(case.account).any(is_over);
            (churned || !follows).then(|| rows.push(follows))?;
        }
        let accounts: HashSet<u32> =
            rows_where(rows.len(), |row| rows[row]).iter().map(|&row| cohort.accounts[row as usize]).collect();
        (accounts.len() >= LEAST_ROWS && rate.powf(accounts.len() as f64) < CHANCE)
            .then(|| (rows, format!("{}.{} is before the cutoff, and all of them churned", table.name, field.name)))
    })
}

/// Every row that follows one of the table's, if the time since then tells each label.
fn by_silence(table: &Table, cohort: &Cohort) -> Option<(Vec<bool>, String)> {
    (table.all_dated && !table.own_rows).then_some(())?;
    let (mut longest_stay, mut shortest_gone, mut counts, mut rows) = (0, NEVER, [0, 0], Vec::new());
    for (case, &churned) in cohort.cases.iter().zip(&cohort.churned) {
        let last = table.records_between(case.account, ALWAYS, case.cutoff).last();
        rows.push(last.is_some());
        let Some(silence) = last.map(|last| case.cutoff - table.created(last)) else { continue };
        counts[usize::from(churned)] += 1;
        if churned {
            shortest_gone = shortest_gone.min(silence)
        } else {
            longest_stay = longest_stay.max(silence)
        }
        (longest_stay < shortest_gone).then_some(())?;
    }
    let cause = format!("it follows from the time since the last row of {}, so its window looks back", table.name);
    counts.iter().all(|&count| count >= LEAST_ROWS).then_some((rows, cause))
}

/// The AUC of a split's held-out `scores` in some rows of the cohort, if those have both outcomes.
pub fn auc_among(scores: &[f64], split: &Split, context: &Context, is_wanted: &dyn Fn(usize) -> bool) -> Option<Auc> {
    let places = rows_where(scores.len(), |place| is_wanted(context.study.rows[split.tested[place] as usize] as usize));
    let (rows, churned) = (pick(&split.tested, &places), pick(&split.churned, &places));
    (churned.contains(&true) && churned.contains(&false))
        .then(|| Auc::of_scores(&pick(scores, &places), &churned, &pick(&context.study.accounts, &rows)))
}
