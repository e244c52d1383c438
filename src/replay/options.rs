//! The pipeline to replay, and its limits.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use crate::source::Table;

/// The pipeline to replay.
#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Replay")]
pub struct ReplayOptions {
    /// The command that writes the --train file. It runs 4 to 6 times, in copies of the current folder
    #[arg(last = true, value_name = "COMMAND")]
    pub command: Vec<OsString>,
    /// How many accounts to try [default: as many as are quick, and at least 700]
    #[arg(long, value_name = "N|all", requires = "command")]
    pub accounts: Option<Sample>,
    /// Run it this many times side by side, if it uses no fixed port or path [default: 1]
    #[arg(long, value_name = "N", requires = "command")]
    pub jobs: Option<NonZeroUsize>,
    /// Past this many runs, 4 or more, leave failures unexplained
    #[arg(long, value_name = "N", requires = "command")]
    pub runs: Option<usize>,
    /// Stop a run that takes longer than this [default: 3600]
    #[arg(long, value_name = "SECONDS", requires = "command")]
    pub timeout: Option<u64>,
    /// Let the command write here while it runs on altered data
    #[arg(long, value_name = "PATH", requires = "command")]
    pub writable: Vec<PathBuf>,
    /// Leave the copy in which the command failed
    #[arg(long, requires = "command")]
    pub keep: bool,
    /// A function to replay, in place of a command.
    #[arg(skip)]
    pub function: Option<PipelineFunction>,
    /// The files that hold that function's code, in which each column's line is looked for.
    #[arg(skip)]
    pub function_files: Vec<PathBuf>,
}

impl ReplayOptions {
    /// Whether there is a pipeline to replay.
    pub fn is_asked_for(&self) -> bool {
        !self.command.is_empty() || self.function.is_some()
    }
}

/// How many accounts get twins.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Sample(pub NonZeroUsize);

impl std::str::FromStr for Sample {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let count = if text == "all" { Ok(NonZeroUsize::MAX) } else { text.parse() };
        count.map(Self).map_err(|_| "give a number above zero, or `all`")
    }
}

/// Tables by name.
pub type Tables = Vec<(String, Table)>;
/// A function's own error.
pub type FunctionError = Box<dyn std::error::Error + Send + Sync>;

/// A pipeline in this process. It takes the tables that were given in memory, and returns the training table.
#[derive(Clone)]
pub struct PipelineFunction(pub Arc<dyn Fn(Tables) -> Result<Table, FunctionError> + Send + Sync>);

impl std::fmt::Debug for PipelineFunction {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("PipelineFunction")
    }
}
