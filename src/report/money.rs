//! What a ranking is worth to a retention programme.

use schemars::JsonSchema;
use serde::Serialize;

/// One cycle's programme, run on the ranking as given and on the honest one.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Money {
    /// The accounts up for renewal in one cycle: the latest edition of each show.
    pub accounts: usize,
    /// The share of them that churned.
    pub churn_rate: f64,
    /// The share that is contacted, riskiest first.
    pub contact_share: f64,
    /// How many that is.
    pub contacted: usize,
    /// What contacting them costs.
    pub cost: Option<i64>,
    /// The `[money]` section, if there is one.
    pub assumptions: Option<Assumptions>,
    /// What the model as given promises.
    pub as_given: Programme,
    /// What the honest model delivers.
    pub honest: Programme,
    /// The net value that was promised and is not there.
    pub gap: Option<i64>,
}

/// What the figures in money rest on.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Assumptions {
    /// The value of an account or, from a column, the mean value of a churner.
    pub value: f64,
    /// The column that values come from, if one does.
    pub value_column: Option<String>,
    /// The cost of contacting one account, with any incentive.
    pub contact_cost: f64,
    /// The share of contacted churners who stay, taken to be the same for all.
    pub save_rate: f64,
    /// The symbol or code that amounts are in.
    pub currency: Option<String>,
}

/// The result of contacting accounts by one ranking.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Programme {
    /// Churn among those contacted, over churn among all.
    pub lift: f64,
    /// The same for the riskiest tenth, whatever share is contacted.
    pub top_decile_lift: f64,
    /// The churners among those contacted.
    pub churners: usize,
    /// How many of them stay.
    pub saved: Option<usize>,
    /// What each of those is worth: the value of an account or, from a column, the mean of the churners reached.
    pub value_each: Option<f64>,
    /// `saved` times `value_each`.
    pub gross: Option<i64>,
    /// That, less the cost of every contact.
    pub net: Option<i64>,
    /// The best point of the profit curve (Verbeke et al., 2012).
    pub max_profit: Option<MaxProfit>,
    /// At each whole percent contacted, from 0 to 100.
    pub curve: Vec<CurvePoint>,
    /// Each share contacted that is best under some assumptions, with the share of churners' value in it.
    pub frontier: Vec<(f64, f64)>,
    /// A share, and the shares of churners and of their value in it: at the share contacted, and at each tenth of a
    /// percent. The page reprices from these, so that it never interpolates.
    #[serde(skip)]
    pub gains: Vec<[f64; 3]>,
}

/// The share to contact that earns most.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct MaxProfit {
    /// The share.
    pub contact_share: f64,
    /// What it earns for each account in the cycle, unrounded.
    pub per_account: f64,
    /// What it earns in all.
    pub net: i64,
}

/// One point of the profit curve.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct CurvePoint {
    /// The share contacted.
    pub share: f64,
    /// The share of all churners among them.
    pub churners: f64,
    /// The share of all churners' value among them.
    pub value: f64,
    /// The expected net value.
    pub net: Option<i64>,
}
