//! Snapshots that were taken just too late to stand for a cutoff.

use super::cases::Cohort;
use super::exports::Exports;
use crate::values::{DAY, SECOND, text};

/// A snapshot this soon after a close was meant for it, unless another was taken as soon before.
pub const NEAR_MISS: i64 = 3 * DAY;

/// How long after a cutoff, in words.
pub fn hours_late(late: i64) -> String {
    text::counted((late / (3600 * SECOND)) as usize + 1, "hour")
}

/// What to say of each cutoff that a snapshot missed by hours.
pub fn missed_snapshots(exports: &Exports, cohort: &Cohort) -> Vec<String> {
    let histories = exports.tables.iter().flat_map(|table| &table.histories);
    let taken: Vec<_> = histories.flat_map(|history| &history.snapshots).map(|&at| exports.zone.earliest(at)).collect();
    let missed = cohort.periods.iter().filter_map(|period| {
        let nearest = taken.iter().map(|at| at - period.cutoff).filter(|late| late.abs() <= NEAR_MISS).min()?;
        (nearest >= 0).then(|| {
            format!(
                "A snapshot missed the cutoff of {} by under {}, so it cannot stand for it. If its files were exported before the cutoff, store them again with `leakcheck snapshot --at` and that time; if renewal had not begun by then, make the close later.",
                period.name,
                hours_late(nearest)
            )
        })
    });
    missed.collect()
}
