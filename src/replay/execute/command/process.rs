//! One run of the user's command. It and all that it starts are stopped when this is dropped.

use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use super::confine::spawn_confined;
use super::private::{MARK, Private, detach};
use super::workspace::RunFolder;
use crate::cancel::checkpoint;
use crate::error::{Error, ErrorKind, Result};

const POLL: Duration = Duration::from_millis(3);
/// The end of the command's output that an error shows.
const TAIL_BYTES: u64 = 4000;
const TAIL_LINES: usize = 20;

/// The `NAME=value` words that a command starts with, which set its environment as in a shell, and the rest.
pub fn split_assignments(command: &[OsString]) -> (Vec<(&str, &str)>, &[OsString]) {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let assignments = command.iter().map_while(|word| word.to_str()?.split_once('=').filter(|(name, _)| is_name(name)));
    let assignments = Vec::from_iter(assignments);
    let rest = &command[assignments.len()..];
    (assignments, rest)
}

pub struct Process<'a> {
    child: Child,
    run: &'a RunFolder,
    private: &'a Private,
}

impl<'a> Process<'a> {
    /// Starts `command`, with no shell, in the run's copy. With `writable`, it may write nowhere else.
    pub fn start(
        command: &[OsString],
        original: &Path,
        run: &'a RunFolder,
        private: &'a Private,
        writable: Option<&[PathBuf]>,
    ) -> Result<Self> {
        let fix = "give a program and its arguments after --; for pipes or &&, use sh -c '…'";
        let (assignments, [name, arguments @ ..]) = split_assignments(command) else {
            return Err(Error::new("the command", "it names no program", fix));
        };
        let output = File::create(run.log()).and_then(|file| Ok([file.try_clone()?, file]));
        let [stdout, stderr] = output.map_err(|e| Error::writing(&run.log(), e))?;
        let mut process = Command::new(program(Path::new(name), &run.copy, original));
        process.args(arguments).current_dir(&run.copy).stdin(Stdio::null()).stdout(stdout).stderr(stderr);
        // Python would otherwise write its caches into a virtual environment in the user's folder.
        process.env("PYTHONDONTWRITEBYTECODE", "1").env("PWD", &run.copy).env("TMPDIR", run.temporary());
        detach(process.envs(assignments).env(MARK, &run.path));
        let child = match writable {
            Some(writable) => spawn_confined(&mut process, &[writable, std::slice::from_ref(&run.path)].concat()),
            None => process.spawn(),
        };
        let child = child.map_err(|cause| {
            Error::new(name.display(), format!("cannot be run ({cause})"), fix).of_kind(ErrorKind::Pipeline)
        })?;
        private.track(child.id(), true);
        Ok(Self { child, run, private })
    }

    /// `None` if it is still running after `timeout`.
    pub fn wait(mut self, timeout: Duration) -> Result<Option<ExitStatus>> {
        let started = std::time::Instant::now();
        loop {
            checkpoint()?;
            let status = self.child.try_wait();
            match status.map_err(|e| Error::new("the command", "cannot be waited for", "run it again").caused_by(e))? {
                None if started.elapsed() <= timeout => std::thread::sleep(POLL),
                status => return Ok(status),
            }
        }
    }
}

impl Drop for Process<'_> {
    fn drop(&mut self) {
        #[cfg(unix)]
        {
            // SAFETY: it takes no pointers.
            let kill = |process: i32| unsafe { libc::kill(process, libc::SIGKILL) } == 0;
            kill(-(self.child.id() as i32));
            // One that is stopped here may just have started another.
            let _ = (0..10).find(|_| marked(&self.run.path).filter(|&process| kill(process)).count() == 0);
        }
        // Each fails only if there is nothing left to stop.
        drop((self.child.kill(), self.child.wait()));
        self.private.track(self.child.id(), false);
    }
}

/// The processes of a run, with those that left its group.
#[cfg(unix)]
fn marked(run: &Path) -> impl Iterator<Item = i32> {
    let mark = [MARK.as_bytes(), b"=", run.as_os_str().as_encoded_bytes()].concat();
    Path::new("/proc").read_dir().into_iter().flatten().flatten().filter_map(move |entry| {
        let process = entry.file_name().to_str()?.parse().ok()?;
        let environment = std::fs::read(entry.path().join("environ")).ok()?;
        environment.split(|&byte| byte == 0).any(|variable| variable == mark).then_some(process)
    })
}

/// A relative path to a program is in the copy, unless it was left out, as a virtual environment is.
fn program(path: &Path, copy: &Path, original: &Path) -> PathBuf {
    if path.components().count() == 1 {
        return path.into();
    }
    Some(copy.join(path)).filter(|copied| copied.exists()).unwrap_or_else(|| original.join(path))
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
