//! The user's own split into training and test rows.

use schemars::JsonSchema;
use serde::Serialize;

/// What ties the test rows to the training rows.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct SplitReport {
    /// The column that holds it.
    pub column: String,
    /// The rows that are trained on.
    pub training_rows: usize,
    /// The rows that are tested.
    pub test_rows: usize,
    /// Accounts with rows on both sides. Null in a scan with no group.
    pub shared_accounts: Option<usize>,
    /// Test rows that copy a training row.
    pub copied_test_rows: usize,
    /// The share of the test rows that nearly copy a training row of another account, if that is more than chance.
    pub near_copy_share: Option<f64>,
    /// If one outcome's rows were made by blending others, the share of its test rows that show it.
    pub blended_share: Option<f64>,
    /// Test rows that are earlier than some training row. Null if rows have no time.
    pub early_test_rows: Option<usize>,
    /// Training rows whose label had not settled by the first test cutoff. Null if that is unknown.
    pub unsettled_training_rows: Option<usize>,
    /// What is known of when labels settle.
    pub labels_settle: LabelsSettle,
    /// What the ties add. Null if there are none, or too few rows to tell.
    pub price: Option<SplitPrice>,
}

/// When a row's label became known.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LabelsSettle {
    /// When the outcomes, the calendar or the horizon say.
    AsStated,
    /// Accounts are marked as churned some rows before their last, so every label is taken to look that far ahead.
    Ahead,
    /// An account's label hardly ever changes, so only a split by account is sound.
    OncePerAccount,
    /// Nothing says, so it is taken to be known by the next row.
    Unknown,
}

/// A boosted stand-in's AUC on the same test rows, with equally many training rows.
#[derive(Debug, Clone, Copy, Serialize, JsonSchema)]
pub struct SplitPrice {
    /// Trained on any of the user's training rows or, by time, on those nearest to the test rows.
    pub auc: f64,
    /// Trained only on those that a sound split allows.
    pub sound_auc: f64,
    /// Those are the rows that had settled by then. Otherwise they are other accounts'.
    pub is_by_time: bool,
    /// The gap is 0.02 or more, and beyond chance.
    pub is_significant: bool,
}
