//! Turns a table as read into records sorted by account and time.

use rayon::prelude::*;

use super::field::{Purpose, Timeline};
use super::history::History;
use super::lifetimes::Lifetimes;
use super::links::Links;
use super::load::{RawTable, in_order};
use super::merge::{self, Records};
use super::order::OPEN_FROM;
use super::table::HistorySource;
use super::{Calendar, Field, NO_EDITION, NONE, Table, UNLISTED_EDITION, group_by};
use crate::config::Config;
use crate::error::Result;
use crate::names::natural_order;
use crate::read::Slot;
use crate::report::{Input, Ledger, NoteKind};
use crate::table::{Dictionary, Values, key};
use crate::text;
use crate::time::{ALWAYS, Instant, NEVER};

pub fn table(
    config: &Config,
    mut raw: RawTable,
    links: Links,
    accounts: usize,
    calendar: &Calendar,
) -> Result<(Table, Ledger)> {
    let current = join_ids(&mut raw)?;
    let (name, lifetimes, mut ledger) = (raw.name, Lifetimes::of(&raw), Ledger::default());
    let (frame, slots) = (&raw.frame, &raw.slots);
    let edition_of =
        |code: &u32| links.editions.as_ref().and_then(|e| e.of(*code).first().copied()).unwrap_or(NO_EDITION);
    let editions: Vec<u32> =
        slots.links.edition.iter().flat_map(|&slot| &frame.text(slot).codes).map(edition_of).collect();
    let account_codes = &frame.text(slots.links.account).codes;
    let accounts_of = |row: u32| links.accounts.of(account_codes[row as usize]);
    let current_rows =
        (0..frame.rows() as u32).filter(|&row| current.as_ref().is_none_or(|current| current[row as usize]));
    let mut owned: Vec<(u32, u32)> = Vec::with_capacity(frame.rows());
    current_rows.clone().for_each(|row| owned.extend(accounts_of(row).iter().map(|&account| (account, row))));
    let (starts, mut rows) = group_by(accounts, owned.iter().copied());

    let mut input = Input::new(&format!("table {name}"), &frame.origin);
    input.leave_out("an earlier version of its record", frame.rows() - current_rows.clone().count());
    input.leave_out(
        "it names no account that is known",
        current_rows.count() - owned.chunk_by(|a, b| a.1 == b.1).count(),
    );
    drop(owned);
    ledger.inputs.push(input);
    ledger.inputs.extend(raw.histories.iter().map(|history| history.input(name)));
    let ties = sort_by_age(&mut rows, &starts, &raw, &lifetimes, &editions, calendar);
    if ties > 0 {
        let rows = text::counted(ties, "row");
        ledger.note(
            NoteKind::Assumed,
            format!("In {name}, {rows} tie in time with another of the same account; ties go by id, then value."),
        );
    }

    let created = by_record(&lifetimes.created, &rows);
    let modified = by_record(slots.modified.map_or(&[], |slot| frame.times(slot)), &rows);
    let mut of_row = vec![NONE; frame.rows()];
    rows.iter().enumerate().rev().for_each(|(record, &row)| of_row[row as usize] = record as u32);
    let fields = fields(config, &mut raw, &Records { rows: &rows, of_row, created: &created, modified: &modified })?;
    let (frame, slots) = (&raw.frame, &raw.slots);
    // With no id to say so, rows are the accounts' own if nearly every account has exactly one.
    let one_each = starts.windows(2).all(|span| span[1] - span[0] <= 1) && rows.len() * 10 >= accounts * 9;
    let mut table = Table {
        name: name.into(),
        origin: frame.origin.clone(),
        histories: raw.histories.iter().map(history_source).collect(),
        fields,
        filters: Vec::new(),
        rule: config.rules.find(&format!("{name}.*")).cloned(),
        append_only: raw.settings.append_only,
        own_rows: slots.id == Some(slots.links.account) || (one_each && editions.is_empty()),
        all_dated: created.len() == rows.len() && !created.contains(&NEVER),
        link_names: (frame.name(slots.links.account).into(), slots.links.edition.map(|slot| frame.name(slot).into())),
        versioned_from: lifetimes.versioned_from,
        ids: None,
        created,
        modified,
        deleted: by_record(&lifetimes.deleted, &rows),
        first_seen: by_record(&lifetimes.first_seen, &rows),
        editions: by_record(&editions, &rows),
        starts,
        rows,
    };
    table.filters = table.compile(&raw.settings.filter, &config.locale, &format!("tables.{name}.where"))?;
    note_oddities(&table, &raw, &mut ledger);
    table.ids = raw.slots.id.map(|slot| raw.frame.into_text(slot));
    Ok((table, ledger))
}

