//! What each row of an export held at any instant, and how far that is known.
//!
//! Change logs, version tables and snapshots all become the same list of [`Change`]s per record
//! and field. It is sorted once, and every cutoff and offset is a binary search in it.

mod coverage;
mod currencies;
mod dataverse;
mod evidence;
mod excerpt;
mod export;
mod field;
mod field_names;
mod file;
mod filter;
mod ids;
mod lifetimes;
mod loads;
mod merge;
mod moves;
mod order;
mod read;
mod redate;
mod table;
mod time_names;
mod times;
mod unfolded;
mod value;
mod wide;
mod written;

pub use coverage::{CLOCK_SLACK, Coverage};
pub use currencies::Mixture;
pub use dataverse::{ATTRIBUTES, attributes, column_for};
pub use evidence::{Assumption, AssumptionSet, Fact, Trust};
pub use field::{Change, ChangeKind, Ending, Field, Purpose, TimeKind, Timeline};
pub use file::{History, OPEN_FROM};
pub use filter::Filter;
pub use merge::{Records, merge_field, merge_other_field};
pub use moves::LinkInterval;
pub use order::leaves_gap;
pub use read::{Needs, TableHistory, read_table};
pub use table::RowTimes;
pub use table::{HistorySource, Table};
pub use time_names::TimeName;
pub use times::{ExportEnd, LEAST_EVENTS, PeriodLength};
pub use unfolded::{Layout, Packing};
pub use wide::{revision_width, zone_in_header};
pub use written::{Content, WrittenHistory, WrittenTable};
