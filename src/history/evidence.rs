//! How far a value is known.

use crate::config::FieldRule;

/// How values are read, from the strictest way to the loosest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trust {
    /// What timestamps prove; the rest is unknown.
    Proved,
    /// Also today's value of a field that a rule vouches for.
    Known,
    /// As if a rule vouched for every field.
    Vouched,
    /// Assumes no write that history does not show. Evidence that a field changed; never a feature.
    Guessed,
    /// Today's.
    Exported,
}

impl Trust {
    /// Whether something under `rule` is taken to be unchanged where nothing shows otherwise.
    pub fn assumes(self, rule: &Option<FieldRule>) -> bool {
        self >= Self::Vouched || (self == Self::Known && rule.as_ref().is_some_and(FieldRule::vouches))
    }
}
