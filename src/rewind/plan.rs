//! What one copy of the exports is to hold.

use crate::cohort::Case;

/// How each account is rewound.
#[derive(Debug, Clone, Default)]
pub struct Plan {
    /// By account number. `None`, or no entry, leaves the account alone.
    pub accounts: Vec<Option<Target>>,
    /// For the rows of no account, and the history of no row.
    pub unlinked: Option<Target>,
    pub unknowns: Unknowns,
    /// For each account, the account whose id it is written under.
    pub permutation: Option<Vec<u32>>,
}

/// Where an account is rewound to. A record that accounts share follows the earliest of their targets.
#[derive(Debug, Clone, Copy)]
pub struct Target {
    /// Its cutoff is the instant. With an edition, on-site rebooking is held back as the honest join does.
    pub case: Case,
    pub extent: Extent,
}

/// How much of an account is rewound.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    All,
    Only(SourceId),
    /// Nothing is rewound, but what could not be is treated as [`Plan::unknowns`] says.
    UnknownsOnly,
}

/// A table's rows, or one of its columns.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct SourceId {
    pub(super) table: usize,
    /// The position in the header.
    pub(super) column: Option<usize>,
}

/// What becomes of the cells that cannot be rebuilt, and of the rows that may not have existed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Unknowns {
    /// The column is blank in every row, as later edits decide which cells are known. The rows stay.
    Blank,
    /// They stay as exported.
    #[default]
    Keep,
    /// With this seed, each cell takes another row's value, and half of the rows are dropped.
    Shuffle(u64),
}

impl Plan {
    /// Rewinds all of `accounts` accounts, and the rows of none, to one case.
    pub fn uniform(accounts: usize, case: Case, unknowns: Unknowns) -> Self {
        let target = Some(Target { case, extent: Extent::All });
        Self { accounts: vec![target; accounts], unlinked: target, unknowns, permutation: None }
    }
}

impl Target {
    pub(super) fn rewinds(&self, source: SourceId) -> bool {
        self.extent == Extent::All || self.extent == Extent::Only(source)
    }

    pub(super) fn treats_unknowns_of(&self, source: SourceId) -> bool {
        self.rewinds(source) || self.extent == Extent::UnknownsOnly
    }
}
