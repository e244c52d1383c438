//! Decides what each file is, by its header and its keys, and never by its name.

use super::histories::{as_history, as_shared_log, is_log, logged_records, record_id, version_time};
use super::links::{self, Reference};
use super::plan::{Calendar, History, Labelled, Link, Plan, Shape, Table};
use super::survey::{Column, File};
use super::{packed, words};
use crate::cohort::{edition_named_in, edition_within};
use crate::source::SOURCE_COLUMN;
use crate::values::{Stamp, names};

/// Outcomes have few columns; with more, the file is a training table.
const MOST_OUTCOME_COLUMNS: usize = 7;

fn label(file: &File) -> Option<&Column> {
    file.find(words::CHURNED).or(file.find(words::RENEWED)).filter(|label| label.sample.len() <= 4)
}

/// Whether a file has one label for each account and cutoff. Accounts and subscriptions may carry a churn flag too.
fn is_labelled(file: &File) -> bool {
    let is_timed = file.find(words::EDITION).or(file.find_time(words::CUTOFF)).is_some();
    let account = file.find(words::ACCOUNT);
    let is_own_id = |column: &Column| {
        column.is_unique
            && names::words(&column.name).last().is_some_and(|word| word == "id")
            && account.is_some_and(|account| account.name != column.name && column.names.is_none())
    };
    let is_records = file.find(words::OF_ACCOUNTS).is_some()
        || file.columns.iter().any(|column| is_own_id(column) && !column.is_among(&["id"]));
    label(file).is_some()
        && (file.find(words::EDITION).is_some()
            || (!is_records
                && (is_timed
                    || account
                        .is_none_or(|account| account.is_unique || file.columns.iter().any(|column| column.is_time)))))
}

fn as_calendar(file: &File) -> Option<Calendar<'_>> {
    let is_records = [words::ACCOUNT, words::COMPANY_NAME, words::OF_OPPORTUNITIES, words::OF_FLOOR_PLANS]
        .iter()
        .any(|words| file.find(words).is_some());
    let is_campaigns = file.find(words::EDITION).is_none()
        && (file.find(words::OF_CAMPAIGNS).is_some()
            || file.find(&["id"]).is_some_and(|id| id.sample.iter().all(|id| id.starts_with("701") && id.len() >= 15)));
    let named = file.find(words::EDITION).or(file.find(&["id", "name", "code"]));
    let id = named
        .or(file.columns.first())
        .filter(|id| !is_records && !is_campaigns && id.sample.len() == file.rows.min(200))?;
    Some(Calendar { file, id, close: file.find_time(words::CLOSE)? })
}

/// Of the files that could be the calendar, the one whose ids the others use, or else that calls them editions.
fn best_calendar(files: &[File]) -> Option<Calendar<'_>> {
    let score = |calendar: &Calendar| {
        let others = files.iter().filter(|file| !std::ptr::eq(*file, calendar.file));
        let named = others.flat_map(|file| {
            file.find(words::EDITION).into_iter().flat_map(|column| &column.sample).chain(&file.parts)
        });
        (
            named.into_iter().any(|name| edition_named_in(&calendar.id.sample, name).is_some()),
            calendar.id.is_among(words::EDITION),
        )
    };
    files.iter().filter(|file| file.rows > 0).filter_map(as_calendar).rev().max_by_key(score)
}

fn table_name(file: &File, is_root: bool, taken: &[Table]) -> String {
    let stem = names::words(&file.parts[0])
        .into_iter()
        .filter(|word| !word.contains(|c: char| c.is_ascii_digit()))
        .filter(|word| {
            !["hubspot", "crm", "export", "exports", "all", "report", "extract", "sheet"].contains(&word.as_str())
        })
        .collect::<Vec<_>>()
        .join("_");
    let known = if is_root {
        Some("account")
    } else if file.find(words::OF_OPPORTUNITIES).is_some() {
        Some("opportunity")
    } else {
        file.find(words::OF_FLOOR_PLANS).map(|_| "floor_plan")
    };
    // A file whose name says nothing is named for its records, as `Case ID` gives `case`.
    let of_id =
        record_id(file).map(|id| names::words(&id.name)).filter(|words| words.len() == 2 && words[0] != "record");
    let by_content = match file.find(words::OF_ACTIVITIES) {
        Some(_) => Some("activity".into()),
        None if file.parts.len() > 1 && file.find(words::COMPANY_NAME).is_some() => Some("exhibitors".into()),
        None => of_id.map(|words| words[0].clone()).filter(|word| word.is_ascii()),
    };
    let stem: String = stem.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '_').collect();
    let names = known
        .map(String::from)
        .into_iter()
        .chain([stem.clone()])
        .chain(by_content)
        .chain((2..).map(|number| format!("table_{number}")));
    names.into_iter().find(|name| !name.is_empty() && taken.iter().all(|table| table.name != *name)).unwrap_or(stem)
}

