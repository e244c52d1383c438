//! Encodes a column's cells as they stream past.

use crate::limits;
use crate::values::{
    Cell, Decimal, Dictionary, Instant, Kind, Locale, NEVER, RUN, Stamp, Values, dated, is_null, is_placeholder,
    plain_number,
};

/// What a column is wanted for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Its exact text: ids, labels, and values that are typed together with another file's.
    Text,
    /// Its values, of whatever type they turn out to be.
    Value,
    /// The time of a write. If every time is midnight, they are dates.
    Time,
    /// An instant to score at, of which an explicit midnight is that midnight.
    Cutoff,
}

/// A code for each row. Code 0 is blank.
#[derive(Debug, Clone)]
pub struct TextColumn {
    pub codes: Vec<u32>,
    pub texts: Dictionary,
    /// How its first blank was written, such as `NULL`.
    pub blank: Option<String>,
}

impl TextColumn {
    fn new() -> Self {
        Self { codes: Vec::new(), texts: [""].into_iter().collect(), blank: None }
    }

    pub fn get(&self, row: usize) -> &str {
        self.texts.get(self.codes[row])
    }

    /// The first row that holds `code`.
    pub fn row_of(&self, code: u32) -> usize {
        self.codes.iter().position(|&other| other == code).unwrap_or(0)
    }

    pub fn is_full(&self) -> bool {
        self.texts.text_bytes() > limits::COLUMN_TEXT_BYTES
    }

    fn code(&mut self, text: &str, locale: &Locale) -> u32 {
        if is_null(text, locale) {
            self.blank.get_or_insert_with(|| text.into());
            return 0;
        }
        if self.is_full() { 0 } else { self.texts.intern(text) }
    }

    fn push(&mut self, text: &str, locale: &Locale) {
        let code = self.code(text, locale);
        self.codes.push(code);
    }

    fn extend<'t>(&mut self, mut texts: impl Iterator<Item = &'t str>, locale: &Locale) {
        loop {
            let (mut run, mut length) = ([""; RUN], 0);
            for (place, text) in run.iter_mut().zip(texts.by_ref()) {
                (*place, length) = (text, length + 1);
            }
            for (text, known) in run[..length].iter().zip(self.texts.find_run(&run[..length])) {
                let code = known.filter(|&code| code != 0).unwrap_or_else(|| self.code(text, locale));
                self.codes.push(code);
            }
            if length < RUN {
                return;
            }
        }
    }
}

/// Times as they are read. Those that need the whole column to be understood wait as text.
#[derive(Debug)]
pub struct TimeColumn {
    pub instants: Vec<Instant>,
    pub waiting: TextColumn,
    pub waiting_rows: Vec<u32>,
    /// No time so far has been anything but a date, perhaps padded to midnight.
    pub bare_days: bool,
    pub holds_cutoffs: bool,
}

impl TimeColumn {
    fn push_stamp(&mut self, stamp: Stamp, locale: &Locale) -> Option<()> {
        self.instants.push(locale.write(stamp, None)?);
        self.bare_days &= stamp.is_bare_day();
        Some(())
    }

    fn push(&mut self, text: &str, locale: &Locale) {
        if Stamp::parse_in_time_column(text).and_then(|stamp| self.push_stamp(stamp, locale)).is_some() {
            return;
        }
        if !is_null(text, locale) && !is_placeholder(text) {
            self.waiting_rows.push(self.instants.len() as u32);
            self.waiting.push(text, locale);
        }
        self.instants.push(NEVER);
    }
}

#[derive(Debug)]
pub enum Decoded {
    Text(TextColumn),
    /// Plain numbers skip the dictionary, which all-distinct measurements would swamp.
    Numbers(Values),
    /// So many rows of a column that began as numbers and then held text.
    Spoiled(usize),
    Times(TimeColumn),
}

pub struct Builder<'a> {
    encoded: Decoded,
    /// The cells of a value column that has held only typed times so far. They need no detour through text.
    stamps: Vec<Option<Stamp>>,
    locale: &'a Locale,
}

impl<'a> Builder<'a> {
    pub fn new(role: Role, decimal_habit: Option<Decimal>, locale: &'a Locale) -> Self {
        let encoded = match role {
            Role::Value if decimal_habit == Some(Decimal::Point) => {
                Decoded::Numbers(Values { kind: Kind::Number, cells: Vec::new() })
            }
            Role::Text | Role::Value => Decoded::Text(TextColumn::new()),
            Role::Time | Role::Cutoff => Decoded::Times(TimeColumn {
                instants: Vec::new(),
                waiting: TextColumn::new(),
                waiting_rows: Vec::new(),
                bare_days: role == Role::Time,
                holds_cutoffs: role == Role::Cutoff,
            }),
        };
        Self { encoded, stamps: Vec::new(), locale }
    }

    pub fn finish(mut self) -> Decoded {
        let rows = self.rows();
        match &mut self.encoded {
            Decoded::Text(column) => column.texts.free_index(),
            // A later file held something else.
            Decoded::Numbers(values) if !values.cells.is_empty() && !self.stamps.is_empty() => {
                return Decoded::Spoiled(rows);
            }
            Decoded::Numbers(values) if self.stamps.iter().any(Option::is_some) => {
                *values = dated(&self.stamps, None, self.locale)
            }
            Decoded::Numbers(values) => values.cells.extend(self.stamps.iter().map(|_| Cell::BLANK)),
            Decoded::Spoiled(_) | Decoded::Times(_) => {}
        }
        self.encoded
    }

