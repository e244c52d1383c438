//! One history file: which of its rows speak of which record and field.

use std::collections::HashMap;
use std::sync::OnceLock;

use super::coverage::Coverage;
use super::field_names::{FieldNames, is_custom};
use super::redate::redate_snapshots;
use super::unfolded::Packing;
use super::{dataverse, wide};
use crate::config::{Config, HistorySettings, OneOrMany, Scalar};
use crate::error::Result;
use crate::source::{Frame, Input, Note, NoteKind, Role, Slot, Source, TextColumn};
use crate::values::{DAY, Dictionary, Instant, NEVER, NONE, as_cutoff, boolean, group_by, names, text};

/// Ends from 2040 on (2050 and 9999 are usual) mean that a version is still open.
pub const OPEN_FROM: Instant = 25_567 * DAY;
/// The column in which a dbt snapshot marks a hard delete.
pub const DBT_DELETED: &str = "dbt_is_deleted";

pub struct History<'a> {
    pub settings: HistorySettings,
    pub frame: Frame<'a>,
    pub id: Slot,
    at: Slot,
    pub until: Option<Slot>,
    pub shape: HistoryShape,
    pub since: Option<Instant>,
    pub coverage: Coverage,
    /// In a version table, the column that flags a version as the record's deletion.
    deleted: Option<Slot>,
    /// The time of each row, where snapshots hold edits that are later than their own dates. Else empty.
    pub redated: Vec<Instant>,
    /// For each loaded field, whether `tracked` lists it.
    pub tracked: Option<Vec<bool>>,
    /// Where each entry lies in the file, if `frame` is not the file but its changes laid out one to a row.
    pub packing: Option<Packing>,
    /// Where it is keyed by a name that several records have: the first one's row, and the others'.
    pub namesakes: HashMap<u32, Vec<u32>>,
    /// It logs many objects in one file, so it may have no row for this table.
    is_shared: bool,
    /// The column of the history's own row ids, which orders ties and is read only if there are any.
    row_id: Option<String>,
    pub row_ids: Option<TextColumn>,
    running_from: OnceLock<Instant>,
    oldest: OnceLock<Instant>,
    /// The table's row for each distinct id, or [`NONE`].
    rows: Vec<u32>,
    /// In a log, its rows grouped by the name in the field column, with where each group starts.
    by_name: (Vec<u32>, Vec<u32>),
}

pub enum HistoryShape {
    /// Each row is one change to the field that it names.
    Log { field: Slot, old: Vec<Slot>, new: Vec<Slot>, meanings: Vec<Meaning> },
    /// Each row holds a whole record: here, the column of each loaded field.
    Versions(Vec<Option<Slot>>),
}

/// What a name in a log's field column stands for.
#[derive(Debug, Clone, PartialEq)]
pub enum Meaning {
    /// These loaded fields. A lookup can be in the table twice, as an id and as a name.
    Fields(Vec<usize>),
    /// A column that this run does not need.
    Unread,
    Creation,
    /// The table's `deleted` column.
    Deletion,
    /// The table's `created` column, which is loaded as these fields.
    Redating(Vec<usize>),
    /// An event such as `locked`, or a field that the table lacks.
    Other,
}

