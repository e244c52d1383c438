//! Measures every field and feature: its values, what history proves of it, and where it holds later ones.
//! Nothing here gives a verdict.

mod context;
mod contrast;
mod copies;
mod exported;
mod flat;
mod pairs;
mod plan;
mod profile;
mod purge;
mod rebuild;
mod renewal;
mod rewrite;
mod subject;
mod ties;
mod timing;
mod trained;

pub use context::{Context, FAMILY_ERROR, study_rows};
pub use contrast::Combination;
pub use flat::{Flat, FlatOptions};
pub use pairs::{Pair, telling_pairs};
pub use plan::Plan;
pub use profile::{Cut, Slice};
pub use subject::{LateRows, Mismatch, Prediction, Subject, Support};
pub use ties::{Spike, Ties};
