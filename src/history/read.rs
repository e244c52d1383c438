//! Reads one table and its histories, and works out all that needs no other table.

use std::collections::HashSet;
use std::path::PathBuf;

use super::export::{Export, LinkSlots, Slots, via_columns};
use super::file::{DBT_DELETED, History};
use super::ids::{self, RowStatus};
use super::lifetimes::Lifetimes;
use super::moves::{self, FormerKey, LinkInterval};
use super::time_names::TimeName;
use crate::config::{Config, HistorySettings, TableSettings};
use crate::error::Result;
use crate::source::snapshot::{self, Manifest};
use crate::source::{Role, Source, UNNAMED};
use crate::values::{currency_columns, in_waves, names};

/// The flags that loaders set on rows which have gone from the source, each with the stamp that it moves.
const LOADERS: [(&str, &str); 2] = [("_fivetran_deleted", "_fivetran_synced"), (DBT_DELETED, "dbt_valid_from")];

/// Which columns a run reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Needs {
    Everything,
    /// Only those that declared features use.
    Declared,
    /// No features, and all that writing the files again needs.
    Rewind,
    /// [`Self::Everything`], and all that writing the files again needs.
    Replay,
}

/// A table's history by export row, before any row is tied to an account.
pub struct TableHistory<'a> {
    pub export: Export<'a>,
    pub status: RowStatus,
    pub lifetimes: Lifetimes,
    pub intervals: Vec<LinkInterval>,
    pub former_keys: Vec<FormerKey>,
}

pub fn read_table<'a>(
    config: &'a Config,
    name: &'a str,
    settings: &'a TableSettings,
    needs: Needs,
) -> Result<TableHistory<'a>> {
    let key = |setting: &str| format!("tables.{name}.{setting}");
    let mut source =
        Source::open(&config.locate(&settings.file, &settings.sheet), config.locale_in(settings.timezone))?;
    let mut histories: Vec<HistorySettings> = Vec::new();
    for history in &settings.history {
        let files = config.locate(&history.file, &history.sheet).files()?;
        // Each snapshot has its own columns: one that it lacks is unknown then, not blank.
        let files = if history.snapshots { files } else { vec![history.file.clone()] };
        histories.extend(files.into_iter().map(|file| HistorySettings { file, ..history.clone() }));
    }
    histories.extend(stored_snapshots(config, name, settings)?);
    let own_versions =
        settings.history.iter().find(|h| h.field.is_none() && (&h.file, &h.sheet) == (&settings.file, &settings.sheet));
    let header = source.names().to_vec();
    let (mut columns, links) = wanted_columns(config, name, &source, needs, own_versions, !histories.is_empty())?;
    let features = columns.len();
    let others = matches!(needs, Needs::Rewind | Needs::Replay)
        .then(|| other_columns(settings, &header, &mut columns, !histories.is_empty()));
    columns.extend(links.into_iter().filter(|link| !columns.contains(link)).collect::<Vec<_>>());
    let field_role = if histories.is_empty() { Role::Value } else { Role::Text };
    let has = |column: &&str| source.resolve(column, "").is_ok();
    let deleted = settings
        .deleted
        .as_deref()
        .or(own_versions.and_then(|versions| versions.deleted.as_deref().or(Some(DBT_DELETED).filter(has))));
    let loader = deleted.and_then(|deleted| LOADERS.iter().find(|(flag, _)| names::fold(flag) == names::fold(deleted)));
    let synced = loader.map(|loader| loader.1).filter(has);
    let dating = [&settings.id, &settings.created, &settings.modified].map(|name| name.as_deref());
    let spans = own_versions.into_iter().flat_map(|versions| [Some(versions.at.as_str()), versions.until.as_deref()]);
    let dating = Vec::from_iter(
        dating.into_iter().chain([deleted]).chain(spans).flatten().filter_map(|name| source.resolve(name, "").ok()),
    );
    let is_unread_time = |name: &&String| {
        !columns[..features].contains(name) && !dating.contains(name) && TimeName::new(name).could_be_a_time()
    };
    let slots = Slots {
        unread_times: header.iter().filter(is_unread_time).map(|name| source.want_exactly(name, Role::Text)).collect(),
        id: source.want_if(settings.id.as_ref(), Role::Text, &key("id"))?,
        links: LinkSlots::want(config, name, &mut source)?,
        created: source.want_if(settings.created.as_ref(), Role::Time, &key("created"))?,
        modified: source.want_if(settings.modified.as_ref(), Role::Time, &key("modified"))?,
        deleted: deleted.map(|name| source.want(name, Role::Text, &key("deleted"))).transpose()?,
        is_deleted_by_loader: loader.is_some(),
        synced: synced.map(|name| source.want(name, Role::Time, &key("deleted"))).transpose()?,
        versions: match own_versions {
            Some(versions) => Some((
                source.want(&versions.at, Role::Time, &key("history.at"))?,
                source.want_if(versions.until.as_ref(), Role::Time, &key("history.until"))?,
            )),
            None => None,
        },
        fields: columns.iter().map(|column| source.want_exactly(column, field_role)).collect(),
        features,
        others,
    };
    let read_history = |history| History::read(config, name, history, &header, &columns);
    let (frame, histories) = rayon::join(|| source.read(), || in_waves(histories, read_history));
    let mut export = Export { name, settings, frame: frame?, slots, histories: histories? };
    let status = ids::join(&mut export)?;
    let lifetimes = Lifetimes::of(&export, &status)?;
    let intervals = moves::find(&mut export, &lifetimes)?;
    let former_keys = moves::former_keys(&export)?;
    Ok(TableHistory { export, status, lifetimes, intervals, former_keys })
}

