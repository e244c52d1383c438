//! Dated copies of the tables, which later audits read as history.
//!
//! Format 1: a folder for each snapshot, holding `snapshot.json` and one Parquet file for each table.
//! Ids and text keep the spelling of the export, and `_snapshot_at` holds the time.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::config::{Config, HistorySettings, TableSettings};
use crate::error::{Error, Result};
use crate::read::{Role, Source};
use crate::render::table::{Content, Table};
use crate::table::Kind;
use crate::time::{Instant, naive};
use crate::{names, output};

const FORMAT: u32 = 1;
pub const MANIFEST: &str = "snapshot.json";
const TIME_COLUMN: &str = "_snapshot_at";
const DEFAULT_FOLDER: &str = "snapshots";

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: u32,
    taken_at: String,
    tables: Vec<StoredTable>,
}

#[derive(Serialize, Deserialize)]
struct StoredTable {
    name: String,
    file: String,
    /// The column that identified a record when it was taken.
    id: Option<String>,
    rows: usize,
}

/// What `snapshot` stored.
#[derive(Debug)]
pub struct Stored {
    /// The new snapshot's folder.
    pub folder: PathBuf,
    /// Each table's name and rows, and whether it has the `id` that history needs.
    pub tables: Vec<(String, usize, bool)>,
}

fn folder(config: &Config) -> &str {
    config.settings.snapshots.as_deref().unwrap_or(DEFAULT_FOLDER)
}

/// Stores every table as it is exported now, dated `at`.
pub fn take(config: &Config, at: Instant) -> Result<Stored> {
    let root = config.folder().join(folder(config));
    let target = root.join(naive(at).format("%Y-%m-%dT%H%M%SZ").to_string());
    if target.exists() {
        return Err(Error::new(
            target.display(),
            "a snapshot with this time already exists",
            "keep it: snapshots are never replaced",
        ));
    }
    let failed = |e: std::io::Error| Error::writing(&target, e);
    std::fs::create_dir_all(&root).map_err(failed)?;
    // Built under a hidden name and renamed, so that an interrupted run leaves no half snapshot.
    let draft = tempfile::Builder::new().prefix(".draft").tempdir_in(&root).map_err(failed)?;
    let taken_at = naive(at).format("%Y-%m-%dT%H:%M:%S%.fZ").to_string();
    let mut tables = Vec::new();
    for (number, (name, settings)) in config.settings.tables.iter().enumerate() {
        let is_plain = name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_');
        let file = if is_plain { format!("{name}.parquet") } else { format!("table-{number}.parquet") };
        let (id, rows) = store(config, name, settings, &taken_at, &draft.path().join(&file))?;
        tables.push(StoredTable { name: name.clone(), file, id, rows });
    }
    let summary = tables.iter().map(|table| (table.name.clone(), table.rows, table.id.is_some())).collect();
    let manifest = serde_json::to_string_pretty(&Manifest { format: FORMAT, taken_at, tables })
        .map_err(|e| Error::writing(&target, e))?;
    output::write_text(&draft.path().join(MANIFEST), &manifest)?;
    // Renaming onto a folder that has appeared meanwhile fails, as it is not empty.
    std::fs::rename(draft.path(), &target).map_err(failed)?;
    Ok(Stored { folder: target, tables: summary })
}

fn store(
    config: &Config,
    name: &str,
    settings: &TableSettings,
    taken_at: &str,
    path: &Path,
) -> Result<(Option<String>, usize)> {
    let mut source = Source::open(&config.locate(&settings.file, &settings.sheet), &config.locale)?;
    let id = source.want_if(settings.id.as_ref(), Role::Text, &format!("tables.{name}.id"))?;
    let is_kept = |column: &&String| {
        *column != TIME_COLUMN && !settings.ignore.iter().any(|i| names::fold(i) == names::fold(column))
    };
    let header: Vec<String> = source.names().iter().filter(is_kept).cloned().collect();
    let slots: Vec<_> = header.iter().map(|column| source.want_exactly(column, Role::Text)).collect();
    let frame = source.read()?;
    id.map(|id| frame.keys(id)).transpose()?;
    let mut columns = vec![(TIME_COLUMN.to_string(), Content::Text(vec![taken_at; frame.rows()]))];
    for (column, &slot) in header.into_iter().zip(&slots) {
        let (texts, values) = (frame.text(slot), frame.values(slot)?.into_owned());
        // Dates and formatted numbers are stored as read today, so that they never depend on later settings.
        let is_plain = matches!(values.kind, Kind::Number)
            && texts.texts.iter().skip(1).all(|text| text.bytes().all(|b| b.is_ascii_digit()));
        let keeps_text = Some(slot) == id || is_plain || matches!(values.kind, Kind::Text(_) | Kind::Boolean);
        let as_text = || Content::Text((0..frame.rows()).map(|row| texts.get(row)).collect());
        columns.push((column, if keeps_text { as_text() } else { Content::Typed(values) }));
    }
    Table { rows: frame.rows(), columns }.save(path)?;
    Ok((id.map(|id| frame.name(id).into()), frame.rows()))
}

/// Each snapshot's folder, relative to the config, with its manifest.
fn stored(config: &Config) -> Result<Vec<(PathBuf, Manifest)>> {
    let entries = std::fs::read_dir(config.folder().join(folder(config))).into_iter().flatten().flatten();
    let mut folders: Vec<_> =
        entries.map(|entry| entry.file_name()).filter(|name| !name.to_string_lossy().starts_with('.')).collect();
    folders.sort();
    let mut found = Vec::new();
    for relative in folders.into_iter().map(|name| Path::new(folder(config)).join(name)) {
        let path = config.folder().join(&relative).join(MANIFEST);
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

/// The stored snapshots of one table, as histories of it.
pub fn histories(config: &Config, name: &str, settings: &TableSettings) -> Result<Vec<HistorySettings>> {
    let Some(current_id) = &settings.id else { return Ok(Vec::new()) };
    let of_snapshot = |(folder, manifest): (PathBuf, Manifest)| {
        let table = manifest.tables.into_iter().find(|table| table.name == name)?;
        let file = folder.join(table.file).to_string_lossy().into();
        let id = table.id.unwrap_or_else(|| current_id.clone());
        Some(HistorySettings { file, id, at: TIME_COLUMN.into(), snapshots: true, ..HistorySettings::default() })
    };
    Ok(stored(config)?.into_iter().filter_map(of_snapshot).collect())
}

/// Every file of every snapshot.
pub fn files(config: &Config) -> Vec<PathBuf> {
    let of_snapshot = |(folder, manifest): (PathBuf, Manifest)| {
        let names = manifest.tables.into_iter().map(|table| table.file).chain([MANIFEST.into()]);
        names.map(move |name| config.folder().join(&folder).join(name))
    };
    stored(config).unwrap_or_default().into_iter().flat_map(of_snapshot).collect()
}
