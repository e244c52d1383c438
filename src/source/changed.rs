//! Writes a stored table again, with some columns replaced or left out.

use std::collections::HashMap;
use std::path::Path;

use polars::prelude::{Column, DataFrame, DataType, ParquetWriter, PolarsResult};

use super::location::Location;
use super::open::{Source, read_as_text};
use super::output;
use super::stored::Form;
use super::write::{NewColumn, NewTable, is_parquet, typed_column};
use crate::error::{Error, Result};
use crate::values::{Locale, Values};

/// Each change names a column, and gives its new values or none. Parquet to Parquet keeps every column's type.
pub fn save_changed(
    location: &Location,
    locale: &Locale,
    changes: Vec<(&str, Option<Values>)>,
    path: &Path,
) -> Result<()> {
    let (frame, slots) = read_as_text(Source::open(location, locale)?)?;
    let mut changes: HashMap<&str, Option<Values>> = changes.into_iter().collect();
    if let Some((Form::Parquet(bytes), true)) =
        frame.origin.stored_parts().next().map(|(_, part)| (&part.form, is_parquet(path)))
    {
        let stored = super::rewrite::load_parquet(bytes)?;
        let change = |own: &Column| match changes.remove(own.name().as_str()) {
            None => Some(Ok(own.clone())),
            Some(values) => {
                Some(typed_column(own.name(), &NewColumn::Typed(values?)).map(|new| cast_if_lossless(new, own.dtype())))
            }
        };
        let columns = stored.columns().iter().filter_map(change).collect::<PolarsResult<_>>();
        let mut table = columns
            .and_then(|columns| DataFrame::new(stored.height(), columns))
            .map_err(|e| Error::writing(path, e))?;
        return output::write(path, |sink| {
            ParquetWriter::new(sink).finish(&mut table).map(drop).map_err(std::io::Error::other)
        });
    }
    let mut columns = Vec::new();
    for slot in slots {
        let texts = || (0..frame.rows()).map(|row| frame.text(slot).get(row)).collect::<Vec<_>>();
        let content = match changes.remove(frame.name(slot)) {
            Some(None) => continue,
            Some(Some(values)) => NewColumn::Typed(values),

            None if is_parquet(path) && !frame.text(slot).texts.iter().any(is_padded) => {
                frame.interpret(slot, &texts(), |row| row)?.map_or_else(|| NewColumn::Text(texts()), NewColumn::Typed)
            }
            None => NewColumn::Text(texts()),
        };
        columns.push((frame.name(slot).into(), content));
    }
    NewTable { rows: frame.rows(), columns }.save(path)
}

fn cast_if_lossless(column: Column, dtype: &DataType) -> Column {
    let is_exact =
        |cast: &Column| dtype.is_float() || cast.cast(column.dtype()).is_ok_and(|back| back.equals_missing(&column));
    column.cast(dtype).ok().filter(is_exact).unwrap_or(column)
}

/// Whether it is digits that a number would not keep, as an id may be.
fn is_padded(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit()) && (text.len() > 15 || (text.len() > 1 && text.starts_with('0')))
}
