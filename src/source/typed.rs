//! Feeds typed columns, from Parquet or from memory, to their builders.

use std::fmt::Write;

use polars::prelude::{ChunkedArray, Column, DataType, PolarsIntegerType, PolarsResult, Series, TimeUnit};
use polars_arrow::array::{Array, DictionaryArray, PrimitiveArray, StaticArray, Utf8Array};
use polars_arrow::datatypes::{ArrowDataType, Field};
use polars_arrow::match_integer_type;
use polars_arrow::types::{NativeType, Offset};

use super::arrow::{self, view, without_padding};
use super::batch::trim;
use super::column::Builder;
use crate::values::{Cell, DAY, Stamp, widened};

pub fn ticks_per_day(unit: TimeUnit) -> f64 {
    match unit {
        TimeUnit::Nanoseconds => (DAY * 1000) as f64,
        TimeUnit::Microseconds => DAY as f64,
        TimeUnit::Milliseconds => (DAY / 1000) as f64,
    }
}

/// Through microseconds, a span has the same bits in every unit, even where a float would round its ticks.
fn as_days(ticks: i64, unit: TimeUnit) -> f64 {
    match unit {
        TimeUnit::Nanoseconds => ((ticks / 1000) as f64 + (ticks % 1000) as f64 / 1000.0) / DAY as f64,
        _ => ticks as f64 / ticks_per_day(unit),
    }
}

fn feed_floats<T: NativeType>(chunk: &PrimitiveArray<T>, builder: &mut Builder, widen: impl Fn(T) -> f64) {
    let cell = |&number: &T| Cell::new(widen(number));
    match chunk.null_count() {
        0 => builder.extend_numbers(chunk.values().iter().map(cell)),
        _ => builder.extend_numbers(chunk.iter().map(|number| number.map_or(Cell::BLANK, cell))),
    }
}

fn feed_integers<T: PolarsIntegerType<Native: Into<i64>>>(column: &ChunkedArray<T>, builder: &mut Builder) {
    for chunk in column.downcast_iter() {
        builder.extend_integers((0..chunk.len()).map(|row| StaticArray::get(chunk, row).map(Into::into)));
    }
}

/// Bytes as the text that they hold, or else in hexadecimal.
fn show_bytes(bytes: &[u8]) -> String {
    match str::from_utf8(bytes) {
        Ok(text) => trim(text).into(),
        Err(_) => bytes.iter().fold(String::new(), |mut hex, byte| {
            let _ = write!(hex, "{byte:02x}");
            hex
        }),
    }
}

/// Text and categories are read as they stand, which spares polars' copy of them.
pub fn feed_array(field: &Field, array: Box<dyn Array>, builder: &mut Builder) -> PolarsResult<()> {
    match &field.dtype {
        ArrowDataType::Utf8 => feed_utf8::<i32>(view(&*array)?, builder),
        ArrowDataType::LargeUtf8 => feed_utf8::<i64>(view(&*array)?, builder),
        ArrowDataType::Dictionary(key, labels, _) if arrow::is_text(labels) => match_integer_type!(key, |$Key| {
            let array = view::<DictionaryArray<$Key>>(&*array)?;
            let labels = Series::from_arrow("".into(), array.values().clone())?;
            let labels = labels.str()?.downcast_iter().flatten().map(|label| trim(label.unwrap_or_default()));
            let keys = (0..array.len()).map(|row| StaticArray::get(array.keys(), row)?.try_into().ok());
            builder.extend_coded(&Vec::from_iter(labels), keys)
        }),
        _ => feed(&arrow::column(field, array)?, builder)?,
    }
    Ok(())
}

fn feed_texts<'t>(rows: usize, text: impl Fn(usize) -> Option<&'t str>, builder: &mut Builder) {
    builder.extend((0..rows).map(|row| trim(text(row).unwrap_or_default())));
}

fn feed_utf8<O: Offset>(texts: &Utf8Array<O>, builder: &mut Builder) {
    feed_texts(texts.len(), |row| texts.get(row), builder);
}

/// polars is built unoptimised, so the common types do without its casts.
pub fn feed(column: &Column, builder: &mut Builder) -> PolarsResult<()> {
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
                if is_date { Stamp::on(clock) } else { Stamp::at(clock, zoned.then_some(0)) }
            };
            builder.extend_stamps(ticks.i64()?.iter().map(|ticks| ticks.map(stamp)));
        }
        DataType::Float64 => {
            column.f64()?.downcast_iter().for_each(|chunk| feed_floats(chunk, builder, |number| number))
        }
        DataType::Float32 => column.f32()?.downcast_iter().for_each(|chunk| feed_floats(chunk, builder, widened)),
        DataType::Int8 => feed_integers(column.i8()?, builder),
        DataType::Int16 => feed_integers(column.i16()?, builder),
        DataType::Int32 => feed_integers(column.i32()?, builder),
        DataType::Int64 => feed_integers(column.i64()?, builder),
        DataType::UInt8 => feed_integers(column.u8()?, builder),
        DataType::UInt16 => feed_integers(column.u16()?, builder),
        DataType::UInt32 => feed_integers(column.u32()?, builder),
        DataType::Boolean => {
            for chunk in column.bool()?.downcast_iter() {
                builder.extend_coded(&["false", "true"], (0..chunk.len()).map(|row| chunk.get(row).map(usize::from)));
            }
        }
        DataType::Duration(unit) => {
            let days = |ticks: Option<i64>| ticks.map_or(Cell::BLANK, |ticks| Cell::new(as_days(ticks, *unit)));
            builder.extend_numbers(column.to_physical_repr().i64()?.iter().map(days));
        }
        DataType::Decimal(..) => {
            for chunk in column.cast(&DataType::String)?.str()?.downcast_iter() {
                builder.extend((0..chunk.len()).map(|row| without_padding(chunk.get(row).unwrap_or_default())));
            }
        }
        DataType::Binary => {
            let texts: Vec<String> =
                column.binary()?.iter().map(|bytes| show_bytes(bytes.unwrap_or_default())).collect();
            builder.extend(texts.iter().map(String::as_str));
        }
        _ => {
            for chunk in column.cast(&DataType::String)?.str()?.downcast_iter() {
                feed_texts(chunk.len(), |row| chunk.get(row), builder);
            }
        }
    }
    Ok(())
}
