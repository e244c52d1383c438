//! Edits a typed table, whose columns keep their types.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use polars::prelude::{
    Column, DataFrame, DataType, IdxArr, IdxCa, IdxSize, IntoColumn, ParquetWriter, PolarsError, PolarsResult,
    TimeUnit, TimeZone,
};
use rayon::prelude::*;

use super::parquet_writer::write_like;
use super::parts::{NewCells, PartRows};
use crate::cancel::checkpoint;
use crate::error::{Error, Result};
use crate::source::arrow::{has_stand_in, is_uuid};
use crate::source::bytes::Bytes;
use crate::source::parquet::ParquetFile;
use crate::source::typed::ticks_per_day;
use crate::values::{DAY, NONE, Stamp, Zone, boolean, duration_days, in_order, plain_number};

/// Refuses a column that would come back as another type, which a pipeline might join or read wrongly.
pub fn rewrite(bytes: &Arc<Bytes>, edits: &PartRows, sink: impl Write, path: &Path) -> Result<()> {
    let file = ParquetFile::open(bytes)?;
    if let Some(field) = file.fields.iter().find(|field| has_stand_in(&field.dtype) && !is_uuid(&field.dtype)) {
        let place = format!("{}, column `{}`", bytes.path.display(), field.name);
        let problem = "the file has to change, and an interval, 256-bit decimal or extension type cannot be written";
        return Err(Error::new(place, problem, "export the column as text or as a number"));
    }
    write_like(&file, edit(&file.load()?, edits)?, sink).map_err(|e| Error::writing(path, e))
}

/// A cast would lose the zone.
fn as_times(ticks: &Column, unit: TimeUnit, zone: Option<TimeZone>) -> PolarsResult<Column> {
    Ok(ticks.i64()?.clone().into_datetime(unit, zone).into_column())
}

pub fn save(mut frame: DataFrame, sink: impl Write, path: &Path) -> Result<()> {
    ParquetWriter::new(sink).finish(&mut frame).map(drop).map_err(|e| Error::writing(path, e))
}

pub fn edit(frame: &DataFrame, edits: &PartRows) -> Result<DataFrame> {
    let edit_one = |(position, column): (usize, &Column)| {
        checkpoint()?;
        edit_column(column, &edits.picks, edits.columns.get(&position)).map_err(|e| {
            let place = format!("{}, column `{}`", edits.part.file, column.name());
            let problem = format!("an earlier value does not fit its type, {} ({e})", column.dtype());
            Error::new(place, problem, "export the column with a type that holds its history, such as text")
        })
    };
    let columns = in_order(frame.columns().par_iter().enumerate().map(edit_one))?;
    DataFrame::new(edits.picks.len(), columns).map_err(|e| Error::writing(Path::new(&edits.part.file), e))
}

/// Each new text is typed once and put after the column's own cells, and the rows are then picked from both.
fn edit_column(column: &Column, rows: &[u32], cells: Option<&NewCells>) -> PolarsResult<Column> {
    let (mut picks, mut pool) = (rows.to_vec(), column.clone());
    if let Some(NewCells { codes, texts }) = cells {
        let mut filled = Vec::new();
        let place = |text| match text {
            "" => NONE,
            text => {
                filled.push(text);
                (column.len() + filled.len() - 1) as u32
            }
        };
        let places: Vec<u32> = texts.iter().map(place).collect();
        for (pick, &code) in picks.iter_mut().zip(codes).filter(|(_, code)| **code != NONE) {
            *pick = places[code as usize];
        }
        if !filled.is_empty() {
            if column.dtype().is_binary() {
                // Bytes that are not text were read in hexadecimal, which must not be stored as if it were they.
                column.cast(&DataType::String)?;
            }
            pool.append(&typed(&filled, column.dtype())?)?;
        }
    }
    if picks.iter().copied().eq(0..column.len() as u32) {
        return Ok(column.clone());
    }
    let picks: IdxArr = picks.into_iter().map(|pick| (pick != NONE).then_some(pick as IdxSize)).collect();
    pool.rechunk().take(&IdxCa::with_chunk("".into(), picks))
}

/// The reverse of how a typed column is read as text.
fn typed(texts: &[&str], dtype: &DataType) -> PolarsResult<Column> {
    fn each<T>(texts: &[&str], parse: impl Fn(&str) -> Option<T>) -> PolarsResult<Vec<T>> {
        let misfit = |text: &str| PolarsError::ComputeError(format!("`{text}`").into());
        texts.iter().map(|text| parse(text).ok_or_else(|| misfit(text))).collect()
    }
    let utc = Zone::default();
    let clock = |text: &str| {
        let stamp = Stamp::parse(text)?;
        if stamp.time.is_some() { stamp.write(None, &utc) } else { Some(i64::from(stamp.day(None)?) * DAY) }
    };
    let ticks = |text: &str| match dtype {
        DataType::Datetime(TimeUnit::Nanoseconds, _) => clock(text)?.checked_mul(1000),
        DataType::Datetime(TimeUnit::Milliseconds, _) => Some(clock(text)?.div_euclid(1000)),
        _ => clock(text),
    };
    match dtype {
        DataType::Boolean => Ok(Column::new("".into(), each(texts, boolean)?)),
        DataType::Date => Column::new("".into(), each(texts, |text| Stamp::parse(text)?.day(None))?).cast(dtype),
        DataType::Datetime(unit, zone) => as_times(&Column::new("".into(), each(texts, ticks)?), *unit, zone.clone()),
        DataType::Duration(unit) => {
            let ticks =
                |text: &str| Some((plain_number(text).or(duration_days(text))? * ticks_per_day(*unit)).round() as i64);
            Column::new("".into(), each(texts, ticks)?).cast(dtype)
        }
        DataType::Time => {
            let ticks = |text: &str| Some((duration_days(text)? * DAY as f64).round() as i64 * 1000);
            Column::new("".into(), each(texts, ticks)?).cast(dtype)
        }
        _ => Column::new("".into(), texts).strict_cast(dtype),
    }
}
