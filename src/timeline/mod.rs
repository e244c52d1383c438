//! The exports as one sorted structure that says what any record held at any instant.
//!
//! Change logs, version tables and snapshots all become the same list of [`Change`]s per record
//! and field. It is sorted once, and every cutoff and offset is a binary search in it.

mod accounts;
mod assemble;
mod calendar;
mod field;
mod history;
mod ids;
mod lifetimes;
mod links;
mod load;
mod merge;
mod order;
mod stints;
mod table;

pub use accounts::Accounts;
pub use calendar::{Calendar, NO_EDITION, UNLISTED_EDITION};
pub use field::{Change, Field, Nature, Sight};
pub use load::{Needs, Pending};
pub use table::{Filter, Table};

use crate::report::Ledger;
use crate::time::{Instant, Zone};

/// Stands for "no account" or "no row" among indices.
pub const NONE: u32 = u32::MAX;

/// Everything that was exported.
pub struct Exports {
    pub zone: Zone,
    pub calendar: Calendar,
    pub accounts: Accounts,
    pub tables: Vec<Table>,
    /// The first instant that the exports know nothing of, if anything in them is dated.
    pub exported_at: Option<Instant>,
    pub ledger: Ledger,
}

impl Exports {
    pub fn table(&self, name: &str) -> Option<&Table> {
        self.tables.iter().find(|table| table.name == name)
    }
}

/// Sorts items into groups by counting, keeping their order. Group `g` is `starts[g]..starts[g + 1]`.
fn group_by<T: Copy>(groups: usize, items: impl Iterator<Item = (u32, T)> + Clone) -> (Vec<u32>, Vec<T>) {
    let mut starts = vec![0u32; groups + 2];
    items.clone().for_each(|(group, _)| starts[group as usize + 2] += 1);
    for group in 2..starts.len() {
        starts[group] += starts[group - 1];
    }
    let mut grouped = items.clone().next().map_or(Vec::new(), |(_, any)| vec![any; starts[groups + 1] as usize]);
    for (group, item) in items {
        let next = &mut starts[group as usize + 1];
        grouped[*next as usize] = item;
        *next += 1;
    }
    starts.pop();
    (starts, grouped)
}
