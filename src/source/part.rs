//! One file or sheet of a table, in whichever format its first bytes show.

use std::collections::HashSet;
use std::path::Path;

use rayon::prelude::*;

use super::batch::Batch;
use super::column::Builder;
use super::dataset::partition_of;
use super::delimited::Delimited;
use super::folder::Held;
use super::layout::Layout;
use super::location::{Location, SOURCE_COLUMN, file_stem};
use super::origin::Origin;
use super::parquet::{ParquetFile, is_nested};
use super::stored::{Form, StoredPart};
use super::workbook;
use crate::cancel::checkpoint;
use crate::error::{Error, Result};
use crate::limits;
use crate::values::{CodePage, Decimal, Locale, names, text};

pub struct Part {
    /// Its name in messages.
    pub label: String,
    /// The sheet's name, or the file's without extensions.
    pub stem: String,
    pub stored: StoredPart,
    /// `None` for a typed table.
    rows: Option<TextRows>,
}

struct TextRows {
    layout: Layout,
    batches: Vec<Batch>,
    rest: Option<Box<Delimited>>,
}

impl Part {
    /// The parts in `file`, which is one of `location`'s.
    pub fn open(location: &Location, file: &str, sheet: Option<&str>, encoding: Option<CodePage>) -> Result<Vec<Self>> {
        let stem = file_stem(Path::new(file));
        let stored = |names: Vec<String>, unread, form| {
            let mut partition = partition_of(file, &location.file);
            partition.retain(|value| names::position(&names, &value.name).is_none());
            StoredPart { file: file.into(), names, partition, unread, form }
        };
        let typed = |names, unread, form| Self::new(file, &stem, stored(names, unread, form), None);
        let of_rows = |label: &str, stem: &str, form, mut batches: Vec<Batch>, rest| {
            let layout = Layout::find(&mut batches[0], label)?;
            let stored = stored(layout.names.clone(), Vec::new(), form);
            Self::new(label, stem, stored, Some(TextRows { layout, batches, rest }))
        };
        let bytes = match location.base.open(file)? {
            Held::Table(table) => return Ok(vec![typed(table.names(), table.nested_names(), Form::Memory(table))?]),
            Held::Bytes(bytes) => bytes,
        };
        match bytes.head(4)?.as_slice() {
            b"PAR1" => {
                let fields = ParquetFile::open(&bytes)?.fields;
                let names = fields.iter().map(|field| field.name.to_string()).collect();
                let unread =
                    fields.iter().filter(|field| is_nested(field)).map(|field| field.name.to_string()).collect();
                Ok(vec![typed(names, unread, Form::Parquet(bytes))?])
            }
            b"PK\x03\x04" | b"\xd0\xcf\x11\xe0" => {
                let mut parts = Vec::new();
                for (place, batch) in workbook::sheets(&bytes, file, sheet)? {
                    let (label, stem) = match sheet {
                        Some(_) => (format!("{file} [{}]", place.name), place.name.clone()),
                        None => (file.into(), stem.clone()),
                    };
                    parts.push(of_rows(&label, &stem, Form::Sheet(bytes.clone(), place), vec![batch], None)?);
                }
                Ok(parts)
            }
            magic => {
                let mut reader = Delimited::open(&bytes, file, magic.starts_with(b"\x1f\x8b"), encoding)?;
                let mut batches = Vec::new();
                while batches.is_empty() {
                    batches = reader.next_batches()?;
                    batches.retain(|batch| !batch.rows.is_empty() || reader.is_finished());
                }
                let form = Form::Delimited(bytes, reader.dialect());
                Ok(vec![of_rows(file, &stem, form, batches, Some(Box::new(reader)))?])
            }
        }
    }

    fn new(label: &str, stem: &str, stored: StoredPart, rows: Option<TextRows>) -> Result<Self> {
        let names = &stored.names;
        let refuse = |problem: String, fix| Err(Error::new(format!("{label}, header"), problem, fix));
        if names.len() > limits::COLUMNS {
            let (found, limit) = (text::count(names.len()), text::count(limits::COLUMNS));
            return refuse(format!("it has {found} columns, over the limit of {limit}"), "export fewer columns");
        }
        let mut seen = HashSet::new();
        if let Some(name) = names.iter().find(|name| !seen.insert(name.as_str())) {
            return refuse(format!("two columns are named `{}`", text::clip(name, 60)), "rename or remove one of them");
        }
        Ok(Self { label: label.into(), stem: stem.into(), stored, rows })
    }

