//! Hands over a new table, or a stored one with some columns replaced or left out.

use std::collections::HashMap;
use std::path::Path;

use polars::prelude::{Column, DataFrame, DataType, ParquetWriter, PolarsResult};
use rayon::prelude::*;

use super::location::Location;
use super::memory::Table;
use super::open::{Source, read_as_text};
use super::output;
use super::parquet::ParquetFile;
use super::stored::{Form, StoredPart};
use super::write::{NewColumn, NewTable, is_parquet, typed_column};
use crate::error::{Error, Result};
use crate::values::{Locale, Values};

/// Saves a table or, with no path, returns it.
pub fn deliver(table: &NewTable, path: Option<&Path>) -> Result<Option<Table>> {
    let Some(path) = path else {
        let columns = table.columns.par_iter().map(|(name, content)| typed_column(name, content)).collect();
        return assemble(table.rows, columns).map(|frame| Some(frame.into()));
    };
    table.save(path).map(|()| None)
}

fn assemble(rows: usize, columns: PolarsResult<Vec<Column>>) -> Result<DataFrame> {
    columns.and_then(|columns| DataFrame::new(rows, columns)).map_err(|e| Error::writing(Path::new("the table"), e))
}

/// Each change names a column, and gives its new values or none. Typed tables keep every column's type.
pub fn deliver_changed(
    location: &Location,
    locale: &Locale,
    changes: Vec<(&str, Option<Values>)>,
    path: Option<&Path>,
) -> Result<Option<Table>> {
    let (frame, slots) = read_as_text(Source::open(location, locale)?)?;
    let mut changes: HashMap<&str, Option<Values>> = changes.into_iter().collect();
    let parts: Vec<_> = frame.origin.stored_parts().map(|(_, part)| part).collect();
    if path.is_none_or(is_parquet)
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
        let mut table = assemble(stored.height(), stored.columns().iter().filter_map(change).collect())?;
        let Some(path) = path else { return Ok(Some(table.into())) };
        return output::write(path, |sink| {
            ParquetWriter::new(sink).finish(&mut table).map(drop).map_err(std::io::Error::other)
        })
        .map(|()| None);
    }
    let is_typed = path.is_none_or(|path| is_parquet(path) || output::has_extension(path, "xlsx"));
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
    deliver(&NewTable { rows: frame.rows(), columns }, path)
}

/// Typed parts as one table, if they hold all their own columns, with the same types.
fn stacked(parts: &[&StoredPart]) -> Result<Option<DataFrame>> {
    let mut whole: Option<DataFrame> = None;
    for part in parts {
        let frame = match &part.form {
            Form::Parquet(bytes) => ParquetFile::open(bytes)?.load()?,
            Form::Memory(table) => table.frame()?,
            _ => return Ok(None),
        };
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
