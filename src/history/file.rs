//! One history file: which of its rows speak of which record and field.

use crate::config::{Config, HistorySettings, OneOrMany};
use crate::error::Result;
use crate::source::{Frame, Input, Role, Slot, Source, TextColumn};
use crate::values::{Dictionary, Instant, NEVER, NONE, group_by, is_date_only, key, names, text};

pub struct History<'a> {
    pub settings: HistorySettings,
    pub frame: Frame<'a>,
    pub id: Slot,
    at: Slot,
    pub until: Option<Slot>,
    pub shape: HistoryShape,
    pub since: Option<Instant>,
    /// For each loaded field, whether `tracked` lists it.
    pub tracked: Option<Vec<bool>>,
    /// It logs many objects in one file, so it may have no row for this table.
    is_shared: bool,
    /// The column of the history's own row ids, which orders ties and is read only if there are any.
    row_id: Option<String>,
    pub row_ids: Option<TextColumn>,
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
    /// An event such as `locked`, or a field that the table lacks.
    Other,
}

/// The columns of `header` that a history's `name` for a field can mean.
fn columns_meant(name: &str, table: &str, header: &names::Index, settings: &HistorySettings) -> Vec<usize> {
    let name = settings.rename.get(name).map_or(name, String::as_str);
    let folded = names::fold(name);
    let bare = ["account", "opportunity", "property", &names::fold(table)]
        .iter()
        .find_map(|prefix| folded.strip_prefix(prefix).filter(|rest| !rest.is_empty()))
        .unwrap_or(&folded);
    let alias = match bare {
        "stage" | "tostage" => "stagename",
        "stagename" => "stage",
        "textname" => "name",
        "company" | "associatedcompanyid" => "account",
        "ownerassignment" | "owneraccepted" => "owner",
        other => other,
    };
    let with_id = |stem: &str| -> Vec<usize> {
        [stem.to_string(), format!("{stem}id")].iter().filter_map(|name| header.position(name)).collect()
    };
    let mut exact = with_id(&folded);
    exact.extend(header.position(name).filter(|column| !exact.contains(column)));
    // Fivetran writes `Health__c` as `health_c`, and puts `property_` before HubSpot's names.
    let stems =
        [format!("{folded}c"), format!("property{folded}"), alias.into(), format!("{}{alias}", names::fold(table))];
    let loose = stems.iter().filter(|stem| *stem != "id").map(|stem| with_id(stem));
    std::iter::once(exact).chain(loose).find(|columns| !columns.is_empty()).unwrap_or_default()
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
        let mut source = Source::open(&config.locate(&settings.file, &settings.sheet), &config.locale)?;
        let loaded: Vec<Option<usize>> = header.iter().map(|name| fields.iter().position(|f| f == name)).collect();
        let index = names::Index::new(header);
        let fields_meant = |name: &str| {
            let columns = columns_meant(name, table, &index, &settings);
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
        let is_shared = ["ParentSobjectType", "FieldHistoryType"].iter().any(|name| source.resolve(name, "").is_ok());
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
                    let exact = index.position(name).map(|column| loaded[column]);
                    match exact.unwrap_or_else(|| fields_meant(name)?.first().copied()) {
                        Some(field) if exact.is_some() || columns[field].is_none() => {
                            columns[field] = Some(source.want_exactly(name, Role::Text));
                        }
                        _ => {}
                    }
                }
                HistoryShape::Versions(columns)
            }
        };
        let frame = source.read()?;
        frame.full_times(at)?;
        let mut by_name = Default::default();
        if let HistoryShape::Log { field, meanings, .. } = &mut shape {
            let meaning = |name: &str| match (names::fold(name), fields_meant(name)) {
                (event, _) if is_creation(&event) => Meaning::Creation,
                (_, Some(fields)) if fields.is_empty() => Meaning::Unread,
                (_, fields) => fields.map_or(Meaning::Other, Meaning::Fields),
            };
            *meanings = frame.text(*field).texts.iter().map(meaning).collect();
            by_name = group_by(meanings.len(), frame.text(*field).codes.iter().copied().zip(0..));
        }
        let mut tracked = settings.tracked.as_ref().map(|_| vec![false; fields.len()]);
        for name in settings.tracked.iter().flatten() {
            let unknown = || {
                config.error(&key("tracked"), format!("the table has no column `{name}`"), names::suggest(header, name))
            };
            for field in fields_meant(name).ok_or_else(unknown)? {
                tracked.iter_mut().for_each(|tracked| tracked[field] = true);
            }
        }
        // A log that is complete from a date is complete from the start of that day.
        let zone = &config.locale.zone;
        let opening = |time| if is_date_only(time) { zone.midnight(zone.day(time)) } else { time };
        let since = settings.since.as_ref().map(|since| config.time(&since.0, &key("since"))).transpose()?.map(opening);
        Ok(Self {
            settings,
            frame,
            id,
            at,
            until,
            shape,
            since,
            tracked,
            is_shared,
            row_id,
            row_ids: None,
            rows: Vec::new(),
            by_name,
        })
    }

    pub fn times(&self) -> &[Instant] {
        self.frame.times(self.at)
    }

    pub fn oldest(&self) -> Instant {
        self.times().iter().copied().min().unwrap_or(NEVER)
    }

    /// The table's row that a history row speaks of, or [`NONE`].
    pub fn table_row(&self, row: usize) -> u32 {
        self.rows[self.frame.text(self.id).codes[row] as usize]
    }

    /// Finds each id in the table, whose own ids are like `examples` and lie on `table_rows`.
    pub fn join(&mut self, table_ids: &Dictionary, table_rows: &[u32], examples: &[&str]) -> Result<()> {
        let ids = self.frame.keys(self.id)?;
        let codes = table_ids.find_all(ids.texts.iter().map(key::canonical));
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
        let names_it =
            move |(meaning, _): &(&Meaning, _)| matches!(meaning, Meaning::Fields(fields) if fields.contains(&field));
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
        input.leave_out(
            "its record is not in the table (deleted, merged or of another object)",
            self.frame.rows() - joined().count(),
        );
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
