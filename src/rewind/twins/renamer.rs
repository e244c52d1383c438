//! Writes each twin's own keys into a copy, and finds the twin again from an id in the pipeline's table.

use std::collections::HashMap;

use foldhash::fast::RandomState;

use super::domains::{Domain, KeyCells};
use super::fresh_keys::{FreshKeys, rotation};
use super::key_columns::Ownership;
use super::owners::{FOREIGN, Owners};
use super::plan::CopyPlan;
use crate::cohort::Accounts;
use crate::source::ColumnEdits;
use crate::values::{NONE, key};

/// A name that is a key gets this before it, so that its other spellings still match it.
const NAME_MARK: char = 'Z';

pub struct Renamer<'r> {
    domains: &'r [Domain],
    /// The least ownership at which twins get values of their own.
    least: Ownership,
    fresh: Vec<FreshKeys>,
    /// For each domain, what each value is renamed to. Empty unless the copy is renamed.
    rotations: Vec<Vec<u32>>,
}

/// What stays as it is, whatever the copy.
pub struct Fixed<'f> {
    /// For each account, whether its id may be borrowed. One that the pipeline's table lacks may be barred by its id.
    pub lends: &'f [bool],
    /// Whether a file that the user vouches for holds a value.
    pub is_static: &'f dyn Fn(&str) -> bool,
}

impl<'r> Renamer<'r> {
    pub fn new(plan: &CopyPlan, domains: &'r [Domain], columns: &[KeyCells], owners: &Owners, fixed: &Fixed) -> Self {
        let least = if plan.is_cautious { Ownership::Personal } else { Ownership::Key };
        let rotate = |one_in: usize, domain: &Domain| {
            let is_rare =
                |value: u32| !domain.is_common[value as usize] && !(fixed.is_static)(domain.values.get(value));
            rotation(domain, |value| domain.is_key || is_rare(value), one_in)
        };
        let rotations =
            plan.renaming.iter().flat_map(|own| domains.iter().map(|domain| rotate(own.one_in, domain))).collect();
        let mut twins_of = vec![0..0; owners.accounts as usize];
        plan.by_account().for_each(|(first, own)| twins_of[own[0].account as usize] = first..first + own.len() as u32);
        let has_repeats = twins_of.iter().any(|twins| twins.len() > 1);
        let fresh = |(number, domain): (usize, &Domain)| {
            let columns = columns.iter().filter(|column| column.domain == number);
            if !has_repeats || domain.are_names || columns.clone().all(|column| column.ownership < least) {
                return FreshKeys::default();
            }
            let (mut needs, mut is_free) = (Vec::new(), vec![true; domain.values.len()]);
            if number == 0 {
                is_free.fill(false);
                (0..twins_of.len())
                    .for_each(|account| is_free[account] = fixed.lends[account] && twins_of[account].is_empty());
            }
            for column in columns {
                let (stored, mut last) = (0..column.cells.codes.len(), (NONE, &[][..]));
                for (row, owner) in stored.zip(&owners.files[column.file].owners).filter(|own| *own.1 != FOREIGN) {
                    let twins = owners.members(owner).iter().map(|&account| twins_of[account as usize].clone());
                    let is_in_copy = *owner == NONE || twins.clone().any(|twins| !twins.is_empty());
                    if is_in_copy && std::mem::replace(&mut last, (*owner, column.values_of(row))) != last {
                        last.1.iter().for_each(|&value| is_free[value as usize] = false);
                        for twin in twins.flat_map(|twins| twins.skip(1)).filter(|_| column.ownership >= least) {
                            needs.extend(last.1.iter().map(|&value| (value, twin)));
                        }
                    }
                }
            }
            FreshKeys::new(domain, needs, &is_free, plan.is_cautious)
        };
        Self { domains, least, fresh: domains.iter().enumerate().map(fresh).collect(), rotations }
    }

    /// Whether anything in a column changes, for the twins that keep their keys or for the others.
    pub fn changes(&self, column: &KeyCells, keeps_keys: bool) -> bool {
        if keeps_keys { !self.rotations.is_empty() } else { column.ownership >= self.least }
    }

