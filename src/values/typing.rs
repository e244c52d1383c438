//! Deciding what a column's texts stand for, without guessing where they are ambiguous.

use std::borrow::Cow;
use std::sync::Arc;

use rayon::prelude::*;

use super::cell::{Cell, Kind, Levels, Values};
use super::currency::mixed_currencies;
use super::dictionary::Dictionary;
use super::duration::{duration_days, is_exact_duration};
use super::encoding::CodePage;
use super::instant::{DAY, Instant};
use super::key;
use super::names::natural_key;
use super::number::{Decimal, formatted_number, plain_number};
use super::stamp::{DateOrder, Stamp};
use super::unicode::normalized;
use super::zone::Zone;

/// What the user has said about how files are written.
#[derive(Debug, Clone, Default)]
pub struct Locale {
    pub zone: Zone,
    pub date_order: Option<DateOrder>,
    pub decimal: Option<Decimal>,
    pub encoding: Option<CodePage>,
    /// Further words that mean blank.
    pub nulls: Vec<String>,
    /// For times with no offset, where that is not `zone`. Days still end in `zone`.
    pub clock_zone: Option<Zone>,
}

impl Locale {
    pub fn clock_zone(&self) -> &Zone {
        self.clock_zone.as_ref().unwrap_or(&self.zone)
    }

    /// When a write with this stamp happened.
    pub fn write(&self, stamp: Stamp, order: Option<DateOrder>) -> Option<Instant> {
        stamp.write(order, if stamp.time.is_some() { self.clock_zone() } else { &self.zone })
    }
}

/// What the rest of a file shows about a column that leaves the matter open.
#[derive(Debug, Clone, Copy, Default)]
pub struct Conventions {
    pub date_order: Option<DateOrder>,
    pub decimal: Option<Decimal>,
}

impl Conventions {
    /// The conventions that `texts` prove, where they do not contradict each other.
    pub fn shown_by<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let (mut orders, mut decimals) = (Vec::new(), Vec::new());
        for text in texts {
            orders.extend(Stamp::parse(text).and_then(|stamp| stamp.proves()));
            match (formatted_number(text, Decimal::Point), formatted_number(text, Decimal::Comma)) {
                (Some(_), None) => decimals.push(Decimal::Point),
                (None, Some(_)) => decimals.push(Decimal::Comma),
                _ => {}
            }
        }
        Self { date_order: unanimous(&orders), decimal: unanimous(&decimals) }
    }
}

fn unanimous<T: Copy + PartialEq>(votes: &[T]) -> Option<T> {
    votes.first().copied().filter(|first| votes.iter().all(|vote| vote == first))
}

/// A text that cannot be read without the user's help.
#[derive(Debug)]
pub struct Unclear {
    /// Its position among the texts given.
    pub index: usize,
    pub problem: String,
    pub fix: &'static str,
}

/// Whether `text` is a blank in any column.
pub fn is_null(text: &str, locale: &Locale) -> bool {
    matches!(text, "" | "null" | "NULL" | "\\N" | "#N/A" | "000000000000000AAA" | "000000000000000")
        || locale.nulls.iter().any(|null| null == text)
}

/// Whether `text` is a blank among numbers or dates. In a text column, `NA` may be North America.
pub fn is_placeholder(text: &str) -> bool {
    const WORDS: [&str; 12] = ["na", "n/a", "nan", "nat", "none", "null", "<na>", "-", "–", "?", "inf", "-inf"];
    const SPREADSHEET_ERRORS: [&str; 5] = ["#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"];
    (text.len() <= 4 && WORDS.iter().any(|word| word.eq_ignore_ascii_case(text))) || SPREADSHEET_ERRORS.contains(&text)
}

/// The usual words for false and true.
pub const BOOLEAN_WORDS: [[&str; 2]; 10] = [
    ["false", "true"],
    ["no", "yes"],
    ["n", "y"],
    ["f", "t"],
    ["0", "1"],
    ["0.0", "1.0"],
    ["falsch", "wahr"],
    ["nein", "ja"],
    ["faux", "vrai"],
    ["non", "oui"],
];

pub fn boolean(text: &str) -> Option<bool> {
    let word = BOOLEAN_WORDS.as_flattened().iter().position(|word| word.eq_ignore_ascii_case(text));
    // Warehouses write a floating-point flag as `1.0E0`.
    let number = || plain_number(text).filter(|&number| number == 0.0 || number == 1.0);
    word.map(|place| place % 2 == 1).or_else(|| number().map(|number| number == 1.0))
}

/// A spreadsheet runs text that starts with one of these, unless an apostrophe guards it.
pub const FORMULA_STARTS: [char; 4] = ['=', '+', '-', '@'];

