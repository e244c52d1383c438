//! Writes an edited table as Parquet, so that a pipeline's reader sees the same types as in the original.

use std::io::Write;

use polars::polars_compute::cast::cast_default;
use polars::prelude::{Column, CompatLevel, DataFrame, DataType, PolarsError, PolarsResult};
use polars_arrow::array::{Array, FixedSizeBinaryArray};
use polars_arrow::datatypes::{ArrowDataType, Field};
use polars_parquet::parquet::schema::Repetition;
use polars_parquet::read::PhysicalType;
use polars_parquet::write::ParquetType;

use crate::source::arrow::is_uuid;
use crate::source::parquet::ParquetFile;
use crate::source::typed::ticks_per_day;
use crate::source::write_parquet::{Stored, write_arrays};

const JULIAN_DAY_OF_1970: i64 = 2_440_588;
const NANOSECONDS_PER_DAY: i64 = 86_400_000_000_000;

/// The original's notes are copied as they are, since Arrow, pandas and Spark each keep their own types there.
pub fn write_like(original: &ParquetFile, frame: DataFrame, sink: impl Write) -> PolarsResult<()> {
    let stored = |((column, field), declared): ((&Column, &Field), &ParquetType)| {
        let mut stored = Stored::new(column.name(), as_stored(column, field, declared)?)?;
        if let (ParquetType::PrimitiveType(ours), ParquetType::PrimitiveType(theirs)) = (&mut stored.kind, declared) {
            // Bytes may be declared as a UUID, as JSON or as INT96, which polars' writer does not know.
            if theirs.physical_type == PhysicalType::Int96 || is_uuid(&field.dtype) || column.dtype().is_string() {
                *ours = theirs.clone();
            }
            let is_full = column.null_count() == 0;
            ours.field_info.repetition = if is_full { theirs.field_info.repetition } else { Repetition::Optional };
        }
        Ok(stored)
    };
    let columns = frame.columns().iter().zip(&original.fields).zip(original.declared_types());
    write_arrays(&columns.map(stored).collect::<PolarsResult<Vec<_>>>()?, frame.height(), Some(original.notes()), sink)
}

fn as_stored(column: &Column, field: &Field, declared: &ParquetType) -> PolarsResult<Box<dyn Array>> {
    let array = |column: Column| column.rechunk_to_arrow(CompatLevel::newest());
    let is_int96 = matches!(declared, ParquetType::PrimitiveType(own) if own.physical_type == PhysicalType::Int96);
    match column.dtype() {
        _ if is_uuid(&field.dtype) => {
            let misfit =
                |_| PolarsError::ComputeError(format!("an earlier value of `{}` is no UUID", column.name()).into());
            let bytes = |text| uuid::Uuid::parse_str(text).map(uuid::Uuid::into_bytes).map_err(misfit);
            let cells = column.str()?.iter().map(|text| text.map(bytes).transpose());
            Ok(fixed_size(cells.collect::<PolarsResult<_>>()?))
        }
        DataType::Datetime(unit, _) if is_int96 => {
            let per_day = ticks_per_day(*unit) as i64;
            Ok(fixed_size(column.to_physical_repr().i64()?.iter().map(|ticks| Some(int96(ticks?, per_day))).collect()))
        }
        // polars holds every time of day in nanoseconds.
        DataType::Time => cast_default(&*array(column.clone()), &field.dtype),
        dtype if dtype.is_categorical() || dtype.is_enum() => Ok(array(column.cast(&DataType::String)?)),
        _ => Ok(array(column.clone())),
    }
}

/// The nanoseconds of the day, and then the Julian day.
fn int96(ticks: i64, per_day: i64) -> [u8; 12] {
    let mut bytes = [0; 12];
    bytes[..8].copy_from_slice(&(ticks.rem_euclid(per_day) * (NANOSECONDS_PER_DAY / per_day)).to_le_bytes());
    bytes[8..].copy_from_slice(&((ticks.div_euclid(per_day) + JULIAN_DAY_OF_1970) as u32).to_le_bytes());
    bytes
}

fn fixed_size<const BYTES: usize>(cells: Vec<Option<[u8; BYTES]>>) -> Box<dyn Array> {
    let bytes: Vec<u8> = cells.iter().flat_map(|cell| cell.unwrap_or([0; BYTES])).collect();
    let filled = cells.iter().map(Option::is_some).collect();
    FixedSizeBinaryArray::new(ArrowDataType::FixedSizeBinary(BYTES), bytes.into(), Some(filled)).boxed()
}
