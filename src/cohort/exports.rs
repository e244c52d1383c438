//! Every table with its history, tied to accounts and editions.

use rayon::prelude::*;

use super::accounts::Accounts;
use super::calendar::Calendar;
use super::{assemble, links};
use crate::config::Config;
use crate::error::Result;
use crate::history::{History, Needs, Table, TableHistory, read_table};
use crate::source::{Ledger, NoteKind};
use crate::values::{Instant, NEVER, Zone, as_cutoff, in_order};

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

/// Files that are read, waiting for the accounts that the outcomes name.
pub struct Pending<'a> {
    config: &'a Config,
    calendar: Calendar,
    tables: Vec<TableHistory<'a>>,
    ledger: Ledger,
}

impl<'a> Pending<'a> {
    pub fn read(config: &'a Config, needs: Needs) -> Result<Self> {
        let (calendar, ledger) = Calendar::load(config)?;
        let tables: Vec<_> = config.settings.tables.iter().collect();
        let tables =
            in_order(tables.into_par_iter().map(|(name, settings)| read_table(config, name, settings, needs)))?;
        Ok(Self { config, calendar, tables, ledger })
    }

    /// Sorts the timelines. `more_accounts` are ids from outside the tables.
    pub fn assemble(self, more_accounts: Vec<Vec<&str>>) -> Result<Exports> {
        let Self { config, calendar, tables, mut ledger } = self;
        let mut ids = more_accounts;
        for table in &tables {
            ids.push(links::account_ids(table)?.collect());
        }
        let accounts = Accounts::new(&ids);
        let links = links::resolve(config, &tables, &accounts, &calendar)?;
        let exported_at = match &config.settings.exported_at {
            Some(stated) => Some(as_cutoff(config.time(&stated.0, "exported_at")?)),
            None => tables.iter().filter_map(newest_write).max().map(|write| write + 1),
        };
        let zone = config.locale.zone.clone();
        if let (None, Some(newest)) = (&config.settings.exported_at, exported_at) {
            ledger.note(
                NoteKind::Assumed,
                format!("The exports were taken at their newest write, {}.", zone.show_write(newest - 1)),
            );
        }
        ledger.note(NoteKind::Assumed, format!("Times without an offset are in {}.", zone.name()));
        let assemble = |(raw, links)| assemble::table(config, raw, links, accounts.len(), &calendar);
        let (tables, ledgers): (_, Vec<_>) =
            in_order(tables.into_par_iter().zip(links).map(assemble))?.into_iter().unzip();
        ledgers.into_iter().for_each(|more| ledger.extend(more));
        Ok(Exports { zone, calendar, accounts, tables, exported_at, ledger })
    }
}

/// Snapshots are left out: they date the copy, not the export.
fn newest_write(table: &TableHistory) -> Option<i64> {
    let own = [table.export.slots.created, table.export.slots.modified]
        .into_iter()
        .flatten()
        .map(|slot| table.export.frame.times(slot));
    let logged = table.export.histories.iter().filter(|history| !history.settings.snapshots).map(History::times);
    own.chain(logged).flatten().copied().filter(|&time| time != NEVER).max()
}
