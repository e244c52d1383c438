//! Decides what each file is, by its header and its keys, and never by its name.

use super::links::{self, Reference};
use super::survey::{Column, File};
use super::words;
use crate::source::SOURCE_COLUMN;
use crate::values::{names, text};

/// Outcomes have few columns; with more, the file is a training table.
const MOST_OUTCOME_COLUMNS: usize = 7;

pub struct Calendar<'a> {
    pub file: &'a File,
    pub id: &'a Column,
    pub close: &'a Column,
}

/// A column, with the `table.column` that it goes by way of and what separates its keys.
pub type Link<'a> = (&'a str, Option<String>, Option<&'static str>);

pub struct Table<'a> {
    pub name: String,
    pub file: &'a File,
    pub id: Option<&'a Column>,
    pub account: Link<'a>,
    pub edition: Option<Link<'a>>,
    pub histories: Vec<History<'a>>,
}

pub struct History<'a> {
    pub file: &'a File,
    pub id: &'a Column,
    pub at: &'a Column,
    /// The column that names the field, in a change log.
    pub field: Option<&'a Column>,
}

/// A file with a label for each account: the outcomes, or a training table.
pub struct Labelled<'a> {
    pub file: &'a File,
    pub account: Link<'a>,
    pub label: Option<&'a Column>,
    pub edition: Option<&'a Column>,
}

#[derive(Default)]
pub struct Plan<'a> {
    pub calendar: Option<Calendar<'a>>,
    pub outcomes: Option<Labelled<'a>>,
    pub training: Vec<Labelled<'a>>,
    /// The training table that the user named.
    pub model: Option<Labelled<'a>>,
    pub tables: Vec<Table<'a>>,
    /// Files with no place, and why.
    pub unplaced: Vec<(&'a File, &'static str)>,
}

fn log_columns(file: &File) -> Option<(&Column, &Column)> {
    let is_hubspot = file.find(&["value"]).is_some() && file.find(&["timestamp"]).is_some();
    let field = file.find(words::LOG_FIELD).or(file.find(&["name"]).filter(|_| is_hubspot))?;
    let has_values = file.find(words::LOG_NEW).or(file.find(words::LOG_OLD)).is_some();
    (has_values || names::fold(&field.name).starts_with("field")).then_some((field, file.find_time(words::LOG_TIME)?))
}

fn version_time(file: &File) -> Option<&Column> {
    file.find_time(words::SNAPSHOT_TIME).or(file.find_time(words::VERSION_START))
}

fn label(file: &File) -> Option<&Column> {
    file.find(words::CHURNED).or(file.find(words::RENEWED)).filter(|label| label.sample.len() <= 4)
}

fn as_calendar(file: &File) -> Option<Calendar<'_>> {
    let is_records =
        [words::ACCOUNT, words::OF_OPPORTUNITIES, words::OF_FLOOR_PLANS].iter().any(|words| file.find(words).is_some());
    let named = file.find(words::EDITION).or(file.find(&["id", "name", "code"]));
    let id = named.or(file.columns.first()).filter(|id| !is_records && id.sample.len() == file.rows.min(200))?;
    Some(Calendar { file, id, close: file.find_time(words::CLOSE)? })
}

/// The column that identifies a record. In a file of versions it repeats.
fn record_id(file: &File) -> Option<&Column> {
    let fits = |column: &&Column| column.keys.is_some() && (column.is_unique || version_time(file).is_some());
    let named = words::ID
        .iter()
        .filter_map(|word| file.columns.iter().find(|column| names::fold(&column.name) == *word))
        .find(fits);
    named.or_else(|| {
        file.columns.iter().find(|column| column.is_unique && column.is_named_like_a_key() && file.rows > 1)
    })
}

/// The data columns that two files share, as a share of the first's.
fn shared_columns(file: &File, table: &File) -> (usize, f64) {
    let is_data = |column: &&Column| {
        ![
            words::ID,
            words::CREATED,
            words::MODIFIED,
            words::DELETED,
            words::BOOKKEEPING,
            words::EDITION,
            words::ACCOUNT,
            words::VERSION_START,
            words::VERSION_END,
        ]
        .iter()
        .any(|words| column.is_among(words))
            && !column.name.starts_with('_')
            && !column.name.to_lowercase().starts_with("dbt_")
    };
    let header: Vec<&str> = table.columns.iter().map(|column| column.name.as_str()).collect();
    let shared =
        file.columns.iter().filter(is_data).filter(|column| names::position(&header, &column.name).is_some()).count();
    (shared, text::share(shared, file.columns.iter().filter(is_data).count()))
}

