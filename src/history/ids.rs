//! Joins histories to their records, and brings back records that only a history still has.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::export::Export;
use super::field::Ending;
use super::file::{History, HistoryShape, OPEN_FROM};
use crate::error::Result;
use crate::source::{Source, TextColumn};
use crate::values::{Dictionary, Instant, NONE, in_order, key, names};

/// What became of each row's record. A vector is empty where it says nothing.
#[derive(Default)]
pub struct RowStatus {
    /// Where the file is a version table, whether each row is its record's last.
    pub current: Vec<bool>,
    /// For each row that was brought back from a history, when it went. The others are alive.
    pub gone: Vec<Ending>,
}

/// Checks that ids are unique, and joins the histories to them.
pub fn join(export: &mut Export) -> Result<RowStatus> {
    let mut status = RowStatus { current: join_histories(export)?, gone: Vec::new() };
    let exported = export.frame.rows();
    let gone = bring_back(export)?;
    if !gone.is_empty() {
        status = RowStatus { current: join_histories(export)?, gone: [vec![Ending::Alive; exported], gone].concat() };
    }
    Ok(status)
}

fn join_histories(export: &mut Export) -> Result<Vec<bool>> {
    let Some(slot) = export.slots.id else { return Ok(Vec::new()) };
    let frame = &export.frame;
    let column = frame.keys(slot)?;
    let mut ids = Dictionary::default();
    let codes = ids.intern_ids(column.texts.iter());
    let mut rows = vec![NONE; ids.len()];
    let span = export
        .slots
        .versions
        .map(|(at, until)| move |row: usize| (frame.times(at)[row], until.map(|u| frame.times(u)[row])));
    for (row, &code) in column.codes.iter().enumerate() {
        let holder = &mut rows[codes[code as usize] as usize];
        match (*holder as usize, &span) {
            _ if code == 0 => return Err(frame.error(slot, row, "the id is blank", "fill it in, or remove the row")),
            (earlier, None) if *holder != NONE => {
                let problem = format!("the id `{}` is also on line {}", column.get(row), frame.origin.line(earlier));
                let fix = "keep one row for each record; if the rows are versions, name this same file as the table's history too";
                return Err(frame.error(slot, row, problem, fix));
            }
            (earlier, Some(span)) if *holder != NONE && span(earlier) > span(row) => {}
            _ => *holder = row as u32,
        }
    }
    let examples: Vec<&str> = column.texts.iter().skip(1).take(3).collect();
    let targets = &export.slots.links.targets;
    in_order(export.histories.par_iter_mut().map(|history| {
        match targets.iter().find(|target| Some(&target.0) == history.settings.by.as_ref()) {
            Some(&(_, by)) => join_by(history, frame.text(by)),
            None => history.join(&ids, &rows, &examples),
        }
    }))?;
    let is_last = |(&code, row): (&u32, u32)| rows[codes[code as usize] as usize] == row;
    Ok(if span.is_some() { column.codes.iter().zip(0..).map(is_last).collect() } else { Vec::new() })
}

/// Joins a history that names its records by another column, in which a value may repeat.
fn join_by(history: &mut History, column: &TextColumn) -> Result<()> {
    let (mut keys, mut rows) = (Dictionary::default(), Vec::new());
    history.namesakes.clear();
    for row in (0..column.codes.len()).filter(|&row| column.codes[row] != 0) {
        match rows.get(keys.intern(&key::canonical(column.get(row))) as usize) {
            Some(&first) => history.namesakes.entry(first).or_default().push(row as u32),
            None => rows.push(row as u32),
        }
    }
    history.join(&keys, &rows, &keys.iter().take(3).collect::<Vec<_>>())
}

/// Adds a row for each record that has versions and is missing from the export, and gives when each
/// went. Deleting the records of lost accounts would otherwise leak, however good their history.
fn bring_back(export: &mut Export) -> Result<Vec<Ending>> {
    let Some(id) = export.slots.id else { return Ok(Vec::new()) };
    let mut last: BTreeMap<String, (Instant, usize, usize)> = BTreeMap::new();
    for (source, history) in
        export.histories.iter().enumerate().filter(|(_, history)| matches!(history.shape, HistoryShape::Versions(_)))
    {
        let ids = history.frame.text(history.id);
        for row in (0..history.frame.rows()).filter(|&row| history.table_row(row) == NONE && ids.codes[row] != 0) {
            let version = (history.times()[row], source, row);
            last.entry(key::canonical(ids.get(row)).into())
                .and_modify(|last| *last = version.max(*last))
                .or_insert(version);
        }
    }
    let mut snapshots: Vec<Instant> = Vec::new();
    snapshots.extend(
        export
            .histories
            .iter()
            .filter(|history| history.settings.snapshots && !last.is_empty())
            .flat_map(History::times),
    );
    snapshots.sort_unstable();
    let mut gone = Vec::new();
    for (source, history) in export.histories.iter().enumerate() {
        let rows: Vec<usize> = last.values().filter(|last| last.1 == source).map(|last| last.2).collect();
        let Some(mut again) =
            (!rows.is_empty()).then(|| Source::open(history.frame.location(), history.frame.locale())).transpose()?
        else {
            continue;
        };
        let links = [Some(export.slots.links.account), export.slots.links.edition]
            .into_iter()
            .flatten()
            .filter(|&slot| slot != id);
        if links.clone().any(|slot| again.resolve(export.frame.name(slot), "").is_err()) {
            continue;
        }
        // A history's own `CreatedDate` is the time of the version, and not of the record.
        let created = export
            .slots
            .created
            .filter(|&slot| names::fold(export.frame.name(slot)) != names::fold(&history.settings.at));
        let mut pairs = vec![(id, again.want(&history.settings.id, export.frame.role(id), "")?)];
        for slot in links.chain(created).chain(export.slots.links.target_slots()) {
            pairs.extend(
                again.want(export.frame.name(slot), export.frame.role(slot), "").ok().map(|theirs| (slot, theirs)),
            );
        }
        export.frame.adopt(&again.read()?, &rows, &pairs)?;
        gone.extend(rows.iter().map(|&row| {
            let closed = history.until.map(|until| history.frame.times(until)[row]).filter(|&until| until < OPEN_FROM);
            let next_snapshot =
                snapshots.get(snapshots.partition_point(|&taken| taken <= history.times()[row])).copied();
            closed.or(next_snapshot).map_or(Ending::Undated, Ending::At)
        }));
    }
    Ok(gone)
}
