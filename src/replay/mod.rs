//! Runs the user's own pipeline on copies in which each account's past stands beside its present, and compares them.
//!
//! `plan` says what each copy holds, `execute` runs the pipeline on it, and `judge` reads the tables that come back.

mod diff;
mod every_row;
mod execute;
mod explain;
mod findings;
mod given;
mod judge;
mod keyed;
mod options;
mod plan;
mod scale;
mod session;
mod table;

pub use execute::{Runner, split_assignments};
pub use findings::{Doubt, Hindsight, Lookup, OTHER_ACCOUNTS, OUTCOMES, Replayed, ReplayedColumn};
pub use options::{FunctionError, PipelineFunction, ReplayOptions, Sample, Tables};
pub use session::Replay;
pub use table::GivenTable;
