//! Turns a table as read into records sorted by account and time.

use rayon::prelude::*;

use super::calendar::{Calendar, NO_EDITION};
use super::links::Links;
use super::lookup::{Target, Targets};
use super::oddities::note_oddities;
use crate::config::Config;
use crate::error::Result;
use crate::history::{
    Ending, ExportEnd, Field, History, HistorySource, LinkInterval, Purpose, Records, RowTimes, Table, TableHistory,
    Timeline, WrittenTable, merge_field, merge_other_field,
};
use crate::source::{Input, Ledger, NoteKind, Slot};
use crate::values::names::natural_order;
use crate::values::{
    ALWAYS, Cell, Instant, Kind, NEVER, NONE, Values, group_by, in_order, is_date_only, key, pick, text,
};

/// With no id to say so, rows are the accounts' own if none has two and this share of them have one.
const OWN_ROW_SHARE: f64 = 0.9;

pub fn table(
    config: &Config,
    mut raw: TableHistory,
    links: Links,
    accounts: usize,
    calendar: &Calendar,
    end: ExportEnd,
) -> Result<(Table, Ledger)> {
    let (name, mut ledger) = (raw.export.name, Ledger::default());
    let Grouped { starts, mut members, spans } = group_members(&raw, &links, accounts, &mut ledger);
    let ties = sort_by_age(&mut members, &starts[..=accounts], &raw, calendar);
    let linked = starts[accounts] as usize;
    if ties > 0 {
        let rows = text::counted(ties, "row");
        ledger.note(
            NoteKind::Assumed,
            format!("In {name}, {rows} tie in time with another of the same account; ties go by id, then value."),
        );
    }
    let rows: Vec<u32> = members.iter().map(|member| member.row).collect();
    let editions: Vec<u32> = members.iter().filter(|_| links.editions.is_some()).map(|member| member.edition).collect();
    let span = |member: &Member| spans.get(member.span as usize).copied().unwrap_or((ALWAYS, NEVER));
    let mut endings = by_record(&raw.lifetimes.endings, &rows);
    let mut joined = Vec::new();
    if !spans.is_empty() {
        joined = members.iter().map(|member| span(member).0).collect();
        endings.resize(rows.len(), Ending::Alive);
        for (ending, (_, until)) in endings.iter_mut().zip(members.iter().map(span)) {
            if until < ending.instant().unwrap_or(NEVER) {
                *ending = Ending::At(until);
            }
        }
    }
    drop(members);

    let created = by_record(&raw.lifetimes.created, &rows);
    let modified = by_record(raw.export.slots.modified.map_or(&[], |slot| raw.export.frame.times(slot)), &rows);
    let gone: Vec<bool> = by_record(&raw.status.gone, &rows).into_iter().map(|gone| gone != Ending::Alive).collect();
    let mut of_row = vec![NONE; raw.export.frame.rows()];
    rows.iter().enumerate().rev().for_each(|(record, &row)| of_row[row as usize] = record as u32);
    let (fields, other_fields) = fields(
        config,
        &mut raw,
        &Records { rows: &rows, of_row, created: &created, modified: &modified, gone: &gone },
    )?;
    let (frame, slots, lifetimes) = (&raw.export.frame, &raw.export.slots, &raw.lifetimes);

    let one_each = starts[..=accounts].windows(2).all(|span| span[1] - span[0] <= 1)
        && linked as f64 >= OWN_ROW_SHARE * accounts as f64;
    let mut table = Table {
        name: name.into(),
        origin: frame.origin.clone(),
        histories: raw.export.histories.iter().map(history_source).collect(),
        fields,
        filters: Vec::new(),
        rule: config.rules.find(&format!("{name}.*")).cloned(),
        append_only: raw.export.settings.append_only == Some(true),
        own_rows: slots.id == Some(slots.links.account) || (one_each && editions.is_empty()),
        all_dated: created.len() == rows.len() && !created[..linked].contains(&NEVER),
        exported_by: ALWAYS,
        modified_misses_writes: raw.export.modified_misses_writes(),
        link_names: (frame.name(slots.links.account).into(), slots.links.edition.map(|slot| frame.name(slot).into())),
        versioned_from: lifetimes.versioned_from,
        ids: None,
        times: RowTimes::default(),
        written: other_fields.map(|fields| WrittenTable::new(&raw, fields)),
        created,
        modified,
        joined,
        endings,
        first_seen: by_record(&lifetimes.first_seen, &rows),
        editions,
        starts,
        rows,
    };
    table.filters = table.compile(&raw.export.settings.filter, &config.locale, &format!("tables.{name}.where"))?;
    let (zone, rule) = (&config.locale.zone, |slot| config.rules.find(&format!("{name}.{}", frame.name(slot))));
    let unread = |&slot: &Slot| {
        let times = pick(&frame.text_as_times(slot).ok()?, &table.rows);
        let kind = if times.iter().all(|&time| time == NEVER || is_date_only(time)) { Kind::Date } else { Kind::Time };
        let today =
            times.into_iter().map(|time| if time == NEVER { Cell::BLANK } else { kind.cell_at(time, zone) }).collect();
        let (name, rule, history) = (frame.name(slot).into(), rule(slot).cloned(), Timeline::default());
        Some(Field {
            name,
            kind,
            purpose: Purpose::Data,
            today,
            history,
            rule,
            is_amount: None,
            time_kind: None,
            times: Vec::new(),
        })
    };
    let unread = slots.unread_times.iter().filter_map(unread).collect();
    table.weigh_times(unread, end, zone);
    if let Some(created) = slots.created {
        table.weigh_periods(frame.name(created), rule(created).and_then(|rule| rule.stated_phase()), zone);
    }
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
    /// The position of the writes that it lies between, or [`NONE`] if the row never moved.
    span: u32,
}

