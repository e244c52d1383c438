//! What rewinding would do to each table's rows and to each of its columns.

use super::columns::{Column, Part, TableFiles};
use super::past::Presence;
use super::plan::SourceId;
use crate::cancel::checkpoint;
use crate::cohort::Case;
use crate::error::Result;
use crate::history::Trust;
use crate::values::{Instant, NEVER};

#[derive(Debug, Clone)]
pub struct SourceState {
    pub id: SourceId,
    /// `table.*` or `table.column`.
    pub name: String,
    /// Something in it was written after one of the cases.
    pub changes: bool,
    /// Something in it cannot be rebuilt at one of them.
    pub has_unknowns: bool,
}

pub fn of_table(files: &TableFiles, cases: &[Case]) -> Result<Vec<SourceState>> {
    let (past, table) = (files.past, files.past.table);
    let state = |id, column: &str| SourceState {
        id,
        name: format!("{}.{column}", table.name),
        changes: false,
        has_unknowns: false,
    };
    let columns: Vec<&Column> = files.columns.iter().filter(|column| column.source != files.rows_source).collect();
    let mut rows = state(files.rows_source, "*");
    let mut states: Vec<SourceState> = columns.iter().map(|column| state(column.source, column.name)).collect();
    for case in cases {
        checkpoint()?;
        for record in table.records(case.account) {
            let (was_held, presence) = past.presence(record, case);
            let was_there = was_held && presence != Presence::NotYet;
            rows.changes |= was_there != table.is_alive(record);
            rows.has_unknowns |= presence == Presence::Unsure;
            for (column, state) in columns.iter().zip(&mut states).filter(|_| was_there) {
                let (changes, is_unknown) = judge(files, column, record, case);
                state.changes |= changes;
                state.has_unknowns |= is_unknown;
            }
        }
    }
    Ok(std::iter::once(rows).chain(states).collect())
}

/// Whether a cell was written later, and whether it is unknown.
fn judge(files: &TableFiles, column: &Column, record: usize, case: &Case) -> (bool, bool) {
    let past = files.past;
    let is_later = |time: Instant| (case.cutoff..NEVER).contains(&time);
    match column.part {
        Part::Stamp(times, field) => {
            let changes = is_later(times[past.table.row(record)]);
            (changes, changes && field.is_none_or(|field| past.cell(field, record, case, Trust::Known).is_unknown()))
        }
        Part::Data(field) | Part::Key(field) => {
            let cell = past.cell(field, record, case, Trust::Known);
            let is_logged_later =
                field.history.of(record).last().is_some_and(|last| last.at >= past.field_instant(field, case));
            let is_unknown = cell.is_unknown() && matches!(column.part, Part::Data(_));
            (is_logged_later || (!cell.is_unknown() && cell != field.today[record]), is_unknown)
        }
        _ => (false, false),
    }
}
