//! Runs the command, sees that the user's own folder stays as it was, and says what went wrong.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::private::Private;
use super::process::{Process, tail};
use super::workspace::{RunFolder, Workspace};
use crate::config::Config;
use crate::error::{Error, ErrorKind, Result};
use crate::replay::execute::executor::{Attempt, Executor, Failure, Surroundings};
use crate::replay::execute::pace::{Pace, STAGE};
use crate::replay::options::ReplayOptions;
use crate::source::{Folder, Location, is_table_file};
use crate::values::text;

const DEFAULT_TIMEOUT_SECONDS: u64 = 3600;
/// Data that cannot be shuffled. A smaller file than this may hold only settings.
const OPAQUE: [&str; 17] = [
    "json", "jsonl", "ndjson", "pkl", "pickle", "joblib", "feather", "arrow", "db", "sqlite", "sqlite3", "duckdb",
    "rds", "rdata", "npy", "npz", "h5",
];
const LEAST_DATA_BYTES: u64 = 1024;

pub struct CommandExecutor<'a> {
    config: &'a Config,
    options: &'a ReplayOptions,
    workspace: Workspace,
    /// The config's folder, relative to the user's.
    exports_folder: PathBuf,
    /// The user's files that the first run wrote. They are its caches, and would carry today into a later copy.
    written: BTreeSet<PathBuf>,
    surroundings: Surroundings,
}

impl<'a> CommandExecutor<'a> {
    /// Runs it on the exports as they are, and makes its table the config's training table.
    pub fn start(config: &'a Config, options: &'a ReplayOptions, pace: &Pace) -> Result<Self> {
        let Some(file) = config.settings.model.as_ref().and_then(|model| model.file.as_ref()) else {
            let problem = "nothing names the table that the command writes";
            return Err(Error::new("--train", problem, "pass --train FILE before the --"));
        };
        let here = std::env::current_dir().and_then(|here| here.canonicalize());
        let here = here.map_err(|e| Error::reading(Path::new("."), e))?;
        let (output, exports_folder) = (inside(&here, &config.folder().join(file))?, inside(&here, config.folder())?);
        let inputs = config.inputs();
        let exports =
            inputs.iter().filter_map(|path| inside(&here, path).ok()).filter(|path| !path.starts_with(&output));
        let (exports, vouched) = (exports.collect(), config.static_tables()?);
        let (workspace, written) = (Workspace::new(here, exports, output)?, BTreeSet::new());
        let surroundings = Surroundings { vouched, ..Surroundings::default() };
        let mut executor = Self { config, options, workspace, exports_folder, written, surroundings };
        let run = executor.first_run(pace)?;
        executor.take_note_of(&run);
        let Workspace { private, output, .. } = &executor.workspace;
        let table = private.path.join(format!("first-{}", output.file_name().unwrap_or_default().display()));
        copy_table(&run.copy.join(output), &table).map_err(|e| Error::reading(output, e))?;
        config.files.redirect(file, &table).map(|()| executor)
    }

    /// It runs again if it reads a large file that was left out, or fails without its tools' folders.
    fn first_run(&mut self, pace: &Pace) -> Result<RunFolder> {
        loop {
            let (mut run, mut is_short) = (self.workspace.begin()?, false);
            self.workspace.fill(&mut run, &[], &BTreeSet::new())?;
            let failure = pace.run("the exports as they are", || self.execute(&run, None))?;
            let read = BTreeSet::from_iter(self.workspace.read_in(&run));
            self.workspace.large.retain(|group| {
                let is_read = group.iter().any(|path| read.contains(path));
                is_short |= is_read;
                !is_read
            });
            let is_whole = self.workspace.large.is_empty() && !self.workspace.inventory.lacks_tools;
            match failure {
                _ if is_short => {}
                None => return Ok(run),
                Some(failure) if failure.has_hung || is_whole => {
                    return Err(self.with_output(failure, &run, true).error);
                }
                Some(_) => {
                    (self.workspace.inventory, self.workspace.large) =
                        (self.workspace.take_inventory(true)?, Vec::new())
                }
            }
        }
    }

    fn take_note_of(&mut self, run: &RunFolder) {
        let Workspace { original, exports, inventory, .. } = &self.workspace;
        self.written = run.changed().filter(|path| !exports.contains(*path)).cloned().collect();
        let vouched = self.surroundings.vouched.iter().flat_map(Location::paths);
        let vouched = BTreeSet::from_iter(vouched.filter_map(|path| inside(original, &path).ok()));
        let (name, base) = (|path: &PathBuf| path.to_string_lossy().into_owned(), Folder::from(original.as_path()));
        let is_opaque = |path: &PathBuf| {
            path.extension().is_some_and(|own| OPAQUE.iter().any(|known| own.eq_ignore_ascii_case(known)))
        };
        let is_table = |path: &Path| is_table_file(path) && path.extension().is_some_and(|own| own != "txt");
        for path in self.workspace.read_in(run).filter(|path| !exports.contains(*path) && !vouched.contains(*path)) {
            if self.written.contains(path) {
                continue;
            } else if is_table(path) {
                self.surroundings.tables.push(Location { base: base.clone(), file: name(path), sheet: None });
            } else if is_opaque(path) && inventory.files[path].0 < LEAST_DATA_BYTES {
                self.surroundings.small.push(path.clone());
            } else if is_opaque(path) {
                self.surroundings.opaque.push(name(path));
            } else {
                self.surroundings.scripts.push(path.clone());
            }
        }
        self.surroundings.written =
            self.written.iter().filter(|path| is_table(path) || is_opaque(path)).map(name).collect();
    }

