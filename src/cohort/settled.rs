//! When an outcome became known.

use super::cases::Case;
use super::dataset::Dataset;
use crate::config::Config;
use crate::values::{Instant, NEVER, NONE};

impl Dataset<'_> {
    /// When it was decided, or else its horizon's end, or else the next edition's close. `None` if nothing says.
    /// `row` is its row of the outcomes file, or [`NONE`].
    pub fn settled(&self, config: &Config, case: &Case, row: u32) -> Option<Instant> {
        let (calendar, table) =
            (&self.exports.calendar, self.outcomes.as_ref().filter(|_| row != NONE).map(|joined| &joined.table));
        let decided =
            table.and_then(|table| Some(table.frame.times(table.decided?)[row as usize])).filter(|&time| time != NEVER);
        let horizon = config.settings.outcomes.as_ref().and_then(|outcomes| outcomes.horizon_days);
        let horizon = config.settings.model.as_ref().and_then(|model| model.horizon_days).or(horizon);
        let by_next = calendar
            .get(case.edition)
            .map(|edition| edition.next.and_then(|next| calendar.get(next)).map_or(NEVER, |next| next.close - 1));
        decided.or(horizon.map(|days| self.exports.zone.shift(case.cutoff, days) - 1)).or(by_next)
    }
}
