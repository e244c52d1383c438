//! Decodes a Parquet file, a column and a row group at a time.
//!
//! polars' own reader fails on UUIDs and intervals, and panics on threads of its own, where that cannot be hushed.

use std::io::{Cursor, Read, Seek, SeekFrom};
use std::sync::Arc;

use polars::prelude::{Column, DataFrame, PolarsError, PolarsResult};
use polars_arrow::array::{Array, new_empty_array};
use polars_arrow::datatypes::{ArrowDataType, ExtensionType, Field, IntervalUnit};
use polars_parquet::parquet::schema::types::PrimitiveConvertedType::{TimestampMicros, TimestampMillis};
use polars_parquet::read::{
    BasicDecompressor, ColumnChunkMetadata, FileMetadata, PageReader, PhysicalType, PrimitiveLogicalType,
    RowGroupMetadata, column_iter_to_arrays, infer_schema, read_metadata,
};
use polars_parquet::write::{KeyValue, ParquetType};
use rayon::prelude::*;

use super::bytes::Bytes;
use super::column::Builder;
use super::{arrow, panics, typed};
use crate::cancel::checkpoint;
use crate::error::{Error, Result};
use crate::limits;
use crate::values::{in_order, text};

pub struct ParquetFile {
    bytes: Arc<Bytes>,
    metadata: FileMetadata,
    pub fields: Vec<Field>,
}

fn guarded<T>(bytes: &Bytes, read: impl FnOnce() -> PolarsResult<T>) -> Result<T> {
    match panics::caught(read) {
        Some(outcome) => outcome.map_err(|e| Error::reading(&bytes.path, e)),
        None => Err(Error::reading(&bytes.path, "damaged Parquet")),
    }
}

fn damaged() -> PolarsError {
    PolarsError::ComputeError("damaged Parquet: its data is not the size that it declares".into())
}

impl ParquetFile {
    pub fn open(bytes: &Arc<Bytes>) -> Result<Self> {
        let mut reader = bytes.reader()?;
        let file = guarded(bytes, || {
            let metadata = read_metadata(&mut reader)?;
            let fields =
                infer_schema(&metadata)?.into_iter_values().map(|field| as_declared(field, &metadata)).collect();
            let rows = metadata.row_groups.iter().try_fold(0, |rows: usize, group| rows.checked_add(group.num_rows()));
            if rows != Some(metadata.num_rows) {
                return Err(damaged());
            }
            Ok(Self { bytes: bytes.clone(), metadata, fields })
        })?;
        file.refuse_oversized()?;
        Ok(file)
    }

    /// A few bytes can stand for billions of equal cells, which would each take memory here.
    fn refuse_oversized(&self) -> Result<()> {
        let (size, rows) = (self.bytes.size, self.rows() as u64);
        let chunks = self.metadata.row_groups.iter().flat_map(|group| group.parquet_columns());
        let unpacked = chunks.map(|chunk| chunk.uncompressed_size().unsigned_abs()).fold(0, u64::saturating_add);
        if rows <= (size * limits::PARQUET_ROWS_PER_BYTE).max(limits::PARQUET_ROWS_FLOOR)
            && rows.saturating_mul(self.fields.len() as u64) <= limits::unpacked(size)
            && unpacked <= limits::unpacked(size) * limits::PARQUET_PAGE_FACTOR
        {
            return Ok(());
        }
        let (rows, size) = (text::counted(self.rows(), "row"), text::counted(size as usize, "byte"));
        let problem = format!("its {rows} unpack to more than the limit for a file of {size}");
        Err(Error::new(self.bytes.path.display(), problem, "if it is a real export, save it as CSV"))
    }

    pub fn rows(&self) -> usize {
        self.metadata.num_rows
    }

    /// All that its writer noted beside the data.
    pub fn notes(&self) -> Vec<KeyValue> {
        self.metadata.key_value_metadata().clone().unwrap_or_default()
    }

    /// Each column's type in Parquet's own terms.
    pub fn declared_types(&self) -> &[ParquetType] {
        self.metadata.schema().fields()
    }

    /// Feeds each builder its column, if it is given one.
    pub fn read(&self, columns: &[Option<usize>], builders: &mut [Builder]) -> Result<()> {
        let read_column = |(builder, column): (&mut Builder, &Option<usize>)| {
            let Some(column) = *column else { return Ok(()) };
            let field = &without_dictionary(&self.fields[column]);
            self.each_piece(field, |piece| typed::feed_array(field, piece, builder))
        };
        in_order(builders.par_iter_mut().zip(columns).map(read_column)).map(drop)
    }

