//! Writes copies of the exports in which an account appears several times, each time under keys of its own.

mod domains;
mod fresh_keys;
mod key_columns;
mod outcomes;
mod owners;
mod plan;
mod renamer;
#[cfg(test)]
mod tests;
mod twinner;

pub use key_columns::MANY_VALUES;
pub use plan::{Change, CopyPlan, Renaming, Source, Twin};
pub use renamer::TwinIds;
pub use twinner::Twinner;
