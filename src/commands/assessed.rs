//! From a config to every field and feature with its flags: the part that `audit` and a replayed `build` share.

use crate::cancel::Progress;
use crate::checks::{Assessment, Climb, Flag, Run, assess, assess_run};
use crate::cohort::{self, Dataset, require_two_classes};
use crate::config::Config;
use crate::error::Result;
use crate::examine::{Context, Plan, purges, replay_assumptions, selections};
use crate::history::Needs;
use crate::replay::{Replay, ReplayOptions, Replayed, Runner};
use crate::source::{Ledger, NoteKind};
use crate::values::text;

/// Loads the dataset. With a command, its training table is the one that the command writes.
pub fn load_dataset<'a>(
    config: &'a Config,
    options: &'a ReplayOptions,
    progress: Progress<'a>,
) -> Result<(Dataset<'a>, Option<Runner<'a>>)> {
    let mut runner = (!options.command.is_empty()).then(|| Runner::new(config, options, progress)).transpose()?;
    runner.iter().try_for_each(|_| config.require_model_by_id())?;
    runner.iter_mut().try_for_each(|runner| runner.first_run(config))?;
    progress("reading the exports");
    let dataset = cohort::load(config, if runner.is_some() { Needs::Replay } else { Needs::Everything }, true)?;
    require_two_classes(&dataset.cohort.churned, &dataset.label_place)?;
    Ok((dataset, runner))
}

pub struct Assessed<'a> {
    pub fields: Vec<Assessment<'a>>,
    pub features: Vec<Assessment<'a>>,
    /// What the proofs of a replay rest on.
    pub replay_assumes: Vec<String>,
}

impl<'a> Assessed<'a> {
    pub fn new(plan: &'a Plan, context: &'a Context, replay: Option<&mut Replay>, ledger: &mut Ledger) -> Result<Self> {
        let ((fields, features), replay_assumes) = match replay {
            None => (plan.examine(context, ledger)?, Vec::new()),
            Some(replay) => {
                let fields = plan.examine_fields(context)?;
                replay.explain_doubts(&purges(&fields).into_iter().map(|purge| purge.table).collect::<Vec<_>>())?;
                if !replay.found.left_out.is_empty() {
                    ledger.note(
                        NoteKind::LeftOut,
                        format!(
                            "The command ran without {}, which replay leaves out of its copies to save time.",
                            text::list(&replay.found.left_out, 8)
                        ),
                    );
                }
                let (features, assumes) = (
                    plan.examine_replayed(context, &replay.found, &fields, ledger)?,
                    replay_assumptions(&replay.found, &fields),
                );
                ((fields, features), assumes)
            }
        };
        Ok(Self { fields: assess(fields, context)?, features: assess(features, context)?, replay_assumes })
    }

    /// The flags about rows, labels, cutoffs and history.
    pub fn general(
        &self,
        dataset: &Dataset,
        context: &Context,
        replayed: Option<&Replayed>,
        climb: Option<&Climb>,
    ) -> Result<Vec<Flag>> {
        Ok(assess_run(&Run {
            context,
            dataset: Some(dataset),
            fields: &self.fields,
            features: &self.features,
            file_rows: None,
            repeated_rows: dataset.cohort.cases.windows(2).filter(|pair| pair[0] == pair[1]).count(),
            selections: &selections(dataset, context)?,
            climb,
            hindsight: replayed.map(|replayed| replayed.hindsight).unwrap_or_default(),
        }))
    }
}
