//! What `audit` and `scan` have in common.

use std::path::PathBuf;

use crate::model::Learner;
use crate::report::Verdict;

/// The gate, the model and the record.
#[derive(Debug, Clone, clap::Args)]
pub struct GateOptions {
    /// Fail the gate at this verdict or worse
    #[arg(long, value_enum, value_name = "VERDICT", default_value = "suspect")]
    pub fail_on: Verdict,
    /// The stand-in model
    #[arg(long, value_enum, default_value = "logistic")]
    pub model: Learner,
    /// Your current risk list, as a column, to compare the honest model with
    #[arg(long, value_name = "COL")]
    pub baseline: Option<String>,
    /// Append one dated line to this file, and show its earlier lines in the report
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// Leave out account ids and example rows, for sharing
    #[arg(long)]
    pub redact: bool,
}

impl Default for GateOptions {
    fn default() -> Self {
        Self { fail_on: Verdict::Suspect, model: Learner::default(), baseline: None, record: None, redact: false }
    }
}

/// Told the name of each stage as it begins.
pub(crate) type Progress<'a> = &'a (dyn Fn(&str) + Sync);
