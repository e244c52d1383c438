//! Writes the exports as they stood at an instant, which may differ by account.
//!
//! Every answer comes from the history that the join reads, so the two cannot disagree.

mod cells;
mod columns;
mod entries;
mod past;
mod plan;
mod repack;
mod rewinder;
mod rows;
mod snapshots;
mod sources;
mod texts;
mod twins;
mod versions;

pub use cells::Gap;
pub use plan::Plan;
pub use rewinder::Rewinder;
pub use twins::{Change, CopyPlan, MANY_VALUES, Renaming, Source, Twin, TwinIds, Twinner};
