//! Gathers one field from its table and every history, and types all its values together.

use super::export::Export;
use super::field::{Change, ChangeKind, Timeline};
use super::file::{History, HistoryShape};
use super::order::Sorter;
use crate::cancel::checkpoint;
use crate::error::Result;
use crate::source::Slot;
use crate::values::{Cell, Instant, Kind, NEVER, NONE, Values, as_levels, group_by, key, pick};

/// The rows of one history that speak of a field, and the distinct texts in them.
struct Excerpt<'a> {
    history: &'a History<'a>,
    source: u16,
    rows: Vec<u32>,
    old: Vec<Slot>,
    new: Vec<Slot>,
    texts: Vec<&'a str>,
    /// A row that holds each text, for errors.
    witnesses: Vec<u32>,
    /// For each value column, the position in `texts` of each of its codes; 0 is blank.
    positions: Vec<(Slot, Vec<u32>)>,
    /// The rows date writes, but their values cannot be used.
    valueless: bool,
}

impl<'a> Excerpt<'a> {
    fn new(history: &'a History<'a>, source: u16, field: usize, today: &[&str]) -> Option<Self> {
        let is_joined = |row: &u32| history.table_row(*row as usize) != NONE;
        let (rows, old, new) = match &history.shape {
            HistoryShape::Versions(columns) => {
                let column = columns[field]?;
                ((0..history.frame.rows() as u32).filter(is_joined).collect(), Vec::new(), vec![column])
            }
            HistoryShape::Log { old, new, .. } => {
                (history.rows_naming(field).filter(is_joined).collect(), old.clone(), new.clone())
            }
        };
        let (texts, witnesses, positions) = (Vec::new(), Vec::new(), Vec::new());
        let mut excerpt = Self { history, source, rows, old, new, texts, witnesses, positions, valueless: false };
        excerpt.collect_texts();
        if excerpt.is_log() {
            excerpt.valueless = excerpt.texts.len() == 1;
            excerpt.drop_lookup_twins(today);
        }
        Some(excerpt)
    }

    fn is_log(&self) -> bool {
        matches!(self.history.shape, HistoryShape::Log { .. })
    }

    fn collect_texts(&mut self) {
        (self.texts, self.witnesses, self.positions) = (vec![""], vec![0], Vec::new());
        for &slot in self.old.iter().chain(&self.new).filter(|_| !self.valueless && !self.rows.is_empty()) {
            let column = self.history.frame.text(slot);
            let mut positions = vec![0; column.texts.len()];
            for &row in &self.rows {
                let code = column.codes[row as usize];
                if code != 0 && positions[code as usize] == 0 {
                    positions[code as usize] = self.texts.len() as u32;
                    self.texts.push(column.texts.get(code));
                    self.witnesses.push(row);
                }
            }
            self.positions.push((slot, positions));
        }
    }

    /// The position in `texts` of a row's old and new value: of several columns, the first that is filled.
    fn old_and_new(&self, row: u32) -> (usize, usize) {
        let (old, new) = self.positions.split_at(self.old.len().min(self.positions.len()));
        let first_filled = |columns: &[(Slot, Vec<u32>)]| {
            let position = |(slot, positions): &(Slot, Vec<u32>)| {
                positions[self.history.frame.text(*slot).codes[row as usize] as usize] as usize
            };
            columns.iter().map(position).find(|&position| position != 0).unwrap_or(0)
        };
        (first_filled(old), first_filled(new))
    }

    /// Salesforce logs a lookup twice, with names and with ids. Only the table's own kind is of use.
    fn drop_lookup_twins(&mut self, today: &[&str]) {
        if self.rows.is_empty() {
            return;
        }
        let ids_today = today.iter().filter(|text| key::looks_like_salesforce_id(text)).count();
        let holds_ids = ids_today > 0 && ids_today * 2 >= today.len() - 1;
        let is_id: Vec<bool> = self.texts.iter().map(|text| key::looks_like_salesforce_id(text)).collect();
        if is_id[1..].iter().all(|&is_id| is_id == holds_ids) {
            return;
        }
        let mut entries: Vec<((u32, Instant), bool, u32)> = (self.rows.iter())
            .map(|&row| {
                let (old, new) = self.old_and_new(row);
                let moment = (self.history.table_row(row as usize), self.history.times()[row as usize]);
                (moment, (is_id[old] || is_id[new]) != holds_ids, row)
            })
            .collect();
        entries.sort_unstable();
        self.valueless = holds_ids && entries.iter().all(|&(_, other_kind, _)| other_kind);
        let moments = entries.chunk_by(|a, b| a.0 == b.0);
        self.rows = moments.flat_map(|twins| twins.iter().filter(|e| e.1 == twins[0].1).map(|e| e.2)).collect();
        self.collect_texts();
    }

    /// From when this history records every change to the field.
    fn complete_from(&self, field: usize) -> Instant {
        let history = self.history;
        let tracked = history.tracked.as_ref().map_or(!self.rows.is_empty(), |tracked| tracked[field]);
        let own_oldest = || self.rows.iter().map(|&row| history.times()[row as usize]).min();
        match tracked && !history.settings.snapshots {
            true => history.since.or_else(own_oldest).unwrap_or_else(|| history.oldest()),
            false => NEVER,
        }
    }

