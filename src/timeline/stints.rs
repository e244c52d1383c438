//! Records whose account or edition was changed. Today's link would hide that a record was moved.

use super::load::RawTable;
use super::merge::{self, Records};
use super::{Nature, history::Shape};
use crate::error::Result;
use crate::read::Slot;
use crate::time::{ALWAYS, Instant, NEVER};

/// A stretch of time for which a row had one account and one edition.
#[derive(Debug, Clone, Copy)]
pub struct Stint {
    pub row: u32,
    /// The writes that began and ended it.
    pub from: Instant,
    pub until: Instant,
    /// Codes in the account and edition columns.
    pub codes: [u32; 2],
}

/// The stints of every row that moved, sorted by row. Earlier links are added to their columns' texts.
pub fn find(raw: &mut RawTable, created: &[Instant]) -> Result<Vec<Stint>> {
    let links = [Some(raw.slots.links.account), raw.slots.links.edition];
    let mut moves: Vec<(u32, Instant, usize, [String; 2])> = Vec::new();
    for (link, slot) in links.into_iter().enumerate().filter(|(_, slot)| *slot != raw.slots.id) {
        let Some(field) = slot.and_then(|slot| logged_field(raw, slot)) else { continue };
        let rows: Vec<u32> = (0..raw.frame.rows() as u32).collect();
        let (values, timeline) = merge::field(
            raw,
            field,
            &Records { of_row: rows.clone(), rows: &rows, created, modified: &[], gone: &[] },
        )?;
        for &row in &rows {
            let changes = timeline
                .of(row as usize)
                .iter()
                .filter(|change| change.nature == Nature::Write && !change.old.is_unknown());
            moves.extend(
                changes
                    .map(|change| (row, change.at, link, [change.old, change.new].map(|cell| values.kind.show(cell)))),
            );
        }
    }
    moves.sort_by_key(|entry| (entry.0, entry.1));
    let mut stints = Vec::new();
    for own in moves.chunk_by(|a, b| a.0 == b.0) {
        // Walk back from today's links, undoing one move at a time.
        let row = own[0].0;
        let mut stint = Stint {
            row,
            from: ALWAYS,
            until: NEVER,
            codes: links.map(|slot| slot.map_or(0, |s| raw.frame.text(s).codes[row as usize])),
        };
        for (_, at, link, [old, _]) in own.iter().rev() {
            stints.push(Stint { from: *at, ..stint });
            stint.until = *at;
            stint.codes[*link] = links[*link].map_or(0, |slot| raw.frame.add_text(slot, old));
        }
        stints.push(stint);
    }
    Ok(stints)
}

/// The field that a link column is loaded as, if any history speaks of it.
fn logged_field(raw: &RawTable, slot: Slot) -> Option<usize> {
    let field = raw.slots.fields.iter().position(|&other| other == slot)?;
    let speaks = |history: &super::history::History| match &history.shape {
        Shape::Versions(columns) => columns[field].is_some(),
        Shape::Log { .. } => history.rows_naming(field).next().is_some(),
    };
    raw.histories.iter().any(speaks).then_some(field)
}
