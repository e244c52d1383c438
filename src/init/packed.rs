//! Recognises histories with several changes in a row: HubSpot's wide export, and the Dataverse audit log.

use super::survey::{Column, File};
use crate::history::{ATTRIBUTES, attributes, column_for, revision_width};
use crate::values::{names, text};

/// The first revision's columns in a wide history.
#[derive(Clone, Copy)]
pub struct Revision<'a> {
    pub at: &'a Column,
    pub value: &'a Column,
}

/// Words in the header of a revision's time, and of its other columns that are not its value.
const TIME_WORDS: [&str; 4] = ["change", "updat", "modif", "timestamp"];
const SOURCE_WORDS: [&str; 5] = ["changesource", "sourcetype", "sourceid", "changedby", "updatedby"];

/// The column of JSON in an audit log.
pub fn changes(file: &File) -> Option<&Column> {
    file.columns.iter().find(|column| column.sample.iter().any(|text| text.contains(ATTRIBUTES)))
}

/// The share of an audit log's fields that are columns of `table`.
pub fn share_known(changes: &Column, table: &File) -> f64 {
    let logged: Vec<_> = changes.sample.iter().flat_map(|json| attributes(json)).collect();
    let header = table.header();
    let is_known = |name: &&str| column_for(&header, name).is_some();
    text::share(
        logged.iter().filter_map(|change| change["logicalName"].as_str()).filter(is_known).count(),
        logged.len(),
    )
}

pub fn first_revision(file: &File) -> Option<Revision<'_>> {
    let has = |column: &Column, words: &[&str]| words.iter().any(|word| names::fold(&column.name).contains(word));
    let is_repeated = |width: usize| {
        let letters = |column: &Column| column.name.chars().filter(|c| c.is_alphabetic()).collect::<String>();
        let last = &file.columns[file.columns.len() - width..];
        // The id, and perhaps a name, come before the first revision.
        let start = (1..=width).find(|start| (file.columns.len() - start).is_multiple_of(width))?;
        let first = file.columns.get(start..start + width).filter(|_| start + width < file.columns.len())?;
        let first = match first.iter().any(|column| column.is_time) {
            true => first,
            false => file.columns.get(start + width..start + 2 * width)?,
        };
        let repeats = first.iter().zip(last).any(|(a, b)| a.is_time && (b.is_time || letters(a) == letters(b)));
        repeats.then_some(first)
    };
    // A property that never changed has one revision, which only its words give away.
    let only = || Some(&file.columns[file.columns.iter().position(|column| has(column, &["currentvalue"]))?..]);
    let group = revision_width(&file.header())
        .filter(|&width| width < file.columns.len())
        .and_then(is_repeated)
        .or_else(only)?;
    let times = group.iter().filter(|column| column.is_time);
    let at = times.rev().max_by_key(|column| has(column, &TIME_WORDS))?;
    let others = group.iter().filter(|column| column.name != at.name);
    let value = others.rev().max_by_key(|column| (has(column, &["value"]), !has(column, &SOURCE_WORDS)))?;
    Some(Revision { at, value })
}

/// The column of `table` that a wide history is of: the one named in its header or its file's name, or else the
/// only one that holds its values.
pub fn property<'a>(file: &File, revision: Revision, table: &'a File) -> Option<&'a Column> {
    let named_in = |text: &str| {
        let text = names::fold(text).replace("currentvalue", "");
        let is_named = |column: &&Column| {
            Some(names::fold(&column.name)).is_some_and(|name| name.len() > 2 && text.contains(&name))
        };
        table.columns.iter().filter(is_named).max_by_key(|column| column.name.len())
    };
    let values = &revision.value.sample;
    let holds_them =
        |column: &&Column| values.iter().filter(|value| column.sample.contains(value)).count() * 10 > values.len() * 9;
    let holders: Vec<&Column> = table.columns.iter().filter(holds_them).collect();
    named_in(&revision.value.name)
        .or_else(|| named_in(&file.parts[0]))
        .or(holders.first().copied().filter(|_| holders.len() == 1))
}
