//! Names that found no account, or that may be another account's.

use crate::values::company::{Difference, Name};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    NoAccount,
    SeveralAccounts,
    /// The accounts themselves have one name.
    Namesakes,
    /// It counts as an account of its own, and begins where a similar name stops, or stops where one begins.
    Lookalike,
}

impl Doubt {
    pub fn phrase(self) -> &'static str {
        match self {
            Self::NoAccount => "no account has this name",
            Self::SeveralAccounts => "it fits the names of several accounts",
            Self::Namesakes => "several accounts have this name",
            Self::Lookalike => "counted apart from a like name in the edition before or after",
        }
    }
}

#[derive(Debug, Clone)]
pub struct Unmatched {
    pub table: String,
    pub name: String,
    pub rows: usize,
    /// The editions of those rows.
    pub editions: Vec<u32>,
    pub doubt: Doubt,
    pub likely: Vec<Candidate>,
    /// The first of `likely` is a typo away, and nothing else fits as well.
    pub is_clear: bool,
}

/// An account that a name may stand for.
#[derive(Debug, Clone)]
pub struct Candidate {
    pub account: u32,
    pub name: String,
    pub difference: Difference,
}

impl Candidate {
    pub fn new(account: u32, name: &str, typed: &Name) -> Self {
        Self { account, name: name.into(), difference: typed.difference(&Name::new(name)) }
    }
}

impl Unmatched {
    pub fn typos(&self) -> impl Iterator<Item = &Candidate> {
        self.likely.iter().filter(|candidate| candidate.difference.is_typo())
    }
}
