//! Tables that a caller holds in memory.

use std::path::Path;
use std::sync::Arc;

use polars::prelude::{DataFrame, PolarsError, PolarsResult};
use polars_arrow::array::{Array, StructArray, new_empty_array};
use polars_arrow::datatypes::{ArrowDataType, Field};
use polars_arrow::ffi::{ArrowArrayStream, ArrowArrayStreamReader};
use rayon::prelude::*;

use super::column::Builder;
use super::{arrow, panics, typed};

use crate::error::{Error, ErrorKind, Result};
use crate::values::in_order;

/// A table in memory. Its types are believed: a column of strings is text, even if it holds only digits.
#[derive(Debug, Clone)]
pub struct Table {
    /// It has no rows if there are batches.
    frame: DataFrame,
    /// Rows as a stream gave them, which most runs need never convert.
    batches: Arc<[StructArray]>,
}

impl From<DataFrame> for Table {
    fn from(frame: DataFrame) -> Self {
        Self { frame, batches: Arc::default() }
    }
}

impl Table {
    /// How many rows it has.
    pub fn rows(&self) -> usize {
        self.frame.height() + self.batches.iter().map(|batch| batch.len()).sum::<usize>()
    }

    /// Its rows as a polars frame.
    pub fn frame(&self) -> Result<DataFrame> {
        if self.batches.is_empty() { Ok(self.frame.clone()) } else { as_frame(&self.batches).map_err(unreadable) }
    }

    pub(super) fn names(&self) -> Vec<String> {
        self.frame.columns().iter().map(|column| column.name().to_string()).collect()
    }

    /// Its columns of lists, structs or maps.
    pub(super) fn nested_names(&self) -> Vec<String> {
        let nested = self.frame.columns().iter().filter(|column| column.dtype().is_nested());
        nested.map(|column| column.name().to_string()).collect()
    }

    /// Feeds each builder its column, if it is given one.
    pub(super) fn read(&self, label: &str, columns: &[Option<usize>], builders: &mut [Builder]) -> Result<()> {
        let feed = |(builder, column): (&mut Builder, &Option<usize>)| {
            let Some(column) = *column else { return Ok(()) };
            builder.reserve(self.rows());
            if self.batches.is_empty() {
                return typed::feed(&self.frame.columns()[column], builder);
            }
            self.batches.iter().try_for_each(|batch| {
                let field = &batch.fields()[column];
                if_supported(field, || typed::feed_array(field, batch.values()[column].clone(), builder))
            })
        };
        let fed = builders.par_iter_mut().zip(columns).with_max_len(1).map(feed);
        in_order(fed.map(|outcome| outcome.map_err(|e| Error::reading(Path::new(label), e)))).map(drop)
    }

    pub(super) fn holds_text(&self, column: usize) -> bool {
        let dtype = self.frame.columns()[column].dtype();
        dtype.is_string() || dtype.is_categorical() || dtype.is_enum()
    }

    /// Reads an [Arrow C stream](https://arrow.apache.org/docs/format/CStreamInterface.html) of record batches to
    /// its end, and releases it.
    ///
    /// # Safety
    ///
    /// `stream` must point to an `ArrowArrayStream` that keeps to that interface, and that nothing else is using.
    pub unsafe fn from_arrow_stream(stream: *mut std::ffi::c_void) -> Result<Self> {
        if stream.is_null() {
            return Err(unreadable(PolarsError::NoData("the pointer is null".into())));
        }
        // SAFETY: the caller vouches for the stream. The interface moves one by leaving a released one behind.
        let stream = unsafe { stream.cast::<ArrowArrayStream>().replace(ArrowArrayStream::empty()) };
        let read = || -> PolarsResult<Self> {
            // SAFETY: as above.
            let mut reader = unsafe { ArrowArrayStreamReader::try_new(Box::new(stream)) }?;
            require_importable(&reader.field().dtype)?;
            // SAFETY: as above.
            let batches = std::iter::from_fn(|| unsafe { reader.next() }).map(|batch| as_batch(batch?));
            let batches: Arc<[StructArray]> = batches.collect::<PolarsResult<_>>()?;
            let mut header = batches.first().cloned().map_or_else(|| empty_batch(reader.field().dtype.clone()), Ok)?;
            header.slice(0, 0);
            Ok(Self { frame: as_frame(&[header])?, batches })
        };
        let unsupported = || Err(PolarsError::SchemaMismatch("a column has an unsupported type".into()));
        panics::caught(read).unwrap_or_else(unsupported).map_err(unreadable)
    }
}

fn unreadable(cause: PolarsError) -> Error {
    let fix = "pass a table of numbers, text and times, or a stream of one that has not been read yet";
    Error::new("Arrow stream", format!("cannot be read ({cause})"), fix).of_kind(ErrorKind::Read)
}

/// polars panics on the Arrow types that it lacks.
fn if_supported<T>(field: &Field, convert: impl FnOnce() -> PolarsResult<T>) -> PolarsResult<T> {
    let unsupported = || PolarsError::SchemaMismatch(format!("the type of `{}` is not supported", field.name).into());
    panics::caught(convert).unwrap_or_else(|| Err(unsupported()))
}

