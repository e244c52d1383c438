//! A table as an Arrow C stream.

use polars::prelude::{CompatLevel, DataFrame, IntoSeries, PolarsError};
use polars_arrow::ffi::{ArrowArrayStream, export_iterator};

use super::memory::Table;

/// An `ArrowArrayStream` of the [C interface](https://arrow.apache.org/docs/format/CStreamInterface.html), which is
/// released when this is dropped unless a reader has taken it.
#[repr(transparent)]
pub struct ArrowStream(ArrowArrayStream);

// SAFETY: it holds one array that nothing else changes, and the interface lets any one thread use a stream.
unsafe impl Send for ArrowStream {}

impl Table {
    /// Its rows as one batch, in the oldest Arrow types, which every reader knows.
    pub fn to_arrow_stream(&self) -> ArrowStream {
        let as_rows = |frame: DataFrame| frame.into_struct("".into()).into_series().rechunk();
        let rows = self.frame().map(as_rows).map_err(|error| PolarsError::ComputeError(error.to_string().into()));
        let typed = rows.as_ref().map_or_else(|_| as_rows(DataFrame::empty()), Clone::clone);
        let batch = rows.map(|rows| rows.to_arrow(0, CompatLevel::oldest()));
        ArrowStream(export_iterator(Box::new(std::iter::once(batch)), typed.field().to_arrow(CompatLevel::oldest())))
    }
}