/// The columns that features may read, and the links whose history is needed besides.
fn wanted_columns(
    config: &Config,
    name: &str,
    source: &Source,
    needs: Needs,
    own_versions: Option<&HistorySettings>,
    has_history: bool,
) -> Result<(Vec<String>, Vec<String>)> {
    let settings = &config.settings.tables[name];
    let mut used = HashSet::new();
    for column in settings.filter.keys() {
        used.insert(source.resolve(column, &format!("tables.{name}.where"))?);
    }
    let outcomes = config.settings.outcomes.iter().filter(|outcomes| outcomes.from.as_deref() == Some(name));
    for column in outcomes.flat_map(|outcomes| outcomes.filter.keys()) {
        used.insert(source.resolve(column, "outcomes.where")?);
    }
    let features = config.settings.features.iter().filter(|_| needs != Needs::Rewind);
    for (feature, recipe) in features.filter(|(_, f)| f.table.as_deref() == Some(name)) {
        for column in recipe.column.iter().chain(recipe.filter.keys()) {
            used.insert(source.resolve(column, &format!("features.{feature}"))?);
        }
    }
    // History may show that a record was moved to another account or edition.
    let own_links =
        [Some(&settings.account), settings.edition.as_ref()].into_iter().flatten().map(|link| link.column.as_str());
    let links = own_links.chain(via_columns(config, name).map(|via| via.1));
    let movable = links.filter(|&column| has_history && Some(column) != settings.id.as_deref());
    let mut links: Vec<String> =
        movable.filter_map(|column| source.resolve(column, "").ok()).filter(|column| !used.contains(column)).collect();
    links.sort_unstable();
    links.dedup();
    let mut ignored = HashSet::new();
    for column in &settings.ignore {
        ignored.insert(source.resolve(column, &format!("tables.{name}.ignore"))?);
    }
    for column in settings.amounts.keys() {
        source.resolve(column, &format!("tables.{name}.amounts"))?;
    }
    // Amounts are added only once their currencies are known to be one.
    let currencies = used
        .iter()
        .flat_map(|column| currency_columns(source.names(), column, settings.is_amount(column) == Some(true)));
    let currencies = Vec::from_iter(currencies.map(|position| source.names()[position].clone()));
    used.extend(currencies.into_iter().filter(|column| !ignored.contains(column)));
    // Keys and stamps describe the record. They are loaded only where a feature or a model may read them.
    let edition = settings.edition.as_ref().map(|link| &link.column);
    let versions = own_versions.into_iter().flat_map(|versions| [Some(&versions.at), versions.until.as_ref()]);
    let mut bookkeeping =
        vec![settings.id.as_ref(), Some(&settings.account.column), edition, settings.deleted.as_ref()];
    let dbt_flag = DBT_DELETED.to_string();
    bookkeeping.extend(versions.chain([own_versions.map(|versions| versions.deleted.as_ref().unwrap_or(&dbt_flag))]));
    if config.settings.model.as_ref().is_none_or(|model| model.file.is_none()) {
        bookkeeping.extend([settings.created.as_ref(), settings.modified.as_ref()]);
    }
    let header = source.names();
    ignored.extend(
        bookkeeping.into_iter().flatten().filter_map(|c| names::position(header, c)).map(|i| header[i].clone()),
    );
    let is_wanted = |column: &&String| {
        used.contains(*column) || (matches!(needs, Needs::Everything | Needs::Replay) && !ignored.contains(*column))
    };
    let links: Vec<String> =
        links.into_iter().filter(|column| header.contains(column) && !is_wanted(&column)).collect();
    Ok((header.iter().filter(is_wanted).cloned().collect(), links))
}

/// The rest of the header, less the id and the links. With a history, each is added to the `loaded` columns.
fn other_columns(
    settings: &TableSettings,
    header: &[String],
    loaded: &mut Vec<String>,
    has_history: bool,
) -> Vec<(String, Option<usize>)> {
    let keys =
        [settings.id.as_ref(), Some(&settings.account.column), settings.edition.as_ref().map(|link| &link.column)];
    let keys: Vec<usize> = keys.into_iter().flatten().filter_map(|key| names::position(header, key)).collect();
    let mut others = Vec::new();
    for (position, column) in header.iter().enumerate() {
        if !keys.contains(&position) && !loaded.contains(column) {
            // Only its cells tell a nameless column from a trailing delimiter.
            let is_loaded = has_history || column.starts_with(UNNAMED);
            others.push((column.clone(), is_loaded.then_some(loaded.len())));
            loaded.extend(is_loaded.then(|| column.clone()));
        }
    }
    others
}

/// The stored snapshots of one table, as histories of it.
fn stored_snapshots(config: &Config, name: &str, settings: &TableSettings) -> Result<Vec<HistorySettings>> {
    let Some(current_id) = &settings.id else { return Ok(Vec::new()) };
    // Times were stored as the clock showed them in the top-level zone.
    let timezone = Some(config.settings.timezone.unwrap_or(chrono_tz::UTC)).filter(|_| settings.timezone.is_some());
    let of_snapshot = |(folder, manifest): (PathBuf, Manifest)| {
        let table = manifest.tables.into_iter().find(|table| table.name == name)?;
        let file = folder.join(table.file).to_string_lossy().into();
        let id = table.id.unwrap_or_else(|| current_id.clone());
        Some(HistorySettings {
            file,
            id,
            at: snapshot::TIME_COLUMN.into(),
            snapshots: true,
            timezone,
            ..HistorySettings::default()
        })
    };
    Ok(snapshot::stored(config.folder(), config.snapshot_folder())?.into_iter().filter_map(of_snapshot).collect())
}
