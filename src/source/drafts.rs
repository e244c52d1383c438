//! The files and folders that are half written, so that a signal can remove them before it ends the program.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn drafts() -> MutexGuard<'static, Vec<PathBuf>> {
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps a draft listed until it is dropped.
pub struct Listed(PathBuf);

impl Drop for Listed {
    fn drop(&mut self) {
        drafts().retain(|path| *path != self.0);
    }
}

/// Makes a temporary file or folder and lists it, with no moment between for a signal.
pub fn create<T: AsRef<Path>>(make: impl FnOnce() -> std::io::Result<T>) -> std::io::Result<(Listed, T)> {
    let mut drafts = drafts();
    let draft = make()?;
    drafts.push(draft.as_ref().into());
    Ok((Listed(draft.as_ref().into()), draft))
}

/// Removes every draft, and lets no other be begun or finished until `end` returns.
#[cfg(unix)]
pub fn remove_all_and(end: impl FnOnce()) {
    /// Other threads may still be adding files to a folder.
    const ATTEMPTS: usize = 20;
    let drafts = drafts();
    for path in drafts.iter() {
        for _ in (0..ATTEMPTS).take_while(|_| path.exists()) {
            let _ = std::fs::remove_file(path).or_else(|_| std::fs::remove_dir_all(path));
        }
    }
    end();
}
