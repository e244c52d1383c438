//! Mends the versions that stay: one that was open then is open again, and holds no field from after its instant.

use super::columns::{HistoryFiles, Part, TableFiles};
use super::past::Presence;
use super::plan::Extent;
use super::rows::RowStates;
use crate::error::Result;
use crate::history::{Content, OPEN_FROM, leaves_gap};
use crate::source::Edits;
use crate::values::{NONE, names};

/// Flags on the open version of a record, as folded names.
const OPEN_FLAGS: [&str; 5] = ["fivetranactive", "iscurrent", "iscurrentrow", "currentflag", "dbtiscurrent"];

/// The entries on either side of a record's instant, or [`NONE`].
#[derive(Clone, Copy)]
struct Around {
    last_kept: u32,
    first_dropped: u32,
}

/// Gives, for each row of the table, the entry that is now its last version, or [`NONE`].
pub fn mend(files: &TableFiles, history: &HistoryFiles, rows: &RowStates, edits: &mut Edits) -> Result<Vec<u32>> {
    let Content::Versions(columns) = &history.written.content else { return Ok(Vec::new()) };
    let mut around = find_around(files, history, edits);
    if history.is_table() {
        keep_first_versions(history, rows, &mut around, edits)?;
    }
    reopen(history, rows, &around, edits)?;
    for (column, name) in columns {
        hold_back(files, history, rows, (*column, name), edits)?;
    }
    Ok(around.into_iter().map(|around| around.last_kept).collect())
}

fn find_around(files: &TableFiles, history: &HistoryFiles, edits: &Edits) -> Vec<Around> {
    let written = history.written;
    let order =
        |entry: u32| (written.times[entry as usize], written.until.as_ref().map(|until| until.1[entry as usize]));
    let mut all = vec![Around { last_kept: NONE, first_dropped: NONE }; files.past.table.origin.rows()];
    for (entry, &row) in (0..).zip(&written.rows) {
        let Some(Around { last_kept, first_dropped }) = all.get_mut(row as usize) else { continue };
        if !edits.is_dropped(entry as usize) {
            if *last_kept == NONE || order(entry) >= order(*last_kept) {
                *last_kept = entry;
            }
        } else if *first_dropped == NONE || order(entry) < order(*first_dropped) {
            *first_dropped = entry;
        }
    }
    all
}

/// A record can be older than its first version. In the table's own file that version must then stand for it.
fn keep_first_versions(
    history: &HistoryFiles,
    rows: &RowStates,
    around: &mut [Around],
    edits: &mut Edits,
) -> Result<()> {
    for (row, state) in rows.staying().filter(|(_, state)| state.presence >= Presence::Unsure) {
        let around = &mut around[row];
        if around.last_kept == NONE && around.first_dropped != NONE {
            around.last_kept = std::mem::replace(&mut around.first_dropped, NONE);
            let (entry, cutoff, start) = (around.last_kept as usize, state.target.case.cutoff, &history.written.at);
            edits.keep_row(entry);
            edits.column(start).set(entry, &history.texts.spelling(start)?.stamp(cutoff - 1, cutoff));
        }
    }
    Ok(())
}

fn reopen(history: &HistoryFiles, rows: &RowStates, around: &[Around], edits: &mut Edits) -> Result<()> {
    let written = history.written;
    let ends = written.until.as_ref().map(|until| until.1.as_slice());
    let mut reopened = Vec::new();
    for (row, state) in
        rows.all().filter(|(row, state)| state.target.extent == Extent::All && around[*row].last_kept != NONE)
    {
        let (entry, next) = (around[row].last_kept as usize, written.times.get(around[row].first_dropped as usize));
        // An inclusive end falls just short of the next start, and so perhaps of the instant.
        let was_open = |end| end >= state.target.case.cutoff || next.is_some_and(|&next| !leaves_gap(end, next));
        if ends.map_or(next.is_some(), |ends| ends[entry] < OPEN_FROM && was_open(ends[entry])) {
            reopened.push(entry);
        }
    }
    if reopened.is_empty() {
        return Ok(());
    }
    let mut set = |name: &str, text: &str| {
        let column = edits.column(name);
        reopened.iter().for_each(|&entry| column.set(entry, text));
    };
    if let Some((name, ends)) = &written.until {
        let column = history.texts.column(name)?;
        let open = ends.iter().position(|&end| end >= OPEN_FROM).map(|entry| column.get(entry));
        set(name, open.filter(|text| !text.is_empty()).or(column.blank.as_deref()).unwrap_or_default());
    }
    for name in written.header.iter().filter(|name| OPEN_FLAGS.contains(&names::fold(name).as_str())) {
        set(name, history.texts.spelling(name)?.flag(true));
    }
    Ok(())
}

/// Versions outlast a field's instant when it is a renewal field, or is rewound alone.
fn hold_back(
    files: &TableFiles,
    history: &HistoryFiles,
    rows: &RowStates,
    (column, name): (usize, &str),
    edits: &mut Edits,
) -> Result<()> {
    let column = &files.columns[column];
    let (Part::Data(field) | Part::Key(field)) = column.part else { return Ok(()) };
    let mut spelling = None;
    for (entry, (&row, &time)) in history.written.rows.iter().zip(&history.written.times).enumerate() {
        let Some(state) = rows.get(row).filter(|state| state.target.rewinds(column.source)) else { continue };
        let case = &state.target.case;
        if !edits.is_dropped(entry)
            && state.presence != Presence::NotYet
            && time >= files.past.field_instant(field, case)
        {
            let spelling = match &spelling {
                Some(spelling) => spelling,
                None => spelling.insert(history.texts.spelling(name)?),
            };
            let cell = files.past.likely_cell(field, state.record as usize, case);
            edits.column(name).set(entry, &spelling.cell(&field.kind, cell));
        }
    }
    Ok(())
}
