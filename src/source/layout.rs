//! Finds the table in a file: its header under any title, and its rows above any footer.

use std::collections::HashMap;

use super::batch::{Batch, Row, trim};
use crate::error::{Error, Result};
use crate::limits;
use crate::values::{Decimal, formatted_number, text};

/// Rows searched for the header, and for a footer.
const ROWS_SEARCHED: usize = 60;
const SHORT_ROWS_KEPT: usize = 1000;

/// A column with an empty header is called this, and then its number.
pub const UNNAMED: &str = "column ";

/// Rows that were not plain data.
#[derive(Debug, Clone, Copy, Default)]
pub struct Skipped {
    pub title: usize,
    pub footer: usize,
    pub empty: usize,
    pub repeated_header: usize,
    /// Data rows whose last cells were left off, and are read as blank.
    pub short: usize,
}

pub struct Layout {
    label: String,
    pub names: Vec<String>,
    /// Cells up to the last one that the header names.
    named: usize,
    joined_header: String,
    short_rows: Vec<Row>,
    pub skipped: Skipped,
}

/// How many of a row's cells are filled, and how far they reach.
fn shape(batch: &Batch, row: &Row) -> (usize, usize) {
    let filled = batch.cells(row).enumerate().filter(|(_, cell)| !cell.is_empty());
    filled.fold((0, 0), |(count, _), (column, _)| (count + 1, column + 1))
}

fn lower_median(values: impl Iterator<Item = usize>) -> Option<usize> {
    let mut values: Vec<usize> = values.collect();
    values.sort_unstable();
    values.get(values.len().checked_sub(1)? / 2).copied()
}

impl Layout {
    /// Takes the header, and any title above it, off the first batch of a file.
    pub fn find(batch: &mut Batch, label: &str) -> Result<Self> {
        let mut skipped = Skipped { empty: drop_empty_rows(batch) + batch.empty_rows, ..Skipped::default() };
        if batch.rows.is_empty() {
            return Err(Error::new(label, "the file is empty", "export it again, with its header row"));
        }
        let shapes: Vec<_> = batch.rows.iter().take(ROWS_SEARCHED).map(|row| shape(batch, row)).collect();
        let wide = || shapes.iter().filter(|(filled, _)| *filled > 1);
        let usual = lower_median(wide().map(|shape| shape.0)).zip(lower_median(wide().map(|shape| shape.1)));
        // A title has a cell or two; the header is the first row that is as broad as the data.
        skipped.title = usual
            .and_then(|(usually_filled, usual_reach)| {
                shapes.iter().position(|&(filled, reach)| filled * 2 > usually_filled && reach >= usual_reach)
            })
            .unwrap_or(0);
        let header = batch.rows[skipped.title];
        let name = |(column, cell): (usize, &str)| match cell {
            "" => format!("{UNNAMED}{}", column + 1),
            _ => cell.split_whitespace().collect::<Vec<_>>().join(" "),
        };
        let mut names =
            Vec::from_iter((0..batch.width(&header)).map(|column| name((column, batch.cell(&header, column)))));
        // One-hot columns of `Mug` and `Mug ` are two, so a name keeps its spaces where nothing else sets it apart.
        let mut seen = HashMap::new();
        names.iter().for_each(|name| *seen.entry(name.clone()).or_insert(0) += 1);
        for (column, name) in names.iter_mut().enumerate().filter(|(_, name)| seen[&**name] > 1) {
            *name = batch.untrimmed_cell(&header, column).into();
        }
        let joined_header = batch.joined(&header).into();
        batch.rows.drain(..=skipped.title);
        Ok(Self {
            label: label.into(),
            names,
            named: shapes[skipped.title].1,
            joined_header,
            short_rows: Vec::new(),
            skipped,
        })
    }

