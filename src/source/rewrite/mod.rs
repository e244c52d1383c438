//! Writes files again with [`Edits`](super::Edits), each in its own format.

mod delimited;
mod files;
mod memory;
mod parquet;
mod parquet_writer;
mod parts;
mod row;
mod sheet;
mod workbook;
mod xml;

pub use files::copy_file;
pub use parts::Rewritten;
