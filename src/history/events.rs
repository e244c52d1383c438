//! Columns that say when something happened, such as a cancellation, and not when it is due.

use rayon::prelude::*;

use super::field::{Field, STAMP_LAG};
use super::table::Table;
use crate::values::{ALWAYS, Cell, DAY, Instant, Zone};

/// Dates that are planned run on past the export. Those of events stop there, having been this many in its last days.
const LAST_DAYS: i64 = 180 * DAY;
const LEAST_EVENTS: usize = 15;

impl Table {
    /// Fills in [`Field::event_times`] for the fields that have no history to go by.
    pub fn find_events(&mut self, exported_at: Option<Instant>, zone: &Zone) {
        let others = self.written.iter_mut().flat_map(|written| &mut written.other_fields);
        for field in self.fields.iter_mut().chain(others).filter(|field| could_hold_events(field)) {
            let time = |cell: &Cell| cell.value().and_then(|value| field.kind.instant(value, zone)).unwrap_or(ALWAYS);
            let times: Vec<Instant> = field.today.par_iter().map(time).collect();
            if field.is_filled_once() || exported_at.is_some_and(|end| stop_at(&times, end)) {
                field.event_times = times;
            }
        }
    }
}

fn could_hold_events(field: &Field) -> bool {
    field.is_data() && field.kind.is_temporal() && !field.history.exists()
}

fn stop_at(times: &[Instant], end: Instant) -> bool {
    let since = |from: Instant| times.iter().filter(|&&time| time >= from).count();
    let (recent, later) = (since(end - LAST_DAYS), since(end + STAMP_LAG));
    recent >= LEAST_EVENTS && later == 0
}
