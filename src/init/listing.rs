//! Lists a folder: what may hold a table, and why each other file is not read.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::source::{is_table_file, snapshot};
use crate::values::{Stamp, text};

const DEEPEST_FOLDER: usize = 2;

#[derive(Default)]
pub struct Listing {
    /// Files, and folders of part files, relative to the folder and in order.
    pub tables: Vec<PathBuf>,
    pub remarks: Vec<String>,
}

/// Whether a folder is one table in parts, as Spark and Hive write it.
fn is_partitioned(folder: &Path) -> bool {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let named = entries.map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path().is_dir()));
    let mut listed = named.filter(|(name, _)| !name.starts_with(['.', '_'])).peekable();
    let is_part = |name: &str| {
        let number = ["part-", "part.", "part_", "data_"].iter().find_map(|start| name.strip_prefix(start));
        number.is_some_and(|number| {
            number.starts_with(|c: char| c.is_ascii_digit())
                && Stamp::find_in(name).is_none_or(|_| name.starts_with("part"))
        })
    };
    listed.peek().is_some()
        && listed.all(|(name, is_folder)| if is_folder { name.contains('=') } else { is_part(&name) })
}

/// `set_aside` are files that have a place already.
pub fn list(folder: &Path, set_aside: &[&str]) -> Result<Listing> {
    // `snapshot`'s own folders are picked up without being listed.
    let is_listed = |entry: &walkdir::DirEntry| {
        !entry.file_name().to_string_lossy().starts_with(['.', '~']) && !entry.path().join(snapshot::MANIFEST).exists()
    };
    let walk = walkdir::WalkDir::new(folder).min_depth(1).follow_links(true).sort_by_file_name();
    let mut walk = walk.into_iter().filter_entry(is_listed);
    let (mut listing, mut others, mut deep) = (Listing::default(), Vec::new(), Vec::new());
    while let Some(entry) = walk.next() {
        let entry = match entry {
            Ok(entry) => entry,
            // A link that leads nowhere, or round in a circle, holds no table.
            Err(error) if error.path().is_some_and(Path::is_symlink) => continue,
            Err(error) => return Err(Error::reading(folder, error)),
        };
        let path = entry.path().strip_prefix(folder).unwrap_or(entry.path());
        let is_set_aside = set_aside.iter().any(|other| path == Path::new(other));
        match entry.file_type().is_dir() {
            true if is_set_aside => walk.skip_current_dir(),
            true if is_partitioned(entry.path()) => {
                listing.tables.push(path.into());
                walk.skip_current_dir();
            }
            true if entry.depth() > DEEPEST_FOLDER => {
                deep.push(path.display().to_string());
                walk.skip_current_dir();
            }
            false if is_set_aside => {}
            false if entry.file_type().is_file() && is_table_file(path) => listing.tables.push(path.into()),
            false => others.push(path.display().to_string()),
            true => {}
        }
    }
    let remarks = [(others, "only CSV, Parquet and workbooks are"), (deep, "folders so deep are not searched")];
    let remarks = remarks.into_iter().filter(|(paths, _)| !paths.is_empty());
    listing.remarks = remarks.map(|(paths, why)| format!("Not read, as {why}: {}.", text::list(&paths, 12))).collect();
    Ok(listing)
}
