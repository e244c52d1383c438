//! What replay shows.

use std::path::PathBuf;

use crate::report::{ReplayInput, ReplayRuns};
use crate::stats::rate;
use crate::values::Values;

/// What `reads` calls the outcomes file.
pub const OUTCOMES: &str = "outcomes";
/// What it calls the futures of other accounts.
pub const OTHER_ACCOUNTS: &str = "other accounts";

/// Why a column that was not seen to read its future is still not proved.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    /// It differs between two twins that differ only in their keys.
    Varies,
    /// It moves when the cells that cannot be rebuilt are exchanged.
    RestsOnUnknown,
    /// It moves when keys and categories are renamed, and other accounts' unknown cells exchanged.
    Outside,
    /// It moves when other accounts are rewound, in a way that a new scale might explain.
    ShiftsWithOthers,
    /// Too few of its rows could be paired.
    TooFew,
    /// The pipeline failed on a copy that bears on it.
    RunFailed,
}

/// A column follows the exports, and may also take something from a file that nothing dates.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Lookup {
    /// It moves when these tables are shuffled.
    Reads(Vec<String>),
    /// The pipeline reads these files, and they could not be shuffled.
    MayRead(Vec<String>),
}

/// What a column reads after its cutoff.
#[derive(Debug, Clone)]
pub struct Future {
    /// The rows that hold it.
    pub rows: Vec<u32>,
    /// Each row's value without it; unknown where that was not tried.
    pub earlier: Values,
    /// Those rows moved when their own account was rewound, and not only when others were.
    pub is_own: bool,
    /// The earlier values are those at the cutoff. Otherwise they only lack some of the future.
    pub is_rebuilt: bool,
    /// They can stand beside values from another run, as no scale is shared between rows.
    pub is_portable: bool,
    /// `table.*`, `table.column`, [`OUTCOMES`] or [`OTHER_ACCOUNTS`].
    pub reads: Vec<String>,
    /// The days after the cutoff up to which it reads: at least the first, and at most the second.
    pub between: Option<[Option<i32>; 2]>,
}

impl Future {
    pub fn reads_outcomes(&self) -> bool {
        self.reads.iter().any(|source| source == OUTCOMES)
    }
}

#[derive(Debug, Clone, Default)]
pub struct ReplayedColumn {
    pub name: String,
    /// It depends on other accounts, as a z-score does.
    pub is_pooled: bool,
    pub future: Option<Future>,
    pub doubt: Option<Doubt>,
    /// What it reads that cannot be rebuilt, as `table.*` or `table.column`, where that was found out.
    pub rests_on: Vec<String>,
    /// The tables that it reads, of those that may have been purged.
    pub purged_tables: Vec<String>,
    pub lookup: Option<Lookup>,
}

impl ReplayedColumn {
    /// Its future, if its earlier values hold nothing from after their cutoffs.
    pub fn rebuilt(&self) -> Option<&Future> {
        self.future.as_ref().filter(|future| self.doubt.is_none() && future.is_rebuilt && !future.reads_outcomes())
    }
}

/// Rows that are in the table, or missing from it, because of something that was not known.
#[derive(Debug, Clone, Default)]
pub struct Hindsight {
    /// They go, or come, when their account is rewound.
    pub vanished: usize,
    pub appeared: usize,
    /// The sources that do that, where they were found.
    pub chosen_by: Vec<String>,
    /// They go when the cells that cannot be rebuilt are exchanged.
    pub on_unknown: usize,
    pub rests_on: Vec<String>,
    /// Twins that differ only in their keys have different rows, so those are drawn by chance or by id.
    pub is_sampled: bool,
}

/// Rows are the cohort's.
#[derive(Default)]
pub struct Replayed {
    pub columns: Vec<ReplayedColumn>,
    pub hindsight: Hindsight,
    pub runs: usize,
    /// For each row, whether a twin at its cutoff was compared.
    pub is_tried: Vec<bool>,
    /// For each row whose twin had a label, whether its past had decided that.
    pub is_decided: Vec<Option<bool>>,
    /// The labels count the cutoff's own day as the future, so the twins went without it.
    pub starts_the_day: bool,
    /// The accounts that have a row that was tried.
    pub accounts: usize,
    pub inputs: Vec<ReplayInput>,
    /// The files of code that the pipeline read.
    pub scripts: Vec<PathBuf>,
    /// What could not be tested, and why.
    pub notes: Vec<String>,
}

impl Replayed {
    pub fn extent(&self) -> ReplayRuns {
        /// The chance of a miss that `smallest_leak` is stated at.
        const MISSED: f64 = 0.001;
        let rows_covered = rate(self.is_tried.iter().copied());
        let smallest_leak = if rows_covered == 1.0 { 0.0 } else { 1.0 - MISSED.powf(1.0 / self.accounts as f64) };
        ReplayRuns {
            runs: self.runs,
            rows_covered,
            accounts: self.accounts,
            smallest_leak,
            inputs: self.inputs.clone(),
            mend: None,
        }
    }
}
