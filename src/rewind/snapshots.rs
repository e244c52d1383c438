//! Stored snapshots, each of which is in a copy whole or not at all.

use crate::config::Config;
use crate::error::Result;
use crate::source::snapshot;
use crate::values::{Instant, NEVER};

pub struct StoredSnapshot {
    pub taken_at: Instant,
    /// Its tables and its manifest, relative to the config.
    pub files: Vec<String>,
}

pub fn stored(config: &Config) -> Result<Vec<StoredSnapshot>> {
    let mut snapshots = Vec::new();
    for (folder, manifest) in snapshot::stored(config.folder(), config.snapshot_folder())? {
        let names = manifest.tables.iter().map(|table| table.file.as_str()).chain([snapshot::MANIFEST]);
        snapshots.push(StoredSnapshot {
            taken_at: config.time(&manifest.taken_at, "snapshots").unwrap_or(NEVER),
            files: names.map(|name| folder.join(name).to_string_lossy().into()).collect(),
        });
    }
    Ok(snapshots)
}
