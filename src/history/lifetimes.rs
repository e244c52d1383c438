//! When each row of a table came and went.

use rayon::prelude::*;

use super::export::Export;
use super::field::{Ending, STAMP_LAG, is_contradicted};
use super::file::{History, HistoryShape, Meaning, OPEN_FROM};
use super::ids::RowStatus;
use super::loads::bulk_load_days;
use crate::error::{Error, Result};
use crate::source::Slot;
use crate::values::{ALWAYS, DAY, Instant, NEVER, NONE, boolean, is_placeholder};

/// For each row of the file. A vector is empty where nothing says.
pub struct Lifetimes {
    pub created: Vec<Instant>,
    pub endings: Vec<Ending>,
    /// Each row that was deleted and then restored, with the two times.
    pub absences: Vec<(u32, Instant, Instant)>,
    pub first_seen: Vec<Instant>,
    pub versioned_from: Instant,
}

impl Lifetimes {
    pub fn of(export: &Export, status: &RowStatus) -> Result<Self> {
        let Export { frame, slots, histories, .. } = export;
        let mut created = slots.created.map_or(Vec::new(), |slot| frame.times(slot).to_vec());
        histories.iter().for_each(|history| forget_redated(history, &mut created));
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
            if matches!(history.shape, HistoryShape::Versions(_)) && !history.settings.snapshots {
                versioned_from = versioned_from.min(history.running_from());
            }
        }
        let mut endings = stated_endings(export, status, &created)?;
        let absences = apply_logged_deletions(histories, &mut endings);
        if endings.iter().all(|&ending| ending == Ending::Alive) {
            endings.clear();
        }
        Ok(Self { created, endings, absences, first_seen, versioned_from })
    }
}

/// A creation time that was written after the time that it gives was back-dated, and dates nothing.
fn forget_redated(history: &History, created: &mut [Instant]) {
    let is_redating = |meaning: &Meaning| matches!(meaning, Meaning::Redating(_));
    if !history.has(is_redating) {
        return;
    }
    for (entry, &at) in
        history.times().iter().enumerate().filter(|(entry, _)| history.meaning(*entry).is_some_and(is_redating))
    {
        if let Some(created) =
            created.get_mut(history.table_row(entry) as usize).filter(|created| **created < at - STAMP_LAG)
        {
            *created = NEVER;
        }
    }
}

/// How each row ended, by the table's own columns and by its absence from the export.
fn stated_endings(export: &Export, status: &RowStatus, created: &[Instant]) -> Result<Vec<Ending>> {
    let Export { frame, slots, .. } = export;
    let mut endings = match slots.deleted {
        Some(slot) => flagged_endings(export, slot, created)?,
        None if slots.versions.is_some() || !status.gone.is_empty() => vec![Ending::Alive; frame.rows()],
        None => return Ok(Vec::new()),
    };
    let closes = slots.versions.and_then(|(_, until)| until).map_or(&[][..], |until| frame.times(until));
    for (row, ending) in endings.iter_mut().enumerate() {
        match (closes.get(row), status.gone.get(row)) {
            (Some(&close), _) if close < OPEN_FROM => *ending = Ending::At(close),
            (_, Some(&gone)) if gone != Ending::Alive => *ending = gone,
            _ => {}
        }
    }
    Ok(endings)
}

/// The `deleted` column holds flags or times.
fn flagged_endings(Export { frame, slots, .. }: &Export, slot: Slot, created: &[Instant]) -> Result<Vec<Ending>> {
    let column = frame.text(slot);
    let flag = |text: &str| boolean(text).or((text.is_empty() || is_placeholder(text)).then_some(false));
    let Some(flags) = column.texts.iter().map(flag).collect::<Option<Vec<bool>>>() else {
        let fix = "name a column of flags or times as `deleted`; to leave out rows by their status, use `where`";
        let times = frame.text_as_times(slot).map_err(|error| Error { fix: fix.into(), ..error })?;
        // Databases that allow no blank write the first or the last day of time for "never".
        let ending = |(row, time): (usize, Instant)| match (DAY..OPEN_FROM).contains(&time) {
            false => Ending::Alive,
            true if created.get(row).is_some_and(|&created| created != NEVER && time + STAMP_LAG < created) => {
                Ending::Undated
            }
            true => Ending::At(time),
        };
        return Ok(times.into_iter().enumerate().map(ending).collect());
    };
    let is_flagged = |row: &usize| flags[column.codes[*row] as usize];
    let stamps = |slot: Option<Slot>| slot.map_or(&[][..], |slot| frame.times(slot));
    let (synced, edited) = (stamps(slots.synced), stamps(slots.modified.or(slots.versions.map(|(at, _)| at))));
    // Nobody deletes a record in the moment that it is made, so such a stamp was not moved by the deletion.
    let flagged = || (0..frame.rows()).filter(is_flagged);
    let unmoved = flagged()
        .filter(|&row| edited.get(row).zip(created.get(row)).is_some_and(|(edited, created)| edited <= created));
    let moves_stamp = !is_contradicted(unmoved.count(), flagged().count());
    // A deletion that a load of the whole table found leaves the stamp of the row's last edit.
    let zone = &frame.locale().zone;
    let last_resync = bulk_load_days(synced, zone).last().map_or(ALWAYS, |&day| zone.midnight(day));
    let ending = |row: usize| match (synced.get(row), edited.get(row)) {
        _ if !is_flagged(&row) => Ending::Alive,
        (Some(&synced), Some(&edited)) if synced < last_resync && edited != NEVER && synced <= edited + STAMP_LAG => {
            Ending::AtLastEdit(synced)
        }
        (Some(&synced), _) if synced != NEVER => Ending::At(synced),
        (_, Some(&edited)) if edited != NEVER && moves_stamp && !slots.is_deleted_by_loader => {
            Ending::AtLastEdit(edited)
        }
        _ => Ending::Undated,
    };
    Ok((0..frame.rows()).map(ending).collect())
}

/// Dates each deletion that a history saw happen, and gives the stretches that ended in a restore.
fn apply_logged_deletions(histories: &[History], endings: &mut [Ending]) -> Vec<(u32, Instant, Instant)> {
    let mut states: Vec<(u32, Instant, bool, bool)> = Vec::new();
    for history in histories.iter().filter(|history| history.shows_deletions()) {
        let is_log = matches!(history.shape, HistoryShape::Log { .. });
        let state =
            |(entry, &at): (usize, &Instant)| Some((history.table_row(entry), at, history.deletion(entry)?, is_log));
        states.extend(history.times().iter().enumerate().filter_map(state).filter(|state| state.0 != NONE));
    }
    states.par_sort_unstable();
    let mut absences = Vec::new();
    for own in states.chunk_by(|a, b| a.0 == b.0) {
        let (row, mut deleted_at, mut was_alive) = (own[0].0, None, false);
        for &(_, at, is_deleted, is_log) in own {
            if !is_deleted {
                absences.extend(deleted_at.take().map(|from| (row, from, at)));
            } else if was_alive || is_log {
                // A first version that is already deleted is dated at the last edit, which proves nothing.
                deleted_at = deleted_at.or(Some(at));
            }
            was_alive = !is_deleted;
        }
        if let Some((ending, at)) =
            endings.get_mut(row as usize).zip(deleted_at).filter(|(ending, _)| **ending != Ending::Alive)
        {
            *ending = Ending::At(at);
        }
    }
    absences
}
