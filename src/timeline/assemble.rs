//! Turns a table as read into records sorted by account and time.

use rayon::prelude::*;

use super::field::Purpose;
use super::history::{Meaning, Shape};
use super::links::Links;
use super::load::{RawTable, in_order};
use super::order::OPEN_FROM;
use super::table::HistorySource;
use super::{Calendar, Field, NO_EDITION, NONE, Table, UNLISTED_EDITION, group_by, merge};
use crate::config::Config;
use crate::error::Result;
use crate::names::natural_order;
use crate::read::Slot;
use crate::report::{Input, Ledger, NoteKind};
use crate::table::{Dictionary, boolean, key};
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
    let mut ledger = Ledger::default();
    let times = Times::of(&raw);
    let mut fields = merge_fields(&raw, &times.created)?;
    if fields.iter().any(|(_, timeline)| timeline.ties > 0) {
        let found: Vec<bool> = raw.histories.iter_mut().map(|history| history.read_row_ids()).collect::<Result<_>>()?;
        if found.contains(&true) {
            fields.clear();
            fields = merge_fields(&raw, &times.created)?;
        }
    }

    let RawTable { name, settings, frame, slots, histories } = &raw;
    let is_current = |row: &u32| current.as_ref().is_none_or(|current| current[*row as usize]);
    let account_codes = &frame.text(slots.links.account).codes;
    let accounts_of = |row: u32| links.accounts.of(account_codes[row as usize]);
    let current_rows = (0..frame.rows() as u32).filter(is_current);
    let (starts, mut rows) = group_by(
        accounts,
        current_rows.clone().flat_map(|row| accounts_of(row).iter().map(move |&account| (account, row))),
    );
    let edition_of = |row: u32| match (&links.editions, slots.links.edition) {
        (Some(editions), Some(slot)) => {
            editions.of(frame.text(slot).codes[row as usize]).first().copied().unwrap_or(NO_EDITION)
        }
        _ => NO_EDITION,
    };
    let ids = slots.id.map(|slot| frame.text(slot));
    let age = |row: u32| {
        let close = calendar.get(edition_of(row)).map(|edition| edition.close);
        let known = |times: &[Instant]| times.get(row as usize).copied().filter(|&time| time != NEVER);
        let first_version = known(&times.first_seen).filter(|_| times.versioned_from != NEVER);
        known(&times.created).or(close).or(first_version).unwrap_or(ALWAYS)
    };
    let id = |row: u32| ids.map_or("".into(), |ids| key::canonical(ids.get(row as usize)));
    let mut ties = 0;
    let mut aged: Vec<(Instant, u32)> = Vec::new();
    for span in starts.windows(2).filter(|span| span[1] - span[0] > 1) {
        let rows = &mut rows[span[0] as usize..span[1] as usize];
        aged.clear();
        aged.extend(rows.iter().map(|&row| (age(row), row)));
        aged.sort_unstable_by(|a, b| {
            a.0.cmp(&b.0)
                .then_with(|| natural_order(&id(a.1), &id(b.1)))
                .then_with(|| edition_of(a.1).cmp(&edition_of(b.1)))
        });
        ties += aged.windows(2).filter(|pair| pair[0].0 == pair[1].0).count();
        rows.iter_mut().zip(&aged).for_each(|(row, aged)| *row = aged.1);
    }

    let mut input = Input::new(&format!("table {name}"), &frame.origin);
    input.leave_out("an earlier version of its record", frame.rows() - current_rows.clone().count());
    input.leave_out(
        "it names no account that is known",
        current_rows.filter(|&row| accounts_of(row).is_empty()).count(),
    );
    ledger.inputs.push(input);
    ledger.inputs.extend(histories.iter().map(|history| history.input(name)));
    if ties > 0 {
        let rows = text::counted(ties, "row");
        ledger.note(
            NoteKind::Assumed,
            format!("In {name}, {rows} tie in time with another of the same account; ties go by id, then value."),
        );
    }

    let by_record =
        |times: &[Instant]| rows.iter().filter_map(|&row| times.get(row as usize).copied()).collect::<Vec<_>>();
    let created = by_record(&times.created);
    let is_named = |slot: Option<Slot>, column: &str| slot.is_some_and(|slot| frame.name(slot) == column);
    let keys = [slots.id, Some(slots.links.account), slots.links.edition, slots.created];
    let field = |(&slot, (values, history)): (&Slot, (crate::table::Values, _))| {
        let column = frame.name(slot);
        let purpose = match () {
            () if frame.is_spacer(slot) || keys.iter().any(|&key| is_named(key, column)) => Purpose::Key,
            () if is_named(slots.modified, column) => Purpose::Stamp,
            () => Purpose::Data,
        };
        let rule = config.rules.find(&format!("{name}.{column}")).cloned();
        Field { name: column.into(), today: values.pick(&rows).cells, kind: values.kind, purpose, history, rule }
    };
    let one_each = starts.windows(2).all(|span| span[1] - span[0] <= 1);
    // With no id to say so, rows are the accounts' own if nearly every account has exactly one.
    let own_rows = match slots.id {
        Some(id) if id == slots.links.account => true,
        _ => one_each && slots.links.edition.is_none() && rows.len() * 10 >= accounts * 9,
    };
    let mut table = Table {
        name: name.to_string(),
        origin: frame.origin.clone(),
        histories: histories
            .iter()
            .map(|history| {
                let mut snapshots = if history.settings.snapshots { history.times().to_vec() } else { Vec::new() };
                snapshots.sort_unstable();
                snapshots.dedup();
                HistorySource { origin: history.frame.origin.clone(), snapshots }
            })
            .collect(),
        fields: slots.fields.par_iter().zip(fields).map(field).collect(),
        filters: Vec::new(),
        rule: config.rules.find(&format!("{name}.*")).cloned(),
        append_only: settings.append_only,
        own_rows,
        all_dated: created.len() == rows.len() && !created.contains(&NEVER),
        link_names: (frame.name(slots.links.account).into(), slots.links.edition.map(|slot| frame.name(slot).into())),
        versioned_from: times.versioned_from,
        ids: ids.cloned(),
        created,
        modified: by_record(slots.modified.map_or(&[], |slot| frame.times(slot))),
        deleted: by_record(&times.deleted),
        first_seen: by_record(&times.first_seen),
        editions: rows.iter().filter(|_| links.editions.is_some()).map(|&row| edition_of(row)).collect(),
        starts,
        rows,
    };
    table.filters = table.compile(&settings.filter, &config.locale, &format!("tables.{name}.where"))?;
    note_oddities(&table, &raw, &mut ledger);
    Ok((table, ledger))
}

