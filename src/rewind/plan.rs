//! What one copy of the exports is to hold.

use crate::cohort::Case;
use crate::values::{ALWAYS, Instant, NONE};

/// How each account is rewound.
#[derive(Debug, Clone, Default)]
pub struct Plan {
    /// By account number. `None`, or no entry, leaves the account alone.
    pub accounts: Vec<Option<Target>>,
    /// For the rows of no account, and the history of no row.
    pub unlinked: Option<Target>,
    /// A column with an unknown cell is blank in every row, as later edits decide which cells are known. Otherwise
    /// such a cell takes its likeliest value, which is the exported one unless a log shows another.
    pub blanks_unknowns: bool,
    /// Decides what unknown cells are exchanged for.
    pub seed: u64,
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
    /// Nothing is rewound. In one source or in all, each unknown cell takes another row's value, and half of the rows
    /// that may not have existed are dropped.
    ExchangeUnknowns(Option<SourceId>),
}

/// A table's rows, or one of its columns.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceId {
    pub(super) table: usize,
    /// The position in the header.
    pub(super) column: Option<usize>,
}

impl Plan {
    /// Rewinds all of `accounts` accounts, and the rows of none, to one case, and leaves nothing unknown in place.
    pub fn uniform(accounts: usize, case: Case) -> Self {
        let target = Some(Target { case, extent: Extent::All });
        Self { accounts: vec![target; accounts], unlinked: target, blanks_unknowns: true, seed: 0 }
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

    pub(super) fn exchanges(&self, source: SourceId) -> bool {
        matches!(self.extent, Extent::ExchangeUnknowns(only) if only.is_none_or(|only| only == source))
    }
}
