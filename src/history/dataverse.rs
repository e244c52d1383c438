//! The Dataverse audit log: a row for each save, whose JSON has logical names and codes where exports have labels.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde_json::Value;

use super::unfolded::{Entry, Layout, UNKNOWN_VALUE, Unfolded};
use crate::config::{Config, HistorySettings, Scalar};
use crate::error::Result;
use crate::source::{Note, NoteKind, Role, Source, TextColumn};
use crate::values::{Decimal, Instant, Stamp, boolean, formatted_number, key, names, plain_number, text};

pub const ATTRIBUTES: &str = "changedAttributes";
/// The log cuts a value at about 5,000 characters.
const CUT_LENGTH: usize = 4900;
/// The actions that say that auditing was stopped, or the log deleted.
const STOPS: [&str; 4] = ["108", "109", "110", "111"];
/// The standard labels that the logical name does not spell, folded.
const LABELS: &[(&str, &[&str])] = &[
    ("statecode", &["status"]),
    ("statuscode", &["statusreason"]),
    ("customertypecode", &["relationshiptype"]),
    ("name", &["accountname", "topic"]),
    ("revenue", &["annualrevenue"]),
    ("telephone1", &["mainphone"]),
    ("websiteurl", &["website"]),
    ("emailaddress1", &["email"]),
    ("address1_country", &["address1countryregion"]),
    ("accountcategorycode", &["category"]),
    ("customerid", &["potentialcustomer"]),
    ("parentaccountid", &["parentaccount", "account"]),
    ("estimatedvalue", &["estrevenue"]),
    ("estimatedclosedate", &["estclosedate"]),
    ("actualvalue", &["actualrevenue"]),
    ("closeprobability", &["probability"]),
    ("stepname", &["pipelinephase"]),
    ("opportunityratingcode", &["rating"]),
];
/// `statecode` from 0, for opportunities and for most other tables. Its codes cannot be customised.
const STATES: [&[&str]; 2] = [&["Open", "Won", "Lost"], &["Active", "Inactive"]];

/// The column of `header` that a logical name such as `new_healthscore` or `industrycode` stands for.
pub fn column_for(header: &[impl AsRef<str>], logical: &str) -> Option<usize> {
    let own = logical.split_once('_').map_or(logical, |(_publisher, rest)| rest);
    let standard = LABELS.iter().filter(|entry| entry.0 == logical).flat_map(|entry| entry.1.iter().copied());
    let bare = ["code", "id"].into_iter().filter_map(|ending| own.strip_suffix(ending));
    // `statuscode` is not the column `Status`.
    let guesses = [own].into_iter().chain(bare).filter(|_| LABELS.iter().all(|entry| entry.0 != logical));
    let lookup = format!("_{logical}_value");
    let mut spellings = [logical].into_iter().chain(standard).chain(guesses);
    names::position(header, &lookup).or_else(|| spellings.find_map(|name| names::position(header, name)))
}

pub fn attributes(json: &str) -> Vec<Value> {
    match serde_json::from_str::<Value>(json).ok().and_then(|mut json| json.get_mut(ATTRIBUTES).map(Value::take)) {
        Some(Value::Array(attributes)) => attributes,
        _ => Vec::new(),
    }
}