/// `file` as a history of `table`, if it names that table's records and speaks of its fields.
fn as_history<'a>(file: &'a File, table: &'a File) -> Option<(History<'a>, f64)> {
    let id =
        links::best(file, &[record_id(table)?], &|column| column.is_named_like_a_key() && !column.is_among(&["id"]))
            .or_else(|| links::overlap(record_id(file).filter(|_| version_time(file).is_some())?, record_id(table)?))?;
    if let Some((field, at)) = log_columns(file) {
        let header: Vec<&str> = table.columns.iter().map(|column| column.name.as_str()).collect();
        let known = field.sample.iter().filter(|name| names::position(&header, name).is_some()).count();
        return Some((
            History { file, id: id.from, at, field: Some(field) },
            id.overlap + text::share(known, field.sample.len()),
        ));
    }
    let (shared, share) = shared_columns(file, table);
    let (at, is_convincing) = match version_time(file) {
        Some(at) => (at, shared >= 1),
        // Stage history has only a creation time to go by, and repeats much of its record.
        None => (
            file.find_time(words::LOG_TIME)?,
            shared >= 1 && share >= 0.4 && file.find(words::ACCOUNT).is_none() && !id.from.is_unique,
        ),
    };
    is_convincing.then_some((History { file, id: id.from, at, field: None }, id.overlap + share))
}

fn table_name(file: &File, is_root: bool, taken: &[Table]) -> String {
    let stem = names::words(&file.parts[0])
        .into_iter()
        .filter(|word| !word.starts_with(|c: char| c.is_ascii_digit()))
        .collect::<Vec<_>>()
        .join("_");
    let known = if is_root {
        Some("account")
    } else if file.find(words::OF_OPPORTUNITIES).is_some() {
        Some("opportunity")
    } else {
        file.find(words::OF_FLOOR_PLANS).map(|_| "floor_plan")
    };
    let stem: String = stem.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '_').collect();
    let names =
        known.map(String::from).into_iter().chain([stem.clone()]).chain((2..).map(|number| format!("table_{number}")));
    names.into_iter().find(|name| !name.is_empty() && taken.iter().all(|table| table.name != *name)).unwrap_or(stem)
}

/// The file whose rows are the accounts themselves, if there is one.
fn root<'a>(records: &[&'a File], everything: &'a [File]) -> Option<&'a File> {
    let score = |file: &&'a File| {
        let id = record_id(file)?;
        let has_parent = file
            .find(words::ACCOUNT)
            .is_some_and(|account| !account.is_unique && account.name != id.name && !account.sample.is_empty());
        let is_other =
            has_parent || file.find(words::OF_OPPORTUNITIES).is_some() || file.find(words::OF_FLOOR_PLANS).is_some();
        let looks_right = file.find(words::OF_ACCOUNTS).is_some()
            || id.sample.iter().all(|id| id.starts_with("001") && id.len() >= 15);
        let others = everything.iter().filter(|other| !std::ptr::eq(*other, *file));
        let references: f64 =
            others.filter_map(|other| links::best(other, &[id], &|_| false)).map(|reference| reference.overlap).sum();
        let is_plausible = looks_right || references > 0.0 || id.is_among(words::ACCOUNT) || records.len() == 1;
        (!is_other && is_plausible).then_some((references + 3.0 * f64::from(looks_right), *file))
    };
    records
        .iter()
        .filter_map(score)
        .reduce(|best, other| if other.0 > best.0 { other } else { best })
        .map(|best| best.1)
}

pub fn recognise(files: &[File]) -> Plan<'_> {
    let mut plan = Plan::default();
    let (mut records, mut labelled) = (Vec::new(), Vec::new());
    for file in files {
        match as_calendar(file) {
            _ if file.rows == 0 => plan.unplaced.push((file, "it has no rows")),
            Some(calendar) if plan.calendar.is_none() => plan.calendar = Some(calendar),
            _ if label(file).is_some()
                && file.find(words::OF_ACCOUNTS).is_none_or(|_| file.find(words::EDITION).is_some()) =>
            {
                labelled.push(file)
            }
            _ => records.push(file),
        }
    }
    let mut histories = Vec::new();
    for file in records.clone() {
        let is_table = |table: &&&File| {
            !std::ptr::eq(**table, file) && log_columns(table).is_none() && version_time(table).is_none()
        };
        let found = records.iter().filter(is_table).filter_map(|&table| Some((table, as_history(file, table)?)));
        let best = found.reduce(|best, other| if other.1.1 > best.1.1 { other } else { best });
        if best.is_some() || log_columns(file).is_some() {
            records.retain(|other| !std::ptr::eq(*other, file));
        }
        match best {
            Some((table, (history, _))) => histories.push((table, history)),
            None if log_columns(file).is_some() => {
                plan.unplaced.push((file, "it is a change log, and its ids are in no table here"))
            }
            None => {}
        }
    }
    place_tables(&mut plan, records, files);
    for (file, history) in histories {
        match plan.tables.iter_mut().find(|table| std::ptr::eq(table.file, file)) {
            Some(table) => table.histories.push(history),
            None => plan.unplaced.push((history.file, "it is the history of a file that has no place")),
        }
    }
    for table in plan.tables.iter_mut() {
        // A file of versions with no current table beside it is both.
        let own =
            version_time(table.file).zip(table.id).map(|(at, id)| History { file: table.file, id, at, field: None });
        table.histories.extend(own);
    }
    labelled.sort_by_key(|file| file.columns.len());
    labelled.into_iter().for_each(|file| place_labelled(&mut plan, file));
    plan
}

