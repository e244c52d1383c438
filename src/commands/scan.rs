//! `scan`: the statistical checks on one flat table.

use std::path::Path;

use super::compare::Bench;
use super::conclude::{self, Conclusion};
use super::flat::{Flat, FlatOptions};
use super::money::Pricing;
use super::{GateOptions, study_rows};
use crate::checks::{self, Context};
use crate::error::{Error, Result};
use crate::names;
use crate::report::{Judged, NoteKind, Report};
use crate::stats::rows_where;

/// How to run [`scan`].
#[derive(Debug, Clone, Default, clap::Args)]
pub struct ScanOptions {
    /// How to read the table.
    #[command(flatten)]
    pub table: FlatOptions,
    /// The column that names the account, where an account has several rows
    #[arg(long, value_name = "COL")]
    pub group: Option<String>,
    /// The gate, the model and the record.
    #[command(flatten)]
    pub gate: GateOptions,
}

/// Looks for leaks in one training table, by its values and names alone.
pub fn scan(path: impl AsRef<Path>, options: &ScanOptions) -> Result<Report> {
    let (path, locale) = (path.as_ref(), options.table.locale());
    let group: Vec<(&str, &str)> = options.group.iter().map(|group| (group.as_str(), "--group")).collect();
    let mut flat = Flat::read(path, &options.table, &locale, &group)?;
    if let Some(&slot) = flat.named.first() {
        flat.group_by(slot)?;
    }
    let study = flat.study(study_rows(flat.columns.len(), options.gate.model));
    let folds = study.folds();
    let context = Context::new(flat.population(), &study, &folds, &flat.rules, flat.columns.len());
    let context = Context { redact: options.gate.redact, ..context };
    let features = flat.examine(&context)?;
    let header: Vec<&str> = features.iter().map(|feature| feature.name.as_str()).collect();
    let baseline = options.gate.baseline.as_ref().map(|name| match names::position(&header, name) {
        Some(column) => Ok((name.as_str(), features[column].given.clone())),
        None => Err(Error::new("--baseline", format!("there is no feature `{name}`"), names::suggest(&header, name))),
    });
    let baseline = baseline.transpose()?;

    let mut items = conclude::items(&features, &context, false);
    let honest: Vec<_> =
        features.iter().map(|feature| (!feature.is_flagged()).then(|| feature.given.clone())).collect();
    let bench = Bench { learner: options.gate.model, study: &study, split: &folds };
    let comparison = bench.compare(&features, &honest, &mut items)?;
    let [given, honest] = conclude::rankings(bench, &comparison);
    let cycle = rows_where(flat.rows.len(), |_| true);
    let mut ledger = flat.ledger.clone();
    ledger.note(
        NoteKind::NotChecked,
        "When each value was written. A weak leak passes a scan; `leakcheck audit` dates values against the exports.",
    );
    let conclusion = Conclusion {
        subject: path,
        context: &context,
        bench,
        validation: if options.group.is_some() { "5 folds of whole groups" } else { "5 folds" }.into(),
        comparison: &comparison,
        own_auc: None,
        judged: Judged::Features,
        fields: None,
        features: (&features, items),
        general: checks::row_order(&flat.rows, &context).into_iter().collect(),
        money: Pricing { churned: &flat.churned, cycle: &cycle, settings: None, values: None }.price(&given, &honest),
        ledger,
    };
    let mut report = Report { baselines: bench.baselines(&comparison, baseline), ..conclusion.report(&options.gate) };
    conclude::keep_record(&mut report, &options.gate, &options.table.inputs(path), path.parent().unwrap_or(path))?;
    Ok(report)
}
