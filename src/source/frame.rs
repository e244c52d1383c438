//! The columns that were read from a table, and where each row came from.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::OnceLock;

use super::column::{Builder, Decoded, Role, TextColumn, TimeColumn};
use super::layout::UNNAMED;
use super::location::{Location, SOURCE_COLUMN};
use super::origin::Origin;
use crate::error::{Error, Result};
use crate::limits;
use crate::values::{
    Cell, Conventions, DAY, Decimal, Instant, Locale, NEVER, Stamp, Unclear, Values, as_levels, in_waves, interpret,
    is_date_only, key, settle_order, text,
};

/// A handle on a wanted column.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Slot(pub(super) usize);

pub struct Frame<'a> {
    location: Location,
    locale: &'a Locale,
    decimal_habit: Option<Decimal>,
    pub origin: Origin,
    names: Vec<String>,
    columns: Vec<Decoded>,

    /// For each column, whether its type says that it is text, whatever it looks like.
    declared_text: Vec<bool>,
    /// For some columns of text, the value of each distinct text.
    typed: HashMap<usize, Values>,
    conventions: OnceLock<Conventions>,
}

impl<'a> Frame<'a> {
    pub(super) fn new(
        location: Location,
        locale: &'a Locale,
        decimal_habit: Option<Decimal>,
        origin: Origin,
        names: Vec<String>,
        builders: Vec<Builder>,
    ) -> Result<Self> {
        let columns: Vec<Decoded> = builders.into_iter().map(Builder::finish).collect();
        let mut frame = Self {
            location,
            locale,
            decimal_habit,
            origin,
            names,
            columns,
            declared_text: Vec::new(),
            typed: HashMap::new(),
            conventions: OnceLock::new(),
        };
        for index in 0..frame.columns.len() {
            match &frame.columns[index] {
                Decoded::Text(column) if column.is_full() => {
                    let place = format!("{}, column `{}`", frame.origin.name, frame.names[index]);
                    let problem = format!("it holds more than the limit of {} GB", limits::COLUMN_TEXT_BYTES >> 30);
                    return Err(Error::new(place, problem, "export the file without long text"));
                }
                Decoded::Times(column) => {
                    let (writes, bare_days) = frame.read_waiting(column, &frame.names[index])?;
                    if let Decoded::Times(column) = &mut frame.columns[index] {
                        finish_times(column, &writes, bare_days, locale);
                    }
                    frame.refuse_scattered_cutoffs(Slot(index))?;
                }
                _ => {}
            }
        }
        Ok(frame)
    }

    /// A placeholder such as 9999-12-31 is no cutoff, and every day up to it would be searched.
    fn refuse_scattered_cutoffs(&self, slot: Slot) -> Result<()> {
        let Decoded::Times(TimeColumn { instants, holds_cutoffs: true, .. }) = &self.columns[slot.0] else {
            return Ok(());
        };
        let dated = || instants.iter().copied().enumerate().filter(|&(_, at)| at != NEVER).map(|(row, at)| (at, row));
        let Some((first, last)) = dated().min().zip(dated().max()) else { return Ok(()) };
        if last.0 - first.0 <= i64::from(limits::DAYS) * DAY {
            return Ok(());
        }
        let (odd, usual) = if last.0.abs() > first.0.abs() { (last, first) } else { (first, last) };
        let [odd_time, usual_time] = [odd, usual].map(|(at, _)| self.locale.zone.show_write(at));
        let problem = format!(
            "the cutoff {odd_time} is over {} days from another, {usual_time}",
            text::count(limits::DAYS as usize)
        );
        Err(self.error(slot, odd.1, problem, "correct the date, or remove the row"))
    }

    pub(super) fn with_declared_text(self, declared_text: Vec<bool>) -> Self {
        Self { declared_text, ..self }
    }

    /// The instant for each text that waited, and whether they are all bare days.
    fn read_waiting(&self, column: &TimeColumn, name: &str) -> Result<(Vec<Instant>, bool)> {
        let place =
            |code: usize| self.origin.place(column.waiting_rows[column.waiting.row_of(code as u32)] as usize, name);
        let texts: Vec<&str> = column.waiting.texts.iter().collect();
        let parse = |text: &&str| if name == SOURCE_COLUMN { Stamp::find_in(text) } else { Stamp::parse(text) };
        let stamps: Vec<Option<Stamp>> = texts.iter().map(parse).collect();
        if let Some(bad) = (1..texts.len()).find(|&code| stamps[code].is_none()) {
            let problem = format!("`{}` is not a date or time", text::clip(texts[bad], 60));
            return Err(Error::new(place(bad), problem, "write it like 2025-03-17 or 2025-03-17 09:12:44"));
        }
        let order = settle_order(&texts, &stamps, self.locale, &|| self.conventions())
            .map_err(|unclear| Error::new(place(unclear.index), unclear.problem, unclear.fix))?;
        let write = |stamp: &Option<Stamp>| stamp.and_then(|s| self.locale.write(s, order)).unwrap_or(NEVER);
        Ok((stamps.iter().map(write).collect(), stamps.iter().flatten().all(Stamp::is_bare_day)))
    }