    /// Makes room at once, which spares copying a long column as it grows.
    pub fn reserve(&mut self, rows: usize) {
        match &mut self.encoded {
            Decoded::Text(column) => column.codes.reserve(rows),
            Decoded::Numbers(values) => values.cells.reserve(rows),
            Decoded::Times(column) => column.instants.reserve(rows),
            Decoded::Spoiled(_) => {}
        }
    }

    pub fn rows(&self) -> usize {
        match &self.encoded {
            Decoded::Text(column) => column.codes.len(),
            Decoded::Numbers(Values { cells, .. }) => cells.len() + self.stamps.len(),
            Decoded::Spoiled(rows) => *rows,
            Decoded::Times(column) => column.instants.len(),
        }
    }

    pub fn extend<'t>(&mut self, texts: impl Iterator<Item = &'t str> + Clone) {
        let locale = self.locale;
        match &mut self.encoded {
            Decoded::Text(column) => column.extend(texts, locale),
            Decoded::Times(column) => texts.for_each(|text| column.push(text, locale)),
            Decoded::Spoiled(rows) => *rows += texts.count(),
            Decoded::Numbers(Values { cells, .. }) => {
                let before = cells.len() + self.stamps.len();
                let cell = |text: &str| match plain_number(text) {
                    Some(number) if locale.nulls.is_empty() => Some(Cell::new(number)),
                    _ if is_null(text, locale) || is_placeholder(text) => Some(Cell::BLANK),
                    number => number.map(Cell::new),
                };
                if texts.clone().try_for_each(|text| cell(text).map(|cell| cells.push(cell))).is_none() {
                    self.encoded =
                        if before == 0 { Decoded::Text(TextColumn::new()) } else { Decoded::Spoiled(before) };
                    self.extend(texts);
                }
            }
        }
    }

    fn push(&mut self, text: &str) {
        match &mut self.encoded {
            Decoded::Text(column) => column.push(text, self.locale),
            _ => self.extend(std::iter::once(text)),
        }
    }

    /// Adds rows that each hold one of `labels`, by its position, or else nothing.
    pub fn extend_coded(&mut self, labels: &[&str], rows: impl Iterator<Item = Option<usize>> + Clone) {
        let label = |position: usize| labels.get(position).copied().unwrap_or_default();
        let positions = rows.map(|row| row.map_or(labels.len(), |position| position.min(labels.len())));
        let Decoded::Text(column) = &mut self.encoded else { return self.extend(positions.map(label)) };
        let mut codes = vec![None; labels.len() + 1];
        for position in positions {
            let code = *codes[position].get_or_insert_with(|| column.code(label(position), self.locale));
            column.codes.push(code);
        }
    }

    /// Adds integers as their digits would be read. A column of numbers takes them without that detour, unless a float
    /// would round one.
    pub fn extend_integers(&mut self, integers: impl Iterator<Item = Option<i64>> + Clone) {
        let is_exact = || integers.clone().flatten().all(|integer| integer.unsigned_abs() < 1_000_000_000_000_000);
        if matches!(self.encoded, Decoded::Numbers(_)) && is_exact() {
            return self.extend_numbers(
                integers.map(|integer| integer.map_or(Cell::BLANK, |integer| Cell::new(integer as f64))),
            );
        }
        if integers.clone().flatten().all(|integer| integer == 0 || integer == 1) {
            return self.extend_coded(&["0", "1"], integers.map(|flag| flag.map(|flag| flag as usize)));
        }
        let mut digits = itoa::Buffer::new();
        integers.for_each(|integer| self.push(integer.map_or("", |integer| digits.format(integer))));
    }

    /// Adds numbers from a typed file.
    pub fn extend_numbers(&mut self, numbers: impl Iterator<Item = Cell>) {
        match &mut self.encoded {
            Decoded::Numbers(Values { cells, .. }) => {
                let start = cells.len();
                cells.extend(numbers);
                for null in self.locale.nulls.iter().filter_map(|null| plain_number(null)).map(Cell::new) {
                    cells[start..].iter_mut().filter(|cell| **cell == null).for_each(|cell| *cell = Cell::BLANK);
                }
            }
            _ => numbers.for_each(|cell| self.push(&Kind::Number.show(cell))),
        }
    }

    /// Adds times from a typed file.
    pub fn extend_stamps(&mut self, stamps: impl Iterator<Item = Option<Stamp>>) {
        if matches!(&self.encoded, Decoded::Numbers(values) if values.cells.is_empty()) && self.locale.nulls.is_empty()
        {
            return self.stamps.extend(stamps);
        }
        // The lines of one order share their time.
        let mut last = (None, String::new());
        for stamp in stamps {
            if let (Decoded::Times(column), Some(stamp)) = (&mut self.encoded, stamp) {
                column.push_stamp(stamp, self.locale);
                continue;
            }
            if stamp != last.0 {
                last = (stamp, stamp.and_then(|stamp| stamp.show()).unwrap_or_default());
            }
            self.push(&last.1);
        }
    }
}
