//! Runs a command in one private copy of the user's folder after another.

mod confine;
mod executor;
mod inventory;
mod private;
mod process;
mod workspace;

pub use executor::CommandExecutor;
pub use process::split_assignments;
