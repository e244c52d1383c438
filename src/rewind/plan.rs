//! What one copy of the exports is to hold.

use std::hash::Hash;

use crate::cohort::Case;
use crate::values::{ALWAYS, Instant, NONE};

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
    /// They take the likeliest value, which is the exported one unless a log shows another.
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

    /// `NONE` is no account.
    pub(super) fn target(&self, account: u32) -> Option<&Target> {
        if account == NONE { self.unlinked.as_ref() } else { self.accounts.get(account as usize)?.as_ref() }
    }

    /// The instant from which nothing at all is left, if there is one.
    pub(super) fn last_instant(&self, accounts: usize) -> Option<Instant> {
        let instant = |account| {
            self.target(account).filter(|target| target.extent == Extent::All).map(|target| target.case.cutoff)
        };
        (0..accounts as u32).chain([NONE]).try_fold(ALWAYS, |last, account| Some(last.max(instant(account)?)))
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
