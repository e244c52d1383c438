//! Dated copies of the tables, which later audits read as history.
//!
//! Format 1: a folder for each snapshot, holding `snapshot.json` and one Parquet file for each table.
//! Ids and text keep the spelling of the export, and `_snapshot_at` holds the time.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

const FORMAT: u32 = 1;
pub const MANIFEST: &str = "snapshot.json";
pub const TIME_COLUMN: &str = "_snapshot_at";
pub const DEFAULT_FOLDER: &str = "snapshots";

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    format: u32,
    pub taken_at: String,
    pub tables: Vec<StoredTable>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredTable {
    pub name: String,
    pub file: String,
    /// The column that identified a record when it was taken.
    pub id: Option<String>,
    pub rows: usize,
}

impl Manifest {
    pub fn new(taken_at: String, tables: Vec<StoredTable>) -> Self {
        Self { format: FORMAT, taken_at, tables }
    }
}

/// Each snapshot's folder, relative to `base`, with its manifest. They are kept in `folder` there.
pub fn stored(base: &Path, folder: &str) -> Result<Vec<(PathBuf, Manifest)>> {
    let entries = std::fs::read_dir(base.join(folder)).into_iter().flatten().flatten();
    let mut folders: Vec<_> =
        entries.map(|entry| entry.file_name()).filter(|name| !name.to_string_lossy().starts_with('.')).collect();
    folders.sort();
    let mut found = Vec::new();
    for relative in folders.into_iter().map(|name| Path::new(folder).join(name)) {
        let path = base.join(&relative).join(MANIFEST);
        if !path.exists() {
            continue;
        }
        let text = std::fs::read_to_string(&path).map_err(|e| Error::reading(&path, e))?;
        let manifest: serde_json::Value = serde_json::from_str(&text).map_err(|e| Error::reading(&path, e))?;
        if manifest["format"] != FORMAT {
            let problem = format!("it has format {}, and this release reads format {FORMAT}", manifest["format"]);
            return Err(Error::new(path.display(), problem, "upgrade leakcheck"));
        }
        found.push((relative, serde_json::from_value(manifest).map_err(|e| Error::reading(&path, e))?));
    }
    Ok(found)
}

/// Every file of every snapshot.
pub fn files(base: &Path, folder: &str) -> Vec<PathBuf> {
    let of_snapshot = |(folder, manifest): (PathBuf, Manifest)| {
        let names = manifest.tables.into_iter().map(|table| table.file).chain([MANIFEST.into()]);
        names.map(move |name| base.join(&folder).join(name))
    };
    stored(base, folder).unwrap_or_default().into_iter().flat_map(of_snapshot).collect()
}
