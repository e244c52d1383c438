//! Where names are all that identifies accounts, the names that may be another's, mistyped for some editions.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::exports::Exports;
use super::unmatched::{Candidate, Doubt, Unmatched};
use crate::history::Table;
use crate::values::company::{Directory, Name};
use crate::values::text;

/// Two names on lists are so often two companies that only a close likeness is worth a look.
const LOOKALIKE: f64 = 0.8;

#[derive(Default)]
pub struct Lookalikes {
    pub names: Vec<Unmatched>,
    /// The share of those a typo apart that are probably different companies.
    pub by_chance: f64,
}

/// Pairs each name that arrives at an edition with like names that left after the one before, and never stood beside
/// it. The one with fewer rows, or else the later, is in doubt, so that no two names are each taken for the other.
///
/// Names that stayed are the control: they are surely other companies, so they show how alike names are by chance.
pub fn lookalikes(exports: &Exports, table: &Table) -> Lookalikes {
    let Exports { accounts, calendar, aliases, .. } = exports;
    let listed = || (0..accounts.len() as u32).filter(|&account| !table.records(account).is_empty());
    let name = |account: u32| Name::new(accounts.key(account));
    let mut directory = Directory::default();
    listed().for_each(|account| directory.add(name(account), account));
    let mut pairs: BTreeMap<u32, BTreeSet<u32>> = BTreeMap::new();
    let (mut typos, mut expected) = (0, 0.0);
    for (edition, before) in (0..).zip(&calendar.editions).filter_map(|(number, entry)| Some((number, entry.previous?)))
    {
        let stays = |account: u32| table.has_row(account, before) && table.has_row(account, edition);
        let (stayed, left): (Vec<u32>, Vec<u32>) =
            listed().filter(|&a| table.has_row(a, before)).partition(|&a| stays(a));
        for account in listed().filter(|&account| table.has_row(account, edition) && !stays(account)) {
            let own = name(account);
            let count_typos =
                |others: &[u32]| others.iter().filter(|&&other| own.difference(&name(other)).is_typo()).count();
            let is_beside = |other: u32| table.editions_of(other).any(|edition| table.has_row(account, edition));
            let gone = directory.likely(&own, LOOKALIKE, |other| table.has_row(other, before) && !is_beside(other));
            typos += count_typos(&gone);
            expected +=
                text::share(count_typos(&directory.likely(&own, LOOKALIKE, stays)), stayed.len()) * left.len() as f64;
            for other in gone {
                let standing = |one: u32| (table.records(one).len(), Reverse(table.editions_of(one).min()));
                let (doubted, meant) =
                    if standing(account) <= standing(other) { (account, other) } else { (other, account) };
                pairs.entry(doubted).or_default().insert(meant);
            }
        }
    }
    let answered_with_itself = aliases.answers.iter().filter(|(name, answer)| Name::new(name) == Name::new(answer));
    let kept_apart: HashSet<u32> = answered_with_itself.filter_map(|(name, _)| accounts.find(name)).collect();
    let describe = |(account, others): (u32, BTreeSet<u32>)| Unmatched {
        table: table.name.clone(),
        name: accounts.label(account),
        rows: table.records(account).len(),
        editions: Vec::from_iter(BTreeSet::from_iter(table.editions_of(account))),
        doubt: Doubt::Lookalike,
        likely: others.into_iter().map(|other| Candidate::new(other, &accounts.label(other), &name(account))).collect(),
        is_clear: false,
    };
    let names = pairs.into_iter().filter(|pair| !kept_apart.contains(&pair.0)).map(describe).collect();
    Lookalikes { names, by_chance: (expected / typos.max(1) as f64).min(1.0) }
}
