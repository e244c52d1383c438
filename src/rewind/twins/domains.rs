//! Every cell that holds a key or a many-valued category, in tables, histories and outcomes, and the values that they share.

use std::sync::Arc;

use rayon::prelude::*;

use super::key_columns::{Naming, Ownership};
use super::outcomes::OutcomesFile;
use super::owners::{File, Owners};
use crate::error::Result;
use crate::history::Content;
use crate::rewind::columns::{HistoryFiles, TableFiles};
use crate::source::TextColumn;
use crate::values::company::are_names;
use crate::values::{Dictionary, in_order, key, names};

/// The values of columns that name the same things. The first domain is that of the accounts.
#[derive(Default)]
pub struct Domain {
    /// In their canonical spelling.
    pub values: Dictionary,
    /// The values by shape, and in order within each.
    pub order: Vec<u32>,
    /// Some column of it is a key.
    pub is_key: bool,
    /// Its keys are names, which a pipeline may match loosely.
    pub are_names: bool,
    /// For each value, whether many accounts hold it.
    pub is_common: Vec<bool>,
}

/// Cells of one file that hold a domain's values.
pub struct KeyCells<'a> {
    /// The file's position among the [`Owners`].
    pub file: usize,
    pub name: String,
    pub cells: Arc<TextColumn>,
    pub separator: Option<&'a str>,
    pub ownership: Ownership,
    pub domain: usize,
    /// In a log, each entry's code for its field, and the one code whose entries hold the domain's values.
    only: Option<(&'a [u32], u32)>,
    /// The values in each distinct cell are `values[starts[code]..starts[code + 1]]`.
    starts: Vec<u32>,
    values: Vec<u32>,
}

impl KeyCells<'_> {
    pub fn covers(&self, row: usize) -> bool {
        self.only.is_none_or(|(codes, code)| codes[row] == code)
    }

    /// The values that a stored row holds.
    pub fn values_of(&self, row: usize) -> &[u32] {
        let code = self.cells.codes[row] as usize;
        if self.covers(row) { &self.values[self.starts[code] as usize..self.starts[code + 1] as usize] } else { &[] }
    }

    fn add_to(&mut self, domain: &mut Domain) {
        let mut is_held = vec![self.only.is_none(); self.cells.texts.len()];
        let covered = (0..self.cells.codes.len()).take_while(|_| self.only.is_some()).filter(|&row| self.covers(row));
        covered.for_each(|row| is_held[self.cells.codes[row] as usize] = true);
        let mut keys = Vec::new();
        for (cell, is_held) in self.cells.texts.iter().zip(is_held) {
            self.starts.push(keys.len() as u32);
            keys.extend(keys_in(cell, self.separator).filter(|_| is_held));
        }
        self.starts.push(keys.len() as u32);
        self.values = domain.values.intern_ids(keys);
        domain.is_key |= self.ownership == Ownership::Key;
    }
}

fn keys_in<'t>(cell: &'t str, separator: Option<&'t str>) -> impl Iterator<Item = &'t str> {
    let parts = separator.into_iter().flat_map(|separator| cell.split(separator).map(str::trim));
    separator.is_none().then_some(cell).into_iter().chain(parts).filter(|key| !key.is_empty())
}

/// What a pipeline may read out of a key, and so must stay: an address's domain, or the letters before its digits.
pub fn shape(key: &str) -> &str {
    key.find('@').map_or_else(|| key.split(|c: char| c.is_ascii_digit()).next().unwrap_or_default(), |at| &key[at..])
}

