//! What writing a table and its histories again needs, beyond what the join keeps.

use super::export::Export;
use super::field::{Ending, Field};
use super::file::{History, HistoryShape, Meaning};
use super::moves::LinkInterval;
use super::read::TableHistory;
use super::unfolded::Packing;
use crate::source::{Location, Slot, TextColumn};
use crate::values::Instant;

/// A table by the rows and columns of its files.
pub struct WrittenTable {
    pub location: Location,
    pub header: Vec<String>,
    /// The columns that no feature reads. One that no history speaks of has no values.
    pub other_fields: Vec<Field>,
    pub id: Option<String>,
    /// The columns that other tables link by.
    pub targets: Vec<String>,
    pub created: Option<String>,
    /// The columns that date each row's last edit, with their times.
    pub stamps: Vec<(String, Vec<Instant>)>,
    pub deleted: Option<String>,
    /// How each row ended, whatever its account. Empty if none did.
    pub endings: Vec<Ending>,
    /// The links of the rows that moved or were away, by row. A gap between two is an absence.
    pub intervals: Vec<LinkInterval>,
    /// The account and the edition column, if any row moved or is missing from the export.
    pub links: [Option<TextColumn>; 2],
    pub histories: Vec<WrittenHistory>,
}

/// A history by the rows of its files, which are called entries.
pub struct WrittenHistory {
    pub location: Location,
    pub header: Vec<String>,
    pub id: String,
    pub at: String,
    pub times: Vec<Instant>,
    pub until: Option<(String, Vec<Instant>)>,
    /// The table's row for each entry, or `NONE`.
    pub rows: Vec<u32>,
    pub content: Content,
    /// It is the table's own file.
    pub is_table: bool,
    pub is_snapshots: bool,
    pub timezone: Option<chrono_tz::Tz>,
    /// Only where a row of the file holds several entries.
    pub packing: Option<Packing>,
    /// The table's column that `id` holds, where that is not the table's own id.
    pub by: Option<String>,
}

/// Columns of the table are given by their position in its header.
pub enum Content {
    /// Each entry has a code, and each code stands for some of the table's columns.
    Log { codes: Vec<u32>, columns: Vec<Vec<usize>>, value_columns: Vec<String> },
    /// Each column of the table that versions hold, with the history's name for it.
    Versions(Vec<(usize, String)>),
}

impl WrittenTable {
    pub fn new(raw: &TableHistory, other_fields: Vec<Field>) -> Self {
        let Export { frame, slots, .. } = &raw.export;
        let name = |slot: Slot| frame.name(slot).to_string();
        let needs_links = !raw.intervals.is_empty() || !raw.status.gone.is_empty();
        let stamps = [slots.modified, slots.synced].into_iter().flatten();
        // A version's own start is not rewritten.
        let stamps = stamps.filter(|&slot| slots.versions.is_none_or(|(start, _)| start != slot));
        Self {
            location: frame.location().clone(),
            header: frame.origin.header(),
            other_fields,
            id: slots.id.map(name),
            targets: slots.links.target_slots().map(name).collect(),
            created: slots.created.map(name),
            stamps: stamps.map(|slot| (name(slot), frame.times(slot).to_vec())).collect(),
            deleted: slots.deleted.map(name),
            endings: raw.lifetimes.endings.clone(),
            intervals: raw.intervals.clone(),
            links: [Some(slots.links.account), slots.links.edition]
                .map(|slot| slot.filter(|_| needs_links).map(|slot| frame.text(slot).clone())),
            histories: raw.export.histories.iter().map(|history| WrittenHistory::new(history, &raw.export)).collect(),
        }
    }

    pub fn ending(&self, row: usize) -> Ending {
        self.endings.get(row).copied().unwrap_or(Ending::Alive)
    }

    /// Empty if the row never moved.
    pub fn intervals_of(&self, row: usize) -> &[LinkInterval] {
        let rest = &self.intervals[self.intervals.partition_point(|interval| (interval.row as usize) < row)..];
        &rest[..rest.partition_point(|interval| interval.row as usize == row)]
    }
}

impl WrittenHistory {
    fn new(history: &History, export: &Export) -> Self {
        let (frame, header) = (&history.frame, export.frame.origin.header());
        let name = |slot: Slot| frame.name(slot).to_string();
        let column =
            |field: usize| header.iter().position(|name| name == export.frame.name(export.slots.fields[field]));
        let content = match &history.shape {
            HistoryShape::Log { field, old, new, meanings } => {
                let columns = |meaning: &Meaning| match meaning {
                    Meaning::Fields(fields) | Meaning::Redating(fields) => {
                        fields.iter().copied().filter_map(column).collect()
                    }
                    _ => Vec::new(),
                };
                Content::Log {
                    codes: frame.text(*field).codes.clone(),
                    columns: meanings.iter().map(columns).collect(),
                    value_columns: old.iter().chain(new).copied().map(name).collect(),
                }
            }
            HistoryShape::Versions(slots) => Content::Versions(
                slots.iter().enumerate().filter_map(|(field, slot)| column(field).zip(slot.map(name))).collect(),
            ),
        };
        Self {
            location: frame.location().clone(),
            header: frame.origin.header(),
            id: name(history.id),
            at: history.time_column().into(),
            times: history.times().to_vec(),
            until: history.until.map(|slot| (name(slot), frame.times(slot).to_vec())),
            rows: (0..frame.rows()).map(|entry| history.table_row(entry)).collect(),
            content,
            is_table: frame.location().is_same(export.frame.location()),
            is_snapshots: history.settings.snapshots,
            timezone: history.settings.timezone,
            packing: history.packing.clone(),
            by: history.settings.by.clone(),
        }
    }
}
