//! The rows that each file or sheet is written with. A stored row may be left out, edited, or written several times.

use std::ops::Range;

use indexmap::IndexMap;

use crate::error::{Error, Result};
use crate::source::edits::Edits;
use crate::source::origin::Origin;
use crate::source::stored::{Form, StoredPart};
use crate::values::{Dictionary, NONE, names, pick};

/// Edited files, ready to be written. Each is the sum of its layers, and a layer holds a stored row at most once.
#[derive(Default)]
pub struct Rewritten<'a> {
    pub(super) parts: IndexMap<(&'a str, Option<&'a str>), PartRows<'a>>,
}

/// One file or sheet. Its stored rows are counted from its first.
pub(super) struct PartRows<'a> {
    pub part: &'a StoredPart,
    origin: &'a Origin,
    /// The table's numbers for its stored rows.
    stored: Range<usize>,
    runs: &'a [u32],
    /// The stored row behind each row to write, or [`NONE`] for one that only a history had.
    pub picks: Vec<u32>,
    /// By position in the header.
    pub columns: IndexMap<usize, NewCells>,
}

#[derive(Default)]
pub(super) struct NewCells {
    /// For each row to write; [`NONE`] where its cell stays.
    pub codes: Vec<u32>,
    pub texts: Dictionary,
}

/// One table's share of a part: its edits, its numbers for the part's rows, and those that it adds after them.
type Share<'e, 'a> = (&'e Edits<'a>, Range<usize>, Range<usize>);

impl<'a> Rewritten<'a> {
    pub fn of(tables: &[Edits<'a>]) -> Result<Self> {
        let mut rewritten = Self::default();
        rewritten.add_layer(tables).map(|()| rewritten)
    }

    /// Where a file serves several tables, a row goes if any of them drops it, and the last one's cell wins.
    pub fn add_layer(&mut self, tables: &[Edits<'a>]) -> Result<()> {
        let mut shares: IndexMap<_, Vec<Share>> = IndexMap::new();
        for edits in tables {
            let origin = edits.origin();
            let mut parts = origin.stored_parts().peekable();
            while let Some((stored, part)) = parts.next() {
                let sheet = if let Form::Sheet(_, place) = &part.form { Some(place.name.as_str()) } else { None };
                let added = if parts.peek().is_none() { origin.stored_rows()..origin.rows() } else { 0..0 };
                let (picks, columns) = Default::default();
                let empty = PartRows { part, origin, stored: stored.clone(), runs: edits.runs, picks, columns };
                self.parts.entry((&part.file, sheet)).or_insert(empty);
                shares.entry((part.file.as_str(), sheet)).or_default().push((edits, stored, added));
            }
        }
        shares.iter().try_for_each(|(key, shares)| self.parts[key].add(shares))
    }

    /// Puts the repeats of each row, or of each run of rows, right after it. A file then keeps the order that a
    /// pipeline may count on, by time or by account.
    pub fn interleave(&mut self) {
        for part in self.parts.values_mut().filter(|part| !part.picks.is_sorted()) {
            let run = |row: u32| match row {
                _ if row == NONE || part.runs.is_empty() => row,
                _ => part.runs.partition_point(|&start| start as usize <= part.stored.start + row as usize) as u32,
            };
            let mut order: Vec<u64> =
                part.picks.iter().zip(0..).map(|(&row, place)| u64::from(run(row)) << 32 | place).collect();
            order.sort();
            let order: Vec<u32> = order.into_iter().map(|entry| entry as u32).collect();
            part.picks = pick(&part.picks, &order);
            part.columns.values_mut().for_each(|cells| cells.codes = pick(&cells.codes, &order));
        }
    }
}

impl PartRows<'_> {
    fn add(&mut self, shares: &[Share]) -> Result<()> {
        let (header, first) = (names::Index::new(&self.part.names), self.picks.len());
        let is_kept = |row: &usize| shares.iter().all(|(edits, stored, _)| !edits.is_dropped(stored.start + row));
        self.picks.extend((0..self.stored.len()).filter(is_kept).map(|row| row as u32));
        let kept = first..self.picks.len();
        for (edits, stored, added) in shares {
            let mut rows = Vec::from_iter(kept.clone().map(|place| (place, stored.start + self.picks[place] as usize)));
            for row in added.clone().filter(|&row| !edits.is_dropped(row)) {
                rows.push((self.picks.len(), row));
                self.picks.push(NONE);
            }
            for column in &edits.columns {
                let edited = rows.iter().filter(|(_, row)| column.codes[*row] != NONE);
                let Some(position) = header.position(&column.name) else {
                    self.require_same_partition(&column.name, edited.filter_map(|(_, row)| column.get(*row)))?;
                    continue;
                };
                let (cells, mut codes) = (self.columns.entry(position).or_default(), vec![NONE; column.texts.len()]);
                cells.codes.resize(self.picks.len(), NONE);
                for &(place, row) in edited {
                    let code = &mut codes[column.codes[row] as usize];
                    if *code == NONE {
                        *code = cells.texts.intern(column.texts.get(column.codes[row]));
                    }
                    cells.codes[place] = *code;
                }
            }
        }
        self.columns.values_mut().for_each(|cells| cells.codes.resize(self.picks.len(), NONE));
        Ok(())
    }

    /// A value that a folder's name gives is in no cell, so it cannot change.
    fn require_same_partition<'t>(&self, column: &str, mut texts: impl Iterator<Item = &'t str>) -> Result<()> {
        if !self.part.partition.iter().any(|own| own.name == column && texts.any(|new| new != own.value)) {
            return Ok(());
        }
        let problem = format!("`{column}` has to change, and its value is the name of a folder");
        let fix = "partition by a column that never changes, and set `append_only` or `modified` to show it; or export one file";
        Err(Error::new(&self.part.file, problem, fix))
    }

    pub fn stored_rows(&self) -> usize {
        self.stored.len()
    }

    /// The line of a stored row.
    pub fn line(&self, row: usize) -> usize {
        self.origin.line(self.stored.start + row)
    }

    /// The new cells of a row to write, each with its column.
    pub fn cells(&self, place: usize) -> impl Iterator<Item = (usize, &str)> {
        let edited = self.columns.iter().filter(move |(_, cells)| cells.codes[place] != NONE);
        edited.map(move |(&column, cells)| (column, cells.texts.get(cells.codes[place])))
    }

    /// For each stored row, the first row to write that it is behind, or [`NONE`] if it is dropped.
    pub fn first_places(&self) -> Vec<u32> {
        let mut places = vec![NONE; self.stored.len()];
        let stored = self.picks.iter().enumerate().rev().filter(|(_, row)| **row != NONE);
        stored.for_each(|(place, &row)| places[row as usize] = place as u32);
        places
    }

    pub fn is_unchanged(&self) -> bool {
        self.picks.iter().copied().eq(0..self.stored.len() as u32)
            && self.columns.values().all(|cells| cells.texts.len() == 0)
    }
}
