//! Dates and times in the spellings that CRMs, warehouses and spreadsheets use.

use chrono::NaiveDate;
use serde::Deserialize;

use super::instant::{DAY, Instant, SECOND, naive, show_clock};
use super::zone::Zone;

/// Whether the day or the month comes first in a date such as 03/04/2025.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum DateOrder {
    /// Day first.
    Dmy,
    /// Month first.
    Mdy,
}

/// A date as written, before its order and zone are settled.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    /// Days since 1970 if read day first, and if read month first. One at least is valid.
    day_first: Option<i32>,
    month_first: Option<i32>,
    /// Microseconds since midnight.
    pub time: Option<i64>,
    /// Seconds east of UTC.
    pub offset: Option<i32>,
}

/// A spreadsheet's number for 1 January 1970.
pub const SERIAL_OF_1970: f64 = 25_569.0;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

impl Stamp {
    pub fn parse(text: &str) -> Option<Self> {
        let mut rest = Cursor(text.as_bytes().trim_ascii());
        let (day_first, month_first) = rest.iso_date().or_else(|| rest.date())?;
        day_first.or(month_first)?;
        let mut stamp = Self { day_first, month_first, time: None, offset: None };
        if !rest.0.is_empty() {
            rest.eat(b'T');
            rest.skip_gaps();
            stamp.time = Some(rest.time()?);
            stamp.offset = rest.offset()?;
        }
        rest.0.is_empty().then_some(stamp)
    }

    /// [`Self::parse`], and also the bare numbers that can only be times in a column known to
    /// hold times: `yyyymmdd`, epoch seconds and milliseconds, and spreadsheet serials.
    pub fn parse_in_time_column(text: &str) -> Option<Self> {
        Self::parse(text).or_else(|| {
            let number: f64 = text.parse().ok()?;
            let whole = number as i64;
            match number {
                20_000.0..80_000.0 if number.fract() == 0.0 => Some(Self::on(((number - SERIAL_OF_1970) as i64) * DAY)),
                20_000.0..80_000.0 => {
                    Some(Self::at(((number - SERIAL_OF_1970) * 86_400.0).round() as i64 * SECOND, None))
                }
                1.9e7..2.2e7 => {
                    let day = days((whole / 10_000) as u32, (whole / 100 % 100) as u32, (whole % 100) as u32)?;
                    Some(Self::on(i64::from(day) * DAY))
                }
                3e8..5e9 => Some(Self::at((number * 1e6).round() as i64, Some(0))),
                3e11..5e12 => Some(Self::at(whole * 1000, Some(0))),
                _ => None,
            }
        })
    }

    /// The date in a name such as `accounts_2025-03-17` or `20250317-accounts`.
    pub fn find_in(name: &str) -> Option<Self> {
        let mut starts = name.match_indices(|c: char| c.is_ascii_digit()).map(|(start, _)| start);
        starts.find_map(|start| {
            let dashed = name.get(start..start + 10).and_then(|date| Self::parse(&date.replace('_', "-")));
            dashed.or_else(|| Self::parse_in_time_column(name.get(start..start + 8)?).filter(|s| s.time.is_none()))
        })
    }

    /// A wall-clock time in microseconds, held within the years that a date can be written in.
    pub fn at(clock: i64, offset: Option<i32>) -> Self {
        let clock = clock.clamp(-719_162 * DAY, 2_932_897 * DAY - 1);
        let day = Some(clock.div_euclid(DAY) as i32);
        Self { day_first: day, month_first: day, time: Some(clock.rem_euclid(DAY)), offset }
    }

    /// The date of a wall-clock time, with no time of its own.
    pub fn on(clock: i64) -> Self {
        Self { time: None, ..Self::at(clock, None) }
    }

    /// The order that this date proves, as 25/03/2025 does.
    pub fn proves(&self) -> Option<DateOrder> {
        match (self.day_first, self.month_first) {
            (Some(_), None) => Some(DateOrder::Dmy),
            (None, Some(_)) => Some(DateOrder::Mdy),
            _ => None,
        }
    }

    /// Days since 1970, or `None` if that depends on an order that is not given or does not fit.
    pub fn day(&self, order: Option<DateOrder>) -> Option<i32> {
        match order {
            Some(DateOrder::Dmy) => self.day_first,
            Some(DateOrder::Mdy) => self.month_first,
            None => self.day_first.filter(|_| self.day_first == self.month_first),
        }
    }

    /// Whether this could be a plain date that was padded with `00:00:00`.
    pub fn is_bare_day(&self) -> bool {
        self.time.unwrap_or(0) == 0 && self.offset.is_none()
    }

    /// This stamp in ISO form, if its order is not open.
    pub fn show(&self) -> Option<String> {
        let midnight = i64::from(self.day(None)?) * DAY;
        let clock = self.time.map_or_else(|| naive(midnight).date().to_string(), |time| show_clock(midnight + time));
        Some(if self.offset.is_some() { clock + "Z" } else { clock })
    }

