//! What the join's history says of one record for one case.

use crate::cohort::{Case, Exports};
use crate::config::FieldRule;
use crate::history::{Ending, Field, LinkInterval, Table, Trust, WrittenTable};
use crate::values::{Cell, Instant, NEVER};

/// Whether a row was in its table. Of a shared row's records, the last of these wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Presence {
    /// It had not been made, or belongs to the renewal.
    NotYet,
    Deleted,
    Unsure,
    Present,
}

#[derive(Clone, Copy)]
pub struct Past<'a> {
    pub exports: &'a Exports,
    pub table: &'a Table,
    pub written: &'a WrittenTable,
    /// From this instant on, the export is itself the answer.
    pub exported_from: Instant,
}

fn is_by_user(rule: &FieldRule) -> bool {
    rule.accuses() && !rule.built_in
}

impl Past<'_> {
    fn holds_back(&self, case: &Case) -> bool {
        self.exports.calendar.get(case.edition).is_some()
    }

    fn instant(&self, case: &Case, is_renewal: bool) -> Instant {
        if is_renewal && self.holds_back(case) { case.renewal_start.min(case.cutoff) } else { case.cutoff }
    }

    /// When the table's rows are read.
    pub fn rows_instant(&self, case: &Case) -> Instant {
        self.instant(case, self.table.rule.as_ref().is_some_and(is_by_user))
    }

    /// When a field is read. A built-in rule is only a name, so it counts only where history shows the writes.
    pub fn field_instant(&self, field: &Field, case: &Case) -> Instant {
        self.instant(
            case,
            field.rule.as_ref().is_some_and(|rule| is_by_user(rule) || (rule.accuses() && field.history.exists())),
        )
    }

    /// Whether the record's account held the row at the instant, and so can speak for it, and what it says.
    pub fn presence(&self, record: usize, case: &Case) -> (bool, Presence) {
        let (table, at) = (self.table, self.rows_instant(case));
        let (row, is_exported) = (table.row(record), at >= self.exported_from);
        let has_ended =
            |ending: Ending| ending.instant().map_or(ending == Ending::Undated && is_exported, |end| end < at);
        if table.joined(record) < at && !has_ended(table.ending(record)) {
            let existed = self.exports.existed(table, case, record, at, self.holds_back(case));
            let presence = match existed.accepted(if is_exported { Trust::Guessed } else { Trust::Known }) {
                Some((true, _)) => Presence::Present,
                Some((false, _)) => Presence::NotYet,
                None => Presence::Unsure,
            };
            return (true, presence);
        }
        let was_away = !self.written.intervals_of(row).is_empty() && self.links(row, at).is_none();
        let presence = if (at..NEVER).contains(&table.created(record)) {
            Presence::NotYet
        } else if was_away || has_ended(self.written.ending(row)) {
            Presence::Deleted
        } else {
            Presence::Present
        };
        (false, presence)
    }

    /// Whether the row had gone to another account by the instant.
    pub fn had_moved_away(&self, record: usize, case: &Case) -> bool {
        let ending = self.table.ending(record);
        ending.instant().is_some_and(|end| end < case.cutoff) && ending != self.written.ending(self.table.row(record))
    }

    /// The account and edition that a row which has moved had at `at`.
    pub fn links(&self, row: usize, at: Instant) -> Option<&LinkInterval> {
        self.written.intervals_of(row).iter().find(|interval| interval.from < at && at <= interval.until)
    }

    /// What a field held, or [`Cell::UNKNOWN`].
    pub fn cell(&self, field: &Field, record: usize, case: &Case, trust: Trust) -> Cell {
        let at = self.field_instant(field, case);
        let is_latest = || field.history.of(record).last().is_none_or(|change| change.at < at);
        if at >= self.exported_from && self.table.row(record) < self.table.origin.stored_rows() && is_latest() {
            field.today[record]
        } else if at < case.cutoff && (at..NEVER).contains(&self.table.created(record)) {
            Cell::BLANK
        } else {
            self.table.trusted_value(field, record, at, trust).0
        }
    }

    /// [`Self::cell`] for a key or a deleted row, which is as exported unless history shows otherwise.
    pub fn likely_cell(&self, field: &Field, record: usize, case: &Case) -> Cell {
        let cell = self.cell(field, record, case, Trust::Guessed);
        if cell.is_unknown() { field.today[record] } else { cell }
    }
}
