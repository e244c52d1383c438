//! Records whose account or edition was changed. Today's link would hide that a record was moved.

use super::export::Export;
use super::field::ChangeKind;
use super::lifetimes::Lifetimes;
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

/// A key that a row once held, in a column that other tables link by.
pub struct FormerKey {
    pub column: Slot,
    pub row: u32,
    pub key: String,
}

/// What a row was before an instant.
enum Before {
    /// Its account (0) or its edition (1) was this.
    Linked(usize, String),
    Present,
    Absent,
}

/// The intervals of every row that moved or was away for a while, sorted by row. Earlier links are added to their
/// columns' texts.
pub fn find(export: &mut Export, lifetimes: &Lifetimes) -> Result<Vec<LinkInterval>> {
    let links = [Some(export.slots.links.account), export.slots.links.edition];
    let mut events: Vec<(u32, Instant, Before)> = Vec::new();
    for (link, slot) in links.into_iter().enumerate().filter(|(_, slot)| *slot != export.slots.id) {
        let changes = slot.map(|slot| earlier_texts(export, slot, &lifetimes.created)).transpose()?;
        events.extend(changes.into_iter().flatten().map(|(row, at, old)| (row, at, Before::Linked(link, old))));
    }
    events.extend(
        lifetimes
            .absences
            .iter()
            .flat_map(|&(row, from, to)| [(row, from, Before::Present), (row, to, Before::Absent)]),
    );
    events.sort_by_key(|event| (event.0, event.1));
    let mut intervals = Vec::new();
    for own in events.chunk_by(|a, b| a.0 == b.0) {
        // Walk back from today, undoing one event at a time.
        let row = own[0].0;
        let codes = links.map(|slot| slot.map_or(0, |slot| export.frame.text(slot).codes[row as usize]));
        let (mut interval, mut is_present) = (LinkInterval { row, from: ALWAYS, until: NEVER, codes }, true);
        for (_, at, before) in own.iter().rev() {
            intervals.extend(is_present.then_some(LinkInterval { from: *at, ..interval }));
            interval.until = *at;
            match before {
                Before::Linked(link, old) => {
                    interval.codes[*link] = links[*link].map_or(0, |slot| export.frame.add_text(slot, old))
                }
                Before::Present => is_present = true,
                Before::Absent => is_present = false,
            }
        }
        intervals.push(interval);
    }
    Ok(intervals)
}

/// Clearing the key of a lost account would otherwise cut it off from its earlier rows in other tables.
pub fn former_keys(export: &Export) -> Result<Vec<FormerKey>> {
    let mut keys = Vec::new();
    for column in export.slots.links.target_slots().filter(|&slot| Some(slot) != export.slots.id) {
        let earlier = earlier_texts(export, column, &[])?.into_iter().filter(|change| !change.2.is_empty());
        keys.extend(earlier.map(|(row, _, key)| FormerKey { column, row, key }));
    }
    Ok(keys)
}

/// Each change to a column: its row, its time, and the text before it.
fn earlier_texts(export: &Export, slot: Slot, created: &[Instant]) -> Result<Vec<(u32, Instant, String)>> {
    let Some(field) = logged_field(export, slot) else { return Ok(Vec::new()) };
    let rows: Vec<u32> = (0..export.frame.rows() as u32).collect();
    let records = Records { of_row: rows.clone(), rows: &rows, created, modified: &[], gone: &[] };
    let (values, timeline) = merge_field(export, field, &records)?;
    let changes = rows.iter().flat_map(|&row| timeline.of(row as usize).iter().map(move |change| (row, change)));
    let writes = changes.filter(|(_, change)| change.kind == ChangeKind::Write && !change.old.is_unknown());
    Ok(writes.map(|(row, change)| (row, change.at, values.kind.show(change.old))).collect())
}

/// The field that a link column is loaded as, if any history speaks of it.
fn logged_field(export: &Export, slot: Slot) -> Option<usize> {
    let field = export.slots.fields.iter().position(|&other| other == slot)?;
    export.histories.iter().any(|history| history.speaks_of(field)).then_some(field)
}
