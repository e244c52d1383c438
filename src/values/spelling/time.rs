//! How a column writes its dates and times.

use chrono::format::{Item, StrftimeItems};

use super::habit::commonest;
use crate::values::instant::{DAY, Instant, SECOND, naive};
use crate::values::stamp::{DateOrder, SERIAL_OF_1970, Stamp};
use crate::values::text;
use crate::values::typing::Locale;

const ISO_DATE: &str = "%Y-%m-%d";
const ISO_TIME: &str = " %H:%M:%S%.f";

pub struct TimeStyle {
    notation: Notation,
    /// Seconds east of UTC, where the column states them.
    offset: Option<i32>,
    /// It has only dates, though they may be padded to midnight.
    pub holds_days: bool,
}

enum Notation {
    Words {
        usual: Vec<Item<'static>>,
        with_time: Vec<Item<'static>>,
        in_capitals: bool,
    },
    /// So many microseconds to the unit.
    Epoch(i64),
    Serial,
}

/// One text's format, for `strftime`.
#[derive(Default, Clone, PartialEq, Eq, Hash)]
struct Pattern {
    date: String,
    /// From the end of the date to the seconds.
    time: String,
    /// AM or PM, and the zone.
    ending: String,
    offset: Option<i32>,
}

/// What a text shows only when it has a small number or a fraction.
#[derive(Default)]
struct Details {
    unpadded_date: bool,
    unpadded_hour: bool,
    fraction_digits: Vec<usize>,
}

/// Runs of digits, of letters, and of anything else.
fn runs(text: &str) -> impl Iterator<Item = &str> {
    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_alphabetic());
    text.as_bytes().chunk_by(move |a, b| class(a) == class(b)).filter_map(|run| str::from_utf8(run).ok())
}

fn is_number(run: &str) -> bool {
    run.starts_with(|c: char| c.is_ascii_digit())
}

impl Pattern {
    fn of(text: &str, stamp: Stamp, order: Option<DateOrder>, details: &mut Details) -> Self {
        let runs: Vec<&str> = runs(text).collect();
        let hour = runs.iter().position(|&run| run == ":").map(|colon| colon.saturating_sub(1));
        let (date, time) = runs.split_at(hour.map_or(runs.len(), |hour| hour.saturating_sub(1)));
        let mut pattern = Self { date: date_format(date, order, details), offset: stamp.offset, ..Self::default() };
        let Some((gap, mut rest)) = time.split_first() else { return pattern };
        let has_half = rest.iter().any(|run| ["am", "pm", "a", "p"].contains(&run.to_lowercase().as_str()));
        pattern.time = format!("{gap}{}", if has_half { "%I" } else { "%H" });
        details.unpadded_hour |= rest.split_off_first().is_some_and(|hour| hour.len() == 1);
        for unit in [":%M", ":%S"] {
            if let [":", _, after @ ..] = rest {
                pattern.time += unit;
                rest = after;
            }
        }
        match rest {
            ["." | ",", fraction, after @ ..] if is_number(fraction) => {
                details.fraction_digits.push(fraction.len());
                rest = after;
            }
            _ => details.fraction_digits.push(0),
        }
        pattern.ending = rest.concat();
        for (halves, format) in [(["AM", "PM"], "%p"), (["am", "pm"], "%P"), (["a.m.", "p.m."], "%P")] {
            halves.iter().for_each(|half| pattern.ending = pattern.ending.replace(half, format));
        }
        if has_half && !pattern.ending.contains('%') {
            pattern.ending = " %p".into();
            pattern.offset = None;
        }
        pattern
    }

    fn format(&self, details: &Details) -> String {
        let mut format = self.date.clone() + &self.time;
        for (is_unpadded, units) in [(details.unpadded_date, ['d', 'm']), (details.unpadded_hour, ['H', 'I'])] {
            for unit in units.into_iter().filter(|_| is_unpadded) {
                format = format.replace(&format!("%{unit}"), &format!("%-{unit}"));
            }
        }
        let digits = &details.fraction_digits;
        let fraction = match digits.first() {
            _ if !self.time.ends_with("%S") => "",
            Some(first) if digits.iter().any(|other| other != first) => "%.f",
            None | Some(0) => "",
            Some(1..=3) => "%.3f",
            Some(7) => "%.6f0",
            Some(9) => "%.9f",
            Some(_) => "%.6f",
        };
        format + fraction + &self.ending
    }
}

