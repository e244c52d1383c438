//! Writes an edited table as Parquet, with what a pipeline's reader needs to see the same types as before.

use std::io::Write;

use polars::io::parquet::write::{KeyValueMetadata, get_encodings};
use polars::prelude::{Column, CompatLevel, DataFrame, ParquetWriter, PolarsError, PolarsResult};
use polars_arrow::array::{Array, FixedSizeBinaryArray};
use polars_arrow::datatypes::{ArrowDataType, ArrowSchema, Field};
use polars_arrow::record_batch::RecordBatchT;
use polars_parquet::read::{ParquetType, PrimitiveLogicalType};
use polars_parquet::write::{
    CompressionOptions, FileWriter, KeyValue, SchemaDescriptor, StatisticsOptions, Version, WriteOptions,
    row_group_iter, schema_to_metadata_key, to_parquet_schema,
};

use crate::source::arrow::is_uuid;
use crate::source::parquet::ParquetFile;

/// Under this key pandas notes its index and its nullable types.
const PANDAS: &str = "pandas";
const UUID_BYTES: usize = 16;

pub fn write_like(original: &ParquetFile, mut frame: DataFrame, sink: impl Write) -> PolarsResult<()> {
    let notes: Vec<(String, String)> =
        original.note(PANDAS).map(|note| (PANDAS.into(), note.into())).into_iter().collect();
    if !original.fields.iter().any(|field| is_uuid(&field.dtype)) {
        let writer = ParquetWriter::new(sink).with_key_value_metadata(Some(KeyValueMetadata::from_static(notes)));
        return writer.finish(&mut frame).map(drop);
    }
    // polars' writer has no UUID type.
    let (mut declared, mut stored, mut arrays) = (Vec::new(), Vec::new(), Vec::new());
    for (column, own) in frame.columns().iter().zip(&original.fields) {
        let (field, array) = match is_uuid(&own.dtype) {
            true => (own.clone(), uuids(column)?),
            false => {
                (column.field().to_arrow(CompatLevel::newest()), column.clone().rechunk_to_arrow(CompatLevel::newest()))
            }
        };
        stored.push(Field { dtype: array.dtype().clone(), ..field.clone() });
        declared.push(field);
        arrays.push(array);
    }
    let stored = ArrowSchema::from_iter(stored);
    let mut types = to_parquet_schema(&stored)?.fields().to_vec();
    for (parquet_type, field) in types.iter_mut().zip(&declared) {
        if let (ParquetType::PrimitiveType(primitive), true) = (parquet_type, is_uuid(&field.dtype)) {
            primitive.logical_type = Some(PrimitiveLogicalType::Uuid);
        }
    }
    let options = WriteOptions {
        statistics: StatisticsOptions::empty(),
        version: Version::V1,
        compression: CompressionOptions::Snappy,
        data_page_size: None,
    };
    let descriptor = SchemaDescriptor::new("root".into(), types.clone());
    let mut writer = FileWriter::new_with_parquet_schema(sink, stored.clone(), descriptor, options);
    if frame.height() > 0 {
        let encodings = get_encodings(&stored);
        let rows = RecordBatchT::try_new(frame.height(), stored.into(), arrays)?;
        writer.write(frame.height() as u64, row_group_iter(rows, encodings, types, options))?;
    }
    let notes = notes.into_iter().map(|(key, value)| KeyValue { key, value: Some(value) });
    writer.end(Some(notes.chain([schema_to_metadata_key(&ArrowSchema::from_iter(declared))]).collect())).map(drop)
}

fn uuids(column: &Column) -> PolarsResult<Box<dyn Array>> {
    let (texts, mut bytes) = (column.str()?, Vec::new());
    for text in texts.iter() {
        let misfit =
            |_| PolarsError::ComputeError(format!("an earlier value of `{}` is no UUID", column.name()).into());
        bytes.extend(text.map(uuid::Uuid::parse_str).transpose().map_err(misfit)?.unwrap_or_default().into_bytes());
    }
    let filled = texts.iter().map(|text| text.is_some()).collect();
    Ok(FixedSizeBinaryArray::try_new(ArrowDataType::FixedSizeBinary(UUID_BYTES), bytes.into(), Some(filled))?.boxed())
}
