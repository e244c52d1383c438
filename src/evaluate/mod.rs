//! What the verdicts cost: the model with and without them, drift, money and treatment.

mod columns;
mod compare;
mod drift;
mod editions;
mod money;
mod treatment;

pub use columns::Columns;
pub use compare::{Comparison, Validation};
pub use drift::{DriftInputs, Rebuilder, measure_drift};
pub use editions::{editions, first_held_out};
pub use money::{Pricing, Ranking, latest_cycle};
pub use treatment::measure_treatment;
