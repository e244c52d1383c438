//! `uplift`: whom a trial says to treat, by risk, by effect or at random.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::examine::{Flat, FlatOptions};
use crate::model::{EffectModel, Sample};
use crate::report::{Advice, Prices, SCHEMA, UpliftReport};
use crate::source::{NoteKind, output};
use crate::uplift::{
    HeldOut, Screened, assign_arms, hidden_confounder, predict_treatment, screen, write_held_out, write_scores,
};
use crate::values::{Values, today};

/// How to run [`uplift`].
#[derive(Debug, Clone, Default, clap::Args)]
pub struct UpliftOptions {
    /// How to read the trial.
    #[command(flatten)]
    pub table: FlatOptions,
    /// The column that says which arm each customer was in
    #[arg(long, value_name = "COL")]
    pub treatment: String,
    /// The untreated arm; all others count as treated [default: false, no, 0 or control]
    #[arg(long, value_name = "VALUE")]
    pub control: Option<String>,
    /// Compare only this arm with the control
    #[arg(long, value_name = "VALUE")]
    pub arm: Option<String>,
    /// The target is something wanted, such as a visit, and not churn
    #[arg(long)]
    pub good_outcome: bool,
    /// The model of each arm
    #[arg(long, value_enum, default_value = "spline")]
    pub model: EffectModel,
    /// The value of keeping one customer
    #[arg(long, requires = "cost")]
    pub value: Option<f64>,
    /// The cost of treating one customer
    #[arg(long, requires = "value")]
    pub cost: Option<f64>,
    /// The symbol or code to show before amounts
    #[arg(long, value_name = "SYMBOL", requires = "value")]
    pub currency: Option<String>,
    /// A population to score: its rows are written in order, with risk and effect added
    #[arg(long, value_name = "FILE", requires = "output")]
    pub score: Option<PathBuf>,
    /// Where to write the scored rows, as CSV or Parquet
    #[arg(short, long, value_name = "OUT", requires = "score")]
    pub output: Option<PathBuf>,
    /// Write the trial's own rows with their held-out risk and effect
    #[arg(long, value_name = "OUT")]
    pub held_out: Option<PathBuf>,
}

impl UpliftOptions {
    /// The files that a run on `path` reads, and the tables that it writes.
    pub(crate) fn files(&self, path: &Path) -> (Vec<PathBuf>, Vec<&Path>) {
        let inputs = self.table.inputs(path).into_iter().chain(self.score.clone()).collect();
        (inputs, [&self.output, &self.held_out].into_iter().filter_map(|path| path.as_deref()).collect())
    }
}

/// Compares targeting by risk, by effect and at random on a trial, and scores a population if asked to.
pub fn uplift(path: impl AsRef<Path>, options: &UpliftOptions) -> Result<UpliftReport> {
    let (path, locale) = (path.as_ref(), options.table.locale());
    let (inputs, outputs) = options.files(path);
    output::check(&outputs, &inputs)?;
    if [options.value, options.cost].iter().flatten().any(|amount| !(0.0..1e15).contains(amount)) {
        return Err(Error::new("--value and --cost", "an amount is out of range", "give positive numbers"));
    }
    let mut flat = Flat::read(path, &options.table, &locale, &[(&options.treatment, "--treatment")])?;
    let (treated, arms) = assign_arms(&mut flat, options.control.as_deref(), options.arm.as_deref())?;
    let Screened { features, doubted, left_out } = screen(&flat)?;
    let (names, features): (Vec<String>, Vec<Values>) = features.into_iter().unzip();
    let churned: Vec<bool> = flat.churned.iter().map(|&positive| positive != options.good_outcome).collect();
    let (mut treatment_auc, telling) = predict_treatment(&features, &treated)?;
    let mut telling = telling.map(|feature| names[feature].clone());
    if telling.is_none()
        && let Some((auc, name)) = hidden_confounder(&doubted, &treated, &churned)?
    {
        (treatment_auc, telling) = (auc, Some(name));
    }
    let sample = Sample { features: &features, treated: &treated, churned: &churned };
    let held_out = HeldOut::new(options.model, sample)?;

    let mut ledger = flat.ledger.clone();
    if arms.len() > 2 {
        ledger.note(NoteKind::Assumed, "All treated arms are pooled; --arm compares one with the control.");
    }
    ledger.note(NoteKind::Assumed, "Each row is a different customer, and every feature was known before treatment.");
    let mut report = UpliftReport {
        schema: SCHEMA,
        version: env!("CARGO_PKG_VERSION").into(),
        command: "uplift".into(),
        subject: path.to_string_lossy().into(),
        date: today().to_string(),
        verdict: String::new(),
        recommendation: None,
        advice: if telling.is_some() { Advice::Confounded } else { Advice::Unclear },
        plan: None,
        prices: options.value.zip(options.cost).map(|(value, cost)| Prices {
            value,
            cost,
            currency: options.currency.clone(),
        }),
        outcome: flat.outcome.clone(),
        unit: match (options.good_outcome, flat.outcome.is_churn) {
            (true, _) => "good outcomes gained",
            (false, true) => "churns prevented",
            (false, false) => "bad outcomes prevented",
        }
        .into(),
        model: options.model.describe().into(),
        rows: treated.len(),
        arms,
        confounded: telling.is_some(),
        treatment_auc,
        average_effect: None,
        budgets: Vec::new(),
        fifths: Vec::new(),
        harmed: None,
        qini: None,
        features: names,
        left_out,
        notes: ledger.all_notes(),
        inputs: ledger.inputs,
    };
    match telling {
        None => held_out.evaluate(sample, &mut report),
        Some(feature) => {
            report.verdict = format!(
                "The comparison is confounded: who was treated can be predicted from the features (AUC {:.2}, most of all from {feature}), so no effect is claimed; if that column was written after treatment, leave it out with --ignore.",
                treatment_auc.value
            );
        }
    }
    if let Some(path) = &options.held_out {
        write_held_out(&flat, &held_out, &report, path)?;
    }
    if let Some((population, path)) = options.score.as_ref().zip(options.output.as_ref()) {
        write_scores(population, &locale, options.model, sample, &report, path)?;
    }
    Ok(report)
}