fn text_of(attribute: &Value, key: &str) -> String {
    match &attribute[key] {
        Value::Null => String::new(),
        Value::String(text) if text.len() > CUT_LENGTH && text.ends_with(['…', '.']) => UNKNOWN_VALUE.into(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// The id in a lookup such as `systemuser,3f2a…`.
fn lookup_id(value: &str) -> Option<&str> {
    value.split_once(',').map(|parts| parts.1).filter(|id| id.split('-').map(str::len).eq([8, 4, 4, 4, 12]))
}

fn is_code(value: &str) -> bool {
    lookup_id(value).is_some() || boolean(value).is_some() || value.split(',').all(|code| code.parse::<i64>().is_ok())
}

pub fn unfold(
    config: &Config,
    table: &str,
    mut source: Source,
    settings: &HistorySettings,
    changes: &str,
) -> Result<Unfolded> {
    let setting = |name: &str| format!("tables.{table}.history.{name}");
    let id = source.want(&settings.id, Role::Text, &setting("id"))?;
    let at = source.want(&settings.at, Role::Text, &setting("at"))?;
    let time = source.want(&settings.at, Role::Time, &setting("at"))?;
    let changes = source.want(changes, Role::Text, &setting("changes"))?;
    let action = source.want("action", Role::Text, "").ok();
    let frame = source.read()?;
    let times = frame.full_times(time)?;

    let own = &config.settings.tables[table];
    let mut source = Source::open(&config.locate(&own.file, &own.sheet), config.locale_in(own.timezone))?;
    let header = source.names().to_vec();
    let own_id = source.want(own.id.as_deref().unwrap_or_default(), Role::Text, &format!("tables.{table}.id"))?;

    let (mut entries, mut by_name) = (Vec::new(), BTreeMap::<String, Vec<usize>>::new());
    let mut stated = Vec::new();
    for row in 0..frame.rows() {
        let saved = attributes(frame.text(changes).get(row));
        if saved.is_empty() {
            let event =
                Entry { row, at, field: "no changed attributes".into(), old: String::new(), new: String::new() };
            entries.push((event, Vec::new()));
        }
        for attribute in saved {
            let [field, old, new] = ["logicalName", "oldValue", "newValue"].map(|key| text_of(&attribute, key));
            for (code, label) in [(&old, text_of(&attribute, "oldName")), (&new, text_of(&attribute, "newName"))] {
                stated.extend((!label.is_empty()).then(|| (entries.len(), code.clone(), label)));
            }
            by_name.entry(field.clone()).or_default().push(entries.len());
            entries.push((Entry { row, at, field, old, new }, vec![attribute.to_string()]));
        }
    }
    let mut settings = settings.clone();
    let is_hole = |row: &usize| {
        let json = frame.text(changes).get(*row);
        action.is_some_and(|slot| STOPS.contains(&frame.text(slot).get(*row)))
            || (json.starts_with('{') && serde_json::from_str::<Value>(json).is_err())
    };
    let mut notes = Vec::new();
    if let Some(hole) = (0..frame.rows()).filter(is_hole).map(|row| times[row]).max() {
        let (zone, next) =
            (&config.locale.zone, times.iter().copied().filter(|&time| time > hole).min().unwrap_or(hole));
        let stated = settings.since.as_ref().map(|since| config.time(&since.0, &setting("since"))).transpose()?;
        settings.since = Some(Scalar(zone.show_write(stated.unwrap_or(next).max(next))));
        let text = format!(
            "What {} logs before {}, as auditing was stopped or a row is damaged there.",
            settings.file,
            zone.show_write(next)
        );
        notes.push(Note { kind: NoteKind::NotChecked, text });
    }
    let mut columns = Vec::new();
    for (logical, places) in &by_name {
        let renamed = settings.rename.get(logical).map(|label| names::position(&header, label));
        let Some(column) = renamed.unwrap_or_else(|| column_for(&header, logical)) else { continue };
        settings.rename.insert(logical.clone(), header[column].clone());
        columns.push((logical, places, source.want_exactly(&header[column], Role::Text)));
    }
    let today = source.read()?;
    let rows: HashMap<_, usize> =
        (0..today.rows()).map(|row| (key::canonical(today.text(own_id).get(row)), row)).collect();
    for (logical, places, column) in columns {
        let record = |entry: &Entry| rows.get(&key::canonical(frame.text(id).get(entry.row))).copied();
        let mut last: HashMap<usize, (Instant, &str)> = HashMap::new();
        for (entry, _) in places.iter().map(|&place| &entries[place]) {
            let write = (times[entry.row], entry.new.as_str());
            record(entry).into_iter().for_each(|row| {
                last.entry(row).and_modify(|last| *last = write.max(*last)).or_insert(write);
            });
        }
        let column = today.text(column);
        let mut labels = learn(last.into_iter().map(|(row, (_, code))| (code, column.get(row))));
        if logical == "statecode" {
            let states = STATES.iter().find(|states| column.texts.iter().skip(1).all(|label| states.contains(&label)));
            labels.extend(
                (0..)
                    .zip(states.copied().unwrap_or_default())
                    .map(|(code, state)| (format!("{code}"), state.to_string())),
            );
        }
        let is_own = |place: usize| entries[place].0.field == *logical && record(&entries[place].0).is_some();
        labels.extend(stated.iter().filter(|named| is_own(named.0)).map(|named| (named.1.clone(), named.2.clone())));
        labels.extend(
            settings.codes.get(logical).into_iter().flatten().map(|(code, label)| (code.clone(), label.clone())),
        );
        let translate = translator(column, labels);
        let mut unlabelled = BTreeSet::new();
        for &place in places {
            let (is_own, entry) = (record(&entries[place].0).is_some(), &mut entries[place].0);
            for value in [&mut entry.old, &mut entry.new] {
                let code = std::mem::replace(value, translate(value));
                if is_own && *value == UNKNOWN_VALUE && *value != code {
                    unlabelled.insert(format!("`{code}`"));
                }
            }
        }
        if !unlabelled.is_empty() {
            let codes = text::list(&Vec::from_iter(unlabelled), 6);
            let text = format!(
                "The values of {table}.{logical} that the log gives as {codes}, since no record holds them today. Give their labels under `codes`."
            );
            notes.push(Note { kind: NoteKind::LeftOut, text });
        }
    }
    let layout = Layout::Attributes(frame.name(changes).into());
    let mut unfolded = Unfolded::new(&settings, (&frame, id), entries, layout)?;
    unfolded.packing.notes = notes;
    Ok(unfolded)
}

/// A record's last logged code means its exported label. Where records disagree, two in three must agree.
fn learn<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> HashMap<String, String> {
    let mut votes: HashMap<&str, HashMap<&str, usize>> = HashMap::new();
    for (code, label) in pairs.filter(|(code, label)| is_code(code) && !label.is_empty()) {
        *votes.entry(code).or_default().entry(label).or_default() += 1;
    }
    let winner = |(code, labels): (&str, HashMap<&str, usize>)| {
        let all: usize = labels.values().sum();
        labels.into_iter().find(|(_, votes)| votes * 3 >= all * 2).map(|(label, _)| (code.into(), label.into()))
    };
    votes.into_iter().filter_map(winner).collect()
}

/// Spells a logged value as `column` does. A code with no label is unknown: as a level of its own, it would mark
/// out the records that were edited later.
fn translator(column: &TextColumn, labels: HashMap<String, String>) -> impl Fn(&str) -> String {
    let texts = || column.texts.iter().skip(1);
    let is_typed = |text: &str| plain_number(text).is_some() || is_amount(text) || Stamp::parse(text).is_some();
    let holds_labels = !texts().all(is_typed);
    let holds_flags = texts().all(|text| boolean(text).is_some());
    let ids: HashSet<String> = texts().map(|text| key::canonical(text).into()).collect();
    let holds_ids = texts().any(|text| text.split('-').count() == 5 && text.len() >= 36);
    move |value: &str| match lookup_id(value) {
        Some(id) if holds_ids => id.into(),
        _ if !holds_labels || !is_code(value) || ids.contains(value) => value.into(),
        _ if holds_flags && boolean(value).is_some() => value.into(),
        _ => labels.get(value).map_or(UNKNOWN_VALUE, String::as_str).into(),
    }
}

fn is_amount(text: &str) -> bool {
    [Decimal::Point, Decimal::Comma].into_iter().any(|decimal| formatted_number(text, decimal).is_some())
}
