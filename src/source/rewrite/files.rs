//! Gathers the edits of each file, and hands them to the writer of its format.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;

use super::parts::{PartRows, Rewritten};
use super::{delimited, parquet, workbook};
use crate::error::{Error, Result};
use crate::source::bytes::Bytes;
use crate::source::folder::{Folder, Held};
use crate::source::stored::Form;
use crate::values::in_waves;

const BUFFER_BYTES: usize = 256 << 10;

impl Rewritten<'_> {
    /// Writes every file under `out`, at its place in `folder`, and gives those places.
    pub fn write(&self, folder: &Folder, out: &Path) -> Result<Vec<PathBuf>> {
        let mut files: IndexMap<PathBuf, IndexMap<Option<&str>, &PartRows>> = IndexMap::new();
        for (&(file, sheet), rows) in &self.parts {
            files.entry(folder.place_in_copy(file)?).or_default().insert(sheet, rows);
        }
        let write = |(place, parts): (&PathBuf, &IndexMap<_, &PartRows>)| {
            write_file(&Vec::from_iter(parts.values().copied()), &out.join(place))
        };
        in_waves(&files, write)?;
        Ok(files.into_keys().collect())
    }
}

/// Copies a file of `folder` to its place under `out`.
pub fn copy_file(file: &str, folder: &Folder, out: &Path) -> Result<()> {
    let path = out.join(folder.place_in_copy(file)?);
    create(&path, |sink| match folder.open(file)? {
        Held::Bytes(bytes) => copy(&bytes, sink, &path),
        Held::Table(table) => parquet::save(table.frame()?, sink, &path),
    })
}

fn write_file(parts: &[&PartRows], path: &Path) -> Result<()> {
    let (first, is_unchanged) = (parts[0], parts.iter().all(|part| part.is_unchanged()));
    create(path, |sink| match &first.part.form {
        Form::Delimited(bytes, _) | Form::Sheet(bytes, _) | Form::Parquet(bytes) if is_unchanged => {
            copy(bytes, sink, path)
        }
        Form::Delimited(bytes, dialect) => delimited::rewrite(bytes, *dialect, first, sink, path),
        Form::Sheet(bytes, _) => workbook::rewrite(bytes, parts, sink, path),
        Form::Parquet(bytes) => parquet::rewrite(bytes, first, sink, path),
        Form::Memory(table) => parquet::save(parquet::edit(&table.frame()?, first)?, sink, path),
    })
}

fn copy(bytes: &Arc<Bytes>, sink: &mut BufWriter<File>, path: &Path) -> Result<()> {
    std::io::copy(&mut bytes.reader()?, sink).map(drop).map_err(|e| Error::writing(path, e))
}

/// Whatever is at `path` is removed first, as it may be a link to the original.
fn create(path: &Path, content: impl FnOnce(&mut BufWriter<File>) -> Result<()>) -> Result<()> {
    let failed = |e| Error::writing(path, e);
    path.parent().map(std::fs::create_dir_all).transpose().map_err(failed)?;
    if path.symlink_metadata().is_ok() {
        std::fs::remove_file(path).map_err(failed)?;
    }
    let mut sink = BufWriter::with_capacity(BUFFER_BYTES, File::create_new(path).map_err(failed)?);
    content(&mut sink)?;
    sink.flush().map_err(failed)
}