impl<'a> History<'a> {
    /// Reads a history of `table`, whose file has `header`, for the loaded `fields`.
    pub fn read(
        config: &'a Config,
        table: &str,
        settings: HistorySettings,
        header: &[String],
        fields: &[String],
    ) -> Result<Self> {
        let key = |setting: &str| format!("tables.{table}.history.{setting}");
        let own = &config.settings.tables[table];
        let locale = config.locale_in(settings.timezone.or(own.timezone));
        let source = Source::open(&config.locate(&settings.file, &settings.sheet), locale)?;
        let (mut source, settings, packing) = match (&settings.property, &settings.changes) {
            (None, None) => (source, settings, None),
            (property, changes) => {
                let unfolded = match property {
                    Some(property) if names::position(header, property).is_none() => {
                        let problem = format!("the table has no column `{property}`");
                        return Err(config.error(&key("property"), problem, names::suggest(header, property)));
                    }
                    Some(property) => wide::unfold(source, &settings, property, &format!("tables.{table}.history"))?,
                    None => {
                        dataverse::unfold(config, table, source, &settings, changes.as_deref().unwrap_or_default())?
                    }
                };
                (Source::open(&unfolded.location, locale)?, unfolded.settings, Some(unfolded.packing))
            }
        };
        let loaded: Vec<Option<usize>> = header.iter().map(|name| fields.iter().position(|f| f == name)).collect();
        let index = names::Index::new(header);
        let mut field_names = FieldNames::new(table, header, &settings);
        field_names.marks_custom = source.names().iter().any(|name| is_custom(name));
        let fields_meant = |field_names: &FieldNames, name: &str| {
            let columns = field_names.columns(name);
            (!columns.is_empty()).then(|| columns.iter().filter_map(|&column| loaded[column]).collect::<Vec<_>>())
        };
        let id = source.want(&settings.id, Role::Text, &key("id"))?;
        let at = source.want(&settings.at, Role::Time, &key("at"))?;
        let until = source.want_if(settings.until.as_ref(), Role::Time, &key("until"))?;
        let own_columns: Vec<String> = [Some(&settings.id), Some(&settings.at), settings.until.as_ref()]
            .into_iter()
            .flatten()
            .map(|name| source.resolve(name, ""))
            .collect::<Result<_>>()?;
        let row_id = source.resolve("Id", "").ok().filter(|name| !own_columns.contains(name));
        let is_shared = settings.changes.is_some()
            || ["ParentSobjectType", "FieldHistoryType"].iter().any(|name| source.resolve(name, "").is_ok());
        let mut shape = match &settings.field {
            Some(field) => {
                let mut want = |columns: &Option<OneOrMany>, setting| {
                    let columns = columns.iter().flat_map(|columns| &columns.0);
                    columns.map(|name| source.want(name, Role::Text, &key(setting))).collect::<Result<Vec<_>>>()
                };
                let (old, new) = (want(&settings.old, "old")?, want(&settings.new, "new")?);
                HistoryShape::Log {
                    field: source.want(field, Role::Text, &key("field"))?,
                    old,
                    new,
                    meanings: Vec::new(),
                }
            }
            None => {
                let mut columns = vec![None; fields.len()];
                // In a table with ids of its own, these describe the history row and not the record.
                let describes_row = |name: &String| {
                    let audit_column =
                        ["id", "isdeleted", "createdbyid", "systemmodstamp"].contains(&names::fold(name).as_str());
                    own_columns.contains(name) || (row_id.is_some() && audit_column)
                };
                for name in source.names().to_vec().iter().filter(|name| !describes_row(name)) {
                    let exact = index
                        .position(name)
                        .filter(|column| field_names.columns(name).contains(column))
                        .map(|column| loaded[column]);
                    match exact.unwrap_or_else(|| fields_meant(&field_names, name)?.first().copied()) {
                        Some(field) if exact.is_some() || columns[field].is_none() => {
                            columns[field] = Some(source.want_exactly(name, Role::Text));
                        }
                        _ => {}
                    }
                }
                HistoryShape::Versions(columns)
            }
        };
        let is_versions = settings.field.is_none();
        let flag_name = [own.deleted.as_deref().filter(|_| row_id.is_none()), Some(DBT_DELETED)]
            .into_iter()
            .flatten()
            .find(|name| source.resolve(name, "").is_ok());
        let deleted = settings.deleted.as_deref().or(flag_name).filter(|_| is_versions);
        let deleted = deleted.map(|name| source.want(name, Role::Text, &key("deleted"))).transpose()?;
        let stamps = [&own.created, &own.modified].into_iter().flatten().filter(|_| settings.snapshots);
        let stamps: Vec<Slot> =
            stamps.filter_map(|name| source.want(name, Role::Time, "").ok()).filter(|&slot| slot != at).collect();
        let frame = source.read()?;
        let redated =
            redate_snapshots(frame.full_times(at)?, stamps.iter().map(|&slot| frame.times(slot)), &locale.zone);
        let mut by_name = Default::default();
        if let HistoryShape::Log { field, meanings, .. } = &mut shape {
            field_names.marks_custom = frame.text(*field).texts.iter().any(is_custom);
            let names_column = |name: &str, column: &Option<String>| {
                column
                    .as_ref()
                    .and_then(|column| index.position(column))
                    .is_some_and(|column| field_names.columns(name).contains(&column))
            };
            let meaning = |name: &str| match fields_meant(&field_names, name) {
                _ if is_creation(&names::fold(name)) => Meaning::Creation,
                Some(_) if names_column(name, &own.deleted) => Meaning::Deletion,
                Some(fields) if names_column(name, &own.created) => Meaning::Redating(fields),
                Some(fields) if fields.is_empty() => Meaning::Unread,
                fields => fields.map_or(Meaning::Other, Meaning::Fields),
            };
            *meanings = frame.text(*field).texts.iter().map(meaning).collect();
            by_name = group_by(meanings.len(), frame.text(*field).codes.iter().copied().zip(0..));
        }
        let mut tracked = settings.tracked.as_ref().map(|_| vec![false; fields.len()]);
        // The user may leave off `__c`.
        field_names.marks_custom = false;
        for name in settings.tracked.iter().flatten() {
            let unknown = || {
                config.error(&key("tracked"), format!("the table has no column `{name}`"), names::suggest(header, name))
            };
            for field in fields_meant(&field_names, name).ok_or_else(unknown)? {
                tracked.iter_mut().for_each(|tracked| tracked[field] = true);
            }
        }
        // A log that is complete from a date is complete from the start of that day.
        let stated =
            |time: &Option<Scalar>, setting| time.as_ref().map(|time| config.time(&time.0, &key(setting))).transpose();
        let since = stated(&settings.since, "since")?.map(|since| locale.zone.earliest(since));
        let coverage = match stated(&settings.through, "through")? {
            Some(through) => Coverage::through(as_cutoff(through)),
            None if settings.snapshots => Coverage::EMPTY,
            None => Coverage::of(std::iter::once(frame.times(at))),
        };
        Ok(Self {
            coverage,
            deleted,
            redated,
            settings,
            frame,
            id,
            at,
            until,
            shape,
            since,
            tracked,
            packing,
            namesakes: HashMap::new(),
            is_shared,
            row_id,
            row_ids: None,
            running_from: OnceLock::new(),
            oldest: OnceLock::new(),
            rows: Vec::new(),
            by_name,
        })
    }

