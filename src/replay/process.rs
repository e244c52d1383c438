//! One run of the user's command. It and all that it starts are stopped when this is dropped.

use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use super::workspace::Workspace;
use crate::cancel::checkpoint;
use crate::error::{Error, ErrorKind, Result};

const POLL: Duration = Duration::from_millis(3);
/// The end of the command's output that an error shows.
const TAIL_BYTES: u64 = 4000;
const TAIL_LINES: usize = 20;

pub struct Process {
    child: Child,
    started: std::time::Instant,
}

impl Process {
    /// Starts `command`, with no shell, in the workspace's copy. All that it prints goes to `log`.
    pub fn start(command: &[OsString], workspace: &Workspace, log: &Path) -> Result<Self> {
        let output =
            File::create(log).and_then(|file| Ok([file.try_clone()?, file])).map_err(|e| Error::writing(log, e))?;
        let [stdout, stderr] = output;
        let mut process = Command::new(program(Path::new(&command[0]), workspace));
        process.args(&command[1..]).current_dir(&workspace.copy).stdin(Stdio::null()).stdout(stdout).stderr(stderr);
        // Python would otherwise write its caches into a virtual environment in the user's folder.
        process.env("PWD", &workspace.copy).env("PYTHONDONTWRITEBYTECODE", "1");
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut process, 0);
        let child = process.spawn().map_err(|cause| {
            let fix = "give a program and its arguments after --; for pipes or &&, use sh -c '…'";
            Error::new(command[0].display(), format!("cannot be run ({cause})"), fix).of_kind(ErrorKind::Pipeline)
        })?;
        Ok(Self { child, started: std::time::Instant::now() })
    }

    /// How it failed, if it did.
    pub fn wait(mut self, timeout: Duration) -> Result<Option<Failure>> {
        loop {
            checkpoint()?;
            match self
                .child
                .try_wait()
                .map_err(|e| Error::new("the command", "cannot be waited for", "run it again").caused_by(e))?
            {
                Some(status) => return Ok((!status.success()).then_some(Failure::Status(status))),
                None if self.started.elapsed() > timeout => return Ok(Some(Failure::Timeout(timeout))),
                None => std::thread::sleep(POLL),
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // SAFETY: it takes no pointers, and the group is the one that was made for the child.
        #[cfg(unix)]
        unsafe {
            libc::killpg(self.child.id() as libc::pid_t, libc::SIGKILL)
        };
        // Each fails only if there is nothing left to stop.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Why a run gave no table.
pub enum Failure {
    Status(std::process::ExitStatus),
    Timeout(Duration),
    NoTable,
    BadTable(Error),
}

/// A relative path to a program is in the copy, unless it was left out, as a virtual environment is.
fn program(path: &Path, workspace: &Workspace) -> PathBuf {
    if path.components().count() == 1 {
        return path.into();
    }
    Some(workspace.copy.join(path)).filter(|copied| copied.exists()).unwrap_or_else(|| workspace.original.join(path))
}

/// The last lines of a log.
pub fn tail(log: &Path) -> String {
    let read = |mut file: File| {
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
        file.read_to_end(&mut bytes).map(|_| bytes)
    };
    let bytes = File::open(log).and_then(read).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let lines: Vec<&str> = text.trim_end().lines().collect();
    lines[lines.len().saturating_sub(TAIL_LINES)..].join("\n")
}
