//! Writes columns as Parquet.
//!
//! polars' own writer hashes every text to build a dictionary, which takes an eighth of a large `build`. Compression
//! removes the repeats as well.

use std::io::Write;

use polars::io::parquet::write::get_encodings;
use polars::prelude::{Column, CompatLevel, PolarsError, PolarsResult};
use polars_arrow::array::Array;
use polars_arrow::datatypes::{ArrowSchema, Field};
use polars_parquet::write::{
    CompressedPage, CompressionOptions, DynIter, DynStreamingIterator, Encoding, FileWriter, KeyValue, ParquetType,
    SchemaDescriptor, StatisticsOptions, Version, WriteOptions, ZstdLevel, array_to_columns, compress,
    fallible_streaming_iterator, to_parquet_type,
};
use rayon::prelude::*;

const ROWS_PER_GROUP: usize = 1 << 18;

pub fn write(columns: &[Column], rows: usize, sink: impl Write) -> PolarsResult<()> {
    let stored = |column: &Column| Stored::new(column.name(), column.clone().rechunk_to_arrow(CompatLevel::newest()));
    write_arrays(&columns.par_iter().map(stored).collect::<PolarsResult<Vec<_>>>()?, rows, None, sink)
}

pub struct Stored {
    field: Field,
    array: Box<dyn Array>,
    pub kind: ParquetType,
}

impl Stored {
    pub fn new(name: &str, array: Box<dyn Array>) -> PolarsResult<Self> {
        let field = Field::new(name.into(), array.dtype().clone(), true);
        Ok(Self { kind: to_parquet_type(&field)?, field, array })
    }
}

/// With no `notes`, the file notes its own Arrow schema.
pub fn write_arrays(
    columns: &[Stored],
    rows: usize,
    notes: Option<Vec<KeyValue>>,
    sink: impl Write,
) -> PolarsResult<()> {
    let options = WriteOptions {
        statistics: StatisticsOptions::empty(),
        version: Version::V1,
        compression: CompressionOptions::Zstd(ZstdLevel::try_new(1).ok()),
        data_page_size: None,
    };
    let schema = ArrowSchema::from_iter(columns.iter().map(|column| column.field.clone()));
    let leaves: Vec<usize> = get_encodings(&schema).iter().map(Vec::len).collect();
    let types = SchemaDescriptor::new("root".into(), columns.iter().map(|column| column.kind.clone()).collect());
    let mut writer = FileWriter::new_with_parquet_schema(sink, schema, types, options);
    for start in (0..rows).step_by(ROWS_PER_GROUP) {
        let length = ROWS_PER_GROUP.min(rows - start);
        let leaves_of = |(column, &leaves): (&Stored, &usize)| -> PolarsResult<Vec<Vec<CompressedPage>>> {
            let (array, encodings) = (column.array.sliced(start, length), vec![Encoding::Plain; leaves]);
            let leaves = array_to_columns(array, column.kind.clone(), options, &encodings)?;
            let compressed = |page: PolarsResult<_>| Ok(compress(page?, Vec::new(), options.compression)?);
            leaves.into_iter().map(|pages| pages.map(compressed).collect()).collect()
        };
        let group: Vec<_> = columns.par_iter().zip(&leaves).map(leaves_of).collect::<PolarsResult<_>>()?;
        let streams = group.iter().flatten().map(|pages| {
            Ok(DynStreamingIterator::new(fallible_streaming_iterator::convert(pages.iter().map(Ok::<_, PolarsError>))))
        });
        writer.write(length as u64, DynIter::new(streams))?;
    }
    writer.end(notes).map(drop)
}