    /// When a write with this stamp happened. With no time, that is the last moment of its day.
    pub fn write(&self, order: Option<DateOrder>, zone: &Zone) -> Option<Instant> {
        let day = self.day(order)?;
        Some(match (self.time, self.offset) {
            (None, _) => zone.midnight(day + 1) - 1,
            (Some(time), None) => zone.instant(i64::from(day) * DAY + time),
            (Some(time), Some(offset)) => i64::from(day) * DAY + time - i64::from(offset) * SECOND,
        })
    }
}

/// The number of the month that is so named, or abbreviated.
pub fn month_named(word: &str) -> Option<u32> {
    Cursor(word.as_bytes()).name(&MONTHS).map(|position| position + 1)
}

fn days(year: u32, month: u32, day: u32) -> Option<i32> {
    NaiveDate::from_ymd_opt(year as i32, month, day).map(|date| date.to_epoch_days())
}

struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn eat(&mut self, byte: u8) -> bool {
        let found = self.0.first() == Some(&byte);
        self.0 = &self.0[usize::from(found)..];
        found
    }

    fn take(&mut self, wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
        let (taken, rest) = self.0.split_at(self.0.iter().take_while(|byte| wanted(byte)).count());
        self.0 = rest;
        taken
    }

    /// Skips commas and spaces, the no-break spaces of newer locales among them.
    fn skip_gaps(&mut self) {
        self.take(|byte| matches!(byte, b' ' | b',' | 0xc2 | 0xa0 | 0xe2 | 0x80 | 0xaf));
    }

    /// A run of up to four digits, and its length.
    fn digits(&mut self) -> Option<(u32, usize)> {
        let run = self.take(u8::is_ascii_digit);
        (1..=4).contains(&run.len()).then(|| (run.iter().fold(0, |n, d| n * 10 + u32::from(d - b'0')), run.len()))
    }

    /// The position in `names` of the word, or abbreviation, that comes next.
    fn name(&mut self, names: &[&str]) -> Option<u32> {
        let mut ahead = Cursor(self.0);
        let word = ahead.take(u8::is_ascii_alphabetic);
        let starts = |name: &&str| name.as_bytes().get(..word.len()).is_some_and(|s| s.eq_ignore_ascii_case(word));
        let position = (word.len() >= 3).then(|| names.iter().position(starts))??;
        self.0 = ahead.0;
        Some(position as u32)
    }

    fn year(&mut self) -> Option<u32> {
        match self.digits()? {
            (year, 4) => Some(year),
            (year, 2) => Some(if year < 70 { 2000 + year } else { 1900 + year }),
            _ => None,
        }
    }

    fn skip_date_gaps(&mut self) {
        self.take(|byte| b" ,.-/".contains(byte));
    }

    /// The number of a day, with any `st`, `nd`, `rd` or `th`.
    fn skip_ordinal(&mut self) {
        let suffixes: [&[u8]; 4] = [b"st", b"nd", b"rd", b"th"];
        self.0 = suffixes.iter().find_map(|suffix| self.0.strip_prefix(*suffix)).unwrap_or(self.0);
        self.skip_date_gaps();
    }

    /// The two digits at `at`.
    fn pair(&self, at: usize) -> Option<u32> {
        let [tens, units] = [at, at + 1].map(|at| self.0[at].wrapping_sub(b'0'));
        (tens < 10 && units < 10).then_some(u32::from(tens) * 10 + u32::from(units))
    }

    /// [`Self::date`] for the form that nearly every export uses, which fixed places make quick.
    fn iso_date(&mut self) -> Option<(Option<i32>, Option<i32>)> {
        let [_, _, _, _, b'-', _, _, b'-', _, _, rest @ ..] = self.0 else { return None };
        let day = days(self.pair(0)? * 100 + self.pair(2)?, self.pair(5)?, self.pair(8)?);
        self.0 = rest;
        Some((day, day))
    }

    /// The day if read day first, and if read month first.
    fn date(&mut self) -> Option<(Option<i32>, Option<i32>)> {
        let either = |day| Some((day, day));
        if !self.0.first()?.is_ascii_digit() {
            self.name(&WEEKDAYS);
            self.skip_gaps();
            if let Some(month) = self.name(&MONTHS) {
                self.skip_date_gaps();
                let (day, _) = self.digits()?;
                self.skip_ordinal();
                return either(days(self.year()?, month + 1, day));
            }
        }
        let (first, first_length) = self.digits()?;
        let separator = *self.0.first()?;
        let numeric = b"-/.".contains(&separator) && self.0.get(1)?.is_ascii_digit();
        if !numeric {
            self.skip_ordinal();
            let month = self.name(&MONTHS)?;
            self.skip_date_gaps();
            return match first_length {
                4 => either(days(first, month + 1, self.digits()?.0)),
                _ => either(days(self.year()?, month + 1, first)),
            };
        }
        self.eat(separator);
        let (second, _) = self.digits()?;
        self.eat(separator).then_some(())?;
        if first_length == 4 {
            return either(days(first, second, self.digits()?.0));
        }
        let year = self.year()?;
        match (separator, days(year, second, first)) {
            // No locale puts the month first between dots.
            (b'.', day @ Some(_)) => either(day),
            (_, day_first) => Some((day_first, days(year, first, second))),
        }
    }

    fn clock(&mut self) -> Option<(u32, u32, u32)> {
        if let [_, _, b':', _, _, b':', _, _, rest @ ..] = self.0 {
            let clock = (self.pair(0)?, self.pair(3)?, self.pair(6)?);
            self.0 = rest;
            return Some(clock);
        }
        let (hour, _) = self.digits()?;
        self.eat(b':').then_some(())?;
        Some((hour, self.digits()?.0, if self.eat(b':') { self.digits()?.0 } else { 0 }))
    }

    fn time(&mut self) -> Option<i64> {
        let (mut hour, minute, second) = self.clock()?;
        let mut micros = 0;
        if self.eat(b'.') || self.eat(b',') {
            let fraction = self.take(u8::is_ascii_digit);
            micros = (0..6).fold(0, |n, i| n * 10 + fraction.get(i).map_or(0, |d| i64::from(d - b'0')));
        }
        self.skip_gaps();
        if let Some(half @ (b'a' | b'p')) = self.0.first().map(u8::to_ascii_lowercase) {
            self.take(|byte| b"aApPmM.".contains(byte));
            hour = (hour <= 12).then_some(hour % 12 + if half == b'p' { 12 } else { 0 })?;
            self.skip_gaps();
        }
        (hour < 24 && minute < 60 && second <= 60)
            .then(|| i64::from(hour * 3600 + minute * 60 + second) * SECOND + micros)
    }

    /// The offset, if one is written; the outer `None` is a malformed one.
    fn offset(&mut self) -> Option<Option<i32>> {
        let named = self.take(u8::is_ascii_alphabetic);
        matches!(named, b"" | b"Z" | b"z" | b"UTC" | b"GMT").then_some(())?;
        let sign = if self.eat(b'+') {
            1
        } else if self.eat(b'-') {
            -1
        } else {
            return Some((!named.is_empty()).then_some(0));
        };
        let (hours, minutes) = match self.digits()? {
            (both, 4) => (both / 100, both % 100),
            (hours, _) => (hours, if self.eat(b':') { self.digits()?.0 } else { 0 }),
        };
        (hours < 24 && minutes < 60).then_some(Some(sign * (hours * 3600 + minutes * 60) as i32))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::property_config;
    use proptest::prelude::*;

    fn shown(text: &str, order: Option<DateOrder>) -> Option<String> {
        let zone = Zone::default();
        Some(zone.show_write(Stamp::parse_in_time_column(text)?.write(order, &zone)?))
    }

    #[test]
    fn spellings_of_one_time_agree() {
        for text in [
            "2025-05-02T15:04:00.000Z",
            "2025-05-02T15:04:00.000+0000",
            "2025-05-02 16:04:00+01",
            "2025-05-02 08:04:00.000 -0700",
            "2025-05-02 15:04:00 UTC",
            "2025/05/02 15:04",
            "02.05.2025 15:04",
            "5/2/2025, 3:04\u{202f}PM",
            "Fri, 2 May 2025 15:04:00 GMT",
            "May 2nd, 2025 3:04 p.m.",
            "1746198240000",
        ] {
            assert_eq!(shown(text, Some(DateOrder::Mdy)).as_deref(), Some("2025-05-02 15:04:00"), "{text}");
        }
        for text in ["2025-05-02", "02-May-25", "20250502", "2 May 2025", "02.05.25"] {
            assert_eq!(shown(text, None).as_deref(), Some("2025-05-02"), "{text}");
        }
    }

    #[test]
    fn an_open_order_and_impossible_dates_give_nothing() {
        for text in ["03/04/2025", "2025-02-30", "2025-13-01", "2025-05-02 25:00", "2025-05-02 10:00 CET", "soon"] {
            assert_eq!(shown(text, None), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(property_config(3000))]
        #[test]
        fn never_panics(text in "\\PC{0,12}|[0-9]{1,5}[-/. ][0-9May]{1,3}[-/. ][0-9]{1,5}[T ]?[0-9:.+Zpm -]{0,18}|[0-9]{1,14}") {
            let zone = Zone::default();
            if let Some(stamp) = Stamp::parse_in_time_column(&text) {
                let order = stamp.proves().or(Some(DateOrder::Dmy));
                prop_assert!(stamp.write(order, &zone).is_some());
            }
        }
    }
}
