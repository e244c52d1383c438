//! `audit`: CRM exports, and a training table if there is one.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::assessed::{Assessed, load_dataset, load_for};
use super::conclude::{self, Conclusion};
use super::options::GateOptions;
use super::provenance;
use super::unsettled::resting;
use crate::ask::questions;
use crate::cancel::Progress;
use crate::checks::DECIDED_BEFORE_CUTOFF;
use crate::cohort::Sampled;
use crate::config::{Config, Given};
use crate::error::{Error, Result};
use crate::evaluate::{
    Columns, DriftInputs, Pricing, Rebuilder, Validation, editions, first_held_out, latest_cycle, measure_drift,
    measure_treatment,
};
use crate::examine::{Context, Decided, Plan, auc_among, tables_that_look_purged};
use crate::limits;
use crate::replay::{GivenTable, Replay, ReplayOptions, Replayed};
use crate::report::{Estimate, Report};
use crate::values::{Values, pick, text};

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
    /// The pipeline that writes the training table.
    #[command(flatten)]
    pub replay: ReplayOptions,
    /// The config and tables, where they are in memory.
    #[arg(skip)]
    pub given: Given,
}

/// Audits the exports that a config describes. `path` is the config, or the folder that holds `leakcheck.toml`.
///
/// A failed gate is a report with `passed` false. An error means that the audit could not be done.
pub fn audit(path: impl AsRef<Path>, options: &AuditOptions) -> Result<Report> {
    audit_config(&load_config(path.as_ref(), options)?, options, &|_| {})
}

pub fn load_config(path: &Path, options: &AuditOptions) -> Result<Config> {
    let mut config = load_for(path, &options.given, options.train.as_deref(), &options.replay)?;
    if let Some(split) = &options.gate.split {
        config.settings.model.get_or_insert_default().split = Some(split.clone());
    }
    if let Some(baseline) = &options.gate.baseline {
        config.settings.model.get_or_insert_default().baseline = Some(baseline.clone());
    }
    if config
        .settings
        .model
        .as_ref()
        .is_some_and(|model| model.file.is_none() && (model.score.is_some() || model.split.is_some()))
    {
        return Err(config.error(
            "model",
            "`score` and `split` are columns of the training table, and none is given",
            "set `file`, or pass --train",
        ));
    }
    Ok(config)
}

pub fn audit_config(config: &Config, options: &AuditOptions, progress: Progress) -> Result<Report> {
    run_audit(config, options, progress).map_err(|error| options.gate.disclose(error))
}

