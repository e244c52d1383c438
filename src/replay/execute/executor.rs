//! What every kind of pipeline can do.

use std::path::PathBuf;

use crate::error::{Error, Result};
use crate::source::{Location, Rewritten};

/// A pipeline that has run on the exports as they are.
pub trait Executor: Sync + Send {
    fn surroundings(&self) -> &Surroundings;

    /// Runs it on a copy, and has `read` take its table. An error in there is the pipeline's failure.
    fn run(&self, attempt: Attempt, read: &mut dyn FnMut(&Location) -> Result<()>) -> Result<Option<Failure>>;
}

pub struct Attempt<'a> {
    pub exports: Rewritten<'a>,
    /// Shuffled versions of [`Surroundings::tables`].
    pub lookups: Option<Rewritten<'a>>,
    /// The pipeline has refused a copy before.
    pub is_retry: bool,
}

/// What the first run read beside the described exports.
#[derive(Default)]
pub struct Surroundings {
    /// Tables that may be shuffled.
    pub tables: Vec<Location>,
    /// Data in forms that cannot be.
    pub opaque: Vec<String>,
    /// Files in those forms that are small enough to hold only settings.
    pub small: Vec<PathBuf>,
    /// What `static` vouches for.
    pub vouched: Vec<Location>,
    /// What it wrote, which no later copy has.
    pub written: Vec<String>,
    pub scripts: Vec<PathBuf>,
}

/// Why a run gave no table.
pub struct Failure {
    /// Its place is filled in by the runner.
    pub error: Error,
    /// It ran out of time, so it is not tried again.
    pub has_hung: bool,
}

impl Failure {
    pub fn new(problem: impl std::fmt::Display, fix: impl std::fmt::Display) -> Self {
        Self { error: Error::new("", problem, fix), has_hung: false }
    }

    pub fn of_table(error: Error) -> Self {
        Self::new(format!("its table cannot be read ({}: {})", error.place, error.problem), error.fix)
    }
}
