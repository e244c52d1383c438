//! Rows to drop from a table and cells to replace in it, whatever its format.

use std::ops::Range;

use super::origin::Origin;
use super::stored::StoredPart;
use crate::error::{Error, Result};
use crate::values::{Dictionary, NONE, names};

/// Changes to the table that an [`Origin`] describes, by its row numbers.
pub struct Edits<'a> {
    origin: &'a Origin,
    dropped: Vec<bool>,
    columns: Vec<ColumnEdits>,
}

/// New texts, spelled as the column reads. A typed file turns them into the column's type.
pub struct ColumnEdits {
    name: String,
    /// [`NONE`] where a cell stays.
    codes: Vec<u32>,
    texts: Dictionary,
}

impl ColumnEdits {
    pub fn set(&mut self, row: usize, text: &str) {
        self.codes[row] = self.texts.intern(text);
    }

    pub fn set_all(&mut self, text: &str) {
        self.codes.fill(self.texts.intern(text));
    }

    pub fn get(&self, row: usize) -> Option<&str> {
        Some(self.codes[row]).filter(|&code| code != NONE).map(|code| self.texts.get(code))
    }
}

impl<'a> Edits<'a> {
    /// No change: rows that were adopted from another table stay out until they are kept.
    pub fn new(origin: &'a Origin) -> Self {
        let stored = origin.stored_rows();
        Self { origin, dropped: (0..origin.rows()).map(|row| row >= stored).collect(), columns: Vec::new() }
    }

    /// The same edits for another reading of the same file.
    pub fn moved_to(self, origin: &'a Origin) -> Self {
        let mut moved = Self { origin, ..self };
        moved.dropped.resize(origin.rows(), true);
        moved.columns.iter_mut().for_each(|column| column.codes.resize(origin.rows(), NONE));
        moved
    }

    pub fn origin(&self) -> &'a Origin {
        self.origin
    }

    pub fn drop_row(&mut self, row: usize) {
        self.dropped[row] = true;
    }

    pub fn keep_row(&mut self, row: usize) {
        self.dropped[row] = false;
    }

    pub fn is_dropped(&self, row: usize) -> bool {
        self.dropped[row]
    }

    pub fn kept_rows(&self) -> usize {
        self.dropped.iter().filter(|&&dropped| !dropped).count()
    }

    pub fn column(&mut self, name: &str) -> &mut ColumnEdits {
        let position = self.columns.iter().position(|column| column.name == name).unwrap_or_else(|| {
            let codes = vec![NONE; self.dropped.len()];
            self.columns.push(ColumnEdits { name: name.into(), codes, texts: Dictionary::default() });
            self.columns.len() - 1
        });
        &mut self.columns[position]
    }

    /// The edits of each file or sheet. Adopted rows are added to the last.
    pub(super) fn by_part(&self) -> Vec<PartEdits<'_>> {
        let mut parts: Vec<PartEdits> = Vec::new();
        for (rows, part) in self.origin.stored_parts() {
            let header = names::Index::new(&part.names);
            let columns = self.columns.iter().filter_map(|column| Some((header.position(&column.name)?, column)));
            let layer = Layer { edits: self, first: rows.start, columns: columns.collect(), added: 0..0 };
            parts.push(PartEdits { part, rows: rows.len(), layers: vec![layer] });
        }
        if let Some(last) = parts.last_mut() {
            last.layers[0].added = self.origin.stored_rows()..self.origin.rows();
        }
        parts
    }
}

/// One table's share of a part's edits.
struct Layer<'a> {
    edits: &'a Edits<'a>,
    /// The table's number for the part's first row.
    first: usize,
    /// Each with its position in the part's header.
    columns: Vec<(usize, &'a ColumnEdits)>,
    added: Range<usize>,
}

impl<'a> Layer<'a> {
    fn cells(&self, row: usize) -> impl Iterator<Item = (usize, &'a str)> {
        self.columns.iter().filter_map(move |&(position, column)| Some((position, column.get(row)?)))
    }
}

/// The edits of one file or sheet, from every table that it serves. Rows are counted from its first.
pub(super) struct PartEdits<'a> {
    pub part: &'a StoredPart,
    pub rows: usize,
    layers: Vec<Layer<'a>>,
}

impl<'a> PartEdits<'a> {
    /// A row goes if either drops it, and the later one's cell wins.
    pub fn merge(&mut self, later: Self) {
        self.layers.extend(later.layers);
    }

    pub fn line(&self, row: usize) -> usize {
        self.layers[0].edits.origin.line(self.layers[0].first + row)
    }

    pub fn is_dropped(&self, row: usize) -> bool {
        self.layers.iter().any(|layer| layer.edits.dropped[layer.first + row])
    }

    /// A row's new cells, each with its column. Of two for one column, the last counts.
    pub fn cells(&self, row: usize) -> impl Iterator<Item = (usize, &'a str)> {
        self.layers.iter().flat_map(move |layer| layer.cells(layer.first + row))
    }

    /// The cells of each row that follows the last.
    pub fn added(&self) -> Vec<Vec<(usize, &'a str)>> {
        let of_layer = |layer: &Layer<'a>| -> Vec<Vec<_>> {
            layer.added.clone().filter(|&row| !layer.edits.dropped[row]).map(|row| layer.cells(row).collect()).collect()
        };
        self.layers.iter().flat_map(of_layer).collect()
    }

    /// A value that a folder's name gives is in no cell, so it cannot change.
    pub fn require_same_partition(&self) -> Result<()> {
        for layer in &self.layers {
            for own in &self.part.partition {
                let Some(column) = layer.edits.columns.iter().find(|column| column.name == own.name) else { continue };
                let rows = (layer.first..layer.first + self.rows).chain(layer.added.clone());
                if rows
                    .filter(|&row| !layer.edits.dropped[row])
                    .any(|row| column.get(row).is_some_and(|new| new != own.value))
                {
                    let problem = format!("`{}` has to change, and its value is the name of a folder", own.name);
                    let fix = "partition by a column that never changes, and set `append_only` or `modified` to show it; or export one file";
                    return Err(Error::new(&self.part.file, problem, fix));
                }
            }
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        (0..self.rows).all(|row| !self.is_dropped(row) && self.cells(row).next().is_none()) && self.added().is_empty()
    }
}
