//! Options and results that several commands share.

use std::path::{Path, PathBuf};

use super::since::earlier_faults;
use crate::config::Given;
use crate::error::{Error, Result};
use crate::model::Learner;
use crate::replay::ReplayOptions;
use crate::report::{Fault, Redaction, Verdict, redact_error};
use crate::source::Table;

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
    /// The column that says which rows are for training and which for testing
    #[arg(long, value_name = "COL")]
    pub split: Option<String>,
    /// Fail only on what this earlier --json report did not have
    #[arg(long, value_name = "REPORT.json")]
    pub since: Option<PathBuf>,
    /// Append one dated line to this file, and show its earlier lines in the report
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// Leave values from the data out of every output and error, for sharing
    #[arg(long)]
    pub redact: bool,
    /// Show this field's or feature's values despite --redact; * matches anything
    #[arg(long, value_name = "COL", requires = "redact")]
    pub show: Vec<String>,
}

impl GateOptions {
    pub(crate) fn redaction(&self) -> Option<Redaction> {
        self.redact.then(|| Redaction { shown: self.show.clone() })
    }

    pub(crate) fn earlier_faults(&self) -> Result<Option<Vec<Fault>>> {
        self.since.as_deref().map(earlier_faults).transpose()
    }

    /// An error as it may be shown.
    pub(crate) fn disclose(&self, error: Error) -> Error {
        if self.redact { redact_error(error) } else { error }
    }
}

impl Default for GateOptions {
    fn default() -> Self {
        Self {
            fail_on: Verdict::Suspect,
            model: Learner::default(),
            baseline: None,
            split: None,
            since: None,
            record: None,
            redact: false,
            show: Vec::new(),
        }
    }
}

/// How to run [`build`].
#[derive(Debug, Clone, Default, clap::Args)]
pub struct BuildOptions {
    /// The table to write: .csv, .tsv, .csv.gz, .parquet or .xlsx (- is standard output)
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// Move every cutoff by this many days
    #[arg(long, value_name = "DAYS", default_value_t = 0, allow_negative_numbers = true)]
    pub offset: i32,
    /// Write one row per account at this instant, for scoring; a date means the end of that day
    #[arg(long, value_name = "INSTANT")]
    pub at: Option<String>,
    /// The table that the command writes, to be mended; sets model.file
    #[arg(long, value_name = "FILE", requires = "command", conflicts_with_all = ["at", "offset"])]
    pub train: Option<PathBuf>,
    /// The pipeline whose table is to be mended.
    #[command(flatten)]
    pub replay: ReplayOptions,
    /// The config and tables, where they are in memory.
    #[arg(skip)]
    pub given: Given,
}

impl BuildOptions {
    /// With an empty `output`, nothing is written and the table is returned.
    pub(crate) fn output_file(&self) -> Option<&Path> {
        Some(self.output.as_path()).filter(|path| !path.as_os_str().is_empty())
    }
}

/// What [`build`](crate::build) made.
#[derive(Debug, Clone)]
pub struct Built {
    /// Its rows.
    pub rows: usize,
    /// Its features.
    pub features: Vec<String>,
    /// What was left out, and why.
    pub messages: Vec<String>,
    /// The table, if `output` was empty.
    pub table: Option<Table>,
}
