//! Makes a fresh copy of the user's folder for each run, and sees what the run read and wrote.
//!
//! A copied file gets a time of last access long ago, which the system moves when it is read.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, FileTimes};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, SystemTime};

use super::inventory::{Fingerprint, Inventory, fingerprint};
use super::private::{Private, remove};
use crate::cancel::checkpoint;
use crate::error::{Error, Result};

/// What a large file holds until the command is seen to read it.
const PLACEHOLDER: &str = "leakcheck left this large file out of its copy.\n";
/// A time that every file system can hold.
const LONG_AGO: Duration = Duration::from_secs(1_000_000_000);

pub struct Workspace {
    pub private: Private,
    /// The user's folder. The paths below are relative to it.
    pub original: PathBuf,
    /// The files that the config describes.
    pub exports: BTreeSet<PathBuf>,
    /// The table that the command writes. No copy starts with one, so an old one is never taken for new.
    pub output: PathBuf,
    pub inventory: Inventory,
    /// The files that are copied as placeholders, in groups.
    pub large: Vec<Vec<PathBuf>>,
    sees_reads: bool,
    runs: AtomicUsize,
}

/// One run's own folder, which goes when this is dropped.
pub struct RunFolder {
    pub path: PathBuf,
    /// The copy is a level down, so that a write to `..` stays inside too.
    pub copy: PathBuf,
    copied: BTreeMap<PathBuf, Fingerprint>,
}

impl Workspace {
    pub fn new(original: PathBuf, exports: BTreeSet<PathBuf>, output: PathBuf) -> Result<Self> {
        let private = Private::new()?;
        let inventory = Inventory::of(&original, &exports, &private.path, false)?;
        let probe = private.path.join("probe");
        let read_probe =
            || fs::write(&probe, PLACEHOLDER).and_then(|()| set_times(&probe, None)).and_then(|()| fs::read(&probe));
        let sees_reads = read_probe().is_ok() && was_read(&probe);
        let large = if sees_reads { inventory.large(&exports) } else { Vec::new() };
        Ok(Self { private, original, exports, output, inventory, large, sees_reads, runs: 0.into() })
    }

    pub fn take_inventory(&self, with_tools: bool) -> Result<Inventory> {
        Inventory::of(&self.original, &self.exports, &self.private.path, with_tools)
    }

    /// An empty folder for a run.
    pub fn begin(&self) -> Result<RunFolder> {
        let path = self.private.path.join(self.runs.fetch_add(1, Ordering::Relaxed).to_string());
        let copy = path.join("copy").join(self.original.file_name().unwrap_or("folder".as_ref()));
        let run = RunFolder { path, copy, copied: BTreeMap::new() };
        let folders = self.inventory.folders.iter().filter(|folder| !folder.starts_with(&self.output));
        for folder in folders.map(|folder| run.copy.join(folder)).chain([run.copy.clone(), run.temporary()]) {
            fs::create_dir_all(&folder).map_err(|e| Error::writing(&folder, e))?;
        }
        Ok(run)
    }

    /// Adds the user's files to those that were written for a run, all but the `omitted`.
    ///
    /// Files keep their times, which build tools go by. The `altered` exports are the newest, in their old order.
    pub fn fill(&self, run: &mut RunFolder, altered: &[PathBuf], omitted: &BTreeSet<PathBuf>) -> Result<()> {
        let mut times = BTreeMap::from_iter(self.inventory.files.iter().map(|(path, own)| (path, own.1)));
        let (mut newest_first, now) = (Vec::from_iter(altered), SystemTime::now());
        newest_first.sort_by_key(|path| std::cmp::Reverse(times.get(path).copied()));
        times.extend(
            newest_first.into_iter().zip(0..).map(|(path, rank)| (path, Some(now - Duration::from_micros(rank)))),
        );
        // Spark refuses a file whose checksum beside it is wrong.
        let checksum =
            |path: &PathBuf| path.with_file_name(format!(".{}.crc", path.file_name().unwrap_or_default().display()));
        let checksums =
            BTreeSet::from_iter(times.keys().filter(|path| run.copy.join(path).exists()).map(|path| checksum(path)));
        let large = BTreeSet::from_iter(self.large.iter().flatten());
        times.retain(|path, _| {
            !omitted.contains(*path) && !checksums.contains(*path) && !path.starts_with(&self.output)
        });
        for (path, modified) in times {
            checkpoint()?;
            let (from, to) = (self.original.join(path), run.copy.join(path));
            let copied = match File::open(&from) {
                _ if to.exists() => Ok(()),
                // The command could not read it either.
                Err(_) => continue,
                Ok(_) if large.contains(path) => fs::write(&to, PLACEHOLDER),
                Ok(_) => fs::copy(&from, &to).map(drop),
            };
            let metadata = copied.and_then(|()| {
                // Some systems set no time on a file that is read-only, which then counts as read.
                drop(set_times(&to, modified));
                to.metadata()
            });
            run.copied.insert(path.clone(), fingerprint(&metadata.map_err(|e| Error::writing(&to, e))?));
        }
        Ok(())
    }

    /// The copied files that a run read or, where the system does not tell, all of them.
    pub fn read_in<'r>(&self, run: &'r RunFolder) -> impl Iterator<Item = &'r PathBuf> {
        run.copied.keys().filter(|path| !self.sees_reads || was_read(&run.copy.join(path)))
    }
}

impl RunFolder {
    pub fn log(&self) -> PathBuf {
        self.path.join("log")
    }

    pub fn temporary(&self) -> PathBuf {
        self.path.join("tmp")
    }

    /// The copied files that the run wrote or removed.
    pub fn changed(&self) -> impl Iterator<Item = &PathBuf> {
        let now = |path: &Path| self.copy.join(path).metadata().ok().map(|metadata| fingerprint(&metadata));
        self.copied.iter().filter(move |(path, before)| now(path) != Some(**before)).map(|(path, _)| path)
    }
}

impl Drop for RunFolder {
    fn drop(&mut self) {
        remove(&self.path);
    }
}

fn set_times(path: &Path, modified: Option<SystemTime>) -> std::io::Result<()> {
    let times = FileTimes::new().set_accessed(SystemTime::UNIX_EPOCH + LONG_AGO);
    File::open(path)?.set_times(modified.map_or(times, |time| times.set_modified(time)))
}

fn was_read(path: &Path) -> bool {
    path.metadata().and_then(|metadata| metadata.accessed()).is_ok_and(|time| time != SystemTime::UNIX_EPOCH + LONG_AGO)
}
