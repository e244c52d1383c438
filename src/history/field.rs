//! One column of a table, with its history, and the rule for its value at an instant.

use crate::config::FieldRule;
use crate::values::{Cell, Instant, Kind, NEVER};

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
    /// An id, link or creation time, which is fixed for the record's life.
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
}

impl Default for Timeline {
    fn default() -> Self {
        Self { starts: Vec::new(), changes: Vec::new(), complete_from: NEVER, stated_from: None, ties: 0, gaps: 0 }
    }
}

impl Timeline {
    pub fn of(&self, record: usize) -> &[Change] {
        match self.starts.get(record..record + 2) {
            Some(&[from, to]) => &self.changes[from as usize..to as usize],
            _ => &[],
        }
    }

    pub fn exists(&self) -> bool {
        self.complete_from != NEVER || !self.changes.is_empty()
    }
}

impl Field {
    pub fn is_data(&self) -> bool {
        self.purpose == Purpose::Data
    }

    pub fn is_stamp(&self) -> bool {
        self.purpose == Purpose::Stamp
    }
}
