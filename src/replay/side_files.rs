//! Data files that the config does not describe.
//!
//! One that is keyed by account id stays behind when ids are permuted. One that is keyed by a record's id or a
//! company's name would follow its account and never move, so its key is shuffled along with all else that is unknown.
//! The rest are lookups, such as a product list or a stored rate for each segment.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::Path;
use std::sync::OnceLock;

use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::lists::is_list;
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
    /// Those that hold something about accounts.
    keyed: Vec<SideTable<'a>>,
    lookups: Vec<SideTable<'a>>,
    folder: Folder,
}

struct SideTable<'a> {
    frame: Frame<'a>,
    /// The columns to shuffle: those that say whose a row is, or all of a lookup's.
    columns: Vec<Slot>,
    is_list: bool,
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
        let read_sheet = |location: Location| {
            // What cannot be read as a table stays an assumption.
            let open = || Source::open(&location, &config.locale).ok();
            let (sample, slots) = read_as_text(open()?.sample()).ok()?;
            let identifiers = identifiers.get_or_init(|| {
                exports.tables.iter().flat_map(|table| identifiers_of(table, exports)).collect::<Vec<_>>()
            });
            let is_key =
                |slot: &&Slot| identifiers.iter().any(|known| known.are_in(sample.name(**slot), sample.text(**slot)));
            let mut keys: Vec<Slot> = slots.iter().filter(is_key).copied().collect();
            let names_accounts = |&slot: &Slot| {
                let texts = &sample.text(slot).texts;
                let known = texts.iter().filter(|text| exports.accounts.find(text).is_some()).count();
                known * 2 >= texts.len()
                    && exports
                        .tables
                        .iter()
                        .any(|table| names::fold(&table.link_names.0) == names::fold(sample.name(slot)))
            };
            let is_lookup = keys.is_empty();
            if is_lookup {
                keys = (!slots.iter().any(names_accounts)).then_some(slots)?;
            }
            let mut source = open()?;
            let columns: Vec<Slot> =
                keys.iter().map(|&slot| source.want_exactly(sample.name(slot), Role::Text)).collect();
            let frame = source.read().ok()?;
            Some((
                is_lookup,
                SideTable { is_list: is_lookup && is_list(&frame, &columns, &exports.tables), frame, columns },
            ))
        };
        let sheets = |file: &String| {
            let location = Location { base: folder.clone(), file: file.clone(), sheet: None };
            let sheets: Vec<Option<String>> =
                sheet_names(&location).unwrap_or_default().into_iter().map(Some).collect();
            let sheets = if sheets.is_empty() { vec![None] } else { sheets };
            sheets.into_iter().map(move |sheet| Location { sheet, ..location.clone() })
        };
        let (mut keyed, mut lookups) = (Vec::new(), Vec::new());
        for (is_lookup, table) in
            names.iter().filter(|name| is_table_file(Path::new(name))).flat_map(sheets).filter_map(read_sheet)
        {
            if is_lookup { &mut lookups } else { &mut keyed }.push(table);
        }
        Self { names, keyed, lookups, folder }
    }

    pub fn has_lookups(&self) -> bool {
        !self.lookups.is_empty()
    }

    pub fn any_is_keyed(&self) -> bool {
        !self.keyed.is_empty()
    }

    /// Writes the keyed files under `out`, with each row under another's keys.
    pub fn write_shuffled(&self, out: &Path) -> Result<()> {
        self.write(&self.keyed, false, out)
    }

    /// Writes the lookups under `out`, with each column in an order of its own, and half of each list gone.
    pub fn write_lookups_shuffled(&self, out: &Path) -> Result<()> {
        self.write(&self.lookups, true, out)
    }

    fn write(&self, tables: &[SideTable], each_apart: bool, out: &Path) -> Result<()> {
        let (mut all, mut random) = (Vec::new(), seeded(0));
        for SideTable { frame, columns, is_list } in tables {
            let (mut edits, mut donors) = (Edits::new(&frame.origin), Vec::from_iter(0..frame.rows()));
            for (index, &slot) in columns.iter().enumerate() {
                if index == 0 || each_apart {
                    donors.shuffle(&mut random);
                }
                let column = edits.column(frame.name(slot));
                donors.iter().enumerate().for_each(|(row, &donor)| column.set(row, frame.text(slot).get(donor)));
            }
            if *is_list {
                (0..frame.rows()).step_by(2).for_each(|row| edits.drop_row(row));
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
    ids.into_iter().chain(table.all_fields().filter_map(of_field)).collect()
}
