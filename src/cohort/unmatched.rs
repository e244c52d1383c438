//! Names that found no account, or that may be another account's.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    NoAccount,
    SeveralAccounts,
    /// The accounts themselves have one name.
    Namesakes,
    /// It counts as an account of its own, and is new where a similar name stopped.
    Lookalike,
}

impl Doubt {
    pub fn phrase(self) -> &'static str {
        match self {
            Self::NoAccount => "no account has this name",
            Self::SeveralAccounts => "it fits the names of several accounts",
            Self::Namesakes => "several accounts have this name",
            Self::Lookalike => "counted as new, and like a name that did not return",
        }
    }
}

#[derive(Debug, Clone)]
pub struct Unmatched {
    pub table: String,
    pub name: String,
    pub rows: usize,
    pub doubt: Doubt,
    pub likely: Vec<String>,
}
