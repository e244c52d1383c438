//! Where a table is stored.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::dataset::{part_files, refuse_table_format};
use super::folder::Folder;
use super::memory::Table;
use crate::error::{Error, Result};

/// The name under which a file's stem, or a sheet's name, can be read as if it were a column.
pub const SOURCE_COLUMN: &str = "$source";

/// Where a table is stored. Several files, or sheets, with the same columns make one table.
#[derive(Debug, Clone)]
pub struct Location {
    /// The folder that `file` is relative to.
    pub base: Folder,
    /// A file, a folder of parts, a pattern with `*`, or the name of a table that was given to `base`.
    pub file: String,
    /// A sheet's name, or a pattern with `*`.
    pub sheet: Option<String>,
}

impl Location {
    /// One file, as named on a command line.
    pub fn file(path: &Path) -> Self {
        Self { base: Folder::default(), file: path.to_string_lossy().into(), sheet: None }
    }

    /// A table in memory, which messages call `name`.
    pub fn memory(name: &str, table: Table) -> Self {
        let location = Self::file(Path::new(name));
        location.base.give(name, table);
        location
    }

    /// Whether both name one table, given that they are in one folder.
    pub fn is_same(&self, other: &Self) -> bool {
        (&self.file, &self.sheet) == (&other.file, &other.sheet)
    }

    /// The files that it stands for, sorted, each relative to `base`.
    pub fn files(&self) -> Result<Vec<String>> {
        if let Some(files) = self.base.redirected_files(&self.file) {
            return Ok(files);
        }
        let literal = self.base.path().join(&self.file);
        if !self.base.is_given(&self.file) && !self.file.is_empty() && literal.is_dir() {
            let relative = |path: PathBuf| Path::new(&self.file).join(path.strip_prefix(&literal).unwrap_or(&path));
            return Ok(part_files(&literal)?.into_iter().map(|path| relative(path).to_string_lossy().into()).collect());
        }
        if self.base.is_given(&self.file) || literal.exists() || !self.file.contains('*') {
            return Ok(vec![self.file.clone()]);
        }
        let base = std::path::absolute(self.base.path().join(".")).map_err(|e| Error::reading(&literal, e))?;
        let pattern = Path::new(&glob::Pattern::escape(&base.to_string_lossy())).join(&self.file);
        let any_case = glob::MatchOptions { case_sensitive: false, ..Default::default() };
        let found = glob::glob_with(&pattern.to_string_lossy(), any_case).map_err(|e| Error::reading(&literal, e))?;
        let relative = |path: PathBuf| path.strip_prefix(&base).unwrap_or(&path).to_string_lossy().into_owned();
        // Excel keeps a lock file beside a workbook that is open.
        let is_part = |path: &PathBuf| {
            path.is_file() && !path.file_name().unwrap_or_default().to_string_lossy().starts_with("~$")
        };
        let files: Vec<String> = found.flatten().filter(is_part).map(relative).collect();
        let folders = BTreeSet::from_iter(files.iter().flat_map(|file| Path::new(file).ancestors().skip(1)));
        folders
            .into_iter()
            .filter(|folder| *folder != Path::new(""))
            .try_for_each(|folder| refuse_table_format(&self.base.path().join(folder)))?;
        if files.is_empty() { Err(Error::reading(&literal, "no file matches")) } else { Ok(files) }
    }

    /// The paths of those files, for checking that no output replaces one.
    pub fn paths(&self) -> Vec<PathBuf> {
        let files = self.files().unwrap_or_default();
        files.iter().filter(|file| !self.base.is_given(file)).map(|file| self.base.path().join(file)).collect()
    }
}

/// A file's name without its extensions.
pub fn file_stem(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    Path::new(name.trim_end_matches(".gz")).file_stem().unwrap_or_default().to_string_lossy().into()
}
