//! How one file or sheet of a table is stored, which is all that writing it again needs.

use std::ops::RangeInclusive;
use std::sync::Arc;

use encoding_rs::Encoding;

use super::bytes::Bytes;
use super::dataset::PartitionValue;
use super::memory::Table;
use crate::error::{Error, Result};

#[derive(Debug, Clone)]
pub struct StoredPart {
    /// Its file, as the config names it.
    pub file: String,
    pub names: Vec<String>,
    /// Columns that are in the names of its folders, and not in the file.
    pub partition: Vec<PartitionValue>,
    /// Those of `names` that hold lists, structs or maps.
    pub unread: Vec<String>,
    pub form: Form,
}

impl StoredPart {
    /// Its own columns, and then those of the table's partitions.
    pub fn header(&self) -> Vec<String> {
        let listed = self.partition.iter().filter(|value| value.is_listed);
        self.names.iter().chain(listed.map(|value| &value.name)).cloned().collect()
    }

    /// Refuses an unread column, which the setting `key` names.
    pub fn require_read(&self, column: &str, key: &str) -> Result<()> {
        if !self.unread.iter().any(|name| name == column) {
            return Ok(());
        }
        let problem = format!("it holds lists or structs, which are not read, and `{key}` needs it");
        Err(Error::new(format!("{}, column `{column}`", self.file), problem, "export it as one value for each cell"))
    }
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
    /// Within quotes, a backslash escapes the next character, as Spark writes it.
    pub backslash_escapes: bool,
    /// A carriage return ends a line even with no line feed after it.
    pub lone_carriage_returns: bool,
}

impl Dialect {
    pub fn is_unicode(&self) -> bool {
        self.encoding.output_encoding() == encoding_rs::UTF_8
    }
}

#[derive(Debug, Clone)]
pub struct SheetPlace {
    pub name: String,
    /// The sheet's column, from 0, that holds the table's first.
    pub first_column: usize,
    /// Cells that are merged over several rows: the sheet's column, from 0, and the lines.
    pub merges: Vec<(usize, RangeInclusive<usize>)>,
    /// The hidden sheets that were passed over in choosing it.
    pub hidden_others: Vec<String>,
}
