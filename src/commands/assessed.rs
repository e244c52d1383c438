//! From a config to every field and feature with its flags: the part that `audit` and a replayed `build` share.

use std::path::Path;

use crate::cancel::Progress;
use crate::checks::{Assessment, Climb, Flag, Run, assess, assess_run};
use crate::cohort::{self, Dataset, require_two_classes};
use crate::config::{Config, Given};
use crate::error::Result;
use crate::examine::{Context, Decided, Plan, UserSplit, examine_split, replay_assumptions, selections};
use crate::history::Needs;
use crate::replay::{ReplayOptions, Replayed, Runner};
use crate::report::SplitReport;
use crate::source::{Ledger, NoteKind};

/// The config, with the training table that the options name.
pub fn load_for(path: &Path, given: &Given, train: Option<&Path>, replay: &ReplayOptions) -> Result<Config> {
    let mut config = Config::load_with(path, given)?;
    train.iter().try_for_each(|train| config.set_training_file(train))?;
    if replay.function.is_some() {
        config.expect_training_table();
    }
    Ok(config)
}

/// Loads the dataset. With a pipeline, its training table is the one that the pipeline makes.
pub fn load_dataset<'a>(
    config: &'a Config,
    options: &'a ReplayOptions,
    progress: Progress<'a>,
) -> Result<(Dataset<'a>, Option<Runner<'a>>)> {
    progress("reading the exports");
    let (mut runner, needs) = (None, if options.is_asked_for() { Needs::Replay } else { Needs::Everything });
    let first_run = || {
        runner = options.is_asked_for().then(|| Runner::start(config, options, progress)).transpose()?;
        Ok(())
    };
    let dataset = cohort::load_while(config, needs, true, first_run)?;
    require_two_classes(&dataset.cohort.churned, &dataset.label_place)?;
    Ok((dataset, runner))
}

pub struct Assessed<'a> {
    pub fields: Vec<Assessment<'a>>,
    pub features: Vec<Assessment<'a>>,
    /// What the proofs of a replay rest on.
    pub replay_assumes: Vec<String>,
    pub split: Option<SplitReport>,
    user_split: Option<UserSplit>,
}

impl<'a> Assessed<'a> {
    pub fn new(plan: &'a Plan, context: &'a Context, replayed: Option<&Replayed>, ledger: &mut Ledger) -> Result<Self> {
        let ((fields, features), replay_assumes) = match replayed {
            None => (plan.examine(context, ledger)?, Vec::new()),
            Some(replayed) => {
                replayed.notes.iter().for_each(|note| ledger.note(NoteKind::LeftOut, note.clone()));
                if replayed.starts_the_day {
                    ledger.note(NoteKind::Assumed, "A cutoff's date means the start of that day, as the labels count it. `cutoff_is = \"day-start\"` under [model] says so for every check.");
                }
                let fields = plan.examine_fields(context)?;
                let features = plan.examine_replayed(context, replayed, &fields, ledger)?;
                let assumes = replay_assumptions(replayed, &fields);
                ((fields, features), assumes)
            }
        };
        let user_split = plan.user_split()?;
        let split =
            user_split.as_ref().map(|split| examine_split(split, &Vec::from_iter(&features), context)).transpose()?;
        Ok(Self {
            split,
            user_split,
            fields: assess(fields, context)?,
            features: assess(features, context)?,
            replay_assumes,
        })
    }

    pub fn decided(
        &self,
        dataset: &Dataset,
        context: &Context,
        replayed: Option<&Replayed>,
    ) -> Result<Option<Decided>> {
        let features = Vec::from_iter(self.features.iter().map(|feature| &feature.subject));
        Decided::find(dataset, replayed.map(|replayed| &replayed.is_decided[..]), &features, context)
    }

    /// The flags about rows, labels, cutoffs and history.
    pub fn general(
        &self,
        dataset: &Dataset,
        decided: Option<&Decided>,
        context: &Context,
        replayed: Option<&Replayed>,
        climb: Option<&Climb>,
    ) -> Result<Vec<Flag>> {
        Ok(assess_run(&Run {
            decided,
            context,
            dataset: Some(dataset),
            fields: &self.fields,
            features: &self.features,
            file_rows: None,
            repeated_rows: dataset.cohort.cases.windows(2).filter(|pair| pair[0] == pair[1]).count(),
            unread_columns: &dataset.unread_columns,
            selections: &selections(dataset, self.user_split.as_ref(), context)?,
            climb,
            split: self.split.as_ref(),
            hindsight: replayed.map(|replayed| &replayed.hindsight),
        }))
    }
}
