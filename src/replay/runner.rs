//! Runs a pipeline of either kind.

use std::collections::HashMap;

use super::command::CommandPipeline;
use super::copies::{Copier, UNCHANGED, Variant};
use super::options::{PipelineFunction, ReplayOptions, Tables};
use super::pace::Pace;
use super::workspace::Workspace;
use crate::cancel::{Progress, checkpoint};
use crate::config::{Config, TRAINING};
use crate::error::Result;
use crate::source::{Location, Table};

enum Pipeline<'a> {
    Command(Box<CommandPipeline<'a>>),
    Function(&'a PipelineFunction),
}

pub struct Runner<'a> {
    pipeline: Pipeline<'a>,
    config: &'a Config,
    pub pace: Pace<'a>,
}

impl<'a> Runner<'a> {
    /// Runs it on the exports as they are, and makes its table the config's training table.
    pub fn start(config: &'a Config, options: &'a ReplayOptions, progress: Progress<'a>) -> Result<Self> {
        config.require_model_by_id()?;
        let mut pace = Pace::new(options.runs, progress)?;
        let pipeline = match &options.function {
            Some(function) => {
                config.files.give(TRAINING, call(function, config.given.clone(), UNCHANGED, &mut pace)?);
                Pipeline::Function(function)
            }
            None => {
                let mut command = CommandPipeline::new(config, options)?;
                command.first_run(config, &mut pace)?;
                Pipeline::Command(command.into())
            }
        };
        Ok(Self { pipeline, config, pace })
    }

    pub fn workspace(&self) -> Option<&Workspace> {
        if let Pipeline::Command(command) = &self.pipeline { Some(&command.workspace) } else { None }
    }

    /// Runs it once for each of `variants`, and has `read` take each table.
    pub fn run_all(
        &mut self,
        variants: &[Variant],
        copier: &Copier,
        mut read: impl FnMut(&Variant, &Location) -> Result<()>,
    ) -> Result<()> {
        self.pace.expect(self.pace.runs + variants.len());
        match &mut self.pipeline {
            Pipeline::Command(command) => command.run_all(variants, copier, &mut self.pace, read),
            Pipeline::Function(function) => variants.iter().try_for_each(|variant| {
                let edited: HashMap<String, Table> = copier.tables(variant)?.into_iter().collect();
                let tables = self
                    .config
                    .given
                    .iter()
                    .map(|(name, table)| (name.clone(), edited.get(name).unwrap_or(table).clone()));
                let table = call(function, tables.collect(), &variant.about, &mut self.pace);
                let outcome = table.and_then(|table| read(variant, &Location::memory(TRAINING, table)));
                if variant.is_probe { checkpoint() } else { outcome }
            }),
        }
    }
}

fn call(function: &PipelineFunction, tables: Tables, copy: &str, pace: &mut Pace) -> Result<Table> {
    let outcome = pace.run(|| function.0(tables));
    checkpoint()?;
    let fix = if copy == UNCHANGED { "make it return the training table" } else { "make it cope with such tables" };
    outcome.map_err(|cause| pace.error(format!("the pipeline failed: {cause}"), copy, fix).caused_by(cause))
}