    pub fn times(&self) -> &[Instant] {
        if self.redated.is_empty() { self.stated_times() } else { &self.redated }
    }

    pub fn stated_times(&self) -> &[Instant] {
        self.frame.times(self.at)
    }

    pub fn time_column(&self) -> &str {
        self.frame.name(self.at)
    }

    /// Whether it has any entry for a loaded field.
    pub fn speaks_of(&self, field: usize) -> bool {
        match &self.shape {
            HistoryShape::Versions(columns) => columns[field].is_some(),
            HistoryShape::Log { .. } => self.rows_naming(field).next().is_some(),
        }
    }

    pub fn oldest(&self) -> Instant {
        *self.oldest.get_or_init(|| self.times().iter().copied().min().unwrap_or(NEVER))
    }

    /// From when it records every change. On its first run a version table dates each row at the row's own last
    /// edit, so it shows that it was running only by a version that ends or replaces another.
    pub fn running_from(&self) -> Instant {
        *self.running_from.get_or_init(|| {
            let ids = self.frame.text(self.id);
            let mut first = vec![NEVER; ids.texts.len()];
            let mut earliest = self
                .until
                .and_then(|until| self.frame.times(until).iter().copied().filter(|&end| end < OPEN_FROM).min())
                .unwrap_or(NEVER);
            for (&code, &at) in ids.codes.iter().zip(self.times()) {
                let first = &mut first[code as usize];
                (earliest, *first) = (earliest.min(at.max(*first)), at.min(*first));
            }
            self.since.unwrap_or(earliest)
        })
    }

    /// Whether a row shows its record as deleted or as alive, if it shows either.
    pub fn deletion(&self, row: usize) -> Option<bool> {
        let slot = match &self.shape {
            HistoryShape::Log { new, .. } if self.meaning(row) == Some(&Meaning::Deletion) => {
                *new.iter().max_by_key(|&&slot| self.frame.text(slot).codes[row])?
            }
            _ => self.deleted?,
        };
        let text = self.frame.text(slot).get(row);
        Some(boolean(text).unwrap_or(!text.is_empty()))
    }

    /// Whether any row may speak of a deletion.
    pub fn shows_deletions(&self) -> bool {
        self.deleted.is_some() || self.has(|meaning| *meaning == Meaning::Deletion)
    }

