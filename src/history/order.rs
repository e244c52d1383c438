//! Puts one record's history of one field in order, whatever the order of the rows in its files.

use std::cmp::Ordering;

use super::field::{Change, ChangeKind, STAMP_LAG, Timeline};
use super::file::{History, HistoryShape, OPEN_FROM};
use super::wide::REVISIONS_KEPT;
use crate::values::names::natural_order;
use crate::values::{Cell, DAY, Instant, NEVER, SECOND, is_date_only};

pub struct Sorter<'a> {
    pub histories: &'a [History<'a>],
    pub complete_from: Instant,
    pub contradictions: Contradictions,
}

/// Counts of the records that contradict an assumption.
#[derive(Default)]
pub struct Contradictions {
    /// Their history lacks a write from before its own end.
    pub missed_writes: usize,
    /// They changed after their last edit.
    pub unstamped_writes: usize,
}

/// A record's exported value, and its creation and modification times.
type Record = (Cell, Option<Instant>, Option<Instant>);

impl Sorter<'_> {
    fn history(&self, change: &Change) -> &History<'_> {
        &self.histories[usize::from(change.source)]
    }

    fn is_version(&self, change: &Change) -> bool {
        matches!(self.history(change).shape, HistoryShape::Versions(_))
    }

    fn until(&self, change: &Change) -> Instant {
        let history = self.history(change);
        let until = history.until.map_or(NEVER, |until| history.frame.times(until)[change.row as usize]);
        if until < OPEN_FROM { until } else { NEVER }
    }

    /// Ties go by `until`, then id, then value. A version is the state after any logged change.
    fn tie_order(&self, a: &Change, b: &Change) -> Ordering {
        let id = |change: &Change| self.history(change).row_ids.as_ref().map_or("", |ids| ids.get(change.row as usize));
        (self.is_version(a), self.until(a))
            .cmp(&(self.is_version(b), self.until(b)))
            .then_with(|| natural_order(id(a), id(b)))
            .then_with(|| (a.new, a.old, a.source).cmp(&(b.new, b.old, b.source)))
    }

    /// Sorts `entries` and appends those that say something to `timeline`.
    pub fn append(&mut self, entries: &mut [Change], (today, created, modified): Record, timeline: &mut Timeline) {
        entries.sort_unstable_by(|a, b| a.at.cmp(&b.at).then_with(|| self.tie_order(a, b)));
        timeline.ties += self.chain_ties(entries, today);
        let (first, gaps_before) = (timeline.changes.len(), timeline.gaps);
        let modified = modified.filter(|&modified| modified != NEVER);
        for (index, entry) in entries.iter().enumerate() {
            let previous = timeline.changes[first..].last_mut();
            let mut entry = *entry;
            let says_something = match previous {
                None => {
                    let mut created = created.filter(|&created| created != NEVER);
                    if self.is_first_revision(&entry, entries.len(), created) {
                        // The record's own export gives its creation only to the minute.
                        (entry.old, created) = (Cell::BLANK, created.map(|created| created + 60 * SECOND));
                    }
                    entry.kind = self.first_kind(&entry, created);
                    true
                }
                Some(previous) => follow(previous, &mut entry, &mut timeline.gaps),
            };
            if says_something {
                timeline.changes.push(entry);
            }
            timeline.changes.extend(self.lapse(&entry, entries.get(index + 1)));
        }
        self.contradictions.missed_writes += usize::from(timeline.gaps > gaps_before);
        self.contradictions.unstamped_writes +=
            usize::from(modified.is_some_and(|modified| self.changed_after(entries, today, modified)));
        let (Some(last), Some(newest)) = (timeline.changes[first..].last_mut(), entries.last()) else { return };
        if last.kind == ChangeKind::Lapse || last.new == today || today.is_unknown() {
            return;
        }
        if last.new.is_unknown() {
            // The last write left today's value, if no later one can have been missed.
            let is_logged =
                self.complete_from <= last.at && modified.is_none_or(|modified| modified <= timeline.coverage.newest);
            last.new = if is_logged { today } else { Cell::UNKNOWN };
        } else if !self.history(newest).settings.snapshots {
            // A record that was edited after the history ends says nothing against the history.
            self.contradictions.missed_writes += usize::from(
                timeline.gaps == gaps_before && modified.is_none_or(|modified| modified <= timeline.coverage.newest),
            );
            timeline.gaps += 1;
        } else if let Some(at) = modified.filter(|&at| at > newest.at) {
            // The value changed after the last snapshot, and by the record's last edit at the latest.
            let change = Change { at, old: last.new, new: today, kind: ChangeKind::Write, ..*newest };
            timeline.changes.push(change);
        }
    }

    /// Whether a version from after the record's last edit differs from a later one, or from today's value.
    fn changed_after(&self, entries: &[Change], today: Cell, modified: Instant) -> bool {
        let later = entries[entries.partition_point(|entry| entry.at - STAMP_LAG <= modified)..].iter();
        let mut values = later
            .filter(|entry| self.is_version(entry))
            .map(|entry| entry.new)
            .chain([today])
            .filter(|cell| !cell.is_unknown());
        values.next().is_some_and(|first| values.any(|value| value != first))
    }

    /// Whether the oldest of a record's `revisions` is its first: the log was running by then, and has dropped none.
    fn is_first_revision(&self, entry: &Change, revisions: usize, created: Option<Instant>) -> bool {
        let history = self.history(entry);
        history.settings.revisions
            && entry.old.is_unknown()
            && revisions < REVISIONS_KEPT
            && created.is_some_and(|created| created + DAY >= history.oldest())
    }

    /// Whether a record's first entry is a change, or only the value that it started with.
    fn first_kind(&self, entry: &Change, created: Option<Instant>) -> ChangeKind {
        let is_write = if self.is_version(entry) {
            // Stage history skips the creation row; a first load or a sync may simply lag.
            created.is_some_and(|created| entry.at - DAY > created.max(self.complete_from))
                && !self.history(entry).settings.snapshots
        } else {
            created.is_none_or(|created| entry.at > created) && (entry.old != entry.new || entry.new.is_unknown())
        };
        if is_write { ChangeKind::Write } else { ChangeKind::Sighting }
    }

    /// The stretch after a version that no other version covers.
    fn lapse(&self, entry: &Change, next: Option<&Change>) -> Option<Change> {
        let until = Some(self.until(entry)).filter(|&until| until != NEVER && until >= entry.at)?;
        let uncovered = next.is_none_or(|next| leaves_gap(until, next.at));
        uncovered.then_some(Change { at: until, old: entry.new, new: Cell::UNKNOWN, kind: ChangeKind::Lapse, ..*entry })
    }

    /// Chains each run of logged changes with one timestamp, and counts the ties left to chance.
    fn chain_ties(&self, entries: &mut [Change], today: Cell) -> usize {
        let (mut ties, mut start) = (0, 0);
        while start < entries.len() {
            let (at, version) = (entries[start].at, self.is_version(&entries[start]));
            let length = entries[start..].iter().take_while(|e| e.at == at && self.is_version(e) == version).count();
            if length > 1 {
                let before = start.checked_sub(1).map(|previous| entries[previous].new);
                let after = entries.get(start + length).map_or(today, |next| next.old);
                let run = &mut entries[start..start + length];
                let differ = run.iter().any(|entry| entry.new != run[0].new);
                ties += usize::from(differ && !chain(run, [before, Some(after)]));
            }
            start += length;
        }
        ties
    }
}

