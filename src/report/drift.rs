//! AUC as the cutoff slips.

use schemars::JsonSchema;
use serde::Serialize;

/// An AUC with the cutoff moved.
#[derive(Debug, Clone, Copy, Serialize, JsonSchema)]
pub struct DriftPoint {
    /// Days after the cutoff.
    pub offset: i32,
    /// The held-out AUC.
    pub auc: f64,
    /// The lower end of its 95% interval.
    pub low: f64,
    /// The upper end of its 95% interval.
    pub high: f64,
}

/// A feature whose AUC climbs after the cutoff.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct DriftCause {
    /// The feature.
    pub name: String,
    /// Its largest rise over its AUC at the cutoff.
    pub climb: f64,
    /// The offset at which it gets there.
    pub offset: i32,
}