/// The file whose rows are the accounts themselves, if there is one.
fn root<'a>(records: &[&'a File], everything: &'a [File]) -> Option<&'a File> {
    let score = |file: &&'a File| {
        let id = record_id(file)?;
        let has_parent = file
            .find(words::ACCOUNT)
            .is_some_and(|account| !account.is_unique && account.name != id.name && !account.sample.is_empty());
        let is_listing = file.parts.len() > 1 && id.names.is_some();
        let is_other = has_parent
            || is_listing
            || file.find(words::OF_ACTIVITIES).is_some()
            || file.find(words::OF_OPPORTUNITIES).is_some()
            || file.find(words::OF_FLOOR_PLANS).is_some();
        let looks_right = file.find(words::OF_ACCOUNTS).is_some()
            || id.sample.iter().all(|id| id.starts_with("001") && id.len() >= 15);
        let others = everything.iter().filter(|other| !std::ptr::eq(*other, *file));
        let references: f64 =
            others.filter_map(|other| links::best(other, &[id], &|_| false)).map(|reference| reference.overlap).sum();
        let is_alone = records.len() == 1 && file.find(words::COMPANY_NAME).is_none_or(|name| name.names_records);
        let is_plausible = looks_right || references > 0.0 || id.is_among(words::ACCOUNT) || is_alone;
        (!is_other && is_plausible).then_some((references + 3.0 * f64::from(looks_right), *file))
    };
    records
        .iter()
        .filter_map(score)
        .reduce(|best, other| if other.0 > best.0 { other } else { best })
        .map(|best| best.1)
}

pub fn recognise<'a>(files: &'a [File], train: Option<&'a File>) -> Plan<'a> {
    let mut plan = Plan { calendar: best_calendar(files), ..Plan::default() };
    let (mut records, mut labelled) = (Vec::new(), Vec::new());
    for file in
        files.iter().filter(|file| plan.calendar.as_ref().is_none_or(|calendar| !std::ptr::eq(calendar.file, *file)))
    {
        match file.rows {
            0 => plan.unplaced.push((file, "it has no rows")),
            _ if is_labelled(file) => labelled.push(file),
            _ => records.push(file),
        }
    }
    let mut histories = Vec::new();
    for file in records.clone() {
        let is_table = |table: &&File| !std::ptr::eq(*table, file) && !is_log(table) && version_time(table).is_none();
        let tables = || records.iter().copied().filter(is_table);
        let mut found: Vec<_> = tables().filter_map(|table| Some((table, as_shared_log(file, table)?))).collect();
        if found.is_empty() {
            let fits = tables().filter_map(|table| Some((table, as_history(file, table)?)));
            let best = fits.reduce(|best, other| if other.1.1 > best.1.1 { other } else { best });
            found.extend(best.map(|(table, (history, _))| (table, history)));
        }
        // A table may end in numbered columns and be no history, which shows when no other table has its records.
        let is_wide = packed::first_revision(file).is_some();
        let is_of_a_table =
            tables().any(|table| logged_records(file, table).is_some_and(|found| found.0.from.is_among(&["recordid"])));
        let why = match found.is_empty() {
            true if is_wide && is_of_a_table => {
                Some("it is the history of a property that is not a column of its table")
            }
            true if is_log(file) && !is_wide => {
                Some("it is a change log, and no table here has both its records and an id")
            }
            _ => None,
        };
        if !found.is_empty() || why.is_some() {
            records.retain(|other| !std::ptr::eq(*other, file));
        }
        plan.unplaced.extend(why.map(|why| (file, why)));
        histories.extend(found);
    }
    place_tables(&mut plan, records, files, train);
    for (file, history) in histories {
        match plan.tables.iter_mut().find(|table| std::ptr::eq(table.file, file)) {
            Some(table) => table.histories.push(history),
            None => plan.unplaced.push((history.file, "it is the history of a file that has no place")),
        }
    }
    for table in plan.tables.iter_mut() {
        // A file of versions with no current table beside it is both.
        let own = version_time(table.file).zip(table.id).map(|(at, id)| History {
            file: table.file,
            id,
            at,
            shape: Shape::Versions,
            by: None,
        });
        table.histories.extend(own);
    }
    labelled.sort_by_key(|file| file.columns.len());
    labelled.into_iter().for_each(|file| place_labelled(&mut plan, file));
    plan
}

