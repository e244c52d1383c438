//! A table's file and its histories, as read.

use rayon::prelude::*;

use super::field::{STAMP_LAG, is_contradicted};
use super::file::{History, HistoryShape, Meaning};
use crate::config::{Config, TableSettings};
use crate::error::Result;
use crate::source::{Frame, Role, Slot, Source};
use crate::values::{ALWAYS, Instant, NEVER};

pub struct Export<'a> {
    pub name: &'a str,
    pub settings: &'a TableSettings,
    pub frame: Frame<'a>,
    pub slots: Slots,
    pub histories: Vec<History<'a>>,
}

pub struct Slots {
    pub id: Option<Slot>,
    pub links: LinkSlots,
    pub created: Option<Slot>,
    pub modified: Option<Slot>,
    pub deleted: Option<Slot>,
    /// The loader sets `deleted`, and leaves the source's own `modified` as it was ...
    pub is_deleted_by_loader: bool,
    /// ... but may move this.
    pub synced: Option<Slot>,
    /// The start and end of each row, where the file is itself a version table.
    pub versions: Option<(Slot, Option<Slot>)>,
    /// The columns that no feature reads and that may hold times, as text.
    pub unread_times: Vec<Slot>,
    pub fields: Vec<Slot>,
    /// How many of the first fields features may read.
    pub features: usize,
    /// For rewinding, the columns that features do not read, each with its field unless no history could hold it.
    pub others: Option<Vec<(String, Option<usize>)>>,
}

pub struct LinkSlots {
    pub account: Slot,
    pub edition: Option<Slot>,
    /// The columns that other tables' `via` settings name.
    pub targets: Vec<(String, Slot)>,
}

impl LinkSlots {
    pub fn target_slots(&self) -> impl Iterator<Item = Slot> {
        self.targets.iter().map(|target| target.1)
    }

    pub fn want(config: &Config, name: &str, source: &mut Source) -> Result<Self> {
        let settings = &config.settings.tables[name];
        let mut targets = Vec::new();
        for (via, column) in via_columns(config, name) {
            targets.push((via.into(), source.want(column, Role::Text, "via")?));
        }
        let edition = settings.edition.as_ref().map(|link| &link.column);
        Ok(Self {
            account: source.want(&settings.account.column, Role::Text, &format!("tables.{name}.account"))?,
            edition: source.want_if(edition, Role::Text, &format!("tables.{name}.edition"))?,
            targets,
        })
    }
}

impl Export<'_> {
    /// Whether its logs show edits after the records' own `modified`, and before the table was exported.
    pub fn modified_misses_writes(&self) -> bool {
        let Some(modified) = self.slots.modified.map(|slot| self.frame.times(slot)) else { return false };
        let newest = modified.iter().copied().filter(|&time| time != NEVER).max().unwrap_or(ALWAYS);
        let misses = |log: &History| {
            let is_missed = |&(entry, &at): &(usize, &Instant)| {
                at <= newest
                    && modified.get(log.table_row(entry) as usize).is_some_and(|&modified| modified < at - STAMP_LAG)
                    && log.meaning(entry) != Some(&Meaning::Other)
            };
            is_contradicted(log.times().par_iter().enumerate().filter(is_missed).count(), log.frame.rows())
        };
        self.histories.iter().filter(|history| matches!(history.shape, HistoryShape::Log { .. })).any(misses)
    }
}

/// Each `via` that leads to the table, and each `by` of its histories, with the column that it names.
pub fn via_columns<'a>(config: &'a Config, table: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    let links =
        config.settings.tables.values().flat_map(|table| [Some(&table.account), table.edition.as_ref()]).flatten();
    let of_model = config.settings.model.iter().filter_map(|model| model.via.as_deref());
    let of_histories = config.settings.tables[table].history.iter().filter_map(|history| history.by.as_deref());
    links
        .filter_map(|link| link.via.as_deref())
        .chain(of_model)
        .filter_map(move |via| Some((via, via.split_once('.').filter(|named| named.0 == table)?.1)))
        .chain(of_histories.map(|by| (by, by)))
}
