//! `build` with a command: the pipeline's own table, with each failing column as replay found it at the cutoff.

use std::collections::BTreeMap;

use super::assessed::{Assessed, load_dataset};
use super::options::{BuildOptions, Built};
use crate::cancel::Progress;
use crate::checks::Waivers;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::examine::Plan;
use crate::model::Learner;
use crate::replay::{GivenTable, Replay};
use crate::source::{Ledger, deliver_changed};
use crate::values::{Cell, Values, text, today};

/// A column that pools more rows than this is on another scale in each run, so its replayed values do not belong together.
const MOST_POOLED: f64 = 0.25;

pub fn mend(config: &Config, options: &BuildOptions, progress: Progress) -> Result<Built> {
    let (dataset, runner) = load_dataset(config, &options.replay, progress)?;
    let (Some(runner), Some(training)) = (runner, &dataset.training) else {
        return Err(Error::new("--train", "it needs the command that writes it", "give the command after --"));
    };
    let table = GivenTable::new(config, &dataset, training, true)?;
    let (mut replay, mut ledger) = (Replay::prove(runner, &table, true)?, Ledger::default());
    let plan = Plan::new(config, &dataset, Learner::default(), Some(&replay.found), &mut ledger)?;
    let context = plan.context();
    let assessed = Assessed::new(&plan, &context, Some(&mut replay), &mut ledger)?;
    let mut waivers = Waivers::new(&config.rules.waivers, today());
    let general = assessed.general(&dataset, &context, Some(&replay.found), None)?;
    if let Some(flag) = general.iter().find(|flag| flag.verdict.is_some() && waivers.reason(flag.rule, &[]).is_none()) {
        let fix = format!("no column can mend that; `leakcheck explain {}` says what does", flag.rule);
        return Err(Error::new(&training.table.frame.origin.name, flag.message.trim_end_matches('.'), fix));
    }

    let (mut changes, mut notes) = (Vec::new(), BTreeMap::<&str, Vec<&str>>::new());
    for ((feature, found), given) in assessed.features.iter().zip(&replay.found.columns).zip(&table.columns) {
        let name = found.name.as_str();
        if !feature.is_flagged() || waivers.reason(name, &feature.subject.sources()).is_some() {
            notes.entry(UNPROVED).or_default().extend(found.doubt.map(|_| name));
        } else if found.is_mended_by_replay() && found.pooled <= MOST_POOLED {
            let mut values =
                Values { kind: found.values.kind.clone(), cells: vec![Cell::BLANK; training.table.frame.rows()] };
            for (place, (&row, &cell)) in table.file_rows.iter().zip(&found.values.cells).enumerate() {
                values.cells[row as usize] =
                    if cell.is_unknown() || given.moved(place, cell) { cell } else { given.values.cells[place] };
            }
            changes.push((name, Some(values)));
            notes.entry(MENDED).or_default().push(name);
        } else {
            changes.push((name, None));
            notes.entry(LEFT_OUT).or_default().push(name);
        }
    }
    let untried = training.table.frame.rows() - replay.found.is_tried.iter().filter(|&&tried| tried).count();
    let mut messages: Vec<String> = notes
        .iter()
        .filter(|note| !note.1.is_empty())
        .map(|(what, names)| format!("{what}: {}.", text::list(names, 200)))
        .collect();
    if untried > 0 && notes.contains_key(MENDED) {
        messages.push(format!(
            "Those are blank in {} that the pipeline does not write once the account is rewound.",
            text::counted(untried, "row")
        ));
    }
    let is_kept = |name: &&String| !notes.get(LEFT_OUT).is_some_and(|names| names.contains(&name.as_str()));
    let features = table.columns.iter().map(|column| &column.name).filter(is_kept).cloned().collect();
    let table = deliver_changed(training.table.frame.location(), &config.locale, changes, options.output_file())?;
    Ok(Built { rows: training.table.frame.rows(), features, messages, table })
}

const UNPROVED: &str = "Kept, though nothing shows when they were written";
const LEFT_OUT: &str = "Left out, as they fail the gate and replay cannot mend them";
const MENDED: &str = "Replaced by their values at the cutoff";
