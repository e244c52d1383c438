//! When a column was read, as the report gives it.

use super::comparison::{Comparison, ROWS_SEARCHED};
use super::reading::Reading;
use super::scan::{Peak, Scan, strongest};
use crate::features::When;
use crate::report::Matching;
use crate::values::{spread, text};

/// A range of days no wider than this is given as its middle.
const NARROW_DAYS: i32 = 4;

impl Comparison<'_> {
    /// How the column matches, and the offsets between which it was read. `late` is the reading that shows its later
    /// values, with those rows.
    pub fn matching(
        &self,
        honest: Reading,
        best: Reading,
        late: Option<(Reading, Vec<u32>)>,
        sample: &Scan,
        late_rows: usize,
    ) -> (Matching, [Option<i32>; 2]) {
        let whole = late.as_ref().is_none_or(|(reading, _)| *reading == best);
        let later = late.as_ref().map(|(_, later)| spread(later, ROWS_SEARCHED)).unwrap_or_default();
        let peaks = match late {
            None => sample.peaks(self.mapping, None),
            Some(_) => self.peaks(&[if whole { &sample.rows[..] } else { &[] }, &later].concat()),
        };
        let is_honest = |peak: &&Peak| late.is_none() && peak.reading.join == honest.join && peak.reading.is_honest();
        let peak = peaks.iter().find(is_honest).copied().unwrap_or_else(|| strongest(&peaks));

        let (rows, zone) = (self.cohort.len(), &self.feature.exports.zone);
        let share_matching = |reading: Reading| 1.0 - text::share(self.misses(reading).len(), rows);
        let is_fixed = matches!(peak.reading.when, When::Day(_));
        let day = |day: Option<i32>, end: i32| zone.show_day(zone.midnight(day.unwrap_or(end)));
        let matching = Matching {
            best: self.phrase(peak, &peaks, whole),
            partial: !whole,
            share_at_best: if whole { share_matching(peak.reading) } else { text::share(late_rows, rows) },
            share_at_cutoff: share_matching(Reading::CUTOFF),
            fixed_date: is_fixed
                .then(|| [day(peak.span[0], self.horizon.first_day), day(peak.span[1], self.horizon.last_day)]),
            transform: self.mapping.transform.name().into(),
        };
        let (first, last) = self.horizon.cutoff_days;
        let from_dates = [peak.span[0].map(|day| day - last), peak.span[1].map(|day| day - first)];
        (matching, if is_fixed { from_dates } else { peak.span })
    }

    fn phrase(&self, peak: Peak, peaks: &[Peak], whole: bool) -> String {
        let as_exported = peaks.iter().any(|other| other.reading == Reading::EXPORTED && other.matches == peak.matches);
        let zone = &self.feature.exports.zone;
        let range = |show: &dyn Fn(i32) -> String, best: i32| match peak.span {
            [Some(from), Some(to)] if to - from <= NARROW_DAYS => show((from + to).div_euclid(2)),
            [Some(from), Some(to)] => format!("{} to {}", show(from), show(to)),
            [from, _] => format!("{} or more", show(from.unwrap_or(best))),
        };
        let day = |day| zone.show_day(zone.midnight(day));
        let has_calendar =
            self.cohort.cases.iter().all(|case| self.feature.exports.calendar.get(case.edition).is_some());
        let close = if has_calendar { "close" } else { "the cutoff" };
        match peak.reading.when {
            _ if peak.reading == Reading::REWRITTEN => {
                format!("with today's values in the rows that existed at {close}")
            }
            When::Offset(0) if peak.reading.is_honest() => format!("at {close}"),
            _ if as_exported && !peak.reading.is_honest() && whole => "as exported".into(),
            When::Offset(0) => format!("at {close} with the renewal's own rows and writes"),
            When::Offset(days @ ..0) => format!("at {close} − {}", text::counted(days.unsigned_abs() as usize, "day")),
            When::Offset(days) => {
                format!("at {close} + {} days", range(&|days| days.to_string(), days)).replace("+ 1 days", "+ 1 day")
            }
            When::Day(best) => format!("on {} for all rows", range(&day, best).replace("or more", "or later")),
        }
    }
}
