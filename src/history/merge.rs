//! Gathers one field from its table and every history, and types all its values together.

use super::coverage::Coverage;
use super::excerpt::Excerpt;
use super::export::Export;
use super::field::{Change, Timeline, is_contradicted};
use super::file::History;
use super::order::{Contradictions, Sorter};
use crate::cancel::checkpoint;
use crate::error::Result;
use crate::values::{Cell, Instant, Kind, NEVER, NONE, Values, as_levels, group_mapped, names, pick};

/// The latest stretch in which the histories of a field leave no hole: its start, and how it ends.
fn unbroken_coverage(excerpts: &[Excerpt], field: usize) -> (Instant, Coverage) {
    let spans = excerpts.iter().map(|excerpt| (excerpt.complete_from(field), excerpt.history.coverage));
    let mut spans: Vec<(Instant, Coverage)> = spans.filter(|span| span.0 != NEVER).collect();
    spans.sort_by_key(|span| std::cmp::Reverse(span.1.newest));
    let extend = |later: (Instant, Coverage), (from, coverage): (Instant, Coverage)| {
        (if coverage.reaches(later.0) { from.min(later.0) } else { later.0 }, later.1)
    };
    spans.into_iter().reduce(extend).unwrap_or((NEVER, Coverage::EMPTY))
}

/// The one kind that all sources of a field can be read as, if it is not text.
fn common_kind(sources: &[Option<Values>]) -> Option<Kind> {
    let is_flag = |values: &Values| values.cells.iter().filter_map(|cell| cell.value()).all(|v| v == 0.0 || v == 1.0);
    let sources: Vec<&Values> = sources.iter().map(Option::as_ref).collect::<Option<_>>()?;
    let filled: Vec<&Values> = sources.into_iter().filter(|v| v.cells.iter().any(|cell| !cell.is_blank())).collect();
    let all = |test: fn(&Kind) -> bool| filled.iter().all(|values| test(&values.kind));
    if all(|kind| matches!(kind, Kind::Number)) {
        Some(Kind::Number)
    } else if all(|kind| matches!(kind, Kind::Date)) {
        Some(Kind::Date)
    } else if all(Kind::is_temporal) {
        Some(Kind::Time)
    } else {
        filled.iter().all(|values| is_flag(values)).then_some(Kind::Boolean)
    }
}

/// Which row of the table each record is, and the other way round.
pub struct Records<'a> {
    pub rows: &'a [u32],
    /// For each row, its first record, or [`NONE`]. A row that accounts share has a record for each.
    pub of_row: Vec<u32>,
    pub created: &'a [Instant],
    pub modified: &'a [Instant],
    /// Whether each record is missing from the export, and so has no value today. Empty if none is.
    pub gone: &'a [bool],
}

/// A field's exported value for each record, and its timeline.
pub fn merge_field(export: &Export, field: usize, records: &Records) -> Result<(Values, Timeline)> {
    merge(export, field, records, false)
}

/// [`merge_field`] for a column that no feature reads. `None` if no history speaks of it, as it can then only
/// stay or be unknown.
pub fn merge_other_field(export: &Export, field: usize, records: &Records) -> Result<Option<(Values, Timeline)>> {
    let is_tracked = |history: &History| history.tracked.as_ref().is_some_and(|tracked| tracked[field]);
    if !export.histories.iter().any(|history| history.speaks_of(field) || is_tracked(history)) {
        return Ok(None);
    }
    let name = names::fold(export.frame.name(export.slots.fields[field]));
    let merged = merge_field(export, field, records);
    // A column may be ignored just because its values cannot be read.
    let is_ignored = export.settings.ignore.iter().any(|ignored| names::fold(ignored) == name);
    if merged.is_err() && is_ignored { merge(export, field, records, true) } else { merged }.map(Some)
}

/// A row of a history.
#[derive(Clone, Copy)]
struct Entry {
    row: u32,
    excerpt: u16,
    has_namesakes: bool,
}

