//! Every table with its history, tied to accounts and editions.

use rayon::prelude::*;

use super::accounts::Accounts;
use super::calendar::Calendar;
use super::{assemble, links};
use crate::config::Config;
use crate::error::Result;
use crate::history::{Coverage, History, Needs, Table, TableHistory, read_table};
use crate::source::{Ledger, NoteKind};
use crate::values::{ALWAYS, Instant, Zone, as_cutoff, in_order, text};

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
    /// Records that the exports are no older than `instant`, so that a log which ends well before it is stale.
    pub fn were_taken_by(&mut self, instant: Instant) {
        self.tables.iter_mut().for_each(|table| table.exported_by = table.exported_by.max(instant));
    }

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
        let writes = Coverage::of(tables.iter().flat_map(write_times));
        let exported_at = match &config.settings.exported_at {
            Some(stated) => Some(as_cutoff(config.time(&stated.0, "exported_at")?)),
            None => (writes.newest != ALWAYS).then(|| writes.newest + 1),
        };
        let zone = config.locale.zone.clone();
        if let (None, Some(newest)) = (&config.settings.exported_at, exported_at) {
            let typos = match writes.stragglers {
                0 => String::new(),
                later => format!(", leaving aside {} far later", text::counted(later, "date")),
            };
            ledger.note(
                NoteKind::Assumed,
                format!("The exports were taken at their newest write, {}{typos}.", zone.show_write(newest - 1)),
            );
        }
        let own_zones = config
            .settings
            .tables
            .iter()
            .filter_map(|(name, table)| Some(format!("; in {name}, {}", table.timezone?.name())));
        ledger.note(
            NoteKind::Assumed,
            format!("Times without an offset are in {}{}.", zone.name(), own_zones.collect::<String>()),
        );
        let assemble = |(raw, links)| assemble::table(config, raw, links, accounts.len(), &calendar);
        let (tables, ledgers): (_, Vec<_>) =
            in_order(tables.into_par_iter().zip(links).map(assemble))?.into_iter().unzip();
        ledgers.into_iter().for_each(|more| ledger.extend(more));
        let mut exports = Exports { zone, calendar, accounts, tables, exported_at, ledger };
        exports.were_taken_by(exported_at.unwrap_or(ALWAYS));
        Ok(exports)
    }
}

/// Snapshots are left out: they date the copy, not the export.
fn write_times<'a>(TableHistory { export, .. }: &'a TableHistory) -> impl Iterator<Item = &'a [Instant]> {
    let own = [export.slots.created, export.slots.modified].into_iter().flatten().map(|slot| export.frame.times(slot));
    own.chain(export.histories.iter().filter(|history| !history.settings.snapshots).map(History::times))
}
