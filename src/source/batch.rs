//! A run of rows as text, from a CSV file or a sheet.

/// One row of a [`Batch`].
#[derive(Debug, Clone, Copy)]
pub struct Row {
    /// Where its text starts.
    pub start: usize,
    /// The position of its first cell among the batch's cell ends.
    pub first_cell: usize,
    pub cells: usize,
    /// Its line in the file, from 1.
    pub line: usize,
    /// Whether an empty row comes just before it.
    pub after_gap: bool,
}

/// Cells stored end to end.
#[derive(Debug, Default)]
pub struct Batch {
    pub text: String,
    /// The end of each cell, counted from the start of its row.
    pub ends: Vec<usize>,
    pub rows: Vec<Row>,
    /// A sheet's columns. Its rows store no blanks after their last value, and are not short for that.
    pub sheet_width: usize,
    /// A sheet's empty rows, which are not stored.
    pub empty_rows: usize,
}

impl Batch {
    /// The trimmed text of a cell; empty past the end of the row.
    #[inline]
    pub fn cell(&self, row: &Row, column: usize) -> &str {
        trim(self.untrimmed_cell(row, column))
    }

    #[inline]
    pub fn untrimmed_cell(&self, row: &Row, column: usize) -> &str {
        if column >= row.cells {
            return "";
        }
        let index = row.first_cell + column;
        let from = if column == 0 { 0 } else { self.ends[index - 1] };
        &self.text[row.start + from..row.start + self.ends[index]]
    }

    /// How many cells a row has, stored or not.
    pub fn width(&self, row: &Row) -> usize {
        row.cells.max(self.sheet_width)
    }

    pub fn cells<'a>(&'a self, row: &'a Row) -> impl Iterator<Item = &'a str> {
        (0..row.cells).map(move |column| self.cell(row, column))
    }

    /// All of a row's cells run together.
    pub fn joined(&self, row: &Row) -> &str {
        let length = if row.cells == 0 { 0 } else { self.ends[row.first_cell + row.cells - 1] };
        &self.text[row.start..row.start + length]
    }

    pub fn push(&mut self, line: usize, cells: impl Iterator<Item = impl AsRef<str>>) {
        let (start, first_cell) = (self.text.len(), self.ends.len());
        for cell in cells {
            self.text.push_str(cell.as_ref());
            self.ends.push(self.text.len() - start);
        }
        let gap = self.rows.last().map_or(0, |last| line - last.line - 1);
        self.empty_rows += gap;
        self.rows.push(Row { start, first_cell, cells: self.ends.len() - first_cell, line, after_gap: gap > 0 });
    }
}

/// `str::trim`, without decoding characters in the usual case that there is nothing to trim.
#[inline]
pub fn trim(text: &str) -> &str {
    match text.as_bytes() {
        [first, .., last] if first.is_ascii_graphic() && last.is_ascii_graphic() => text,
        _ => text.trim(),
    }
}
