//! A second look at the text of a table or a history, decoded again from the source that is held.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use crate::error::Result;
use crate::source::{Frame, Location, Origin, Role, Slot, Source, TextColumn};
use crate::values::{Locale, Spelling, Stamp};

/// Enough distinct texts to show a column's habits.
const TEXTS_SAMPLED: usize = 2000;

pub struct Texts<'a> {
    location: &'a Location,
    locale: &'a Locale,
    rows: usize,
    spellings: Mutex<HashMap<String, Arc<Spelling<'a>>>>,
    columns: Mutex<HashMap<String, Arc<TextColumn>>>,
}

impl<'a> Texts<'a> {
    pub fn new(location: &'a Location, locale: &'a Locale, origin: &Origin) -> Self {
        Self { location, locale, rows: origin.stored_rows(), spellings: Mutex::default(), columns: Mutex::default() }
    }

    /// Every row of some columns.
    pub fn read(&self, names: &[&str]) -> Result<(Frame<'a>, Vec<Slot>)> {
        read_columns(Source::open(self.location, self.locale)?, names)
    }

    /// Every row of one column, which is kept for later copies.
    pub fn column(&self, name: &str) -> Result<Arc<TextColumn>> {
        let known = || self.columns.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(column) = known().get(name) {
            return Ok(column.clone());
        }
        let (frame, slots) = self.read(&[name])?;
        let column = Arc::new(frame.into_text(slots[0]));
        known().insert(name.into(), column.clone());
        Ok(column)
    }

    pub fn spelling(&self, name: &str) -> Result<Arc<Spelling<'a>>> {
        let known = || self.spellings.lock().unwrap_or_else(PoisonError::into_inner);
        if known().is_empty() {
            let sampled = self.sample()?;
            known().extend(sampled);
        }
        if let Some(spelling) = known().get(name) {
            return Ok(spelling.clone());
        }
        let (frame, slots) = read_columns(Source::open(self.location, self.locale)?, &[name])?;
        let spelling = Arc::new(self.learn(&frame, slots[0]));
        known().insert(name.into(), spelling.clone());
        Ok(spelling)
    }

    /// The spelling of each column that the start of the table shows well enough.
    fn sample(&self) -> Result<Vec<(String, Arc<Spelling<'a>>)>> {
        let source = Source::open(self.location, self.locale)?.sample();
        let header = source.names().to_vec();
        let (frame, slots) = read_columns(source, &header)?;
        // A date such as 03/04/2025 does not show which number is the day.
        let is_telling =
            |text: &str| !text.contains('/') || Stamp::parse(text).is_none_or(|stamp| stamp.proves().is_some());
        let is_whole = frame.rows() == self.rows;
        let is_shown = |slot: &Slot| is_whole || frame.text(*slot).texts.iter().skip(1).any(is_telling);
        let learn = |slot: Slot| (frame.name(slot).to_string(), Arc::new(self.learn(&frame, slot)));
        Ok(slots.into_iter().filter(is_shown).map(learn).collect())
    }

    fn learn(&self, frame: &Frame, slot: Slot) -> Spelling<'a> {
        let column = frame.text(slot);
        let step = column.texts.len().div_ceil(TEXTS_SAMPLED);
        let texts: Vec<&str> = column.texts.iter().skip(1).step_by(step).collect();
        Spelling::learn(&texts, column.blank.as_deref(), frame.conventions(), self.locale)
    }
}

fn read_columns<'a>(mut source: Source<'a>, names: &[impl AsRef<str>]) -> Result<(Frame<'a>, Vec<Slot>)> {
    let slots = names.iter().map(|name| source.want_exactly(name.as_ref(), Role::Text)).collect();
    Ok((source.read()?, slots))
}