pub fn edition_column<'a>(plan: &Plan<'a>, file: &'a File) -> Option<&'a Column> {
    let calendar = plan.calendar.as_ref()?;
    let is_listed = |text: &&String| calendar.id.sample.iter().any(|id| id.eq_ignore_ascii_case(text));
    let lists = |column: &&Column| {
        let listed = column.sample.iter().filter(is_listed).count();
        let is_named = column.is_among(words::EDITION) || names::fold(&column.name) == names::fold(&calendar.id.name);
        listed > 0
            && ((is_named && !column.is_among(&["id", "name"]))
                || (listed * 2 >= column.sample.len() && column.sample[0].parse::<u8>().is_err()))
    };
    file.columns.iter().filter(lists).max_by_key(|column| column.is_among(words::EDITION))
}

/// Links each file of records to the accounts: directly, or through a table that already is.
fn place_tables<'a>(plan: &mut Plan<'a>, mut waiting: Vec<&'a File>, everything: &'a [File]) {
    let add = |plan: &mut Plan<'a>, file: &'a File, account: Link<'a>, is_root: bool| {
        let names_edition = |calendar: &Calendar| {
            file.parts.iter().all(|part| {
                calendar.id.sample.iter().any(|id| id.len() > 3 && names::fold(part).contains(&names::fold(id)))
            })
        };
        let by_source =
            plan.calendar.as_ref().filter(|calendar| names_edition(calendar)).map(|_| (SOURCE_COLUMN, None, None));
        let has_editions =
            |via: &&String| plan.tables.iter().any(|t| t.edition.is_some() && via.starts_with(&format!("{}.", t.name)));
        let by_parent = account.1.as_ref().filter(has_editions).map(|_| account.clone());
        let edition =
            edition_column(plan, file).map(|column| (column.name.as_str(), None, None)).or(by_source).or(by_parent);
        let id = record_id(file).filter(|id| is_root || id.name != account.0 || file.dated_copies.is_some());
        let name = table_name(file, is_root, &plan.tables);
        plan.tables.push(Table {
            name,
            file,
            id,
            account,
            edition: edition.filter(|_| !is_root),
            histories: Vec::new(),
        });
    };
    if let Some((file, id)) = root(&waiting, everything).and_then(|file| Some((file, record_id(file)?))) {
        add(plan, file, (&id.name, None, None), true);
        waiting.retain(|other| !std::ptr::eq(*other, file));
    }
    loop {
        let by_value =
            waiting.iter().enumerate().filter_map(|(index, file)| Some((index, link_to_account(plan, file)?)));
        let by_name = || {
            let link = |file: &'a File| {
                Some((file.find(words::ACCOUNT).filter(|c| !c.sample.is_empty())?.name.as_str(), None, None))
            };
            waiting.iter().enumerate().find_map(|(index, file)| Some((index, link(file)?)))
        };
        let Some((index, link)) = by_value.min_by_key(|(_, link)| link.1.is_some()).or_else(by_name) else { break };
        add(plan, waiting.remove(index), link, false);
    }
    plan.unplaced.extend(waiting.into_iter().map(|file| (file, "none of its columns names an account")));
}

pub fn link_to_account<'a>(plan: &Plan<'a>, file: &'a File) -> Option<Link<'a>> {
    let is_account = |column: &Column| column.is_among(words::ACCOUNT);
    let own = |table: &Table<'a>| {
        table.file.columns.iter().find(|column| column.name == table.account.0 && table.account.1.is_none())
    };
    let direct = plan.tables.first().and_then(own).and_then(|ids| links::best(file, &[ids], &is_account));
    let through = |table: &Table<'a>| -> Option<(Reference<'a>, Option<String>)> {
        let is_key = |column: &&Column| column.is_unique && own(table).is_none_or(|own| own.name != column.name);
        let reference = links::best(file, &table.file.columns.iter().filter(is_key).collect::<Vec<_>>(), &is_account)?;
        Some((reference, Some(format!("{}.{}", table.name, reference.to.name))))
    };
    let options = direct.map(|reference| (reference, None)).into_iter().chain(plan.tables.iter().filter_map(through));
    let score = |(reference, via): &(Reference, Option<String>)| {
        reference.overlap + f64::from(is_account(reference.from)) + f64::from(via.is_none()) / 4.0
    };
    let (reference, via) = options.reduce(|best, other| if score(&other) > score(&best) { other } else { best })?;
    Some((&reference.from.name, via, reference.split))
}

fn place_labelled<'a>(plan: &mut Plan<'a>, file: &'a File) {
    let by_name = || Some((file.find(words::ACCOUNT)?.name.as_str(), None, None));
    let Some(account) = link_to_account(plan, file).filter(|link| link.1.is_none()).or_else(by_name) else {
        return plan.unplaced.push((file, "it has outcomes, and none of its columns names an account"));
    };
    let labelled = Labelled { file, account, label: label(file), edition: edition_column(plan, file) };
    match plan.outcomes {
        None if file.columns.len() <= MOST_OUTCOME_COLUMNS => plan.outcomes = Some(labelled),
        _ => plan.training.push(labelled),
    }
}