pub fn edition_column<'a>(plan: &Plan<'a>, file: &'a File) -> Option<&'a Column> {
    let calendar = plan.calendar.as_ref()?;
    let is_listed = |text: &&String| calendar.id.sample.iter().any(|id| id.eq_ignore_ascii_case(text));
    let is_year = |text: &String| text.len() == 4 && edition_named_in(&calendar.id.sample, text).is_some();
    let by_year = [words::EDITION, &["year"]]
        .into_iter()
        .filter_map(|words| file.find(words))
        .find(|column| column.sample.iter().any(is_year));
    let lists = |column: &&Column| {
        let listed = column.sample.iter().filter(is_listed).count();
        let is_named = column.is_among(words::EDITION) || names::fold(&column.name) == names::fold(&calendar.id.name);
        listed > 0
            && ((is_named && !column.is_among(&["id", "name"]))
                || (listed * 2 >= column.sample.len() && column.sample[0].parse::<u8>().is_err()))
    };
    file.columns.iter().filter(lists).max_by_key(|column| column.is_among(words::EDITION)).or(by_year)
}

/// A column of titles, most of which name an edition, as in `Acme - Expo 2025`.
fn titles_with_editions<'a>(plan: &Plan<'a>, file: &'a File) -> Option<&'a Column> {
    const TITLES: [&str; 6] = ["name", "title", "topic", "show", "event", "edition"];
    let ids = &plan.calendar.as_ref()?.id.sample;
    let names_editions = |column: &&Column| {
        column.sample.iter().filter(|title| edition_within(ids, title).is_some()).count() * 2 > column.sample.len()
    };
    let is_title =
        |column: &&Column| names::words(&column.name).last().is_some_and(|word| TITLES.contains(&word.as_str()));
    file.columns.iter().filter(is_title).find(names_editions)
}

/// Links each file of records to the accounts: directly, or through a table that already is.
fn place_tables<'a>(plan: &mut Plan<'a>, mut waiting: Vec<&'a File>, everything: &'a [File], train: Option<&'a File>) {
    let add = |plan: &mut Plan<'a>, file: &'a File, account: Link<'a>, is_root: bool| {
        let names_edition = |calendar: &Calendar| {
            let ids = &calendar.id.sample;
            // A sheet may be older than the calendar, and the date of an export is no edition.
            let names_one = |part: &&String| edition_named_in(ids, part).is_some_and(|found| ids[found].len() > 3);
            file.parts.iter().filter(names_one).count() * 2 > file.parts.len()
                && file.dated_copies.is_none()
                && Stamp::find_in(&file.parts[0]).is_none()
        };
        let by_source =
            plan.calendar.as_ref().filter(|calendar| names_edition(calendar)).map(|_| (SOURCE_COLUMN, None, None));
        let has_editions =
            |via: &&String| plan.tables.iter().any(|t| t.edition.is_some() && via.starts_with(&format!("{}.", t.name)));
        let by_parent = account.1.as_ref().filter(has_editions).map(|_| account.clone());
        let edition =
            edition_column(plan, file).map(|column| (column.name.as_str(), None, None)).or(by_source).or(by_parent);
        let titled = titles_with_editions(plan, file).filter(|_| edition.is_none());
        let edition = edition.or(titled.map(|column| (column.name.as_str(), None, None)));
        let id = record_id(file).filter(|id| is_root || id.name != account.0 || file.dated_copies.is_some());
        let name = table_name(file, is_root, &plan.tables);
        plan.tables.push(Table {
            name,
            file,
            id,
            account,
            edition: edition.filter(|_| !is_root),
            is_edition_within: titled.is_some(),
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
            // With accounts known, names that match none of them would only make up new ones.
            let is_new = |file: &File| plan.tables.is_empty() || file.find(words::ACCOUNT).is_some();
            waiting
                .iter()
                .enumerate()
                .filter(|entry| is_new(entry.1))
                .find_map(|(index, file)| Some((index, named_account(file)?)))
        };
        // Whatever it is called, the key that the files and the training table share names the accounts.
        let by_shared_key = || {
            let shared = |(index, &file): (usize, &&'a File)| {
                let others =
                    train.into_iter().chain(waiting.iter().copied().filter(|other| !std::ptr::eq(*other, file)));
                let keys =
                    Vec::from_iter(others.flat_map(|other| &other.columns).filter(|own| own.is_named_like_a_key()));
                let found =
                    links::best(file, &keys, &|own| !own.is_unique).filter(|found| found.from.is_named_like_a_key())?;
                Some((index, (found.from.name.as_str(), None, None)))
            };
            waiting.iter().enumerate().filter(|_| plan.tables.is_empty()).find_map(shared)
        };
        let Some((index, link)) =
            by_value.min_by_key(|(_, link)| link.1.is_some()).or_else(by_name).or_else(by_shared_key)
        else {
            break;
        };
        add(plan, waiting.remove(index), link, false);
    }
    let why = |file: &File| match named_account(file) {
        Some(_) => "too few of its company names are those of the accounts",
        None if as_calendar(file).is_some() => "it could be a calendar, and another file fits better",
        None => "no column of it holds the ids or names of the accounts, or the keys of another table",
    };
    plan.unplaced.extend(waiting.into_iter().map(|file| (file, why(file))));
}

