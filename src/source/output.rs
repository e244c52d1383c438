//! Writes files atomically, and never over an input.

use std::io::{BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::drafts;
use super::record_file::is_record;
use crate::error::{Error, Result};

/// Whether `path` is `-`, or another name for standard output.
pub fn is_stdout(path: &Path) -> bool {
    ["-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"].iter().any(|name| path == Path::new(name))
}

/// Whether `path` names something that the shell opened, such as a log that is being added to.
fn is_descriptor(path: &Path) -> bool {
    path == Path::new("/dev/stderr") || path.starts_with("/dev/fd") || path.starts_with("/proc/self/fd")
}

/// Whether the name ends in `.extension`, in any case.
pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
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
    check_with_record(outputs, None, inputs)
}

/// [`check`] for a run that may also add to a record.
pub fn check_with_record(outputs: &[&Path], record: Option<&Path>, inputs: &[PathBuf]) -> Result<()> {
    let refuse_record = |path: &Path, problem| {
        Err(Error::new(path.display(), problem, "give --record a new path, or an earlier record"))
    };
    if let Some(path) =
        record.filter(|path| is_stdout(path) || is_descriptor(path) || (path.exists() && !path.is_file()))
    {
        return refuse_record(path, "a record is read as well as added to, so it must be a file");
    }
    let inputs: Vec<PathBuf> = inputs.iter().filter_map(|input| input.canonicalize().ok()).collect();
    let mut seen = Vec::new();
    for &output in outputs.iter().chain(&record) {
        let target = match output {
            _ if is_stdout(output) => "-".into(),
            _ if is_descriptor(output) => output.into(),
            _ => resolved(output).map_err(|e| Error::writing(output, e))?,
        };
        let is_replaced = Some(output) != record && !is_stdout(output) && !is_descriptor(output);
        let problem = if inputs.contains(&target) {
            "this is an input, and would be overwritten"
        } else if seen.contains(&target) {
            "two outputs would go here"
        } else if target.is_dir() {
            "this is a folder"
        } else if is_replaced && is_record(output) == Some(true) {
            "this is a record of earlier audits, and would be overwritten"
        } else {
            ""
        };
        if !problem.is_empty() {
            return Err(Error::new(output.display(), problem, "choose another path"));
        }
        seen.push(target);
    }
    match record {
        Some(path) if is_record(path) == Some(false) => refuse_record(path, "this file is not a leakcheck record"),
        _ => Ok(()),
    }
}

/// Writes beside `path` and then renames, so that a failed run leaves any earlier file whole.
/// A name that ends in `.gz` is packed.
pub fn write(path: &Path, content: impl FnOnce(&mut (dyn Write + Send)) -> std::io::Result<()>) -> Result<()> {
    let buffered = |sink: &mut (dyn Write + Send)| {
        let mut sink = BufWriter::with_capacity(1 << 16, sink);
        if has_extension(path, "gz") {
            let mut packer = flate2::write::GzEncoder::new(&mut sink, flate2::Compression::default());
            content(&mut packer)?;
            packer.finish()?;
        } else {
            content(&mut sink)?;
        }
        sink.flush()
    };
    let attempt = || {
        if is_stdout(path) {
            return buffered(&mut std::io::stdout());
        }
        if is_descriptor(path) {
            return buffered(&mut std::fs::OpenOptions::new().append(true).open(path)?);
        }
        let existing = path.metadata().ok();
        // A device or a pipe cannot be replaced, only written to.
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return buffered(&mut std::fs::OpenOptions::new().write(true).open(path)?);
        }
        let target = resolved(path)?;
        let (_listed, mut file) = drafts::create(|| {
            tempfile::Builder::new()
                .prefix(".leakcheck")
                .make_in(folder_of(&target), |path| std::fs::File::create_new(path))
        })?;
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
    let (_listed, draft) =
        drafts::create(|| tempfile::Builder::new().prefix(".leakcheck").tempdir_in(folder_of(path))).map_err(failed)?;
    let outcome = content(draft.path())?;
    refuse_existing()?;
    std::fs::rename(draft.path(), path).map_err(failed)?;
    Ok(outcome)
}

/// [`write`] for text that is already whole.
pub fn write_text(path: &Path, text: &str) -> Result<()> {
    write(path, |sink| sink.write_all(text.as_bytes()))
}
