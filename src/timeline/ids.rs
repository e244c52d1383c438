//! Joins histories to their records, and brings back records that only a history still has.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::NONE;
use super::history::{History, Shape};
use super::load::{RawTable, in_order};
use super::order::OPEN_FROM;
use crate::error::Result;
use crate::read::Source;
use crate::table::{Dictionary, key};
use crate::time::{Instant, NEVER};

/// What became of each row's record. A vector is empty where it says nothing.
#[derive(Default)]
pub struct Fates {
    /// Where the file is a version table, whether each row is its record's last.
    pub current: Vec<bool>,
    /// For each row that was brought back from a history, when it went; [`NEVER`] for the others.
    pub gone: Vec<Instant>,
}

/// Checks that ids are unique, and joins the histories to them.
pub fn join(raw: &mut RawTable) -> Result<Fates> {
    let mut fates = Fates { current: join_histories(raw)?, gone: Vec::new() };
    let exported = raw.frame.rows();
    let gone = bring_back(raw)?;
    if !gone.is_empty() {
        fates = Fates { current: join_histories(raw)?, gone: [vec![NEVER; exported], gone].concat() };
    }
    Ok(fates)
}

fn join_histories(raw: &mut RawTable) -> Result<Vec<bool>> {
    let Some(slot) = raw.slots.id else { return Ok(Vec::new()) };
    let frame = &raw.frame;
    let column = frame.keys(slot)?;
    let mut ids = Dictionary::default();
    let codes: Vec<u32> = column.texts.iter().map(|id| ids.intern(&key::canonical(id))).collect();
    let mut rows = vec![NONE; ids.len()];
    let span = raw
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
    in_order(raw.histories.par_iter_mut().map(|history| history.join(&ids, &rows, &examples)))?;
    let is_last = |(&code, row): (&u32, u32)| rows[codes[code as usize] as usize] == row;
    Ok(if span.is_some() { column.codes.iter().zip(0..).map(is_last).collect() } else { Vec::new() })
}

/// Adds a row for each record that has versions and is missing from the export, and gives when each
/// went. Deleting the records of lost accounts would otherwise leak, however good their history.
fn bring_back(raw: &mut RawTable) -> Result<Vec<Instant>> {
    let Some(id) = raw.slots.id else { return Ok(Vec::new()) };
    let mut last: BTreeMap<String, (Instant, usize, usize)> = BTreeMap::new();
    for (source, history) in
        raw.histories.iter().enumerate().filter(|(_, history)| matches!(history.shape, Shape::Versions(_)))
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
        raw.histories.iter().filter(|history| history.settings.snapshots && !last.is_empty()).flat_map(History::times),
    );
    snapshots.sort_unstable();
    let mut gone = Vec::new();
    for (source, history) in raw.histories.iter().enumerate() {
        let rows: Vec<usize> = last.values().filter(|last| last.1 == source).map(|last| last.2).collect();
        let Some(mut again) =
            (!rows.is_empty()).then(|| Source::open(history.frame.location(), raw.frame.locale())).transpose()?
        else {
            continue;
        };
        let links =
            [Some(raw.slots.links.account), raw.slots.links.edition].into_iter().flatten().filter(|&slot| slot != id);
        if links.clone().any(|slot| again.resolve(raw.frame.name(slot), "").is_err()) {
            continue;
        }
        // A history's own `CreatedDate` is the time of the version, and not of the record.
        let created = raw
            .slots
            .created
            .filter(|&slot| crate::names::fold(raw.frame.name(slot)) != crate::names::fold(&history.settings.at));
        let mut pairs = vec![(id, again.want(&history.settings.id, raw.frame.role(id), "")?)];
        for slot in links.chain(created).chain(raw.slots.links.target_slots()) {
            pairs.extend(again.want(raw.frame.name(slot), raw.frame.role(slot), "").ok().map(|theirs| (slot, theirs)));
        }
        raw.frame.adopt(&again.read()?, &rows, &pairs)?;
        gone.extend(rows.iter().map(|&row| {
            let closed = history.until.map(|until| history.frame.times(until)[row]).filter(|&until| until < OPEN_FROM);
            let next_snapshot =
                snapshots.get(snapshots.partition_point(|&taken| taken <= history.times()[row])).copied();
            // With nothing to date it, the record is gone only from the export itself.
            closed.or(next_snapshot).unwrap_or(NEVER - 1)
        }));
    }
    Ok(gone)
}
