//! Lengths of time as pandas, Python, databases and ISO 8601 write them. They are read as days.

use super::instant::{DAY, SECOND, show_clock};

/// As in PostgreSQL and DuckDB.
pub const DAYS_PER_MONTH: i64 = 30;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;

/// The days, with their fraction, in `8 days 00:23:00`, `-1 day, 23:00:00`, `1 mon 2 days`, `01:30:00` or `P8DT23M`.
pub fn duration_days(text: &str) -> Option<f64> {
    let micros = match text.strip_prefix('-').unwrap_or(text).strip_prefix('P') {
        Some(rest) => iso_micros(rest)? * if text.starts_with('-') { -1.0 } else { 1.0 },
        None => worded_micros(text)?,
    };
    Some(micros.round() / DAY as f64).filter(|days| days.is_finite())
}

/// Whether it has days or a clock. A column of only `12 months` or `P1M` is as likely one of labels.
pub fn is_exact_duration(text: &str) -> bool {
    text.contains([':', 'd', 'D', 'T'])
}

fn amount(text: &str) -> Option<f64> {
    text.bytes().all(|byte| byte.is_ascii_digit() || b"+-.".contains(&byte)).then(|| text.parse().ok())?
}

fn worded_micros(text: &str) -> Option<f64> {
    let mut words = text.split([' ', ',']).filter(|word| !word.is_empty());
    let mut total = None;
    while let Some(word) = words.next() {
        let micros = match amount(word) {
            None => clock_micros(word)?,
            Some(count) => {
                let days = match words.next()? {
                    "day" | "days" => 1,
                    "mon" | "mons" | "month" | "months" => DAYS_PER_MONTH,
                    "year" | "years" => 12 * DAYS_PER_MONTH,
                    _ => return None,
                };
                count * (days * DAY) as f64
            }
        };
        *total.get_or_insert(0.0) += micros;
    }
    total
}

fn clock_micros(text: &str) -> Option<f64> {
    let (hours, rest) = text.strip_prefix(['-', '+']).unwrap_or(text).split_once(':')?;
    let (minutes, seconds) = rest.split_once(':')?;
    let sixtieths = |part: &str| amount(part).filter(|value| part.len() >= 2 && (0.0..60.0).contains(value));
    let hours = f64::from(hours.parse::<u32>().ok()?);
    let micros = hours * HOUR as f64 + sixtieths(minutes)? * MINUTE as f64 + sixtieths(seconds)? * SECOND as f64;
    Some(if text.starts_with('-') { -micros } else { micros })
}

fn iso_micros(text: &str) -> Option<f64> {
    const MONTH: i64 = DAYS_PER_MONTH * DAY;
    let (date, time) = text.split_once('T').unwrap_or((text, ""));
    let date_units = [('Y', 12 * MONTH), ('M', MONTH), ('W', 7 * DAY), ('D', DAY)];
    let mut total = None;
    for (mut rest, units) in [(date, &date_units[..]), (time, &[('H', HOUR), ('M', MINUTE), ('S', SECOND)])] {
        for &(letter, micros) in units {
            if let Some((count, after)) = rest.split_once(letter) {
                *total.get_or_insert(0.0) += amount(count)? * micros as f64;
                rest = after;
            }
        }
        rest.is_empty().then_some(())?;
    }
    total
}

/// How a column writes its durations.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DurationStyle {
    Iso,
    Clock,
    Days,
    DaysAndClock,
}

impl DurationStyle {
    /// `None` if `texts` hold no duration.
    pub fn learn(texts: &[&str]) -> Option<Self> {
        let durations = || texts.iter().filter(|text| duration_days(text).is_some());
        let any_has = |mark: char| durations().any(|text| text.contains(mark));
        durations().next()?;
        Some(match (any_has('P'), any_has(' '), any_has(':')) {
            (true, ..) => Self::Iso,
            (_, false, _) => Self::Clock,
            (_, _, false) => Self::Days,
            _ => Self::DaysAndClock,
        })
    }

    pub fn write(self, days: f64) -> String {
        let micros = (days * DAY as f64).round() as i64;
        let (sign, size) = (if micros < 0 { "-" } else { "" }, micros.saturating_abs());
        let clock = |micros: i64| show_clock(micros.rem_euclid(DAY)).split_off("1970-01-01 ".len());
        match self {
            Self::Iso => {
                let seconds = (size % MINUTE) as f64 / SECOND as f64;
                format!("{sign}P{}DT{}H{}M{seconds}S", size / DAY, size % DAY / HOUR, size % HOUR / MINUTE)
            }
            Self::Clock => format!("{sign}{:02}{}", size / HOUR, &clock(size)[2..]),
            Self::Days if micros % DAY == 0 => format!("{} days", micros / DAY),
            _ => format!("{} days {}{}", micros.div_euclid(DAY), if micros < 0 { "+" } else { "" }, clock(micros)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::property_config;
    use proptest::prelude::*;

    #[test]
    fn spellings_of_one_length_agree() {
        for text in ["1 days 12:00:00", "1 day, 12:00:00", "36:00:00", "P1DT12H", "PT36H", "1.5 days"] {
            assert_eq!(duration_days(text), Some(1.5), "{text}");
        }
        for text in ["-1 days +18:00:00", "-1 day, 18:00:00", "-06:00:00", "-PT6H"] {
            assert_eq!(duration_days(text), Some(-0.25), "{text}");
        }
        assert_eq!(duration_days("1 year 2 mons 3 days"), Some(423.0));
        for text in ["", "12", "P", "P1", "PT", "3 nights", "1:2:3", "10:30", "inf days"] {
            assert_eq!(duration_days(text), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(property_config(2000))]
        #[test]
        fn what_is_written_reads_back(micros in -4000 * DAY..4000 * DAY) {
            let days = micros as f64 / DAY as f64;
            for style in [DurationStyle::Iso, DurationStyle::Clock, DurationStyle::Days, DurationStyle::DaysAndClock] {
                prop_assert_eq!(duration_days(&style.write(days)), Some(days));
            }
        }

        #[test]
        fn any_text_is_finite_or_no_duration(text in "\\PC{0,10}|-?P[0-9.YMDTHSé-]{0,12}|([0-9:+.-]{1,9} (days)? ?){1,3}") {
            prop_assert!(duration_days(&text).is_none_or(f64::is_finite));
        }
    }
}
