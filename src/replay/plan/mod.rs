//! What each copy holds. A plan is plain data, and the same exports give the same plans.

mod blame;
mod planner;
mod twins;
mod whole;

pub use planner::{Experiment, Planner};
pub use whole::Whole;
