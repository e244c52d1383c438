//! Where a table is stored.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

/// The name under which a file's stem, or a sheet's name, can be read as if it were a column.
pub const SOURCE_COLUMN: &str = "$source";
/// Where a table is stored. Several files, or sheets, with the same columns make one table.
#[derive(Debug, Clone, PartialEq)]
pub struct Location {
    /// The folder that `file` is relative to.
    pub base: PathBuf,
    /// A path, or a pattern with `*`.
    pub file: String,
    /// A sheet's name, or a pattern with `*`.
    pub sheet: Option<String>,
}

impl Location {
    /// One file, as named on a command line.
    pub fn file(path: &Path) -> Self {
        Self { base: PathBuf::new(), file: path.to_string_lossy().into(), sheet: None }
    }

    /// The files that it stands for, sorted, each relative to `base`.
    pub fn files(&self) -> Result<Vec<String>> {
        let literal = self.base.join(&self.file);
        if literal.exists() || !self.file.contains('*') {
            return Ok(vec![self.file.clone()]);
        }
        let base = std::path::absolute(self.base.join(".")).map_err(|e| Error::reading(&literal, e))?;
        let pattern = Path::new(&glob::Pattern::escape(&base.to_string_lossy())).join(&self.file);
        let found = glob::glob(&pattern.to_string_lossy()).map_err(|e| Error::reading(&literal, e))?;
        let relative = |path: PathBuf| path.strip_prefix(&base).unwrap_or(&path).to_string_lossy().into_owned();
        let files: Vec<String> = found.flatten().filter(|path| path.is_file()).map(relative).collect();
        if files.is_empty() { Err(Error::reading(&literal, "no file matches")) } else { Ok(files) }
    }

    /// The paths of those files, for checking that no output replaces one.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.files().unwrap_or_default().iter().map(|file| self.base.join(file)).collect()
    }
}

/// A file's name without its extensions.
pub fn file_stem(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    Path::new(name.trim_end_matches(".gz")).file_stem().unwrap_or_default().to_string_lossy().into()
}
