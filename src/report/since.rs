//! How an audit's failures compare with an earlier one's.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::item::Verdict;

/// What `--since` found. Only what is new fails the gate.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Since {
    /// What fails now and did not then, or has a worse verdict.
    pub new: Vec<Fault>,
    /// What failed then and does not now.
    pub fixed: Vec<Fault>,
    /// What fails as it did then.
    pub unchanged: Vec<Fault>,
}

/// A field, a feature or a check on the whole table that fails.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Fault {
    /// Its name, or the check's id.
    pub name: String,
    /// Its verdict.
    pub verdict: Verdict,
}