fn date_format(runs: &[&str], order: Option<DateOrder>, details: &mut Details) -> String {
    let numbers: Vec<&str> = runs.iter().copied().filter(|run| is_number(run)).collect();
    let units: &[&str] = match (numbers.first().map(|first| first.len()), numbers.len()) {
        (Some(8), _) => return "%Y%m%d".into(),
        (Some(4), 2) => &["%Y", "%d"],
        (Some(4), _) => &["%Y", "%m", "%d"],
        (_, 2) => &["%d", "%Y"],
        _ if order == Some(DateOrder::Mdy) && !runs.contains(&".") => &["%m", "%d", "%Y"],
        _ => &["%d", "%m", "%Y"],
    };
    let mut units = units.iter().copied();
    let piece = |&run: &&str| -> String {
        let is_long = run.len() > 3;
        let piece = match is_number(run).then(|| units.next()).flatten() {
            Some("%Y") if run.len() == 2 => "%y",
            Some(unit) => {
                details.unpadded_date |= run.len() == 1;
                unit
            }
            None if run.parse::<chrono::Weekday>().is_ok() => ["%a", "%A"][usize::from(is_long)],
            None if ["st", "nd", "rd", "th"].contains(&run) => "",
            None if run.starts_with(|c: char| c.is_ascii_alphabetic()) => ["%b", "%B"][usize::from(is_long)],
            None => run,
        };
        piece.into()
    };
    runs.iter().map(piece).collect()
}

/// The notation of a time that is a bare number, unless that is `yyyymmdd`.
fn numeric_notation(text: &str) -> Option<Notation> {
    match text.split('.').next()?.parse::<u64>().ok()?.checked_ilog10()? + 1 {
        5 => Some(Notation::Serial),
        9 | 10 => Some(Notation::Epoch(SECOND)),
        12 | 13 => Some(Notation::Epoch(SECOND / 1000)),
        _ => None,
    }
}

impl TimeStyle {
    pub fn learn(texts: &[&str], order: Option<DateOrder>) -> Self {
        let stamps: Vec<(&str, Stamp)> =
            texts.iter().filter_map(|&text| Some((text, Stamp::parse_in_time_column(text)?))).collect();
        let holds_days = !stamps.is_empty() && stamps.iter().all(|(_, stamp)| stamp.is_bare_day());
        if let Some((notation, offset)) =
            stamps.first().and_then(|(text, stamp)| Some((numeric_notation(text)?, stamp.offset)))
        {
            return Self { notation, offset, holds_days };
        }
        let mut details = Details::default();
        // A workbook shows a midnight as its date alone.
        let telling = stamps.iter().filter(|(_, stamp)| holds_days || stamp.time.is_some());
        let usual = commonest(telling.map(|&(text, stamp)| Pattern::of(text, stamp, order, &mut details)));
        let usual = usual.unwrap_or(Pattern { date: ISO_DATE.into(), ..Pattern::default() });
        let format = usual.format(&details);
        let items = |format: &str| StrftimeItems::new_lenient(format).parse_to_owned().unwrap_or_default();
        let notation = Notation::Words {
            with_time: items(&(format.clone() + if usual.time.is_empty() { ISO_TIME } else { "" })),
            usual: items(&format),
            in_capitals: format.contains("%b") && !stamps.iter().any(|(text, _)| text.contains(char::is_lowercase)),
        };
        Self { notation, offset: usual.offset, holds_days }
    }

    pub fn write_day(&self, day: i32) -> String {
        self.write_clock(i64::from(day) * DAY)
    }

    pub fn write_instant(&self, instant: Instant, locale: &Locale) -> String {
        let stated = self.offset.map(|offset| instant + i64::from(offset) * SECOND);
        self.write_clock(stated.unwrap_or_else(|| locale.clock_zone().clock(instant)))
    }

    fn write_clock(&self, clock: i64) -> String {
        match &self.notation {
            Notation::Epoch(unit) => clock.div_euclid(*unit).to_string(),
            Notation::Serial => text::number(SERIAL_OF_1970 + clock as f64 / DAY as f64),
            Notation::Words { usual, with_time, in_capitals } => {
                let items = if clock.rem_euclid(DAY) == 0 { usual } else { with_time };
                let text = naive(clock).format_with_items(items.iter()).to_string();
                if *in_capitals { text.to_uppercase() } else { text }
            }
        }
    }
}
