//! A folder that keeps what was opened from it, so that no file or pipe is opened twice.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::bytes::Bytes;
use super::dataset::part_files;
use super::memory::Table;
use crate::error::{Error, Result};

/// What a name in a [`Folder`] stands for.
#[derive(Debug, Clone)]
pub enum Held {
    Bytes(Arc<Bytes>),
    Table(Table),
}

/// One thread opens a file while any other that wants it waits. A pipe may block for long.
type Opening = Arc<OnceLock<Result<Held>>>;

/// Its clones share what is held.
#[derive(Debug, Clone, Default)]
pub struct Folder {
    path: PathBuf,
    held: Arc<Mutex<HashMap<String, Opening>>>,
    /// The files that each redirected name stands for.
    redirected: Arc<Mutex<HashMap<String, Vec<String>>>>,
}

impl From<&Path> for Folder {
    fn from(path: &Path) -> Self {
        Self { path: path.into(), ..Self::default() }
    }
}

impl Folder {
    pub fn path(&self) -> &Path {
        &self.path
    }

    fn held(&self) -> MutexGuard<'_, HashMap<String, Opening>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes `name` stand for a table in memory.
    pub fn give(&self, name: &str, table: Table) {
        self.held().insert(name.into(), Arc::new(Ok(Held::Table(table)).into()));
    }

    /// Makes `name` stand for the file, or the folder of parts, at `path`.
    pub fn redirect(&self, name: &str, path: &Path) -> Result<()> {
        let named = |part: PathBuf| {
            (Path::new(name).join(part.strip_prefix(path).unwrap_or(&part)).to_string_lossy().into(), part)
        };
        let files: Vec<(String, PathBuf)> = if path.is_dir() {
            part_files(path)?.into_iter().map(named).collect()
        } else {
            vec![(name.into(), path.into())]
        };
        for (file, path) in &files {
            self.held().insert(file.clone(), Arc::new(Ok(Held::Bytes(Bytes::open(path)?)).into()));
        }
        let files = files.into_iter().map(|(file, _)| file).collect();
        self.redirected.lock().unwrap_or_else(PoisonError::into_inner).insert(name.into(), files);
        Ok(())
    }

    pub(super) fn redirected_files(&self, name: &str) -> Option<Vec<String>> {
        self.redirected.lock().unwrap_or_else(PoisonError::into_inner).get(name).cloned()
    }

    pub fn is_given(&self, name: &str) -> bool {
        self.held().get(name).is_some_and(|held| matches!(held.get(), Some(Ok(Held::Table(_)))))
    }

    pub(super) fn open(&self, file: &str) -> Result<Held> {
        let opening = self.held().entry(file.into()).or_default().clone();
        opening.get_or_init(|| Bytes::open(&self.path.join(file)).map(Held::Bytes)).clone()
    }

    /// Where `file` goes in a copy of the folder. A table in memory becomes a Parquet file.
    pub fn place_in_copy(&self, file: &str) -> Result<PathBuf> {
        let name = PathBuf::from(if self.is_given(file) { format!("{file}.parquet") } else { file.into() });
        let base = std::path::absolute(self.path.join(".")).map_err(|e| Error::reading(&self.path, e))?;
        let steps = name.strip_prefix(base).unwrap_or(&name).components().filter(|step| *step != Component::CurDir);
        if steps.clone().all(|step| matches!(step, Component::Normal(_))) {
            return Ok(steps.collect());
        }
        let problem = "it is outside the config's folder, so it has no place in a copy of that folder";
        Err(Error::new(file, problem, "move the config to a folder that holds all the exports"))
    }
}