    pub fn conventions(&self) -> Conventions {
        const TEXTS_SAMPLED: usize = 5000;
        *self.conventions.get_or_init(|| {
            let dictionaries = self.columns.iter().filter_map(|column| match column {
                Decoded::Text(column) | Decoded::Times(TimeColumn { waiting: column, .. }) => Some(&column.texts),
                _ => None,
            });
            let shown = Conventions::shown_by(dictionaries.flat_map(|texts| texts.iter().take(TEXTS_SAMPLED)));
            Conventions { decimal: shown.decimal.or(self.decimal_habit), ..shown }
        })
    }

    pub(super) fn spoiled(&self) -> Vec<Slot> {
        (0..self.columns.len()).filter(|&i| matches!(self.columns[i], Decoded::Spoiled(_))).map(Slot).collect()
    }

    pub(super) fn plain_numbers(&self) -> Vec<Slot> {
        (0..self.columns.len()).filter(|&i| matches!(self.columns[i], Decoded::Numbers(_))).map(Slot).collect()
    }

    pub(super) fn replace(&mut self, slots: &[Slot], again: Self) {
        for (slot, column) in slots.iter().zip(again.columns) {
            self.columns[slot.0] = column;
        }
        self.conventions = OnceLock::new();
    }

    pub fn location(&self) -> &Location {
        &self.location
    }

