//! `audit`: CRM exports, and a training table if there is one.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::columns::Columns;
use super::compare::Bench;
use super::conclude::{self, Conclusion};
use super::drift::{self, Rebuilder};
use super::examine::Plan;
use super::money::Pricing;
use super::{GateOptions, Progress, treatment};
use crate::checks::{Context, Subject, history};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::features::{self, Dataset};
use crate::model::Study;
use crate::report::{Edition, Ledger, NoteKind, Report};
use crate::stats::{pick, rows_where};
use crate::table::Values;
use crate::timeline::Needs;
use crate::{limits, text};

const DEFAULT_OFFSETS: [i32; 7] = [0, 15, 30, 45, 60, 90, 120];
const MOST_OFFSETS: usize = 100;

/// How to run [`audit`].
#[derive(Debug, Clone, Default, clap::Args)]
pub struct AuditOptions {
    /// The training table to judge; sets model.file
    #[arg(long, value_name = "FILE")]
    pub train: Option<PathBuf>,
    /// Days after the cutoff at which to measure AUC [default: 0,15,30,45,60,90,120]
    #[arg(long, value_name = "DAYS", value_delimiter = ',', allow_hyphen_values = true)]
    pub offsets: Vec<i32>,
    /// The gate, the model and the record.
    #[command(flatten)]
    pub gate: GateOptions,
}

/// Audits the exports that a config describes. `path` is the config, or the folder that holds `leakcheck.toml`.
///
/// A failed gate is a report with `passed` false. An error means that the audit could not be done.
pub fn audit(path: impl AsRef<Path>, options: &AuditOptions) -> Result<Report> {
    audit_config(&load_config(path.as_ref(), options)?, options, &|_| {})
}

pub fn load_config(path: &Path, options: &AuditOptions) -> Result<Config> {
    let mut config = Config::load(path)?;
    if let Some(train) = &options.train {
        // The flag is relative to where the command runs, and `model.file` to the config.
        let absolute = |path: &Path| std::path::absolute(path).map_err(|e| Error::reading(path, e));
        let (train, folder) = (absolute(train)?, absolute(&config.folder().join("."))?);
        let file = train.strip_prefix(&folder).unwrap_or(&train).to_string_lossy().into();
        config.settings.model.get_or_insert_default().file = Some(file);
    }
    if let Some(baseline) = &options.gate.baseline {
        config.settings.model.get_or_insert_default().baseline = Some(baseline.clone());
    }
    if config.settings.model.as_ref().is_some_and(|model| model.file.is_none() && model.score.is_some()) {
        return Err(config.error(
            "model",
            "`score` is a column of the training table, and none is given",
            "set `file`, or pass --train",
        ));
    }
    Ok(config)
}

pub fn audit_config(config: &Config, options: &AuditOptions, progress: Progress) -> Result<Report> {
    let offsets = offsets(&options.offsets)?;
    progress("reading the exports");
    let dataset = features::load(config, Needs::Everything, true)?;
    let (cohort, mut ledger) = (&dataset.cohort, dataset.exports.ledger.clone());
    let plan = Plan::new(config, &dataset, options.gate.model, &mut ledger)?;
    let columns = Columns { config, dataset: &dataset, plan: &plan };
    let baseline = config.settings.model.as_ref().and_then(|model| model.baseline.as_ref());
    let baseline =
        baseline.map(|name| Ok((name.as_str(), columns.find(name, "baseline")?.pick(&plan.study.rows)))).transpose()?;
    let (own_scores, values) = (columns.own_scores(&mut ledger)?, columns.account_values(&mut ledger)?);

    progress("checking every field and feature");
    let context = Context { redact: options.gate.redact, ..plan.context() };
    let (fields, features) = plan.examine(&context, &mut ledger)?;
    let [mut field_items, mut feature_items] =
        [&fields, &features].map(|subjects| conclude::items(subjects, &context, true));

    progress("fitting models");
    let trained = dataset.training.is_some();
    let studied = cohort.pick(&plan.study.rows);
    let rebuilder = Rebuilder { cohort: &studied };
    let honest: Vec<Option<Values>> = features
        .par_iter()
        .zip(&feature_items)
        .map(|(subject, item)| rebuilder.surviving(subject, item, trained))
        .collect();
    let first_held_out = first_held_out(&plan.study, &dataset, &features, &mut ledger);
    let holdout = first_held_out.map(|first| plan.study.holdout(first));
    let bench =
        Bench { learner: options.gate.model, study: &plan.study, split: holdout.as_ref().unwrap_or(&plan.folds) };
    let comparison = bench.compare(&features, &honest, &mut feature_items)?;
    if holdout.is_some() {
        field_items
            .par_iter_mut()
            .zip(&fields)
            .for_each(|(item, field)| item.auc = bench.encode(&field.given).auc(bench.split).value);
    }
    progress("moving the cutoff");
    let at_cutoff = (!trained).then_some(&comparison.honest.auc);
    let inputs =
        drift::Inputs { features: &features, honest: &honest, at_cutoff, offsets: &offsets, alpha: context.alpha };
    let drift = drift::measure(bench, &rebuilder, &inputs, &mut feature_items)?;

    let [stand_in, honest_ranking] = conclude::rankings(bench, &comparison);
    let pricing = Pricing {
        churned: &cohort.churned,
        cycle: &latest_cycle(&dataset),
        settings: config.settings.money.as_ref(),
        values,
    };
    let money = pricing.price(own_scores.as_ref().map_or(&stand_in, |own| &own.0), &honest_ranking);
    let treated = columns.treated(&pick(&plan.study.rows, &bench.split.tested), &mut ledger)?;
    let editions = editions(&dataset, &context.period_counts, first_held_out);
    let held_out: Vec<&str> =
        editions.iter().filter(|edition| edition.held_out).map(|edition| edition.name.as_str()).collect();
    let validation = match held_out.as_slice() {
        [] => "5 folds of whole accounts".into(),
        names => format!("trained on earlier cutoffs and tested on {}", text::list(names, 4)),
    };
    let mut general = history::check(&dataset.exports, cohort, &fields, &features);
    general.extend(drift.flag);
    let conclusion = Conclusion {
        subject: &config.path,
        context: &context,
        bench,
        validation,
        comparison: &comparison,
        own_auc: own_scores.map(|own| own.1),
        judged: plan.judged(),
        fields: Some((&fields, field_items)),
        features: (&features, feature_items),
        general,
        money,
        ledger,
    };
    let mut report = Report {
        editions,
        drift: Some(drift.curve),
        drift_causes: drift.causes,
        baselines: bench.baselines(&comparison, baseline),
        treatment: treated
            .map(|(column, treated)| treatment::measure(column, &comparison.honest.scores, &treated, bench.split)),
        ..conclusion.report(&options.gate)
    };
    conclude::keep_record(&mut report, &options.gate, &config.inputs(), config.folder())?;
    Ok(report)
}

