//! Ties each row to its accounts and its edition, directly or by way of another table.

use std::collections::{BTreeSet, HashSet};

use indexmap::IndexMap;
use rayon::prelude::*;

use super::accounts::Accounts;
use super::aliases::Aliases;
use super::calendar::{Calendar, UNLISTED_EDITION, edition_within};
use super::lookup::{Lookup, Target, Targets};
use super::unmatched::Unmatched;
use crate::config::{Config, Link};
use crate::error::Result;
use crate::history::TableHistory;
use crate::source::{SOURCE_COLUMN, Slot};
use crate::values::company::{Directory, Name, are_names};
use crate::values::{ALWAYS, Dictionary, NEVER, NONE, group_by, in_order, key, names, text};

pub struct Links {
    pub accounts: Targets,
    pub editions: Option<Targets>,
    pub unmatched: Vec<Unmatched>,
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

pub struct Resolver<'a> {
    pub config: &'a Config,
    pub tables: &'a [TableHistory<'a>],
    pub accounts: &'a Accounts,
    pub calendar: &'a Calendar,
    pub aliases: &'a Aliases,
}

impl Resolver<'_> {
    /// The links of each table.
    pub fn resolve(&self) -> Result<Vec<Links>> {
        in_order(self.tables.par_iter().map(|table| {
            let (accounts, lookup) = self.targets(table, Goal::Account, 0)?;
            let editions = table.export.settings.edition.as_ref().map(|_| self.targets(table, Goal::Edition, 0));
            let editions = editions.transpose()?.map(|found| found.0);
            let unmatched = lookup.map(|lookup| self.unmatched(table, &lookup, editions.as_ref())).unwrap_or_default();
            Ok(Links { accounts, editions, unmatched })
        }))
    }

    /// The accounts that the keys in the column `via` lead to.
    pub fn accounts_by(&self, via: &str) -> Result<Lookup> {
        self.lookup(via, None, Goal::Account, 0)
    }

    fn unmatched(&self, table: &TableHistory, lookup: &Lookup, editions: Option<&Targets>) -> Vec<Unmatched> {
        if lookup.directory.is_none() {
            return Vec::new();
        }
        let (export, column) = (&table.export, table.export.frame.text(table.export.slots.links.account));
        let cells = (0..).zip(column.texts.iter());
        let names: Vec<(u32, &str)> = cells
            .flat_map(|(cell, text)| keys_in(text, &export.settings.account).map(move |name| (cell, name)))
            .collect();
        let codes = lookup.find_all(names.iter().map(|name| name.1), self.aliases);
        // A name may stand in several cells, as on a shared stand.
        let mut cells_of: IndexMap<&str, Vec<u32>> = IndexMap::new();
        for ((cell, name), _) in names.into_iter().zip(codes).filter(|found| found.1 == NONE) {
            cells_of.entry(name).or_default().push(cell);
        }
        if cells_of.is_empty() {
            return Vec::new();
        }
        let (starts, rows) = group_by(column.texts.len(), column.codes.iter().copied().zip(0_u32..));
        let rows_of = |&cell: &u32| &rows[starts[cell as usize] as usize..starts[cell as usize + 1] as usize];
        let edition_of = |&row: &u32| {
            let code = export.frame.text(export.slots.links.edition?).codes[row as usize];
            Some(editions?.of(code).first()?.to)
        };
        let describe = |(name, cells): (&str, Vec<u32>)| {
            let (doubt, likely) = lookup.doubt(name, self.aliases)?;
            let rows = || cells.iter().flat_map(rows_of);
            let editions = Vec::from_iter(BTreeSet::from_iter(rows().filter_map(edition_of)));
            let (table, rows) = (export.name.into(), rows().count());
            (rows > 0).then(|| Unmatched { table, name: name.into(), rows, editions, doubt, likely, is_clear: false })
        };
        cells_of.into_iter().filter_map(describe).collect()
    }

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

    fn targets(&self, table: &TableHistory, goal: Goal, depth: usize) -> Result<(Targets, Option<Lookup>)> {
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
        let lookup = link.via.as_ref().map(|via| self.lookup(via, link.names, goal, depth)).transpose()?;
        let missing = if goal == Goal::Account { NONE } else { UNLISTED_EDITION };
        let keys = column.texts.iter().flat_map(|cell| keys_in(cell, link));
        let each: Vec<u32> = match (&lookup, goal) {
            (Some(lookup), _) => lookup.find_all(keys, self.aliases),
            (None, Goal::Account) => self.accounts.find_all(keys),
            (None, Goal::Edition) if link.column == SOURCE_COLUMN => {
                keys.map(|name| self.calendar.find_in(name)).collect()
            }
            (None, Goal::Edition) if link.within => {
                let ids = self.calendar.names();
                let find = |title: &str| {
                    edition_within(&ids, title).map_or_else(|| self.calendar.find(title), |found| found as u32)
                };
                keys.map(find).collect()
            }
            (None, Goal::Edition) => keys.map(|name| self.calendar.find(name)).collect(),
        };
        let mut each = each.into_iter();
        let mut found = Targets { starts: vec![0], targets: Vec::new() };
        for cell in column.texts.iter() {
            let start = found.targets.len();
            for code in each.by_ref().take(keys_in(cell, link).count()) {
                let direct = [Target::always(if lookup.is_some() { missing } else { code })];
                let targets = match &lookup {
                    Some(lookup) if code != NONE => lookup.linked.of(code),
                    _ => &direct,
                };
                for target in targets.iter().filter(|target| target.to != NONE) {
                    if !found.targets[start..].contains(target) {
                        found.targets.push(*target);
                    }
                }
            }
            found.starts.push(found.targets.len() as u32);
        }
        // Names that all fail to join are listed for the alias file.
        let is_by_name = goal == Goal::Account && lookup.as_ref().is_some_and(|lookup| lookup.directory.is_some());
        if column.texts.len() > 1 && !is_by_name && found.targets.iter().all(|target| target.to == missing) {
            let (other, theirs): (String, Vec<&str>) = match &lookup {
                Some(Lookup { keys, .. }) => {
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
        Ok((found, lookup))
    }

    /// The keys in the column that `via` names, and what the rows that hold them are linked to.
    fn lookup(&self, via: &str, by_name: Option<bool>, goal: Goal, depth: usize) -> Result<Lookup> {
        let holder =
            |table: &TableHistory| table.export.slots.links.targets.iter().find(|(name, _)| name == via).map(|t| t.1);
        let Some((table, slot)) = self.tables.iter().find_map(|table| Some((table, holder(table)?))) else {
            let known: Vec<&str> = self.tables.iter().map(|table| table.export.name).collect();
            return Err(self.config.error("via", format!("`{via}` names no table"), names::suggest(&known, via)));
        };
        let (linked, _) = self.targets(table, goal, depth + 1)?;
        let link_codes = &table.export.frame.text(self.link(table, goal)?.1).codes;
        let column = table.export.frame.keys(slot)?;
        let of_row = |row: u32| {
            let moved = &table.intervals[table.intervals.partition_point(|interval| interval.row < row)..];
            let moved = &moved[..moved.partition_point(|interval| interval.row == row)];
            let unmoved = moved.is_empty().then(|| (link_codes[row as usize], ALWAYS, NEVER));
            let spans = moved
                .iter()
                .map(move |interval| (interval.codes[goal as usize], interval.from, interval.until))
                .chain(unmoved);
            spans.flat_map(|(code, from, until)| {
                linked.of(code).iter().filter_map(move |target| target.within(from, until))
            })
        };
        let (mut keys, mut today, mut targets) = (Dictionary::default(), Vec::new(), Vec::new());
        let (by_name, mut shared) = (by_name.unwrap_or_else(|| are_names(column.texts.iter())), HashSet::new());
        let is_current = |row: &usize| column.codes[*row] != 0 && table.status.current.get(*row) != Some(&false);
        for row in (0..table.export.frame.rows()).filter(is_current) {
            let code = keys.intern(&key::canonical(column.get(row)));
            today.resize(keys.len(), NONE);
            for target in of_row(row as u32) {
                let held = &mut today[code as usize];
                let is_shared = target.until == NEVER && ![NONE, target.to].contains(held);
                if is_shared && by_name {
                    shared.insert(code);
                } else if is_shared {
                    let what = if goal == Goal::Account { "account" } else { "edition" };
                    let problem = format!("the key `{}` leads to more than one {what}", column.get(row));
                    return Err(table.export.frame.error(
                        slot,
                        row,
                        problem,
                        "keep one link for each key, such as the primary one",
                    ));
                }
                if target != Target::always(*held) {
                    targets.push((code, target));
                }
                if target.until == NEVER {
                    *held = target.to;
                }
            }
        }
        for former in table.former_keys.iter().filter(|former| former.column == slot) {
            // A key that has passed to another row is that row's.
            let (known, code) = (keys.len(), keys.intern(&key::canonical(&former.key)));
            if code as usize == known {
                targets.extend(of_row(former.row).map(|target| (code, target)));
            }
        }
        let mut directory = by_name.then(Directory::default);
        if let Some(directory) = &mut directory {
            (0..).zip(keys.iter()).for_each(|(code, name)| directory.add(Name::new(name), code));
            // An alias may give an account's id, which is the only way to choose between namesakes.
            for (_, answer) in self.aliases.answers.iter().filter(|_| goal == Goal::Account) {
                let id = key::canonical(answer);
                if let Some(account) = self.accounts.find(answer).filter(|_| keys.find(&id).is_none()) {
                    targets.push((keys.intern(&id), Target::always(account)));
                }
            }
        }
        let (starts, targets) = group_by(keys.len(), targets.iter().copied());
        Ok(Lookup { keys, linked: Targets { starts, targets }, directory, shared })
    }
}