struct Grouped {
    /// One group for each account, and a last one for the rows of none.
    starts: Vec<u32>,
    members: Vec<Member>,
    spans: Vec<(Instant, Instant)>,
}

/// Groups rows by account, and accounts for those that have none.
fn group_members(raw: &TableHistory, links: &Links, accounts: usize, ledger: &mut Ledger) -> Grouped {
    let (frame, slots) = (&raw.export.frame, &raw.export.slots);
    let codes = [Some(slots.links.account), slots.links.edition]
        .map(|slot| slot.map_or(&[][..], |slot| &frame.text(slot).codes));
    let mut owned: Vec<(u32, Member)> = Vec::with_capacity(frame.rows());
    let mut spans = Vec::new();
    // Nearly every row has one account and edition for life, and these are small enough to stay in the cache.
    let sole_accounts = links.accounts.sole();
    let sole_editions = links.editions.as_ref().map_or(vec![Some(NO_EDITION)], Targets::sole);
    let mut add = |LinkInterval { row, from, until, codes: [account, edition] }| {
        let sole = sole_accounts[account as usize].zip(sole_editions[edition as usize]);
        if let Some((account, edition)) = sole.filter(|_| (from, until) == (ALWAYS, NEVER)) {
            owned.push((account, Member { row, edition, span: NONE }));
            return true;
        }
        let before = owned.len();
        let editions = links.editions.as_ref().map_or(&[][..], |editions| editions.of(edition));
        // Of several editions in one cell, the first counts.
        let editions = if editions.iter().all(|edition| edition.until == NEVER) {
            &editions[..editions.len().min(1)]
        } else {
            editions
        };
        let editions = if editions.is_empty() { &[Target::always(NO_EDITION)][..] } else { editions };
        for edition in editions.iter().filter_map(|edition| edition.within(from, until)) {
            let owners = links.accounts.of(account);
            let nobody = owners.is_empty().then_some(Target::always(accounts as u32));
            for owner in owners.iter().chain(&nobody).filter_map(|owner| owner.within(edition.from, edition.until)) {
                let span = if owner == Target::always(owner.to) { NONE } else { spans.len() as u32 };
                spans.extend((span != NONE).then_some((owner.from, owner.until)));
                owned.push((owner.to, Member { row, edition: edition.to, span }));
            }
        }
        owned[before..].iter().any(|(owner, _)| *owner as usize != accounts)
    };
    let mut intervals = raw.intervals.iter().peekable();
    let (mut current, mut linked) = (0, 0);
    for row in (0..frame.rows() as u32).filter(|&row| raw.status.current.get(row as usize) != Some(&false)) {
        let codes = codes.map(|codes| codes.get(row as usize).copied().unwrap_or(0));
        let is_unmoved = intervals.peek().is_none_or(|interval| interval.row != row);
        let mut is_linked = is_unmoved && add(LinkInterval { row, from: ALWAYS, until: NEVER, codes });
        while let Some(&interval) = intervals.next_if(|interval| interval.row == row) {
            is_linked |= add(interval);
        }
        (current, linked) = (current + 1, linked + usize::from(is_linked));
    }
    let mut input = Input::new(&format!("table {}", raw.export.name), &frame.origin);
    input.rows -= raw.status.gone.iter().filter(|&&gone| gone != Ending::Alive).count();
    input.leave_out("an earlier version of its record", frame.rows() - current);
    input.leave_out("it names no account that is known", current - linked);
    ledger.inputs.push(input);
    ledger.inputs.extend(raw.export.histories.iter().map(|history| history.input(raw.export.name)));
    let (starts, members) = group_by(accounts + 1, owned.iter().copied());
    Grouped { starts, members, spans }
}

