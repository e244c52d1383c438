//! `build` with a command: the pipeline's own table, with each failing column as replay found it at the cutoff.

use std::collections::BTreeMap;

use super::assessed::{Assessed, load_dataset};
use super::options::{BuildOptions, Built};
use crate::cancel::Progress;
use crate::checks::Waivers;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::examine::{Context, Plan, tables_that_look_purged};
use crate::model::Learner;
use crate::replay::{GivenTable, Replay};
use crate::source::{Ledger, deliver_changed};
use crate::values::{text, today};

pub fn mend(config: &Config, options: &BuildOptions, progress: Progress) -> Result<Built> {
    let (dataset, runner) = load_dataset(config, &options.replay, progress)?;
    let (Some(runner), Some(training)) = (runner, &dataset.training) else {
        return Err(Error::new("--train", "it needs the command that writes it", "give the command after --"));
    };
    let table = GivenTable::new(config, &dataset, training)?;
    let (mut replay, mut ledger) = (Replay::new(runner, &table)?, Ledger::default());
    let found = replay.prove(&tables_that_look_purged(&dataset))?;
    let plan = Plan::new(config, &dataset, Learner::default(), Some(&found), &mut ledger)?;
    let context = Context { progress, ..plan.context() };
    let assessed = Assessed::new(&plan, &context, Some(&found), &mut ledger)?;
    let mut waivers = Waivers::new(&config.rules.waivers, today());
    let decided = assessed.decided(&dataset, &context, Some(&found))?;
    let general = assessed.general(&dataset, decided.as_ref(), &context, Some(&found), None)?;
    if let Some(flag) = general.iter().find(|flag| flag.verdict.is_some() && waivers.reason(flag.rule, &[]).is_none()) {
        let fix = format!("no column can mend that; `leakcheck explain {}` says what does", flag.rule);
        return Err(Error::new(&training.table.frame.origin.name, flag.message.trim_end_matches('.'), fix));
    }

    let (mut changes, mut mended, mut notes) = (Vec::new(), Vec::new(), BTreeMap::<&str, Vec<&str>>::new());
    for (place, (feature, column)) in assessed.features.iter().zip(&found.columns).enumerate() {
        let (name, subject) = (column.name.as_str(), &feature.subject);
        if !feature.is_flagged() || waivers.reason(name, &subject.sources()).is_some() {
            notes.entry(UNPROVED).or_default().extend(column.doubt.map(|_| name));
        } else if column.rebuilt().is_some_and(|future| future.is_portable) && subject.past.purge.is_none() {
            mended.push(place);
            notes.entry(MENDED).or_default().push(name);
        } else {
            changes.push((name, None));
            notes.entry(LEFT_OUT).or_default().push(name);
        }
    }
    let values = replay.at_cutoffs(&mended, &found)?;
    let untried = values.first().map_or(0, |values| values.cells.iter().filter(|cell| cell.is_unknown()).count());
    changes
        .extend(mended.iter().zip(values).map(|(&place, values)| (found.columns[place].name.as_str(), Some(values))));
    let mut messages: Vec<String> = notes
        .iter()
        .filter(|note| !note.1.is_empty())
        .map(|(what, names)| format!("{what}: {}.", text::list(names, 200)))
        .collect();
    if found.hindsight.is_sampled {
        messages.push(
            "The rows are sampled, or come from another list, so hindsight in a few of them would not show.".into(),
        );
    }
    if untried > 0 {
        messages.push(format!(
            "Those are blank in {} that the pipeline does not write, or writes several times, once the account is rewound.",
            text::counted(untried, "row")
        ));
    }
    let is_kept = |name: &&String| !notes.get(LEFT_OUT).is_some_and(|names| names.contains(&name.as_str()));
    let features = found.columns.iter().map(|column| &column.name).filter(is_kept).cloned().collect();
    let table = deliver_changed(training.table.frame.location(), &config.locale, changes, options.output_file())?;
    Ok(Built { rows: training.table.frame.rows(), features, messages, table })
}

const UNPROVED: &str = "Kept, though nothing shows when they were written";
const LEFT_OUT: &str = "Left out, as they fail the gate and replay cannot mend them";
const MENDED: &str = "Replaced by their values at the cutoff";