/// A column in the order of the records. One that the table lacks stays empty.
fn by_record<T: Copy>(column: &[T], rows: &[u32]) -> Vec<T> {
    if column.is_empty() { Vec::new() } else { crate::stats::pick(column, rows) }
}

fn history_source(history: &History) -> HistorySource {
    let mut snapshots = if history.settings.snapshots { history.times().to_vec() } else { Vec::new() };
    snapshots.sort_unstable();
    snapshots.dedup();
    HistorySource { origin: history.frame.origin.clone(), snapshots }
}

/// Sorts each account's rows, oldest first, and counts the ties. An undated row goes by its edition
/// or its first version, and never by its last edit, which later events decide.
fn sort_by_age(
    rows: &mut [u32],
    starts: &[u32],
    raw: &RawTable,
    lifetimes: &Lifetimes,
    editions: &[u32],
    calendar: &Calendar,
) -> usize {
    let edition = |row: u32| editions.get(row as usize).copied().unwrap_or(NO_EDITION);
    let age = |&row: &u32| {
        let known = |times: &[Instant]| times.get(row as usize).copied().filter(|&time| time != NEVER);
        let close = || calendar.get(edition(row)).map(|edition| edition.close);
        let first_version = || known(&lifetimes.first_seen).filter(|_| lifetimes.versioned_from != NEVER);
        (known(&lifetimes.created).or_else(close).or_else(first_version).unwrap_or(ALWAYS), row)
    };
    let id = |row: u32| raw.slots.id.map_or("".into(), |slot| key::canonical(raw.frame.text(slot).get(row as usize)));
    let mut aged: Vec<(Instant, u32)> = rows.iter().map(age).collect();
    let mut ties = 0;
    for span in starts.windows(2) {
        let own = &mut aged[span[0] as usize..span[1] as usize];
        own.sort_unstable_by(|a, b| {
            a.0.cmp(&b.0).then_with(|| natural_order(&id(a.1), &id(b.1)).then(edition(a.1).cmp(&edition(b.1))))
        });
        ties += own.windows(2).filter(|pair| pair[0].0 == pair[1].0).count();
    }
    rows.iter_mut().zip(aged).for_each(|(row, aged)| *row = aged.1);
    ties
}

fn fields(config: &Config, raw: &mut RawTable, records: &Records) -> Result<Vec<Field>> {
    let merge_all = |raw: &RawTable| {
        in_order((0..raw.slots.fields.len()).into_par_iter().map(|field| merge::field(raw, field, records)))
    };
    let mut merged = merge_all(raw)?;
    if merged.iter().any(|(_, timeline)| timeline.ties > 0) {
        let found: Vec<bool> = raw.histories.iter_mut().map(History::read_row_ids).collect::<Result<_>>()?;
        if found.contains(&true) {
            merged.clear();
            merged = merge_all(raw)?;
        }
    }
    let (frame, slots) = (&raw.frame, &raw.slots);
    let keys = [slots.id, Some(slots.links.account), slots.links.edition, slots.created];
    let field = |(&slot, (Values { kind, cells }, history)): (&Slot, (Values, Timeline))| {
        let name = frame.name(slot);
        let is_this = |other: &Option<Slot>| other.is_some_and(|other| frame.name(other) == name);
        let purpose = match () {
            () if frame.is_spacer(slot) || keys.iter().any(is_this) => Purpose::Key,
            () if is_this(&slots.modified) => Purpose::Stamp,
            () => Purpose::Data,
        };
        let rule = config.rules.find(&format!("{}.{name}", raw.name)).cloned();
        Field { name: name.into(), kind, purpose, today: cells, history, rule }
    };
    Ok(slots.fields.par_iter().zip(merged).map(field).collect())
}

