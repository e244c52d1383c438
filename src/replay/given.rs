//! The table under audit, as the plan and the judge see it.

use super::keyed::Keyed;
use super::scale::Scale;
use crate::cohort::Case;
use crate::values::{Cell, NONE, mode, pick, spread};

/// Cutoffs are shared if they have this many rows each, on average. Otherwise each row has its own.
const ROWS_PER_SHARED_CUTOFF: usize = 20;
/// Rows are few up to this share of each outcome ...
const FEW: f64 = 0.01;
/// ... and this share of those that differ from the column's commonest value.
const FEW_OF_SIGNAL: f64 = 0.05;

pub struct Given {
    pub table: Keyed,
    pub scales: Vec<Scale>,
    /// What each row is rewound to. It has an edition wherever the outcomes give one.
    pub cases: Vec<Case>,
    /// `None` for a row that is not under audit.
    pub churned: Vec<Option<bool>>,
    /// The cutoffs under audit, in order, if rows share them.
    pub cutoffs: Vec<Case>,
}

impl Given {
    pub fn new(table: Keyed, scales: Vec<Scale>, cases: Vec<Case>, churned: Vec<Option<bool>>) -> Self {
        let audited = cases.iter().zip(&churned).filter(|(_, churned)| churned.is_some());
        let mut cutoffs = Vec::from_iter(audited.map(|(case, _)| Case { account: NONE, ..*case }));
        let rows = cutoffs.len();
        cutoffs.sort_unstable();
        cutoffs.dedup();
        cutoffs.truncate(if cutoffs.len() * ROWS_PER_SHARED_CUTOFF <= rows.max(ROWS_PER_SHARED_CUTOFF) {
            rows
        } else {
            0
        });
        Self { table, scales, cases, churned, cutoffs }
    }

    /// An account's rows that are under audit.
    pub fn audited(&self, account: u32) -> impl DoubleEndedIterator<Item = usize> + Clone {
        self.table.rows_of(account).filter(|&row| self.churned[row].is_some())
    }

    pub fn row(&self, case: &Case) -> Option<usize> {
        self.table.find(case.account, case)
    }

    /// The position of a row's cutoff among the shared ones. It is 0 if there are none.
    pub fn cutoff_of(&self, row: usize) -> usize {
        self.cutoffs.partition_point(|cutoff| *cutoff < Case { account: NONE, ..self.cases[row] })
    }

    /// Whether `rows` are too few to matter: to the AUC, as they are few in each outcome, and to the column's signal.
    pub fn are_few(&self, column: usize, rows: &[u32], tried: &[u32]) -> bool {
        let of_outcome = |rows: &[u32], outcome: bool| {
            rows.iter().filter(|&&row| self.churned[row as usize] == Some(outcome)).count() as f64
        };
        let cells: Vec<Cell> = pick(&self.table.columns[column], tried);
        let commonest = mode(spread(&cells, 20_000)).map(|mode| mode.0);
        let signal = cells.iter().filter(|&&cell| Some(cell) != commonest).count();
        rows.len() as f64 <= FEW_OF_SIGNAL * signal as f64
            && [false, true].into_iter().all(|outcome| of_outcome(rows, outcome) <= FEW * of_outcome(tried, outcome))
    }
}
