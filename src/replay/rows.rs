//! Rows that go from the table, or come into it, when their account is rewound.
//!
//! A pipeline may sample its rows, so they are compared with the runs in which the account was left alone.

use std::collections::BTreeMap;

use super::findings::Hindsight;
use super::movement::{Observation, is_commoner_when_rewound};
use super::schedule::Round;
use super::table::{GivenTable, Output};
use crate::cohort::{Case, Cohort};
use crate::stats::tails::normal_above;

#[derive(Default)]
pub struct RowChanges {
    /// The table's own rows. A cell that is unknown marks one that was missing.
    own: Vec<Observation>,
    /// Rows that the table lacks, with the rounds that had them.
    new: BTreeMap<Case, Vec<u32>>,
}

impl RowChanges {
    pub fn add(&mut self, table: &GivenTable, run: u32, round: &Round, output: &Output) {
        self.own.extend(round.observe(run, &output.columns[0], &table.dataset.cohort));
        for case in output.new_rows.iter().filter(|case| table.is_wanting(case)) {
            self.new.entry(*case).or_default().push(run);
        }
    }

    pub fn judge(&self, rounds: &[Round], cohort: &Cohort, alpha: f64, hindsight: &mut Hindsight) {
        let is_gone = |seen: &Observation| seen.cell.is_unknown();
        let (mut by_account, mut appeared) = (BTreeMap::<u32, f64>::new(), 0);
        hindsight.are_unstable |= self.own.iter().any(|seen| !seen.is_rewound && is_gone(seen));
        for (case, runs) in &self.new {
            let target = |run: u32| rounds[run as usize].cases[case.account as usize];
            let tally = |runs: &mut dyn Iterator<Item = u32>| {
                runs.fold([0, 0], |[alone, rewound], run| match target(run) {
                    None => [alone + 1, rewound],
                    Some(target) => [alone, rewound + usize::from(case.cutoff <= target.cutoff)],
                })
            };
            let ([alone, rewound], [seen_alone, seen_rewound]) =
                (tally(&mut (0..rounds.len() as u32)), tally(&mut runs.iter().copied()));
            // The chance that so many sightings would all fall in rounds that rewound it.
            let next_does = |earlier: usize| {
                rewound.saturating_sub(earlier) as f64 / (alone + rewound).saturating_sub(earlier).max(1) as f64
            };
            let chance: f64 = (0..seen_alone + seen_rewound).map(next_does).product();
            *by_account.entry(case.account).or_default() += f64::from(seen_alone == 0) - chance;
            appeared += usize::from(seen_alone == 0 && seen_rewound > 0);
            hindsight.are_unstable |= seen_alone > 0;
        }
        if is_commoner_when_rewound(&self.own, cohort, alpha, hindsight.are_unstable, is_gone) {
            hindsight.vanished = self.own.iter().filter(|seen| seen.is_rewound && is_gone(seen)).count();
        }
        let spread = by_account.values().map(|excess| excess * excess).sum::<f64>().sqrt();
        if !hindsight.are_unstable || normal_above(by_account.values().sum::<f64>() / spread.max(f64::EPSILON)) < alpha
        {
            hindsight.appeared = appeared;
        }
    }
}
