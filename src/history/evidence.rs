//! How far something about the past is known: proved, assumed for a reason, or not at all.

use crate::config::FieldRule;
use crate::values::Cell;

/// What history says of one thing at one instant.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fact<T> {
    Proved(T),
    /// Nothing in the exports contradicts the assumption.
    Assumed(T, Assumption),
    Unknown,
}

/// A reason to believe what no entry shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Assumption {
    /// A log or a version table holds every change between its start and its end.
    HistoryComplete,
    /// The value last seen before the instant still held.
    EarlierValueHolds,
    ModifiedCoversColumn,
    AppendOnly,
    /// A time in a row was written when it says.
    WrittenAtItsTime,
    /// A row that was last loaded before the instant has held its values since.
    HeldSinceLoad,
    /// A record flagged as deleted was deleted at its last edit.
    DeletedAtLastEdit,
    /// A deleted record that nothing dates was there until the export.
    DeletedAtExport,
    /// An undated row is the account's own, and as old as the account.
    OneRowPerAccount,
    /// An undated row for an edition was there when that edition closed.
    EditionDatesRow,
    /// A record did not exist before its first version, as the version table was running by then.
    VersionsListEveryRecord,
    /// Creation times are true, and no row has been removed without a trace.
    RowsAsCreated,
    /// The user's rule vouches for it.
    Rule,
    /// It is as exported. Nothing supports that, though a rule could vouch for it.
    Unchanged,
    /// History is missing writes here, and none of them is taken to matter.
    NothingMissed,
}

impl Assumption {
    /// Those that a `clean` verdict may rest on, the likeliest to be wrong first.
    pub const SOUND: [Self; 13] = [
        Self::Rule,
        Self::DeletedAtLastEdit,
        Self::ModifiedCoversColumn,
        Self::AppendOnly,
        Self::WrittenAtItsTime,
        Self::HeldSinceLoad,
        Self::OneRowPerAccount,
        Self::EditionDatesRow,
        Self::VersionsListEveryRecord,
        Self::HistoryComplete,
        Self::EarlierValueHolds,
        Self::RowsAsCreated,
        Self::DeletedAtExport,
    ];

    /// What is assumed of `table`, as a clause.
    pub fn describe(self, table: &str) -> String {
        match self {
            Self::HistoryComplete => format!("the history of {table} holds every change, at its true time"),
            Self::EarlierValueHolds => format!("{table} still held the values last seen before the cutoff"),
            Self::ModifiedCoversColumn => {
                format!("`modified` in {table} moves whenever a column changes, as it does not for a formula")
            }
            Self::AppendOnly => format!("rows of {table} are never edited"),
            Self::WrittenAtItsTime => format!("the times in {table} were written when they say, and never cleared"),
            Self::HeldSinceLoad => format!("rows of {table} are loaded again whenever they are edited"),
            Self::DeletedAtLastEdit => format!("deleted rows of {table} were deleted at their last edit"),
            Self::DeletedAtExport => {
                format!("deleted rows of {table} that nothing dates were still there at the cutoff")
            }
            Self::OneRowPerAccount => format!("{table} has one row for each account, as old as the account"),
            Self::EditionDatesRow => format!("undated rows of {table} were there when their edition closed"),
            Self::VersionsListEveryRecord => format!("no record of {table} is older than its first version"),
            Self::RowsAsCreated => {
                format!("rows of {table} were made when they say, for the account that they name, and none was purged")
            }
            Self::Rule => format!("your rules are right about {table}"),
            Self::Unchanged | Self::NothingMissed => format!("nothing was written to {table} that its history lacks"),
        }
    }
}

/// A set of assumptions.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct AssumptionSet(u16);

impl AssumptionSet {
    pub fn with(self, assumption: Assumption) -> Self {
        Self(self.0 | 1 << assumption as u16)
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn contains(self, assumption: Assumption) -> bool {
        self.with(assumption) == self
    }
}

/// Which facts are accepted, from the strictest way to the loosest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trust {
    /// What is proved, or rests on a sound assumption.
    Known,
    /// As if a rule vouched for every field.
    Vouched,
    /// Any assumption. This shows that a field changed, and never makes a feature.
    Guessed,
    /// History is not asked: everything is as exported.
    Exported,
}

impl Fact<Cell> {
    /// `cell` for this reason, unless it is itself unknown.
    pub fn assumed(cell: Cell, assumption: Assumption) -> Self {
        if cell.is_unknown() { Self::Unknown } else { Self::Assumed(cell, assumption) }
    }
}

impl<T> Fact<T> {
    /// The value if `trust` accepts it, with what it then rests on.
    #[inline]
    pub fn accepted(self, trust: Trust) -> Option<(T, AssumptionSet)> {
        let (value, assumption) = match self {
            Self::Proved(value) => return Some((value, AssumptionSet::default())),
            Self::Assumed(value, Assumption::Unchanged) if trust == Trust::Vouched => (value, Assumption::Rule),
            Self::Assumed(_, Assumption::Unchanged | Assumption::NothingMissed) if trust < Trust::Guessed => {
                return None;
            }
            Self::Assumed(value, assumption) => (value, assumption),
            Self::Unknown => return None,
        };
        Some((value, AssumptionSet::default().with(assumption)))
    }
}

/// Why today's value would stand where nothing shows a change: by `rule`, or for no good reason.
pub fn unchanged_under(rule: &Option<FieldRule>) -> Assumption {
    if rule.as_ref().is_some_and(FieldRule::vouches) { Assumption::Rule } else { Assumption::Unchanged }
}
