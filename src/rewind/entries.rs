//! Takes later entries out of a history.

use super::columns::{HistoryFiles, Part, TableFiles};
use super::plan::{Extent, Plan, Target};
use super::rows::RowStates;
use crate::cancel::checkpoint;
use crate::error::Result;
use crate::history::Content;
use crate::source::Edits;
use crate::values::{ALWAYS, Instant, NONE};

/// `is_foreign` says whether an entry is another table's, in a log that several share.
pub fn drop_later<'a>(
    files: &TableFiles,
    history: &HistoryFiles<'a>,
    rows: &RowStates,
    plan: &Plan,
    is_foreign: impl Fn(usize) -> bool,
) -> Result<Edits<'a>> {
    checkpoint()?;
    let mut edits = Edits::new(history.origin);
    for (entry, (&row, &time)) in history.written.rows.iter().zip(&history.written.times).enumerate() {
        let is_later = |target: &Target| is_after(files, &history.written.content, entry, time, target);
        let is_dropped = match rows.get(row) {
            Some(state) => state.vanishes || is_later(state.target),
            None => row == NONE && plan.unlinked.as_ref().is_some_and(is_later) && !is_foreign(entry),
        };
        if is_dropped {
            edits.drop_row(entry);
        }
    }
    Ok(edits)
}

/// A version speaks of every column, so it goes only when all of them are rewound.
fn is_after(files: &TableFiles, content: &Content, entry: usize, time: Instant, target: &Target) -> bool {
    let case = &target.case;
    if time < case.cutoff.min(case.renewal_start) {
        return false;
    }
    let Content::Log { codes, columns, .. } = content else {
        return target.extent == Extent::All && time >= case.cutoff;
    };
    let is_after = |&column: &usize| {
        let column = &files.columns[column];
        let instant = match column.part {
            Part::Data(field) | Part::Key(field) => files.past.field_instant(field, case),
            _ => case.cutoff,
        };
        target.rewinds(column.source) && time >= instant
    };
    match columns[codes[entry] as usize].as_slice() {
        [] => target.rewinds(files.rows_source) && time >= case.cutoff,
        columns => columns.iter().any(is_after),
    }
}

/// For each row of the table, the last write before its instant that the edited histories still show.
pub fn last_writes(files: &TableFiles, histories: &[Edits], rows: &RowStates) -> Vec<Instant> {
    let mut last = vec![ALWAYS; files.past.table.origin.rows()];
    for (history, edits) in files.histories.iter().zip(histories).filter(|(history, _)| !history.written.is_snapshots) {
        for (entry, (&row, &time)) in history.written.rows.iter().zip(&history.written.times).enumerate() {
            if !edits.is_dropped(entry) && rows.get(row).is_some_and(|state| time < state.target.case.cutoff) {
                last[row as usize] = time.max(last[row as usize]);
            }
        }
    }
    last
}
