//! Edits the tables that were given in memory.

use super::parts::Rewritten;
use crate::error::Result;
use crate::source::memory::Table;
use crate::source::stored::Form;

impl Rewritten<'_> {
    /// The tables that are in memory, each by its name. Files are passed over.
    pub fn tables(&self) -> Result<Vec<(String, Table)>> {
        let mut tables = Vec::new();
        for rows in self.parts.values() {
            if let Form::Memory(table) = &rows.part.form {
                tables.push((rows.part.file.clone(), super::parquet::edit(&table.frame()?, rows)?.into()));
            }
        }
        Ok(tables)
    }
}