fn require_importable(rows: &ArrowDataType) -> PolarsResult<()> {
    let ArrowDataType::Struct(fields) = rows else { return Ok(()) };
    match fields.iter().find(|field| matches!(field.dtype, ArrowDataType::Decimal256(..))) {
        Some(field) => Err(PolarsError::SchemaMismatch(
            format!("`{}` holds 256-bit decimals, so cast it to floats", field.name).into(),
        )),
        None => Ok(()),
    }
}

fn as_batch(array: Box<dyn Array>) -> PolarsResult<StructArray> {
    let not_a_table = || PolarsError::SchemaMismatch("it holds one column, and not a table".into());
    array.as_any().downcast_ref().cloned().ok_or_else(not_a_table)
}

fn empty_batch(mut dtype: ArrowDataType) -> PolarsResult<StructArray> {
    // polars cannot make an array of a type that it lacks, and with no rows any type will do.
    if let ArrowDataType::Struct(fields) = &mut dtype {
        for field in fields.iter_mut().filter(|field| arrow::has_stand_in(&field.dtype)) {
            *field = Field::new(field.name.clone(), ArrowDataType::Utf8View, true);
        }
    }
    as_batch(new_empty_array(dtype))
}

/// There is at least one batch.
fn as_frame(batches: &[StructArray]) -> PolarsResult<DataFrame> {
    let whole = |(index, field): (usize, &Field)| {
        let piece = |batch: &StructArray| if_supported(field, || arrow::column(field, batch.values()[index].clone()));
        let mut column = piece(&batches[0])?;
        batches[1..].iter().try_for_each(|batch| column.append_owned(piece(batch)?).map(drop)).map(|()| column)
    };
    let columns = batches[0].fields().iter().enumerate().map(whole).collect::<PolarsResult<_>>()?;
    DataFrame::new(batches.iter().map(|batch| batch.len()).sum(), columns)
}

#[cfg(test)]
mod tests {
    use polars::prelude::{CompatLevel, IntoSeries, df};
    use polars_arrow::ffi::export_iterator;

    use super::*;
    use crate::source::{Location, Role, Source};
    use crate::values::Locale;

    #[test]
    fn a_stream_is_read_once_and_its_types_are_believed() {
        let frame = df!("zip" => ["1200", "8001"], "size" => [5, 7], "open" => [true, false]).unwrap();
        let rows = frame.into_struct("".into()).into_series();
        let (field, batch) = (rows.field().to_arrow(CompatLevel::oldest()), rows.to_arrow(0, CompatLevel::oldest()));
        let mut stream = export_iterator(Box::new([batch.clone(), batch].into_iter().map(Ok)), field);
        // SAFETY: polars made the stream.
        let [table, again] = [(); 2].map(|()| unsafe { Table::from_arrow_stream((&raw mut stream).cast()) });
        assert!(again.unwrap_err().problem.contains("released"));

        let locale = Locale::default();
        let mut source = Source::open(&Location::memory("frame", table.unwrap()), &locale).unwrap();
        let slots = ["zip", "size", "open"].map(|name| source.want_exactly(name, Role::Value));
        let frame = source.read().unwrap();
        assert_eq!(frame.rows(), 4);
        assert_eq!(slots.map(|slot| frame.values(slot).unwrap().kind.name()), ["text", "number", "boolean"]);
    }

    #[test]
    fn uuids_intervals_and_decimals_are_read() {
        use polars_arrow::array::{FixedSizeBinaryArray, PrimitiveArray};
        use polars_arrow::datatypes::{ExtensionType, IntervalUnit};
        use polars_arrow::types::months_days_ns;

        let uuid =
            ExtensionType { name: arrow::UUID.into(), inner: ArrowDataType::FixedSizeBinary(16), metadata: None };
        let interval = PrimitiveArray::from([Some(months_days_ns::new(1, 2, 43_200_000_000_000))]);
        let arrays = vec![
            FixedSizeBinaryArray::new(ArrowDataType::Extension(Box::new(uuid)), vec![0xab; 16].into(), None).boxed(),
            interval.to(ArrowDataType::Interval(IntervalUnit::MonthDayNano)).boxed(),
            PrimitiveArray::from([Some(120_000_i128)]).to(ArrowDataType::Decimal(38, 3)).boxed(),
        ];
        let fields = ["a", "b", "c"]
            .iter()
            .zip(&arrays)
            .map(|(&name, array)| Field::new(name.into(), array.dtype().clone(), true));
        let batch = StructArray::new(ArrowDataType::Struct(fields.collect()), 1, arrays, None);
        let (location, locale) = (Location::memory("frame", as_frame(&[batch]).unwrap().into()), Locale::default());
        let (frame, slots) = crate::source::read_as_text(Source::open(&location, &locale).unwrap()).unwrap();
        let texts: Vec<&str> = slots.iter().map(|&slot| frame.text(slot).get(0)).collect();
        assert_eq!(texts, ["abababab-abab-abab-abab-abababababab", "32.5", "120"]);
    }
}
