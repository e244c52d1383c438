//! Reads the tables that came back from the copies. Nothing here runs anything.

mod columns;
mod labels;
mod lateness;
mod rows;
mod sources;
mod trials;
mod twins;
mod whole;

pub use columns::judge_column;
pub use lateness::{Probe, bounds, open_days};
pub use rows::{RowFaults, judge_rows};
pub use sources::{row_sources, sources_read};
pub use trials::{Trial, Trials};
pub use twins::BesideTwins;
pub use whole::{Laid, Wholes};
