//! Orders the accounts that a name may stand for, and says where the first is the clear choice.

use std::collections::{HashMap, HashSet};

use super::exports::Exports;
use super::unmatched::{Candidate, Doubt, Unmatched};
use crate::history::Table;
use crate::values::company::Name;

/// What speaks against a candidate, the weightiest first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Objections {
    edits: usize,
    /// It has a row of its own in an edition of the name's.
    is_there_already: bool,
    has_other_form: bool,
    never_took_part: bool,
}

fn objections(table: &Table, name: &Unmatched, Candidate { account, difference, .. }: &Candidate) -> Objections {
    Objections {
        edits: difference.edits + usize::from(difference.contradicts),
        is_there_already: name.editions.iter().any(|&edition| table.has_row(*account, edition)),
        has_other_form: !difference.has_same_form,
        never_took_part: table.records(*account).is_empty(),
    }
}

/// A choice is clear only if the name `may_be_typo` of it.
pub fn rank(exports: &Exports, names: &mut [Unmatched], may_be_typo: impl Fn(&Unmatched, &Candidate) -> bool) {
    for name in names.iter_mut() {
        let Some(table) = exports.table(&name.table) else { continue };
        let mut likely = std::mem::take(&mut name.likely);
        likely.sort_by_key(|candidate| objections(table, name, candidate));
        // An account is found under its former names too.
        let mut seen = HashSet::new();
        likely.retain(|candidate| seen.insert(candidate.account));
        let against = |place: usize| likely.get(place).map(|candidate| objections(table, name, candidate));
        name.is_clear = against(0).is_some_and(|first| {
            let is_typo = likely[0].difference.is_typo() && may_be_typo(name, &likely[0]);
            is_typo && !first.is_there_already && against(1).is_none_or(|second| first < second)
        });
        name.likely = likely;
    }
    let choices = names.iter().map(|name| name.is_clear.then(|| name.likely[0].account));
    let choices = uncontested(names, choices.collect());
    let lookalikes = names.iter().filter(|name| name.doubt == Doubt::Lookalike && name.is_clear);
    // An answer is not looked up again, so it must not be a name that is about to be replaced.
    let replaced: HashSet<u32> = lookalikes.filter_map(|name| exports.accounts.find(&name.name)).collect();
    for (name, choice) in names.iter_mut().zip(choices) {
        name.is_clear = choice.is_some_and(|account| !replaced.contains(&account));
    }
}

/// The account chosen for each name, less those chosen for two names in one edition, which may be two companies.
pub fn uncontested(names: &[Unmatched], choices: Vec<Option<u32>>) -> Vec<Option<u32>> {
    let mut claims: HashMap<(&str, u32, u32), HashSet<String>> = HashMap::new();
    for (name, account) in names.iter().zip(&choices).filter_map(|(name, choice)| Some((name, (*choice)?))) {
        for &edition in &name.editions {
            claims.entry((&name.table, account, edition)).or_default().insert(Name::new(&name.name).into_stem());
        }
    }
    let is_alone = |name: &Unmatched, account: u32| {
        name.editions.iter().all(|&edition| claims[&(name.table.as_str(), account, edition)].len() == 1)
    };
    names.iter().zip(choices).map(|(name, choice)| choice.filter(|&account| is_alone(name, account))).collect()
}
