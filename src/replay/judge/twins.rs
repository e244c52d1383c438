//! What one column holds in each twin, beside what it holds in the control of the same run.

use std::collections::{BTreeMap, BTreeSet};

use super::trials::{Trial, Trials, accounts_of, is_enough};
use crate::replay::diff::{Pair, Shift, shift};
use crate::replay::given::Given;
use crate::rewind::{Change, Source};
use crate::stats::tails::binomial_at_least;
use crate::values::Cell;

#[derive(Debug, Clone)]
pub struct BesideTwins {
    /// How its controls differ from the table as given. They do if it depends on other accounts.
    pub shift: Shift,
    /// Two controls differ in it.
    pub varies: bool,
    /// Each row whose rewound twin was compared, with that twin's cell.
    pub rewound: Vec<(u32, Cell)>,
    /// The rows in which that twin differs.
    pub differing: Vec<u32>,
    /// The chance that twins would differ so much more often than second controls, if rewinding did nothing.
    pub by_chance: f64,
    pub rests_on_unknown: bool,
    /// The sources with unknown cells that it reads, and the tables that may have been purged.
    pub unknown_sources: BTreeSet<Source>,
    pub purged_tables: BTreeSet<usize>,
    /// Enough rows were paired, in every kind of twin.
    pub is_covered: bool,
}

impl BesideTwins {
    pub fn new(column: usize, trials: &Trials, given: &Given) -> Self {
        let (scale, cells, as_given) =
            (&given.scales[column], &trials.table.columns[column], &given.table.columns[column]);
        let pair = |&(row, control): &(usize, Option<usize>)| {
            Some(Pair { cutoff: given.cutoff_of(row), was: as_given[row], is: cells[control?] })
        };
        let pairs = Vec::from_iter(trials.controls.iter().filter_map(pair));
        let (has_controls, shift) = (is_enough(pairs.len(), trials.controls.len()), shift(scale, pairs));
        // Where a sample dropped the control's row, the table as given has the same cell.
        let control = |trial: &Trial| {
            let stand_in = trial.given.filter(|_| shift == Shift::Same && has_controls);
            trial.control.map(|row| cells[row]).or(stand_in.map(|row| as_given[row]))
        };
        let differs = |trial: &Trial| trial.given.and(Some(scale.differ(control(trial)?, cells[trial.own?])));
        let second_differs = |trial: &Trial| Some(scale.differ(control(trial)?, cells[trials.second(trial)?]));
        let is_moved = |trial: &&Trial| differs(trial) == Some(true) && second_differs(trial) != Some(true);
        let is_paired = |trial: &&Trial| differs(trial).is_some();
        let row = |trial: &Trial| trial.given.unwrap_or_default() as u32;

        let mut leads: BTreeMap<u32, i32> = BTreeMap::new();
        for trial in trials.rewound() {
            let lead =
                differs(trial).zip(second_differs(trial)).map_or(0, |(own, second)| i32::from(own) - i32::from(second));
            *leads.entry(trial.case.account).or_default() += lead;
        }
        let [ahead, behind] = [1, -1].map(|sign| leads.values().filter(|lead| lead.signum() == sign).count() as f64);

        let exchanged = Vec::from_iter(trials.exchanged().filter(is_paired).map(row));
        let on_unknown = Vec::from_iter(trials.exchanged().filter(is_moved).map(row));
        let (mut unknown_sources, mut purged_tables) = (BTreeSet::new(), BTreeSet::new());
        for trial in trials.all.iter().filter(is_moved) {
            match trial.change {
                Change::Exchange(_, Some(source)) => _ = unknown_sources.insert(source),
                Change::Empty(_, table) => _ = purged_tables.insert(table),
                _ => {}
            }
        }
        let covers = |own: &mut dyn Iterator<Item = &Trial>| {
            let tried = Vec::from_iter(own.filter(|trial| trial.given.is_some()));
            is_enough(accounts_of(tried.iter().copied().filter(is_paired)), accounts_of(tried.iter().copied()))
        };
        let rewound = trials.rewound().filter(is_paired);
        Self {
            shift,
            varies: trials.seconds().any(|trial| differs(trial) == Some(true)),
            rewound: rewound.filter_map(|trial| Some((row(trial), trials.table.value(column, trial.own?)))).collect(),
            differing: trials.rewound().filter(is_moved).map(row).collect(),
            by_chance: if ahead == 0.0 { 1.0 } else { binomial_at_least(ahead, ahead + behind, 0.5) },
            rests_on_unknown: !given.are_few(column, &on_unknown, &exchanged),
            unknown_sources,
            purged_tables,
            is_covered: covers(&mut trials.rewound())
                && covers(&mut trials.exchanged())
                && covers(&mut trials.seconds()),
        }
    }

    /// Whether some of the accounts show as much of it as all would.
    pub fn suits_a_sample(&self) -> bool {
        self.varies || matches!(self.shift, Shift::Same | Shift::Refilled | Shift::Rescaled | Shift::Relabelled)
    }
}

impl Trials {
    /// Whether the pipeline took its rows from somewhere else than the copy.
    pub fn ignores_the_copy(&self, given: &Given) -> bool {
        let has_no_twins = self.all.iter().all(|trial| trial.own.is_none());
        let is_unmoved = self.table.written_rows == given.table.written_rows;
        let follows = |column: usize| {
            let cells = &given.table.columns[column];
            let tells_apart = |pair: &[usize]| cells[pair[0]] != cells[pair[1]];
            let mut rows = Vec::from_iter(self.controls.iter().map(|control| control.0));
            rows.sort_by_key(|&row| given.cutoff_of(row));
            rows.chunk_by(|&a, &b| given.cutoff_of(a) == given.cutoff_of(b))
                .any(|rows| rows.windows(2).any(tells_apart))
                && self.seconds().all(|trial| self.differs(trial, column, given) != Some(true))
        };
        has_no_twins || (is_unmoved && !(0..given.scales.len()).any(follows))
    }
}
