//! Whether a record existed at an instant, and what it held. A write is known only strictly after its time.

use super::evidence::{Assumption, AssumptionSet, Fact, Trust, unchanged_under};
use super::field::{Change, ChangeKind, Ending, Field, Purpose, TimeKind};
use super::filter::Filter;
use super::table::Table;
use crate::values::{Cell, Instant, NEVER};

impl Table {
    /// `by_edition` says whether the edition that the record is for had closed, if it is for one.
    #[inline]
    pub fn existed(&self, record: usize, at: Instant, by_edition: impl FnOnce() -> Option<bool>) -> Fact<bool> {
        let created = self.created(record);
        if self.joined(record) >= at || (at..NEVER).contains(&created) {
            return Fact::Proved(false);
        }
        if self.arrived(record) >= at {
            return Fact::Assumed(false, Assumption::WrittenAtItsTime);
        }
        if self.times.may_have_arrived.as_ref().is_some_and(|(_, times)| times[record] >= at) {
            return Fact::Assumed(true, unchanged_under(&self.rule));
        }
        let ending = self.ending(record);
        match ending {
            Ending::At(end) if end < at => return Fact::Proved(false),
            Ending::AtLastEdit(end) if end < at => return Fact::Assumed(false, Assumption::DeletedAtLastEdit),
            _ => {}
        }
        if created != NEVER || self.first_seen(record).min(self.modified(record)) < at {
            return if ending == Ending::Undated {
                Fact::Assumed(true, Assumption::DeletedAtExport)
            } else {
                Fact::Proved(true)
            };
        }
        if self.own_rows {
            Fact::Assumed(true, Assumption::OneRowPerAccount)
        } else if let Some(closed) = by_edition() {
            Fact::Assumed(closed, Assumption::EditionDatesRow)
        } else if self.versioned_from < at && self.first_seen(record) != NEVER {
            Fact::Assumed(false, Assumption::VersionsListEveryRecord)
        } else {
            // Leaving the row out would let later edits decide which rows count.
            Fact::Assumed(true, unchanged_under(&self.rule))
        }
    }

    /// What a record that existed at `at` held then.
    #[inline]
    pub fn value(&self, field: &Field, record: usize, at: Instant) -> Fact<Cell> {
        let (history, today) = (&field.history, field.today[record]);
        let changes = history.of(record);
        let (before, after) = changes.split_at(changes.partition_point(|change| change.at < at));
        let only_shows_today = |change: &Change| (change.kind, change.new) == (ChangeKind::Sighting, today);
        match (before.last(), after) {
            (Some(last), _) if last.kind == ChangeKind::Lapse => Fact::assumed(last.old, Assumption::NothingMissed),
            (Some(last), []) => self.after_last_entry(field, record, at, last),
            (Some(last), [next, ..]) if next.old != last.new && !next.old.is_unknown() => {
                Fact::assumed(last.new, Assumption::NothingMissed)
            }
            (Some(last), _) => Fact::assumed(last.new, self.why_it_holds(last)),
            (None, []) => self.never_written(field, record, at),
            // A later snapshot takes nothing from what the other histories prove.
            (None, [only]) if only_shows_today(only) && self.is_snapshot(only) => self.never_written(field, record, at),
            (None, [first, ..]) if !first.old.is_unknown() && history.is_complete_from(at) => {
                Fact::assumed(first.old, Assumption::HistoryComplete)
            }
            (None, [first, ..]) if !first.old.is_unknown() => Fact::assumed(first.old, Assumption::NothingMissed),
            // A version table that lists the record only later was not complete for it.
            (None, [only]) if only_shows_today(only) => self.as_exported(field, record, at),
            (None, [first, ..]) if first.kind == ChangeKind::Sighting => {
                Fact::assumed(first.new, Assumption::NothingMissed)
            }
            (None, _) => Fact::Unknown,
        }
    }

    /// [`Self::value`] as far as `trust` accepts it.
    #[inline]
    pub fn trusted_value(&self, field: &Field, record: usize, at: Instant, trust: Trust) -> (Cell, AssumptionSet) {
        match trust {
            Trust::Exported => (field.today[record], AssumptionSet::default()),
            _ => self.value(field, record, at).accepted(trust).unwrap_or((Cell::UNKNOWN, AssumptionSet::default())),
        }
    }

