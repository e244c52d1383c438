//! Every table with its history, tied to accounts and editions.

use rayon::prelude::*;

use super::accounts::Accounts;
use super::aliases::Aliases;
use super::calendar::Calendar;
use super::lookup::Lookup;
use super::unmatched::Unmatched;
use super::{assemble, links, spellings};
use crate::config::{Config, CutoffIs};
use crate::error::Result;
use crate::history::{Coverage, ExportEnd, History, LEAST_EVENTS, Needs, Table, TableHistory, read_table};
use crate::source::{Frame, Ledger, NoteKind, Slot};
use crate::values::company::are_names;
use crate::values::{ALWAYS, Instant, Zone, as_cutoff, in_order, is_date_only, now, text};

/// Everything that was exported.
pub struct Exports {
    pub zone: Zone,
    pub calendar: Calendar,
    pub accounts: Accounts,
    pub tables: Vec<Table>,
    /// The first instant that the exports know nothing of, if anything in them is dated.
    pub exported_at: Option<Instant>,
    pub ledger: Ledger,
    /// In the outcomes and the training table, a cutoff's date means the midnight that starts that day.
    pub dates_start_the_day: bool,
    /// The names in links that found no single account.
    pub unmatched: Vec<Unmatched>,
    pub(super) aliases: Aliases,
    /// The keys of the column that `model.via` names.
    model_keys: Option<Lookup>,
}

impl Exports {
    /// The account of each of the training table's keys, or `NONE`.
    pub(super) fn accounts_of_model<'k>(&self, keys: impl Iterator<Item = &'k str>) -> Vec<u32> {
        let Some(lookup) = &self.model_keys else { return self.accounts.find_all(keys) };
        lookup.find_all(keys, &self.aliases).into_iter().map(|code| lookup.today(code)).collect()
    }

    /// Records that the exports are no older than `instant`, so that a log which ends well before it is stale.
    pub fn were_taken_by(&mut self, instant: Instant) {
        self.tables.iter_mut().for_each(|table| table.exported_by = table.exported_by.max(instant));
    }

    /// The instant that a labelled table means by a cutoff that is `written` so.
    pub(super) fn cutoff_named_by(&self, written: Instant, cutoff_is: Option<CutoffIs>) -> Instant {
        if cutoff_is.map_or(self.dates_start_the_day, |own| own == CutoffIs::DayStart) && is_date_only(written) {
            self.zone.shift(as_cutoff(written), -1)
        } else {
            as_cutoff(written)
        }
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

    /// The columns by which the tables join accounts.
    pub(super) fn account_columns(&self) -> impl Iterator<Item = (&Frame<'a>, Slot)> {
        self.tables.iter().flat_map(|TableHistory { export, .. }| {
            let links = &export.slots.links;
            [links.account].into_iter().chain(links.target_slots()).map(|slot| (&export.frame, slot))
        })
    }

    /// Sorts the timelines. `more_accounts` are ids from outside the tables.
    pub fn assemble(self, more_accounts: Vec<Vec<&str>>) -> Result<Exports> {
        let Self { config, calendar, tables, mut ledger } = self;
        let aliases = Aliases::load(config)?;
        let accounts = accounts(&tables, more_accounts, &aliases)?;
        let resolver =
            links::Resolver { config, tables: &tables, accounts: &accounts, calendar: &calendar, aliases: &aliases };
        let mut links = resolver.resolve()?;
        let unmatched = links.iter_mut().flat_map(|links| std::mem::take(&mut links.unmatched)).collect();
        let via = config.settings.model.as_ref().and_then(|model| model.via.as_ref());
        let model_keys = via.map(|via| resolver.accounts_by(via)).transpose()?;
        let writes = Coverage::of(tables.iter().flat_map(write_times));
        let stated =
            config.settings.exported_at.as_ref().map(|stated| config.time(&stated.0, "exported_at")).transpose()?;
        let (zone, mut exported_at) = (
            config.locale.zone.clone(),
            stated.map(as_cutoff).or((writes.newest != ALWAYS).then(|| writes.newest + 1)),
        );
        let end = ExportEnd { at: exported_at.unwrap_or_else(now), is_stated: stated.is_some() };
        let assemble = |(raw, links)| assemble::table(config, raw, links, accounts.len(), &calendar, end);
        let (tables, ledgers): (Vec<Table>, Vec<_>) =
            in_order(tables.into_par_iter().zip(links).map(assemble))?.into_iter().unzip();
        if let (None, Some(newest)) = (stated, &mut exported_at) {
            *newest = after_events(&tables, *newest);
            let typos = match writes.stragglers {
                0 => String::new(),
                later => format!(", leaving aside {} far later", text::counted(later, "date")),
            };
            ledger.note(
                NoteKind::Assumed,
                format!("The exports were taken at their newest write, {}{typos}.", zone.show_write(*newest - 1)),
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
        ledgers.into_iter().for_each(|more| ledger.extend(more));
        let mut exports = Exports {
            zone,
            calendar,
            accounts,
            tables,
            exported_at,
            ledger,
            dates_start_the_day: false,
            unmatched,
            aliases,
            model_keys,
        };
        exports.were_taken_by(exported_at.unwrap_or(ALWAYS));
        Ok(exports)
    }
}

/// The accounts that the tables and `ids` name. They are known by name if a link says so, or if every column
/// looks it.
fn accounts<'a>(tables: &'a [TableHistory], mut ids: Vec<Vec<&'a str>>, aliases: &'a Aliases) -> Result<Accounts> {
    let (mut registered, mut stated) = (Vec::new(), None);
    for table in tables.iter().filter(|table| table.export.settings.account.via.is_none()) {
        if table.export.slots.id == Some(table.export.slots.links.account) {
            registered.push(ids.len());
        }
        ids.push(links::account_ids(table)?.collect());
        stated = stated.or(table.export.settings.account.names);
    }
    let mut filled = ids.iter().filter(|column| column.iter().any(|id| !id.is_empty())).peekable();
    let by_name = stated.unwrap_or_else(|| filled.peek().is_some() && filled.all(|ids| are_names(ids.iter().copied())));
    let spellings = by_name.then(|| {
        let registered: Vec<&str> = registered.iter().flat_map(|&column| ids[column].iter().copied()).collect();
        spellings::settle(&registered, &ids.concat(), aliases)
    });
    Ok(Accounts::new(ids, spellings))
}

/// The end of the exports, where many of their events are later than `newest_write`. A few may be scheduled.
fn after_events(tables: &[Table], newest_write: Instant) -> Instant {
    let since_then = newest_write..now();
    let events = tables.iter().flat_map(Table::all_fields).filter(|field| field.is_written_at_its_time());
    let mut later =
        Vec::from_iter(events.flat_map(|field| &field.times).copied().filter(|time| since_then.contains(time)));
    later.sort_unstable();
    later.len().checked_sub(LEAST_EVENTS).map_or(newest_write, |place| later[place] + 1)
}

/// Snapshots are left out: they date the copy, not the export.
fn write_times<'a>(TableHistory { export, .. }: &'a TableHistory) -> impl Iterator<Item = &'a [Instant]> {
    let own = [export.slots.created, export.slots.modified].into_iter().flatten().map(|slot| export.frame.times(slot));
    own.chain(export.histories.iter().filter(|history| !history.settings.snapshots).map(History::times))
}
