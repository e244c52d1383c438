//! Writes new columns as Parquet.
//!
//! polars' own writer hashes every text to build a dictionary, which takes an eighth of a large `build`. Compression
//! removes the repeats as well.

use std::io::Write;

use polars::prelude::{Column, CompatLevel, PolarsError, PolarsResult};
use polars_arrow::datatypes::ArrowSchema;
use polars_parquet::write::{
    CompressedPage, CompressionOptions, DynIter, DynStreamingIterator, Encoding, FileWriter, ParquetType,
    StatisticsOptions, Version, WriteOptions, ZstdLevel, array_to_columns, compress, fallible_streaming_iterator,
};
use rayon::prelude::*;

const ROWS_PER_GROUP: usize = 1 << 18;

/// No column may be nested.
pub fn write(columns: &[Column], rows: usize, sink: impl Write) -> PolarsResult<()> {
    let options = WriteOptions {
        statistics: StatisticsOptions::empty(),
        version: Version::V1,
        compression: CompressionOptions::Zstd(ZstdLevel::try_new(1).ok()),
        data_page_size: None,
    };
    let schema = ArrowSchema::from_iter(columns.iter().map(|column| column.field().to_arrow(CompatLevel::newest())));
    let mut writer = FileWriter::try_new(sink, schema, options)?;
    let types = writer.parquet_schema().fields().to_vec();
    for start in (0..rows).step_by(ROWS_PER_GROUP) {
        let length = ROWS_PER_GROUP.min(rows - start);
        let pages_of = |(column, stored_as): (&Column, &ParquetType)| -> PolarsResult<Vec<CompressedPage>> {
            let array = column.slice(start as i64, length).rechunk_to_arrow(CompatLevel::newest());
            let pages = array_to_columns(array, stored_as.clone(), options, &[Encoding::Plain])?;
            pages.into_iter().flatten().map(|page| Ok(compress(page?, Vec::new(), options.compression)?)).collect()
        };
        let group: Vec<_> = columns.par_iter().zip(&types).map(pages_of).collect::<PolarsResult<_>>()?;
        let streams = group.iter().map(|pages| {
            Ok(DynStreamingIterator::new(fallible_streaming_iterator::convert(pages.iter().map(Ok::<_, PolarsError>))))
        });
        writer.write(length as u64, DynIter::new(streams))?;
    }
    writer.end(None).map(drop)
}
