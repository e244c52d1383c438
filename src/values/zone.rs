//! Calendar arithmetic in the user's time zone.

use chrono::{Offset, TimeZone};
use chrono_tz::Tz;

use super::instant::{DAY, Instant, SECOND, is_date_only, naive, show_clock};

/// A time zone, with its offsets tabled by day because millions of times are converted. That is 12 times as fast
/// as asking chrono-tz for each.
#[derive(Debug, Clone)]
pub struct Zone {
    tz: Tz,
    /// Seconds east of UTC for each day since 1970; `None` within two days of a clock change.
    steady: Vec<Option<i32>>,
}

impl Default for Zone {
    fn default() -> Self {
        Self::new(Tz::UTC)
    }
}

impl Zone {
    pub fn new(tz: Tz) -> Self {
        const DAYS_TABLED: i64 = 80 * 365;
        let mut zone = Self { tz, steady: Vec::new() };
        if tz != Tz::UTC {
            let daily: Vec<i32> = (-2..DAYS_TABLED).map(|day| zone.look_up(day * DAY)).collect();
            let steady = |days: &[i32]| days.iter().all(|&offset| offset == days[0]).then_some(days[0]);
            zone.steady = daily.windows(6).map(steady).collect();
        }
        zone
    }

    pub fn name(&self) -> &'static str {
        self.tz.name()
    }

    fn look_up(&self, instant: Instant) -> i32 {
        self.tz.offset_from_utc_datetime(&naive(instant)).fix().local_minus_utc()
    }

    fn steady_offset(&self, time: i64) -> Option<i32> {
        if self.steady.is_empty() {
            return Some(0);
        }
        *self.steady.get(usize::try_from(time.div_euclid(DAY)).ok()?)?
    }

    /// The wall clock at `instant`.
    pub fn clock(&self, instant: Instant) -> i64 {
        let offset = self.steady_offset(instant).unwrap_or_else(|| self.look_up(instant));
        instant + i64::from(offset) * SECOND
    }

    /// The instant that a wall clock shows. A time that occurs twice is the first,
    /// and a skipped one is read as if the clocks had not yet changed.
    pub fn instant(&self, clock: i64) -> Instant {
        let offset = self.steady_offset(clock).unwrap_or_else(|| {
            match self.tz.offset_from_local_datetime(&naive(clock)).earliest() {
                Some(offset) => offset.fix().local_minus_utc(),
                None => self.look_up(clock - DAY),
            }
        });
        clock - i64::from(offset) * SECOND
    }

    /// `instant` moved by whole calendar days.
    pub fn shift(&self, instant: Instant, days: i32) -> Instant {
        match days {
            0 => instant,
            _ => self.instant(self.clock(instant) + i64::from(days) * DAY),
        }
    }

    /// The midnight that starts a day, counted from 1970.
    pub fn midnight(&self, day: i32) -> Instant {
        self.instant(i64::from(day) * DAY)
    }

    /// The day, counted from 1970, that `instant` falls on.
    pub fn day(&self, instant: Instant) -> i32 {
        self.clock(instant).div_euclid(DAY) as i32
    }

    /// The earliest that a write can have happened: for a date, the start of its day.
    pub fn earliest(&self, write: Instant) -> Instant {
        if is_date_only(write) { self.midnight(self.day(write)) } else { write }
    }

    /// The date of the last day that is known at `cutoff`.
    pub fn show_day(&self, cutoff: Instant) -> String {
        naive(self.clock(cutoff - 1)).date().to_string()
    }

    /// A write as it would be typed: its date alone if it had no time.
    pub fn show_write(&self, write: Instant) -> String {
        match is_date_only(write) {
            true => self.show_day(write + 1),
            false => show_clock(self.clock(write)),
        }
    }

    /// A cutoff as it would be typed: the day that it ends, if it is a midnight.
    pub fn show_cutoff(&self, cutoff: Instant) -> String {
        match self.clock(cutoff).rem_euclid(DAY) {
            0 => self.show_day(cutoff),
            _ => show_clock(self.clock(cutoff)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::values::{Stamp, as_cutoff};

    fn write(text: &str, zone: &Zone) -> Instant {
        Stamp::parse(text).unwrap().write(None, zone).unwrap()
    }

    #[test]
    fn a_date_ends_at_local_midnight() {
        let london = Zone::new(Tz::Europe__London);
        assert_eq!(as_cutoff(write("2025-06-01", &london)), write("2025-06-01T23:00:00Z", &london));
        assert_eq!(london.show_write(write("2025-06-01", &london)), "2025-06-01");
    }

    #[test]
    fn offsets_are_calendar_days_across_a_clock_change() {
        let london = Zone::new(Tz::Europe__London);
        let close = as_cutoff(write("2025-03-20", &london));
        assert_eq!(london.shift(close, 30), as_cutoff(write("2025-04-19", &london)));
        assert_eq!(london.shift(close, 30) - close, 30 * DAY - 3600 * SECOND);
    }

    #[test]
    fn a_skipped_midnight_still_ends_the_day() {
        let sao_paulo = Zone::new(Tz::America__Sao_Paulo);
        assert_eq!(as_cutoff(write("2018-11-03", &sao_paulo)), write("2018-11-04T03:00:00Z", &sao_paulo));
    }
}
