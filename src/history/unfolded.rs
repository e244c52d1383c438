//! A history that packs several changes into a row, laid out as a log with one change in each.

use polars::prelude::{Column, DataFrame};

use crate::config::{HistorySettings, OneOrMany};
use crate::error::{Error, Result};
use crate::source::{Folder, Frame, Location, Note, Origin, Slot};

/// In a log's old or new column: there was a value, and the export does not show it.
pub const UNKNOWN_VALUE: &str = "\u{fffd}unknown";
const HEADER: [&str; 3] = ["$field", "$old", "$new"];

/// One change, from a row of the file.
pub struct Entry {
    pub row: usize,
    /// The column that dates it.
    pub at: Slot,
    pub field: String,
    pub old: String,
    pub new: String,
}

/// Where each entry lies in the file, so that later ones can be taken out of it.
#[derive(Clone)]
pub struct Packing {
    pub origin: Origin,
    /// The file's row for each entry. A row's entries follow one another.
    pub rows: Vec<usize>,
    /// What each entry is written as: a cell for each column of a revision, or one item of a JSON list.
    pub cells: Vec<Vec<String>>,
    pub layout: Layout,
    /// What its entries could not show.
    pub notes: Vec<Note>,
}

#[derive(Clone)]
pub enum Layout {
    /// The columns of each revision, which are filled from the first.
    Revisions(Vec<Vec<String>>),
    /// The column that holds the JSON.
    Attributes(String),
}

pub struct Unfolded {
    /// A table in memory, and the settings that read it.
    pub location: Location,
    pub settings: HistorySettings,
    pub packing: Packing,
}

impl Unfolded {
    /// `id` and each entry's `at` must have been read as text.
    pub fn new(
        settings: &HistorySettings,
        (frame, id): (&Frame, Slot),
        entries: Vec<(Entry, Vec<String>)>,
        layout: Layout,
    ) -> Result<Self> {
        let (entries, cells): (Vec<Entry>, _) = entries.into_iter().unzip();
        let column = |name: &str, texts: Vec<&str>| Column::new(name.into(), texts);
        let [field, old, new] = HEADER;
        let columns = vec![
            column(frame.name(id), entries.iter().map(|entry| frame.text(id).get(entry.row)).collect()),
            column(&settings.at, entries.iter().map(|entry| frame.text(entry.at).get(entry.row)).collect()),
            column(field, entries.iter().map(|entry| entry.field.as_str()).collect()),
            column(old, entries.iter().map(|entry| entry.old.as_str()).collect()),
            column(new, entries.iter().map(|entry| entry.new.as_str()).collect()),
        ];
        let table = DataFrame::new(entries.len(), columns).map_err(|_| {
            Error::new(
                &settings.file,
                "its `id` and `at` are one column",
                "name the record's id and the time of the change",
            )
        })?;
        let file = format!("{}, as a list of changes", settings.file);
        let location = Location { base: Folder::default(), file, sheet: settings.sheet.clone() };
        location.base.give(&location.file, table.into());
        let one = |name: &str| Some(OneOrMany(vec![name.into()]));
        let rows = entries.iter().map(|entry| entry.row).collect();
        Ok(Self {
            location,
            settings: HistorySettings { field: Some(field.into()), old: one(old), new: one(new), ..settings.clone() },
            packing: Packing { origin: frame.origin.clone(), rows, cells, layout, notes: Vec::new() },
        })
    }
}
