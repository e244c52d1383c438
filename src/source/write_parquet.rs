//! Writes columns as Parquet.
//!
//! polars' own writer hashes every text to build a dictionary, which takes an eighth of a large `build`. Compression
//! removes the repeats as well.

use std::io::Write;

use polars::prelude::{Column, CompatLevel, PolarsError, PolarsResult};
use polars_arrow::array::Array;
use polars_arrow::datatypes::{ArrowSchema, Field};
use polars_parquet::read::PrimitiveLogicalType;
use polars_parquet::write::{
    CompressedPage, CompressionOptions, DynIter, DynStreamingIterator, Encoding, FileWriter, KeyValue, ParquetType,
    SchemaDescriptor, StatisticsOptions, Version, WriteOptions, ZstdLevel, array_to_columns, compress,
    fallible_streaming_iterator, to_parquet_schema,
};
use rayon::prelude::*;

use super::arrow::is_uuid;

const ROWS_PER_GROUP: usize = 1 << 18;

/// No column may be nested.
pub fn write(columns: &[Column], rows: usize, sink: impl Write) -> PolarsResult<()> {
    let stored = |column: &Column| {
        let array = column.clone().rechunk_to_arrow(CompatLevel::newest());
        Stored { field: column.field().to_arrow(CompatLevel::newest()), array, encodings: vec![Encoding::Plain] }
    };
    write_arrays(&columns.par_iter().map(stored).collect::<Vec<_>>(), rows, Vec::new(), sink)
}

pub struct Stored {
    /// It may be a UUID, which polars' writer does not know.
    pub field: Field,
    pub array: Box<dyn Array>,
    /// One for each leaf of its type.
    pub encodings: Vec<Encoding>,
}

pub fn write_arrays(
    columns: &[Stored],
    rows: usize,
    notes: Vec<(String, String)>,
    sink: impl Write,
) -> PolarsResult<()> {
    let options = WriteOptions {
        statistics: StatisticsOptions::empty(),
        version: Version::V1,
        compression: CompressionOptions::Zstd(ZstdLevel::try_new(1).ok()),
        data_page_size: None,
    };
    let schema =
        ArrowSchema::from_iter(columns.iter().map(|column| column.field.with_dtype(column.array.dtype().clone())));
    let mut types = to_parquet_schema(&schema)?.fields().to_vec();
    for (stored_as, column) in types.iter_mut().zip(columns) {
        if let (ParquetType::PrimitiveType(primitive), true) = (stored_as, is_uuid(&column.field.dtype)) {
            primitive.logical_type = Some(PrimitiveLogicalType::Uuid);
        }
    }
    let mut writer =
        FileWriter::new_with_parquet_schema(sink, schema, SchemaDescriptor::new("root".into(), types.clone()), options);
    for start in (0..rows).step_by(ROWS_PER_GROUP) {
        let length = ROWS_PER_GROUP.min(rows - start);
        let leaves_of = |(column, stored_as): (&Stored, &ParquetType)| -> PolarsResult<Vec<Vec<CompressedPage>>> {
            let leaves =
                array_to_columns(column.array.sliced(start, length), stored_as.clone(), options, &column.encodings)?;
            let compressed = |page: PolarsResult<_>| Ok(compress(page?, Vec::new(), options.compression)?);
            leaves.into_iter().map(|pages| pages.map(compressed).collect()).collect()
        };
        let group: Vec<_> = columns.par_iter().zip(&types).map(leaves_of).collect::<PolarsResult<_>>()?;
        let streams = group.iter().flatten().map(|pages| {
            Ok(DynStreamingIterator::new(fallible_streaming_iterator::convert(pages.iter().map(Ok::<_, PolarsError>))))
        });
        writer.write(length as u64, DynIter::new(streams))?;
    }
    let notes = Vec::from_iter(notes.into_iter().map(|(key, value)| KeyValue { key, value: Some(value) }));
    writer.end(Some(notes).filter(|notes| !notes.is_empty())).map(drop)
}
