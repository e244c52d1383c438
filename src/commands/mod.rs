//! The library's entry points, and the steps that they share.

mod audit;
mod build;
mod columns;
mod compare;
mod conclude;
mod drift;
mod examine;
mod flat;
mod money;
mod scan;
mod treatment;
mod uplift;

use std::path::PathBuf;

pub use audit::{AuditOptions, audit};
pub(crate) use audit::{audit_config, load_config};
pub use build::{BuildOptions, Built, build};
pub use flat::FlatOptions;
pub use scan::{ScanOptions, scan};
pub use uplift::{UpliftOptions, uplift};

use crate::model::Learner;
use crate::report::Verdict;

/// What `audit` and `scan` have in common.
#[derive(Debug, Clone, clap::Args)]
pub struct GateOptions {
    /// Fail the gate at this verdict or worse
    #[arg(long, value_enum, value_name = "VERDICT", default_value = "late")]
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
        Self { fail_on: Verdict::Late, model: Learner::default(), baseline: None, record: None, redact: false }
    }
}

/// Told the name of each stage as it begins.
pub(crate) type Progress<'a> = &'a (dyn Fn(&str) + Sync);

fn today() -> chrono::NaiveDate {
    chrono::Local::now().date_naive()
}

/// How many rows the models see: all of them, unless the table is long or very wide.
fn study_rows(subjects: usize, learner: Learner) -> usize {
    let most = if learner == Learner::Boosted { 150_000 } else { 50_000 };
    (most * 100 / subjects.max(1)).clamp(5000, most)
}
