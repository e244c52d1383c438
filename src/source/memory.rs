//! Tables that a caller holds in memory.

use std::path::Path;

use polars::prelude::{DataFrame, PolarsError, PolarsResult};
use polars_arrow::array::{Array, StructArray, new_empty_array};
use polars_arrow::ffi::{ArrowArrayStream, ArrowArrayStreamReader};
use rayon::prelude::*;

use super::column::Builder;
use super::{arrow, panics, typed};
use crate::error::{Error, ErrorKind, Result};

/// A table in memory. Its types are believed: a column of strings is text, even if it holds only digits.
#[derive(Debug, Clone)]
pub struct Table(pub(super) DataFrame);

impl From<DataFrame> for Table {
    fn from(frame: DataFrame) -> Self {
        Self(frame)
    }
}

impl Table {
    pub(super) fn names(&self) -> Vec<String> {
        self.0.columns().iter().map(|column| column.name().to_string()).collect()
    }

    /// Its columns of lists, structs or maps.
    pub(super) fn nested_names(&self) -> Vec<String> {
        let nested = self.0.columns().iter().filter(|column| column.dtype().is_nested());
        nested.map(|column| column.name().to_string()).collect()
    }

    /// Feeds each builder its column, if it is given one.
    pub(super) fn read(&self, label: &str, columns: &[Option<usize>], builders: &mut [Builder]) -> Result<()> {
        let feed = |(builder, column): (&mut Builder, &Option<usize>)| {
            column.map_or(Ok(()), |column| typed::feed(&self.0.columns()[column], builder))
        };
        builders.par_iter_mut().zip(columns).try_for_each(feed).map_err(|e| Error::reading(Path::new(label), e))
    }

    pub(super) fn holds_text(&self, column: usize) -> bool {
        let dtype = self.0.columns()[column].dtype();
        dtype.is_string() || dtype.is_categorical() || dtype.is_enum()
    }

    /// Reads an [Arrow C stream](https://arrow.apache.org/docs/format/CStreamInterface.html) of record batches to
    /// its end, and releases it.
    ///
    /// # Safety
    ///
    /// `stream` must point to an `ArrowArrayStream` that keeps to that interface, and that nothing else is using.
    pub unsafe fn from_arrow_stream(stream: *mut std::ffi::c_void) -> Result<Self> {
        let unreadable = |cause: PolarsError| {
            let fix = "pass a table of numbers, text and times, or a stream of one that has not been read yet";
            Error::new("Arrow stream", format!("cannot be read ({cause})"), fix).of_kind(ErrorKind::Read)
        };
        if stream.is_null() {
            return Err(unreadable(PolarsError::NoData("the pointer is null".into())));
        }
        // SAFETY: the caller vouches for the stream. The interface moves one by leaving a released one behind.
        let stream = unsafe { stream.cast::<ArrowArrayStream>().replace(ArrowArrayStream::empty()) };
        let read = || -> PolarsResult<DataFrame> {
            // SAFETY: as above.
            let mut reader = unsafe { ArrowArrayStreamReader::try_new(Box::new(stream)) }?;
            // SAFETY: as above.
            let first = unsafe { reader.next() }.transpose()?;
            let mut frame = batch_as_frame(first.unwrap_or_else(|| new_empty_array(reader.field().dtype.clone())))?;
            // SAFETY: as above.
            while let Some(batch) = unsafe { reader.next() } {
                frame.vstack_mut_owned(batch_as_frame(batch?)?)?;
            }
            Ok(frame)
        };
        // polars panics on the Arrow types that it lacks.
        let unsupported = || Err(PolarsError::SchemaMismatch("a column has an unsupported type".into()));
        panics::caught(read).unwrap_or_else(unsupported).map(Self).map_err(unreadable)
    }
}

fn batch_as_frame(batch: Box<dyn Array>) -> PolarsResult<DataFrame> {
    let not_a_table = || PolarsError::SchemaMismatch("it holds one column, and not a table".into());
    let batch = batch.as_any().downcast_ref::<StructArray>().ok_or_else(not_a_table)?;
    let columns = batch.fields().iter().zip(batch.values()).map(|(field, array)| {
        let unsupported =
            || PolarsError::SchemaMismatch(format!("the type of `{}` is not supported", field.name).into());
        panics::caught(|| arrow::column(field, array.clone())).unwrap_or_else(|| Err(unsupported()))
    });
    DataFrame::new(batch.len(), columns.collect::<PolarsResult<_>>()?)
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
        use polars_arrow::datatypes::{ArrowDataType, ExtensionType, Field, IntervalUnit};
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
        let (location, locale) =
            (Location::memory("frame", batch_as_frame(batch.boxed()).unwrap().into()), Locale::default());
        let (frame, slots) = crate::source::read_as_text(Source::open(&location, &locale).unwrap()).unwrap();
        let texts: Vec<&str> = slots.iter().map(|&slot| frame.text(slot).get(0)).collect();
        assert_eq!(texts, ["abababab-abab-abab-abab-abababababab", "32.5", "120"]);
    }
}
