//! What one copy holds.

use crate::cohort::Case;
use crate::rewind::plan::{Extent, SourceId, Target};

#[derive(Debug, Clone, Default)]
pub struct CopyPlan {
    /// Sorted by account. An account's first twin keeps its keys, and an account with no twin is left out.
    pub twins: Vec<Twin>,
    /// Where the rows of no account are rewound to.
    pub unlinked: Option<Case>,
    /// For a copy that has one twin of each account.
    pub renaming: Option<Renaming>,
    /// For a pipeline that refused another copy. Twins also get e-mail addresses and the like of their own, and no
    /// key is made up while any can be borrowed.
    pub is_cautious: bool,
    pub seed: u64,
}

/// Keys and many-valued categories are renamed one to one.
#[derive(Debug, Clone, Copy)]
pub struct Renaming {
    /// One value in this many is.
    pub one_in: usize,
}

/// One appearance of an account in a copy.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Twin {
    pub account: u32,
    pub change: Change,
}

/// Something that a pipeline can read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Source {
    Export(SourceId),
    Outcomes,
}

/// How a twin differs from its account as exported.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Change {
    Nothing,
    /// It is as it stood at the cutoff. Its later outcomes are gone, and its unsettled labels are redrawn.
    Rewind(Case),
    RewindOnly(Case, Source),
    /// Its tables are as they stood at the second cutoff, which is not its row's. Its outcomes stay.
    RewindTo(Case, Case),
    /// What cannot be rebuilt at the cutoff holds other values, in one source or in all.
    Exchange(Case, Option<Source>),
    /// It has no rows in the table with this position.
    Empty(Case, usize),
}

impl Change {
    /// The row of the training table that it is a test of. An unchanged twin speaks of all its account's rows.
    pub fn case(self) -> Option<Case> {
        match self {
            Self::Nothing => None,
            Self::Rewind(case)
            | Self::RewindOnly(case, _)
            | Self::RewindTo(case, _)
            | Self::Exchange(case, _)
            | Self::Empty(case, _) => Some(case),
        }
    }

    pub(super) fn target(self) -> Option<Target> {
        let (case, extent) = match self {
            Self::Rewind(case) | Self::RewindTo(_, case) => (case, Extent::All),
            Self::RewindOnly(case, Source::Export(source)) => (case, Extent::Only(source)),
            Self::Exchange(case, None) => (case, Extent::ExchangeUnknowns(None)),
            Self::Exchange(case, Some(Source::Export(source))) => (case, Extent::ExchangeUnknowns(Some(source))),
            _ => return None,
        };
        Some(Target { case, extent })
    }
}

impl CopyPlan {
    /// Each account's twins, with the position of the first.
    pub fn by_account(&self) -> impl Iterator<Item = (u32, &[Twin])> {
        self.twins
            .chunk_by(|a, b| a.account == b.account)
            .scan(0, |next, own| Some((std::mem::replace(next, *next + own.len() as u32), own)))
    }
}
