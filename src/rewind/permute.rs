//! Writes each account under another's id, wherever an id stands.

use super::columns::{Part, TableFiles};
use super::texts::Texts;
use crate::cancel::checkpoint;
use crate::cohort::Exports;
use crate::config::{Config, Link};
use crate::error::Result;
use crate::history::Content;
use crate::source::Edits;
use crate::values::{Kind, NONE, key, names};

/// For each account, the account whose id it is written under.
pub struct Permutation<'a> {
    pub exports: &'a Exports,
    pub accounts: &'a [u32],
}

/// A column of account ids, with what separates several in one cell.
type IdColumn<'a> = (&'a str, Option<&'a str>);

impl Permutation<'_> {
    /// The id that replaces `id`, spelled as it is. An id of no account stays.
    pub fn id(&self, id: &str) -> String {
        let accounts = &self.exports.accounts;
        match accounts.find(id).and_then(|account| self.accounts.get(account as usize)) {
            Some(&other) => key::spelled_like(id, accounts.key(other)),
            None => id.into(),
        }
    }

    fn cell(&self, cell: &str, separator: Option<&str>) -> String {
        let Some(separator) = separator else { return self.id(cell) };
        let part = |part: &str| part.replacen(part.trim(), &self.id(part.trim()), 1);
        cell.split(separator).map(part).collect::<Vec<_>>().join(separator)
    }

    /// `histories` are in the order of the table's. One that is the table's own file is permuted as the table.
    pub fn apply(&self, config: &Config, files: &TableFiles, table: &mut Edits, histories: &mut [Edits]) -> Result<()> {
        let own = self.id_columns(config, files);
        let named = |column: usize| own.iter().find(|own| own.0 == files.columns[column].name);
        self.rewrite(&files.texts, &own, table, |_| true)?;
        let is_by_account = own.iter().any(|own| files.past.written.id.as_deref() == Some(own.0));
        for (history, edits) in files.histories.iter().zip(histories).filter(|(history, _)| !history.is_table()) {
            let written = history.written;
            if is_by_account && !written.is_by_name {
                self.rewrite(&history.texts, &[(&written.id, None)], edits, |entry| written.rows[entry] != NONE)?;
            }
            match &written.content {
                Content::Versions(columns) => {
                    let ids: Vec<IdColumn> =
                        columns.iter().filter_map(|(column, name)| Some((name.as_str(), named(*column)?.1))).collect();
                    self.rewrite(&history.texts, &ids, edits, |_| true)?;
                }
                Content::Log { codes, columns, value_columns } => {
                    for (code, columns) in (0..).zip(columns) {
                        let Some(own) = columns.iter().find_map(|&column| named(column)) else { continue };
                        let ids: Vec<IdColumn> = value_columns.iter().map(|name| (name.as_str(), own.1)).collect();
                        self.rewrite(&history.texts, &ids, edits, |entry| {
                            codes[entry] == code && written.rows[entry] != NONE
                        })?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Links to accounts, and columns such as a parent's id that hold nothing else.
    fn id_columns<'f>(&self, config: &Config, files: &TableFiles<'f>) -> Vec<IdColumn<'f>> {
        let (link, accounts) = (&files.settings.account, &self.exports.accounts);
        let holds_only_ids = |kind: &Kind| match kind {
            Kind::Text(levels) => {
                levels.labels.len() > 0 && levels.labels.iter().all(|label| accounts.find(label).is_some())
            }
            _ => false,
        };
        let mut columns = Vec::new();
        for column in &files.columns {
            match column.part {
                _ if column.name == files.past.table.link_names.0 => {
                    columns.extend(names_accounts(config, link).then_some((column.name, link.split.as_deref())))
                }
                Part::Data(field) | Part::Key(field) if holds_only_ids(&field.kind) => {
                    columns.push((column.name, None))
                }
                _ => {}
            }
        }
        columns
    }

    fn rewrite(
        &self,
        texts: &Texts,
        columns: &[IdColumn],
        edits: &mut Edits,
        is_chosen: impl Fn(usize) -> bool,
    ) -> Result<()> {
        if columns.is_empty() {
            return Ok(());
        }
        let (frame, slots) = texts.read(&columns.iter().map(|column| column.0).collect::<Vec<_>>())?;
        let rows = edits.origin().rows();
        for (&(name, separator), slot) in columns.iter().zip(slots) {
            checkpoint()?;
            let (exported, column) = (frame.text(slot), edits.column(name));
            let permuted: Vec<String> = exported.texts.iter().map(|cell| self.cell(cell, separator)).collect();
            for row in (0..rows).filter(|&row| is_chosen(row)) {
                match (column.get(row), exported.codes.get(row)) {
                    (Some(rewound), _) => column.set(row, &self.cell(rewound, separator)),
                    (None, Some(&code @ 1..)) => column.set(row, &permuted[code as usize]),
                    (None, _) => {}
                }
            }
        }
        Ok(())
    }
}

/// Whether a link's own cells are account ids, as they are by way of another table's account column.
fn names_accounts(config: &Config, link: &Link) -> bool {
    let Some((table, column)) = link.via.as_ref().and_then(|via| via.split_once('.')) else { return true };
    let next = &config.settings.tables[table].account;
    names::fold(&next.column) == names::fold(column) && names_accounts(config, next)
}