/// Reads every text with `parse`, or gives up at the first that is neither readable nor a blank.
fn read_all<T>(texts: &[&str], parse: impl Fn(&str) -> Option<T>) -> Option<Vec<Option<T>>> {
    let read = |text: &&str| match parse(text) {
        None => (text.is_empty() || is_placeholder(text)).then_some(None),
        value => Some(value),
    };
    texts.iter().map(read).collect()
}

/// One cell for each of `texts` if they are all numbers, durations, booleans or dates; `None` if they are text.
pub fn interpret(texts: &[&str], locale: &Locale, file: &dyn Fn() -> Conventions) -> Result<Option<Values>, Unclear> {
    let unless_only_words = |values: Values| {
        let only_words = values.cells.iter().all(|cell| cell.is_blank()) && texts.iter().any(|text| !text.is_empty());
        Ok((!only_words).then_some(values))
    };
    let values = |kind, parsed: Vec<Option<f64>>| {
        let cells = parsed.into_iter().map(|value| value.map_or(Cell::BLANK, Cell::new)).collect();
        unless_only_words(Values { kind, cells })
    };
    if let Some(numbers) = numbers(texts, file)? {
        // Amounts in several currencies can be neither added nor compared.
        return if mixed_currencies(texts.iter()).is_some() { Ok(None) } else { values(Kind::Number, numbers) };
    }
    if let Some(days) = read_all(texts, duration_days)
        && texts.iter().zip(&days).any(|(text, days)| days.is_some() && is_exact_duration(text))
    {
        return values(Kind::Number, days);
    }
    if let Some(flags) = read_all(texts, |text| boolean(text).map(f64::from)) {
        // A lone letter is as likely a code (F for female) as a boolean.
        let lone_letter =
            texts.iter().all(|text| text.len() <= 1) && !(flags.contains(&Some(0.0)) && flags.contains(&Some(1.0)));
        if !lone_letter {
            return values(Kind::Boolean, flags);
        }
    }
    let Some(stamps) = read_all(texts, Stamp::parse) else { return Ok(None) };
    let order = settle_order(texts, &stamps, locale, file)?;
    unless_only_words(dated(&stamps, order, locale))
}

/// One cell for each of `stamps`: dates if none has a time of day, and else times.
pub fn dated(stamps: &[Option<Stamp>], order: Option<DateOrder>, locale: &Locale) -> Values {
    // Date fields arrive padded to midnight, often in UTC; moving them to the zone would change the day.
    let dates = stamps.iter().flatten().all(|s| s.time.unwrap_or(0) == 0 && s.offset.unwrap_or(0) == 0);
    let days = |stamp: Stamp| match dates || stamp.time.is_none() {
        true => stamp.day(order).map(f64::from),
        false => locale.write(stamp, order).map(|write| locale.zone.clock(write) as f64 / DAY as f64),
    };
    let cells = stamps.iter().map(|stamp| stamp.and_then(days).map_or(Cell::BLANK, Cell::new)).collect();
    Values { kind: if dates { Kind::Date } else { Kind::Time }, cells }
}

fn numbers(texts: &[&str], file: &dyn Fn() -> Conventions) -> Result<Option<Vec<Option<f64>>>, Unclear> {
    let read = |decimal: Decimal| {
        let is_plain = |text: &&str| decimal == Decimal::Point || !text.contains('.');
        read_all(texts, |text| {
            Some(text).filter(is_plain).and_then(plain_number).or_else(|| formatted_number(text, decimal))
        })
    };
    let with_point = read(Decimal::Point);
    if with_point.is_some() && !texts.iter().any(|text| text.contains(['.', ','])) {
        return Ok(with_point);
    }
    let (with_point, with_comma) = match (with_point, read(Decimal::Comma)) {
        (Some(with_point), Some(with_comma)) => (with_point, with_comma),
        (with_point, with_comma) => return Ok(with_point.or(with_comma)),
    };
    let Some(index) = (0..texts.len()).find(|&i| with_point[i] != with_comma[i]) else { return Ok(Some(with_point)) };
    match file().decimal {
        Some(Decimal::Point) => Ok(Some(with_point)),
        Some(Decimal::Comma) => Ok(Some(with_comma)),
        None => Err(Unclear {
            index,
            problem: format!("`{}` could have a decimal mark or a thousands mark", texts[index]),
            fix: "set `decimal = \"point\"` or `\"comma\"` in the config, or pass --decimal where there is none",
        }),
    }
}

