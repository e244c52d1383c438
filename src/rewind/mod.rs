//! Writes the exports as they stood at an instant, which may differ by account.
#![expect(dead_code, unused_imports)]

mod plan;
mod rewinder;

pub use plan::{Extent, Plan, SourceId, Target, Unknowns};
pub use rewinder::{Rewinder, SourceState, Written};
