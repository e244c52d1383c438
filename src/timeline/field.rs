//! One column of a table, with its history, and the rule for its value at an instant.

use super::Table;
use crate::config::FieldRule;
use crate::table::{Cell, Kind};
use crate::time::{Instant, NEVER};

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
    pub nature: Nature,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Nature {
    /// The value was changed.
    Write,
    /// The value was seen, as in a record's first version; it may be much older.
    Sighting,
    /// A version ended and none followed.
    Lapse,
}

/// How values are read, from the strictest way to the loosest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sight {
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

impl Sight {
    /// Whether something under `rule` is taken to be unchanged where nothing shows otherwise.
    pub fn assumes(self, rule: &Option<FieldRule>) -> bool {
        self >= Self::Vouched || (self == Self::Known && rule.as_ref().is_some_and(FieldRule::vouches))
    }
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
    pub(super) starts: Vec<u32>,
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

    /// The value of a record that exists at `at`. A write is known only strictly after its time.
    pub fn value(&self, table: &Table, record: usize, at: Instant, sight: Sight) -> Cell {
        let today = self.today[record];
        if sight == Sight::Exported || self.purpose == Purpose::Key {
            return today;
        }
        let guessing = sight == Sight::Guessed;
        let tracked = self.history.complete_from <= at;
        let changes = self.history.of(record);
        match (changes[..changes.partition_point(|change| change.at < at)].last(), changes) {
            (Some(last), _) => return if guessing && last.nature == Nature::Lapse { last.old } else { last.new },
            (None, []) if tracked => return today,
            (None, []) => {}
            (None, [first, ..]) if !first.old.is_unknown() && (tracked || guessing) => return first.old,
            (None, [first, ..]) if guessing && first.nature == Nature::Sighting => return first.new,
            (None, [only]) if only.nature == Nature::Sighting && only.new == today => {}
            (None, _) => return Cell::UNKNOWN,
        }
        let untouched = table.modified(record) < at;
        let assumed = table.is_unedited(record) || sight.assumes(&self.rule);
        if untouched || (assumed && !self.is_stamp()) { today } else { Cell::UNKNOWN }
    }
}
