//! Writes files atomically, and never over an input.

use std::io::{BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

/// Whether `path` is `-`, which means standard output.
pub fn is_stdout(path: &Path) -> bool {
    path == Path::new("-")
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The path with links resolved, whether or not the file exists yet.
fn resolved(path: &Path) -> std::io::Result<PathBuf> {
    path.canonicalize().or_else(|_| Ok(folder_of(path).canonicalize()?.join(path.file_name().unwrap_or_default())))
}

/// Refuses, before any slow work, outputs that cannot be written or would replace an input or each other.
pub fn check(outputs: &[&Path], inputs: &[PathBuf]) -> Result<()> {
    let inputs: Vec<PathBuf> = inputs.iter().filter_map(|input| input.canonicalize().ok()).collect();
    let mut seen = Vec::new();
    for &output in outputs {
        let target =
            if is_stdout(output) { output.into() } else { resolved(output).map_err(|e| Error::writing(output, e))? };
        let problem = if inputs.contains(&target) {
            "this is an input, and would be overwritten"
        } else if seen.contains(&target) {
            "two outputs would go here"
        } else if target.is_dir() {
            "this is a folder"
        } else {
            ""
        };
        if !problem.is_empty() {
            return Err(Error::new(output.display(), problem, "choose another path"));
        }
        seen.push(target);
    }
    Ok(())
}

/// Writes beside `path` and then renames, so that a failed run leaves any earlier file whole.
pub fn write(path: &Path, content: impl FnOnce(&mut (dyn Write + Send)) -> std::io::Result<()>) -> Result<()> {
    let buffered = |sink: &mut (dyn Write + Send)| {
        let mut sink = BufWriter::with_capacity(1 << 16, sink);
        content(&mut sink).and_then(|()| sink.flush())
    };
    let attempt = || {
        if is_stdout(path) {
            return buffered(&mut std::io::stdout());
        }
        let existing = path.metadata().ok();
        // A device or a pipe cannot be replaced, only written to.
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return buffered(&mut std::fs::OpenOptions::new().write(true).open(path)?);
        }
        let target = resolved(path)?;
        let mut file = tempfile::Builder::new()
            .prefix(".leakcheck")
            .make_in(folder_of(&target), |path| std::fs::File::create_new(path))?;
        if let Some(existing) = existing {
            file.as_file().set_permissions(existing.permissions())?;
        }
        buffered(file.as_file_mut())?;
        file.persist(&target).map(drop).map_err(|e| e.error)
    };
    match attempt() {
        // The reader, such as `head`, has all that it wants.
        Err(e) if e.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.map_err(|e| Error::writing(path, e)),
    }
}

/// Fills a hidden folder beside `path` and then renames it, so that a failed run leaves nothing.
pub fn write_folder<T>(path: &Path, content: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
    let refuse_existing = || match path.symlink_metadata().is_ok() || is_stdout(path) {
        true => Err(Error::new(path.display(), "it already exists", "name a new folder, or remove this one")),
        false => Ok(()),
    };
    refuse_existing()?;
    let failed = |e| Error::writing(path, e);
    let draft = tempfile::Builder::new().prefix(".leakcheck").tempdir_in(folder_of(path)).map_err(failed)?;
    let outcome = content(draft.path())?;
    refuse_existing()?;
    std::fs::rename(draft.path(), path).map_err(failed)?;
    Ok(outcome)
}

/// [`write`] for text that is already whole.
pub fn write_text(path: &Path, text: &str) -> Result<()> {
    write(path, |sink| sink.write_all(text.as_bytes()))
}