/// Sorts each account's records, oldest first, and counts the ties. An undated one goes by its edition
/// or its first version, and never by its last edit, which later events decide.
fn sort_by_age(members: &mut [Member], starts: &[u32], raw: &TableHistory, calendar: &Calendar) -> usize {
    let lifetimes = &raw.lifetimes;
    let has_versions =
        raw.export.histories.iter().any(|history| history.settings.field.is_none() && !history.settings.snapshots);
    let age = |&member: &Member| {
        let known = |times: &[Instant]| times.get(member.row as usize).copied().filter(|&time| time != NEVER);
        let close = || calendar.get(member.edition).map(|edition| edition.close);
        let first_version = || known(&lifetimes.first_seen).filter(|_| has_versions);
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

type Merged = (Values, Timeline);

/// The fields that features read, and then any others that are loaded, each by its name.
fn merge_all(raw: &TableHistory, records: &Records) -> Result<Vec<(String, Merged)>> {
    let (export, slots) = (&raw.export, &raw.export.slots);
    let feature =
        |field: usize| Ok((export.frame.name(slots.fields[field]).into(), merge_field(export, field, records)?));
    let other = |(name, field): &(String, Option<usize>)| {
        let merged = field.map(|field| merge_other_field(export, field, records)).transpose()?.flatten();
        let unread =
            || (Values { kind: Kind::Number, cells: vec![Cell::BLANK; records.rows.len()] }, Timeline::default());
        Ok((name.clone(), merged.unwrap_or_else(unread)))
    };
    let others = slots.others.as_deref().unwrap_or_default();
    in_order((0..slots.features).into_par_iter().map(feature).chain(others.par_iter().map(other)))
}

/// The fields that features read and, for rewinding, the others.
fn fields(config: &Config, raw: &mut TableHistory, records: &Records) -> Result<(Vec<Field>, Option<Vec<Field>>)> {
    let mut merged = merge_all(raw, records)?;
    if merged.iter().any(|(_, (_, timeline))| timeline.ties > 0) {
        let found: Vec<bool> = raw.export.histories.iter_mut().map(History::read_row_ids).collect::<Result<_>>()?;
        if found.contains(&true) {
            merged.clear();
            merged = merge_all(raw, records)?;
        }
    }
    let (frame, slots) = (&raw.export.frame, &raw.export.slots);
    let keys = [slots.id, Some(slots.links.account), slots.links.edition, slots.created];
    let spacers: Vec<&str> =
        slots.fields.iter().filter(|&&slot| frame.is_spacer(slot)).map(|&slot| frame.name(slot)).collect();
    let field = |(name, (Values { kind, cells }, history)): (String, Merged)| {
        let is_this = |other: &Option<Slot>| other.is_some_and(|other| frame.name(other) == name);
        let purpose = if spacers.contains(&name.as_str()) || keys.iter().any(is_this) {
            Purpose::Key
        } else if is_this(&slots.modified) {
            Purpose::Stamp
        } else {
            Purpose::Data
        };
        let rule = config.rules.find(&format!("{}.{name}", raw.export.name)).cloned();
        let is_amount = raw.export.settings.is_amount(&name);
        Field { name, kind, purpose, today: cells, history, rule, is_amount, time_kind: None, times: Vec::new() }
    };
    let mut fields: Vec<Field> = merged.into_par_iter().map(field).collect();
    let others = fields.split_off(slots.features);
    Ok((fields, slots.others.is_some().then_some(others)))
}