/// Each row of the excerpts, with each record that it may speak of.
fn entries(excerpts: &[Excerpt], records: &Records) -> Vec<(u32, Entry)> {
    let mut entries = Vec::with_capacity(excerpts.iter().map(|excerpt| excerpt.rows.len()).sum());
    for (Excerpt { history, rows, .. }, excerpt) in excerpts.iter().zip(0..=u16::MAX) {
        let first = entries.len();
        let entry = |&row: &u32| (history.table_row(row as usize), Entry { row, excerpt, has_namesakes: false });
        entries.extend(rows.iter().map(entry));
        for place in (first..entries.len()).take_while(|_| !history.namesakes.is_empty()) {
            if let Some(namesakes) = history.namesakes.get(&entries[place].0) {
                entries[place].1.has_namesakes = true;
                let entry = entries[place].1;
                entries.extend(namesakes.iter().map(|&row| (row, entry)));
            }
        }
    }
    entries.iter_mut().for_each(|entry| entry.0 = records.of_row[entry.0 as usize]);
    entries.retain(|entry| entry.0 != NONE);
    entries
}

fn merge(export: &Export, field: usize, records: &Records, as_text: bool) -> Result<(Values, Timeline)> {
    checkpoint()?;
    let slot = export.slots.fields[field];
    if export.histories.is_empty() {
        return Ok((export.frame.values(slot)?.pick(records.rows), Timeline::default()));
    }
    let column = export.frame.text(slot);
    let today: Vec<&str> = column.texts.iter().collect();
    let excerpts: Vec<Excerpt> = (0..)
        .zip(&export.histories)
        .filter_map(|(source, history)| Excerpt::new(history, source, field, &today))
        .collect();

    let mut typed = vec![if as_text { None } else { export.frame.interpret_own(slot, &today)? }];
    for excerpt in &excerpts {
        let place = excerpt.new.first().copied().unwrap_or(excerpt.history.id);
        typed.push(match typed[0] {
            Some(_) => excerpt.history.frame.interpret(place, &excerpt.texts, |i| excerpt.witnesses[i] as usize)?,
            None => None,
        });
    }
    let texts = || std::iter::once(&today).chain(excerpts.iter().map(|excerpt| &excerpt.texts));
    let all = match common_kind(&typed) {
        Some(kind) => Values { kind, cells: typed.into_iter().flatten().flat_map(|values| values.cells).collect() },
        None => as_levels(&texts().flatten().copied().collect::<Vec<_>>()),
    };
    let mut rest = all.cells.as_slice();
    let cells: Vec<&[Cell]> = texts().map(|texts| rest.split_off(..texts.len()).unwrap_or_default()).collect();

    let values = all.pick(&pick(&column.codes, records.rows));
    let entries = entries(&excerpts, records);
    let (complete_from, coverage) = unbroken_coverage(&excerpts, field);
    let stated_from = excerpts.iter().filter_map(|excerpt| excerpt.history.since).find(|&since| since == complete_from);
    let mut timeline = Timeline { complete_from, stated_from, coverage, ..Timeline::default() };
    if !entries.is_empty() {
        let change = |Entry { row, excerpt, has_namesakes }| {
            let change = excerpts[usize::from(excerpt)].change(row, cells[usize::from(excerpt) + 1]);
            // Any of them may have been the one that changed.
            if has_namesakes { Change { old: Cell::UNKNOWN, new: Cell::UNKNOWN, ..change } } else { change }
        };
        let (starts, mut changes) = group_mapped(records.rows.len(), entries.iter().copied(), change);
        drop(entries);
        let mut sorter =
            Sorter { histories: &export.histories, complete_from, contradictions: Contradictions::default() };
        timeline.changes.reserve_exact(changes.len());
        timeline.starts.reserve_exact(starts.len());
        timeline.starts.push(0);
        let is_shared = records.rows.len() > records.of_row.iter().filter(|&&first| first != NONE).count();
        for (record, &row) in records.rows.iter().enumerate() {
            let first = if is_shared { records.of_row[row as usize] as usize } else { record };
            let today = if records.gone.get(record) == Some(&true) { Cell::UNKNOWN } else { values.cells[record] };
            let own = (today, records.created.get(record).copied(), records.modified.get(record).copied());
            sorter.append(&mut changes[starts[first] as usize..starts[first + 1] as usize], own, &mut timeline);
            timeline.starts.push(timeline.changes.len() as u32);
        }
        let with_entries = timeline.starts.windows(2).filter(|span| span[0] < span[1]).count();
        timeline.misses_writes = is_contradicted(sorter.contradictions.missed_writes, with_entries);
        timeline.outruns_modified = is_contradicted(sorter.contradictions.unstamped_writes, with_entries);
    }
    Ok((values, timeline))
}
