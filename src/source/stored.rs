//! How one file or sheet of a table is stored, which is all that writing it again needs.

use std::sync::Arc;

use encoding_rs::Encoding;

use super::bytes::Bytes;
use super::memory::Table;

#[derive(Debug, Clone)]
pub struct StoredPart {
    /// Its file, as the config names it.
    pub file: String,
    pub names: Vec<String>,
    pub form: Form,
}

#[derive(Debug, Clone)]
pub enum Form {
    Delimited(Arc<Bytes>, Dialect),
    Sheet(Arc<Bytes>, SheetPlace),
    Parquet(Arc<Bytes>),
    Memory(Table),
}

#[derive(Debug, Clone, Copy)]
pub struct Dialect {
    pub is_gzip: bool,
    pub encoding: &'static Encoding,
    pub delimiter: u8,
    /// A carriage return ends a line even with no line feed after it.
    pub lone_carriage_returns: bool,
}

#[derive(Debug, Clone)]
pub struct SheetPlace {
    pub name: String,
    /// The sheet's column, from 0, that holds the table's first.
    pub first_column: usize,
}
