//! Arrow arrays as polars columns, with stand-ins for the types that polars lacks.

use polars::polars_compute::cast::utf8_to_utf8view;
use polars::prelude::{
    Categorical8Type, Categorical16Type, Categorical32Type, CategoricalChunked, CategoricalPhysical, ChunkedArray,
    Column, DataType, IntoSeries, PolarsCategoricalType, PolarsError, PolarsResult, Series,
};
use polars_arrow::array::{
    Array, DictionaryArray, DictionaryKey, FixedSizeBinaryArray, PrimitiveArray, StructArray, Utf8Array,
};
use polars_arrow::datatypes::{ArrowDataType, Field, IntervalUnit, TimeUnit};
use polars_arrow::match_integer_type;
use polars_arrow::types::{days_ms, i256, months_days_ns};

use crate::values::{DAY, DAYS_PER_MONTH};

pub const UUID: &str = "arrow.uuid";
/// The bands that `pandas.cut` makes.
const PANDAS_PERIOD: &str = "pandas.period";
const PANDAS_INTERVAL: &str = "pandas.interval";
/// A 64-bit float keeps this many digits.
const FLOAT_DIGITS: usize = 15;

pub fn is_uuid(dtype: &ArrowDataType) -> bool {
    matches!(dtype, ArrowDataType::Extension(extension) if extension.name == UUID)
}

pub fn is_text(dtype: &ArrowDataType) -> bool {
    matches!(dtype, ArrowDataType::Utf8 | ArrowDataType::LargeUtf8 | ArrowDataType::Utf8View)
}

/// Whether [`column`] gives it another type.
pub fn has_stand_in(dtype: &ArrowDataType) -> bool {
    match dtype {
        ArrowDataType::Dictionary(_, values, _) => {
            matches!(&**values, ArrowDataType::Extension(extension) if extension.name == PANDAS_INTERVAL)
        }
        _ => matches!(dtype, ArrowDataType::Extension(_) | ArrowDataType::Interval(_) | ArrowDataType::Decimal256(..)),
    }
}

/// A UUID, a band or a 256-bit decimal becomes text, an interval a duration, and an extension type what it is stored as.
pub fn column(field: &Field, array: Box<dyn Array>) -> PolarsResult<Column> {
    let name = field.name.clone();
    // polars would convert text and categories itself, in code that is built unoptimised.
    let series = match (&field.dtype, array.dtype()) {
        (dtype, _) if has_stand_in(dtype) => Series::from_arrow(name, stand_in(dtype, array)?),
        (_, ArrowDataType::Utf8) => Series::from_arrow(name, utf8_to_utf8view::<i32>(view(&*array)?).boxed()),
        (_, ArrowDataType::LargeUtf8) => Series::from_arrow(name, utf8_to_utf8view::<i64>(view(&*array)?).boxed()),
        (_, ArrowDataType::Dictionary(key, ..)) => match DataType::from_arrow_field(field).cat_physical() {
            Ok(physical) => match_integer_type!(key, |$Key| match physical {
                CategoricalPhysical::U8 => categories::<Categorical8Type, $Key>(field, view(&*array)?),
                CategoricalPhysical::U16 => categories::<Categorical16Type, $Key>(field, view(&*array)?),
                CategoricalPhysical::U32 => categories::<Categorical32Type, $Key>(field, view(&*array)?),
            }),
            Err(_) => Series::try_from((field, array)),
        },
        _ => Series::try_from((field, array)),
    };
    series.map(Column::from)
}

pub fn view<T: 'static>(array: &dyn Array) -> PolarsResult<&T> {
    array.as_any().downcast_ref().ok_or_else(|| PolarsError::SchemaMismatch("its values are not of its type".into()))
}

/// Each label is looked up once, and not for each row that holds it.
fn categories<T: PolarsCategoricalType, Key: DictionaryKey>(
    field: &Field,
    array: &DictionaryArray<Key>,
) -> PolarsResult<Series> {
    let dtype = DataType::from_arrow_field(field);
    let labels = Series::from_arrow("".into(), array.values().clone())?.cast(&DataType::String)?.cast(&dtype)?;
    let ids = Vec::from_iter(labels.cat::<T>()?.physical().iter());
    let rows: PrimitiveArray<T::Native> = array.keys_iter().map(|key| *ids.get(key?)?).collect();
    Ok(CategoricalChunked::<T>::from_cats_and_dtype(ChunkedArray::with_chunk(field.name.clone(), rows), dtype)
        .into_series())
}

