//! The files of the user's folder, and which of them a copy does without.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::cancel::checkpoint;
use crate::error::Result;

/// Other files than the exports are copied, smallest first, up to this many bytes.
const BYTES_COPIED: u64 = 256 << 20;
/// Folders that tools keep for themselves.
const TOOL_FOLDERS: [&str; 5] = [".git", ".hg", ".svn", "node_modules", "__pycache__"];
/// Files that mark a virtual environment, a conda one, and a build cache.
const TOOL_MARKERS: [&str; 3] = ["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"];

/// A file's size, and when it was last written.
pub type Fingerprint = (u64, Option<SystemTime>);

pub fn fingerprint(metadata: &Metadata) -> Fingerprint {
    (metadata.len(), metadata.modified().ok())
}

/// Paths are relative to the folder.
#[derive(Default)]
pub struct Inventory {
    pub folders: Vec<PathBuf>,
    pub files: BTreeMap<PathBuf, Fingerprint>,
    /// Some tool's folder was passed over.
    pub lacks_tools: bool,
}

impl Inventory {
    /// All but what is under `private`, and but tools' folders, unless `with_tools` or they hold some of the `exports`.
    ///
    /// Links are followed, because a link in the copy would let a write reach the original.
    pub fn of(folder: &Path, exports: &BTreeSet<PathBuf>, private: &Path, with_tools: bool) -> Result<Self> {
        let (mut inventory, private) = (Self::default(), private.canonicalize().unwrap_or(private.into()));
        let mut walk = walkdir::WalkDir::new(folder).min_depth(1).follow_links(true).into_iter();
        while let Some(entry) = walk.next() {
            checkpoint()?;
            // The command could not read what cannot be listed, either.
            let Ok(entry) = entry else { continue };
            let path = entry.path().strip_prefix(folder).unwrap_or(entry.path()).to_path_buf();
            if entry.file_type().is_file() {
                inventory.files.extend(entry.metadata().ok().map(|metadata| (path, fingerprint(&metadata))));
            } else if entry.path() == private {
                walk.skip_current_dir();
            } else if !entry.file_type().is_dir() {
                continue;
            } else if with_tools
                || !belongs_to_a_tool(entry.path())
                || exports.iter().any(|file| file.starts_with(&path))
            {
                inventory.folders.push(path);
            } else {
                inventory.lacks_tools = true;
                walk.skip_current_dir();
            }
        }
        Ok(inventory)
    }

    /// The files that would take long to copy, in groups: a pipeline that reads one part of a table reads them all.
    pub fn large(&self, exports: &BTreeSet<PathBuf>) -> Vec<Vec<PathBuf>> {
        let mut groups: BTreeMap<_, (u64, Vec<PathBuf>)> = BTreeMap::new();
        for (path, (bytes, _)) in self.files.iter().filter(|(path, _)| !exports.contains(*path)) {
            let group = groups.entry((path.parent(), path.extension())).or_default();
            group.0 += bytes;
            group.1.push(path.clone());
        }
        let (mut groups, mut copied) = (Vec::from_iter(groups.into_values()), 0);
        groups.sort();
        groups.retain(|(bytes, _)| {
            copied += bytes;
            copied > BYTES_COPIED
        });
        groups.into_iter().map(|(_, files)| files).collect()
    }
}

fn belongs_to_a_tool(folder: &Path) -> bool {
    TOOL_FOLDERS.iter().any(|name| folder.ends_with(name))
        || TOOL_MARKERS.iter().any(|marker| folder.join(marker).exists())
}
