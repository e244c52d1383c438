//! Which files of the user's folder go into the copy.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::cancel::checkpoint;
use crate::error::Result;

/// Other files than the exports are copied, smallest first, up to this many bytes ...
const BYTES_COPIED: u64 = 256 << 20;
/// ... and this many files.
const FILES_COPIED: usize = 20_000;
/// Folders that tools keep for themselves.
const TOOL_FOLDERS: [&str; 5] = [".git", ".hg", ".svn", "node_modules", "__pycache__"];
/// Files that mark a virtual environment, a conda one, and a build cache.
const TOOL_MARKERS: [&str; 3] = ["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"];

/// Paths are relative to the folder.
#[derive(Default)]
pub struct Inventory {
    pub folders: Vec<PathBuf>,
    pub files: Vec<PathBuf>,
    /// Tools' folders, and patterns for groups of files that would take long to copy.
    pub left_out: Vec<PathBuf>,
}

impl Inventory {
    /// All but `skipped`. Unless `whole`, what is large or belongs to tools is left out, apart from the `exports`.
    ///
    /// Links are followed, because a link in the copy would let a write reach the original.
    pub fn of(folder: &Path, exports: &[PathBuf], skipped: &[PathBuf], whole: bool) -> Result<Self> {
        let mut inventory = Self::default();
        // Files of one kind in one folder go together, so that a pattern never matches half of its files.
        let mut groups: BTreeMap<(PathBuf, Option<OsString>), (u64, Vec<PathBuf>)> = BTreeMap::new();
        let mut walk = walkdir::WalkDir::new(folder).min_depth(1).follow_links(true).into_iter();
        while let Some(entry) = walk.next() {
            checkpoint()?;
            // The command could not read what cannot be listed, either.
            let Ok(entry) = entry else { continue };
            let path = entry.path().strip_prefix(folder).unwrap_or(entry.path()).to_path_buf();
            if entry.file_type().is_dir() {
                let is_skipped = skipped.iter().any(|skipped| skipped == entry.path() || *skipped == path);
                if is_skipped || (!whole && belongs_to_a_tool(entry.path())) {
                    walk.skip_current_dir();
                    inventory.left_out.extend((!is_skipped).then_some(path));
                } else {
                    inventory.folders.push(path);
                }
            } else if entry.file_type().is_file() && !skipped.contains(&path) && exports.binary_search(&path).is_err() {
                let group = groups.entry((path.with_file_name(""), path.extension().map(Into::into))).or_default();
                group.0 += entry.metadata().map_or(0, |metadata| metadata.len());
                group.1.push(path);
            }
        }
        let mut groups: Vec<(u64, Vec<PathBuf>)> = groups.into_values().collect();
        groups
            .sort_by_key(|(bytes, files)| (bytes / BYTES_COPIED.div_ceil(FILES_COPIED as u64)).max(files.len() as u64));
        let mut copied = 0;
        for (bytes, files) in groups {
            if whole || (copied + bytes <= BYTES_COPIED && inventory.files.len() + files.len() <= FILES_COPIED) {
                copied += bytes;
                inventory.files.extend(files);
            } else if let [only] = files.as_slice() {
                inventory.left_out.push(only.clone());
            } else {
                inventory
                    .left_out
                    .push(files[0].with_file_name("*").with_extension(files[0].extension().unwrap_or_default()));
            }
        }
        inventory.files.extend_from_slice(exports);
        inventory.folders.extend(exports.iter().flat_map(|file| file.ancestors().skip(1)).map(PathBuf::from));
        inventory.files.sort();
        inventory.left_out.sort();
        Ok(inventory)
    }
}

fn belongs_to_a_tool(folder: &Path) -> bool {
    TOOL_FOLDERS.iter().any(|name| folder.ends_with(name))
        || TOOL_MARKERS.iter().any(|marker| folder.join(marker).exists())
}
