//! What happened to an account's rows and cells after a cutoff, and what cannot be known of them.

use super::columns::{Column, Part, TableFiles};
use super::past::Presence;
use super::plan::SourceId;
use crate::cohort::Case;
use crate::history::Trust;
use crate::values::{Instant, NEVER};

/// One source, for one account at one cutoff.
#[derive(Debug, Clone, Copy)]
pub struct SourceState {
    pub id: SourceId,
    /// Something in it was written later.
    pub changes: bool,
    /// Something in it cannot be rebuilt.
    pub has_unknowns: bool,
}

impl TableFiles<'_> {
    /// `table.*` or `table.column`.
    pub fn source_name(&self, source: SourceId) -> String {
        format!("{}.{}", self.past.table.name, source.column.map_or("*", |column| self.columns[column].name))
    }

    /// The table's rows, and then each of its columns.
    pub fn source_states(&self, case: &Case) -> Vec<SourceState> {
        let (past, table) = (self.past, self.past.table);
        let state = |id| SourceState { id, changes: false, has_unknowns: false };
        let columns = Vec::from_iter(self.columns.iter().filter(|column| column.source != self.rows_source));
        let (mut rows, mut states) =
            (state(self.rows_source), Vec::from_iter(columns.iter().map(|own| state(own.source))));
        for record in table.records(case.account) {
            let (was_held, presence) = past.presence(record, case);
            let was_there = was_held && presence != Presence::NotYet;
            rows.changes |= was_there != table.is_alive(record);
            rows.has_unknowns |= presence == Presence::Unsure;
            for (column, state) in columns.iter().zip(&mut states).filter(|_| was_there) {
                let (changes, is_unknown) = self.cell_state(column, record, case);
                state.changes |= changes;
                state.has_unknowns |= is_unknown;
            }
        }
        std::iter::once(rows).chain(states).collect()
    }

    /// Whether a cell was written later, and whether it is unknown.
    fn cell_state(&self, column: &Column, record: usize, case: &Case) -> (bool, bool) {
        let past = self.past;
        match column.part {
            Part::Stamp(times, _) => ((case.cutoff..NEVER).contains(&times[past.table.row(record)]), false),
            Part::Data(field) | Part::Key(field) => {
                let cell = past.cell(field, record, case, Trust::Known);
                let is_logged_later =
                    field.history.of(record).last().is_some_and(|last| last.at >= past.field_instant(field, case));
                let is_unknown = cell.is_unknown() && matches!(column.part, Part::Data(_));
                (is_logged_later || past.likely_cell(field, record, case) != field.today[record], is_unknown)
            }
            _ => (false, false),
        }
    }

    /// The times of an account's writes to a source, from its cutoff on.
    pub fn later_writes(&self, source: SourceId, case: &Case) -> Vec<Instant> {
        let (table, mut writes) = (self.past.table, Vec::new());
        for record in table.records(case.account) {
            match source.column.map(|column| self.columns[column].part) {
                Some(Part::Stamp(times, _)) => writes.push(times[table.row(record)]),
                Some(Part::Data(field) | Part::Key(field)) => writes.extend(
                    field.history.of(record).iter().map(|change| change.at).chain(field.times.get(record).copied()),
                ),
                _ => writes.extend(
                    [table.created(record), table.joined(record), table.arrived(record)]
                        .into_iter()
                        .chain(table.ending(record).instant()),
                ),
            }
        }
        writes.retain(|write| (case.cutoff..NEVER).contains(write));
        writes
    }
}
