//! What the record keeps of an audit.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::item::Verdict;

/// One audit in a `--record` file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RecordEntry {
    /// The version of this line's format.
    pub format: u32,
    /// The day of the audit.
    pub date: String,
    /// The training table that was judged.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub table: Option<String>,
    /// The command that was replayed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pipeline: Option<String>,
    /// Whether the gate passed.
    pub passed: bool,
    /// Rows under audit.
    pub rows: usize,
    /// The AUC as given, and honest.
    pub auc: Pair<f64>,
    /// The net value as given, and honest, where there was a `[money]` section.
    pub net: Option<Pair<i64>>,
    /// How many of the judged fields or features got each verdict.
    pub verdicts: BTreeMap<Verdict, usize>,
    /// The BLAKE3 hash of each input file.
    pub inputs: BTreeMap<String, String>,
}

/// A figure as given, and honest.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Pair<T> {
    /// On the data as it stands.
    pub as_given: T,
    /// On what survives, rebuilt at the cutoff.
    pub honest: T,
}