    fn is_snapshot(&self, change: &Change) -> bool {
        !self.histories[usize::from(change.source)].snapshots.is_empty()
    }

    fn why_it_holds(&self, last: &Change) -> Assumption {
        if self.is_snapshot(last) { Assumption::EarlierValueHolds } else { Assumption::HistoryComplete }
    }

    /// What a record held, if no history shows a write to the field.
    #[inline(always)]
    fn never_written(&self, field: &Field, record: usize, at: Instant) -> Fact<Cell> {
        if field.purpose == Purpose::Key {
            Fact::Proved(field.today[record])
        } else if field.history.is_complete_from(at) && self.is_logged_to_today(field, record) {
            Fact::assumed(field.today[record], Assumption::HistoryComplete)
        } else {
            self.as_exported(field, record, at)
        }
    }

    /// Where the last entry is not today's value, a write is missing, and it matters which side of `at` it fell.
    fn after_last_entry(&self, field: &Field, record: usize, at: Instant, last: &Change) -> Fact<Cell> {
        let (history, today, modified) = (&field.history, field.today[record], self.modified(record));
        let reason = self.why_it_holds(last);
        let came_after_the_log = !self.is_logged_to_today(field, record);
        if last.new == today || today.is_unknown() || reason == Assumption::EarlierValueHolds {
            Fact::assumed(last.new, reason)
        } else if last.at < modified && self.is_untouched(field, record, at) {
            Fact::assumed(today, Assumption::ModifiedCoversColumn)
        } else if came_after_the_log && history.is_complete_from(at) && at <= history.coverage.newest {
            Fact::assumed(last.new, reason)
        } else {
            Fact::assumed(last.new, Assumption::NothingMissed)
        }
    }

    /// Today's value, with the best reason to think that it is as old as `at`.
    fn as_exported(&self, field: &Field, record: usize, at: Instant) -> Fact<Cell> {
        let (today, has_happened) = (field.today[record], field.times.get(record).is_none_or(|&time| time < at));
        match (&field.time_kind, has_happened) {
            (None, _) | (Some(TimeKind::Doubtful), true) => {}
            (Some(_), true) => return Fact::assumed(today, Assumption::WrittenAtItsTime),
            (Some(TimeKind::Event { not_yet }), false) => return Fact::assumed(*not_yet, Assumption::WrittenAtItsTime),
            (Some(TimeKind::Moving { earliest }), false) => {
                return Fact::assumed(earliest[record], Assumption::NothingMissed);
            }
            (Some(_), false) => return Fact::assumed(today, Assumption::NothingMissed),
        }
        let reason = if self.is_untouched(field, record, at) {
            Assumption::ModifiedCoversColumn
        } else if field.is_stamp() {
            Assumption::NothingMissed
        } else if self.is_unedited(record, at) {
            Assumption::AppendOnly
        } else if self.times.loaded.get(record).is_some_and(|&loaded| loaded.max(self.edited(record)) < at)
            && !(at..NEVER).contains(&self.modified(record))
            && !field.history.exists()
        {
            Assumption::HeldSinceLoad
        } else {
            unchanged_under(&field.rule)
        };
        Fact::assumed(today, reason)
    }

    /// Whether `modified` shows no edit from `at` on, and is not known to miss edits.
    pub fn is_untouched(&self, field: &Field, record: usize, at: Instant) -> bool {
        self.modified(record) < at && !self.modified_misses_writes && !field.history.outruns_modified
    }

    /// Whether any write to the record would have reached the log before the log ends.
    pub fn is_logged_to_today(&self, field: &Field, record: usize) -> bool {
        let coverage = &field.history.coverage;
        match self.modified(record) {
            NEVER => coverage.reaches(self.exported_by),
            modified => modified <= coverage.newest,
        }
    }

    /// Whether a record passes `filters`, given its value for each field; `None` if that cannot be known.
    pub fn passes(&self, filters: &[Filter], value: impl Fn(&Field) -> Cell) -> Option<bool> {
        let mut known = Some(true);
        for filter in filters {
            match value(&self.fields[filter.field]) {
                Cell::UNKNOWN => known = None,
                cell if !filter.admits(cell) => return Some(false),
                _ => {}
            }
        }
        known
    }
}
