//! Runs the command on one copy after another, and says what went wrong.

use std::ffi::OsString;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::process::{Failure, Process, tail};
use super::workspace::Workspace;
use crate::cancel::{Progress, checkpoint};
use crate::config::Config;
use crate::error::{Error, ErrorKind, Result};

/// Runs of the command, unless `--runs` says otherwise.
const DEFAULT_RUNS: usize = 14;
/// Fewer could not both prove a column and say what it reads.
const LEAST_RUNS: usize = 10;
const DEFAULT_TIMEOUT_SECONDS: u64 = 3600;
/// Where the next copy's changed files are written while the command runs.
const STAGED: &str = "staged";

/// The pipeline to replay.
#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Replay")]
pub struct ReplayOptions {
    /// The command that writes the --train file. It runs several times, in a copy of the current folder
    #[arg(last = true, value_name = "COMMAND")]
    pub command: Vec<OsString>,
    /// Run it at most this many times; more cover more of each account's rows [default: 14]
    #[arg(long, value_name = "N", requires = "command")]
    pub runs: Option<usize>,
    /// Stop a run that takes longer than this [default: 3600]
    #[arg(long, value_name = "SECONDS", requires = "command")]
    pub timeout: Option<u64>,
    /// Leave the copy in which the command failed
    #[arg(long, requires = "command")]
    pub keep: bool,
}

pub struct Runner<'a> {
    options: &'a ReplayOptions,
    progress: Progress<'a>,
    pub workspace: Workspace,
    /// The config's folder, relative to the user's.
    pub exports_folder: PathBuf,
    /// The table, as the config names it.
    file: String,
    pub most_runs: usize,
    pub runs: usize,
    planned: usize,
    spent: Duration,
}

impl<'a> Runner<'a> {
    pub fn new(config: &Config, options: &'a ReplayOptions, progress: Progress<'a>) -> Result<Self> {
        let most_runs = options.runs.unwrap_or(DEFAULT_RUNS);
        if most_runs < LEAST_RUNS {
            return Err(Error::new(
                "--runs",
                format!("{most_runs} cannot prove anything"),
                format!("allow {LEAST_RUNS} or more"),
            ));
        }
        let Some(file) = config.settings.model.as_ref().and_then(|model| model.file.as_ref()) else {
            return Err(Error::new(
                "--train",
                "nothing names the table that the command writes",
                "pass --train FILE before the --",
            ));
        };
        let here = std::env::current_dir()
            .and_then(|here| here.canonicalize())
            .map_err(|e| Error::reading(Path::new("."), e))?;
        let output = inside(&here, &config.folder().join(file))?;
        let mut exports: Vec<PathBuf> = config.inputs().iter().filter_map(|path| inside(&here, path).ok()).collect();
        exports.retain(|path| *path != output && here.join(path).is_file());
        exports.sort();
        exports.dedup();
        let exports_folder = inside(&here, config.folder())?;
        let workspace = Workspace::new(here, exports, output)?;
        Ok(Self {
            options,
            progress,
            workspace,
            exports_folder,
            file: file.clone(),
            most_runs,
            runs: 0,
            planned: 1,
            spent: Duration::ZERO,
        })
    }

    /// Runs the command on the exports as they are, and makes its table the config's training table.
    pub fn first_run(&mut self, config: &Config) -> Result<()> {
        loop {
            self.workspace.reset(&self.workspace.scratch(STAGED))?;
            match self.run(|| Ok(()))? {
                Ok(table) => return config.files.redirect(&self.file, &table),
                // It may need something that was left out to save time.
                Err(Failure::Status(_) | Failure::NoTable) if !self.workspace.inventory.left_out.is_empty() => {
                    self.workspace.take_inventory(true)?;
                    self.planned += 1;
                }
                Err(failure) => return Err(self.error(failure, "the exports as they are")),
            }
        }
    }

    /// There will be at least this many runs in all.
    pub fn expect(&mut self, runs: usize) {
        self.planned = self.planned.max(runs);
    }

