//! The filled cells of one sheet, and the rows that they make.

use std::collections::BTreeMap;
use std::io::{Read, Seek};
use std::ops::RangeInclusive;

use calamine::{Data, Dimensions, Reader, Sheets};

use super::batch::Batch;
use crate::error::{Error, Result};
use crate::limits;
use crate::values::{show_clock, text};

/// Only what is filled is kept, as one stray cell can make a sheet's rectangle billions of cells.
#[derive(Default)]
pub struct Sheet {
    /// By line, from 1. Each cell has its column, from 0.
    rows: BTreeMap<usize, Vec<(usize, String)>>,
    pub merges: Vec<(usize, RangeInclusive<usize>)>,
    /// The line and column of the first formula whose value was never stored.
    uncalculated: Option<(usize, usize)>,
    /// Its merged cells stand for more text than a small file may unpack to.
    is_oversized: bool,
}

impl Sheet {
    /// In a workbook that `awaits_calculation`, formulas that all give zero or nothing hold only placeholders.
    pub fn read<R: Read + Seek>(
        book: &mut Sheets<R>,
        name: &str,
        awaits_calculation: bool,
    ) -> std::result::Result<Self, calamine::Error> {
        let mut sheet = Self::default();
        let merges = match book {
            Sheets::Xlsx(book) => {
                let mut cells = match book.worksheet_cells_reader(name) {
                    Err(calamine::XlsxError::NotAWorksheet(_)) => return Ok(sheet),
                    cells => cells?,
                };
                let (mut first_formula, mut has_results) = (None, false);
                while let Some(cell) = cells.next_cell_with_formula_metadata()? {
                    let (place, value) = ((cell.pos.0 as usize + 1, cell.pos.1 as usize), Data::from(cell.value));
                    if cell.formula.is_some() {
                        first_formula.get_or_insert(place);
                        has_results |= !is_placeholder(&value);
                        sheet.uncalculated = sheet.uncalculated.or((value == Data::Empty).then_some(place));
                    }
                    sheet.add(cell.pos, &value);
                }
                if awaits_calculation && !has_results {
                    sheet.uncalculated = first_formula;
                }
                drop(cells);
                book.merge_cells_by_sheet_name(name)?
            }
            Sheets::Xlsb(book) => {
                let mut cells = book.worksheet_cells_reader(name)?;
                while let Some(cell) = cells.next_cell()? {
                    sheet.add(cell.get_position(), &cell.get_value().clone().into());
                }
                drop(cells);
                book.merge_cells_by_sheet_name(name)?
            }
            _ => {
                let range = book.worksheet_range(name)?;
                let (top, left) = range.start().unwrap_or_default();
                range
                    .used_cells()
                    .for_each(|(row, column, cell)| sheet.add((top + row as u32, left + column as u32), cell));
                if let Sheets::Xls(book) = book { book.merge_cells_by_sheet_name(name)? } else { Vec::new() }
            }
        };
        sheet.fill_down(merges);
        Ok(sheet)
    }

    fn add(&mut self, (row, column): (u32, u32), cell: &Data) {
        let text = show(cell);
        // A row of errors is still a row.
        if !text.is_empty() || matches!(cell, Data::Error(_)) {
            self.rows.entry(row as usize + 1).or_default().push((column as usize, text));
        }
    }

    /// A merged cell is stored in its first row and belongs to all. Across columns it stays in the first, as a title does.
    fn fill_down(&mut self, mut merges: Vec<Dimensions>) {
        merges.retain(|merge| merge.start.0 < merge.end.0);
        merges.sort_unstable_by_key(|merge| (merge.start.1, merge.start.0));
        // Only a damaged file has merges that overlap.
        merges.dedup_by(|later, earlier| later.start.1 == earlier.start.1 && later.start.0 <= earlier.end.0);
        let mut budget = limits::UNPACKED_FLOOR as usize;
        for Dimensions { start, end } in merges {
            let (column, top, bottom) = (start.1 as usize, start.0 as usize + 1, end.0 as usize + 1);
            let first = self.rows.get(&top).and_then(|cells| cells.iter().find(|cell| cell.0 == column));
            let Some(first) = first.cloned() else { continue };
            for (_, cells) in self.rows.range_mut(top + 1..=bottom) {
                budget = budget.saturating_sub(size_of_val(&first) + first.1.len());
                if budget == 0 {
                    self.is_oversized = true;
                    return;
                }
                cells.push(first.clone());
            }
            self.merges.push((column, top..=bottom));
        }
    }

    fn columns(&self) -> impl Iterator<Item = usize> {
        self.rows.values().flatten().map(|cell| cell.0).chain(self.uncalculated.map(|place| place.1))
    }

    pub fn first_column(&self) -> usize {
        self.columns().min().unwrap_or(0)
    }

    /// Whether it has two rows and two columns.
    pub fn holds_table(&self) -> bool {
        self.rows.len() + usize::from(self.uncalculated.is_some()) > 1 && self.columns().min() != self.columns().max()
    }

    pub fn into_batch(self, label: &str) -> Result<Batch> {
        if let Some((line, column)) = self.uncalculated {
            let place = format!("{label}, line {line}, column {}", column + 1);
            let fix = "open the workbook in Excel or LibreOffice and save it, or write values in place of formulas";
            return Err(Error::new(place, "this formula has no stored value", fix));
        }
        let first = self.first_column();
        let width = |cells: &Vec<(usize, String)>| cells.iter().map(|cell| cell.0 + 1 - first).max().unwrap_or(0);
        let sheet_width = self.rows.values().map(width).max().unwrap_or(0);
        if self.is_oversized
            || sheet_width > limits::COLUMNS
            || self.rows.values().map(width).sum::<usize>() > limits::SHEET_CELLS
        {
            let problem = format!("its cells spread past the limit of {}", text::count(limits::SHEET_CELLS));
            return Err(Error::new(label, problem, "delete the cells to the right of the table, or save it as CSV"));
        }
        let mut batch = Batch { sheet_width, ..Batch::default() };
        for (line, cells) in self.rows {
            let mut texts = vec![""; width(&cells)];
            cells.iter().for_each(|(column, text)| texts[column - first] = text);
            batch.push(line, texts.into_iter());
        }
        Ok(batch)
    }
}

fn is_placeholder(result: &Data) -> bool {
    match result {
        Data::Float(number) => *number == 0.0,
        Data::DateTime(serial) => serial.as_f64() == 0.0,
        other => show(other).is_empty(),
    }
}

fn show(cell: &Data) -> String {
    match cell {
        // A workbook keeps 15 digits. This spelling has a longer id refused rather than misread.
        Data::Float(number) if number.abs() >= 1e15 => format!("{number:E}").replace('E', "E+"),
        Data::Float(number) => text::number(*number),
        Data::DateTime(serial) => match serial.as_datetime().filter(|_| serial.is_datetime()) {
            // A workbook cannot tell a date from its midnight, and nearly always means the date.
            Some(clock) if clock.time() == chrono::NaiveTime::MIN => clock.date().to_string(),
            Some(clock) => show_clock(clock.and_utc().timestamp_micros()),
            None => text::number(serial.as_f64()),
        },
        Data::Error(_) => String::new(),
        other => other.to_string(),
    }
}
