//! `audit`: CRM exports, and a training table if there is one.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::conclude::{self, Conclusion};
use super::options::{GateOptions, Progress};
use crate::checks::{Run, assess, assess_run};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::evaluate::{
    Columns, DriftInputs, Pricing, Rebuilder, Validation, editions, first_held_out, latest_cycle, measure_drift,
    measure_treatment,
};
use crate::examine::{Context, Plan, selections};
use crate::history::Needs;
use crate::report::Report;
use crate::values::{Values, pick, text};
use crate::{cohort, limits};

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
    let dataset = cohort::load(config, Needs::Everything, true)?;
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
    let (fields, features) = (assess(fields, &context)?, assess(features, &context)?);
    let [mut field_items, mut feature_items] = [&fields, &features].map(|subjects| conclude::items(subjects, &context));

    progress("fitting models");
    let trained = dataset.training.is_some();
    let studied = cohort.pick(&plan.study.rows);
    let rebuilder = Rebuilder { cohort: &studied };
    let honest: Vec<Option<Values>> =
        features.par_iter().map(|feature| rebuilder.surviving(feature, &context)).collect();
    let first_held_out = first_held_out(&plan.study, &dataset, &features, &mut ledger);
    let holdout = first_held_out.map(|first| plan.study.holdout(first));
    let validation =
        Validation { learner: options.gate.model, study: &plan.study, split: holdout.as_ref().unwrap_or(&plan.folds) };
    let comparison = validation.compare(&features, &honest, &mut feature_items)?;
    if holdout.is_some() {
        field_items
            .par_iter_mut()
            .zip(&fields)
            .for_each(|(item, field)| item.auc = validation.encode(&field.subject.given).auc(validation.split).value);
    }
    progress("moving the cutoff");
    let at_cutoff = (!trained).then_some(&comparison.honest.auc);
    let inputs =
        DriftInputs { features: &features, honest: &honest, at_cutoff, offsets: &offsets, alpha: context.alpha };
    let drift = measure_drift(validation, &rebuilder, &inputs, &mut feature_items)?;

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
    let general = assess_run(&Run {
        context: &context,
        dataset: Some(&dataset),
        fields: &fields,
        features: &features,
        file_rows: None,
        repeated_rows: cohort.cases.windows(2).filter(|pair| pair[0] == pair[1]).count(),
        selections: &selections(&dataset, &context)?,
        climb: drift.climb.as_ref(),
    });
    let conclusion = Conclusion {
        subject: &config.path,
        context: &context,
        validation,
        held_out,
        comparison: &comparison,
        own_auc: own_scores.map(|own| own.1),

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
        baselines: validation.baselines(&comparison, baseline),
        treatment: treated
            .map(|(column, treated)| measure_treatment(column, &comparison.honest.scores, &treated, validation.split)),
        ..conclusion.report(&options.gate)?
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
