//! The copy in which each chosen account stands beside its own past.

use std::collections::{HashMap, VecDeque};

use super::planner::{Experiment, Planner};
use crate::cohort::Case;
use crate::history::Table;
use crate::replay::options::Sample;
use crate::rewind::{Change, Source, Twin};
use crate::stats::scramble;
use crate::values::{NEVER, rows_where};

/// With so many accounts, a leak in 1% of them is missed less than once in a thousand.
const LEAST_ACCOUNTS: usize = 700;
/// A sample gets more accounts until it has this many with the rarer outcome.
const LEAST_OF_RARER_OUTCOME: usize = 100;
/// Beside its rewound twins, an account has about this many: two controls, and one with unknown cells exchanged.
const OTHER_TWINS: usize = 3;
/// Where rows are short, one account in this many has a second control.
const SECOND_CONTROLS: usize = 4;
/// How many twins show what one source does, where rows are short and where they are not.
const TWINS_PER_SOURCE: [usize; 2] = [12, 40];

/// What the twins so far have tried.
#[derive(Default)]
struct Tried {
    cutoffs: HashMap<usize, usize>,
    sources: HashMap<Source, usize>,
    emptied: HashMap<usize, usize>,
}

impl Planner<'_> {
    /// `purged` are the positions of the tables from which lost accounts' rows may have been removed.
    pub fn twins(&self, sample: Option<Sample>, purged: &[usize], is_cautious: bool) -> Experiment {
        let accounts = self.choose(sample);
        let counts = Vec::from_iter(accounts.iter().map(|&account| self.given.audited(account).count()));
        let rows_for = |cutoffs: usize| -> usize {
            let each = accounts.iter().zip(&counts);
            each.map(|(&account, own)| self.sizes[account as usize] * (OTHER_TWINS + cutoffs.min(*own))).sum()
        };
        let most = if is_cautious { 1 } else { counts.iter().copied().max().unwrap_or(1) };
        let cutoffs = (1..=most).take_while(|&cutoffs| rows_for(cutoffs) <= self.budget).last();
        let (has_room, mut tried) = (cutoffs.is_some(), Tried::default());
        let group = |(place, &account): (usize, &u32)| {
            let own = self.own_cases(account, cutoffs.unwrap_or(1), &mut tried);
            let absent = self.absent_case(account);
            let mut changes = vec![Change::Nothing];
            changes.extend(own.iter().chain(&absent).map(|&case| Change::Rewind(case)));
            changes.extend(own.iter().filter(|_| self.may_start_the_day).filter_map(|case| self.at_day_start(case)));
            if let Some(&case) = own.first() {
                changes.extend(self.of_unknowns(case, purged, TWINS_PER_SOURCE[usize::from(has_room)], &mut tried));
            }
            changes.extend(
                absent.filter(|case| !self.twinner.unknown(case).is_empty()).map(|case| Change::Exchange(case, None)),
            );
            // It comes last, so that where ties are broken by order, it differs from the first whenever another does.
            if has_room || absent.is_some() || place % SECOND_CONTROLS == 0 {
                changes.push(Change::Nothing);
            }
            changes.into_iter().map(|change| Twin { account, change }).collect()
        };
        let mut groups: VecDeque<Vec<Twin>> = accounts.iter().enumerate().map(group).collect();
        let about = match is_cautious {
            true => "the exports, and a few accounts again under other ids, rewound to a cutoff",
            false => "accounts several times under different ids, some rewound to a cutoff",
        };
        Experiment { about, copy: self.gather(&mut groups, usize::MAX, is_cautious, 2), shuffles_lookups: false }
    }

    /// Whole accounts by chance. Some have no row in the table, and may be missing because of their future.
    fn choose(&self, sample: Option<Sample>) -> Vec<u32> {
        let (mut chosen, mut audited, mut rows) = (Vec::new(), 0, 0);
        for &account in &self.order {
            let is_audited = self.is_audited[account as usize];
            if sample.map_or(audited >= LEAST_ACCOUNTS && rows >= self.budget, |sample| audited >= sample.0.get()) {
                break;
            } else if is_audited || (chosen.len() - audited) * 2 <= audited {
                chosen.push(account);
                audited += usize::from(is_audited);
                rows += self.sizes[account as usize] * (OTHER_TWINS + 2);
            }
        }
        let churned = &self.given.churned;
        let count = |outcome: bool| churned.iter().filter(|&&own| own == Some(outcome)).count();
        let rarer = Some(count(true) < count(false));
        let has_rarer = |account: &&u32| self.given.audited(**account).any(|row| churned[row] == rarer);
        let wanted = LEAST_OF_RARER_OUTCOME.saturating_sub(chosen.iter().filter(has_rarer).count());
        let rest = self.order.iter().skip_while(|account| Some(*account) != chosen.last()).skip(1);
        let more = Vec::from_iter(rest.filter(has_rarer).take(if sample.is_some() { 0 } else { wanted }).copied());
        [chosen, more].concat()
    }

    /// Up to `most` of an account's rows, at the cutoffs that have been tried least.
    fn own_cases(&self, account: u32, most: usize, tried: &mut Tried) -> Vec<Case> {
        let mut rows = Vec::from_iter(self.given.audited(account));
        rows.sort_by_cached_key(|&row| (tried.cutoffs.get(&self.given.cutoff_of(row)).copied(), scramble(row as u64)));
        rows.truncate(most);
        rows.iter().for_each(|&row| *tried.cutoffs.entry(self.given.cutoff_of(row)).or_default() += 1);
        rows.into_iter().map(|row| self.given.cases[row]).collect()
    }

    /// A twin without the cutoff's own day, if anything was written for the account on it.
    fn at_day_start(&self, case: &Case) -> Option<Change> {
        let start = Case::at(case.account, self.exports.zone.shift(case.cutoff, -1));
        let next_write = *self.twinner.later_writes(&self.twinner.changed(&start), &start).first()?;
        (next_write < case.cutoff).then_some(Change::RewindTo(*case, start))
    }

    /// A cutoff at which an account existed and has no row: one that follows a row of its own, if there is any.
    fn absent_case(&self, account: u32) -> Option<Case> {
        let (given, luck) = (self.given, scramble(!u64::from(account)) as usize);
        if given.cutoffs.is_empty() {
            let case = Case { account, ..given.cases[luck % given.cases.len()] };
            return given.table.rows_of(account).is_empty().then_some(case);
        }
        let first_in = |table: &Table| table.records(account).map(|record| table.created(record)).min();
        let first = self.exports.tables.iter().filter_map(first_in).filter(|&time| time != NEVER).min();
        let case = |place: usize| Case { account, ..given.cutoffs[place] };
        let absent = rows_where(given.cutoffs.len(), |place| {
            given.row(&case(place)).is_none() && first.is_none_or(|first| first < case(place).cutoff)
        });
        let follows_a_row = |&&place: &&u32| place > 0 && given.row(&case(place as usize - 1)).is_some();
        let gaps = Vec::from_iter(absent.iter().filter(follows_a_row).copied());
        let among = if gaps.is_empty() { absent } else { gaps };
        among.get(luck % among.len().max(1)).map(|&place| case(place as usize))
    }

    /// The twins that show what a row takes from cells that cannot be rebuilt, and from tables that were purged.
    fn of_unknowns(&self, case: Case, purged: &[usize], per_source: usize, tried: &mut Tried) -> Vec<Change> {
        let unknown = self.twinner.unknown(&case);
        let mut changes = Vec::from_iter((!unknown.is_empty()).then_some(Change::Exchange(case, None)));
        let mut take = |count: &mut usize, change: Change| {
            changes.extend((*count < per_source).then_some(change));
            *count += 1;
        };
        if let Some(source) = unknown.into_iter().min_by_key(|source| tried.sources.get(source).copied()) {
            take(tried.sources.entry(source).or_default(), Change::Exchange(case, Some(source)));
        }
        for &table in purged.iter().filter(|&&table| !self.exports.tables[table].records(case.account).is_empty()) {
            take(tried.emptied.entry(table).or_default(), Change::Empty(case, table));
        }
        changes
    }
}
