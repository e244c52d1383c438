//! What all plans share: the accounts in an order of chance, their sizes, and those that every copy needs.

use std::collections::{HashSet, VecDeque};

use rayon::prelude::*;

use crate::cohort::{Case, Exports};
use crate::history::Table;
use crate::replay::given::Given;
use crate::rewind::{Change, CopyPlan, Twin, Twinner};
use crate::stats::scramble;
use crate::values::{ALWAYS, Instant, NEVER};

/// A copy with twins has at most this many rows, and this many times those of the exports, unless proof needs more.
const MOST_ROWS: usize = 500_000;
const MOST_GROWTH: usize = 6;
/// So many accounts stay for each end of each table's time.
const HOLDERS: usize = 3;
/// For a pipeline that refused a copy, this many accounts stand beside each one that is altered.
pub(super) const DILUTION: usize = 10;

/// One run's copy.
pub struct Experiment {
    /// What it holds, for errors.
    pub about: &'static str,
    pub copy: CopyPlan,
    /// The tables that the config does not describe are shuffled.
    pub shuffles_lookups: bool,
}

pub struct Planner<'a> {
    pub twinner: Twinner<'a>,
    pub(super) given: &'a Given,
    pub(super) exports: &'a Exports,
    /// Every account, in an order of chance.
    pub(super) order: Vec<u32>,
    /// Each account's rows in all files.
    pub(super) sizes: Vec<usize>,
    pub(super) is_audited: Vec<bool>,
    /// The accounts with each table's newest and oldest rows, from which a pipeline may take its cutoffs.
    pub(super) holders: HashSet<u32>,
    /// How many rows a copy should have at most.
    pub(super) budget: usize,
    /// The cutoffs are bare dates, and the pipeline's labels may show that they mean the start of the day.
    pub(super) may_start_the_day: bool,
}

impl<'a> Planner<'a> {
    pub fn new(twinner: Twinner<'a>, given: &'a Given, exports: &'a Exports, may_start_the_day: bool) -> Self {
        let sizes = twinner.rows_by_account();
        let mut order = Vec::from_iter(0..sizes.len() as u32);
        order.par_sort_unstable_by_key(|&account| scramble(account.into()));
        let mut is_audited = vec![false; sizes.len()];
        let audited = given.cases.iter().zip(&given.churned).filter(|(_, churned)| churned.is_some());
        audited.for_each(|(case, _)| is_audited[case.account as usize] = true);
        let holders = exports.tables.iter().flat_map(|table| holders_of(table, sizes.len())).collect();
        let budget = MOST_ROWS.min(MOST_GROWTH * sizes.iter().sum::<usize>());
        Self { twinner, given, exports, order, sizes, is_audited, holders, budget, may_start_the_day }
    }

    /// A copy with the first few of `groups`, each the twins of one account, up to `most_rows`.
    ///
    /// A cautious one looks much like the exports: most accounts are in it once, as they are, and enough are left out
    /// for the twins to borrow their ids.
    pub(super) fn gather(
        &self,
        groups: &mut VecDeque<Vec<Twin>>,
        most_rows: usize,
        is_cautious: bool,
        seed: u64,
    ) -> CopyPlan {
        let audited = Vec::from_iter(self.order.iter().copied().filter(|&account| self.is_audited[account as usize]));
        let (mut twins, mut taken, mut rows, mut rewound) = (Vec::new(), HashSet::new(), 0, 0);
        while rows < most_rows && (!is_cautious || rewound * DILUTION < audited.len()) {
            let Some(group) = groups.pop_front_if(|group| !taken.contains(&group[0].account)) else { break };
            let account = group[0].account;
            if self.holders.contains(&account) && group[0].change != Change::Nothing {
                twins.push(Twin { account, change: Change::Nothing });
            }
            taken.insert(account);
            rows += self.sizes[account as usize] * group.len();
            rewound +=
                group.iter().filter(|twin| !matches!(twin.change, Change::Nothing | Change::Exchange(..))).count();
            twins.extend(group);
        }
        let mut plain = Vec::from_iter(self.holders.difference(&taken).copied());
        if is_cautious {
            let others =
                audited.into_iter().filter(|account| !taken.contains(account) && !self.holders.contains(account));
            plain.extend(others.skip(twins.len() - taken.len()).take(rewound * DILUTION));
        }
        twins.extend(plain.into_iter().map(|account| Twin { account, change: Change::Nothing }));
        twins.sort_by_key(|twin| twin.account);
        CopyPlan { twins, is_cautious, seed, ..CopyPlan::default() }
    }

    /// The copies that it takes to rewind an account to each of `cases`, which are sorted.
    pub fn every_row(&self, cases: &[Case], is_cautious: bool) -> impl Iterator<Item = Experiment> {
        let most_rows = self.budget.max(self.sizes.iter().sum());
        let rewound = |case: &Case| Twin { account: case.account, change: Change::Rewind(*case) };
        let mut groups: Vec<Vec<Twin>> =
            cases.chunk_by(|a, b| a.account == b.account).map(|own| own.iter().map(rewound).collect()).collect();
        groups.sort_by_key(|group| scramble(group[0].account.into()));
        let mut groups = VecDeque::from(groups);
        (7..).map_while(move |seed| {
            groups.front()?;
            let copy = self.gather(&mut groups, most_rows, is_cautious, seed);
            Some(Experiment { about: "accounts rewound to each of their cutoffs", copy, shuffles_lookups: false })
        })
    }
}

fn holders_of(table: &Table, accounts: usize) -> Vec<u32> {
    let times = |account: u32| {
        table.records(account).map(|record| table.created(record)).filter(|time| (ALWAYS + 1..NEVER).contains(time))
    };
    let first_by = |end: &(dyn Fn(u32) -> Option<Instant> + Sync)| {
        let mut ends: Vec<_> = (0..accounts as u32).into_par_iter().filter_map(|own| Some((end(own)?, own))).collect();
        if ends.len() > HOLDERS {
            ends.select_nth_unstable(HOLDERS);
        }
        ends.into_iter().take(HOLDERS).map(|(_, account)| account).collect::<Vec<u32>>()
    };
    [first_by(&|account| times(account).min()), first_by(&|account| times(account).max().map(|time| -time))].concat()
}
