//! A folder of part files as one table, as Spark, Hive, Athena and loaders write it.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use walkdir::{DirEntry, WalkDir};

use crate::error::{Error, Result};

/// Hive's name for the partition of blank values.
const BLANK_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

/// A column whose value is in the name of a folder, as in `year=2024`.
#[derive(Debug, Clone)]
pub struct PartitionValue {
    pub name: String,
    pub value: String,
    /// The folder is within the table. One that the user's own path names gives a column only if it is asked for.
    pub is_listed: bool,
}

/// Whether a file's name is that of a table which can be read.
pub fn is_table_file(path: &Path) -> bool {
    const EXTENSIONS: [&str; 12] =
        ["csv", "tsv", "txt", "gz", "parquet", "pq", "xlsx", "xlsm", "xlsb", "xls", "ods", "psv"];
    path.extension().is_some_and(|extension| EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

/// The parts under `folder`, sorted. Only what is known to be no part is left out, so that no rows go missing unseen.
pub fn part_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let refuse = |problem, fix| Err(Error::new(folder.display(), problem, fix));
    refuse_table_format(folder)?;
    if folder.join("_temporary").exists() && !folder.join("_SUCCESS").exists() {
        return refuse("the job that writes it has not finished", "wait for it, or run it again");
    }
    let mut parts = Vec::new();
    let entries = WalkDir::new(folder).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
    for entry in entries.filter_entry(|entry| !is_bookkeeping(entry)) {
        let entry = entry.map_err(|e| Error::reading(folder, e))?;
        if entry.file_type().is_dir() {
            refuse_table_format(entry.path())?;
        }
        // Spark leaves an empty file for a part with no rows.
        if entry.file_type().is_file() && entry.metadata().map_err(|e| Error::reading(entry.path(), e))?.len() > 0 {
            parts.push(entry.into_path());
        }
    }
    if parts.is_empty() {
        refuse("the folder holds no part of a table", "name a file, or a folder of part files")
    } else {
        Ok(parts)
    }
}

/// Refuses the folder of a table whose log says which of its files count.
pub fn refuse_table_format(folder: &Path) -> Result<()> {
    let has_log = ["_delta_log", ".hoodie", "metadata/version-hint.text"].iter().any(|log| folder.join(log).exists());
    let is_iceberg = ["metadata", "data"].iter().all(|half| folder.join(half).is_dir());
    let problem = "it is a Delta, Hudi or Iceberg table, whose files also hold rows that were replaced or deleted";
    if has_log || is_iceberg {
        Err(Error::new(folder.display(), problem, "export the table as plain Parquet"))
    } else {
        Ok(())
    }
}

fn is_bookkeeping(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy().to_lowercase();
    let is_partition = entry.file_type().is_dir() && name.contains('=');
    let is_note = ["manifest", "manifest.json", ".crc", ".md", ".metadata", "_$folder$", "thumbs.db", "desktop.ini"];
    !is_partition
        && (name.starts_with(['.', '_', '~'])
            || name.starts_with("readme")
            || is_note.iter().any(|end| name.ends_with(end)))
}

/// The partitions in the path of `file`, which is one of those that `given` stands for.
pub fn partition_of(file: &str, given: &str) -> Vec<PartitionValue> {
    let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().trim().to_string();
    let of_folder = |folder: &Path| {
        let (name, value) = folder.file_name()?.to_str()?.split_once('=').filter(|(name, _)| !name.is_empty())?;
        let value = if value == BLANK_PARTITION { String::new() } else { decoded(value) };
        Some(PartitionValue { name: decoded(name), value, is_listed: !Path::new(given).starts_with(folder) })
    };
    let mut partition: Vec<PartitionValue> = Vec::new();
    for value in Path::new(file).ancestors().skip(1).filter_map(of_folder) {
        if partition.iter().all(|inner| inner.name != value.name) {
            partition.insert(0, value);
        }
    }
    partition
}
