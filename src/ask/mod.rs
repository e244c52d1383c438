//! Asks what only the user can know, and writes the answers into the config and the rules.

mod answers;
mod questions;
mod topic;

pub use answers::{edit, record};
pub use questions::{Resting, before_any_audit, questions};