/// Checks that ids are unique and joins the histories to them.
/// Where the file is a version table, gives which rows are each record's last.
fn join_ids(raw: &mut RawTable) -> Result<Option<Vec<bool>>> {
    let Some(slot) = raw.slots.id else { return Ok(None) };
    let frame = &raw.frame;
    let column = frame.keys(slot)?;
    let mut ids = Dictionary::default();
    let codes: Vec<u32> = column.texts.iter().map(|id| ids.intern(&key::canonical(id))).collect();
    let mut rows = vec![NONE; ids.len()];
    let span = raw
        .slots
        .versions
        .map(|(at, until)| move |row: usize| (frame.times(at)[row], until.map(|u| frame.times(u)[row])));
    for (row, &code) in column.codes.iter().enumerate() {
        let holder = &mut rows[codes[code as usize] as usize];
        match (*holder as usize, &span) {
            _ if code == 0 => return Err(frame.error(slot, row, "the id is blank", "fill it in, or remove the row")),
            (earlier, None) if *holder != NONE => {
                let problem = format!("the id `{}` is also on line {}", column.get(row), frame.origin.line(earlier));
                let fix = "keep one row for each record; if the rows are versions, name this same file as the table's history too";
                return Err(frame.error(slot, row, problem, fix));
            }
            (earlier, Some(span)) if *holder != NONE && span(earlier) > span(row) => {}
            _ => *holder = row as u32,
        }
    }
    let examples: Vec<&str> = column.texts.iter().skip(1).take(3).collect();
    in_order(raw.histories.par_iter_mut().map(|history| history.join(&ids, &rows, &examples)))?;
    Ok(span
        .map(|_| column.codes.iter().zip(0..).map(|(&code, row)| rows[codes[code as usize] as usize] == row).collect()))
}

fn note_oddities(table: &Table, raw: &RawTable, ledger: &mut Ledger) {
    let name = &table.name;
    let count = |test: &dyn Fn(usize) -> bool| (0..table.len()).filter(|&record| test(record)).count();
    let mut note = |number: usize, noun: &str, rest: String| {
        if number > 0 {
            ledger.note(NoteKind::Assumed, format!("In {name}, {}: {rest}", text::counted(number, noun)));
        }
    };
    if table.has_editions() {
        let unlisted = count(&|record| table.edition(record) == UNLISTED_EDITION);
        note(
            unlisted,
            "row",
            "the edition is not in the calendar, so unless dated 30 days before a cutoff it is taken for the renewal."
                .into(),
        );
    }
    if table.has_deletions() {
        note(count(&|record| table.deleted(record) != NEVER), "deleted record", "counted up to the last edit.".into());
    }
    if raw.slots.created.is_some() && !table.all_dated {
        note(
            count(&|record| table.created(record) == NEVER),
            "row",
            "no creation time, so never assumed to be early.".into(),
        );
    }
    for field in &table.fields {
        note(
            field.history.ties,
            "tie",
            format!("changes to {} at one time, ordered by `until`, then id, then value.", field.name),
        );
    }
    for history in &raw.histories {
        let Some(until) = history.until else { continue };
        let ends = history.frame.times(until);
        let file = &history.frame.origin.name;
        let reversed = ends.iter().zip(history.times()).filter(|(until, at)| until < at).count();
        note(reversed, "reversed interval", format!("the end in {file} comes before the start, and is ignored."));
        let mut open: Vec<u32> =
            (0..ends.len()).filter(|&row| ends[row] >= OPEN_FROM).map(|row| history.table_row(row)).collect();
        open.sort_unstable();
        let overlapping = open.chunk_by(|a, b| a == b).filter(|same| same.len() > 1 && same[0] != NONE).count();
        note(overlapping, "record", format!("more than one version in {file} is open; the latest start holds."));
    }
}