    /// Runs the command once for each of `copies`, which `stage` writes and `read` takes the table of. The next copy
    /// is written while the command runs.
    pub fn run_all<C: Display>(
        &mut self,
        copies: &[C],
        stage: impl Fn(&C, &Path) -> Result<()>,
        mut read: impl FnMut(&C, &Path) -> Result<()>,
    ) -> Result<()> {
        self.expect(self.runs + copies.len());
        let staged = self.workspace.scratch(STAGED);
        let stage = |copy: Option<&C>| copy.map_or(Ok(()), |copy| stage(copy, &staged));
        stage(copies.first())?;
        for (index, copy) in copies.iter().enumerate() {
            self.workspace.reset(&staged)?;
            let outcome = self.run(|| stage(copies.get(index + 1)))?.and_then(|table| {
                let outcome = read(copy, &table).map_err(Failure::BadTable);
                // It is in our own folder, which goes in the end anyway.
                outcome.map(|()| drop(std::fs::remove_file(table)))
            });
            checkpoint()?;
            outcome.map_err(|failure| self.error(failure, copy))?;
        }
        Ok(())
    }

    fn run(&mut self, meanwhile: impl FnOnce() -> Result<()>) -> Result<std::result::Result<PathBuf, Failure>> {
        let left = self.spent.checked_div(self.runs as u32).map(|each| each * (self.planned - self.runs) as u32);
        self.runs += 1;
        (self.progress)(&match left {
            Some(left) => format!("replay: run {} of {}, about {} s left", self.runs, self.planned, left.as_secs() + 1),
            None => format!("replay: run 1 of at most {}", self.most_runs),
        });
        let started = std::time::Instant::now();
        let process = Process::start(&self.options.command, &self.workspace, &self.workspace.scratch("log"))?;
        meanwhile()?;
        let failure = process.wait(Duration::from_secs(self.options.timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS)))?;
        self.spent += started.elapsed();
        let written = self.workspace.copy.join(&self.workspace.output);
        Ok(match failure {
            Some(failure) => Err(failure),
            None if !written.is_file() => Err(Failure::NoTable),
            None => {
                let name = self.workspace.output.file_name().unwrap_or_default().display();
                let table = self.workspace.scratch(&format!("{}-{name}", self.runs));
                // A copy, in case it is a link to something that the next run rewrites.
                std::fs::copy(&written, &table).map_err(|e| Error::reading(&self.workspace.output, e))?;
                Ok(table)
            }
        })
    }

    /// `copy` says what the copy held. The error's source is the end of the command's output.
    fn error(&mut self, failure: Failure, copy: impl Display) -> Error {
        let output = self.workspace.output.display();
        let (what, fix) = match failure {
            Failure::Status(status) => {
                (format!("the command failed ({status})"), "make it cope with such exports".into())
            }
            Failure::Timeout(limit) => {
                (format!("the command ran for over {} s", limit.as_secs()), "raise --timeout if it needs longer".into())
            }
            Failure::NoTable => (
                format!("the command wrote no {output}"),
                format!("have it write {output} by that relative path, or correct --train"),
            ),
            Failure::BadTable(error) => {
                (format!("its table cannot be read ({}: {})", error.place, error.problem), error.fix)
            }
        };
        let debug = match self.options.keep {
            true => {
                self.workspace.keep();
                format!("the copy is kept in {}, for you to remove", self.workspace.copy.display())
            }
            false => "--keep leaves that copy to debug".into(),
        };
        let error = Error::new(
            format!("replay, run {}", self.runs),
            format!("{what}; the copy held {copy}"),
            format!("{fix}; {debug}"),
        );
        error.of_kind(ErrorKind::Pipeline).caused_by(tail(&self.workspace.scratch("log")))
    }
}

/// `path` relative to `folder`, by its spelling: a link inside the folder may lead anywhere, as it is copied.
fn inside(folder: &Path, path: &Path) -> Result<PathBuf> {
    let mut full = PathBuf::new();
    for step in folder.join(path).components() {
        match step {
            std::path::Component::ParentDir => drop(full.pop()),
            step => full.push(step),
        }
    }
    let resolved = full
        .parent()
        .and_then(|parent| parent.canonicalize().ok())
        .map(|parent| parent.join(full.file_name().unwrap_or_default()));
    let relative =
        [Some(&full), resolved.as_ref()].into_iter().flatten().find_map(|path| path.strip_prefix(folder).ok());
    relative.map(Into::into).ok_or_else(|| {
        let fix = "run leakcheck from a folder that holds the pipeline, the exports and the table";
        Error::new(path.display(), "it is outside the current folder, which is all that replay copies", fix)
            .of_kind(ErrorKind::Pipeline)
    })
}
