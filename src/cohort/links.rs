//! Ties each row to its accounts and its edition, directly or by way of another table.

use rayon::prelude::*;

use super::accounts::Accounts;
use super::calendar::{Calendar, UNLISTED_EDITION};
use crate::config::{Config, Link};
use crate::error::Result;
use crate::history::TableHistory;
use crate::source::{SOURCE_COLUMN, Slot};
use crate::values::{ALWAYS, Dictionary, Instant, NEVER, NONE, group_by, in_order, key, names, text};

/// An account or an edition that a key leads to, between two writes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Target {
    pub to: u32,
    pub from: Instant,
    pub until: Instant,
}

impl Target {
    pub const fn always(to: u32) -> Self {
        Self { to, from: ALWAYS, until: NEVER }
    }

    /// The part of it between two other writes, if there is one.
    pub fn within(self, from: Instant, until: Instant) -> Option<Self> {
        Some(Self { to: self.to, from: self.from.max(from), until: self.until.min(until) })
            .filter(|part| part.from < part.until)
    }
}

/// What each distinct text of a link column stands for.
#[derive(Default)]
pub struct Targets {
    starts: Vec<u32>,
    targets: Vec<Target>,
}

impl Targets {
    pub fn of(&self, code: u32) -> &[Target] {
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
            (Some((known, _)), _) => {
                known.find_all(keys.map(key::canonical)).iter().map(|code| code.unwrap_or(NONE)).collect()
            }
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
            for code in each.by_ref().take(keys_in(cell, link).count()) {
                let direct = [Target::always(if lookup.is_some() { missing } else { code })];
                let targets = match &lookup {
                    Some((_, linked)) if code != NONE => linked.of(code),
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
        if column.texts.len() > 1 && found.targets.iter().all(|target| target.to == missing) {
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
    fn lookup(&self, via: &str, goal: Goal, depth: usize) -> Result<(Dictionary, Targets)> {
        let holder =
            |table: &TableHistory| table.export.slots.links.targets.iter().find(|(name, _)| name == via).map(|t| t.1);
        let Some((table, slot)) = self.tables.iter().find_map(|table| Some((table, holder(table)?))) else {
            let known: Vec<&str> = self.tables.iter().map(|table| table.export.name).collect();
            return Err(self.config.error("via", format!("`{via}` names no table"), names::suggest(&known, via)));
        };
        let linked = self.targets(table, goal, depth + 1)?;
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
        let is_current = |row: &usize| column.codes[*row] != 0 && table.status.current.get(*row) != Some(&false);
        for row in (0..table.export.frame.rows()).filter(is_current) {
            let code = keys.intern(&key::canonical(column.get(row)));
            today.resize(keys.len(), NONE);
            for target in of_row(row as u32) {
                let held = &mut today[code as usize];
                if target.until == NEVER && ![NONE, target.to].contains(held) {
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
        let (starts, targets) = group_by(keys.len(), targets.iter().copied());
        Ok((keys, Targets { starts, targets }))
    }
}
