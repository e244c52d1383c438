//! Typed columns, from Parquet or from memory, through polars.

use std::path::Path;
use std::sync::Arc;

use polars::prelude::{Column, DataFrame, DataType, ParquetReader, PolarsResult, SerReader, TimeUnit};
use polars_parquet::parquet::schema::types::PhysicalType;
use rayon::prelude::*;

use super::batch::trim;
use super::bytes::{Bytes, BytesReader};
use super::column::Builder;
use super::memory::Table;
use crate::error::{Error, Result};
use crate::values::{Cell, DAY, Stamp};

type Reader = ParquetReader<BytesReader>;

/// Runs polars, which panics on some damaged files.
pub fn guarded<T>(bytes: &Arc<Bytes>, read: impl FnOnce(Reader) -> PolarsResult<T>) -> Result<T> {
    let reader = bytes.reader()?;
    match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| read(ParquetReader::new(reader)))) {
        Ok(outcome) => outcome.map_err(|e| Error::reading(&bytes.path, e)),
        Err(_) => Err(Error::reading(&bytes.path, "damaged Parquet")),
    }
}

pub fn names(bytes: &Arc<Bytes>) -> Result<Vec<String>> {
    guarded(bytes, |mut reader| Ok(reader.schema()?.iter_names().map(ToString::to_string).collect()))
}

/// Spark and Impala write UTC instants as INT96, to which polars gives no zone.
pub fn int96_columns(reader: &mut Reader) -> PolarsResult<Vec<String>> {
    let schema = reader.get_metadata()?.schema().columns().iter();
    let int96 = schema.filter(|column| column.descriptor.primitive_type.physical_type == PhysicalType::Int96);
    Ok(int96.map(|column| column.path_in_schema[0].to_string()).collect())
}

/// Feeds each builder its column, if the file has it, and gives the number of rows.
pub fn read(
    bytes: &Arc<Bytes>,
    names: &[String],
    columns: &[Option<usize>],
    builders: &mut [Builder],
) -> Result<usize> {
    guarded(bytes, |mut reader| {
        let rows = reader.num_rows()?;
        let mut projection: Vec<usize> = columns.iter().flatten().copied().collect();
        projection.sort_unstable();
        projection.dedup();
        let in_utc = int96_columns(&mut reader)?;
        feed_all(&reader.with_projection(Some(projection)).finish()?, names, &in_utc, columns, builders)?;
        Ok(rows)
    })
}

/// [`read`] for a table in memory.
pub fn read_table(
    table: &Table,
    label: &str,
    names: &[String],
    columns: &[Option<usize>],
    builders: &mut [Builder],
) -> Result<usize> {
    feed_all(&table.0, names, &[], columns, builders).map_err(|e| Error::reading(Path::new(label), e))?;
    Ok(table.0.height())
}

fn feed_all(
    frame: &DataFrame,
    names: &[String],
    in_utc: &[String],
    columns: &[Option<usize>],
    builders: &mut [Builder],
) -> PolarsResult<()> {
    builders.par_iter_mut().zip(columns).try_for_each(|(builder, column)| match column {
        Some(index) => feed(frame.column(&names[*index])?, in_utc.contains(&names[*index]), builder),
        None => Ok(()),
    })
}

fn feed(column: &Column, in_utc: bool, builder: &mut Builder) -> PolarsResult<()> {
    match column.dtype() {
        DataType::Date | DataType::Datetime(..) => {
            let (multiply, divide, zoned) = match column.dtype() {
                DataType::Datetime(TimeUnit::Nanoseconds, zone) => (1, 1000, zone.is_some()),
                DataType::Datetime(TimeUnit::Microseconds, zone) => (1, 1, zone.is_some()),
                DataType::Datetime(TimeUnit::Milliseconds, zone) => (1000, 1, zone.is_some()),
                _ => (DAY, 1, false),
            };
            let ticks = column.to_physical_repr().cast(&DataType::Int64)?;
            let is_date = column.dtype().is_date();
            let stamp = |ticks: i64| {
                let clock = ticks.saturating_mul(multiply).div_euclid(divide);
                if is_date { Stamp::on(clock) } else { Stamp::at(clock, (zoned || in_utc).then_some(0)) }
            };
            builder.extend_stamps(ticks.i64()?.iter().map(|ticks| ticks.map(stamp)));
        }
        DataType::Float64 | DataType::Float32 => {
            // Through text, a 32-bit 0.1 stays 0.1.
            let numbers = match column.dtype() {
                DataType::Float32 => column.cast(&DataType::String)?.cast(&DataType::Float64)?,
                _ => column.clone(),
            };
            let cells = numbers.f64()?.iter().map(|number| number.map_or(Cell::BLANK, Cell::new));
            builder.extend_numbers(cells);
        }
        // A list or struct is no field that a model could read as it is.
        nested if nested.is_nested() => builder.extend(std::iter::repeat_n("", column.len())),
        _ => {
            let texts = column.cast(&DataType::String)?;
            for chunk in texts.str()?.downcast_iter() {
                builder.extend((0..chunk.len()).map(|row| trim(chunk.get(row).unwrap_or_default())));
            }
        }
    }
    Ok(())
}