    /// With `writable`, the copy holds altered data.
    fn execute(&self, run: &RunFolder, writable: Option<&[PathBuf]>) -> Result<Option<Failure>> {
        let Workspace { original, private, output, .. } = &self.workspace;
        let limit = self.options.timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS);
        let status = Process::start(&self.options.command, original, run, private, writable)?
            .wait(Duration::from_secs(limit))?;
        self.refuse_changes_to_original(writable.is_some())?;
        let shown = output.display();
        Ok(match status {
            None => Some(Failure {
                has_hung: true,
                ..Failure::new(format!("the command ran for over {limit} s"), "raise --timeout if it needs longer")
            }),
            Some(status) if !status.success() => {
                let fix = match writable {
                    Some(_) => {
                        "make it cope with such exports or, if it was kept from writing outside its copy, allow that with --writable PATH"
                    }
                    None => "check that it runs by itself in this folder, and asks for nothing",
                };
                Some(Failure::new(format!("the command failed ({status})"), fix))
            }
            Some(_) => (!run.copy.join(output).exists()).then(|| {
                let fix = format!("have it write {shown} by that relative path, or correct --train");
                Failure::new(format!("the command wrote no {shown}"), fix)
            }),
        })
    }

    /// Hidden files are editors' and tools' own, and leakcheck's output may be on its way into a file.
    fn refuse_changes_to_original(&self, was_altered: bool) -> Result<()> {
        let (before, now) =
            (&self.workspace.inventory, self.workspace.take_inventory(!self.workspace.inventory.lacks_tools)?);
        let is_hidden =
            |path: &Path| path.iter().any(|step| step.as_encoded_bytes().starts_with(b".") || step == "__pycache__");
        let is_our_log = |path: &Path| tail(&self.workspace.original.join(path)).contains(&format!("s] {STAGE}"));
        let is_allowed = |path: &Path| {
            self.options
                .writable
                .iter()
                .any(|own| inside(&self.workspace.original, own).is_ok_and(|own| path.starts_with(own)))
        };
        let written =
            now.files.iter().filter(|(path, own)| own.0 > 0 && before.files.get(*path) != Some(own)).map(|own| own.0);
        let changed = written.chain(before.files.keys().filter(|path| !now.files.contains_key(*path)));
        let changed = changed.filter(|path| !is_hidden(path) && !is_allowed(path) && !is_our_log(path));
        let changed = Vec::from_iter(changed.map(|path| path.to_string_lossy()));
        if changed.is_empty() {
            return Ok(());
        }
        let state = if was_altered {
            "That run had altered data, so make those again"
        } else {
            "No altered data has reached it"
        };
        let problem =
            format!("{} changed in your own folder while the command ran in a copy. {state}", text::list(&changed, 5));
        let fix = "have the command write by relative paths only; if another program wrote there, name the place with --writable PATH";
        Err(Error::new("replay", problem, fix).of_kind(ErrorKind::Pipeline))
    }

    /// The error's source is the end of the command's output.
    fn with_output(&self, Failure { error, has_hung }: Failure, run: &RunFolder, is_last_try: bool) -> Failure {
        let output = tail(&run.log());
        let debug = match (self.options.keep && is_last_try).then(|| Private::keep(&run.path)) {
            Some(Ok(kept)) => {
                let copy = kept.join(run.copy.strip_prefix(&run.path).unwrap_or(&run.copy));
                format!("the copy is kept in {}, for you to remove", copy.display())
            }
            Some(Err(cause)) => format!("the copy could not be kept ({cause})"),
            None => "--keep leaves that copy to debug".into(),
        };
        Failure { error: Error { fix: format!("{}; {debug}", error.fix), ..error }.caused_by(output), has_hung }
    }
}

impl Executor for CommandExecutor<'_> {
    fn surroundings(&self) -> &Surroundings {
        &self.surroundings
    }

    fn run(&self, attempt: Attempt, read: &mut dyn FnMut(&Location) -> Result<()>) -> Result<Option<Failure>> {
        let (workspace, Attempt { exports, lookups, is_retry }) = (&self.workspace, attempt);
        let mut run = workspace.begin()?;
        let altered = exports.write(&self.config.files, &run.copy.join(&self.exports_folder))?;
        if let Some((lookups, any)) = lookups.zip(self.surroundings.tables.first()) {
            lookups.write(&any.base, &run.copy)?;
        }
        drop(exports);
        let altered = Vec::from_iter(altered.iter().map(|path| self.exports_folder.join(path)));
        // It may also have read what it wrote, as one does a database.
        let nothing = BTreeSet::new();
        workspace.fill(&mut run, &altered, if is_retry { &nothing } else { &self.written })?;
        let writable = Vec::from_iter(self.options.writable.iter().map(|path| workspace.original.join(path)));
        let failure = self.execute(&run, Some(&writable))?.or_else(|| {
            let large = BTreeSet::from_iter(workspace.large.iter().flatten());
            let unseen = workspace.read_in(&run).find(|path| large.contains(path)).map(|path| {
                Failure::new(
                    format!("it read {}, which it had not needed before", path.display()),
                    "have it read the same files each time",
                )
            });
            unseen.or_else(|| read(&Location::file(&run.copy.join(&workspace.output))).map_err(Failure::of_table).err())
        });
        Ok(failure.map(|failure| {
            let is_last_try = is_retry || failure.has_hung;
            self.with_output(failure, &run, is_last_try)
        }))
    }
}

/// Copies a file, or a folder of parts. It may be a link to something in a copy that is about to go.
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
