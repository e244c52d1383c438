//! Runs the user's own pipeline on copies of the past, and sees which of its columns move.
//!
//! Accounts are independent channels: one run rewinds each to a cutoff of its own, or leaves it alone as a control.

mod command;
mod copies;
mod findings;
mod inventory;
mod lateness;
mod lists;
mod movement;
mod options;
mod outcomes;
mod pace;
mod permuted;
mod pooled;
mod process;
mod prove;
mod rewound;
mod rows;
mod runner;
mod schedule;
mod session;
mod shuffled;
mod side_files;
mod sources;
mod table;
mod workspace;

pub use findings::{Doubt, Future, Hindsight, ReadsLookup, Replayed, ReplayedColumn};
pub use options::{FunctionError, PipelineFunction, ReplayOptions, Tables};
pub use runner::Runner;
pub use session::Replay;
pub use sources::OUTCOMES;
pub use table::GivenTable;
