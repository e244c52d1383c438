//! Writes typed cells to the one sheet of a new workbook.

use std::io::Write;

use rust_xlsxwriter::{Format, Workbook, XlsxError};

use crate::values::{Cell, Kind, SERIAL_OF_1970};

/// Excel's limit, less the header.
pub const MOST_ROWS: usize = 1_048_575;
/// 1 March 1900. Excel counts earlier days wrongly or not at all, so they are written as text.
const FIRST_SERIAL: f64 = 61.0;

pub struct NewSheet {
    sheet: rust_xlsxwriter::Worksheet,
    date: Format,
    time: Format,
}

impl NewSheet {
    pub fn new() -> Self {
        let [date, time] = ["yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"].map(|format| Format::new().set_num_format(format));
        Self { sheet: rust_xlsxwriter::Worksheet::new(), date, time }
    }

    /// Text is never run as a formula, so it needs no guard.
    pub fn text(&mut self, (row, column): (u32, u16), text: &str) -> Result<(), XlsxError> {
        self.sheet.write_string(row, column, text).map(drop)
    }

    pub fn cell(&mut self, (row, column): (u32, u16), kind: &Kind, cell: Cell) -> Result<(), XlsxError> {
        let Some(value) = cell.value() else { return Ok(()) };
        let serial = value + SERIAL_OF_1970;
        match kind {
            Kind::Number => self.sheet.write_number(row, column, value),
            Kind::Boolean => self.sheet.write_boolean(row, column, value != 0.0),
            Kind::Date if serial >= FIRST_SERIAL => {
                self.sheet.write_number_with_format(row, column, serial, &self.date)
            }
            Kind::Time if serial >= FIRST_SERIAL => {
                self.sheet.write_number_with_format(row, column, serial, &self.time)
            }
            _ => self.sheet.write_string(row, column, kind.show(cell)),
        }
        .map(drop)
    }

    pub fn finish(self, sink: &mut (dyn Write + Send)) -> std::io::Result<()> {
        let mut book = Workbook::new();
        book.push_worksheet(self.sheet);
        sink.write_all(&book.save_to_buffer().map_err(std::io::Error::other)?)
    }
}