    /// The whole table.
    pub fn load(&self) -> Result<DataFrame> {
        let load_column = |field: &Field| {
            let mut whole: Option<Column> = None;
            self.each_piece(field, |piece| {
                let piece = arrow::column(field, piece)?;
                whole.get_or_insert_with(|| piece.clear()).append(&piece).map(drop)
            })?;
            whole
                .map_or_else(|| guarded(&self.bytes, || arrow::column(field, new_empty_array(decoded_type(field)))), Ok)
        };
        let columns = in_order(self.fields.par_iter().map(load_column))?;
        guarded(&self.bytes, || DataFrame::new(self.rows(), columns))
    }

    fn each_piece(&self, field: &Field, mut take: impl FnMut(Box<dyn Array>) -> PolarsResult<()>) -> Result<()> {
        for group in self.metadata.row_groups.iter().filter(|group| group.num_rows() > 0) {
            checkpoint()?;
            let reader = self.bytes.reader()?;
            guarded(&self.bytes, || self.decode(reader, group, field)?.into_iter().try_for_each(&mut take))?;
        }
        Ok(())
    }

    fn decode(
        &self,
        mut reader: impl Read + Seek,
        group: &RowGroupMetadata,
        field: &Field,
    ) -> PolarsResult<Vec<Box<dyn Array>>> {
        let chunks: Vec<&ColumnChunkMetadata> =
            group.columns_under_root_iter(&field.name).ok_or_else(damaged)?.collect();
        let mut pages = Vec::new();
        for chunk in &chunks {
            let range = chunk.byte_range();
            let is_flat = chunk.descriptor().descriptor.max_rep_level == 0;
            if range.start > range.end
                || range.end > self.bytes.size
                || (is_flat && chunk.num_values() != group.num_rows() as i64)
            {
                return Err(damaged());
            }
            let mut packed = vec![0; (range.end - range.start) as usize];
            reader.seek(SeekFrom::Start(range.start))?;
            reader.read_exact(&mut packed)?;
            let (largest_page, packed) = (packed.len(), polars_buffer::Buffer::from(packed));
            pages.push(BasicDecompressor::new(
                PageReader::new(Cursor::new(packed), chunk, Vec::new(), largest_page),
                Vec::new(),
            ));
        }
        let types = chunks.iter().map(|chunk| &chunk.descriptor().descriptor.primitive_type).collect();
        let (arrays, _) = column_iter_to_arrays(pages, types, field.with_dtype(decoded_type(field)), None)?;
        if arrays.iter().map(|array| array.len()).sum::<usize>() != group.num_rows() {
            return Err(damaged());
        }
        Ok(arrays)
    }
}

/// `field` with what Parquet's own schema says of it, and polars overlooks.
fn as_declared(field: Field, metadata: &FileMetadata) -> Field {
    let own = metadata.schema().columns().iter().find(|column| *column.path_in_schema == [field.name.clone()]);
    let Some(declared) = own.map(|column| &column.descriptor.primitive_type) else { return field };
    // Spark and Impala write UTC instants as INT96, and older writers with no logical type.
    let is_utc = declared.physical_type == PhysicalType::Int96
        || matches!((declared.logical_type, declared.converted_type), (None, Some(TimestampMillis | TimestampMicros)));
    let dtype = match field.dtype.clone() {
        ArrowDataType::Timestamp(unit, None) if is_utc => ArrowDataType::Timestamp(unit, Some("UTC".into())),
        inner @ ArrowDataType::FixedSizeBinary(_) if declared.logical_type == Some(PrimitiveLogicalType::Uuid) => {
            ArrowDataType::Extension(Box::new(ExtensionType { name: arrow::UUID.into(), inner, metadata: None }))
        }
        other => other,
    };
    Field { dtype, ..field }
}

/// The decoder is several times slower to make categories than their text.
fn without_dictionary(field: &Field) -> Field {
    match &field.dtype {
        ArrowDataType::Dictionary(_, labels, _) if arrow::is_text(labels) => {
            Field::new(field.name.clone(), ArrowDataType::Utf8View, field.is_nullable)
        }
        _ => field.clone(),
    }
}

/// The type to ask the decoder for.
fn decoded_type(field: &Field) -> ArrowDataType {
    const INTERVAL_BYTES: usize = 12;
    match field.dtype.to_storage() {
        // The decoder's own intervals lose their blanks.
        ArrowDataType::Interval(IntervalUnit::MonthDayMillis) => ArrowDataType::FixedSizeBinary(INTERVAL_BYTES),
        stored => stored.clone(),
    }
}

/// Whether its cells are lists, structs or maps, which are not read.
pub fn is_nested(field: &Field) -> bool {
    use ArrowDataType::{FixedSizeList, LargeList, List, Map, Struct};
    matches!(field.dtype.to_storage(), List(_) | LargeList(_) | FixedSizeList(..) | Struct(_) | Map(..))
}
