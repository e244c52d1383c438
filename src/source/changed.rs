//! Writes a stored table again, with some columns replaced or left out.

use std::collections::HashMap;
use std::path::Path;

use polars::prelude::{Column, DataFrame, DataType, ParquetWriter, PolarsResult};

use super::location::Location;
use super::open::{Source, read_as_text};
use super::output;
use super::parquet::ParquetFile;
use super::stored::{Form, StoredPart};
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
    let parts: Vec<_> = frame.origin.stored_parts().map(|(_, part)| part).collect();
    if is_parquet(path)
        && let Some(stored) = stacked(&parts)?
    {
        let change = |own: &Column| match changes.remove(own.name().as_str()) {
            // Nothing checked it, so it is not passed on as mended.
            None if frame.origin.is_unread(own.name()) => None,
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
    let is_typed = is_parquet(path) || output::has_extension(path, "xlsx");
    let mut columns = Vec::new();
    for slot in slots {
        let texts = || (0..frame.rows()).map(|row| frame.text(slot).get(row)).collect::<Vec<_>>();
        let content = match changes.remove(frame.name(slot)) {
            Some(None) => continue,
            Some(Some(values)) => NewColumn::Typed(values),
            None if frame.origin.is_unread(frame.name(slot)) => continue,
            None if is_typed && !frame.text(slot).texts.iter().any(is_padded) => {
                frame.interpret(slot, &texts(), |row| row)?.map_or_else(|| NewColumn::Text(texts()), NewColumn::Typed)
            }
            None => NewColumn::Text(texts()),
        };
        columns.push((frame.name(slot).into(), content));
    }
    NewTable { rows: frame.rows(), columns }.save(path)
}

/// Parquet parts as one table, if they hold all their own columns, with the same types.
fn stacked(parts: &[&StoredPart]) -> Result<Option<DataFrame>> {
    let mut whole: Option<DataFrame> = None;
    for part in parts {
        let Form::Parquet(bytes) = &part.form else { return Ok(None) };
        let frame = ParquetFile::open(bytes)?.load()?;
        if part.partition.iter().any(|value| value.is_listed)
            || whole.get_or_insert_with(|| frame.clear()).vstack_mut(&frame).is_err()
        {
            return Ok(None);
        }
    }
    Ok(whole)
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
