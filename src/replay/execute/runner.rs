//! Starts the right executor, and counts its runs.

use super::command::CommandExecutor;
use super::executor::{Attempt, Executor, Failure, Surroundings};
use super::function::FunctionExecutor;
use super::pace::{Pace, RUNS_OF_PROOF};
use crate::cancel::{Progress, checkpoint};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::replay::options::ReplayOptions;
use crate::source::{Location, Rewritten};

pub struct Runner<'a> {
    pub(in crate::replay) options: &'a ReplayOptions,
    executor: Box<dyn Executor + 'a>,
    pace: Pace<'a>,
}

impl<'a> Runner<'a> {
    /// Runs the pipeline on the exports as they are, and makes its table the config's training table.
    pub fn start(config: &'a Config, options: &'a ReplayOptions, progress: Progress<'a>) -> Result<Self> {
        config.require_model_by_id()?;
        if let Some(few) = options.runs.filter(|&runs| runs < RUNS_OF_PROOF) {
            return Err(Error::new(
                "--runs",
                format!("{few} cannot prove anything"),
                format!("allow {RUNS_OF_PROOF} or more"),
            ));
        }
        let pace = Pace::new(progress);
        let executor: Box<dyn Executor> = match &options.function {
            Some(function) => Box::new(FunctionExecutor::start(config, function, &options.function_files, &pace)?),
            None => Box::new(CommandExecutor::start(config, options, &pace)?),
        };
        Ok(Self { options, executor, pace })
    }

    pub(in crate::replay) fn surroundings(&self) -> &Surroundings {
        self.executor.surroundings()
    }

    pub(in crate::replay) fn runs(&self) -> usize {
        self.pace.runs()
    }

    /// What `read` makes of the table that comes of `exports` and `lookups`, which hold `about`.
    pub(in crate::replay) fn run<T>(
        &self,
        about: &str,
        (exports, lookups): (Rewritten, Option<Rewritten>),
        is_retry: bool,
        read: impl Fn(&Location) -> Result<T>,
    ) -> Result<std::result::Result<T, Failure>> {
        let mut table = None;
        let mut keep = |location: &Location| read(location).map(|read| table = Some(read));
        let failure = self.pace.run(about, || self.executor.run(Attempt { exports, lookups, is_retry }, &mut keep))?;
        checkpoint()?;
        Ok(table.ok_or_else(|| failure.unwrap_or_else(|| Failure::new("it gave no table", "run it again"))))
    }
}
