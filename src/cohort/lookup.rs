//! The keys of the column that a `via` names, and what each leads to.

use std::collections::HashSet;

use super::aliases::Aliases;
use super::unmatched::{Candidate, Doubt};
use crate::values::company::{Directory, Name};
use crate::values::{ALWAYS, Dictionary, Instant, NEVER, NONE, key};

/// A name with no account is shown beside any that is this much like it.
const WORTH_SUGGESTING: f64 = 0.6;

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
    pub starts: Vec<u32>,
    pub targets: Vec<Target>,
}

impl Targets {
    /// For each code, where it leads, if that is one place at all times.
    pub fn sole(&self) -> Vec<Option<u32>> {
        let sole = |code: usize| match self.of(code as u32) {
            [target] if *target == Target::always(target.to) => Some(target.to),
            _ => None,
        };
        (0..self.starts.len().saturating_sub(1)).map(sole).collect()
    }

    pub fn of(&self, code: u32) -> &[Target] {
        &self.targets[self.starts[code as usize] as usize..self.starts[code as usize + 1] as usize]
    }
}

pub struct Lookup {
    pub keys: Dictionary,
    pub linked: Targets,
    /// Only where the keys are names.
    pub directory: Option<Directory>,
    /// The names that rows of different accounts hold.
    pub shared: HashSet<u32>,
}

impl Lookup {
    /// The code of each key, or [`NONE`].
    pub fn find_all<'a>(&self, keys: impl Iterator<Item = &'a str>, aliases: &Aliases) -> Vec<u32> {
        if self.directory.is_none() {
            return self.keys.find_ids(keys).iter().map(|code| code.unwrap_or(NONE)).collect();
        }
        keys.map(|name| aliases.resolve(name).and_then(|name| self.only(&self.candidates(name))).unwrap_or(NONE))
            .collect()
    }

    fn candidates(&self, name: &str) -> Vec<u32> {
        match (self.keys.find(&key::canonical(name)), &self.directory) {
            (None, Some(directory)) => directory.find(&Name::new(name)),
            (exact, _) => exact.into_iter().collect(),
        }
    }

    /// One of the codes, if they all lead to the same place, as an account's old and new names do.
    fn only(&self, codes: &[u32]) -> Option<u32> {
        let first = *codes.first()?;
        let agrees = |code: &u32| !self.shared.contains(code) && self.linked.of(*code) == self.linked.of(first);
        codes.iter().all(agrees).then_some(first)
    }

    /// What a key leads to today, or [`NONE`].
    pub fn today(&self, code: u32) -> u32 {
        let targets = if code == NONE { &[] } else { self.linked.of(code) };
        targets.iter().find(|target| target.until == NEVER).map_or(NONE, |target| target.to)
    }

    /// Why a name found no account, and the accounts that it may mean. `None` if it is ignored, or is an id.
    pub fn doubt(&self, name: &str, aliases: &Aliases) -> Option<(Doubt, Vec<Candidate>)> {
        let (directory, name) = (self.directory.as_ref()?, aliases.resolve(name)?);
        let typed = &Name::new(name);
        let (doubt, codes) = match self.candidates(name) {
            none if none.is_empty() => (Doubt::NoAccount, directory.likely(typed, WORTH_SUGGESTING, |_| true)),
            same if same.iter().all(|code| self.shared.contains(code)) => (Doubt::Namesakes, same),
            several => (Doubt::SeveralAccounts, several),
        };
        let describe = |code: u32| {
            let targets = self.linked.of(code).iter();
            targets.map(move |target| Candidate::new(target.to, self.keys.get(code), typed))
        };
        Some((doubt, codes.into_iter().flat_map(describe).collect()))
    }
}
