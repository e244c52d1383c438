//! Edits the tables that were given in memory.

use indexmap::IndexMap;

use crate::error::Result;
use crate::source::edits::{Edits, PartEdits};
use crate::source::memory::Table;
use crate::source::stored::Form;

/// Each of those among `tables`, by its name. Files are passed over.
pub fn edit_in_memory(tables: &[Edits]) -> Result<Vec<(String, Table)>> {
    let mut merged: IndexMap<&String, (&Table, PartEdits)> = IndexMap::new();
    for edits in tables.iter().flat_map(Edits::by_part) {
        let Form::Memory(table) = &edits.part.form else { continue };
        match merged.get_mut(&edits.part.file) {
            Some(same) => same.1.merge(edits),
            None => drop(merged.insert(&edits.part.file, (table, edits))),
        }
    }
    merged
        .into_iter()
        .map(|(name, (table, edits))| Ok((name.clone(), super::parquet::edit(&table.frame()?, &edits)?.into())))
        .collect()
}
