//! The pipeline to replay, and its limits.

use std::ffi::OsString;
use std::sync::Arc;

use crate::source::Table;

/// The pipeline to replay.
#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Replay")]
pub struct ReplayOptions {
    /// The command that writes the --train file. It runs several times, in a copy of the current folder
    #[arg(last = true, value_name = "COMMAND")]
    pub command: Vec<OsString>,
    /// Run it at most this many times; more cover more of each account's rows [default: 14]
    #[arg(long, value_name = "N", requires = "command")]
    pub runs: Option<usize>,
    /// Stop a run that takes longer than this [default: 3600]
    #[arg(long, value_name = "SECONDS", requires = "command")]
    pub timeout: Option<u64>,
    /// Leave the copy in which the command failed
    #[arg(long, requires = "command")]
    pub keep: bool,
    /// A function to replay, in place of a command.
    #[arg(skip)]
    pub function: Option<PipelineFunction>,
}

impl ReplayOptions {
    /// Whether there is a pipeline to replay.
    pub fn is_asked_for(&self) -> bool {
        !self.command.is_empty() || self.function.is_some()
    }
}

/// Tables by name.
pub type Tables = Vec<(String, Table)>;
/// A function's own error.
pub type FunctionError = Box<dyn std::error::Error + Send + Sync>;

/// A pipeline in this process. It takes the tables that were given in memory, and returns the training table.
#[derive(Clone)]
pub struct PipelineFunction(pub Arc<dyn Fn(Tables) -> std::result::Result<Table, FunctionError> + Send + Sync>);

impl std::fmt::Debug for PipelineFunction {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("PipelineFunction")
    }
}