/// The order of day and month in a column: as it proves, as configured, or as its file proves.
pub fn settle_order(
    texts: &[&str],
    stamps: &[Option<Stamp>],
    locale: &Locale,
    file: &dyn Fn() -> Conventions,
) -> Result<Option<DateOrder>, Unclear> {
    let unreadable = |order| stamps.iter().position(|stamp| stamp.is_some_and(|s| s.day(order).is_none()));
    let Some(open) = unreadable(None) else { return Ok(None) };
    let proved = stamps.iter().enumerate().find_map(|(i, stamp)| Some((i, (*stamp)?.proves()?)));
    if let Some((witness, order)) = proved {
        return match unreadable(Some(order)) {
            None => Ok(Some(order)),
            Some(index) => Err(Unclear {
                index,
                problem: format!("`{}` and `{}` put day and month in different orders", texts[index], texts[witness]),
                fix: "export the file again with one date format",
            }),
        };
    }
    let order = locale.date_order.or_else(|| file().date_order);
    order.map(Some).ok_or_else(|| Unclear {
        index: open,
        problem: format!("`{}` could be day first or month first, and no date in the file settles it", texts[open]),
        fix: "set `date_order = \"dmy\"` or `\"mdy\"` in the config, or pass --date-order where there is none",
    })
}

/// The text that a cell stands for, without the guard that kept a spreadsheet from running it.
fn label(text: &str) -> Cow<'_, str> {
    let text = text.strip_prefix('\'').filter(|rest| rest.starts_with(FORMULA_STARTS)).unwrap_or(text);
    let text = normalized(text);
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text }
}

/// One cell for each of `texts`, read as categories. Both forms of a Salesforce id are one level, as are `7` and `7.0`.
pub fn as_levels(texts: &[&str]) -> Values {
    struct Entry<'a> {
        index: usize,
        number: Cell,
        key: Cow<'a, str>,
        /// Settles most comparisons without a visit to the text, which is seldom in the cache.
        head: (usize, u128),
    }
    let mut entries: Vec<Entry> = Vec::with_capacity(texts.len());
    for (index, text) in texts.iter().copied().enumerate().filter(|(_, text)| !text.is_empty()) {
        let number = plain_number(text).map_or(Cell::BLANK, Cell::new);
        let whole = text.strip_suffix(".0").filter(|_| !number.is_blank()).unwrap_or(text);
        let key = key::short_salesforce_id(text).unwrap_or_else(|| label(whole));
        let (digits, bytes) = natural_key(&key);
        let head = (
            digits,
            u128::from_be_bytes(std::array::from_fn(|place| bytes.as_bytes().get(place).copied().unwrap_or(0))),
        );
        entries.push(Entry { index, number, key, head });
    }
    entries.par_sort_unstable_by(|a, b| (a.number, a.head).cmp(&(b.number, b.head)).then_with(|| a.key.cmp(&b.key)));
    let mut labels = Dictionary::default();
    labels.reserve(entries.len());
    let mut cells = vec![Cell::BLANK; texts.len()];
    let mut numeric = 0;
    for level in entries.chunk_by(|a, b| a.head == b.head && a.key == b.key) {
        let fullest = level.iter().map(|entry| texts[entry.index]).max_by_key(|text| (text.len(), *text));
        let code = labels.intern(&label(fullest.unwrap_or_default()));
        level.iter().for_each(|entry| cells[entry.index] = Cell::new(f64::from(code)));
        numeric += usize::from(!level[0].number.is_blank());
    }
    labels.free_index();
    let ordinal = numeric >= 10 && numeric * 10 >= labels.len() * 8;
    Values { kind: Kind::Text(Arc::new(Levels { labels, ordinal })), cells }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(texts: &[&str]) -> Result<(&'static str, Vec<String>), Unclear> {
        let values = interpret(texts, &Locale::default(), &Conventions::default)?.unwrap_or_else(|| as_levels(texts));
        Ok((values.kind.name(), values.cells.iter().map(|&cell| values.kind.show(cell)).collect()))
    }

    #[test]
    fn one_clear_value_settles_its_column() {
        assert_eq!(read(&["1.234", "1.234,5", "NA"]).unwrap().1, ["1234", "1234.5", ""]);
        assert_eq!(read(&["1.234", "0.5"]).unwrap().1, ["1.234", "0.5"]);
        assert_eq!(read(&["03/04/2025", "25/04/2025"]).unwrap().1, ["2025-04-03", "2025-04-25"]);
    }

    #[test]
    fn ambiguity_is_refused() {
        assert!(read(&["1.234", "17"]).unwrap_err().fix.contains("decimal"));
        assert!(read(&["03/04/2025"]).unwrap_err().fix.contains("date_order"));
        assert!(read(&["25/04/2025", "04/25/2025"]).unwrap_err().problem.contains("different orders"));
    }

    #[test]
    fn words_keep_their_meaning() {
        assert_eq!(read(&["NA", "EMEA"]).unwrap(), ("text", vec!["NA".into(), "EMEA".into()]));
        assert_eq!(read(&["F"]).unwrap().0, "text");
        assert_eq!(read(&["Yes", "FALSE", ""]).unwrap().1, ["true", "false", ""]);
        assert_eq!(read(&["0612", "612"]).unwrap().1, ["0612", "612"]);
    }
}
