//! Records whose account or edition was changed. Today's link would hide that a record was moved.

use super::export::Export;
use super::field::ChangeKind;
use super::file::{History, HistoryShape};
use super::merge::{Records, merge_field};
use crate::error::Result;
use crate::source::Slot;
use crate::values::{ALWAYS, Instant, NEVER};

/// A stretch of time for which a row had one account and one edition.
#[derive(Debug, Clone, Copy)]
pub struct LinkInterval {
    pub row: u32,
    /// The writes that began and ended it.
    pub from: Instant,
    pub until: Instant,
    /// Codes in the account and edition columns.
    pub codes: [u32; 2],
}

/// The intervals of every row that moved, sorted by row. Earlier links are added to their columns' texts.
pub fn find(export: &mut Export, created: &[Instant]) -> Result<Vec<LinkInterval>> {
    let links = [Some(export.slots.links.account), export.slots.links.edition];
    let mut moves: Vec<(u32, Instant, usize, [String; 2])> = Vec::new();
    for (link, slot) in links.into_iter().enumerate().filter(|(_, slot)| *slot != export.slots.id) {
        let Some(field) = slot.and_then(|slot| logged_field(export, slot)) else { continue };
        let rows: Vec<u32> = (0..export.frame.rows() as u32).collect();
        let (values, timeline) = merge_field(
            export,
            field,
            &Records { of_row: rows.clone(), rows: &rows, created, modified: &[], gone: &[] },
        )?;
        for &row in &rows {
            let changes = timeline
                .of(row as usize)
                .iter()
                .filter(|change| change.kind == ChangeKind::Write && !change.old.is_unknown());
            moves.extend(
                changes
                    .map(|change| (row, change.at, link, [change.old, change.new].map(|cell| values.kind.show(cell)))),
            );
        }
    }
    moves.sort_by_key(|entry| (entry.0, entry.1));
    let mut intervals = Vec::new();
    for own in moves.chunk_by(|a, b| a.0 == b.0) {
        // Walk back from today's links, undoing one move at a time.
        let row = own[0].0;
        let mut interval = LinkInterval {
            row,
            from: ALWAYS,
            until: NEVER,
            codes: links.map(|slot| slot.map_or(0, |s| export.frame.text(s).codes[row as usize])),
        };
        for (_, at, link, [old, _]) in own.iter().rev() {
            intervals.push(LinkInterval { from: *at, ..interval });
            interval.until = *at;
            interval.codes[*link] = links[*link].map_or(0, |slot| export.frame.add_text(slot, old));
        }
        intervals.push(interval);
    }
    Ok(intervals)
}

/// The field that a link column is loaded as, if any history speaks of it.
fn logged_field(export: &Export, slot: Slot) -> Option<usize> {
    let field = export.slots.fields.iter().position(|&other| other == slot)?;
    let speaks = |history: &History| match &history.shape {
        HistoryShape::Versions(columns) => columns[field].is_some(),
        HistoryShape::Log { .. } => history.rows_naming(field).next().is_some(),
    };
    export.histories.iter().any(speaks).then_some(field)
}
