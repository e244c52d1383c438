//! Runs a pipeline of any kind on the copy that a plan describes.

mod command;
mod executor;
mod function;
mod lookups;
mod pace;
mod runner;

pub use command::split_assignments;
pub use executor::Failure;
pub use lookups::Lookups;
pub use runner::Runner;
