//! Reads every table and history, in parallel, and then ties them together.

use std::collections::HashSet;

use rayon::prelude::*;

use super::history::History;
use super::ids::{self, Fates};
use super::lifetimes::Lifetimes;
use super::links::{self, LinkSlots};
use super::stints::{self, Stint};
use super::{Accounts, Calendar, Exports, assemble};
use crate::config::{Config, HistorySettings, TableSettings};
use crate::error::Result;
use crate::read::{Frame, Role, Slot, Source};
use crate::report::{Ledger, NoteKind};
use crate::time::{NEVER, as_cutoff};
use crate::{names, snapshot};

/// Which columns a run reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Needs {
    Everything,
    /// Only those that declared features use.
    Declared,
}

/// A table as read, before its rows are tied to accounts.
pub(super) struct RawTable<'a> {
    pub name: &'a str,
    pub settings: &'a TableSettings,
    pub frame: Frame<'a>,
    pub slots: Slots,
    pub histories: Vec<History<'a>>,
    /// These three are empty until [`RawTable::join`].
    pub fates: Fates,
    pub lifetimes: Lifetimes,
    pub stints: Vec<Stint>,
}

impl RawTable<'_> {
    /// Works out all that needs no other table.
    fn join(&mut self) -> Result<()> {
        self.fates = ids::join(self)?;
        let lifetimes = Lifetimes::of(self);
        self.stints = stints::find(self, &lifetimes.created)?;
        self.lifetimes = lifetimes;
        Ok(())
    }
}

pub(super) struct Slots {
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

/// Files that are read, waiting for the accounts that the outcomes name.
pub struct Pending<'a> {
    config: &'a Config,
    calendar: Calendar,
    tables: Vec<RawTable<'a>>,
    ledger: Ledger,
}

/// Collects parallel results so that the error reported is always the first in order.
pub(super) fn in_order<T: Send>(results: impl IndexedParallelIterator<Item = Result<T>>) -> Result<Vec<T>> {
    results.collect::<Vec<_>>().into_iter().collect()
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
fn newest_write(table: &RawTable) -> Option<i64> {
    let own = [table.slots.created, table.slots.modified].into_iter().flatten().map(|slot| table.frame.times(slot));
    let logged = table.histories.iter().filter(|history| !history.settings.snapshots).map(History::times);
    own.chain(logged).flatten().copied().filter(|&time| time != NEVER).max()
}

fn read_table<'a>(
    config: &'a Config,
    name: &'a str,
    settings: &'a TableSettings,
    needs: Needs,
) -> Result<RawTable<'a>> {
    let key = |setting: &str| format!("tables.{name}.{setting}");
    let mut source = Source::open(&config.locate(&settings.file, &settings.sheet), &config.locale)?;
    let mut histories: Vec<HistorySettings> = Vec::new();
    for history in &settings.history {
        let files = config.locate(&history.file, &history.sheet).files()?;
        // Each snapshot has its own columns: one that it lacks is unknown then, not blank.
        let files = if history.snapshots { files } else { vec![history.file.clone()] };
        histories.extend(files.into_iter().map(|file| HistorySettings { file, ..history.clone() }));
    }
    histories.extend(snapshot::histories(config, name, settings)?);
    let own_versions =
        settings.history.iter().find(|h| h.field.is_none() && (&h.file, &h.sheet) == (&settings.file, &settings.sheet));
    let header = source.names().to_vec();
    let (columns, links_only) = wanted_columns(config, name, &source, needs, own_versions, !histories.is_empty())?;
    let field_role = if histories.is_empty() { Role::Value } else { Role::Text };
    let slots = Slots {
        id: source.want_if(settings.id.as_ref(), Role::Text, &key("id"))?,
        links: LinkSlots::want(config, name, &mut source)?,
        created: source.want_if(settings.created.as_ref(), Role::Time, &key("created"))?,
        modified: source.want_if(settings.modified.as_ref(), Role::Time, &key("modified"))?,
        deleted: source.want_if(settings.deleted.as_ref(), Role::Text, &key("deleted"))?,
        versions: match own_versions {
            Some(versions) => Some((
                source.want(&versions.at, Role::Time, &key("history.at"))?,
                source.want_if(versions.until.as_ref(), Role::Time, &key("history.until"))?,
            )),
            None => None,
        },
        fields: columns.iter().map(|column| source.want_exactly(column, field_role)).collect(),
        links_only,
    };
    let read_history = |history| History::read(config, name, history, &header, &columns);
    let (frame, histories) = rayon::join(|| source.read(), || in_order(histories.into_par_iter().map(read_history)));
    let (fates, lifetimes, stints) = Default::default();
    let mut table = RawTable { name, settings, frame: frame?, slots, histories: histories?, fates, lifetimes, stints };
    table.join()?;
    Ok(table)
}

/// The columns to load, and how many of the last are there only for the history of links.
fn wanted_columns(
    config: &Config,
    name: &str,
    source: &Source,
    needs: Needs,
    own_versions: Option<&HistorySettings>,
    has_history: bool,
) -> Result<(Vec<String>, usize)> {
    let settings = &config.settings.tables[name];
    let mut used = HashSet::new();
    for column in settings.filter.keys() {
        used.insert(source.resolve(column, &format!("tables.{name}.where"))?);
    }
    for (feature, recipe) in config.settings.features.iter().filter(|(_, f)| f.table.as_deref() == Some(name)) {
        for column in recipe.column.iter().chain(recipe.filter.keys()) {
            used.insert(source.resolve(column, &format!("features.{feature}"))?);
        }
    }
    // History may show that a record was moved to another account or edition.
    let links = [Some(&settings.account), settings.edition.as_ref()].into_iter().flatten().filter(|_| has_history);
    let movable = links
        .filter(|link| Some(&link.column) != settings.id.as_ref())
        .filter_map(|link| source.resolve(&link.column, "").ok());
    let links: Vec<String> = movable.filter(|column| !used.contains(column)).collect();
    let mut ignored = HashSet::new();
    for column in &settings.ignore {
        ignored.insert(source.resolve(column, &format!("tables.{name}.ignore"))?);
    }
    // Keys and stamps describe the record. They are loaded only where a feature or a model may read them.
    let edition = settings.edition.as_ref().map(|link| &link.column);
    let versions = own_versions.into_iter().flat_map(|versions| [Some(&versions.at), versions.until.as_ref()]);
    let mut bookkeeping =
        vec![settings.id.as_ref(), Some(&settings.account.column), edition, settings.deleted.as_ref()];
    bookkeeping.extend(versions);
    if config.settings.model.as_ref().is_none_or(|model| model.file.is_none()) {
        bookkeeping.extend([settings.created.as_ref(), settings.modified.as_ref()]);
    }
    let header = source.names();
    ignored.extend(
        bookkeeping.into_iter().flatten().filter_map(|c| names::position(header, c)).map(|i| header[i].clone()),
    );
    let is_wanted =
        |column: &&String| used.contains(*column) || (needs == Needs::Everything && !ignored.contains(*column));
    let links: Vec<String> =
        links.into_iter().filter(|column| header.contains(column) && !is_wanted(&column)).collect();
    Ok((header.iter().filter(is_wanted).chain(&links).cloned().collect(), links.len()))
}
