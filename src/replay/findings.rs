//! What replay shows.

use crate::values::Values;

/// Why a column that was not seen to read its future is still not proved.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    /// It stays behind when account ids are permuted, so it is random, cached, or reads something else.
    DoesNotFollow,
    /// It moves when the cells that cannot be rebuilt are shuffled.
    RestsOnUnknown,
    /// Its rows change places when every account is rewound.
    ShiftsWithOthers,
    /// None of its rows was still there once its account was rewound.
    Untried,
}

/// What shows that a column reads a table which the config does not describe, and which names no account.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReadsLookup {
    /// It moves when those tables are shuffled.
    Surely,
    /// The pipeline wrote no rows once they were shuffled, so any of its columns may.
    Perhaps,
}

/// What a column reads after its cutoff.
#[derive(Debug, Clone, Default)]
pub struct Future {
    /// The rows of the cohort that hold it.
    pub rows: Vec<u32>,
    /// Those are the very rows, and not a whole that moved too much.
    pub is_by_row: bool,
    /// It moves when outcomes that had not settled are redrawn.
    pub uses_unsettled_outcomes: bool,
    /// `table.*`, `table.column`, `outcomes` or [`OTHER_ACCOUNTS`].
    pub reads: Vec<String>,
    /// The days after the cutoff up to which it reads: at least the first, and at most the second.
    pub between: Option<[Option<i32>; 2]>,
}

/// What `reads` calls their futures.
pub const OTHER_ACCOUNTS: &str = "other accounts";

impl Future {
    pub fn is_of_others(&self) -> bool {
        self.reads == [OTHER_ACCOUNTS]
    }
}

#[derive(Debug, Clone)]
pub struct ReplayedColumn {
    pub name: String,
    /// Each row's value with its account rewound to its cutoff; unknown where that was not tried.
    pub values: Values,
    /// The share of control rows that moved, as they do in a statistic of many accounts.
    pub pooled: f64,
    pub future: Option<Future>,
    pub doubt: Option<Doubt>,
    /// What it reads that cannot be rebuilt, as `table.*` or `table.column`, where that was found out.
    pub rests_on: Vec<String>,
    /// A table that it reads, of those that may have been purged.
    pub purged_table: Option<String>,
    pub reads_lookup: Option<ReadsLookup>,
}

impl ReplayedColumn {
    pub fn untried(name: &str, values: Values) -> Self {
        Self {
            name: name.into(),
            values,
            pooled: 0.0,
            future: None,
            doubt: None,
            rests_on: Vec::new(),
            purged_table: None,
            reads_lookup: None,
        }
    }

    /// Whether its replayed values hold nothing from after their cutoffs.
    pub fn is_mended_by_replay(&self) -> bool {
        self.doubt.is_none()
            && self.purged_table.is_none()
            && self.future.as_ref().is_some_and(|future| future.is_by_row && !future.uses_unsettled_outcomes)
    }
}

/// Rows that are in the table, or missing from it, because of something that was not known.
#[derive(Debug, Clone, Copy, Default)]
pub struct Hindsight {
    /// They go, or come, when their account is rewound.
    pub vanished: usize,
    pub appeared: usize,
    /// They go or come when the cells that cannot be rebuilt are shuffled.
    pub on_unknown: usize,
    /// Rows come and go whose accounts were left alone, so they are chosen by chance or from another list.
    pub are_unstable: bool,
}

pub struct Replayed {
    pub columns: Vec<ReplayedColumn>,
    pub hindsight: Hindsight,
    pub runs: usize,
    /// For each row, whether it was tried at its own cutoff.
    pub is_tried: Vec<bool>,
    /// Data files that the config does not describe, which every copy held as they are.
    pub other_files: Vec<String>,
    /// What the copies lacked, to save time.
    pub left_out: Vec<String>,
}
