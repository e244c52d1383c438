//! Ties each row to its accounts and its edition, directly or by way of another table.

use rayon::prelude::*;

use super::accounts::Accounts;
use super::calendar::{Calendar, NO_EDITION, UNLISTED_EDITION};
use crate::config::{Config, Link};
use crate::error::Result;
use crate::history::TableHistory;
use crate::source::{SOURCE_COLUMN, Slot};
use crate::values::{Dictionary, NONE, in_order, key, names, text};

/// What each distinct text of a link column stands for.
#[derive(Default)]
pub struct Targets {
    starts: Vec<u32>,
    targets: Vec<u32>,
}

impl Targets {
    pub fn of(&self, code: u32) -> &[u32] {
        &self.targets[self.starts[code as usize] as usize..self.starts[code as usize + 1] as usize]
    }
}

pub struct Links {
    pub accounts: Targets,
    pub editions: Option<Targets>,
}

fn keys_in<'a>(cell: &'a str, link: &'a Link) -> impl Iterator<Item = &'a str> {
    let parts = link.split.iter().flat_map(|separator| cell.split(separator.as_str()).map(str::trim));
    link.split.is_none().then_some(cell).into_iter().chain(parts).filter(|key| !key.is_empty())
}

/// The account ids that a table names itself.
pub fn account_ids<'a>(table: &'a TableHistory) -> Result<impl Iterator<Item = &'a str>> {
    let link = &table.export.settings.account;
    let cells = table.export.frame.keys(table.export.slots.links.account)?.texts.iter().filter(|_| link.via.is_none());
    Ok(cells.flat_map(|cell| keys_in(cell, link)))
}

#[derive(Clone, Copy, PartialEq)]
enum Goal {
    Account,
    Edition,
}

struct Resolver<'a> {
    config: &'a Config,
    tables: &'a [TableHistory<'a>],
    accounts: &'a Accounts,
    calendar: &'a Calendar,
}

pub fn resolve(
    config: &Config,
    tables: &[TableHistory],
    accounts: &Accounts,
    calendar: &Calendar,
) -> Result<Vec<Links>> {
    let resolver = Resolver { config, tables, accounts, calendar };
    in_order(tables.par_iter().map(|table| {
        Ok(Links {
            accounts: resolver.targets(table, Goal::Account, 0)?,
            editions: table
                .export
                .settings
                .edition
                .as_ref()
                .map(|_| resolver.targets(table, Goal::Edition, 0))
                .transpose()?,
        })
    }))
}

impl Resolver<'_> {
    fn link<'t>(&self, table: &'t TableHistory, goal: Goal) -> Result<(&'t Link, Slot)> {
        match goal {
            Goal::Account => Ok((&table.export.settings.account, table.export.slots.links.account)),
            Goal::Edition => {
                table.export.settings.edition.as_ref().zip(table.export.slots.links.edition).ok_or_else(|| {
                    let problem = "another table takes its edition from this one, which has none";
                    self.config.error(&format!("tables.{}", table.export.name), problem, "give it an `edition`")
                })
            }
        }
    }

    fn targets(&self, table: &TableHistory, goal: Goal, depth: usize) -> Result<Targets> {
        let (link, slot) = self.link(table, goal)?;
        if depth > self.tables.len() {
            let key = format!("tables.{}", table.export.name);
            return Err(self.config.error(
                &key,
                "the `via` links go round in a circle",
                "link one of the tables directly",
            ));
        }
        let column = table.export.frame.keys(slot)?;
        let lookup = link.via.as_ref().map(|via| self.lookup(via, goal, depth)).transpose()?;
        let missing = if goal == Goal::Account { NONE } else { UNLISTED_EDITION };
        let keys = column.texts.iter().flat_map(|cell| keys_in(cell, link));
        let each: Vec<u32> = match (&lookup, goal) {
            (Some((known, targets)), _) => known
                .find_all(keys.map(key::canonical))
                .iter()
                .map(|code| code.map_or(missing, |code| targets[code as usize]))
                .collect(),
            (None, Goal::Account) => self.accounts.find_all(keys),
            (None, Goal::Edition) if link.column == SOURCE_COLUMN => {
                keys.map(|name| self.calendar.find_in(name)).collect()
            }
            (None, Goal::Edition) => keys.map(|name| self.calendar.find(name)).collect(),
        };
        let mut each = each.into_iter();
        let mut found = Targets { starts: vec![0], targets: Vec::new() };
        for cell in column.texts.iter() {
            let start = found.targets.len();
            for target in each.by_ref().take(keys_in(cell, link).count()).filter(|&target| target != NO_EDITION) {
                if !found.targets[start..].contains(&target) {
                    found.targets.push(target);
                }
            }
            found.starts.push(found.targets.len() as u32);
        }
        if column.texts.len() > 1 && found.targets.iter().all(|&target| target == missing) {
            let (other, theirs): (String, Vec<&str>) = match &lookup {
                Some((keys, _)) => {
                    (format!("`{}`", link.via.as_deref().unwrap_or_default()), keys.iter().take(3).collect())
                }
                None => ("the calendar".into(), self.calendar.names()),
            };
            let ours: Vec<&str> = column.texts.iter().skip(1).take(3).collect();
            let problem = format!(
                "no key joins {other}: these are like {}, and those like {}",
                text::list(&ours, 3),
                text::list(&theirs, 3)
            );
            return Err(table.export.frame.error(
                slot,
                column.row_of(1),
                problem,
                "name the columns that hold the same ids",
            ));
        }
        Ok(found)
    }

    /// The keys in the column that `via` names, and what the rows that hold them are linked to.
    fn lookup(&self, via: &str, goal: Goal, depth: usize) -> Result<(Dictionary, Vec<u32>)> {
        let holder =
            |table: &TableHistory| table.export.slots.links.targets.iter().find(|(name, _)| name == via).map(|t| t.1);
        let Some((table, slot)) = self.tables.iter().find_map(|table| Some((table, holder(table)?))) else {
            let known: Vec<&str> = self.tables.iter().map(|table| table.export.name).collect();
            return Err(self.config.error("via", format!("`{via}` names no table"), names::suggest(&known, via)));
        };
        let linked = self.targets(table, goal, depth + 1)?;
        let link_codes = &table.export.frame.text(self.link(table, goal)?.1).codes;
        let column = table.export.frame.keys(slot)?;
        let (mut keys, mut targets) = (Dictionary::default(), Vec::new());
        for row in (0..table.export.frame.rows()).filter(|&row| column.codes[row] != 0) {
            let code = keys.intern(&key::canonical(column.get(row))) as usize;
            targets.resize(keys.len(), NONE);
            for &target in linked.of(link_codes[row]) {
                if ![NONE, target].contains(&targets[code]) {
                    let what = if goal == Goal::Account { "account" } else { "edition" };
                    let problem = format!("the key `{}` leads to more than one {what}", column.get(row));
                    return Err(table.export.frame.error(
                        slot,
                        row,
                        problem,
                        "keep one link for each key, such as the primary one",
                    ));
                }
                targets[code] = target;
            }
        }
        Ok((keys, targets))
    }
}
