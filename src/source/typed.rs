//! Feeds typed columns, from Parquet or from memory, to their builders.

use std::fmt::Write;

use polars::prelude::{Column, DataType, PolarsResult, TimeUnit};

use polars_arrow::array::Array;

use super::arrow::without_padding;
use super::batch::trim;
use super::column::Builder;
use crate::values::{Cell, DAY, Stamp};

pub fn ticks_per_day(unit: TimeUnit) -> f64 {
    match unit {
        TimeUnit::Nanoseconds => (DAY * 1000) as f64,
        TimeUnit::Microseconds => DAY as f64,
        TimeUnit::Milliseconds => (DAY / 1000) as f64,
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
        DataType::Float64 | DataType::Float32 => {
            // Through text, a 32-bit 0.1 stays 0.1.
            let numbers = match column.dtype() {
                DataType::Float32 => column.cast(&DataType::String)?.cast(&DataType::Float64)?,
                _ => column.clone(),
            };
            for chunk in numbers.f64()?.downcast_iter() {
                match chunk.null_count() {
                    0 => builder.extend_numbers(chunk.values().iter().map(|&number| Cell::new(number))),
                    _ => {
                        builder.extend_numbers(chunk.iter().map(|number| number.map_or(Cell::BLANK, |&n| Cell::new(n))))
                    }
                }
            }
        }
        DataType::Int8 | DataType::Int16 | DataType::Int32 | DataType::Int64 => {
            for chunk in column.cast(&DataType::Int64)?.i64()?.downcast_iter() {
                builder.extend_integers((0..chunk.len()).map(|row| polars_arrow::array::StaticArray::get(chunk, row)));
            }
        }
        DataType::Duration(unit) => {
            // Through microseconds, a span has the same bits in every unit, even where a float would round its ticks.
            let days = |ticks: i64| match unit {
                TimeUnit::Nanoseconds => ((ticks / 1000) as f64 + (ticks % 1000) as f64 / 1000.0) / DAY as f64,
                _ => ticks as f64 / ticks_per_day(*unit),
            };
            let days = |ticks: i64| Cell::new(days(ticks));
            builder
                .extend_numbers(column.to_physical_repr().i64()?.iter().map(|ticks| ticks.map_or(Cell::BLANK, days)));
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
            let texts = column.cast(&DataType::String)?;
            for chunk in texts.str()?.downcast_iter() {
                builder.extend((0..chunk.len()).map(|row| trim(chunk.get(row).unwrap_or_default())));
            }
        }
    }
    Ok(())
}
