//! The rule for a record's value at an instant.

use super::evidence::Trust;
use super::field::{ChangeKind, Field, Purpose};
use super::table::{Filter, Table};
use crate::values::{Cell, Instant};

impl Table {
    /// The value of a record that exists at `at`. A write is known only strictly after its time.
    pub fn value(&self, field: &Field, record: usize, at: Instant, trust: Trust) -> Cell {
        let today = field.today[record];
        if trust == Trust::Exported || field.purpose == Purpose::Key {
            return today;
        }
        let guessing = trust == Trust::Guessed;
        let tracked = field.history.complete_from <= at;
        let changes = field.history.of(record);
        match (changes[..changes.partition_point(|change| change.at < at)].last(), changes) {
            (Some(last), _) => return if guessing && last.kind == ChangeKind::Lapse { last.old } else { last.new },
            (None, []) if tracked => return today,
            (None, []) => {}
            (None, [first, ..]) if !first.old.is_unknown() && (tracked || guessing) => return first.old,
            (None, [first, ..]) if guessing && first.kind == ChangeKind::Sighting => return first.new,
            (None, [only]) if only.kind == ChangeKind::Sighting && only.new == today => {}
            (None, _) => return Cell::UNKNOWN,
        }
        let untouched = self.modified(record) < at;
        let assumed = self.is_unedited(record) || trust.assumes(&field.rule);
        if untouched || (assumed && !field.is_stamp()) { today } else { Cell::UNKNOWN }
    }

    /// Whether a record passes `filters` at an instant; `None` if that cannot be known.
    pub fn passes(&self, filters: &[Filter], record: usize, at: Instant, trust: Trust) -> Option<bool> {
        let mut known = Some(true);
        for filter in filters {
            match self.value(&self.fields[filter.field], record, at, trust) {
                Cell::UNKNOWN => known = None,
                cell if filter.cells.contains(&cell) == filter.negated => return Some(false),
                _ => {}
            }
        }
        known
    }
}
