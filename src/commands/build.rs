//! `build`: the point-in-time feature table.

use std::path::Path;

use rayon::prelude::*;

use super::assessed::load_for;
use super::mend::mend;
use super::options::{BuildOptions, Built};
use crate::cancel::Progress;
use crate::checks::{Survival, assess, history_gaps, renewal_rows, stale_snapshots};
use crate::cohort::{self, Cohort, Dataset, Exports, Pending, cohort_at};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::examine::{Context, Plan};
use crate::features::{self, Feature, Known, When};
use crate::history::Needs;
use crate::limits;
use crate::model::Learner;
use crate::source::{Input, Ledger, NewColumn, NewTable, Note, NoteKind, deliver, output};
use crate::values::{as_cutoff, map_all, text};

const BUILDING: &str = "building the table";

/// Writes each declared feature as it stood at the cutoff, or else the generated ones that survive an audit. With a
/// command, it writes that pipeline's own table, mended.
pub fn build(path: impl AsRef<Path>, options: &BuildOptions) -> Result<Built> {
    build_config(path.as_ref(), options, &|_| {})
}

pub fn build_config(path: &Path, options: &BuildOptions, progress: Progress) -> Result<Built> {
    let mut config = load_for(path, &options.given, options.train.as_deref(), &options.replay)?;
    output::check(&Vec::from_iter(options.output_file()), &config.inputs())?;
    if options.replay.is_asked_for() {
        if options.at.is_some() || options.offset != 0 {
            return Err(Error::new(
                "--at and --offset",
                "a pipeline chooses its own cutoffs",
                "leave them out, or the command",
            ));
        }
        return mend(&config, options, progress);
    }
    if options.offset.unsigned_abs() > limits::DAYS as u32 {
        return Err(Error::new("--offset", "it is too far", format!("stay within {} days", limits::DAYS)));
    }
    let at = options
        .at
        .as_ref()
        .map(|at| config.time(at, "").map_err(|error| Error { place: "--at".into(), ..error }))
        .transpose()?;
    if config.settings.outcomes.is_some() {
        config.settings.model = None;
    }
    let is_declared = !config.settings.features.is_empty();
    let needs = if is_declared { Needs::Declared } else { Needs::Everything };
    let mut ledger = Ledger::default();
    progress("reading the exports");
    // Scoring needs no outcomes, but where there are some it keeps the same generated features as training.
    let has_outcomes = config.settings.outcomes.is_some() || config.settings.model.is_some();
    if let Some(at) = at.filter(|_| is_declared || !has_outcomes) {
        let exports = Pending::read(&config, needs)?.assemble(Vec::new())?;
        let features = match is_declared {
            true => features::declared(&config, &exports, &mut ledger)?,
            false => features::generated(&exports, !exports.calendar.editions.is_empty())?,
        };
        progress(BUILDING);
        return for_scoring(&config, &exports, as_cutoff(at), &features, options, ledger);
    }
    let mut dataset = cohort::load(&config, needs, false)?;
    let labelled = dataset.training.take().or(dataset.outcomes.take());
    let features = if is_declared {
        features::declared(&config, &dataset.exports, &mut ledger)?
    } else {
        survivors(&config, &dataset, &mut ledger, progress)?
    };
    progress(BUILDING);
    let Dataset { exports, cohort, key_names, .. } = &dataset;
    if let Some(at) = at {
        return for_scoring(&config, exports, as_cutoff(at), &features, options, ledger);
    }

    // An explicit midnight is written back as one, and not as the day that it ends.
    let show_cutoff = |row: usize, cutoff| match labelled
        .as_ref()
        .is_some_and(|joined| exports.dates_start_the_day || joined.table.has_timed_cutoff(joined.rows[row]))
    {
        true => exports.zone.show_write(cutoff),
        false => exports.zone.show_cutoff(cutoff),
    };
    let cutoffs: Vec<String> = match dataset.is_by_edition() || key_names[1].is_none() {
        true => Vec::new(),
        false => cohort.cases.par_iter().enumerate().map(|(row, case)| show_cutoff(row, case.cutoff)).collect(),
    };
    let timing = |row: usize| cutoffs.get(row).unwrap_or(&cohort.periods[cohort.period_of[row] as usize].name).as_str();
    let label = |row: usize| match labelled.as_ref().and_then(|joined| Some((joined, joined.table.label?))) {
        Some((joined, slot)) => joined.table.frame.text(slot).get(joined.rows[row] as usize),
        None => ["0", "1"][usize::from(cohort.churned[row])],
    };
    let labels = exports.accounts.labels();
    let account = |row: usize| labels[cohort.cases[row].account as usize].as_str();
    let rows = || 0..cohort.len();
    let keys = [rows().map(account).collect(), rows().map(timing).collect(), rows().map(label).collect()];
    let keys =
        key_names.iter().zip(keys).filter_map(|(name, texts)| Some((name.clone()?, NewColumn::Text(texts)))).collect();
    write(exports, cohort, keys, &features, options, ledger)
}

