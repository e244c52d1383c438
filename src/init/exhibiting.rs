//! Which table shows who exhibited, and which of its rows count.

use super::plan::{Plan, Table};
use super::survey::{Column, File};
use super::words;
use crate::values::names;

/// A column and the values that it must hold, or must not.
pub struct Condition<'a> {
    pub column: &'a Column,
    pub values: Vec<&'a str>,
    pub negated: bool,
}

fn values_with(column: &Column, test: impl Fn(&[String]) -> bool) -> Vec<&str> {
    column.sample.iter().map(String::as_str).filter(|value| test(&names::words(value))).collect()
}

/// Whether the words of a stage say that its deal was won.
pub fn is_won(words: &[String]) -> bool {
    words.iter().any(|word| words::WON.contains(&word.as_str())) && !words.iter().any(|word| word == "not")
}

/// The deals that were won.
pub fn won(file: &File) -> Option<Condition<'_>> {
    let stages = words::STAGE.iter().filter_map(|word| file.find(std::slice::from_ref(word)));
    let conditions = stages.map(|column| Condition { column, values: values_with(column, is_won), negated: false });
    let flag = || Some(Condition { column: file.find(words::WON_FLAG)?, values: vec!["true"], negated: false });
    conditions.into_iter().find(|condition| !condition.values.is_empty()).or_else(flag)
}

/// The stands that were not given up.
pub fn not_cancelled(file: &File) -> Option<Condition<'_>> {
    let column = file.find(words::STATUS)?;
    let is_off = |words: &[String]| {
        words.first().is_some_and(|word| words::CANCELLED.iter().any(|start| word.starts_with(start)))
    };
    Some(Condition { column, values: values_with(column, is_off), negated: true })
        .filter(|condition| !condition.values.is_empty())
}

/// A floor plan is the surest evidence, then won deals, then any list of exhibitors. Deals that cannot be told won
/// from lost are none.
pub fn source<'p, 'a>(plan: &'p Plan<'a>) -> Option<(&'p Table<'a>, Option<Condition<'a>>)> {
    let ranked = plan.tables.iter().filter_map(|table| {
        let file = table.file;
        let has_editions = table.edition.is_some() || file.edition().is_some() || file.parts.len() > 1;
        let is_list = plan.tables.len() == 1
            || [table.account.0, &file.location.file].iter().any(|name| name.to_lowercase().contains("exhibitor"));
        let (rank, condition) = match file.find(words::OF_OPPORTUNITIES) {
            Some(_) => (1, Some(won(file).filter(|_| has_editions)?)),
            None if file.find(words::OF_FLOOR_PLANS).is_some() => (0, not_cancelled(file)),
            None if has_editions && is_list => (2, not_cancelled(file)),
            None => return None,
        };
        Some(((table.edition.is_none(), rank), table, condition))
    });
    ranked.min_by_key(|ranked| ranked.0).map(|(_, table, condition)| (table, condition))
}
