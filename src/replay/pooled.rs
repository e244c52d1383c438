//! The run that shows whether a pooled column reads other accounts' futures, as a parent company's rate of churn does.
//!
//! Where some accounts are rewound, it moves just as a z-score does. Where all are, to one cutoff, a z-score only takes
//! a new scale, and it loses its link to the outcome.

use super::copies::{Alteration, Variant};
use super::findings::{Doubt, Future, OTHER_ACCOUNTS, ReplayedColumn};
use super::movement::ranks;
use super::session::Replay;
use crate::cohort::{Case, Cohort};
use crate::error::Result;
use crate::stats::Standardised;
use crate::stats::auc::Auc;
use crate::stats::bins::Bins;
use crate::values::{Cell, Kind, mode, pick, rows_where};

/// A column's link to the outcome is that of this many groups of its values, which no order of codes changes.
const GROUPS: usize = 12;

/// Scaling by group, or cutting into bands, keeps at least this rank correlation.
const SAME_ORDER: f64 = 0.9;

fn is_open(found: &ReplayedColumn) -> bool {
    found.pooled > 0.0 && found.future.is_none() && found.doubt.is_none()
}

impl Replay<'_> {
    pub(super) fn probe_pooled(&mut self) -> Result<()> {
        let (table, cohort) = (self.table, self.cohort());
        let rows = fullest_period(cohort);
        let latest = rows.iter().map(|&row| cohort.cases[row as usize]).max_by_key(|case| case.cutoff);
        let Some(latest) = latest.filter(|_| self.found.columns.iter().any(is_open)) else { return Ok(()) };
        let mut accounts = Vec::from_iter(
            (0..self.schedule.accounts()).map(|account| Some(Alteration::Rewind(Case { account, ..latest }))),
        );
        self.schedule.spare_newest(&mut accounts);
        let variant = Variant::new("the exports with every account rewound to one cutoff", accounts);
        let output = self.run_one(Variant { is_probe: true, ..variant })?;
        // A run that failed has no rows.
        let rows = Vec::from_iter(rows.into_iter().filter(|&row| output.has_row.get(row as usize) == Some(&true)));
        let each = self.found.columns.iter_mut().zip(&table.columns).zip(&output.columns);
        for ((found, column), cells) in each.filter(|((found, _), _)| is_open(found) && !rows.is_empty()) {
            let (given, rewound) = (pick(&column.values.cells, &rows), pick(cells, &rows));
            let link = |cells: &[Cell]| link(cells, &found.values.kind, &rows, cohort);
            if link(&given).clear_gain_over(&link(&rewound)).is_some() {
                let moved = column.moved_among(&rows, cells);
                moved.iter().for_each(|&row| found.values.cells[row as usize] = cells[row as usize]);
                found.future = Some(Future { rows: moved, reads: vec![OTHER_ACCOUNTS.into()], ..Future::default() });
            } else if !keeps_order(&given, &rewound) {
                found.doubt = Some(Doubt::ShiftsWithOthers);
            }
        }
        Ok(())
    }
}

/// The rows of the period that has the most of its rarer outcome.
fn fullest_period(cohort: &Cohort) -> Vec<u32> {
    let mut counts = vec![[0, 0]; cohort.periods.len()];
    cohort
        .period_of
        .iter()
        .zip(&cohort.churned)
        .for_each(|(&period, &churned)| counts[period as usize][usize::from(churned)] += 1);
    let fullest = (0..counts.len()).rev().max_by_key(|&period| counts[period][0].min(counts[period][1]));
    rows_where(cohort.len(), |row| Some(cohort.period_of[row] as usize) == fullest)
}

/// Blanks that were filled with a mean move as one, so the rows with the commonest value may be left out.
fn keeps_order(given: &[Cell], rewound: &[Cell]) -> bool {
    let places = |cells: &[Cell]| Standardised::new(&ranks(cells.iter().map(|cell| cell.value().unwrap_or(f64::MIN))));
    let agree = |given: &[Cell], rewound: &[Cell]| places(given).correlation(&places(rewound)).abs() >= SAME_ORDER;
    let usual = mode(given.to_vec()).map(|mode| mode.0);
    let others = rows_where(given.len(), |row| Some(given[row]) != usual);
    given == rewound || agree(given, rewound) || agree(&pick(given, &others), &pick(rewound, &others))
}

/// How well the rate of churn in each group of `cells` ranks their `rows`.
fn link(cells: &[Cell], kind: &Kind, rows: &[u32], cohort: &Cohort) -> Auc {
    let (groups, churned) =
        (Bins::learn(cells.iter().copied(), kind, GROUPS, GROUPS, 0).groups(cells), pick(&cohort.churned, rows));
    let mut counts = [[0.0; 2]; 256];
    groups.iter().zip(&churned).for_each(|(&group, &churned)| counts[usize::from(group)][usize::from(churned)] += 1.0);
    let rate = |&group: &u8| counts[usize::from(group)][1] / counts[usize::from(group)].iter().sum::<f64>();
    Auc::of_scores(&Vec::from_iter(groups.iter().map(rate)), &churned, &pick(&cohort.accounts, rows))
}
