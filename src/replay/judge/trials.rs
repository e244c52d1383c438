//! Pairs each twin's row with its controls', in the table of one run.

use crate::cohort::Case;
use crate::replay::given::Given;
use crate::replay::keyed::Keyed;
use crate::rewind::{Change, CopyPlan};

/// Rows of so many accounts show how a column behaves, or else of half of those that were tried.
const ENOUGH_ACCOUNTS: usize = 30;

pub fn is_enough(paired: usize, tried: usize) -> bool {
    paired >= ENOUGH_ACCOUNTS.min(tried.div_ceil(2))
}

/// One altered twin at its cutoff, or one second control at a row under audit.
#[derive(Debug, Clone, Copy)]
pub struct Trial {
    pub change: Change,
    pub case: Case,
    /// The twin's position in the plan.
    pub twin: u32,
    /// The row of the table as given.
    pub given: Option<usize>,
    /// The rows of this run's table: the twin's own, and its control's.
    pub own: Option<usize>,
    pub control: Option<usize>,
    /// The positions of the control and of the second control, if the account has one.
    pub controls: (u32, Option<u32>),
}

/// A run with twins.
pub struct Trials {
    pub table: Keyed,
    /// In order of account.
    pub all: Vec<Trial>,
    /// Each row under audit of every account in the copy, with its control's row.
    pub controls: Vec<(usize, Option<usize>)>,
}

impl Trials {
    pub fn new(plan: &CopyPlan, given: &Given, table: Keyed) -> Self {
        let (mut all, mut controls) = (Vec::new(), Vec::new());
        for (first, twins) in plan.by_account() {
            let (account, last) = (twins[0].account, twins.len() - 1);
            let second = (last > 0 && twins[last].change == Change::Nothing).then_some(first + last as u32);
            controls.extend(given.audited(account).map(|row| (row, table.find(first, &given.cases[row]))));
            for (twin, own) in (first..).zip(twins) {
                let of_second = given.audited(account).filter(|_| Some(twin) == second).map(|row| given.cases[row]);
                all.extend(own.change.case().into_iter().chain(of_second).map(|case| Trial {
                    change: own.change,
                    case,
                    twin,
                    given: given.row(&case),
                    own: table.find(twin, &case),
                    control: table.find(first, &case),
                    controls: (first, second),
                }));
            }
        }
        Self { table, all, controls }
    }

    pub fn of(&self, is_wanted: impl Fn(Change) -> bool + Clone) -> impl Iterator<Item = &Trial> + Clone {
        self.all.iter().filter(move |trial| is_wanted(trial.change))
    }

    pub fn rewound(&self) -> impl Iterator<Item = &Trial> + Clone {
        self.of(|change| matches!(change, Change::Rewind(_)))
    }

    pub fn exchanged(&self) -> impl Iterator<Item = &Trial> + Clone {
        self.of(|change| matches!(change, Change::Exchange(_, None)))
    }

    pub fn seconds(&self) -> impl Iterator<Item = &Trial> + Clone {
        self.of(|change| change == Change::Nothing)
    }

    /// The second control's row at a trial's cutoff.
    pub fn second(&self, trial: &Trial) -> Option<usize> {
        self.table.find(trial.controls.1?, &trial.case)
    }

    /// Whether a twin differs from its control in a column, if both have the row.
    pub fn differs(&self, trial: &Trial, column: usize, given: &Given) -> Option<bool> {
        let cells = &self.table.columns[column];
        Some(given.scales[column].differ(cells[trial.control?], cells[trial.own?]))
    }
}

/// How many accounts some trials are of.
pub fn accounts_of<'t>(trials: impl Iterator<Item = &'t Trial>) -> usize {
    Vec::from_iter(trials.map(|trial| trial.case.account)).chunk_by(|a, b| a == b).count()
}
