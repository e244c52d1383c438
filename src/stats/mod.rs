//! Statistics as pure, seeded functions. `docs/methods.md` gives each method and threshold.

pub mod auc;
pub mod bins;
mod estimate;
pub mod groups;
mod order;
pub mod profit;
mod random;
mod summary;
pub mod tails;
pub mod uplift;

pub use estimate::Estimate;
pub use order::{dense_ranks, sorted, tally, tally_values};
pub use random::{scramble, seeded};
pub use summary::{Standardised, dot, mean, near_copies, rate, sigmoid, variance};