    /// `rows` each have their twin, or [`NONE`] if it keeps its keys.
    pub fn apply(&mut self, column: &KeyCells, rows: &[(u32, u32)], edits: &mut ColumnEdits) {
        let mut written: HashMap<(u32, u32), u32, RandomState> = HashMap::default();
        for &(row, twin) in rows.iter().filter(|(row, _)| column.covers(*row as usize)) {
            let code = match (edits.get(row as usize), column.cells.codes.get(row as usize)) {
                (Some(edited), _) => {
                    let renamed = self.cell(column, edited, twin);
                    edits.code(&renamed)
                }
                (None, Some(&code @ 1..)) => *written
                    .entry((twin, code))
                    .or_insert_with(|| edits.code(&self.cell(column, column.cells.texts.get(code), twin))),
                (None, _) => continue,
            };
            edits.set_code(row as usize, code);
        }
    }

    fn cell(&mut self, column: &KeyCells, cell: &str, twin: u32) -> String {
        let Some(separator) = column.separator else { return self.key(column.domain, cell, twin) };
        let part = |part: &str| part.replacen(part.trim(), &self.key(column.domain, part.trim(), twin), 1);
        cell.split(separator).map(part).collect::<Vec<_>>().join(separator)
    }

    fn key(&mut self, number: usize, text: &str, twin: u32) -> String {
        let domain = &self.domains[number];
        let Some(value) = domain.values.find(&key::canonical(text)) else { return text.into() };
        match (domain.are_names, twin) {
            (true, NONE) => format!("{NAME_MARK} {text}"),
            (true, twin) => format!("{NAME_MARK}{twin:07} {text}"),
            (false, NONE) if self.rotations[number][value as usize] == value => text.into(),
            (false, NONE) => key::spelled_like(text, domain.values.get(self.rotations[number][value as usize])),
            (false, twin) => key::spelled_like(text, self.fresh[number].get(domain, value, twin)),
        }
    }

    pub fn into_ids(mut self, plan: &CopyPlan, accounts: &'r Accounts) -> TwinIds<'r> {
        let (domain, mut first) = (&self.domains[0], vec![NONE; accounts.len()]);
        plan.by_account().for_each(|(twin, own)| first[own[0].account as usize] = twin);
        let account_of = |value: u32| accounts.find(domain.values.get(value));
        let own = |((value, twin), key): ((u32, u32), String)| {
            (key, if account_of(value) == Some(plan.twins[twin as usize].account) { twin } else { NONE })
        };
        let fresh = self.fresh.swap_remove(0).into_given().map(own).collect();
        let mut before = vec![0; self.rotations.first().map_or(0, Vec::len)];
        self.rotations.iter().take(1).flatten().zip(0..).for_each(|(&new, old)| before[new as usize] = old);
        TwinIds { accounts, domain, first, owners: plan.twins.iter().map(|twin| twin.account).collect(), fresh, before }
    }
}

/// The ids under which a copy holds its twins.
pub struct TwinIds<'r> {
    accounts: &'r Accounts,
    domain: &'r Domain,
    /// Each account's first twin, which has its own id.
    first: Vec<u32>,
    /// Each twin's account.
    owners: Vec<u32>,
    fresh: HashMap<String, u32, RandomState>,
    /// In a renamed copy, the value that each stands for.
    before: Vec<u32>,
}

impl TwinIds<'_> {
    /// The twin that an id in the pipeline's table names, or [`NONE`].
    pub fn find(&self, id: &str) -> u32 {
        let first = |id: &str| self.accounts.find(id).map_or(NONE, |account| self.first[account as usize]);
        let key = key::canonical(id);
        if self.domain.are_names {
            let marked =
                id.strip_prefix([NAME_MARK, NAME_MARK.to_ascii_lowercase()]).and_then(|rest| rest.split_once(' '));
            match marked {
                Some(("", name)) if !self.before.is_empty() => first(name),
                Some((digits, name)) if let Ok(twin) = digits.parse::<u32>() => {
                    let is_own =
                        self.accounts.find(name).is_some_and(|own| self.owners.get(twin as usize) == Some(&own));
                    if is_own { twin } else { first(id) }
                }
                _ => first(id),
            }
        } else if let Some(&before) = self.domain.values.find(&key).and_then(|value| self.before.get(value as usize)) {
            first(self.domain.values.get(before))
        } else {
            self.fresh.get(&*key).copied().unwrap_or_else(|| first(id))
        }
    }
}
