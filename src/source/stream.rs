//! A table as an Arrow C stream.

use polars::prelude::{CompatLevel, IntoSeries};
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
        let rows = self.0.clone().into_struct("".into()).into_series().rechunk();
        let (field, batch) = (rows.field().to_arrow(CompatLevel::oldest()), rows.to_arrow(0, CompatLevel::oldest()));
        ArrowStream(export_iterator(Box::new(std::iter::once(Ok(batch))), field))
    }

    /// How many rows it has.
    pub fn rows(&self) -> usize {
        self.0.height()
    }
}
