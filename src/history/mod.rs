//! What each row of an export held at any instant, and how far that is known.
//!
//! Change logs, version tables and snapshots all become the same list of [`Change`]s per record
//! and field. It is sorted once, and every cutoff and offset is a binary search in it.

mod evidence;
mod export;
mod field;
mod file;
mod ids;
mod lifetimes;
mod merge;
mod moves;
mod order;
mod read;
mod table;
mod value;

pub use evidence::Trust;
pub use field::{Change, ChangeKind, Field, Purpose, Timeline};
pub use file::History;
pub use merge::{Records, merge_field};
pub use order::OPEN_FROM;
pub use read::{Needs, TableHistory, read_table};
pub use table::{Filter, HistorySource, Table};
