//! One file or sheet of a table, in whichever format its first bytes show.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::batch::Batch;
use super::column::Builder;
use super::delimited::Delimited;
use super::layout::Layout;
use super::location::file_stem;
use super::origin::Origin;
use super::{parquet, workbook};
use crate::cancel::checkpoint;
use crate::error::{Error, Result};
use crate::limits;
use crate::values::{Decimal, Locale, text};

pub struct Part {
    /// Its name in messages.
    pub label: String,
    /// The sheet's name, or the file's without extensions.
    pub stem: String,
    pub names: Vec<String>,
    content: Content,
}

enum Content {
    Parquet(PathBuf),
    Rows { layout: Layout, batches: Vec<Batch>, rest: Option<Box<Delimited>> },
}

impl Part {
    pub fn open(path: &Path, label: &str, sheet: Option<&str>) -> Result<Vec<Self>> {
        let mut magic = Vec::new();
        File::open(path).and_then(|file| file.take(4).read_to_end(&mut magic)).map_err(|e| Error::reading(path, e))?;
        let stem = file_stem(path);
        match magic.as_slice() {
            b"PAR1" => Ok(vec![Self::new(label, &stem, parquet::names(path)?, Content::Parquet(path.into()))?]),
            b"PK\x03\x04" | b"\xd0\xcf\x11\xe0" => {
                let as_part = |(name, batch): (String, Batch)| match sheet {
                    Some(_) => Self::of_rows(&format!("{label} [{name}]"), &name, vec![batch], None),
                    None => Self::of_rows(label, &stem, vec![batch], None),
                };
                workbook::sheets(path, label, sheet)?.into_iter().map(as_part).collect()
            }
            _ => {
                let mut reader = Delimited::open(path, label, magic.starts_with(b"\x1f\x8b"))?;
                let mut batches = Vec::new();
                while batches.is_empty() {
                    batches = reader.next_batches()?;
                    batches.retain(|batch| !batch.rows.is_empty() || reader.is_finished());
                }
                Ok(vec![Self::of_rows(label, &stem, batches, Some(Box::new(reader)))?])
            }
        }
    }

    fn of_rows(label: &str, stem: &str, mut batches: Vec<Batch>, rest: Option<Box<Delimited>>) -> Result<Self> {
        let layout = Layout::find(&mut batches[0], label)?;
        Self::new(label, stem, layout.names.clone(), Content::Rows { layout, batches, rest })
    }

    fn new(label: &str, stem: &str, names: Vec<String>, content: Content) -> Result<Self> {
        let refuse = |problem: String, fix| Err(Error::new(format!("{label}, header"), problem, fix));
        if names.len() > limits::COLUMNS {
            let (found, limit) = (text::count(names.len()), text::count(limits::COLUMNS));
            return refuse(format!("it has {found} columns, over the limit of {limit}"), "export fewer columns");
        }
        let mut seen = HashSet::new();
        if let Some(name) = names.iter().find(|name| !seen.insert(name.as_str())) {
            return refuse(format!("two columns are named `{}`", text::clip(name, 60)), "rename or remove one of them");
        }
        Ok(Self { label: label.into(), stem: stem.into(), names, content })
    }

    pub fn stop_early(&mut self) {
        if let Content::Rows { rest, .. } = &mut self.content {
            rest.iter_mut().for_each(|reader| reader.stop());
        }
    }

    /// The decimal mark to assume where the values leave it open. Semicolons go with either.
    pub fn decimal_habit(&self, locale: &Locale) -> Option<Decimal> {
        match &self.content {
            Content::Rows { rest: Some(reader), .. } => {
                locale.decimal.or((reader.delimiter != b';').then_some(Decimal::Point))
            }
            _ => Some(Decimal::Point),
        }
    }

    /// Feeds each builder its column, where this part has it.
    pub fn read(self, columns: &[Option<usize>], builders: &mut [Builder], origin: &mut Origin) -> Result<()> {
        origin.begin_part(&self.label);
        let (mut layout, mut batches, mut rest) = match self.content {
            Content::Parquet(path) => {
                return origin.add_lines(1..=parquet::read(&path, &self.names, columns, builders)?);
            }
            Content::Rows { layout, batches, rest } => (layout, batches, rest),
        };
        let mut expected = rest.as_ref().map(|reader| reader.rows_left());
        loop {
            checkpoint()?;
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
