//! The result of `uplift`.

use schemars::JsonSchema;
use serde::Serialize;

use crate::source::{Input, Note};
use crate::stats::Estimate;
use crate::stats::uplift::Fifth;

/// Targeting by risk, by effect and at random, judged on the held-out rows of a trial.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct UpliftReport {
    /// The version of this format.
    pub schema: u32,
    /// The release of leakcheck that wrote it.
    pub version: String,
    /// Always `uplift`.
    pub command: String,
    /// The trial's file.
    pub subject: String,
    /// The day of the run.
    pub date: String,
    /// The verdict in one sentence.
    pub verdict: String,
    /// Whom to target, or null where the trial does not show.
    pub recommendation: Option<Targeting>,
    /// What is counted per 1,000 customers: `churns prevented` or `good outcomes gained`.
    pub unit: String,
    /// The model in each arm.
    pub model: String,
    /// Customers in the trial.
    pub rows: usize,
    /// The control arm, then the treated ones.
    pub arms: Vec<Arm>,
    /// Whether treatment can be predicted from the features. If so, no effect is claimed.
    pub confounded: bool,
    /// The AUC with which it can be; 0.5 in a randomised trial.
    pub treatment_auc: Estimate,
    /// The effect of treating everyone, per 1,000 customers.
    pub average_effect: Option<Estimate>,
    /// The effect at each budget.
    pub budgets: Vec<Budget>,
    /// From the lowest fifth of risk to the highest.
    pub fifths: Vec<Fifth>,
    /// The share of customers whom the model expects treatment to harm.
    pub harmed: Option<Harmed>,
    /// The Qini curves.
    pub qini: Option<Qini>,
    /// The features used.
    pub features: Vec<String>,
    /// The columns left out, and why.
    pub left_out: Vec<Excluded>,
    /// The file read.
    pub inputs: Vec<Input>,
    /// What was assumed, left out and not checked.
    pub notes: Vec<Note>,
}

/// A way to choose whom to treat.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Targeting {
    /// Those whom treatment is predicted to help most.
    Effect,
    /// Those most likely to churn untreated.
    Risk,
}

/// One arm of the trial.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Arm {
    /// Its value in the treatment column.
    pub name: String,
    /// Whether it counts as treated.
    pub treated: bool,
    /// Its customers.
    pub rows: usize,
    /// The share of them with the target.
    pub rate: f64,
}

/// The effect of treating a share of customers, per 1,000 of all customers.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Budget {
    /// The share treated.
    pub share: f64,
    /// Choosing the riskiest.
    pub risk: Estimate,
    /// Choosing by predicted effect.
    pub effect: Estimate,
    /// Choosing at random.
    pub random: Estimate,
    /// `effect` less `risk`, with a paired interval.
    pub effect_over_risk: Estimate,
    /// The net value of each, with `--value` and `--cost`.
    pub net: Option<BudgetValue>,
}

/// Net value per 1,000 customers.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct BudgetValue {
    /// Choosing the riskiest.
    pub risk: Estimate,
    /// Choosing by predicted effect.
    pub effect: Estimate,
    /// Choosing at random.
    pub random: Estimate,
}

/// The share with a predicted effect below zero.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Harmed {
    /// Among all customers.
    pub overall: f64,
    /// Among the riskiest fifth.
    pub riskiest_fifth: f64,
}

/// Qini curves (Radcliffe, 2007), in outcomes gained among the treated rows.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Qini {
    /// The area between the curve by effect and the random line, over that of a perfect ranking.
    pub effect: f64,
    /// The same for the curve by risk.
    pub risk: f64,
    /// At every second percent targeted.
    pub curve: Vec<QiniPoint>,
}

/// One point of the Qini curves.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct QiniPoint {
    /// The share targeted.
    pub share: f64,
    /// By predicted effect.
    pub effect: f64,
    /// By risk.
    pub risk: f64,
    /// At random.
    pub random: f64,
}

/// A column that is not used as a feature.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Excluded {
    /// The column.
    pub name: String,
    /// Why.
    pub reason: String,
}
