//! `uplift`: whom a trial says to treat, by risk, by effect or at random.

mod balance;
mod evaluate;
mod score;

use std::path::{Path, PathBuf};

use super::flat::{Flat, FlatOptions};
use super::{study_rows, today};
use crate::checks::{Check, Context, Subject};
use crate::error::{Error, Result};
use crate::model::{EffectModel, Learner, Sample};
use crate::report::{Arm, Excluded, NoteKind, SCHEMA, UpliftReport, Verdict};
use crate::stats::{pick, rate, rows_where};
use crate::table::{Values, boolean};
use crate::{names, output, text};
use evaluate::HeldOut;

/// Arms with fewer rows cannot be modelled.
const LEAST_ARM_ROWS: usize = 20;
/// Names that can only be a control arm's.
const CONTROL_NAMES: [&str; 6] = ["control", "holdout", "untreated", "none", "ctrl", "nooffer"];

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
    let (treated, arms) = assign_arms(&mut flat, options)?;
    let Screened { features, doubted, left_out } = screen(&flat)?;
    let (names, features): (Vec<String>, Vec<Values>) = features.into_iter().unzip();
    let churned: Vec<bool> = flat.churned.iter().map(|&positive| positive != options.good_outcome).collect();
    let (mut treatment_auc, telling) = balance::predict_treatment(&features, &treated)?;
    let mut telling = telling.map(|feature| names[feature].clone());
    if telling.is_none()
        && let Some((auc, name)) = balance::hidden_confounder(&doubted, &treated, &churned)?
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
        unit: if options.good_outcome { "good outcomes gained" } else { "churns prevented" }.into(),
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
        inputs: ledger.inputs,
        notes: ledger.notes,
    };
    match telling {
        None => held_out.evaluate(sample, options.value.zip(options.cost), &mut report),
        Some(feature) => {
            report.verdict = format!(
                "The comparison is confounded: who was treated can be predicted from the features (AUC {:.2}, most of all from {feature}), so no effect is claimed; if that column was written after treatment, leave it out with --ignore.",
                treatment_auc.value
            );
        }
    }
    if let Some(path) = &options.held_out {
        score::write_held_out(&flat, &held_out, &report, path)?;
    }
    if let Some((population, path)) = options.score.as_ref().zip(options.output.as_ref()) {
        score::write_scores(population, &locale, options.model, sample, &report, path)?;
    }
    Ok(report)
}

/// Keeps the rows of the arms compared, sorted by arm, outcome and content, and says which were treated.
fn assign_arms(flat: &mut Flat, options: &UpliftOptions) -> Result<(Vec<bool>, Vec<Arm>)> {
    let column = flat.frame.text(flat.named[0]).clone();
    let place = format!("{}, column `{}`", flat.frame.origin.name, flat.frame.name(flat.named[0]));
    let mut found: Vec<&str> = column.texts.iter().skip(1).collect();
    found.sort_unstable();
    let means = |arm: &str, wanted: &str| {
        arm.to_lowercase() == wanted.to_lowercase() || boolean(arm).is_some_and(|flag| boolean(wanted) == Some(flag))
    };
    if let Some(wanted) =
        options.control.iter().chain(&options.arm).find(|wanted| !found.iter().any(|arm| means(arm, wanted)))
    {
        return Err(Error::new(&place, format!("there is no arm `{wanted}`"), names::suggest(&found, wanted)));
    }
    let is_control = |arm: &str| match &options.control {
        Some(control) => means(arm, control),
        None => boolean(arm) == Some(false) || CONTROL_NAMES.contains(&names::fold(arm).as_str()),
    };
    if !found.iter().any(|arm| is_control(arm)) {
        let problem = format!("nothing says which arm is untreated: {}", text::list(&found, 8));
        return Err(Error::new(place, problem, "name it with --control"));
    }
    let is_compared =
        |arm: &str| !arm.is_empty() && (is_control(arm) || options.arm.as_ref().is_none_or(|only| means(arm, only)));
    let controls: Vec<Option<bool>> =
        column.texts.iter().map(|arm| is_compared(arm).then(|| is_control(arm))).collect();
    let code = |flat: &Flat, place: usize| column.codes[flat.rows[place] as usize];
    let kept = rows_where(flat.rows.len(), |place| controls[code(flat, place) as usize].is_some());
    flat.ledger.inputs[0].leave_out("it is in no arm that is compared", flat.rows.len() - kept.len());
    flat.keep(&kept);
    let is_treated = |flat: &Flat, place| controls[code(flat, place) as usize] == Some(false);
    let strata: Vec<(bool, bool)> =
        (0..kept.len()).map(|place| (is_treated(flat, place), flat.churned[place])).collect();
    flat.sort_by(&strata);
    let treated: Vec<bool> = (0..kept.len()).map(|place| is_treated(flat, place)).collect();
    let smaller = [false, true].map(|arm| treated.iter().filter(|&&treated| treated == arm).count()).into_iter().min();
    if smaller < Some(LEAST_ARM_ROWS) || found.len() > 50 {
        let problem = format!("it does not hold a control and a treated arm of at least {LEAST_ARM_ROWS} rows each");
        return Err(Error::new(place, problem, "check --treatment and --control"));
    }
    let arm = |name: &&str| {
        let places = rows_where(kept.len(), |place| column.texts.get(code(flat, place)) == *name);
        Arm {
            name: name.to_string(),
            treated: !is_control(name),
            rows: places.len(),
            rate: rate(pick(&flat.churned, &places)),
        }
    };
    let mut arms: Vec<Arm> = found.iter().map(arm).filter(|arm| arm.rows > 0).collect();
    arms.sort_by_key(|arm| arm.treated);
    Ok((treated, arms))
}

type Named = (String, Values);

/// The columns after the leak checks.
struct Screened {
    features: Vec<Named>,
    /// The values of those that were left out as leaks.
    doubted: Vec<Named>,
    left_out: Vec<Excluded>,
}

fn screen(flat: &Flat) -> Result<Screened> {
    let study = flat.study(study_rows(flat.columns.len(), Learner::Logistic));
    let folds = study.folds();
    let subjects = flat.examine(&Context::new(flat.population(), &study, &folds, &flat.rules, flat.columns.len()))?;
    let objection = |subject: &Subject| {
        // Being the strongest feature is no sign of being written after the outcome.
        let is_telling = |check| matches!(check, Check::DecidingGroup | Check::SuspectName);
        let flag = subject.flags.iter().find(|flag| flag.verdict == Some(Verdict::Leak) || is_telling(flag.check));
        let is_waived = flat
            .rules
            .waivers
            .iter()
            .any(|waiver| waiver.patterns.matches(&subject.name) && waiver.applies_on(today()));
        let is_id = subject.profile.is_identifier;
        flag.map(|flag| flag.message.clone()).or(is_id.then(|| "It is an identifier.".into())).filter(|_| !is_waived)
    };
    let (mut features, mut doubted, mut left_out) = (Vec::new(), Vec::new(), Vec::new());
    for (subject, &slot) in subjects.iter().zip(&flat.columns) {
        let named = (subject.name.clone(), flat.values(slot)?.into_owned());
        match objection(subject) {
            Some(reason) => {
                doubted.extend(Some(named).filter(|_| !subject.profile.is_identifier));
                left_out.push(Excluded {
                    name: subject.name.clone(),
                    reason: reason.replace(" churned", " have the target"),
                });
            }
            None => features.push(named),
        }
    }
    Ok(Screened { features, doubted, left_out })
}
