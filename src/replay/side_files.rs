//! Data files that the config does not describe.
//!
//! One that is keyed by account id stays behind when ids are permuted. One that is keyed by a record's id or a
//! company's name would follow its account and never move, so its key is shuffled along with all else that is unknown.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::Path;
use std::sync::OnceLock;

use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::workspace::Workspace;
use crate::cohort::Exports;
use crate::config::Config;
use crate::error::Result;
use crate::history::{Field, Table};
use crate::source::{
    Edits, Folder, Frame, Location, Role, Slot, Source, TextColumn, is_table_file, read_as_text, rewrite, sheet_names,
};
use crate::stats::seeded;
use crate::values::{Cell, key, names, plain_number};

/// Data in these forms is named as an assumption, though it cannot be looked into.
const OTHER_DATA: [&str; 12] =
    ["json", "jsonl", "pkl", "pickle", "joblib", "feather", "arrow", "db", "sqlite", "duckdb", "rds", "npy"];
/// A column is a key if it has this many distinct values, and most of them each point to one account.
const LEAST_KEYS: usize = 10;

#[derive(Default)]
pub struct SideFiles<'a> {
    pub names: Vec<String>,
    /// Those that hold something about accounts, each with the columns that say whose.
    keyed: Vec<(Frame<'a>, Vec<Slot>)>,
    folder: Folder,
}

/// Values that each belong to one account.
struct Identifiers<'a> {
    values: HashSet<Cow<'a, str>>,
    /// The table's name and the column's.
    names: [String; 2],
}

impl<'a> SideFiles<'a> {
    pub fn find(workspace: &Workspace, config: &'a Config, exports: &Exports) -> Self {
        let is_other_data = |path: &Path| {
            path.extension()
                .is_some_and(|extension| OTHER_DATA.iter().any(|known| extension.eq_ignore_ascii_case(known)))
        };
        let files = workspace.inventory.files.iter().filter(|path| workspace.exports.binary_search(path).is_err());
        let files = files.filter(|path| is_table_file(path) || is_other_data(path));
        let names: Vec<String> = files.map(|path| path.to_string_lossy().into()).collect();
        let (folder, identifiers) = (Folder::from(workspace.original.as_path()), OnceLock::new());
        let keyed_sheet = |location: Location| {
            // What cannot be read as a table stays an assumption.
            let open = || Source::open(&location, &config.locale).ok();
            let (sample, slots) = read_as_text(open()?.sample()).ok()?;
            let identifiers = identifiers.get_or_init(|| {
                exports.tables.iter().flat_map(|table| identifiers_of(table, exports)).collect::<Vec<_>>()
            });
            let is_key =
                |slot: &&Slot| identifiers.iter().any(|known| known.are_in(sample.name(**slot), sample.text(**slot)));
            let mut source = open()?;
            let keys: Vec<Slot> =
                slots.iter().filter(is_key).map(|&slot| source.want_exactly(sample.name(slot), Role::Text)).collect();
            if keys.is_empty() { None } else { Some((source.read().ok()?, keys)) }
        };
        let sheets = |file: &String| {
            let location = Location { base: folder.clone(), file: file.clone(), sheet: None };
            let sheets: Vec<Option<String>> =
                sheet_names(&location).unwrap_or_default().into_iter().map(Some).collect();
            let sheets = if sheets.is_empty() { vec![None] } else { sheets };
            sheets.into_iter().map(move |sheet| Location { sheet, ..location.clone() })
        };
        let keyed = names
            .iter()
            .filter(|name| is_table_file(Path::new(name)))
            .flat_map(sheets)
            .filter_map(keyed_sheet)
            .collect();
        Self { names, keyed, folder }
    }

    pub fn any_is_keyed(&self) -> bool {
        !self.keyed.is_empty()
    }

    /// Writes the keyed files under `out`, with each row under another's keys.
    pub fn write_shuffled(&self, out: &Path) -> Result<()> {
        let mut all = Vec::new();
        for (frame, keys) in &self.keyed {
            let (mut edits, mut donors) = (Edits::new(&frame.origin), Vec::from_iter(0..frame.rows()));
            donors.shuffle(&mut seeded(0));
            for &slot in keys {
                let column = edits.column(frame.name(slot));
                donors.iter().enumerate().for_each(|(row, &donor)| column.set(row, frame.text(slot).get(donor)));
            }
            all.push(edits);
        }
        rewrite(&all, &self.folder, out).map(drop)
    }
}

impl Identifiers<'_> {
    /// Whole numbers meet by chance, so a column of them must also be named like its source.
    fn are_in(&self, name: &str, column: &TextColumn) -> bool {
        let found: Vec<&str> = column.texts.iter().filter(|text| self.values.contains(&key::canonical(text))).collect();
        let (name, [table, own]) = (names::fold(name), &self.names);
        let is_named_alike = name == *own || name.contains(table.trim_end_matches('s'));
        found.len() >= LEAST_KEYS
            && found.len() * 2 >= column.texts.len()
            && (is_named_alike || found.iter().any(|text| plain_number(text).is_none()))
    }
}

/// A table's record ids, and its text columns in which nearly every value belongs to one account.
fn identifiers_of<'a>(table: &'a Table, exports: &Exports) -> Vec<Identifiers<'a>> {
    let named = |column: &str, values| Identifiers {
        values,
        names: [&table.name, column].map(|name| names::fold(name).to_string()),
    };
    let id_column =
        table.written.as_ref().and_then(|written| written.id.as_deref()).filter(|&id| id != table.link_names.0);
    let ids = id_column.map(|column| {
        named(column, (0..table.len()).filter_map(|record| table.id(record)).map(key::canonical).collect())
    });
    let of_field = |field: &'a Field| {
        let owners = |account: u32| {
            table
                .records(account)
                .filter(|&record| field.today[record].value().is_some())
                .map(move |record| (field.today[record], account))
        };
        let is_id = field.kind.is_text() || names::fold(&field.name).ends_with("id");
        let mut pairs: Vec<(Cell, u32)> =
            (0..exports.accounts.len() as u32).filter(|_| is_id).flat_map(owners).collect();
        pairs.par_sort_unstable();
        pairs.dedup();
        let owned: Vec<Cell> =
            pairs.chunk_by(|a, b| a.0 == b.0).filter(|owners| owners.len() == 1).map(|owners| owners[0].0).collect();
        (owned.len() * 2 > pairs.len()).then(|| {
            named(
                &field.name,
                owned.into_iter().map(|cell| key::canonical(&field.kind.show(cell)).into_owned().into()).collect(),
            )
        })
    };
    let others = table.written.iter().flat_map(|written| &written.other_fields);
    ids.into_iter().chain(table.fields.iter().chain(others).filter_map(of_field)).collect()
}
