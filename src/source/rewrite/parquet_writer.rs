//! Writes an edited table as Parquet, with what a pipeline's reader needs to see the same types as before.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use polars::io::parquet::write::{KeyValueMetadata, get_encodings};
use polars::prelude::{Column, CompatLevel, DataFrame, ParquetWriter, PolarsError, PolarsResult};
use polars_arrow::array::{Array, FixedSizeBinaryArray};
use polars_arrow::datatypes::{ArrowDataType, ArrowSchema, Field, Metadata};
use polars_arrow::io::ipc::write::{default_ipc_fields, schema_to_bytes};

use crate::source::arrow::is_uuid;
use crate::source::parquet::ParquetFile;
use crate::source::write_parquet::{Stored, write_arrays};

/// Under this key pandas notes its index and its nullable types.
const PANDAS: &str = "pandas";
const ARROW_SCHEMA: &str = "ARROW:schema";
const IPC_CONTINUATION: [u8; 4] = [0xff; 4];
const UUID_BYTES: usize = 16;

pub fn write_like(original: &ParquetFile, mut frame: DataFrame, sink: impl Write) -> PolarsResult<()> {
    let notes = notes(original, &frame);
    if !original.fields.iter().any(|field| is_uuid(&field.dtype)) {
        let writer = ParquetWriter::new(sink).with_key_value_metadata(Some(KeyValueMetadata::from_static(notes)));
        return writer.finish(&mut frame).map(drop);
    }
    let stored = |(column, own): (&Column, &Field)| {
        let (field, array) = match is_uuid(&own.dtype) {
            true => (own.clone(), uuids(column)?),
            false => {
                (column.field().to_arrow(CompatLevel::newest()), column.clone().rechunk_to_arrow(CompatLevel::newest()))
            }
        };
        let encodings = get_encodings(&ArrowSchema::from_iter([field.with_dtype(array.dtype().clone())]))[0].clone();
        Ok(Stored { field, array, encodings })
    };
    let columns: Vec<Stored> = frame.columns().iter().zip(&original.fields).map(stored).collect::<PolarsResult<_>>()?;
    write_arrays(&columns, frame.height(), notes, sink)
}

/// The Arrow schema with pandas' note inside it, which is the only place where pyarrow looks for that note.
fn notes(original: &ParquetFile, frame: &DataFrame) -> Vec<(String, String)> {
    let declared = |(column, own): (&Column, &Field)| match column.dtype() {
        _ if is_uuid(&own.dtype) => own.clone(),
        // pyarrow cannot read string views within lists.
        dtype if dtype.is_nested() => column.field().to_arrow(CompatLevel::oldest()),
        _ => column.field().to_arrow(CompatLevel::newest()),
    };
    let schema = ArrowSchema::from_iter(frame.columns().iter().zip(&original.fields).map(declared));
    let pandas: Metadata = original.note(PANDAS).map(|note| (PANDAS.into(), note.into())).into_iter().collect();
    let message = schema_to_bytes(&schema, &default_ipc_fields(schema.iter_values()), Some(&pandas));
    let framed = [&IPC_CONTINUATION[..], &(message.len() as u32).to_le_bytes(), &message].concat();
    let pandas = pandas.iter().map(|(key, note)| (key.to_string(), note.to_string()));
    pandas.chain([(ARROW_SCHEMA.into(), BASE64_STANDARD.encode(framed))]).collect()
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
