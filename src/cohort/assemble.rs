//! Turns a table as read into records sorted by account and time.

use rayon::prelude::*;

use super::calendar::{Calendar, NO_EDITION, UNLISTED_EDITION};
use super::links::Links;
use crate::config::Config;
use crate::error::Result;
use crate::history::{
    Field, History, HistorySource, OPEN_FROM, Purpose, Records, Table, TableHistory, Timeline, merge_field,
};
use crate::source::{Input, Ledger, NoteKind, Slot};
use crate::values::names::natural_order;
use crate::values::{ALWAYS, Instant, NEVER, NONE, Values, group_by, in_order, key, pick, text};

pub fn table(
    config: &Config,
    mut raw: TableHistory,
    links: Links,
    accounts: usize,
    calendar: &Calendar,
) -> Result<(Table, Ledger)> {
    let (name, mut ledger) = (raw.export.name, Ledger::default());
    let (starts, mut members) = group_members(&raw, &links, accounts, &mut ledger);
    let ties = sort_by_age(&mut members, &starts, &raw, calendar);
    if ties > 0 {
        let rows = text::counted(ties, "row");
        ledger.note(
            NoteKind::Assumed,
            format!("In {name}, {rows} tie in time with another of the same account; ties go by id, then value."),
        );
    }
    let rows: Vec<u32> = members.iter().map(|member| member.row).collect();
    let editions: Vec<u32> = members.iter().filter(|_| links.editions.is_some()).map(|member| member.edition).collect();
    let intervals = || {
        members.iter().filter(|_| !raw.intervals.is_empty()).map(|member| raw.intervals.get(member.interval as usize))
    };
    let joined: Vec<Instant> = intervals().map(|interval| interval.map_or(ALWAYS, |interval| interval.from)).collect();
    let mut deleted = by_record(&raw.lifetimes.deleted, &rows);
    deleted.resize(deleted.len().max(joined.len()), NEVER);
    deleted
        .iter_mut()
        .zip(intervals())
        .for_each(|(end, interval)| *end = interval.map_or(*end, |interval| interval.until.min(*end)));
    drop(members);

    let created = by_record(&raw.lifetimes.created, &rows);
    let modified = by_record(raw.export.slots.modified.map_or(&[], |slot| raw.export.frame.times(slot)), &rows);
    let gone: Vec<bool> = by_record(&raw.status.gone, &rows).into_iter().map(|gone| gone != NEVER).collect();
    let mut of_row = vec![NONE; raw.export.frame.rows()];
    rows.iter().enumerate().rev().for_each(|(record, &row)| of_row[row as usize] = record as u32);
    let fields = fields(
        config,
        &mut raw,
        &Records { rows: &rows, of_row, created: &created, modified: &modified, gone: &gone },
    )?;
    let (frame, slots, lifetimes) = (&raw.export.frame, &raw.export.slots, &raw.lifetimes);
    // With no id to say so, rows are the accounts' own if nearly every account has exactly one.
    let one_each = starts.windows(2).all(|span| span[1] - span[0] <= 1) && rows.len() * 10 >= accounts * 9;
    let mut table = Table {
        name: name.into(),
        origin: frame.origin.clone(),
        histories: raw.export.histories.iter().map(history_source).collect(),
        fields,
        filters: Vec::new(),
        rule: config.rules.find(&format!("{name}.*")).cloned(),
        append_only: raw.export.settings.append_only,
        own_rows: slots.id == Some(slots.links.account) || (one_each && editions.is_empty()),
        all_dated: created.len() == rows.len() && !created.contains(&NEVER),
        link_names: (frame.name(slots.links.account).into(), slots.links.edition.map(|slot| frame.name(slot).into())),
        versioned_from: lifetimes.versioned_from,
        ids: None,
        created,
        modified,
        joined,
        deleted,
        first_seen: by_record(&lifetimes.first_seen, &rows),
        editions,
        starts,
        rows,
    };
    table.filters = table.compile(&raw.export.settings.filter, &config.locale, &format!("tables.{name}.where"))?;
    note_oddities(&table, &raw, &mut ledger);
    table.ids = raw.export.slots.id.map(|slot| raw.export.frame.into_text(slot));
    Ok((table, ledger))
}

/// A column in the order of the records. One that the table lacks stays empty.
fn by_record<T: Copy>(column: &[T], rows: &[u32]) -> Vec<T> {
    if column.is_empty() { Vec::new() } else { pick(column, rows) }
}

fn history_source(history: &History) -> HistorySource {
    let mut snapshots = if history.settings.snapshots { history.times().to_vec() } else { Vec::new() };
    snapshots.sort_unstable();
    snapshots.dedup();
    HistorySource { origin: history.frame.origin.clone(), snapshots }
}

/// A row as one account's record.
#[derive(Clone, Copy)]
struct Member {
    row: u32,
    edition: u32,
    /// [`NONE`] if the row never moved.
    interval: u32,
}