    /// Whether it is a log in which some name has such a meaning.
    pub fn has(&self, test: impl Fn(&Meaning) -> bool) -> bool {
        matches!(&self.shape, HistoryShape::Log { meanings, .. } if meanings.iter().any(test))
    }

    /// The table's row that a history row speaks of, or [`NONE`].
    pub fn table_row(&self, row: usize) -> u32 {
        self.rows[self.frame.text(self.id).codes[row] as usize]
    }

    /// Finds each id in the table, whose own ids are like `examples` and lie on `table_rows`.
    pub fn join(&mut self, table_ids: &Dictionary, table_rows: &[u32], examples: &[&str]) -> Result<()> {
        let ids = self.frame.keys(self.id)?;
        let codes = table_ids.find_ids(ids.texts.iter());
        self.rows = codes.into_iter().map(|code| code.map_or(NONE, |code| table_rows[code as usize])).collect();
        if ids.texts.len() > 1 && !self.is_shared && !examples.is_empty() && self.rows.iter().all(|&row| row == NONE) {
            let ours: Vec<&str> = ids.texts.iter().skip(1).take(3).collect();
            let problem = format!(
                "no id joins the table: these are like {}, and its own like {}",
                text::list(&ours, 3),
                text::list(examples, 3)
            );
            return Err(self.frame.error(
                self.id,
                ids.row_of(1),
                problem,
                "set the history's `id` to the column that names the record",
            ));
        }
        Ok(())
    }

    /// Reads the history's own row ids, and says whether it has any.
    pub fn read_row_ids(&mut self) -> Result<bool> {
        let Some(name) = &self.row_id else { return Ok(false) };
        let mut source = Source::open(self.frame.location(), self.frame.locale())?;
        let slot = source.want_exactly(name, Role::Text);
        self.row_ids = Some(source.read()?.into_text(slot));
        Ok(true)
    }

    /// The rows of a log that speak of a loaded field.
    pub fn rows_naming(&self, field: usize) -> impl Iterator<Item = u32> {
        let meanings = if let HistoryShape::Log { meanings, .. } = &self.shape { meanings.as_slice() } else { &[] };
        let (starts, rows) = &self.by_name;
        let names_it = move |(meaning, _): &(&Meaning, _)| matches!(meaning, Meaning::Fields(fields) | Meaning::Redating(fields) if fields.contains(&field));
        meanings
            .iter()
            .zip(starts.windows(2))
            .filter(names_it)
            .flat_map(|(_, span)| &rows[span[0] as usize..span[1] as usize])
            .copied()
    }

    pub fn meaning(&self, row: usize) -> Option<&Meaning> {
        match &self.shape {
            HistoryShape::Log { field, meanings, .. } => Some(&meanings[self.frame.text(*field).codes[row] as usize]),
            HistoryShape::Versions(_) => None,
        }
    }

    /// Accounts for every row.
    pub fn input(&self, table: &str) -> Input {
        let mut input = Input::new(&format!("history of {table}"), &self.frame.origin);
        let joined = || (0..self.frame.rows()).filter(|&row| self.table_row(row) != NONE);
        input.notes.extend(self.packing.iter().flat_map(|packing| packing.notes.clone()));
        let strays = input.rows - joined().count();
        if self.is_shared && strays > 0 {
            // Another table may well use them, so they are not counted as left out.
            input.rows -= strays;
            let entries = text::counted(strays, "row");
            let text = format!(
                "What {} holds for other tables than {table}, or for deleted records ({entries}), is not its history.",
                input.file
            );
            input.notes.push(Note { kind: NoteKind::Assumed, text });
        } else {
            input.leave_out("its record is not in the table (deleted, merged or of another object)", strays);
        }
        if let HistoryShape::Log { field, meanings, .. } = &self.shape {
            let names = self.frame.text(*field).texts.iter().zip(meanings).skip(1);
            let mut others: Vec<&str> =
                names.filter(|(_, meaning)| **meaning == Meaning::Other).map(|(name, _)| name).collect();
            others.sort_unstable();
            let rows = joined().filter(|&row| self.meaning(row) == Some(&Meaning::Other)).count();
            input.leave_out(&format!("an event, or no column of the table ({})", text::list(&others, 6)), rows);
        }
        input
    }
}

fn is_creation(event: &str) -> bool {
    matches!(event, "created" | "createtext" | "createdbyleadconvert") || event.ends_with("createdfromlead")
}
