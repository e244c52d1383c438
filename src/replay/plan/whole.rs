//! The two copies that hold each account once, and are compared with the table as given.

use std::collections::HashSet;

use super::planner::{DILUTION, Experiment, Planner};
use crate::cohort::Case;
use crate::rewind::{Change, CopyPlan, Renaming, Twin};
use crate::stats::scramble;
use crate::values::{NONE, rows_where};

/// One account in this many is altered, which leaves both outcomes and a likely rate of churn.
const ALTERED: usize = 4;
/// Fewer would alter nothing that a group of accounts shares.
const LEAST_ALTERED: usize = 20;

/// The accounts of both copies.
pub struct Whole {
    /// In an order of chance.
    accounts: Vec<u32>,
    /// Some accounts are left out, so a pooled column is on another scale than in the table as given.
    pub is_sample: bool,
    /// The last cutoff under audit. No honest cell of a row under audit reads past it.
    pub last: Case,
}

impl Planner<'_> {
    /// Every account or, if they `suffice` and are far fewer, those of the copy with twins.
    pub fn whole(&self, twins: &CopyPlan, suffice: bool) -> Whole {
        let twinned: HashSet<u32> = twins.twins.iter().map(|twin| twin.account).collect();
        let is_sample = suffice && twinned.len() * 2 < self.order.len();
        let accounts = self.order.iter().copied().filter(|account| !is_sample || twinned.contains(account)).collect();
        let audited = rows_where(self.given.cases.len(), |row| self.given.churned[row].is_some());
        let last = audited.iter().map(|&row| self.given.cases[row as usize].cutoff).max().unwrap_or_default();
        Whole { accounts, is_sample, last: Case::at(NONE, last) }
    }

    /// Keys and categories are renamed, and some accounts' unknown cells are exchanged.
    pub fn renamed(&self, whole: &Whole, shuffles_lookups: bool, is_cautious: bool) -> Experiment {
        let exchange = |account: u32| {
            let (own, luck) = (Vec::from_iter(self.given.audited(account)), scramble(account.into()) as usize);
            let row = own.get(luck % own.len().max(1)).copied().unwrap_or(luck % self.given.cases.len());
            let case = Case { account, ..self.given.cases[row] };
            if self.twinner.unknown(&case).is_empty() { Change::Nothing } else { Change::Exchange(case, None) }
        };
        let renaming = Some(Renaming { one_in: if is_cautious { DILUTION } else { 1 } });
        let copy = CopyPlan { renaming, seed: 3, ..self.alter_some(whole, is_cautious, exchange) };
        Experiment { about: "the exports, with ids and categories renamed", copy, shuffles_lookups }
    }

    /// Some accounts lose all that follows the last cutoff.
    pub fn futures_cut(&self, whole: &Whole, shuffles_lookups: bool, is_cautious: bool) -> Experiment {
        let some = self.alter_some(whole, is_cautious, |account| Change::Rewind(Case { account, ..whole.last }));
        // The newest row, from which a pipeline may take its cutoffs, may be of no account.
        let copy = CopyPlan { unlinked: (!is_cautious).then_some(whole.last), seed: 4, ..some };
        Experiment { about: "the exports, with some accounts rewound to the last cutoff", copy, shuffles_lookups }
    }

    /// Each outcome has its share of the altered accounts. A rare one has twice that, as it has few futures to cut.
    fn alter_some(&self, whole: &Whole, is_cautious: bool, alter: impl Fn(u32) -> Change) -> CopyPlan {
        let one_in = if is_cautious {
            (whole.accounts.len() / LEAST_ALTERED).clamp(ALTERED, ALTERED * DILUTION)
        } else {
            ALTERED
        };
        let outcome = |account: u32| self.given.audited(account).next_back().and_then(|row| self.given.churned[row]);
        let mut accounts = Vec::from_iter(whole.accounts.iter().map(|&account| (outcome(account), account)));
        accounts.sort_by_key(|own| own.0);
        let count = |outcome: bool| accounts.iter().filter(|own| own.0 == Some(outcome)).count();
        let rare = [false, true].into_iter().find(|&outcome| count(outcome) * ALTERED < count(!outcome));
        let twin = |(place, (outcome, account)): (usize, (Option<bool>, u32))| {
            let one_in = if rare.is_some() && outcome == rare { one_in / 2 } else { one_in };
            let is_altered = place % one_in == 0 && !self.holders.contains(&account);
            Twin { account, change: if is_altered { alter(account) } else { Change::Nothing } }
        };
        let mut twins: Vec<Twin> = accounts.into_iter().enumerate().map(twin).collect();
        twins.sort_unstable_by_key(|twin| twin.account);
        CopyPlan { twins, is_cautious, ..CopyPlan::default() }
    }
}
