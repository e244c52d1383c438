//! When each row of a table came and went.

use super::export::Export;
use super::file::{HistoryShape, Meaning};
use super::ids::RowStatus;
use super::order::OPEN_FROM;
use crate::values::{Instant, NEVER, boolean};

/// For each row of the file. A vector is empty where nothing says.
#[derive(Default)]
pub struct Lifetimes {
    pub created: Vec<Instant>,
    pub deleted: Vec<Instant>,
    pub first_seen: Vec<Instant>,
    pub versioned_from: Instant,
}

impl Lifetimes {
    pub fn of(Export { frame, slots, histories, .. }: &Export, status: &RowStatus) -> Self {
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
            if matches!(history.shape, HistoryShape::Versions(_)) && !history.settings.snapshots {
                versioned_from = versioned_from.min(history.since.unwrap_or_else(|| history.oldest()));
            }
        }
        let deleted = |row: usize| {
            let closed = slots.versions.and_then(|(_, until)| until).map(|until| frame.times(until)[row]);
            let binned = slots.deleted.is_some_and(|flag| boolean(frame.text(flag).get(row)) == Some(true));
            let last_edit = slots.modified.or(slots.versions.map(|(at, _)| at)).map(|slot| frame.times(slot)[row]);
            // With no stamp to date it, a deleted record is gone only from the export itself.
            let binned_at = binned.then(|| last_edit.unwrap_or(NEVER).min(NEVER - 1));
            closed.filter(|&until| until < OPEN_FROM).or(binned_at).or(status.gone.get(row).copied()).unwrap_or(NEVER)
        };
        let may_delete = slots.deleted.is_some() || slots.versions.is_some() || !status.gone.is_empty();
        let mut deleted: Vec<Instant> = (0..frame.rows()).filter(|_| may_delete).map(deleted).collect();
        if deleted.iter().all(|&time| time == NEVER) {
            deleted.clear();
        }
        Self { created, deleted, first_seen, versioned_from }
    }
}