fn run_audit(config: &Config, options: &AuditOptions, progress: Progress) -> Result<Report> {
    let (offsets, earlier) = (offsets(&options.offsets)?, options.gate.earlier_faults()?);
    let (dataset, runner) = load_dataset(config, &options.replay, progress)?;
    let (cohort, mut ledger) = (&dataset.cohort, dataset.exports.ledger.clone());
    let prove = |(runner, training)| {
        let table = GivenTable::new(config, &dataset, training)?;
        Replay::new(runner, &table)?.prove(&tables_that_look_purged(&dataset))
    };
    let replayed = runner.zip(dataset.training.as_ref()).map(prove).transpose()?;
    let plan = Plan::new(config, &dataset, options.gate.model, replayed.as_ref(), &mut ledger)?;
    let columns = Columns { config, dataset: &dataset, plan: &plan };
    let baseline = config.settings.model.as_ref().and_then(|model| model.baseline.as_ref());
    let baseline =
        baseline.map(|name| Ok((name.as_str(), columns.find(name, "baseline")?.pick(&plan.study.rows)))).transpose()?;
    let (own_scores, values) = (columns.own_scores(&mut ledger)?, columns.account_values(&mut ledger)?);

    progress("checking every field and feature");
    let context = Context { redaction: options.gate.redaction(), progress, ..plan.context() };
    let assessed = Assessed::new(&plan, &context, replayed.as_ref(), &mut ledger)?;
    let Assessed { fields, features, .. } = &assessed;
    let [mut field_items, mut feature_items] = [fields, features].map(|subjects| conclude::items(subjects, &context));

    progress("fitting models");
    let trained = dataset.training.is_some();
    let rebuilder = Rebuilder(Sampled::new(cohort, &plan.study.rows));
    let honest: Vec<Option<Values>> =
        features.par_iter().map(|feature| rebuilder.surviving(feature, &context)).collect();
    let first_held_out = first_held_out(&plan.study, &dataset, features, &mut ledger);
    let holdout = first_held_out.map(|first| plan.study.holdout(first));
    let validation = Validation::new(&context, options.gate.model, holdout.as_ref());
    let comparison = validation.compare(features, &honest, &mut feature_items)?;
    field_items
        .par_iter_mut()
        .zip(fields)
        .for_each(|(item, field)| item.auc = validation.encode_given(&field.subject).1);

    let at_cutoff = (!trained).then_some(&comparison.honest.auc);
    let inputs = DriftInputs { features, honest: &honest, at_cutoff, offsets: &offsets, alpha: context.alpha };
    // Replay knows no formulas, so it cannot move the cutoff without running the pipeline for every offset.
    let drift = replayed.is_none().then(|| {
        progress("moving the cutoff");
        measure_drift(validation, &rebuilder, &inputs, &mut feature_items)
    });
    let drift = drift.transpose()?;
    for (item, feature) in feature_items.iter_mut().zip(features) {
        let honest = feature.subject.replay().and_then(|replay| replay.honest.as_ref());
        item.auc_at_cutoff =
            item.auc_at_cutoff.or(honest.map(|values| validation.encode(values).auc(validation.split).value));
    }

    let [stand_in, honest_ranking] = conclude::rankings(validation, &comparison);
    let pricing = Pricing {
        churned: &cohort.churned,
        cycle: &latest_cycle(&dataset),
        settings: config.settings.money.as_ref(),
        values,
    };
    let money = pricing.price(own_scores.as_ref().map_or(&stand_in, |own| &own.0), &honest_ranking);
    let treated = columns.treated(&pick(&plan.study.rows, &validation.split.tested), &mut ledger)?;
    let editions = editions(&dataset, &context.period_counts, first_held_out);
    let held_out: Vec<&str> =
        editions.iter().filter(|edition| edition.held_out).map(|edition| edition.name.as_str()).collect();
    let held_out = match held_out.as_slice() {
        [] => "5 folds of whole accounts".into(),
        names => format!("trained on earlier cutoffs and tested on {}", text::list(names, 4)),
    };
    let decided = assessed.decided(&dataset, &context, replayed.as_ref())?;
    let general = assessed.general(
        &dataset,
        decided.as_ref(),
        &context,
        replayed.as_ref(),
        drift.as_ref().and_then(|drift| drift.climb.as_ref()),
    )?;
    let conclusion = Conclusion {
        subject: &config.path,
        context: &context,
        validation,
        held_out,
        comparison: &comparison,
        own_auc: own_scores.map(|own| own.1),

        fields: Some((fields, field_items)),
        features: (features, feature_items),
        general,
        money,
        ledger,
    };
    let (drift, drift_causes) = drift.map(|drift| (drift.curve, drift.causes)).unzip();
    let mut report = Report {
        editions,
        sanity: Some(crate::report::Sanity::of(config, &dataset)),
        drift,
        split: assessed.split.clone(),
        drift_causes: drift_causes.unwrap_or_default(),
        replay: replayed.as_ref().map(Replayed::extent),
        baselines: validation.baselines(&comparison, baseline),
        treatment: treated
            .map(|(column, treated)| measure_treatment(column, &comparison.honest.scores, &treated, validation.split)),
        ..conclusion.report(&options.gate, earlier.as_deref())?
    };
    let counts_decided =
        report.findings.iter().any(|own| own.rule == DECIDED_BEFORE_CUTOFF.id && own.verdict.is_some());
    if let Some(Decided { is_decided, .. }) = decided.filter(|_| counts_decided) {
        let open =
            auc_among(&comparison.honest.scores, validation.split, &context, &|row| is_decided[row] == Some(false));
        let Estimate { value, low, high } =
            open.map_or(Estimate { value: 0.5, low: 0.5, high: 0.5 }, |auc| auc.estimate());
        (report.auc.honest, report.auc.honest_interval) = (value, [low, high]);
    }
    report.questions =
        questions(config, &dataset.exports, &resting((config, &dataset), &report, &assessed, replayed.as_ref()));
    report.gate.assumes.extend(assessed.replay_assumes.iter().cloned());
    provenance::add(&mut report, config, replayed.as_ref().map(|replayed| (&options.replay, replayed)));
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
