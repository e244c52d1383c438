//! Writes a table in the format that its name says.

use std::io::Write;
use std::path::Path;

use polars::prelude::{Column, DataType, PolarsResult, TimeUnit};
use rayon::prelude::*;

use super::output::{self, has_extension};
use super::write_parquet;
use super::write_sheet::{MOST_ROWS, NewSheet};
use crate::error::{Error, Result};
use crate::values::{Cell, Kind, Values, plain_number, text};

const ROWS_PER_CHUNK: usize = 8192;

/// One column to write.
pub enum NewColumn<'a> {
    /// Text as it was read; empty is blank.
    Text(Vec<&'a str>),
    Typed(Values),
}

/// Named columns of one length.
pub struct NewTable<'a> {
    pub rows: usize,
    pub columns: Vec<(String, NewColumn<'a>)>,
}

impl NewTable<'_> {
    /// Parquet, a workbook or tab-separated text where the name says so, and else CSV.
    pub fn save(&self, path: &Path) -> Result<()> {
        const UNWRITTEN: [&str; 16] = [
            "xls", "xlsb", "xlsm", "ods", "json", "jsonl", "zip", "zst", "bz2", "xz", "feather", "arrow", "orc",
            "avro", "pkl", "gzip",
        ];
        let unpacked = if has_extension(path, "gz") { path.with_extension("") } else { path.into() };
        let is_binary = is_parquet(&unpacked) || has_extension(&unpacked, "xlsx");
        if UNWRITTEN.iter().any(|extension| has_extension(&unpacked, extension)) || (is_binary && unpacked != path) {
            let fix = "end the name in .csv, .tsv, .csv.gz, .parquet or .xlsx";
            return Err(Error::new(path.display(), "a table cannot be written in this format", fix));
        }
        if has_extension(path, "xlsx") {
            let sheet = self.sheet().map_err(|problem| {
                Error::new(
                    path.display(),
                    format!("the table does not fit a sheet ({problem})"),
                    "write .csv or .parquet",
                )
            })?;
            return output::write(path, |sink| sheet.finish(sink));
        }
        let delimiter = if has_extension(&unpacked, "tsv") { b'\t' } else { b',' };
        output::write(path, |sink| {
            if is_parquet(path) { self.parquet(sink).map_err(std::io::Error::other) } else { self.csv(sink, delimiter) }
        })
    }

    fn sheet(&self) -> std::result::Result<NewSheet, Box<dyn std::error::Error>> {
        if self.rows > MOST_ROWS {
            return Err(format!("it has over {} rows", text::count(MOST_ROWS)).into());
        }
        let mut sheet = NewSheet::new();
        for (column, (name, content)) in (0..=u16::MAX).zip(&self.columns) {
            sheet.text((0, column), name)?;
            for (line, row) in (1..).zip(0..self.rows) {
                match content {
                    NewColumn::Text(texts) => sheet.text((line, column), texts[row])?,
                    NewColumn::Typed(values) => sheet.cell((line, column), &values.kind, values.cells[row])?,
                }
            }
        }
        Ok(sheet)
    }

    fn csv(&self, sink: &mut dyn Write, delimiter: u8) -> std::io::Result<()> {
        let new_writer = || csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
        let mut header = new_writer();
        header.write_record(self.columns.iter().map(|(name, _)| guarded(name).into_owned()))?;
        sink.write_all(&header.into_inner().map_err(|e| e.into_error())?)?;
        let chunk = |start: usize| {
            let mut writer = new_writer();
            let mut text = String::new();
            for row in start..self.rows.min(start + ROWS_PER_CHUNK) {
                for (_, content) in &self.columns {
                    text.clear();
                    match content {
                        NewColumn::Text(texts) => writer.write_field(guarded(texts[row]).as_bytes())?,
                        NewColumn::Typed(values) => {
                            values.kind.write(values.cells[row], &mut text);
                            writer.write_field(
                                if values.kind.is_text() { guarded(&text) } else { text.as_str().into() }.as_bytes(),
                            )?;
                        }
                    }
                }
                writer.write_record(None::<&[u8]>)?;
            }
            writer.into_inner().map_err(|e| e.into_error())
        };
        let starts: Vec<usize> = (0..self.rows).step_by(ROWS_PER_CHUNK).collect();
        for starts in starts.chunks(16) {
            let chunks: Vec<Vec<u8>> = starts.par_iter().map(|&start| chunk(start)).collect::<std::io::Result<_>>()?;
            chunks.iter().try_for_each(|bytes| sink.write_all(bytes))?;
        }
        Ok(())
    }

    fn parquet(&self, sink: &mut (dyn Write + Send)) -> PolarsResult<()> {
        let columns: Vec<Column> =
            self.columns.par_iter().map(|(name, content)| typed_column(name, content)).collect::<PolarsResult<_>>()?;
        write_parquet::write(&columns, self.rows, sink)
    }
}

pub fn is_parquet(path: &Path) -> bool {
    has_extension(path, "parquet") || has_extension(path, "pq")
}

/// Text that a spreadsheet would run as a formula gets an apostrophe, which the reader takes off again.
pub fn guarded(text: &str) -> std::borrow::Cow<'_, str> {
    let is_formula = text.starts_with(['=', '+', '-', '@', '\t', '\r']) && plain_number(text).is_none();
    if is_formula { format!("'{text}").into() } else { text.into() }
}

pub fn typed_column(name: &str, content: &NewColumn) -> PolarsResult<Column> {
    let Values { kind, cells } = match content {
        NewColumn::Text(texts) => {
            return Ok(Column::new(
                name.into(),
                texts.iter().map(|&text| Some(text).filter(|t| !t.is_empty())).collect::<Vec<_>>(),
            ));
        }
        NewColumn::Typed(values) => values,
    };
    fn each<T>(cells: &[Cell], convert: impl Fn(f64) -> T) -> Vec<Option<T>> {
        cells.iter().map(|cell| cell.value().map(&convert)).collect()
    }
    match kind {
        Kind::Number => Ok(Column::new(name.into(), each(cells, |value| value))),
        Kind::Boolean => Ok(Column::new(name.into(), each(cells, |value| value != 0.0))),
        Kind::Date => Column::new(name.into(), each(cells, |day| day as i32)).cast(&DataType::Date),
        Kind::Time => {
            Column::new(name.into(), each(cells, Kind::clock)).cast(&DataType::Datetime(TimeUnit::Microseconds, None))
        }
        Kind::Text(levels) => Ok(Column::new(name.into(), each(cells, |code| levels.labels.get(code as u32)))),
    }
}
