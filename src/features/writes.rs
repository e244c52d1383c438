//! The writes that can move a feature: for evidence, and as the points where its steps fall.

use super::feature::Feature;
use super::measure::Measure;
use crate::cohort::Case;
use crate::config::Aggregate;
use crate::history::{Change, ChangeKind, Table};
use crate::values::{ALWAYS, Instant, NEVER};

/// The creation, change or deletion of a record.
#[derive(Clone, Copy)]
pub struct SourceWrite<'a> {
    pub at: Instant,
    pub table: &'a Table,
    pub record: usize,
    /// The history entry, unless the record itself came or went.
    pub change: Option<&'a Change>,
    /// The record is for a later edition of the show being scored.
    pub in_renewal: bool,
}

impl SourceWrite<'_> {
    /// The file and line that show it.
    pub fn source(&self) -> (&str, usize) {
        let (origin, row) = match self.change {
            Some(change) => (&self.table.histories[usize::from(change.source)].origin, change.row as usize),
            None => (&self.table.origin, self.table.row(self.record)),
        };
        (origin.file(row), origin.line(row))
    }

    /// Whether it is more than a sighting of a value that was already there.
    pub fn is_real(&self) -> bool {
        self.change.is_none_or(|change| change.kind == ChangeKind::Write)
    }

    /// Whether it was first seen in the snapshot after `cutoff`, and so may have come before it.
    pub fn straddles(&self, cutoff: Instant) -> bool {
        let from_snapshot = |change: &Change| !self.table.histories[usize::from(change.source)].snapshots.is_empty();
        let mut snapshots = self.table.histories.iter().flat_map(|history| &history.snapshots);
        self.change.is_some_and(from_snapshot) && !snapshots.any(|&taken| (cutoff - 1..self.at).contains(&taken))
    }
}

impl<'a> Measure<'a> {
    /// Visits the writes in `from..to`, in no order. An undated record is visited at [`NEVER`] if `to` is that.
    pub(super) fn writes(&self, case: &Case, from: Instant, to: Instant, visit: &mut impl FnMut(SourceWrite<'a>)) {
        let table = self.table;
        let may_change = table.has_deletions()
            || table.has_late_arrivals()
            || self.fields().any(|f| f.history.exists() || f.is_stamp() || f.is_written_at_its_time());
        let records = table.records_between(case.account, if may_change { ALWAYS } else { from }, to);
        for record in records.filter(|&record| self.in_scope(case, record)) {
            let in_renewal = table.has_editions() && self.exports.belongs_to_renewal(table, case, record);
            let mut offer = |at: Instant, change| {
                if at >= from && (at < to || (to == NEVER && in_renewal)) {
                    visit(SourceWrite { at, table, record, change, in_renewal });
                }
            };
            if (self.aggregate != Aggregate::Changes || !self.filters.is_empty()) && table.joined(record) == ALWAYS {
                offer(table.created(record).max(table.arrived(record)), None);
            }
            if table.joined(record) != ALWAYS {
                offer(table.joined(record), None);
            }
            if let Some(end) = table.ending(record).instant() {
                offer(end, None);
            }
            for field in self.fields() {
                let changes = field.history.of(record);
                let later = changes[changes.partition_point(|change| change.at < from)..].iter();
                later.take_while(|change| change.at < to).for_each(|change| offer(change.at, Some(change)));
                if let Some(&time) =
                    field.times.get(record).filter(|&&time| time != ALWAYS && field.is_written_at_its_time())
                {
                    offer(time, None);
                }
                if field.is_stamp() {
                    offer(table.modified(record), None);
                }
            }
        }
    }
}

impl<'a> Feature<'a> {
    /// Visits the writes in `from..to` to anything that the feature reads for one row.
    pub fn writes(&self, case: &Case, from: Instant, to: Instant, mut visit: impl FnMut(SourceWrite<'a>)) {
        self.recipe.measures().iter().for_each(|measure| measure.writes(case, from, to, &mut visit));
    }

    /// The first write that the honest join does not see: after the cutoff, or part of the renewal.
    pub fn first_unseen_write(&self, case: &Case) -> Option<SourceWrite<'a>> {
        let mut first: Option<SourceWrite> = None;
        for measure in self.recipe.measures() {
            let seen_to = if measure.renewal { case.renewal_start.min(case.cutoff) } else { case.cutoff };
            let from = if measure.table.has_editions() { ALWAYS } else { seen_to };
            measure.writes(case, from, NEVER, &mut |write| {
                // A logged change says more than the creation of the record that it is in.
                let rank = |write: &SourceWrite| (write.at, write.change.is_none());
                let unseen = write.is_real() && (write.at >= seen_to || write.in_renewal);
                if unseen && first.as_ref().is_none_or(|first| rank(&write) < rank(first)) {
                    first = Some(write);
                }
            });
        }
        first
    }
}
