//! Tables that the pipeline reads and the config does not describe, such as a product list or stored rates of churn.

use std::collections::HashSet;
use std::path::Path;

use rand::seq::SliceRandom;

use super::executor::Surroundings;
use crate::cohort::Exports;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::history::Field;
use crate::report::{Handling, ReplayInput};
use crate::source::{Edits, Frame, Location, Rewritten, Slot, Source, is_table_file, read_as_text, sheet_names};
use crate::stats::seeded;
use crate::values::{Kind, key};

pub struct Lookups<'a> {
    tables: Vec<(Frame<'a>, Vec<Slot>)>,
    pub names: Vec<String>,
    /// Data that it reads, and that cannot be shuffled.
    pub opaque: Vec<String>,
    /// Every cell or word of the files that `static` vouches for.
    static_values: HashSet<String>,
}

impl<'a> Lookups<'a> {
    pub fn read(surroundings: &Surroundings, config: &'a Config, exports: &Exports) -> Result<Self> {
        let (tables, names, opaque) = (Vec::new(), Vec::new(), surroundings.opaque.clone());
        let mut lookups = Self { tables, names, opaque, static_values: HashSet::new() };
        for location in &surroundings.tables {
            match sheets_of(location, config) {
                Ok(sheets) => {
                    lookups.tables.extend(sheets);
                    lookups.names.push(location.file.clone());
                }
                Err(_) => lookups.opaque.push(location.file.clone()),
            }
        }
        for location in &surroundings.vouched {
            if is_table_file(Path::new(&location.file)) {
                for (frame, slots) in sheets_of(location, config)? {
                    let cells = slots.iter().flat_map(|&slot| frame.text(slot).texts.iter());
                    lookups.static_values.extend(cells.map(|cell| key::canonical(cell).into()));
                }
            } else {
                lookups.static_values.extend(values_in(&location.base.path().join(&location.file))?);
            }
        }
        // A small file is a lookup too if it names the levels of a category, as a rate for each plan does.
        for path in &surroundings.small {
            let values = values_in(path)?;
            let is_named = |field: &Field| matches!(&field.kind, Kind::Text(levels) if levels.labels.iter().filter(|level| values.contains(*level)).count() > 1);
            if exports.tables.iter().flat_map(|table| &table.fields).any(is_named) {
                lookups.opaque.push(path.to_string_lossy().into());
            }
        }
        Ok(lookups)
    }

    pub fn is_static(&self, value: &str) -> bool {
        self.static_values.contains(value)
    }

    /// Each column in an order of its own. A plain list says something by what it leaves out, so it loses half its rows.
    pub fn shuffled(&self) -> Result<Rewritten<'_>> {
        let (mut all, mut random) = (Vec::new(), seeded(0));
        for (frame, slots) in &self.tables {
            let (mut edits, mut donors) = (Edits::new(&frame.origin), Vec::from_iter(0..frame.rows()));
            let varying = Vec::from_iter(
                slots.iter().filter(|&&slot| frame.text(slot).codes.windows(2).any(|pair| pair[0] != pair[1])),
            );
            for &&slot in varying.iter().skip(1) {
                donors.shuffle(&mut random);
                let (cells, column) = (frame.text(slot), edits.column(frame.name(slot)));
                let codes = Vec::from_iter(cells.texts.iter().map(|text| column.code(text)));
                donors
                    .iter()
                    .enumerate()
                    .for_each(|(row, &donor)| column.set_code(row, codes[cells.codes[donor] as usize]));
            }
            if varying.len() == 1 {
                (0..frame.rows()).step_by(2).for_each(|row| edits.drop_row(row));
            }
            all.push(edits);
        }
        Rewritten::of(&all)
    }

    /// Every table and data file, with what was done to it.
    pub fn inputs(&self, surroundings: &Surroundings, config: &Config, were_shuffled: bool) -> Vec<ReplayInput> {
        let vouched = Vec::from_iter(surroundings.vouched.iter().map(|location| location.file.clone()));
        let twinned = Vec::from_iter(config.dated_files().cloned());
        let groups = [
            (&twinned, Handling::Twinned),
            (&self.names, if were_shuffled { Handling::Shuffled } else { Handling::Unchanged }),
            (&self.opaque, Handling::Unchanged),
            (&vouched, Handling::Static),
            (&surroundings.written, Handling::Removed),
        ];
        let mut seen = HashSet::new();
        let each = groups.into_iter().flat_map(|(names, handling)| names.iter().map(move |name| (name, handling)));
        each.filter(|own| seen.insert(own.0))
            .map(|(name, handling)| ReplayInput { name: name.clone(), handling })
            .collect()
    }
}

/// The words and phrases of a file in any format.
fn values_in(path: &Path) -> Result<HashSet<String>> {
    let bytes = std::fs::read(path).map_err(|e| Error::reading(path, e))?;
    let is_between_values = |c: char| !c.is_alphanumeric() && !" -_.@&/".contains(c);
    let value = |text: &str| key::canonical(text.trim_start_matches([' ', '-']).trim()).into();
    Ok(String::from_utf8_lossy(&bytes).split(is_between_values).map(value).collect())
}

fn sheets_of<'a>(location: &Location, config: &'a Config) -> Result<Vec<(Frame<'a>, Vec<Slot>)>> {
    let mut sheets = Vec::from_iter(sheet_names(location)?.into_iter().map(Some));
    sheets.resize(sheets.len().max(1), None);
    let read = |sheet| read_as_text(Source::open(&Location { sheet, ..location.clone() }, &config.locale)?);
    sheets.into_iter().map(read).collect()
}
