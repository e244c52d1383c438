//! Runs a function of this process on tables in memory.

use std::collections::HashMap;
use std::path::PathBuf;

use super::executor::{Attempt, Executor, Failure, Surroundings};
use super::pace::Pace;
use crate::cancel::checkpoint;
use crate::config::{Config, TRAINING};
use crate::error::{Error, Result};
use crate::replay::options::{PipelineFunction, Tables};
use crate::source::{Location, Table};

pub struct FunctionExecutor<'a> {
    function: &'a PipelineFunction,
    given: &'a Tables,
    surroundings: Surroundings,
}

impl<'a> FunctionExecutor<'a> {
    pub fn start(config: &'a Config, function: &'a PipelineFunction, scripts: &[PathBuf], pace: &Pace) -> Result<Self> {
        let surroundings =
            Surroundings { vouched: config.static_tables()?, scripts: scripts.to_vec(), ..Surroundings::default() };
        let executor = Self { function, given: &config.given, surroundings };
        let first = || {
            let table = executor.call(config.given.clone(), "make it return the training table");
            checkpoint().map(|()| table.map(|table| config.files.give(TRAINING, table)).err())
        };
        pace.run("the exports as they are", first)?.map_or(Ok(()), |failure| Err(failure.error))?;
        Ok(executor)
    }

    fn call(&self, tables: Tables, fix: &str) -> std::result::Result<Table, Failure> {
        self.function.0(tables).map_err(|cause| Failure {
            error: Error::new("", format!("the pipeline failed: {cause}"), fix).caused_by(cause),
            has_hung: false,
        })
    }
}

impl Executor for FunctionExecutor<'_> {
    fn surroundings(&self) -> &Surroundings {
        &self.surroundings
    }

    fn run(&self, attempt: Attempt, read: &mut dyn FnMut(&Location) -> Result<()>) -> Result<Option<Failure>> {
        let mut altered: HashMap<String, Table> = { attempt.exports }.tables()?.into_iter().collect();
        let tables =
            self.given.iter().map(|(name, own)| (name.clone(), altered.remove(name).unwrap_or_else(|| own.clone())));
        let table = self.call(tables.collect(), "make it cope with such tables");
        Ok(table.and_then(|table| read(&Location::memory(TRAINING, table)).map_err(Failure::of_table)).err())
    }
}
