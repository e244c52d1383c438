//! The copies that explain a failure: which sources are read, and how long after the cutoff.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::ops::RangeInclusive;

use super::planner::{Experiment, Planner};
use crate::cohort::Case;
use crate::rewind::{Change, Source, Twin};
use crate::stats::scramble;
use crate::values::Instant;

/// Each account has twins for up to this many sources, and this many later instants.
const SOURCES: usize = 6;
const INSTANTS: u64 = 3;
/// More accounts than this add nothing.
const MOST_ACCOUNTS: usize = 400;

impl Planner<'_> {
    /// Each of `faults` lists the cases that show it.
    pub fn by_source(&self, faults: &[Vec<Case>], is_cautious: bool) -> Experiment {
        let mut tried: HashMap<(usize, Source), usize> = HashMap::new();
        let group = |(case, shown): (Case, Vec<usize>)| {
            let mut sources = self.twinner.changed(&case);
            let instants = self.instants(&case, &sources, 0..=i32::MAX);
            sources.sort_by_key(|&source| shown.iter().map(|&fault| tried.get(&(fault, source)).copied()).min());
            sources.truncate(SOURCES);
            for (&fault, &source) in shown.iter().flat_map(|fault| sources.iter().map(move |source| (fault, source))) {
                *tried.entry((fault, source)).or_default() += 1;
            }
            beside_control(case, sources.into_iter().map(|source| Change::RewindOnly(case, source)).chain(instants))
        };
        let groups = in_turn(faults).into_iter().map(group).collect();
        self.explaining(groups, "accounts several times, each with one table or field rewound", is_cautious, 5)
    }

    /// For each of `faults`, `open` has what it reads and the days within which its end lies.
    pub fn by_lateness(
        &self,
        faults: &[Vec<Case>],
        open: &[(&[Source], RangeInclusive<i32>)],
        is_cautious: bool,
    ) -> Experiment {
        let group = |(case, shown): (Case, Vec<usize>)| {
            let instants = shown.iter().flat_map(|&fault| self.instants(&case, open[fault].0, open[fault].1.clone()));
            beside_control(case, instants.take(SOURCES + INSTANTS as usize))
        };
        let groups = in_turn(faults).into_iter().map(group).filter(|group| group.len() > 1).collect();
        self.explaining(groups, "accounts several times, each rewound to some days after its cutoff", is_cautious, 6)
    }

    fn explaining(
        &self,
        mut groups: VecDeque<Vec<Twin>>,
        about: &'static str,
        is_cautious: bool,
        seed: u64,
    ) -> Experiment {
        Experiment {
            about,
            copy: self.gather(&mut groups, self.budget / 2, is_cautious, seed),
            shuffles_lookups: false,
        }
    }

    pub fn days_after(&self, case: &Case, write: Instant) -> i32 {
        self.exports.zone.day(write) - self.exports.zone.day(case.cutoff - 1)
    }

    /// Twins that are rewound to just before a few later writes, mostly early ones, where a slipped filter ends.
    fn instants(&self, case: &Case, sources: &[Source], days: RangeInclusive<i32>) -> Vec<Change> {
        let mut writes = self.twinner.later_writes(sources, case);
        writes.retain(|&write| days.contains(&self.days_after(case, write)));
        let into_range = |write: Instant| f64::from(self.days_after(case, write) - days.start() + 1).ln();
        let draw = |turn: u64| {
            let luck = scramble(u64::from(case.account) << 20 ^ (*days.start() as u64) << 2 ^ turn) % 1000;
            let target = into_range(*writes.last()?) * (turn * 1000 + luck) as f64 / (INSTANTS * 1000) as f64;
            writes
                .iter()
                .copied()
                .min_by(|&a, &b| (into_range(a) - target).abs().total_cmp(&(into_range(b) - target).abs()))
        };
        let mut drawn = Vec::from_iter((0..INSTANTS).filter_map(draw));
        drawn.dedup();
        drawn.into_iter().map(|write| Change::RewindTo(*case, Case::at(case.account, write))).collect()
    }
}

fn beside_control(case: Case, changes: impl Iterator<Item = Change>) -> Vec<Twin> {
    std::iter::once(Change::Nothing).chain(changes).map(|change| Twin { account: case.account, change }).collect()
}

/// One case of each account, with the faults that it shows. The fault that has had fewest cases picks the next.
fn in_turn(faults: &[Vec<Case>]) -> Vec<(Case, Vec<usize>)> {
    let mut shown: BTreeMap<Case, Vec<usize>> = BTreeMap::new();
    for (fault, cases) in faults.iter().enumerate() {
        cases.iter().for_each(|&case| shown.entry(case).or_default().push(fault));
    }
    let mut left = faults.to_vec();
    left.iter_mut().for_each(|cases| cases.sort_by_key(|case| scramble(u64::from(case.account) ^ case.cutoff as u64)));
    let (mut chosen, mut served, mut accounts) = (Vec::new(), vec![0; faults.len()], HashSet::new());
    while let Some(fault) = (0..left.len()).filter(|&fault| !left[fault].is_empty()).min_by_key(|&fault| served[fault])
        && chosen.len() < MOST_ACCOUNTS
    {
        let Some(case) = left[fault].pop().filter(|case| accounts.insert(case.account)) else { continue };
        let mut own = shown.remove(&case).unwrap_or_default();
        own.sort_by_key(|&fault| served[fault]);
        own.iter().for_each(|&fault| served[fault] += 1);
        chosen.push((case, own));
    }
    chosen
}