fn stand_in(dtype: &ArrowDataType, mut array: Box<dyn Array>) -> PolarsResult<Box<dyn Array>> {
    fn texts(texts: impl Iterator<Item = Option<String>>) -> Box<dyn Array> {
        Utf8Array::<i64>::from(texts.collect::<Vec<_>>()).boxed()
    }
    Ok(match dtype {
        _ if is_uuid(dtype) => {
            let show = |bytes: &[u8]| uuid::Uuid::from_slice(bytes).ok().map(|id| id.to_string());
            texts(view::<FixedSizeBinaryArray>(&*array)?.iter().map(|bytes| bytes.and_then(show)))
        }
        // PostgreSQL's `numeric` comes through ADBC as text. Ids that a float would round stay so.
        ArrowDataType::Extension(extension)
            if extension.metadata.as_ref().is_some_and(|about| about.contains(r#""type_name":"numeric""#)) =>
        {
            let digits = view::<Utf8Array<i32>>(&*array)?;
            match digits.iter().flatten().any(|text| text.len() > FLOAT_DIGITS && !text.contains('.')) {
                true => texts(digits.iter().map(|text| text.map(String::from))),
                false => digits.iter().map(|text| text?.parse().ok()).collect::<PrimitiveArray<f64>>().boxed(),
            }
        }
        ArrowDataType::Extension(extension) if extension.name == PANDAS_PERIOD => {
            let about: serde_json::Value =
                serde_json::from_str(extension.metadata.as_deref().unwrap_or_default()).unwrap_or_default();
            let (frequency, ordinals) =
                (about["freq"].as_str().unwrap_or_default(), view::<PrimitiveArray<i64>>(&*array)?);
            texts(ordinals.iter().map(|ordinal| ordinal.map(|&ordinal| period_label(frequency, ordinal))))
        }
        ArrowDataType::Extension(extension) => {
            *array.dtype_mut() = array.dtype().to_storage().clone();
            stand_in(&extension.inner, array)?
        }
        ArrowDataType::Dictionary(key, ..) => match_integer_type!(key, |$Key| {
            let bands = view::<DictionaryArray<$Key>>(&*array)?;
            let labels = band_labels(view::<StructArray>(&**bands.values())?)?;
            texts(bands.keys_iter().map(|key| labels.get(key?).cloned()))
        }),
        ArrowDataType::Decimal256(_, scale) => {
            let values = view::<PrimitiveArray<i256>>(&*array)?.iter();
            texts(values.map(|value| value.map(|value| show_decimal(&value.0.to_string(), *scale))))
        }
        ArrowDataType::Interval(IntervalUnit::YearMonth) => {
            durations(view::<PrimitiveArray<i32>>(&*array)?.iter(), |&months| (months, 0, 0))
        }
        ArrowDataType::Interval(IntervalUnit::DayTime) => {
            durations(view::<PrimitiveArray<days_ms>>(&*array)?.iter(), |span| {
                (0, span.days(), i64::from(span.milliseconds()) * 1000)
            })
        }
        ArrowDataType::Interval(IntervalUnit::MonthDayNano) => {
            durations(view::<PrimitiveArray<months_days_ns>>(&*array)?.iter(), |span| {
                (span.months(), span.days(), span.ns() / 1000)
            })
        }
        // Parquet's own interval, as its twelve bytes.
        ArrowDataType::Interval(IntervalUnit::MonthDayMillis) => {
            durations(view::<FixedSizeBinaryArray>(&*array)?.iter(), |bytes| {
                let part = |index: usize| bytes.as_chunks().0.get(index).copied().map_or(0, i32::from_le_bytes);
                (part(0), part(1), i64::from(part(2)) * 1000)
            })
        }
        _ => array,
    })
}

/// A period as pandas shows it, from its number since 1970. One of another kind can be no date and no amount.
fn period_label(frequency: &str, ordinal: i64) -> String {
    let year = |in_a_year: i64| 1970 + ordinal.div_euclid(in_a_year);
    match frequency {
        "D" if let Some(day) = i32::try_from(ordinal).ok().and_then(chrono::NaiveDate::from_epoch_days) => {
            day.to_string()
        }
        "M" => format!("{}-{:02}", year(12), ordinal.rem_euclid(12) + 1),
        "Q-DEC" => format!("{}Q{}", year(4), ordinal.rem_euclid(4) + 1),
        "Y-DEC" | "A-DEC" => year(1).to_string(),
        _ => format!("period {ordinal} of {frequency}"),
    }
}

fn band_labels(bands: &StructArray) -> PolarsResult<Vec<String>> {
    let ends = bands.values().iter().map(|end| Series::from_arrow("".into(), end.clone())?.cast(&DataType::String));
    let ends = ends.collect::<PolarsResult<Vec<Series>>>()?;
    let label = |band| Ok(ends.iter().map(|end| end.str_value(band)).collect::<PolarsResult<Vec<_>>>()?.join(" to "));
    (0..bands.len()).map(label).collect()
}

/// `parts` gives a span's months, days and microseconds.
fn durations<T>(spans: impl Iterator<Item = Option<T>>, parts: impl Fn(T) -> (i32, i32, i64)) -> Box<dyn Array> {
    let micros = |(months, days, micros): (i32, i32, i64)| {
        (i64::from(months) * DAYS_PER_MONTH + i64::from(days)).saturating_mul(DAY).saturating_add(micros)
    };
    let values: PrimitiveArray<i64> = spans.map(|span| span.map(&parts).map(micros)).collect();
    values.to(ArrowDataType::Duration(TimeUnit::Microsecond)).boxed()
}

fn show_decimal(unscaled: &str, scale: usize) -> String {
    let (sign, digits) = unscaled.split_at(usize::from(unscaled.starts_with('-')));
    let digits = format!("{digits:0>width$}", width = scale.min(usize::from(u8::MAX)) + 1);
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale));
    without_padding(&format!("{sign}{whole}.{fraction}")).into()
}

/// A decimal without the zeros that its scale adds, so that the id `12.000` is `12`.
pub fn without_padding(decimal: &str) -> &str {
    if decimal.contains('.') { decimal.trim_end_matches('0').trim_end_matches('.') } else { decimal }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_decimals_keep_their_digits() {
        assert_eq!(
            [("1200", 2), ("-5", 3), ("100", 0), ("0", 2)].map(|(digits, scale)| show_decimal(digits, scale)),
            ["12", "-0.005", "100", "0"]
        );
    }
}
