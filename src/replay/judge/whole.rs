//! What a column does in the two copies that hold each account once: one renamed, and one with some futures cut.
//!
//! Both have the same shuffle of any tables that the config does not describe, so they also agree with each other
//! wherever a column reads nothing else.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::trials::is_enough;
use super::twins::BesideTwins;
use crate::replay::diff::{Pair, Shift, shift};
use crate::replay::given::Given;
use crate::replay::keyed::Keyed;
use crate::rewind::{Change, CopyPlan};
use crate::values::Cell;

/// A run's table, laid over the table as given.
pub struct Laid {
    table: Keyed,
    /// Each row under audit that it has, with its own row and whether the account was altered. Sorted.
    rows: Vec<(usize, usize, bool)>,
    /// It has the same rows, so a scale that is fitted on honest cells is the same too.
    has_same_rows: bool,
    /// A hash of each of its one-hot columns.
    indicators: HashSet<u64>,
}

impl Laid {
    /// `None` if too few rows can be paired.
    pub fn new(plan: &CopyPlan, given: &Given, table: Keyed) -> Option<Self> {
        let (mut rows, mut expected, mut tried) = (Vec::new(), 0, 0);
        for (twin, own) in (0..).zip(&plan.twins) {
            let paired = |row: usize| Some((row, table.find(twin, &given.cases[row])?, own.change != Change::Nothing));
            rows.extend(given.audited(own.account).filter_map(paired));
            tried += given.audited(own.account).count();
            expected += given.table.rows_of(own.account).len();
        }
        let has_same_rows = rows.len() == tried && table.cases.len() == expected && expected == tried;
        let mut laid = Self { table, rows, has_same_rows, indicators: HashSet::new() };
        let one_hot = (0..given.scales.len()).filter(|&column| given.scales[column].is_indicator);
        laid.indicators = one_hot.map(|column| laid.hash(|(_, own)| laid.table.columns[column][own])).collect();
        is_enough(laid.untouched().count(), tried).then_some(laid)
    }

    fn untouched(&self) -> impl Iterator<Item = (usize, usize)> {
        self.rows.iter().filter(|row| !row.2).map(|row| (row.0, row.1))
    }

    fn hash(&self, cell: impl Fn((usize, usize)) -> Cell) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.untouched().for_each(|rows| cell(rows).hash(&mut hasher));
        hasher.finish()
    }

    /// A row's cell, unless its account was altered and `skips_altered`.
    fn cell(&self, column: usize, row: usize, skips_altered: bool) -> Option<Cell> {
        let (_, own, is_altered) = self.rows[self.rows.binary_search_by_key(&row, |own| own.0).ok()?];
        (!is_altered || !skips_altered).then(|| self.table.columns[column][own])
    }
}

/// Both runs. One is `None` if the pipeline failed on it.
pub struct Wholes {
    pub renamed: Option<Laid>,
    pub cut: Option<Laid>,
    pub is_sample: bool,
    pub shuffles_lookups: bool,
}

/// What they show of one column.
#[derive(Debug, Clone, PartialEq)]
pub enum InWhole {
    Holds,
    ReadsLookup,
    Outside,
    ShiftsWithOthers,
    /// The rows that moved, each with its new cell, and whether any of them was of an account that was left alone.
    Late(Vec<(u32, Cell)>, bool),
    RunFailed,
}

impl Wholes {
    pub fn judge(&self, column: usize, twins: &BesideTwins, given: &Given) -> InWhole {
        let (scale, as_given) = (&given.scales[column], &given.table.columns[column]);
        let pair = |row: usize, was: Cell, is: Cell| Pair { cutoff: given.cutoff_of(row), was, is };
        let holds = |shift: Shift| match shift {
            Shift::Same | Shift::Rescaled | Shift::Relabelled => true,
            Shift::Refilled => self.is_sample || matches!(twins.shift, Shift::Refilled | Shift::Rescaled),
            _ => false,
        };
        let Some(renamed) = &self.renamed else { return InWhole::RunFailed };
        let in_renamed = &renamed.table.columns[column];
        let by_names =
            shift(scale, renamed.untouched().map(|(row, own)| pair(row, as_given[row], in_renamed[own])).collect());
        // One-hot columns of a renamed category change places.
        let is_among_indicators =
            || scale.is_indicator && renamed.indicators.contains(&renamed.hash(|(row, _)| as_given[row]));
        let follows_names = holds(by_names) || is_among_indicators();
        let Some(cut) = &self.cut else { return if follows_names { InWhole::RunFailed } else { InWhole::Outside } };
        let in_cut = &cut.table.columns[column];
        let by_futures =
            shift(scale, cut.rows.iter().map(|&(row, own, _)| pair(row, as_given[row], in_cut[own])).collect());
        if holds(by_futures) {
            return if follows_names { InWhole::Holds } else { InWhole::Outside };
        }
        let reads_own_future = !twins.differing.is_empty();
        let in_both = renamed
            .untouched()
            .filter_map(|(row, own)| Some(pair(row, in_renamed[own], cut.cell(column, row, reads_own_future)?)));
        if !holds(by_names) {
            let agree = holds(shift(scale, in_both.collect()));
            if agree || !follows_names {
                return if agree && self.shuffles_lookups { InWhole::ReadsLookup } else { InWhole::Outside };
            }
        }
        let is_exact = match twins.shift {
            Shift::Same => !self.is_sample || by_names == Shift::Same,
            _ => cut.has_same_rows && !self.is_sample && by_futures == Shift::Reordered,
        };
        if !is_exact || (self.shuffles_lookups && !holds(by_names)) {
            return InWhole::ShiftsWithOthers;
        }
        let moved = || cut.rows.iter().filter(|&&(row, own, _)| scale.differ(as_given[row], in_cut[own]));
        let cells = moved().map(|&(row, own, _)| (row as u32, cut.table.value(column, own)));
        InWhole::Late(cells.collect(), moved().any(|row| !row.2))
    }
}