/// Sorted, with the cutoff itself among them.
fn offsets(asked: &[i32]) -> Result<Vec<i32>> {
    let mut offsets = if asked.is_empty() { DEFAULT_OFFSETS.to_vec() } else { [asked, &[0]].concat() };
    offsets.sort_unstable();
    offsets.dedup();
    if offsets.len() > MOST_OFFSETS || offsets.iter().any(|offset| offset.unsigned_abs() > limits::DAYS as u32) {
        let fix = format!("give at most {MOST_OFFSETS}, each within {} days", limits::DAYS);
        return Err(Error::new("--offsets", "there are too many, or one is too far", fix));
    }
    Ok(offsets)
}

/// The first period to hold out. Folds are used instead where history begins so late that a
/// feature could be tested and never trained.
fn first_held_out(study: &Study, dataset: &Dataset, features: &[Subject], ledger: &mut Ledger) -> Option<usize> {
    let cutoffs: Vec<i64> = dataset.cohort.periods.iter().map(|period| period.cutoff).collect();
    let first = study.first_held_out(&cutoffs)?;
    let begins_late = |feature: &&Subject| {
        feature.has_history()
            && feature.proof.hidden.iter().position(|hidden| !hidden).is_some_and(|known| known >= first)
    };
    let Some(feature) = features.iter().find(begins_late) else { return Some(first) };
    ledger.note(
        NoteKind::Assumed,
        format!(
            "The history of {} covers only the latest cutoffs, so models use folds rather than holding those out.",
            feature.name
        ),
    );
    None
}

fn editions(dataset: &Dataset, counts: &[[u32; 2]], first_held_out: Option<usize>) -> Vec<Edition> {
    let (cohort, zone) = (&dataset.cohort, &dataset.exports.zone);
    let mut starts = vec![0; cohort.periods.len()];
    for (case, &period) in
        cohort.cases.iter().zip(&cohort.period_of).filter(|(case, _)| case.renewal_start != case.cutoff)
    {
        starts[period as usize] = zone.day(case.renewal_start) - zone.day(case.cutoff);
    }
    let edition = |(index, period): (usize, &features::Period)| Edition {
        name: period.name.clone(),
        cutoff: zone.show_cutoff(period.cutoff),
        renewal_start: starts[index],
        rows: period.rows,
        churn_rate: text::share(counts[index][1] as usize, period.rows),
        held_out: first_held_out.is_some_and(|first| index >= first),
    };
    cohort.periods.iter().enumerate().map(edition).collect()
}

/// The rows that are up for renewal at one time: each show's latest edition or, with no calendar,
/// the latest cutoff where accounts come round again, and every row where they do not.
fn latest_cycle(dataset: &Dataset) -> Vec<u32> {
    let (cases, calendar) = (&dataset.cohort.cases, &dataset.exports.calendar);
    let repeats = cases.windows(2).any(|pair| pair[0].account == pair[1].account);
    let show = |row: usize| calendar.get(cases[row].edition).map(|edition| edition.show);
    let mut latest = std::collections::BTreeMap::new();
    for (row, &period) in dataset.cohort.period_of.iter().enumerate() {
        latest.entry(show(row)).and_modify(|last: &mut u32| *last = period.max(*last)).or_insert(period);
    }
    rows_where(cases.len(), |row| {
        (!repeats && show(row).is_none()) || latest[&show(row)] == dataset.cohort.period_of[row]
    })
}
