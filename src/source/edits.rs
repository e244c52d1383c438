//! Rows to drop from a table and cells to replace in it, whatever its format.

use super::origin::Origin;
use crate::values::{Dictionary, NONE};

/// Changes to the table that an [`Origin`] describes, by its row numbers.
pub struct Edits<'a> {
    origin: &'a Origin,
    dropped: Vec<bool>,
    pub(super) columns: Vec<ColumnEdits>,
    /// The first row of each run of rows that must stay together. Empty if none need to.
    pub(super) runs: &'a [u32],
}

/// New texts, spelled as the column reads. A typed file turns them into the column's type.
pub struct ColumnEdits {
    pub(super) name: String,
    /// [`NONE`] where a cell stays.
    pub(super) codes: Vec<u32>,
    pub(super) texts: Dictionary,
}

impl ColumnEdits {
    pub fn set(&mut self, row: usize, text: &str) {
        self.codes[row] = self.texts.intern(text);
    }

    /// The code of a text that many rows are to get, by [`Self::set_code`].
    pub fn code(&mut self, text: &str) -> u32 {
        self.texts.intern(text)
    }

    pub fn set_code(&mut self, row: usize, code: u32) {
        self.codes[row] = code;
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
        let mut dropped = vec![false; origin.stored_rows()];
        dropped.resize(origin.rows(), true);
        Self { origin, dropped, columns: Vec::new(), runs: &[] }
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

    /// Where rows are written several times, each run of rows that begins at one of `starts` is repeated as a whole.
    pub fn keep_together(&mut self, starts: &'a [u32]) {
        self.runs = starts;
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
}
