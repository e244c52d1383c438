//! The folder that holds every copy. It goes, with every process of the command's, however leakcheck ends.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError};

use crate::error::{Error, Result};

const PREFIX: &str = "leakcheck-";
/// Held for as long as the folder is in use.
const LOCK: &str = ".leakcheck-replay.lock";
/// Every process of a run inherits this variable, which holds the run's folder.
pub const MARK: &str = "LEAKCHECK_RUN";

/// Each line of its input lists the live process groups. The input ends when leakcheck does, even by `kill -9`.
const GUARD: &str = r#"while read -r line; do groups=$line; done
for group in $groups; do kill -9 "-$group"; done
for try in 1 2 3; do
    for file in $(grep -lsaF "$2=$1/" /proc/[0-9]*/environ); do file=${file#/proc/}; kill -9 "${file%/environ}"; done
done
chmod -R u+rwx "$1"; rm -rf "$1""#;

pub struct Private {
    pub path: PathBuf,
    _lock: File,
    /// The guard, and the process groups that it is to stop.
    guard: Mutex<(Option<Child>, Vec<u32>)>,
}

impl Private {
    pub fn new() -> Result<Self> {
        let temporary = std::env::temp_dir();
        remove_abandoned(&temporary);
        let create = || {
            let path = folder(PREFIX)?;
            // It has its name only once it is held, or another run might take the folder for abandoned.
            let lock = File::create(path.join("unheld"))?;
            drop(lock.try_lock());
            fs::rename(path.join("unheld"), path.join(LOCK))?;
            let mut guard = Command::new("/bin/sh");
            guard.args(["-c", GUARD, "leakcheck-guard"]).arg(&path).arg(MARK).current_dir("/");
            detach(guard.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()));
            std::io::Result::Ok(Self { path, _lock: lock, guard: Mutex::new((guard.spawn().ok(), Vec::new())) })
        };
        create().map_err(|e| Error::writing(&temporary, e))
    }

    /// Tells the guard that a process group has begun or ended.
    pub fn track(&self, group: u32, is_live: bool) {
        let (guard, groups) = &mut *self.guard.lock().unwrap_or_else(PoisonError::into_inner);
        groups.retain(|&own| own != group);
        groups.extend(is_live.then_some(group));
        let line = Vec::from_iter(groups.iter().map(u32::to_string)).join(" ") + "\n";
        // A guard that has gone leaves the usual clean-up as it is.
        drop(guard.as_mut().and_then(|guard| guard.stdin.as_mut()).map(|input| input.write_all(line.as_bytes())));
    }

    /// Moves a run's folder to where nothing will remove it.
    pub fn keep(run: &Path) -> std::io::Result<PathBuf> {
        let kept = folder("leakcheck-kept-")?.join("run");
        fs::rename(run, &kept).map(|()| kept)
    }
}

impl Drop for Private {
    fn drop(&mut self) {
        remove(&self.path);
        if let Some(guard) = &mut self.guard.get_mut().unwrap_or_else(PoisonError::into_inner).0 {
            drop(guard.kill().and_then(|()| guard.wait()));
        }
    }
}

/// Gives a command a session of its own. It then has no terminal on which to wait for a password.
pub fn detach(command: &mut Command) {
    #[cfg(unix)]
    // SAFETY: `setsid` may be called between fork and exec.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, || {
            libc::setsid();
            Ok(())
        })
    };
}

/// A new folder that only this user can read.
fn folder(prefix: &str) -> std::io::Result<PathBuf> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    std::path::absolute(builder.prefix(prefix).tempdir()?.keep())
}

/// Removes a folder, though the command made parts of it read-only.
pub fn remove(folder: &Path) {
    if fs::remove_dir_all(folder).is_err() {
        open_up(folder);
        drop(fs::remove_dir_all(folder));
    }
}

fn open_up(folder: &Path) {
    #[cfg(unix)]
    drop(fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700)));
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())).for_each(|entry| open_up(&entry.path()));
}

/// Removes what is left when a machine stops, or the guard is killed too.
fn remove_abandoned(temporary: &Path) {
    for entry in temporary.read_dir().into_iter().flatten().flatten() {
        let is_ours = entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry.file_type().is_ok_and(|kind| kind.is_dir());
        if is_ours && File::open(entry.path().join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok()) {
            remove(&entry.path());
        }
    }
}