pub fn gather<'a>(
    namings: Vec<Naming<'a>>,
    tables: &[TableFiles<'a>],
    outcomes: Option<&OutcomesFile>,
    owners: &Owners,
) -> Result<(Vec<Domain>, Vec<KeyCells<'a>>)> {
    let histories = Vec::from_iter(owners.files.iter().enumerate().filter_map(|(file, own)| match own.file {
        File::History(table, position) => Some((file, table, &tables[table].histories[position])),
        _ => None,
    }));
    let of_history = |&(file, table, history): &(usize, usize, &HistoryFiles<'a>)| {
        in_history(file, history, &tables[table], &Vec::from_iter(namings.iter().filter(|own| own.table == table)))
    };
    let mut all = Vec::from_iter(in_order(histories.par_iter().map(of_history))?.into_iter().flatten());
    let mut domains =
        Vec::from_iter((0..=namings.iter().map(|own| own.domain).max().unwrap_or(0)).map(|_| Domain::default()));
    let accounts = &tables[0].past.exports.accounts;
    domains[0].values = (0..accounts.len() as u32).map(|account| accounts.key(account)).collect();
    if let Some((file, outcomes)) = owners.position(File::Outcomes).zip(outcomes) {
        let (name, cells) = outcomes.account_column();
        all.push(KeyCells::new(file, name, cells.clone().into(), (None, Ownership::Key, 0)));
    }
    for naming in namings {
        let (file, held) = (owners.position(File::Table(naming.table)).unwrap_or_default(), held_by(&naming));
        let domain = &mut domains[naming.domain];
        for (text, _) in naming.cells.texts.iter().zip(&naming.is_common).filter(|own| *own.1) {
            let value = domain.values.intern(&key::canonical(text)) as usize;
            domain.is_common.resize(domain.values.len(), false);
            domain.is_common[value] = true;
        }
        all.push(KeyCells::new(file, naming.name, naming.cells.into(), held));
    }
    let mut by_domain: Vec<Vec<&mut KeyCells>> = domains.iter().map(|_| Vec::new()).collect();
    all.iter_mut().for_each(|cells| by_domain[cells.domain].push(cells));
    domains.par_iter_mut().zip(by_domain).for_each(|(domain, columns)| {
        columns.into_iter().for_each(|cells| cells.add_to(domain));
        let mut order =
            Vec::from_iter(domain.values.iter().zip(0..).map(|(text, value)| (shape(text), text.len(), text, value)));
        order.par_sort_unstable();
        domain.order = order.into_iter().map(|entry| entry.3).collect();
        domain.are_names = domain.is_key && are_names(domain.values.iter());
        domain.is_common.resize(domain.values.len(), false);
    });
    domains[0].are_names |= accounts.are_names;
    Ok((domains, all))
}

/// A column's separator, ownership and domain.
type Held<'a> = (Option<&'a str>, Ownership, usize);

fn held_by<'a>(naming: &Naming<'a>) -> Held<'a> {
    (naming.separator, naming.ownership, naming.domain)
}

impl<'a> KeyCells<'a> {
    fn new(file: usize, name: &str, cells: Arc<TextColumn>, (separator, ownership, domain): Held<'a>) -> Self {
        let (starts, values) = Default::default();
        Self { file, name: name.into(), cells, separator, ownership, domain, only: None, starts, values }
    }
}

fn in_history<'a>(
    file: usize,
    history: &HistoryFiles<'a>,
    table: &TableFiles,
    namings: &[&Naming<'a>],
) -> Result<Vec<KeyCells<'a>>> {
    let written = history.written;
    let at = |column: usize| namings.iter().find(|own| own.column == column).map(|own| held_by(own));
    let id = written.by.as_ref().or(table.past.written.id.as_ref());
    let id = id.and_then(|id| names::position(&table.past.written.header, id)).and_then(at);
    let mut wanted = Vec::from_iter(id.map(|held| (written.id.as_str(), held, None)));
    match &written.content {
        Content::Versions(columns) => {
            let others = columns.iter().filter(|(_, name)| *name != written.id);
            wanted.extend(others.filter_map(|(column, name)| Some((name.as_str(), at(*column)?, None))))
        }
        Content::Log { codes, columns, value_columns } if written.packing.is_none() => {
            for (code, columns) in (0..).zip(columns) {
                let Some(held) = columns.iter().find_map(|&column| at(column)) else { continue };
                wanted.extend(value_columns.iter().map(|name| (name.as_str(), held, Some((codes.as_slice(), code)))));
            }
        }
        Content::Log { .. } => {}
    }
    let (frame, slots) = history.texts.read(&Vec::from_iter(wanted.iter().map(|own| own.0)))?;
    let names =
        Vec::from_iter(indexmap::IndexSet::<String>::from_iter(slots.iter().map(|&slot| frame.name(slot).into())));
    let columns: Vec<Arc<TextColumn>> = frame.into_texts().into_iter().map(Arc::new).collect();
    let cells_of = |name: &str| columns[names.iter().position(|own| own == name).unwrap_or_default()].clone();
    Ok(wanted
        .into_iter()
        .map(|(name, held, only)| KeyCells { only, ..KeyCells::new(file, name, cells_of(name), held) })
        .collect())
}
