//! Writes a first `rules.toml`, with who writes each field where a log says so.

use std::collections::BTreeMap;

use super::draft::quoted;
use super::plan::{History, Plan, Shape, Table};
use super::words;
use crate::source::{Role, Source};
use crate::values::{Locale, names, text};

const HEADER: &str = "# Who writes each field, and when. `leakcheck answer` adds to this file, and so may you.\n";

pub fn writers(plan: &Plan) -> String {
    let of_table =
        |table: &Table| table.histories.iter().filter_map(|log| logged_writers(table, log)).collect::<String>();
    HEADER.to_string() + &plan.tables.iter().map(of_table).collect::<String>()
}

/// A rule for each logged field, naming who made most of its changes.
fn logged_writers(table: &Table, history: &History) -> Option<String> {
    let (Shape::Log(field), author) = (history.shape, history.file.find(words::LOG_AUTHOR)?) else { return None };
    let locale = Locale::default();
    let mut source = Source::open(&history.file.location, &locale).ok()?.sample();
    let slots = [field, author].map(|column| source.want_exactly(&column.name, Role::Text));
    let frame = source.read().ok()?;
    let mut counts: BTreeMap<&str, BTreeMap<&str, usize>> = BTreeMap::new();
    let changes = (0..frame.rows()).map(|row| slots.map(|slot| frame.text(slot).get(row)));
    for [field, author] in changes.filter(|pair| !pair[1].is_empty()) {
        *counts.entry(field).or_default().entry(author).or_default() += 1;
    }
    let header = table.file.header();
    let rule = |(field, by_author): (&str, BTreeMap<&str, usize>)| {
        let column = names::position(&header, field).or_else(|| names::position(&header, &format!("{field}Id")))?;
        let (most, others) = (by_author.iter().max_by_key(|(_, count)| **count)?.0, by_author.len() - 1);
        let writer =
            if others > 0 { format!("{most} and {}", text::counted(others, "other")) } else { most.to_string() };
        Some(format!(
            "\n[[field]]\nmatch = {}\nwriter = {}\n",
            quoted(&format!("{}.{}", table.name, header[column])),
            quoted(&writer)
        ))
    };
    Some(counts.into_iter().filter_map(rule).collect())
}
