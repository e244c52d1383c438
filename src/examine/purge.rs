//! Finds tables from which the rows of lost accounts may have been removed.

use super::subject::Purge;
use crate::cohort::Dataset;
use crate::config::Aggregate;
use crate::features::{Feature, Join, Measure, When};
use crate::history::Table;
use crate::stats::bins::UNKNOWN;
use crate::stats::groups::{Contrast, Group, Population, compare};
use crate::stats::tails::FAMILY_ERROR;
use crate::values::{Cell, text};

/// Having no rows is a sign of a purge if it is this many times commoner among churners, and this share of them have
/// none. At 28% churn, the first is a churn rate of 85% among the empty accounts; honest inactivity seldom gets there.
const TELLING: (f64, f64) = (15.0, 0.25);
/// At this many times commoner, any share will do.
const DECISIVE: f64 = 100.0;
/// So is having rows, if that is this many times commoner among renewers and most of them have some. Multi-year
/// contracts rule churn out too, and cover fewer.
const TELLING_WHEN_KEPT: (f64, f64) = (10.0, 0.6);

/// Each is a count of renewers and churners.
fn looks_purged(empty: [u32; 2], rest: [u32; 2]) -> bool {
    let [renewers, churners] =
        [0, 1].map(|class| text::share(empty[class] as usize, (empty[class] + rest[class]) as usize));
    (churners >= TELLING.0 * renewers && churners >= TELLING.1)
        || (churners > DECISIVE * renewers)
        || (1.0 - renewers >= TELLING_WHEN_KEPT.0 * (1.0 - churners) && 1.0 - renewers >= TELLING_WHEN_KEPT.1)
}

/// The positions of the tables in which [`find_purge`] may find one, however many tests an audit makes.
pub fn tables_that_look_purged(Dataset { exports, cohort, .. }: &Dataset) -> Vec<usize> {
    let looks_purged = |&position: &usize| {
        let table = &exports.tables[position];
        let rows = Feature::of(String::new(), Measure::new(exports, table, None, Aggregate::Count));
        let counts = rows.values(&cohort.cases, When::CUTOFF, Join::HONEST);
        find_purge(table, &counts.cells, cohort.population(), FAMILY_ERROR).is_some()
    };
    (0..exports.tables.len()).filter(looks_purged).collect()
}

/// `counts` are each row's records in the table at the cutoff.
pub fn find_purge(table: &Table, counts: &[Cell], population: Population, alpha: f64) -> Option<Purge> {
    let half = |cell: &Cell| cell.value().map_or(UNKNOWN, |count| u8::from(count > 0.0));
    let groups = compare(population, &counts.iter().map(half).collect::<Vec<_>>(), None);
    let [empty, rest] = groups.as_slice() else { return None };
    let sum = |group: &Group| group.counts.iter().fold([0, 0], |sum, counts| [sum[0] + counts[0], sum[1] + counts[1]]);
    let overall = (None, sum(empty), sum(rest), &empty.overall);
    // Accounts that left later lose their rows too, so the pattern may be pure only in the last edition.
    let periods = (0..population.periods).filter(|_| population.periods > 1);
    let in_periods = periods.map(|p| (Some(p), empty.counts[p], rest.counts[p], &empty.by_period[p]));
    let alpha = alpha / (population.periods + 1) as f64;
    let purge = |(period, empty_counts, rest_counts, contrast): (Option<usize>, [u32; 2], [u32; 2], &Contrast)| {
        let rate = |[stayed, churned]: [u32; 2]| text::share(churned as usize, (stayed + churned) as usize);

        (looks_purged(empty_counts, rest_counts) && contrast.p_value(empty.design_effect) < alpha).then(|| Purge {
            table: table.name.clone(),
            period,
            accounts: (empty_counts[0] + empty_counts[1]) as usize,
            churn_rate: rate(empty_counts),
            churn_rate_of_rest: rate(rest_counts),
            is_certain: table.own_rows && !table.has_created(),
        })
    };
    [overall].into_iter().chain(in_periods).find_map(purge)
}