/// Whether there is time between a version's end and the next one's start. An inclusive end falls a millisecond,
/// a second or a day short of it.
pub fn leaves_gap(until: Instant, next: Instant) -> bool {
    next > until + if is_date_only(until) { DAY + DAY / 24 } else { SECOND }
}

/// Completes `entry` from the one before it, and says whether it adds anything.
fn follow(previous: &mut Change, entry: &mut Change, gaps: &mut usize) -> bool {
    let before = if previous.kind == ChangeKind::Lapse { previous.old } else { previous.new };
    if entry.old.is_unknown() {
        let same = entry.new == before && !before.is_unknown();
        entry.kind = if same { ChangeKind::Sighting } else { ChangeKind::Write };
        entry.old = before;
        return !same || previous.kind == ChangeKind::Lapse;
    }
    let repeated = (previous.at, previous.old, previous.new) == (entry.at, entry.old, entry.new);
    if previous.new.is_unknown() && previous.kind != ChangeKind::Lapse {
        previous.new = entry.old;
    } else if before != entry.old && entry.at != previous.at {
        *gaps += 1;
    }
    if entry.old == entry.new {
        entry.kind = ChangeKind::Sighting;
    }
    !repeated
}

/// Moves the first and last links of a chain of old and new values to its ends, if there is one.
/// A chain that returns to where it began starts at whichever of `anchors` it holds.
fn chain(run: &mut [Change], anchors: [Option<Cell>; 2]) -> bool {
    if run.iter().any(|entry| entry.old.is_unknown()) {
        return false;
    }
    let mut flows: Vec<(Cell, i32)> = run.iter().flat_map(|entry| [(entry.old, 1), (entry.new, -1)]).collect();
    flows.sort_unstable();
    let net = |same: &[(Cell, i32)]| (same[0].0, same.iter().map(|flow| flow.1).sum::<i32>());
    let mut unbalanced: Vec<(Cell, i32)> = flows.chunk_by(|a, b| a.0 == b.0).map(net).filter(|n| n.1 != 0).collect();
    unbalanced.sort_unstable_by_key(|&(_, net)| -net);
    let (first, last) = match unbalanced[..] {
        [(first, _), (last, _)] => (first, last),
        [] => match anchors.into_iter().flatten().find(|&anchor| run.iter().any(|entry| entry.old == anchor)) {
            Some(anchor) => (anchor, anchor),
            None => return false,
        },
        _ => return false,
    };
    run.sort_by_key(|entry| (entry.new == last, entry.old != first));
    let opener = run.iter().position(|entry| entry.old == first).unwrap_or(0);
    run[..=opener].rotate_right(1);
    true
}
