//! Writes the exports as they stood at an instant, which may differ by account.
//!
//! Every answer comes from the history that the join reads, so the two cannot disagree.

mod cells;
mod columns;
mod entries;
mod past;
mod permute;
mod plan;
mod repack;
mod rewinder;
mod rows;
mod snapshots;
mod sources;
#[cfg(test)]
mod tests;
mod texts;
mod versions;

pub use cells::Gap;
pub use plan::{Extent, Plan, SourceId, Target, Unknowns};
pub use rewinder::Rewinder;
pub use sources::SourceState;