    fn change(&self, row: u32, cells: &[Cell]) -> Change {
        let (old, new) = self.old_and_new(row);
        let has_old = !self.old.is_empty();
        // Blank to blank is how a write to long text is logged: written, value unknown.
        let (old, new) = match self.valueless || (has_old && old == 0 && new == 0) {
            true => (Cell::UNKNOWN, Cell::UNKNOWN),
            false => (if has_old { cells[old] } else { Cell::UNKNOWN }, cells[new]),
        };
        let kind = if self.is_log() { ChangeKind::Write } else { ChangeKind::Sighting };
        Change { at: self.history.times()[row as usize], old, new, row, source: self.source, kind }
    }
}

/// The one kind that all sources of a field can be read as, if it is not text.
fn common_kind(sources: &[Option<Values>]) -> Option<Kind> {
    let is_flag = |values: &Values| values.cells.iter().filter_map(|cell| cell.value()).all(|v| v == 0.0 || v == 1.0);
    let sources: Vec<&Values> = sources.iter().map(Option::as_ref).collect::<Option<_>>()?;
    let filled: Vec<&Values> = sources.into_iter().filter(|v| v.cells.iter().any(|cell| !cell.is_blank())).collect();
    let all = |test: fn(&Kind) -> bool| filled.iter().all(|values| test(&values.kind));
    if all(|kind| matches!(kind, Kind::Number)) {
        Some(Kind::Number)
    } else if all(|kind| matches!(kind, Kind::Date)) {
        Some(Kind::Date)
    } else if all(Kind::is_temporal) {
        Some(Kind::Time)
    } else {
        filled.iter().all(|values| is_flag(values)).then_some(Kind::Boolean)
    }
}

/// Which row of the table each record is, and the other way round.
pub struct Records<'a> {
    pub rows: &'a [u32],
    /// For each row, its first record, or [`NONE`]. A row that accounts share has a record for each.
    pub of_row: Vec<u32>,
    pub created: &'a [Instant],
    pub modified: &'a [Instant],
    /// Whether each record is missing from the export, and so has no value today. Empty if none is.
    pub gone: &'a [bool],
}

/// A field's exported value for each record, and its timeline.
pub fn merge_field(export: &Export, field: usize, records: &Records) -> Result<(Values, Timeline)> {
    checkpoint()?;
    let slot = export.slots.fields[field];
    if export.histories.is_empty() {
        return Ok((export.frame.values(slot)?.pick(records.rows), Timeline::default()));
    }
    let column = export.frame.text(slot);
    let today: Vec<&str> = column.texts.iter().collect();
    let excerpts: Vec<Excerpt> = (0..)
        .zip(&export.histories)
        .filter_map(|(source, history)| Excerpt::new(history, source, field, &today))
        .collect();

    let mut typed = vec![export.frame.interpret(slot, &today, |code| column.row_of(code as u32))?];
    for excerpt in &excerpts {
        let place = excerpt.new.first().copied().unwrap_or(excerpt.history.id);
        typed.push(match typed[0] {
            Some(_) => excerpt.history.frame.interpret(place, &excerpt.texts, |i| excerpt.witnesses[i] as usize)?,
            None => None,
        });
    }
    let texts = || std::iter::once(&today).chain(excerpts.iter().map(|excerpt| &excerpt.texts));
    let all = match common_kind(&typed) {
        Some(kind) => Values { kind, cells: typed.into_iter().flatten().flat_map(|values| values.cells).collect() },
        None => as_levels(&texts().flatten().copied().collect::<Vec<_>>()),
    };
    let mut rest = all.cells.as_slice();
    let cells: Vec<&[Cell]> = texts().map(|texts| rest.split_off(..texts.len()).unwrap_or_default()).collect();

    let values = all.pick(&pick(&column.codes, records.rows));
    let mut entries: Vec<(u32, Change)> = Vec::with_capacity(excerpts.iter().map(|excerpt| excerpt.rows.len()).sum());
    for (excerpt, cells) in excerpts.iter().zip(&cells[1..]) {
        let entry =
            |&row: &u32| (records.of_row[excerpt.history.table_row(row as usize) as usize], excerpt.change(row, cells));
        entries.extend(excerpt.rows.iter().map(entry).filter(|entry| entry.0 != NONE));
    }
    let complete_from = excerpts.iter().map(|excerpt| excerpt.complete_from(field)).min().unwrap_or(NEVER);
    let stated_from = excerpts.iter().filter_map(|excerpt| excerpt.history.since).find(|&since| since == complete_from);
    let mut timeline = Timeline { complete_from, stated_from, ..Timeline::default() };
    if !entries.is_empty() {
        let (starts, mut changes) = group_by(records.rows.len(), entries.iter().copied());
        drop(entries);
        let sorter = Sorter { histories: &export.histories, complete_from };
        timeline.changes.reserve_exact(changes.len());
        timeline.starts.reserve_exact(starts.len());
        timeline.starts.push(0);
        let is_shared = records.rows.len() > records.of_row.iter().filter(|&&first| first != NONE).count();
        for (record, &row) in records.rows.iter().enumerate() {
            let first = if is_shared { records.of_row[row as usize] as usize } else { record };
            let today = if records.gone.get(record) == Some(&true) { Cell::UNKNOWN } else { values.cells[record] };
            let own = (today, records.created.get(record).copied(), records.modified.get(record).copied());
            sorter.append(&mut changes[starts[first] as usize..starts[first + 1] as usize], own, &mut timeline);
            timeline.starts.push(timeline.changes.len() as u32);
        }
    }
    Ok((values, timeline))
}
