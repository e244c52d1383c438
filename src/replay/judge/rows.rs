//! Rows that go from the table, or come into it, when their account is rewound.
//!
//! Where rows are drawn by chance, each one that is there stands for as many as second controls with its label lose.
//! A draw by the label alone then changes no total, and any other use of the future does.

use std::collections::BTreeMap;

use super::trials::{Trial, Trials};
use crate::cohort::Case;
use crate::replay::given::Given;
use crate::rewind::Source;
use crate::stats::tails::{FAMILY_ERROR, normal_above};
use crate::stats::{scramble, variance};

/// Accounts are left out in this many groups, to see how much a total varies.
const GROUPS: u64 = 50;

/// So small a share of the rows cannot move an AUC by much.
const FEW_ROWS: f64 = 0.02;

#[derive(Debug, Default)]
pub struct RowFaults {
    pub vanished: Vec<Case>,
    /// Each with the cutoff that its account was rewound to.
    pub appeared: Vec<Case>,
    pub on_unknown: Vec<Case>,
    /// The share of the table's rows that second controls lack.
    pub lost_by_chance: f64,
    pub is_sampled: bool,
}

/// `is_wanting` says whether a row that the table lacks should be there, and `changed` what rewinding changes for it.
pub fn judge_rows(
    trials: &Trials,
    given: &Given,
    is_wanting: impl Fn(&Case) -> bool,
    changed: impl Fn(&Case) -> Vec<Source>,
) -> RowFaults {
    let lost = trials.seconds().filter(|trial| trial.own.is_none()).count();
    let is_sampled = lost > 0 || trials.controls.iter().any(|control| control.1.is_none());
    let gone = |tried: Vec<&Trial>| -> Vec<Case> {
        let is_shown = !is_sampled
            || is_beyond_chance(trials, given, |weight, is_kept| {
                tried.iter().filter(|trial| is_kept(trial)).map(|trial| 1.0 - weight(trial.own)).sum()
            });
        tried.iter().filter(|trial| is_shown && trial.own.is_none()).map(|trial| trial.case).collect()
    };
    let in_table = |trial: &&Trial| trial.given.is_some();
    let has_new_row = |trial: &&Trial| {
        trials.table.rows_of(trial.twin).map(|row| trials.table.cases[row]).any(|own| {
            let case = Case { account: trial.case.account, ..own };
            let mut controls = std::iter::once(trial.controls.0).chain(trial.controls.1);
            own.cutoff <= trial.case.cutoff
                && given.row(&case).is_none()
                && controls.all(|control| trials.table.find(control, &case).is_none())
                && is_wanting(&case)
        })
    };
    let absent = Vec::from_iter(trials.rewound().filter(|trial| !in_table(trial) && is_wanting(&trial.case)));
    let are_more = |absent: &[&Trial]| {
        is_beyond_chance(trials, given, |weight, is_kept| {
            let kept = absent.iter().filter(|trial| is_kept(trial));
            kept.map(|trial| weight(trial.own) - weight(trials.second(trial))).sum()
        })
    };
    // The few that one source keeps out, as a later cancellation does, are lost among all that the draw left out.
    let mut by_source: BTreeMap<Source, Vec<&Trial>> = BTreeMap::new();
    for &trial in absent.iter().filter(|_| is_sampled) {
        changed(&trial.case).into_iter().for_each(|source| by_source.entry(source).or_default().push(trial));
    }
    let do_appear = !is_sampled || are_more(&absent) || by_source.values().any(|absent| are_more(absent));
    // A filter on an undated cell matters if it is strict, or if it keeps out a share of either outcome.
    let (exchanged, kept_out): (Vec<&Trial>, Vec<&Trial>) = trials.exchanged().partition(in_table);
    let tried = exchanged.len();
    let of_outcome = |label: bool| {
        let has = |row: Option<usize>| row.is_some_and(|row| trials.table.labels[row] == Some(label));
        let came = kept_out.iter().filter(|trial| {
            has(trial.own) && trials.second(trial).or(trial.control).is_none() && is_wanting(&trial.case)
        });
        (came.count(), exchanged.iter().filter(|trial| has(trial.control)).count())
    };
    let keeps_out =
        [false, true].map(of_outcome).iter().any(|&(came, there)| came > 1 && came as f64 > FEW_ROWS * there as f64);
    let mut on_unknown = gone(exchanged);
    if !keeps_out && on_unknown.len() as f64 <= FEW_ROWS * tried as f64 {
        on_unknown.clear();
    }
    RowFaults {
        vanished: gone(trials.rewound().filter(in_table).collect()),
        appeared: trials.rewound().filter(|trial| do_appear && has_new_row(trial)).map(|trial| trial.case).collect(),
        on_unknown,
        lost_by_chance: lost as f64 / trials.seconds().count().max(1) as f64,
        is_sampled,
    }
}

/// How many rows one of the run's stands for. A missing one stands for none.
type Weight<'w> = &'w dyn Fn(Option<usize>) -> f64;

/// Whether a total is above zero. It is given the weights, and which trials to count.
fn is_beyond_chance(trials: &Trials, given: &Given, total: impl Fn(Weight, &dyn Fn(&Trial) -> bool) -> f64) -> bool {
    let without = |group: u64| {
        let is_kept = |trial: &Trial| scramble(!u64::from(trial.case.account) << 1) % GROUPS != group;
        let class = |label: Option<bool>| label.map_or(2, usize::from);
        let mut counts = [[0.0f64; 2]; 3];
        for trial in trials.seconds().filter(|trial| is_kept(trial)) {
            let own = &mut counts[class(trial.given.and_then(|row| given.table.labels[row]))];
            *own = [own[0] + 1.0, own[1] + f64::from(trial.own.is_some())];
        }
        let all = counts.iter().fold([0.0; 2], |sum, own| [sum[0] + own[0], sum[1] + own[1]]);
        let weight = |row: Option<usize>| {
            let seen =
                row.map(|row| Some(counts[class(trials.table.labels[row])]).filter(|own| own[0] > 0.0).unwrap_or(all));
            seen.map_or(0.0, |[tried, kept]| (tried + 1.0) / (kept + 1.0))
        };
        total(&weight, &is_kept)
    };
    let totals = Vec::from_iter((0..GROUPS).map(without));
    let error = (variance(&totals) * GROUPS as f64).sqrt();
    normal_above(without(GROUPS) / error.max(1.0)) < FAMILY_ERROR / 100.0
}
