//! The private copy of the user's folder in which the command runs. It is removed when this is dropped.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File, Metadata};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rayon::prelude::*;

use super::inventory::Inventory;
use crate::cancel::checkpoint;
use crate::error::{Error, Result};
use crate::values::in_order;

pub struct Workspace {
    private: tempfile::TempDir,
    /// The user's folder.
    pub original: PathBuf,
    pub copy: PathBuf,
    /// The files that the config describes, relative to the folder and sorted.
    pub exports: Vec<PathBuf>,
    /// The table that the command writes. No copy starts with one, so an old one is never taken for new.
    pub output: PathBuf,
    pub inventory: Inventory,
    /// How each other file stood once it was copied.
    copied: HashMap<PathBuf, Fingerprint>,
}

/// A file's size, and when it was last written.
type Fingerprint = (u64, Option<SystemTime>);

fn fingerprint(metadata: &Metadata) -> Fingerprint {
    (metadata.len(), metadata.modified().ok())
}

impl Workspace {
    pub fn new(original: PathBuf, exports: Vec<PathBuf>, output: PathBuf) -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let private = builder.prefix("leakcheck-").tempdir().map_err(|e| Error::writing(&std::env::temp_dir(), e))?;
        // A write to `..` stays inside the private folder too.
        let copy = private.path().join("copy").join(original.file_name().unwrap_or("folder".as_ref()));
        let mut workspace =
            Self { private, original, copy, exports, output, inventory: Inventory::default(), copied: HashMap::new() };
        workspace.take_inventory(false)?;
        Ok(workspace)
    }

    /// With `whole`, later copies leave nothing out.
    pub fn take_inventory(&mut self, whole: bool) -> Result<()> {
        let private = self.private.path().canonicalize().map_err(|e| Error::reading(self.private.path(), e))?;
        self.inventory = Inventory::of(&self.original, &self.exports, &[self.output.clone(), private], whole)?;
        Ok(())
    }

    /// A path of our own, outside the copy.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.private.path().join(name)
    }

    /// Undoes whatever the last run wrote, so that no run sees another's caches. Files under `staged` are moved in,
    /// in place of the user's.
    pub fn reset(&mut self, staged: &Path) -> Result<()> {
        let folders: HashSet<&PathBuf> = self.inventory.folders.iter().collect();

        let mut walk = walkdir::WalkDir::new(&self.copy).min_depth(1).into_iter();
        while let Some(entry) = walk.next() {
            let Ok(entry) = entry else { continue };
            let (full, path) =
                (entry.path(), entry.path().strip_prefix(&self.copy).unwrap_or(entry.path()).to_path_buf());
            if !entry.file_type().is_dir() {
                if !entry.metadata().is_ok_and(|metadata| self.copied.get(&path) == Some(&fingerprint(&metadata))) {
                    fs::remove_file(full).map_err(|e| Error::writing(full, e))?;
                }
            } else if !folders.contains(&path) {
                walk.skip_current_dir();
                fs::remove_dir_all(full).map_err(|e| Error::writing(full, e))?;
            }
        }
        for folder in self.inventory.folders.iter().map(|folder| self.copy.join(folder)).chain([self.copy.clone()]) {
            fs::create_dir_all(&folder).map_err(|e| Error::writing(&folder, e))?;
        }
        for path in self.install(staged)? {
            self.copied.remove(&path);
        }
        let missing: Vec<&PathBuf> =
            self.inventory.files.iter().filter(|path| !self.copy.join(path).exists()).collect();
        let copied = in_order(missing.par_iter().map(|&path| self.copy_file(path)))?;
        self.copied.extend(missing.into_iter().cloned().zip(copied).filter_map(|(path, copied)| Some((path, copied?))));
        Ok(())
    }

    /// Keeps the file's time, which build tools go by. `None` if the user may not read it.
    fn copy_file(&self, path: &Path) -> Result<Option<Fingerprint>> {
        checkpoint()?;
        let (from, to) = (self.original.join(path), self.copy.join(path));
        let Ok(metadata) = File::open(&from).and_then(|file| file.metadata()) else { return Ok(None) };
        let copy = || {
            fs::copy(&from, &to)?;
            // Some systems set no time on a file that is read-only, and nothing depends on it here.
            let _ = metadata.modified().and_then(|time| File::open(&to)?.set_modified(time));
            to.metadata()
        };
        copy().map(|copied| Some(fingerprint(&copied))).map_err(|e| Error::writing(&to, e))
    }

    /// Moves every file under `staged` to the same place in the copy, and gives those places.
    fn install(&self, staged: &Path) -> Result<Vec<PathBuf>> {
        let mut places = Vec::new();
        for entry in walkdir::WalkDir::new(staged).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
            let place = entry.path().strip_prefix(staged).unwrap_or(entry.path());
            fs::rename(entry.path(), self.copy.join(place)).map_err(|e| Error::writing(&self.copy.join(place), e))?;
            places.push(place.into());
        }
        Ok(places)
    }

    /// Leaves the copy where it is.
    pub fn keep(&mut self) {
        self.private.disable_cleanup(true);
    }
}