/// The column whose header says that it names accounts.
pub fn named_account(file: &File) -> Option<Link<'_>> {
    let columns = [words::ACCOUNT, words::COMPANY_NAME].into_iter().filter_map(|words| file.find(words));
    columns.into_iter().find(|column| !column.sample.is_empty()).map(|column| (column.name.as_str(), None, None))
}

pub fn link_to_account<'a>(plan: &Plan<'a>, file: &'a File) -> Option<Link<'a>> {
    let is_account = |column: &Column| column.is_among(words::ACCOUNT) || column.is_among(words::COMPANY_NAME);
    let own = |table: &Table<'a>| {
        table.file.columns.iter().find(|column| column.name == table.account.0 && table.account.1.is_none())
    };
    let direct = plan.tables.first().and_then(own).and_then(|ids| links::best(file, &[ids], &is_account));
    let through = |table: &Table<'a>| -> Option<(Reference<'a>, Option<String>)> {
        let is_key = |column: &&Column| {
            let names_accounts = column.names_records && table.id.is_some_and(|id| id.name == table.account.0);
            names_accounts || (column.is_unique && own(table).is_none_or(|own| own.name != column.name))
        };
        let reference = links::best(file, &table.file.columns.iter().filter(is_key).collect::<Vec<_>>(), &is_account)?;
        Some((reference, Some(format!("{}.{}", table.name, reference.to.name))))
    };
    // Names go by way of the table of accounts, so that one which is not in it is noticed.
    let direct = direct
        .filter(|direct| !direct.to.names_records || plan.tables[0].id.is_none_or(|id| id.name != direct.to.name));
    let options = direct.map(|reference| (reference, None)).into_iter().chain(plan.tables.iter().filter_map(through));
    let score = |(reference, via): &(Reference, Option<String>)| {
        reference.overlap + f64::from(is_account(reference.from)) + f64::from(via.is_none()) / 4.0
            - f64::from(reference.to.names.is_some()) / 8.0
    };
    let (reference, via) = options.reduce(|best, other| if score(&other) > score(&best) { other } else { best })?;
    Some((&reference.from.name, via, reference.split))
}

fn place_labelled<'a>(plan: &mut Plan<'a>, file: &'a File) {
    let link = link_to_account(plan, file);
    let is_outcomes = plan.outcomes.is_none() && file.columns.len() <= MOST_OUTCOME_COLUMNS;
    let is_usable = |link: &Link| {
        link.1.is_none()
            || !is_outcomes
            || link.1 == plan.tables.first().map(|table| format!("{}.{}", table.name, table.account.0))
    };
    let by_header = || named_account(file).filter(|_| link.is_none());
    let Some(account) = link.clone().filter(is_usable).or_else(by_header) else {
        return plan.unplaced.push((file, "it has outcomes, and no column with the accounts' own ids"));
    };
    let labelled = Labelled { file, account, label: label(file), edition: edition_column(plan, file) };
    if is_outcomes { plan.outcomes = Some(labelled) } else { plan.training.push(labelled) }
}
