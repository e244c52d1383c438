//! A table's file and its histories, as read.

use super::file::History;
use crate::config::{Config, TableSettings};
use crate::error::Result;
use crate::source::{Frame, Role, Slot, Source};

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
    /// The start and end of each row, where the file is itself a version table.
    pub versions: Option<(Slot, Option<Slot>)>,
    pub fields: Vec<Slot>,
    /// How many of the last fields are links that no feature reads.
    pub links_only: usize,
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
        let links = config.settings.tables.values().flat_map(|table| [Some(&table.account), table.edition.as_ref()]);
        let mut targets = Vec::new();
        for via in links.flatten().filter_map(|link| link.via.as_ref()) {
            if let Some((_, column)) = via.split_once('.').filter(|(table, _)| *table == name) {
                targets.push((via.clone(), source.want(column, Role::Text, "via")?));
            }
        }
        let edition = settings.edition.as_ref().map(|link| &link.column);
        Ok(Self {
            account: source.want(&settings.account.column, Role::Text, &format!("tables.{name}.account"))?,
            edition: source.want_if(edition, Role::Text, &format!("tables.{name}.edition"))?,
            targets,
        })
    }
}