/// Groups rows by account, and accounts for those that have none.
fn group_members(raw: &TableHistory, links: &Links, accounts: usize, ledger: &mut Ledger) -> (Vec<u32>, Vec<Member>) {
    let (frame, slots) = (&raw.export.frame, &raw.export.slots);
    let codes = [Some(slots.links.account), slots.links.edition]
        .map(|slot| slot.map_or(&[][..], |slot| &frame.text(slot).codes));
    let mut owned: Vec<(u32, Member)> = Vec::with_capacity(frame.rows());
    let mut add = |row: u32, [account, edition]: [u32; 2], interval: u32| {
        let edition =
            links.editions.as_ref().and_then(|editions| editions.of(edition).first().copied()).unwrap_or(NO_EDITION);
        owned.extend(links.accounts.of(account).iter().map(|&account| (account, Member { row, edition, interval })));
    };
    let mut intervals = raw.intervals.iter().zip(0..).peekable();
    let mut current = 0;
    for row in (0..frame.rows() as u32).filter(|&row| raw.status.current.get(row as usize) != Some(&false)) {
        current += 1;
        if intervals.peek().is_none_or(|(interval, _)| interval.row != row) {
            add(row, codes.map(|codes| codes.get(row as usize).copied().unwrap_or(0)), NONE);
        }
        while let Some((interval, number)) = intervals.next_if(|(interval, _)| interval.row == row) {
            add(row, interval.codes, number);
        }
    }
    let mut input = Input::new(&format!("table {}", raw.export.name), &frame.origin);
    input.rows -= raw.status.gone.iter().filter(|&&gone| gone != NEVER).count();
    input.leave_out("an earlier version of its record", frame.rows() - current);
    input.leave_out("it names no account that is known", current - owned.chunk_by(|a, b| a.1.row == b.1.row).count());
    ledger.inputs.push(input);
    ledger.inputs.extend(raw.export.histories.iter().map(|history| history.input(raw.export.name)));
    group_by(accounts, owned.iter().copied())
}

/// Sorts each account's records, oldest first, and counts the ties. An undated one goes by its edition
/// or its first version, and never by its last edit, which later events decide.
fn sort_by_age(members: &mut [Member], starts: &[u32], raw: &TableHistory, calendar: &Calendar) -> usize {
    let lifetimes = &raw.lifetimes;
    let age = |&member: &Member| {
        let known = |times: &[Instant]| times.get(member.row as usize).copied().filter(|&time| time != NEVER);
        let close = || calendar.get(member.edition).map(|edition| edition.close);
        let first_version = || known(&lifetimes.first_seen).filter(|_| lifetimes.versioned_from != NEVER);
        (known(&lifetimes.created).or_else(close).or_else(first_version).unwrap_or(ALWAYS), member)
    };
    let id = |member: Member| {
        raw.export
            .slots
            .id
            .map_or("".into(), |slot| key::canonical(raw.export.frame.text(slot).get(member.row as usize)))
    };
    let mut aged: Vec<(Instant, Member)> = members.iter().map(age).collect();
    let mut ties = 0;
    for span in starts.windows(2) {
        let own = &mut aged[span[0] as usize..span[1] as usize];
        own.sort_unstable_by(|a, b| {
            a.0.cmp(&b.0).then_with(|| natural_order(&id(a.1), &id(b.1)).then(a.1.edition.cmp(&b.1.edition)))
        });
        ties += own.windows(2).filter(|pair| pair[0].0 == pair[1].0 && pair[0].1.row != pair[1].1.row).count();
    }
    members.iter_mut().zip(aged).for_each(|(member, aged)| *member = aged.1);
    ties
}

fn fields(config: &Config, raw: &mut TableHistory, records: &Records) -> Result<Vec<Field>> {
    let merge_all = |raw: &TableHistory| {
        in_order(
            (0..raw.export.slots.fields.len() - raw.export.slots.links_only)
                .into_par_iter()
                .map(|field| merge_field(&raw.export, field, records)),
        )
    };
    let mut merged = merge_all(raw)?;
    if merged.iter().any(|(_, timeline)| timeline.ties > 0) {
        let found: Vec<bool> = raw.export.histories.iter_mut().map(History::read_row_ids).collect::<Result<_>>()?;
        if found.contains(&true) {
            merged.clear();
            merged = merge_all(raw)?;
        }
    }
    let (frame, slots) = (&raw.export.frame, &raw.export.slots);
    let keys = [slots.id, Some(slots.links.account), slots.links.edition, slots.created];
    let field = |(&slot, (Values { kind, cells }, history)): (&Slot, (Values, Timeline))| {
        let name = frame.name(slot);
        let is_this = |other: &Option<Slot>| other.is_some_and(|other| frame.name(other) == name);
        let purpose = if frame.is_spacer(slot) || keys.iter().any(is_this) {
            Purpose::Key
        } else if is_this(&slots.modified) {
            Purpose::Stamp
        } else {
            Purpose::Data
        };
        let rule = config.rules.find(&format!("{}.{name}", raw.export.name)).cloned();
        Field { name: name.into(), kind, purpose, today: cells, history, rule }
    };
    Ok(slots.fields.par_iter().zip(merged).map(field).collect())
}

fn note_oddities(table: &Table, raw: &TableHistory, ledger: &mut Ledger) {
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
    let deleted = raw.lifetimes.deleted.iter().filter(|&&time| time != NEVER).count();
    note(deleted, "deleted record", "counted for as long as the exports show that it was there.".into());
    let moved = raw.intervals.chunk_by(|a, b| a.row == b.row).count();
    note(moved, "record", "moved to another account or edition, and counted where it was at the time.".into());
    if raw.export.slots.created.is_some() && !table.all_dated {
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
    for history in &raw.export.histories {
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