    pub fn names(&self) -> &[String] {
        &self.stored.names
    }

    /// The value of a column that is not in the file, and is the same for all its rows.
    pub fn constant(&self, name: &str) -> Option<&str> {
        if name == SOURCE_COLUMN {
            return Some(&self.stem);
        }
        let own = self.stored.partition.iter().find(|value| names::fold(&value.name) == names::fold(name));
        own.map(|own| own.value.as_str())
    }

    pub fn has(&self, name: &str) -> bool {
        self.constant(name).is_some() || names::position(self.names(), name).is_some()
    }

    /// Whether it is a table in memory that gives this column a type of text.
    pub fn declares_text(&self, name: &str) -> bool {
        let Form::Memory(table) = &self.stored.form else { return false };
        self.names().iter().position(|other| other == name).is_some_and(|column| table.holds_text(column))
    }

    pub fn stop_early(&mut self) {
        self.rows.iter_mut().flat_map(|rows| &mut rows.rest).for_each(|reader| reader.stop());
    }

    /// The decimal mark to assume where the values leave it open. Semicolons go with either.
    pub fn decimal_habit(&self, locale: &Locale) -> Option<Decimal> {
        match &self.stored.form {
            Form::Delimited(_, dialect) => locale.decimal.or((dialect.delimiter != b';').then_some(Decimal::Point)),
            _ => Some(Decimal::Point),
        }
    }

    /// Whether its numbers may be formatted with a decimal comma, though a point is the habit.
    pub fn may_have_decimal_commas(&self, locale: &Locale) -> bool {
        match &self.stored.form {
            Form::Delimited(_, dialect) => locale.decimal.is_none() && dialect.delimiter != b',',
            Form::Sheet(..) => locale.decimal != Some(Decimal::Point),
            Form::Parquet(_) | Form::Memory(_) => false,
        }
    }

    /// Feeds each builder its column, where this part has it.
    pub fn read(self, columns: &[Option<usize>], builders: &mut [Builder], origin: &mut Origin) -> Result<()> {
        let Self { label, mut stored, rows, .. } = self;
        origin.begin_part(&label);
        match (rows, &mut stored.form) {
            (Some(rows), form) => rows.read(form, columns, builders, origin)?,
            (None, Form::Memory(table)) => {
                table.read(&label, columns, builders)?;
                origin.add_lines(1..=table.rows())?;
            }
            (None, Form::Parquet(bytes) | Form::Delimited(bytes, _) | Form::Sheet(bytes, _)) => {
                let file = ParquetFile::open(bytes)?;
                file.read(columns, builders)?;
                origin.add_lines(1..=file.rows())?;
            }
        }
        origin.end_part(stored);
        Ok(())
    }
}

impl TextRows {
    fn read(
        self,
        form: &mut Form,
        columns: &[Option<usize>],
        builders: &mut [Builder],
        origin: &mut Origin,
    ) -> Result<()> {
        let Self { mut layout, mut batches, mut rest } = self;
        let mut expected = rest.as_ref().map(|reader| reader.rows_left());
        loop {
            checkpoint()?;
            // The first byte that shows the encoding may come late.
            if let (Some(reader), Form::Delimited(_, dialect)) = (&rest, &mut *form) {
                *dialect = reader.dialect();
            }
            rest = rest.filter(|reader| !reader.is_finished());
            for batch in &mut batches {
                layout.tidy(batch, rest.is_none())?;
                origin.add_lines(batch.rows.iter().map(|row| row.line))?;
            }
            let (next, ()) =
                rayon::join(|| rest.as_mut().map(|reader| reader.next_batches()), || feed(&batches, columns, builders));
            expected.take().into_iter().for_each(|rows| builders.iter_mut().for_each(|builder| builder.reserve(rows)));
            match next {
                Some(next) => batches = next?,
                None => break,
            }
        }
        origin.add_skipped(layout.skipped);
        Ok(())
    }
}

fn feed(batches: &[Batch], columns: &[Option<usize>], builders: &mut [Builder]) {
    for batch in batches {
        builders.par_iter_mut().zip(columns).for_each(|(builder, column)| {
            if let Some(column) = *column {
                builder.extend(batch.rows.iter().map(|row| batch.cell(row, column)));
            }
        });
    }
}
