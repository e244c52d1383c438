//! Instants, and the two kinds of them: writes and cutoffs.

use chrono::{DateTime, NaiveDateTime, Timelike};

/// Microseconds since 1970 in UTC, which unlike nanoseconds can hold the year 9999.
pub type Instant = i64;
pub const SECOND: i64 = 1_000_000;
pub const DAY: i64 = 86_400 * SECOND;
/// Later than any write; also stands for a missing time.
pub const NEVER: Instant = i64::MAX;
/// Earlier than any write.
pub const ALWAYS: Instant = i64::MIN;
/// Whether a write had only a date, and so sits just before the midnight that ends its day.
pub fn is_date_only(write: Instant) -> bool {
    write.rem_euclid(SECOND) == SECOND - 1
}

/// The cutoff that a time names: itself or, for a date, the midnight that ends the day.
pub fn as_cutoff(write: Instant) -> Instant {
    write + i64::from(is_date_only(write))
}

/// A wall-clock time in microseconds as chrono's type.
pub fn naive(clock: i64) -> NaiveDateTime {
    DateTime::from_timestamp_micros(clock).unwrap_or_default().naive_utc()
}

/// A wall-clock time in ISO form, with a fraction only where it has one.
pub fn show_clock(clock: i64) -> String {
    let time = naive(clock);
    time.format(if time.nanosecond() == 0 { "%Y-%m-%d %H:%M:%S" } else { "%Y-%m-%d %H:%M:%S%.f" }).to_string()
}

/// The date on this machine.
pub fn today() -> chrono::NaiveDate {
    chrono::Local::now().date_naive()
}

/// The time on this machine, to the second.
pub fn now() -> Instant {
    chrono::Utc::now().timestamp() * SECOND
}