fn merge_fields(raw: &RawTable, created: &[Instant]) -> Result<Vec<(crate::table::Values, super::field::Timeline)>> {
    in_order((0..raw.slots.fields.len()).into_par_iter().map(|field| merge::field(raw, field, created)))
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
    let row_of = |id: &str| ids.find(id).map_or(NONE, |code| rows[code as usize]);
    in_order(raw.histories.par_iter_mut().map(|history| history.join(row_of, &examples)))?;
    Ok(span
        .map(|_| column.codes.iter().zip(0..).map(|(&code, row)| rows[codes[code as usize] as usize] == row).collect()))
}

/// When each row of the file came and went. A vector is empty where nothing says.
struct Times {
    created: Vec<Instant>,
    deleted: Vec<Instant>,
    first_seen: Vec<Instant>,
    versioned_from: Instant,
}

impl Times {
    fn of(RawTable { frame, slots, histories, .. }: &RawTable) -> Self {
        let mut created = slots.created.map_or(Vec::new(), |slot| frame.times(slot).to_vec());
        let (mut first_seen, mut versioned_from) = (Vec::new(), NEVER);
        let needs_evidence = created.is_empty() || created.contains(&NEVER);
        for history in histories.iter().filter(|_| needs_evidence) {
            first_seen.resize(frame.rows(), NEVER);
            for (entry, &at) in history.times().iter().enumerate() {
                let row = history.table_row(entry) as usize;
                let Some(seen) = first_seen.get_mut(row) else { continue };
                *seen = at.min(*seen);
                if history.meaning(entry) == Some(&Meaning::Creation) {
                    created.resize(frame.rows(), NEVER);
                    created[row] = created[row].min(at);
                }
            }
            if matches!(history.shape, Shape::Versions(_)) && !history.settings.snapshots {
                versioned_from = versioned_from.min(history.since.unwrap_or_else(|| history.oldest()));
            }
        }
        let deleted = |row: usize| {
            let closed = slots.versions.and_then(|(_, until)| until).map(|until| frame.times(until)[row]);
            let binned = slots.deleted.is_some_and(|flag| boolean(frame.text(flag).get(row)) == Some(true));
            let last_edit = slots.modified.or(slots.versions.map(|(at, _)| at)).map(|slot| frame.times(slot)[row]);
            // With no stamp to date it, a deleted record is gone only from the export itself.
            let binned_at = binned.then(|| last_edit.unwrap_or(NEVER).min(NEVER - 1));
            closed.filter(|&until| until < OPEN_FROM).or(binned_at).unwrap_or(NEVER)
        };
        let may_delete = slots.deleted.is_some() || slots.versions.is_some();
        let mut deleted: Vec<Instant> = (0..frame.rows()).filter(|_| may_delete).map(deleted).collect();
        if deleted.iter().all(|&time| time == NEVER) {
            deleted.clear();
        }
        Self { created, deleted, first_seen, versioned_from }
    }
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
