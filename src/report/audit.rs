//! The result of `audit` and `scan`.

use schemars::JsonSchema;
use serde::Serialize;

use super::drift::{DriftCause, DriftPoint};
use super::item::{Finding, Item, Judged, Verdict};
use super::money::Money;
use super::outcome::Outcome;
use super::question::Question;
use super::record::RecordEntry;
use super::redaction::Redaction;
use super::replay::ReplayRuns;
use super::sanity::Sanity;
use super::since::Since;
use super::split::SplitReport;
use crate::source::{Input, Note};
use crate::stats::Estimate;
use crate::stats::uplift::Fifth;

/// Rises only when a key is removed or changes its meaning.
pub const SCHEMA: u32 = 1;

/// What `audit` or `scan` found.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Report {
    /// The version of this format.
    pub schema: u32,
    /// The release of leakcheck that wrote it.
    pub version: String,
    /// `audit` or `scan`.
    pub command: String,
    /// The config or table that was audited.
    pub subject: String,
    /// The training table that was judged, if one was.
    pub table: Option<String>,
    /// The command that was replayed, if one was.
    pub pipeline: Option<String>,
    /// What the model predicts.
    pub outcome: Outcome,
    /// Whether cutoffs are the closes of a calendar's editions.
    pub has_calendar: bool,
    /// Null unless values from the data were left out.
    pub redacted: Option<Redaction>,
    /// The day of the run.
    pub date: String,
    /// Whether the gate passed.
    pub passed: bool,
    /// The verdict in one sentence.
    pub summary: String,
    /// What the gate judged.
    pub gate: Gate,
    /// Rows under audit: one for each account and cutoff.
    pub rows: usize,
    /// Distinct accounts among them.
    pub accounts: usize,
    /// The share of rows that churned.
    pub churn_rate: f64,
    /// The editions, or runs of cutoffs, in order.
    pub editions: Vec<Edition>,
    /// The counts to check before believing any verdict. Absent from a scan.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sanity: Option<Sanity>,
    /// How the pipeline was replayed. Absent unless a command was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replay: Option<ReplayRuns>,
    /// How its failures compare with an earlier report's. Absent unless one was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<Since>,
    /// The user's own split. Absent unless one was named.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub split: Option<SplitReport>,
    /// The model's AUC, as given and honest.
    pub auc: Aucs,
    /// The stand-in model's AUC as the cutoff slips. Absent from a scan and from a replay.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drift: Option<Vec<DriftPoint>>,
    /// The features whose own AUC climbs as the cutoff slips, steepest first.
    pub drift_causes: Vec<DriftCause>,
    /// Every column of the exports, judged as exported. Absent from a scan.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fields: Option<Vec<Item>>,
    /// Every column that the model sees.
    pub features: Vec<Item>,
    /// What each check found, worst first.
    pub findings: Vec<Finding>,
    /// Lift and, with a `[money]` section, its price.
    pub money: Money,
    /// The honest model against what a team does without one.
    pub baselines: Vec<Baseline>,
    /// How far the team's own interventions shaped the outcomes, if `treated` is given.
    pub treatment: Option<Treatment>,
    /// Every file read, with each row that was left out.
    pub inputs: Vec<Input>,
    /// What was assumed, left out and not checked.
    pub notes: Vec<Note>,
    /// What only the user can know, the weightiest first.
    pub questions: Vec<Question>,
    /// Earlier audits in the `--record` file, oldest first.
    pub record: Vec<RecordEntry>,
}

/// The three things that a gate can say.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Headline {
    /// Something was not known at the cutoff.
    Leaks,
    /// The score may rest on something that was not shown to be known then.
    NotProved,
    /// Nothing fails the gate; `proved` says how much was proved.
    Passed,
}

