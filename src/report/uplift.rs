//! The result of `uplift`.

use schemars::JsonSchema;
use serde::Serialize;

use super::outcome::Outcome;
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
    /// The ranking that beats random, or null if none is shown to. `advice` says whether to treat anyone.
    pub recommendation: Option<Targeting>,
    /// What the trial comes to.
    pub advice: Advice,
    /// Whom to treat, if `advice` is `treat`.
    pub plan: Option<TreatmentPlan>,
    /// What net values rest on, if `--value` and `--cost` were given.
    pub prices: Option<Prices>,
    /// The target.
    pub outcome: Outcome,
    /// What is counted per 1,000 customers: `churns prevented`, `bad outcomes prevented` or `good outcomes gained`.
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

/// What a trial comes to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Advice {
    /// Follow the plan.
    Treat,
    /// Treatment helps, but no budget is shown to earn its cost.
    DoesNotPay,
    /// Treatment does harm, and no group is shown to gain.
    Harmful,
    /// The trial is too small to tell.
    Unclear,
    /// The arms were not randomised.
    Confounded,
}

/// The budget that pays best or, with no prices, the one at which a ranking proved itself.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct TreatmentPlan {
    /// How to choose, or null if everyone is treated.
    pub targeting: Option<Targeting>,
    /// The share to treat.
    pub share: f64,
    /// Its effect per 1,000 of all customers.
    pub gain: Estimate,
    /// Its net value per 1,000 of all customers.
    pub net: Option<Estimate>,
    /// What most sets those chosen apart from the others.
    pub traits: Vec<Trait>,
}

/// Values of a feature that are commoner among those chosen. It describes them, and is no cause.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Trait {
    /// The feature.
    pub feature: String,
    /// A level, or a range.
    pub values: String,
    /// The share of those chosen who have it.
    pub among_chosen: f64,
    /// The share of the others who do.
    pub among_others: f64,
}

/// What a customer is worth, and what treatment costs.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Prices {
    /// The value of one outcome changed.
    pub value: f64,
    /// The cost of treating one customer.
    pub cost: f64,
    /// The symbol or code that amounts are in.
    pub currency: Option<String>,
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

impl Targeting {
    /// Its name in every format, and that of the scored column to sort by.
    pub fn name(self) -> &'static str {
        if self == Self::Effect { "effect" } else { "risk" }
    }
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
