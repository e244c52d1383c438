//! All the habits of one column.

use super::habit::commonest;
use super::number::NumberStyle;
use super::time::TimeStyle;
use crate::values::cell::{Cell, Kind};
use crate::values::duration::DurationStyle;
use crate::values::instant::{DAY, Instant, SECOND, is_date_only};
use crate::values::key;
use crate::values::number::Decimal;
use crate::values::typing::{BOOLEAN_WORDS, Conventions, FORMULA_STARTS, Locale, boolean, is_placeholder};

pub struct Spelling<'a> {
    locale: &'a Locale,
    pub blank: String,
    number: NumberStyle,
    duration: Option<DurationStyle>,
    time: TimeStyle,
    /// False, then true.
    flags: [String; 2],
    /// One of its ids, if it holds Salesforce ids, which have two lengths.
    id: Option<String>,
    guards_formulas: bool,
}

impl<'a> Spelling<'a> {
    /// `texts` are some of the column's own, and `file` settles what they leave open.
    pub fn learn(texts: &[&str], blank: Option<&str>, file: Conventions, locale: &'a Locale) -> Self {
        let own = Conventions::shown_by(texts.iter().copied());
        let ids: Vec<&str> = texts.iter().copied().filter(|text| key::looks_like_salesforce_id(text)).collect();
        let id_length = commonest(ids.iter().map(|id| id.len())).filter(|_| ids.len() * 2 > texts.len());
        // Among words, `NA` may be a value.
        let is_typed = |text: &&str| is_placeholder(text) || text.contains(|c: char| c.is_ascii_digit());
        let placeholder = texts
            .iter()
            .copied()
            .find(|text| is_placeholder(text))
            .filter(|_| texts.len() > 1 && texts.iter().all(is_typed));
        Self {
            locale,
            blank: blank.or(placeholder).unwrap_or_default().into(),
            number: NumberStyle::learn(texts, own.decimal.or(file.decimal).unwrap_or(Decimal::Point)),
            duration: DurationStyle::learn(texts),
            time: TimeStyle::learn(texts, own.date_order.or(locale.date_order).or(file.date_order)),
            flags: [false, true].map(|flag| flag_word(texts, flag)),
            id: ids.into_iter().find(|id| Some(id.len()) == id_length).map(String::from),
            guards_formulas: texts
                .iter()
                .any(|text| text.strip_prefix('\'').is_some_and(|rest| rest.starts_with(FORMULA_STARTS))),
        }
    }

    pub fn cell(&self, kind: &Kind, cell: Cell) -> String {
        let Some(value) = cell.value() else { return self.blank.clone() };
        match kind {
            Kind::Number => self.duration.map_or_else(|| self.number.write(value), |style| style.write(value)),
            Kind::Boolean => self.flag(value != 0.0).into(),
            Kind::Date => self.time.write_day(value as i32),
            Kind::Time if self.time.holds_days && Kind::clock(value) % DAY == 0 => self.time.write_day(value as i32),
            Kind::Time => self.time.write_instant(self.locale.zone.instant(Kind::clock(value)), self.locale),
            Kind::Text(levels) => self.text(levels.labels.get(value as u32)),
        }
    }

    pub fn flag(&self, flag: bool) -> &str {
        &self.flags[usize::from(flag)]
    }

    pub fn text(&self, text: &str) -> String {
        match &self.id {
            _ if text.is_empty() => self.blank.clone(),
            Some(id) if key::looks_like_salesforce_id(text) => key::spelled_like(id, &key::canonical(text)),
            _ if self.guards_formulas && text.starts_with(FORMULA_STARTS) => format!("'{text}"),
            _ => text.into(),
        }
    }

    /// The time of a write, such that it reads back as earlier than `cutoff`. A date means the end of its day.
    pub fn stamp(&self, write: Instant, cutoff: Instant) -> String {
        let zone = &self.locale.zone;
        if self.time.holds_days {
            return self.time.write_day(zone.day(write).min(zone.day(cutoff) - 1));
        }
        self.time.write_instant(write - if is_date_only(write) { write.rem_euclid(SECOND) } else { 0 }, self.locale)
    }
}

/// The column's own word, or else the opposite of its other word, in the same case.
fn flag_word(texts: &[&str], flag: bool) -> String {
    let word_for = |flag: bool| texts.iter().copied().find(|text| boolean(text) == Some(flag));
    let opposite = |other: &str| {
        let word =
            BOOLEAN_WORDS.iter().find(|pair| pair[usize::from(!flag)].eq_ignore_ascii_case(other))?[usize::from(flag)];
        Some(match (other.starts_with(char::is_uppercase), other.contains(char::is_lowercase)) {
            (true, true) => word[..1].to_uppercase() + &word[1..],
            (true, false) => word.to_uppercase(),
            (false, _) => word.into(),
        })
    };
    word_for(flag).map(String::from).or_else(|| opposite(word_for(!flag)?)).unwrap_or(flag.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::values::typing::interpret;

    /// `value`, as a column that holds `texts` would write it.
    fn spelled(texts: &[&str], value: &str) -> String {
        let locale = Locale::default();
        let values = interpret(&[value], &locale, &Conventions::default).unwrap().unwrap();
        Spelling::learn(texts, None, Conventions::default(), &locale).cell(&values.kind, values.cells[0])
    }

    #[test]
    fn times_follow_their_column() {
        for (example, expected) in [
            ("2023-11-25T10:00:00.000Z", "2025-05-02T15:04:00.000Z"),
            ("2023-11-25 10:00:00 -0700", "2025-05-02 08:04:00 -0700"),
            ("25/11/2023 10:00", "02/05/2025 15:04"),
            ("1/25/2023, 9:00 AM", "5/2/2025, 3:04 PM"),
            ("25.11.23 10:00", "02.05.25 15:04"),
            ("Sat, 25 Nov 2023 10:00:00 GMT", "Fri, 02 May 2025 15:04:00 GMT"),
            ("25-NOV-23 10:00", "02-MAY-25 15:04"),
            ("1700000000000", "1746198240000"),
            ("2023-11-25", "2025-05-02 15:04:00"),
        ] {
            assert_eq!(spelled(&[example], "2025-05-02 15:04:00"), expected);
        }
        assert_eq!(spelled(&["2023-11-25 00:00:00"], "2025-05-02"), "2025-05-02 00:00:00");
        assert_eq!(spelled(&["November 5, 2023"], "2025-06-02"), "June 2, 2025");
    }

    #[test]
    fn numbers_and_flags_follow_their_column() {
        assert_eq!(spelled(&["1.200,50 €", "3,00 €"], "-14500.5"), "-14.500,50 €");
        assert_eq!(spelled(&["$5", "($1,200)"], "-14500.25"), "($14,500.25)");
        assert_eq!(spelled(&["300.0", "1.25"], "7"), "7.0");
        assert_eq!([["Yes"], ["TRUE"], ["1"]].map(|texts| spelled(&texts, "false")), ["No", "FALSE", "0"]);
    }
}