/// What decided the exit status.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Gate {
    /// The mildest verdict that fails it.
    pub fail_on: Verdict,
    /// Whether features or fields were judged.
    pub judged: Judged,
    /// How many were judged.
    pub total: usize,
    /// How many of those are `clean`.
    pub proved: usize,
    /// The assumptions that those verdicts rest on, the weakest first.
    pub assumes: Vec<String>,
    /// The names of those that fail it.
    pub failing: Vec<String>,
    /// The checks on the table as a whole that fail it.
    pub failing_checks: Vec<String>,
    /// What it comes to.
    pub headline: Headline,
    /// Nothing could be shown about any of them, so the exit status is 2.
    pub inconclusive: bool,
}

/// One edition, or one run of cutoffs where there is no calendar.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Edition {
    /// Its id.
    pub name: String,
    /// Its close.
    pub cutoff: String,
    /// The offset in days at which its renewal starts.
    pub renewal_start: i32,
    /// Its rows under audit.
    pub rows: usize,
    /// The share of them that churned.
    pub churn_rate: f64,
    /// Whether models are tested on it and trained on earlier ones.
    pub held_out: bool,
}

/// The chance that a churner is ranked above a renewer.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Aucs {
    /// Of `model.score`, or else of a stand-in on the data as it stands.
    pub as_given: f64,
    /// Of the stand-in on what survives the audit, rebuilt at the cutoff.
    pub honest: f64,
    /// `honest` is only an upper bound: unproved columns are inside it, or the rows themselves are in doubt.
    pub at_most: bool,
    /// The 95% interval of `as_given`.
    pub as_given_interval: [f64; 2],
    /// The 95% interval of `honest`.
    pub honest_interval: [f64; 2],
    /// Whether `as_given` is a stand-in's, rather than the user's own scores'.
    pub stand_in: bool,
    /// With the user's own scores, the stand-in's AUC on the same training table.
    pub stand_in_as_given: Option<f64>,
    /// The stand-in model.
    pub model: String,
    /// How rows were held out.
    pub validation: String,
    /// How many features the honest model had.
    pub honest_features: usize,
}

/// Something that a team could rank accounts by without a model.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Baseline {
    /// `random`, `best-feature` or `named`.
    pub kind: String,
    /// What it ranks by.
    pub name: String,
    /// Its AUC on the held-out rows.
    pub auc: f64,
    /// The honest model's AUC less this one, with a paired interval.
    pub advantage: Estimate,
}

/// Treated accounts against untreated ones, on the held-out rows.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Treatment {
    /// The column that says who was treated.
    pub column: String,
    /// The share that were.
    pub treated_share: f64,
    /// The AUC of honest risk for being treated; 0.5 means that treatment ignored risk.
    pub dependence_on_risk: Estimate,
    /// The honest model's AUC on untreated accounts alone, if they have both outcomes.
    pub honest_auc_untreated: Option<Estimate>,
    /// From the lowest fifth of risk to the highest.
    pub fifths: Vec<Fifth>,
}

impl Report {
    /// The fields or features that the gate judged.
    pub fn judged(&self) -> &[Item] {
        match (self.gate.judged, &self.fields) {
            (Judged::Fields, Some(fields)) => fields,
            _ => &self.features,
        }
    }

    /// The fields if features were judged, and the features if fields were. A scan has none.
    pub fn not_judged(&self) -> &[Item] {
        match self.gate.judged {
            Judged::Fields => &self.features,
            Judged::Features => self.fields.as_deref().unwrap_or_default(),
        }
    }

    /// The findings about one field or feature.
    pub fn findings_of<'a>(&'a self, item: &'a Item) -> impl Iterator<Item = &'a Finding> {
        item.findings.iter().map(|&index| &self.findings[index])
    }

    /// The features that the model as given leans on most.
    pub fn most_important(&self, count: usize) -> Vec<&Item> {
        let mut ranked: Vec<&Item> =
            self.features.iter().filter(|item| item.importance.is_some_and(|i| i > 0.0)).collect();
        ranked.sort_by(|a, b| b.importance.unwrap_or(0.0).total_cmp(&a.importance.unwrap_or(0.0)));
        ranked.truncate(count);
        ranked
    }
}