fn for_scoring(
    config: &Config,
    exports: &Exports,
    at: i64,
    features: &[Feature],
    options: &BuildOptions,
    mut ledger: Ledger,
) -> Result<Built> {
    let mut cohort = cohort_at(exports, at);
    if cohort.len() == 0 {
        return Err(Error::new("--at", "no account existed at that instant", "choose a later one"));
    }
    if exports.calendar.get(cohort.cases[0].edition).is_some() {
        let editions: Vec<&str> = cohort.periods.iter().map(|period| period.name.as_str()).collect();
        ledger.note(NoteKind::Assumed, format!("Accounts are scored for {}.", text::list(&editions, 8)));
    }
    cohort.merge_periods(exports.zone.show_cutoff(at));
    let named = exports.tables.iter().find(|table| table.own_rows).unwrap_or(&exports.tables[0]);
    let name = config
        .settings
        .outcomes
        .as_ref()
        .and_then(|outcomes| outcomes.account.as_ref())
        .unwrap_or(&named.link_names.0)
        .clone();
    let labels = exports.accounts.labels();
    let accounts = cohort.cases.iter().map(|case| labels[case.account as usize].as_str()).collect();
    write(exports, &cohort, vec![(name, NewColumn::Text(accounts))], features, options, ledger)
}

/// The generated features that an audit would keep or rebuild.
fn survivors<'a>(
    config: &'a Config,
    dataset: &'a Dataset,
    ledger: &mut Ledger,
    progress: Progress,
) -> Result<Vec<Feature<'a>>> {
    progress("checking every field and feature");
    let plan = Plan::new(config, dataset, Learner::default(), None, ledger)?;
    let context = Context { progress, ..plan.context() };
    let (_, subjects) = plan.examine(&context, ledger)?;
    let assessed = assess(subjects, &context)?;
    let left_out = assessed.iter().filter(|feature| feature.survival(&context) == Survival::LeftOut);
    let dropped: Vec<String> = left_out.map(|feature| feature.subject.name.clone()).collect();
    if !dropped.is_empty() {
        ledger.note(NoteKind::LeftOut, format!("{}, as leaks.", text::list(&dropped, 40)));
    }
    let mut features = features::generated(&dataset.exports, dataset.is_by_edition())?;
    features.retain(|feature| !dropped.contains(&feature.name));
    Ok(features)
}

fn write<'a>(
    exports: &Exports,
    cohort: &Cohort,
    mut columns: Vec<(String, NewColumn<'a>)>,
    features: &[Feature],
    options: &BuildOptions,
    ledger: Ledger,
) -> Result<Built> {
    if let Some(feature) = features.iter().find(|feature| columns.iter().any(|(key, _)| *key == feature.name)) {
        return Err(Error::new(
            format!("features.{}", feature.name),
            "it has the name of a key column",
            "rename the feature",
        ));
    }
    let rebuilt = map_all(features, |feature| Known::new(feature, cohort, When::Offset(options.offset)))?;
    let mut built = Built { rows: cohort.len(), features: Vec::new(), messages: Vec::new(), table: None };
    let mut unrecoverable = Vec::new();
    for (Feature { name, .. }, Known { values, hidden, unknown_rows: unknown, .. }) in features.iter().zip(rebuilt) {
        if !hidden.contains(&false) {
            unrecoverable.push(name.as_str());
            continue;
        } else if hidden.contains(&true) {
            let editions = text::list(&cohort.period_names(&hidden), 8);
            built
                .messages
                .push(format!("{name} is blank for {editions}: its value at the cutoff cannot be recovered there."));
        } else if unknown > 0 {
            built
                .messages
                .push(format!("{name} is blank in {} where its value is unknown.", text::counted(unknown, "row")));
        }
        built.features.push(name.clone());
        columns.push((name.clone(), NewColumn::Typed(values)));
    }
    if !unrecoverable.is_empty() {
        let names = text::list(&unrecoverable, 200);
        built.messages.push(format!("Left out, as no history shows the value at the cutoff: {names}. Run `leakcheck snapshot` at each close, or vouch with a rule."));
    }
    let early = features.iter().filter(|feature| feature.recipe.measures().iter().any(|measure| measure.renewal));
    let early: Vec<&str> = early.map(|feature| feature.name.as_str()).collect();
    if options.offset <= 0 && !early.is_empty() && cohort.cases.iter().any(|case| case.renewal_start < case.cutoff) {
        built
            .messages
            .push(format!("Read at the start of renewal, as rules put them in it: {}.", text::list(&early, 20)));
    }
    built.messages.extend(renewal_rows(exports, cohort).filter(|_| options.offset <= 0));
    built.messages.extend(history_gaps(exports).chain(stale_snapshots(exports, cohort)));
    let rows_left_out = |input: &Input| {
        let reasons: Vec<String> =
            input.left_out.iter().map(|out| format!("{}, {}", text::count(out.rows), out.reason)).collect();
        (!reasons.is_empty()).then(|| format!("Rows of {} not used: {}.", input.file, reasons.join("; ")))
    };
    built.messages.extend(exports.ledger.inputs.iter().filter_map(rows_left_out));
    built.messages.extend(exports.ledger.all_notes().iter().chain(&ledger.notes).map(Note::to_string));
    built.table = deliver(&NewTable { rows: cohort.len(), columns }, options.output_file())?;
    Ok(built)
}
