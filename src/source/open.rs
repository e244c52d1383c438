//! Opens a table, takes the columns that are wanted, and reads them.

use super::column::{Builder, Role};
use super::frame::{Frame, Slot};
use super::location::Location;
use super::origin::Origin;
use super::part::Part;
use crate::cancel::checkpoint;
use crate::error::{Error, Result};
use crate::values::{Decimal, Locale, names};

/// How the columns begin in which pandas stores an index that has no name. A model never sees them.
const PANDAS_INDEX: &str = "__index_level_";

/// The sheets of a workbook that hold tables; none for any other file.
pub fn sheet_names(location: &Location) -> Result<Vec<String>> {
    if location.base.path().join(&location.file).is_dir() {
        return Ok(Vec::new());
    }
    let parts = Part::open(location, &location.file, location.sheet.as_deref().or(Some("*")), None)?;
    Ok(parts.into_iter().filter(|part| part.label != location.file).map(|part| part.stem).collect())
}

/// An open table whose header is known and whose rows are yet to be read.
pub struct Source<'a> {
    location: Location,
    locale: &'a Locale,
    parts: Vec<Part>,
    names: Vec<String>,
    wanted: Vec<(String, Role)>,
}

impl<'a> Source<'a> {
    pub fn open(location: &Location, locale: &'a Locale) -> Result<Self> {
        let mut parts = Vec::new();
        for file in location.files()? {
            parts.extend(Part::open(location, &file, location.sheet.as_deref(), locale.encoding)?);
        }
        let headers: Vec<_> = parts.iter().map(|part| part.stored.header()).collect();
        let mut names = names::union(headers.iter().map(Vec::as_slice));
        names.retain(|name| !name.starts_with(PANDAS_INDEX));
        Ok(Self { location: location.clone(), locale, parts, names, wanted: Vec::new() })
    }

    /// Reads only the first block of each CSV file, for a look at what its columns hold.
    pub fn sample(mut self) -> Self {
        self.parts.iter_mut().for_each(Part::stop_early);
        self
    }

    /// The distinct texts near the top of one column.
    pub fn peek(&self, name: &str, key: &str) -> Result<Vec<String>> {
        let mut source = Self::open(&self.location, self.locale)?.sample();
        let slot = source.want(name, Role::Text, key)?;
        Ok(source.read()?.text(slot).texts.iter().skip(1).map(String::from).collect())
    }

    /// The header.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The header's own spelling of the column that the setting `key` names.
    pub fn resolve(&self, name: &str, key: &str) -> Result<String> {
        match names::position(&self.names, name) {
            Some(index) => Ok(self.names[index].clone()),
            None if self.parts[0].has(name) => Ok(name.into()),
            None => Err(Error::new(
                format!("{}, header", self.location.file),
                format!("there is no column `{name}`, which `{key}` needs"),
                names::suggest(&self.names, name),
            )),
        }
    }

    /// Asks for the column that the setting `key` names. Every file of the table must have it.
    pub fn want(&mut self, name: &str, role: Role, key: &str) -> Result<Slot> {
        let name = self.resolve(name, key)?;
        self.parts.iter().try_for_each(|part| part.stored.require_read(&name, key))?;
        if let Some(part) = self.parts.iter().find(|part| !part.has(&name)) {
            let problem = format!("there is no column `{name}`, which `{key}` needs");
            return Err(Error::new(&part.label, problem, "give every file of the table this column"));
        }
        Ok(self.want_exactly(&name, role))
    }

    /// [`Self::want`] for an optional setting.
    pub fn want_if(&mut self, name: Option<&String>, role: Role, key: &str) -> Result<Option<Slot>> {
        name.map(|name| self.want(name, role, key)).transpose()
    }

    /// Asks for a column of [`Self::names`]. It is blank for the rows of files that lack it.
    pub fn want_exactly(&mut self, name: &str, role: Role) -> Slot {
        let known = self.wanted.iter().position(|(other, other_role)| other == name && *other_role == role);
        Slot(known.unwrap_or_else(|| {
            self.wanted.push((name.into(), role));
            self.wanted.len() - 1
        }))
    }

    pub fn read(self) -> Result<Frame<'a>> {
        let may_have_decimal_commas = self.parts[0].may_have_decimal_commas(self.locale);
        let mut frame = self.read_once()?;
        // A column that began as numbers and turned out to hold text is read again as text.
        let spoiled = frame.spoiled();
        Self::read_again_as_text(&mut frame, &spoiled)?;
        // So is one that took `14.980` for a fraction, where the other columns show decimal commas.
        let numbers = frame.plain_numbers();
        if may_have_decimal_commas && !numbers.is_empty() && frame.conventions().decimal == Some(Decimal::Comma) {
            Self::read_again_as_text(&mut frame, &numbers)?;
        }
        Ok(frame)
    }

    fn read_again_as_text(frame: &mut Frame<'a>, slots: &[Slot]) -> Result<()> {
        if !slots.is_empty() {
            let mut again = Self::open(frame.location(), frame.locale())?;
            for &slot in slots {
                again.want_exactly(frame.name(slot), Role::Text);
            }
            frame.replace(slots, again.read_once()?);
        }
        Ok(())
    }

    fn read_once(self) -> Result<Frame<'a>> {
        let habit = self.parts[0].decimal_habit(self.locale);
        let is_text: Vec<bool> = self.wanted.iter().map(|(name, _)| self.parts[0].declares_text(name)).collect();
        let builder = |((_, role), &is_text): (&(String, Role), &bool)| {
            Builder::new(*role, habit.filter(|_| !is_text), self.locale)
        };
        let mut builders: Vec<Builder> = self.wanted.iter().zip(&is_text).map(builder).collect();
        let mut origin = Origin::new(&self.location.file);
        for part in self.parts {
            checkpoint()?;
            let header = names::Index::new(part.names());
            let column =
                |name: &String| header.position(name).filter(|&at| !part.stored.unread.contains(&part.names()[at]));
            let columns: Vec<Option<usize>> = self.wanted.iter().map(|(name, _)| column(name)).collect();
            let fillers: Vec<String> =
                self.wanted.iter().map(|(name, _)| part.constant(name).unwrap_or_default().into()).collect();
            part.read(&columns, &mut builders, &mut origin)?;
            for (builder, filler) in builders.iter_mut().zip(&fillers) {
                builder.extend(std::iter::repeat_n(filler.as_str(), origin.rows() - builder.rows()));
            }
        }
        let names = self.wanted.into_iter().map(|(name, _)| name).collect();
        Ok(Frame::new(self.location, self.locale, habit, origin, names, builders)?.with_declared_text(is_text))
    }
}

/// Reads every column as text.
pub fn read_as_text(mut source: Source<'_>) -> Result<(Frame<'_>, Vec<Slot>)> {
    let slots = source.names().to_vec().iter().map(|name| source.want_exactly(name, Role::Text)).collect();
    Ok((source.read()?, slots))
}
