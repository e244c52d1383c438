//! Runs the command on one copy after another, and says what went wrong.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::copies::{Copier, UNCHANGED, Variant};
use super::options::ReplayOptions;
use super::pace::Pace;
use super::process::{Failure, Process, tail};
use super::workspace::Workspace;
use crate::cancel::checkpoint;
use crate::config::Config;
use crate::error::{Error, ErrorKind, Result};
use crate::source::Location;

const DEFAULT_TIMEOUT_SECONDS: u64 = 3600;
/// Where the next copy's changed files are written while the command runs.
const STAGED: &str = "staged";

pub struct CommandPipeline<'a> {
    options: &'a ReplayOptions,
    pub workspace: Workspace,
    /// The config's folder, relative to the user's.
    exports_folder: PathBuf,
    /// The table, as the config names it.
    file: String,
}

impl<'a> CommandPipeline<'a> {
    pub fn new(config: &Config, options: &'a ReplayOptions) -> Result<Self> {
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
        exports.retain(|path| !path.starts_with(&output) && here.join(path).is_file());
        exports.sort();
        exports.dedup();
        let exports_folder = inside(&here, config.folder())?;
        let workspace = Workspace::new(here, exports, output)?;
        Ok(Self { options, workspace, exports_folder, file: file.clone() })
    }

    /// Runs the command on the exports as they are, and makes its table the config's training table.
    pub fn first_run(&mut self, config: &Config, pace: &mut Pace) -> Result<()> {
        loop {
            self.workspace.reset(&self.workspace.scratch(STAGED))?;
            match self.run(pace, || Ok(()))? {
                Ok(table) => return config.files.redirect(&self.file, &table),
                // It may need something that was left out to save time.
                Err(Failure::Status(_) | Failure::NoTable) if !self.workspace.inventory.left_out.is_empty() => {
                    self.workspace.take_inventory(true)?;
                }
                Err(failure) => return Err(self.error(failure, UNCHANGED, pace)),
            }
        }
    }

    /// Runs the command once for each of `variants`. The next copy is written while it runs.
    pub fn run_all(
        &mut self,
        variants: &[Variant],
        copier: &Copier,
        pace: &mut Pace,
        mut read: impl FnMut(&Variant, &Location) -> Result<()>,
    ) -> Result<()> {
        let (staged, folder) = (self.workspace.scratch(STAGED), self.exports_folder.clone());
        let stage =
            |variant: Option<&Variant>| variant.map_or(Ok(()), |variant| copier.write(variant, &staged, &folder));
        stage(variants.first())?;
        for (index, variant) in variants.iter().enumerate() {
            self.workspace.reset(&staged)?;
            let outcome = self.run(pace, || stage(variants.get(index + 1)))?.and_then(|table| {
                let outcome = read(variant, &Location::file(&table)).map_err(Failure::BadTable);
                // It is in our own folder, which goes in the end anyway.
                outcome.map(|()| drop(std::fs::remove_file(&table).or_else(|_| std::fs::remove_dir_all(&table))))
            });
            checkpoint()?;
            if !variant.is_probe {
                outcome.map_err(|failure| self.error(failure, &variant.about, pace))?;
            }
        }
        Ok(())
    }

    fn run(
        &mut self,
        pace: &mut Pace,
        meanwhile: impl FnOnce() -> Result<()>,
    ) -> Result<std::result::Result<PathBuf, Failure>> {
        let failure = pace.run(|| {
            let process = Process::start(&self.options.command, &self.workspace, &self.workspace.scratch("log"))?;
            meanwhile()?;
            process.wait(Duration::from_secs(self.options.timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS)))
        })?;
        let written = self.workspace.copy.join(&self.workspace.output);
        Ok(match failure {
            Some(failure) => Err(failure),
            None if !written.exists() => Err(Failure::NoTable),
            None => {
                let name = self.workspace.output.file_name().unwrap_or_default().display();
                let table = self.workspace.scratch(&format!("{}-{name}", pace.runs));
                // A copy, in case it is a link to something that the next run rewrites.
                copy_table(&written, &table).map_err(|e| Error::reading(&self.workspace.output, e))?;
                Ok(table)
            }
        })
    }

    /// `copy` says what the copy held. The error's source is the end of the command's output.
    fn error(&mut self, failure: Failure, copy: &str, pace: &Pace) -> Error {
        let output = self.workspace.output.display();
        let (what, fix) = match failure {
            Failure::Status(status) if copy == UNCHANGED => {
                (format!("the command failed ({status})"), "check that it runs by itself in this folder".into())
            }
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
        pace.error(what, copy, format!("{fix}; {debug}")).caused_by(tail(&self.workspace.scratch("log")))
    }
}

/// Copies a file, or a folder of parts.
fn copy_table(from: &Path, to: &Path) -> std::io::Result<()> {
    if !from.is_dir() {
        return std::fs::copy(from, to).map(drop);
    }
    for entry in walkdir::WalkDir::new(from).follow_links(true) {
        let entry = entry?;
        let place = to.join(entry.path().strip_prefix(from).unwrap_or(entry.path()));
        if entry.file_type().is_dir() { std::fs::create_dir(place)? } else { copy_table(entry.path(), &place)? }
    }
    Ok(())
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