    pub fn locale(&self) -> &'a Locale {
        self.locale
    }

    pub fn rows(&self) -> usize {
        self.origin.rows()
    }

    pub fn name(&self, slot: Slot) -> &str {
        &self.names[slot.0]
    }

    /// Whether a column has neither a name nor a value, as after a trailing delimiter.
    pub fn is_spacer(&self, slot: Slot) -> bool {
        self.name(slot).strip_prefix(UNNAMED).is_some_and(|number| number.parse::<usize>().is_ok())
            && match &self.columns[slot.0] {
                Decoded::Numbers(values) => values.cells.iter().all(|cell| cell.is_blank()),
                _ => self.text(slot).texts.len() == 1,
            }
    }

    /// Whether a column is neither a spacer nor unread.
    pub fn is_feature(&self, slot: Slot) -> bool {
        !self.is_spacer(slot) && !self.origin.is_unread(self.name(slot))
    }

    /// An error about one cell.
    pub fn error(&self, slot: Slot, row: usize, problem: impl std::fmt::Display, fix: impl std::fmt::Display) -> Error {
        Error::new(self.origin.place(row, self.name(slot)), problem, fix)
    }

    /// A column that was wanted as [`Role::Text`].
    pub fn text(&self, slot: Slot) -> &TextColumn {
        match &self.columns[slot.0] {
            Decoded::Text(column) => column,
            _ => unreachable!("the column was not wanted as text"),
        }
    }

    pub fn role(&self, slot: Slot) -> Role {
        if matches!(self.columns[slot.0], Decoded::Times(_)) { Role::Time } else { Role::Text }
    }

    /// The code of `text` in a text column, where it need be in no row.
    pub fn add_text(&mut self, slot: Slot, text: &str) -> u32 {
        match &mut self.columns[slot.0] {
            Decoded::Text(column) => column.texts.intern(text),
            _ => unreachable!("the column was not wanted as text"),
        }
    }

    /// Appends `rows` of another frame. `pairs` are our columns and theirs; the rest are blank.
    pub fn adopt(&mut self, other: &Self, rows: &[usize], pairs: &[(Slot, Slot)]) -> Result<()> {
        for (index, column) in self.columns.iter_mut().enumerate() {
            let theirs = pairs.iter().find(|pair| pair.0.0 == index).map(|pair| pair.1);
            match column {
                Decoded::Text(TextColumn { codes, texts, .. }) => {
                    codes.extend(
                        rows.iter().map(|&row| theirs.map_or(0, |slot| texts.intern(other.text(slot).get(row)))),
                    );
                }
                Decoded::Times(column) => {
                    column.instants.extend(rows.iter().map(|&row| theirs.map_or(NEVER, |slot| other.times(slot)[row])))
                }
                Decoded::Numbers(values) => values.cells.resize(values.cells.len() + rows.len(), Cell::BLANK),
                Decoded::Spoiled(_) => {}
            }
        }
        self.origin.begin_part(&other.origin.name);
        self.origin.add_lines(rows.iter().map(|&row| other.origin.line(row)))
    }

    pub fn into_text(mut self, slot: Slot) -> TextColumn {
        match self.columns.swap_remove(slot.0) {
            Decoded::Text(column) => column,
            _ => unreachable!("the column was not wanted as text"),
        }
    }

    /// Every column, in the order in which they were wanted. All must have been wanted as text.
    pub fn into_texts(self) -> Vec<TextColumn> {
        let text = |column| if let Decoded::Text(column) = column { Some(column) } else { None };
        self.columns.into_iter().filter_map(text).collect()
    }

    /// A column of ids, which must not have been rounded by a spreadsheet.
    pub fn keys(&self, slot: Slot) -> Result<&TextColumn> {
        let column = self.text(slot);
        // Ids hardly ever hold these marks, and one search of all their text is quick.
        let mut suspects = column.texts.iter().take(if column.texts.holds_any(*b".,+") { usize::MAX } else { 0 });
        match suspects.position(key::is_ruined) {
            None => Ok(column),
            Some(code) => Err(self.error(
                slot,
                column.row_of(code as u32),
                format!(
                    "the id `{}` was rounded by a spreadsheet, and its digits are lost",
                    column.texts.get(code as u32)
                ),
                "export the file again, and keep the id column as text if you open it",
            )),
        }
    }

    /// A column that was wanted as [`Role::Time`]; [`NEVER`] where it is blank.
    pub fn times(&self, slot: Slot) -> &[Instant] {
        match &self.columns[slot.0] {
            Decoded::Times(column) => &column.instants,
            _ => unreachable!("the column was not wanted as times"),
        }
    }

    /// A column that was wanted as text, read as times.
    pub fn text_as_times(&self, slot: Slot) -> Result<Vec<Instant>> {
        let column = self.text(slot);
        let mut builder = Builder::new(Role::Time, None, self.locale);
        builder.extend((0..self.rows()).map(|row| column.get(row)));
        let (location, names) = (self.location.clone(), vec![self.name(slot).into()]);
        Ok(Self::new(location, self.locale, None, self.origin.clone(), names, vec![builder])?.times(Slot(0)).to_vec())
    }

    /// [`Self::times`] for a column that may have no blanks.
    pub fn full_times(&self, slot: Slot) -> Result<&[Instant]> {
        match self.times(slot).iter().position(|&time| time == NEVER) {
            Some(row) => Err(self.error(slot, row, "the date is blank", "fill it in, or remove the row")),
            None => Ok(self.times(slot)),
        }
    }

    /// One cell for each of `texts`, unless they are text. `row_of` places a text for an error.
    pub fn interpret(&self, slot: Slot, texts: &[&str], row_of: impl Fn(usize) -> usize) -> Result<Option<Values>> {
        let error = |unclear: Unclear| self.error(slot, row_of(unclear.index), unclear.problem, unclear.fix);
        interpret(texts, self.locale, &|| self.conventions()).map_err(error)
    }

    /// [`Self::interpret`] for each distinct text of the column itself.
    pub fn interpret_own(&self, slot: Slot, texts: &[&str]) -> Result<Option<Values>> {
        let interpret = || self.interpret(slot, texts, |code| self.text(slot).row_of(code as u32));
        if self.declared_text.get(slot.0) != Some(&true) {
            return interpret();
        }
        // pandas leaves dates as strings unless it is told otherwise, and they are evidence all the same.
        let is_written_as_time = |text: &&str| text.contains(['-', '/', ':']) && Stamp::parse(text).is_some();
        let may_be_times = texts.iter().find(|text| !text.is_empty()).is_some_and(is_written_as_time);
        Ok(may_be_times.then(|| interpret().ok()).flatten().flatten().filter(|values| values.kind.is_temporal()))
    }

    /// Types some columns of text once, as they will be read several times.
    pub fn type_columns(&mut self, slots: &[Slot]) -> Result<()> {
        let of_texts = |&slot: &Slot| match &self.columns[slot.0] {
            Decoded::Text(column) => self.distinct_values(slot, column).map(Some),
            _ => Ok(None),
        };
        let typed = in_waves(slots, of_texts)?;
        self.typed.extend(slots.iter().zip(typed).filter_map(|(slot, typed)| Some((slot.0, typed?))));
        Ok(())
    }

    fn distinct_values(&self, slot: Slot, column: &TextColumn) -> Result<Values> {
        let texts: Vec<&str> = column.texts.iter().collect();
        Ok(self.interpret_own(slot, &texts)?.unwrap_or_else(|| as_levels(&texts)))
    }

    /// The typed value of each row.
    pub fn values(&self, slot: Slot) -> Result<Cow<'_, Values>> {
        if let Decoded::Numbers(values) = &self.columns[slot.0] {
            return Ok(Cow::Borrowed(values));
        }
        let column = self.text(slot);
        Ok(Cow::Owned(match self.typed.get(&slot.0) {
            Some(typed) => typed.pick(&column.codes),
            None => self.distinct_values(slot, column)?.pick(&column.codes),
        }))
    }
}

fn finish_times(column: &mut TimeColumn, writes: &[Instant], bare_days: bool, locale: &Locale) {
    for (&row, &code) in column.waiting_rows.iter().zip(&column.waiting.codes) {
        column.instants[row as usize] = writes[code as usize];
    }
    // Workbooks and weekly exports pad dates to midnight. If every time is midnight, they are dates.
    if column.bare_days && bare_days {
        for instant in column.instants.iter_mut().filter(|time| **time != NEVER && !is_date_only(**time)) {
            *instant = locale.zone.midnight(locale.clock_zone().day(*instant) + 1) - 1;
        }
    }
}
