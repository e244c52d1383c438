//! One column of a table, with its history.

use super::coverage::Coverage;
use crate::config::{FieldRule, Phase};
use crate::values::{Cell, DAY, Instant, Kind, NEVER};

/// One entry in a record's history of a field.
#[derive(Debug, Clone, Copy)]
pub struct Change {
    pub at: Instant,
    /// Unknown where the history does not say.
    pub old: Cell,
    pub new: Cell,
    /// The row of the history file.
    pub row: u32,
    /// Which of the table's histories.
    pub source: u16,
    pub kind: ChangeKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChangeKind {
    /// The value was changed.
    Write,
    /// The value was seen, as in a record's first version; it may be much older.
    Sighting,
    /// A version ended and none followed.
    Lapse,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Data,
    /// An id, link or creation time, which is fixed unless history shows a change.
    Key,
    /// The record's modification time, which is written when it says.
    Stamp,
}

#[derive(Debug)]
pub struct Field {
    pub name: String,
    pub kind: Kind,
    pub purpose: Purpose,
    /// The exported value of each record.
    pub today: Vec<Cell>,
    pub history: Timeline,
    pub rule: Option<FieldRule>,
    /// Whether it is money, if the user has said.
    pub is_amount: Option<bool>,
    /// What its times are evidence of, where it has no history to go by.
    pub time_kind: Option<TimeKind>,
    /// Each record's time, or `ALWAYS` if it has none. Empty with no `time_kind`.
    pub times: Vec<Instant>,
}

/// What a column held at a cutoff before the time that it holds today.
#[derive(Debug)]
pub enum TimeKind {
    /// It is written once, when it happens. Until then it is blank, or a date such as 9999-12-31.
    Event { not_yet: Cell },
    /// It is written again and again, as a last login is. Each record's earliest possible value stands in for it.
    Moving { earliest: Vec<Cell> },
    /// A loader wrote it.
    Load,
    /// It may be an event, a plan or the row's arrival, and only the user can say.
    Doubtful,
}

/// A field's changes, grouped by record and sorted by time.
#[derive(Debug)]
pub struct Timeline {
    pub starts: Vec<u32>,
    pub changes: Vec<Change>,
    /// From when every change is recorded.
    pub complete_from: Instant,
    /// `complete_from`, where the user stated it.
    pub stated_from: Option<Instant>,
    /// Ties in time that chaining old to new values did not settle.
    pub ties: usize,
    /// Places where a value is not the one that the next change, or today's export, starts from.
    pub gaps: usize,
    /// How far its histories reach.
    pub coverage: Coverage,
    /// It has so many gaps that its silence about a record shows nothing.
    pub misses_writes: bool,
    /// It changes while `modified` stands still, as a formula does.
    pub outruns_modified: bool,
}

impl Default for Timeline {
    fn default() -> Self {
        Self {
            starts: Vec::new(),
            changes: Vec::new(),
            complete_from: NEVER,
            stated_from: None,
            ties: 0,
            gaps: 0,
            coverage: Coverage::EMPTY,
            misses_writes: false,
            outruns_modified: false,
        }
    }
}

impl Timeline {
    pub fn of(&self, record: usize) -> &[Change] {
        match self.starts.get(record..record + 2) {
            Some(&[from, to]) => &self.changes[from as usize..to as usize],
            _ => &[],
        }
    }

    pub fn is_complete_from(&self, at: Instant) -> bool {
        self.complete_from <= at && !self.misses_writes
    }

    pub fn exists(&self) -> bool {
        self.complete_from != NEVER || !self.changes.is_empty()
    }
}

impl Field {
    pub fn is_data(&self) -> bool {
        self.purpose == Purpose::Data
    }

    /// When the user's own rule says that it is written.
    pub fn phase(&self) -> Option<Phase> {
        self.rule.as_ref()?.stated_phase()
    }

    pub fn is_event(&self) -> bool {
        matches!(self.time_kind, Some(TimeKind::Event { .. }))
    }

    /// Whether each of its times is that of a write to it.
    pub fn is_written_at_its_time(&self) -> bool {
        matches!(self.time_kind, Some(TimeKind::Event { .. } | TimeKind::Moving { .. }))
    }

    /// False for a column that no feature reads and no history speaks of, as its cells are not loaded.
    pub fn has_values(&self) -> bool {
        self.today.iter().any(|cell| !cell.is_blank())
    }

    pub fn is_stamp(&self) -> bool {
        self.purpose == Purpose::Stamp
    }
}

/// How a record stopped being its account's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Alive,
    At(Instant),
    /// It is flagged as deleted, and this is its last edit.
    AtLastEdit(Instant),
    /// It was deleted, and nothing says when.
    Undated,
}

impl Ending {
    pub fn instant(self) -> Option<Instant> {
        match self {
            Self::At(end) | Self::AtLastEdit(end) => Some(end),
            Self::Alive | Self::Undated => None,
        }
    }
}

/// An assumption is given up once more than one case in this many contradicts it. Fewer are a race between two
/// exports, and are unknown one by one.
const CASES_PER_CONTRADICTION: usize = 100;

pub fn is_contradicted(contradictions: usize, cases: usize) -> bool {
    contradictions * CASES_PER_CONTRADICTION > cases
}

/// A stamp may trail the write that moved it by this much, as dates and loads are coarse.
pub const STAMP_LAG: i64 = DAY;
