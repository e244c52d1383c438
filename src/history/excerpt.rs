//! The rows of one history that speak of one field.

use super::field::{Change, ChangeKind};
use super::file::{History, HistoryShape};
use super::unfolded::UNKNOWN_VALUE;
use crate::source::Slot;
use crate::values::{Cell, Instant, NEVER, NONE, key};

/// The rows of one history that speak of a field, and the distinct texts in them.
pub struct Excerpt<'a> {
    pub history: &'a History<'a>,
    source: u16,
    pub rows: Vec<u32>,
    old: Vec<Slot>,
    pub new: Vec<Slot>,
    pub texts: Vec<&'a str>,
    /// A row that holds each text, for errors.
    pub witnesses: Vec<u32>,
    /// For each value column, the position in `texts` of each of its codes; 0 is blank.
    positions: Vec<(Slot, Vec<u32>)>,
    /// The rows date writes, but their values cannot be used.
    valueless: bool,
}

impl<'a> Excerpt<'a> {
    pub fn new(history: &'a History<'a>, source: u16, field: usize, today: &[&str]) -> Option<Self> {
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
                if code != 0 && positions[code as usize] == 0 && column.texts.get(code) != UNKNOWN_VALUE {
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
    pub fn complete_from(&self, field: usize) -> Instant {
        let history = self.history;
        let tracked = history.tracked.as_ref().map_or(!self.rows.is_empty(), |tracked| tracked[field]);
        let own_oldest = || self.rows.iter().map(|&row| history.times()[row as usize]).min();
        match tracked && !history.settings.snapshots {
            true if self.is_log() => history.since.or_else(own_oldest).unwrap_or_else(|| history.oldest()),
            true => history.running_from(),
            false => NEVER,
        }
    }

    pub fn change(&self, row: u32, cells: &[Cell]) -> Change {
        let (old, new) = self.old_and_new(row);
        let has_old = !self.old.is_empty();
        // Blank to blank is how a write to long text is logged: written, value unknown.
        let (old, new) = match self.valueless || (has_old && old == 0 && new == 0) {
            true => (Cell::UNKNOWN, Cell::UNKNOWN),
            false => (if has_old { cells[old] } else { Cell::UNKNOWN }, cells[new]),
        };
        let shown = |cell: Cell, columns: &[Slot]| {
            let is_hidden = |&slot: &Slot| self.history.frame.text(slot).get(row as usize) == UNKNOWN_VALUE;
            if self.history.packing.is_some() && columns.iter().any(is_hidden) { Cell::UNKNOWN } else { cell }
        };
        let (old, new) = (shown(old, &self.old), shown(new, &self.new));
        let kind = if self.is_log() { ChangeKind::Write } else { ChangeKind::Sighting };
        Change { at: self.history.times()[row as usize], old, new, row, source: self.source, kind }
    }
}