    /// Leaves only data rows in `batch`, and refuses any that do not fit the header.
    pub fn tidy(&mut self, batch: &mut Batch, last: bool) -> Result<()> {
        self.skipped.empty += drop_empty_rows(batch);
        if last {
            let footer = self.footer_length(batch);
            batch.rows.truncate(batch.rows.len() - footer);
            self.skipped.footer += footer;
        }
        let mut rows = std::mem::take(&mut batch.rows);
        let before = rows.len();
        rows.retain(|row| batch.joined(row) != self.joined_header);
        self.skipped.repeated_header += before - rows.len();
        rows.iter().try_for_each(|row| self.check(batch, row))?;
        batch.rows = rows;
        if last { self.check_short_rows() } else { Ok(()) }
    }

    fn misfit(&self, row: &Row) -> Error {
        Error::new(
            format!("{}, line {}", self.label, row.line),
            format!("this row has {} where the header has {}", text::counted(row.cells, "cell"), self.names.len()),
            "quote any cell that holds the delimiter or a line break, or export the file again",
        )
    }

    /// Excel and other writers leave off trailing blanks as a habit. A short row or two is damage
    /// instead, as is a pair that a stray line break made of one row.
    fn check_short_rows(&self) -> Result<()> {
        const HABIT: usize = 3;
        let is_broken = |run: &&[Row]| matches!(run, [a, b] if a.cells + b.cells == self.names.len() + 1);
        let runs = self.short_rows.chunk_by(|a, b| a.line + 1 == b.line);
        let habitual: usize = runs.filter(|run| !is_broken(run)).map(<[Row]>::len).sum();
        self.short_rows.first().filter(|_| habitual < HABIT).map_or(Ok(()), |row| Err(self.misfit(row)))
    }

    fn check(&mut self, batch: &Batch, row: &Row) -> Result<()> {
        if (self.names.len()..row.cells).any(|column| !batch.cell(row, column).is_empty()) {
            return Err(self.misfit(row));
        }
        if batch.width(row) < self.named {
            self.skipped.short += 1;
            self.short_rows.extend((self.short_rows.len() < SHORT_ROWS_KEPT).then_some(*row));
        }
        if batch.joined(row).len() > limits::CELL_BYTES && batch.cells(row).any(|c| c.len() > limits::CELL_BYTES) {
            let problem = format!("a cell is over the limit of {} MB", limits::CELL_BYTES >> 20);
            let fix = "look for a stray quote, or export the file without that column";
            return Err(Error::new(format!("{}, line {}", self.label, row.line), problem, fix));
        }
        Ok(())
    }

    /// The rows at the end that are notices or totals rather than data.
    fn footer_length(&self, batch: &Batch) -> usize {
        if self.named < 2 {
            return 0;
        }
        let is_lone = |row: &Row| shape(batch, row).0 == 1;
        let is_total = |row: &Row| {
            let mut filled = batch.cells(row).filter(|cell| !cell.is_empty());
            let title = filled.next().unwrap_or_default().to_lowercase();
            let word = title.trim_start_matches("grand ").split([':', '(']).next().unwrap_or_default().trim();
            let is_sum = |cell: &str| {
                matches!(cell, "Sum" | "Count")
                    || [Decimal::Point, Decimal::Comma].iter().any(|&mark| formatted_number(cell, mark).is_some())
            };
            matches!(word, "total" | "totals") && filled.all(is_sum)
        };
        let tail = batch.rows.iter().rev().take(ROWS_SEARCHED).take_while(|row| is_lone(row) || is_total(row)).count();
        // A row with only its id filled is data, unless something sets it apart.
        let starts_footer = |row: &Row| {
            let words = batch.joined(row).split_whitespace().count();
            let is_short = batch.width(row) < self.named;
            is_total(row)
                || (words > 1 && (row.after_gap || is_short))
                || words > 4
                || (row.after_gap && (is_short || shape(batch, row).1 > self.named))
        };
        batch.rows[batch.rows.len() - tail..].iter().position(starts_footer).map_or(0, |first| tail - first)
    }
}

fn drop_empty_rows(batch: &mut Batch) -> usize {
    let mut rows = std::mem::take(&mut batch.rows);
    let before = rows.len();
    let mut gap = false;
    rows.retain_mut(|row| {
        row.after_gap |= gap;
        gap = trim(batch.joined(row)).is_empty();
        !gap
    });
    batch.rows = rows;
    before - batch.rows.len()
}
