//! Decides whether a training column is one feature at the cutoff, later, or not at all.

use super::comparison::{Comparison, ROWS_SEARCHED, telling_rows};
use super::later::Explained;
use super::mapping::{Fitting, Pairing};
use super::reading::{Reading, Remembered};
use super::scan::{Horizon, Scan};
use crate::cohort::Cohort;
use crate::features::{Feature, Join, When};
use crate::report::Matching;
use crate::values::{Values, mode, text};

/// Rows that no reading explains are let through up to this share of all rows ...
const STRAY_SHARE: f64 = 0.01;
/// ... and of the rows that differ from the column's commonest value. They are then tested against the outcome.
const STRAY_SHARE_OF_SIGNAL: f64 = 0.05;
/// A source must explain this share of a column's variation.
const LEAST_FIDELITY: f64 = 0.5;
/// Letting each row pick its reading fits many things, unless one reading for each period explains this share.
const FIDELITY_TO_MIX: f64 = 0.6;
/// A mixture of readings ranks just below a single one that explains as much.
const MIXTURE_DISCOUNT: f64 = 0.999;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Agreement {
    /// It holds what the honest join gives, at the cutoff or earlier.
    Honest,
    /// It holds values that the honest join does not see.
    Late,
    /// It matches at no instant.
    Unmatched,
}

pub struct Dating {
    pub outcome: Agreement,
    /// The share of the column's variation that is explained in a way that chance could not match.
    pub fidelity: f64,
    /// The honest reading that fits best.
    pub honest: When,
    /// For each row, whether it holds a later value ...
    pub late: Vec<bool>,
    /// ... and how many of those came before the cutoff, as part of the renewal.
    pub on_site_rows: usize,
    /// The rows that no reading explains.
    pub strays: Vec<u32>,
    pub read_between: [Option<i32>; 2],
    pub matching: Matching,
    /// The mapping leaves values as they are.
    pub is_unmapped: bool,
}

impl Dating {
    /// Whether one reading, as it is, gives every row.
    pub fn is_exact(&self) -> bool {
        self.fidelity == 1.0 && self.matching.share_at_best == 1.0 && self.is_unmapped
    }

    /// Whether it is late only once it is rescaled or relabelled, as anything that follows the outcome may be.
    pub fn is_late_by_mapping(&self) -> bool {
        self.outcome == Agreement::Late && !self.is_unmapped
    }
}

pub fn date(column: &Values, feature: &Feature, cohort: &Cohort) -> Dating {
    let (cells, horizon) = (&column.cells, Horizon::new(feature, cohort));
    let pairing = Pairing::new(&feature.kind(), feature.counts_days(), column);
    let sample = telling_rows(cells, ROWS_SEARCHED);
    let scan = Scan::new(feature, horizon, cohort, cells, &sample);
    let (settled, rough) = scan.settle(&pairing);
    let honest = if settled.is_honest() { settled } else { scan.peaks(&rough, Some(settled.when))[0].reading };
    let fitting = Fitting { column: cells, accounts: &cohort.accounts, periods: &cohort.period_of };
    let remembered = &Remembered::default();
    let fit = |reading: Reading| pairing.fit(&remembered.read_all(reading, feature, &cohort.cases), fitting);
    let judge = |mapping, honest, best| {
        Comparison { feature, cohort, column: cells, horizon, mapping, remembered }.judge(honest, best, &scan)
    };

    // Monthly invoices make a count of days repeat itself, which can draw the search a month past an honest reading.
    let by_own_day = (feature.counts_days() && settled != honest).then(|| scan.peaks(&rough, None)[0].reading);
    let rival = by_own_day.filter(|&reading| reading != honest).map(|reading| (reading, fit(reading)));
    let (honest, honest_fit) = match (fit(honest), rival) {
        (own, Some(rival)) if rival.1.cost() < own.cost() => rival,
        (own, _) => (honest, own),
    };
    let later_fit = (settled != honest).then(|| fit(settled)).filter(|later| later.cost() < honest_fit.cost());
    // A table that fits a later instant best says nothing about an earlier one, so the cutoff stands in.
    let later = later_fit.as_ref().map(|mapping| judge(mapping, Reading::CUTOFF, settled));
    // A mapping that was fitted to later values can show a column to be late, and can never clear it.
    later.filter(|dating| dating.outcome == Agreement::Late).unwrap_or_else(|| judge(&honest_fit, honest, honest))
}

impl Comparison<'_> {
    fn judge(&self, honest: Reading, best: Reading, sample: &Scan) -> Dating {
        let rows = self.cohort.len();
        let known = self.feature.values(&self.cohort.cases, honest.when, Join::HONEST).cells;
        let signal = rows - mode(self.column.to_vec()).map_or(0, |mode| mode.1);
        let Explained { missed, open, open_after_one, late, first_late, missed_by_period } =
            self.explain(honest, best, &known, signal);

        // A mapping proves nothing if most rows match only because it was fitted to them.
        let is_supported = self.is_unmapped() || signal > 2 * self.mapping.fitted_rows;
        let explained = |misses: usize| if is_supported { 1.0 - text::share(misses, signal.max(1)) } else { 0.0 };
        let (fidelity, by_period) = (explained(open.len()), explained(missed_by_period));
        let may_mix = by_period >= FIDELITY_TO_MIX || (self.is_unmapped() && self.feature.kind().is_text());

        // Where the value at the cutoff is unknown, a column that differs may be the one that is right.
        let strays: Vec<u32> = open.iter().copied().filter(|&row| !known[row as usize].is_unknown()).collect();
        let unexplained = if known.iter().all(|cell| cell.is_unknown()) { open.len() } else { strays.len() };
        let is_close = unexplained as f64 <= (STRAY_SHARE * rows as f64).min(STRAY_SHARE_OF_SIGNAL * signal as f64)
            || (strays.is_empty() && fidelity >= LEAST_FIDELITY);
        let outcome = match first_late {
            Some(_) if fidelity >= LEAST_FIDELITY => Agreement::Late,
            _ if is_supported && (may_mix || self.is_unmapped()) && is_close => Agreement::Honest,
            _ => Agreement::Unmatched,
        };

        let late_rows = late.iter().filter(|&&late| late).count();
        let (matching, read_between) =
            self.matching(honest, best, first_late.filter(|_| outcome == Agreement::Late), sample, late_rows);
        Dating {
            outcome,
            fidelity: match outcome {
                _ if !may_mix => by_period,
                Agreement::Honest => fidelity,
                _ => by_period.max(MIXTURE_DISCOUNT * explained(open_after_one)),
            },
            honest: honest.when,
            on_site_rows: missed.iter().filter(|&&row| late[row as usize] && self.is_on_site(row)).count(),
            is_unmapped: self.is_unmapped(),
            read_between,
            late,
            strays,
            matching,
        }
    }

    /// Whether a plain date filter at the cutoff sees more for a row than the honest join does.
    fn is_on_site(&self, row: u32) -> bool {
        let (case, plain) = (&self.cohort.cases[row as usize], Reading { when: When::CUTOFF, join: Join::DATED });
        self.feature.is_guarded() && plain.read(self.feature, case) != Reading::CUTOFF.read(self.feature, case)
    }
}
