//! What a column's values say about the outcome, measured once for every statistical check.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::context::Context;
use crate::model::{Encoded, Encoding};
use crate::report::Decile;
use crate::stats::bins::{self, BLANK, Bins, UNKNOWN};
use crate::stats::groups::{Group, compare};
use crate::stats::tails::normal_above;
use crate::stats::{Standardised, sorted};
use crate::values::{Cell, Kind, Values, mode, spread, text};

/// A category shows this many levels; the rest share a row.
const LEVELS_SHOWN: usize = 24;
/// Deciles are cut on every row up to this many, and on the study's rows beyond.
const EXACT_DECILE_ROWS: usize = 100_000;

/// How a group of rows was chosen.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cut {
    /// A decile.
    Range,
    Level,
    /// Blank or filled.
    Presence,
    /// Zero or not; or the value that most rows hold, or any other.
    Default,
}

#[derive(Debug, Clone)]
pub struct Slice {
    pub cut: Cut,
    /// Completes "rows where it is …".
    pub label: String,
    pub group: Group,
    /// The cells that it holds or, if it is the rest, those that it does not.
    cells: RangeInclusive<Cell>,
    is_rest: bool,
}

impl Slice {
    pub fn holds(&self, cell: Cell) -> bool {
        cell != Cell::UNKNOWN
            && self.cells.contains(&cell) != self.is_rest
            && !(self.is_rest && cell.is_blank() && self.cut == Cut::Default)
    }
}

#[derive(Clone)]
pub struct Profile {
    pub kind: &'static str,
    pub slices: Vec<Slice>,
    pub deciles: Vec<Decile>,
    /// On the folds of the context.
    pub encoding: Encoding,
    /// Out of fold, with its standard error.
    pub auc: f64,
    pub standard_error: f64,
    /// Its score on some rows, for telling near-copies.
    pub scores: Arc<Standardised>,
    /// Nearly every row has a whole number or a code of its own.
    pub is_identifier: bool,
}

impl Profile {
    /// `all` has every row, and `studied` the study's.
    pub fn new(name: &str, all: &Values, studied: &Values, kind: &'static str, context: &Context) -> Self {
        let encoded = Encoded::new(studied, context.study, context.folds);
        let auc = encoded.auc(context.folds);
        let scores: Vec<f64> =
            spread(&context.folds.tested, 2000).iter().map(|&row| encoded.log_odds(0, row)).collect();
        let is_identifier = is_identifier(studied, &context.study.accounts);
        let unit = if kind == all.kind.name() { "" } else { " days from the cutoff" };
        // True and false name no one.
        let hidden = context.hides(name) && !matches!(all.kind, Kind::Boolean);
        let (mut slices, deciles) = quantiles(all, studied, unit, hidden, context);
        slices.extend(halves(all, studied, &slices, hidden, context));
        let scores = Arc::new(Standardised::new(&scores));
        let (encoding, standard_error) = (encoded.encoding, auc.standard_error());
        Self { kind, slices, deciles, encoding, auc: auc.value, standard_error, scores, is_identifier }
    }

    /// Whether its AUC is above `level`, with an error of at most `alpha`.
    pub fn auc_exceeds(&self, level: f64, alpha: f64) -> bool {
        self.auc > level && normal_above((self.auc - level) / self.standard_error.max(1e-12)) < alpha
    }

    /// Whether it is a measurement, rather than a flag or a status of a few values.
    pub fn is_graded(&self) -> bool {
        self.deciles.len() > 3
    }

    /// Whether some group of its rows differs in outcome by more than chance. Exact even on few rows.
    pub fn is_related(&self, alpha: f64) -> bool {
        self.slices.iter().any(|slice| slice.group.p_value() * (self.slices.len() as f64) < alpha)
    }
}

fn is_identifier(values: &Values, accounts: &[u32]) -> bool {
    let first_rows = (0..values.cells.len()).filter(|&row| row == 0 || accounts[row] != accounts[row - 1]);
    let ids: Vec<f64> = first_rows.take(5000).map(|row| values.cells[row].value().unwrap_or(0.5)).collect();
    let accounts = ids.len();
    if !matches!(values.kind, Kind::Number | Kind::Text(_)) || ids.iter().any(|id| id.fract() != 0.0) {
        return false;
    }
    let mut ids = sorted(ids);
    ids.dedup();
    // Amounts can all differ too, but they span orders of magnitude and thin out towards the top.
    let (low, middle, high) = (ids[0], ids[ids.len() / 2], ids[ids.len() - 1]);
    let is_serial = values.kind.is_text() || high < low * 3.0 || (middle - low) > 0.4 * (high - low);
    accounts >= 30 && ids.len() * 100 >= accounts * 99 && is_serial
}

fn quantiles(all: &Values, studied: &Values, unit: &str, hidden: bool, context: &Context) -> (Vec<Slice>, Vec<Decile>) {
    let cut_on = if all.cells.len() <= EXACT_DECILE_ROWS || all.kind.is_text() { all } else { studied };
    let bins = Bins::learn(cut_on.cells.iter().copied(), &all.kind, 10, bins::MOST, 1);
    let (ids, ranges) = bins.groups_with_extents(&all.cells);
    let slice = |group: Group| {
        let (low, high) = ranges[usize::from(group.id)];
        let (cut, label) = match (all.kind.describe(low), all.kind.describe(high)) {
            _ if group.id == BLANK => (Cut::Presence, "blank".into()),
            _ if bins.rest() == Some(group.id) => (Cut::Range, "(other levels)".into()),
            _ if hidden && !all.kind.is_ordered() => (Cut::Level, format!("level {}", usize::from(group.id) + 1)),
            _ if hidden && !(low == high && is_zero(low, &all.kind)) => {
                (Cut::Range, format!("in band {}", usize::from(group.id) + 1))
            }
            (label, _) if !all.kind.is_ordered() => (Cut::Level, label),
            (from, to) if from == to => (Cut::Range, from + unit),
            (from, to) => (Cut::Range, format!("{from} to {to}{unit}")),
        };
        let cells = if group.id == BLANK { Cell::BLANK..=Cell::BLANK } else { low..=high };
        Slice { cut, label, group, cells, is_rest: false }
    };
    let slices: Vec<Slice> = compare(context.population, &ids, None).into_iter().map(slice).collect();

    let mut by_size: Vec<&Slice> = slices.iter().filter(|slice| slice.cut == Cut::Level).collect();
    by_size.sort_by_key(|slice| std::cmp::Reverse(slice.group.rows));
    let pooled: Vec<u8> = by_size.iter().skip(LEVELS_SHOWN).map(|slice| slice.group.id).chain(bins.rest()).collect();
    let (rare, shown): (Vec<&Slice>, Vec<&Slice>) = slices.iter().partition(|slice| pooled.contains(&slice.group.id));
    let decile = |slice: &&Slice| Decile {
        label: if slice.cut == Cut::Presence { "(blank)".into() } else { slice.label.clone() },
        rows: slice.group.rows,
        churn_rate: slice.group.rate(),
    };
    let mut deciles: Vec<Decile> = shown.iter().map(decile).collect();
    let (rows, churners) =
        rare.iter().fold((0, 0), |sum, slice| (sum.0 + slice.group.rows, sum.1 + slice.group.churners));
    if rows > 0 {
        deciles.push(Decile { label: "(other levels)".into(), rows, churn_rate: text::share(churners, rows) });
    }
    (slices, deciles)
}

/// Filled against blank, and the default value against every other.
fn halves(all: &Values, studied: &Values, slices: &[Slice], hidden: bool, context: &Context) -> Vec<Slice> {
    let show =
        |cell, role: &str| if hidden && !is_zero(cell, &all.kind) { role.into() } else { all.kind.describe(cell) };
    let has_blanks = slices.iter().any(|slice| slice.cut == Cut::Presence);
    let mut halves = Vec::new();
    // Group 0 holds `value`, group 1 any other, and `blank` the blanks.
    let mut add = |cut, labels: [Option<String>; 2], value: Cell, blank: u8| {
        let half = |&cell: &Cell| match cell {
            Cell::UNKNOWN => UNKNOWN,
            Cell::BLANK => blank,
            _ => u8::from(cell != value),
        };
        let ids: Vec<u8> = all.cells.iter().map(half).collect();
        for group in compare(context.population, &ids, None) {
            halves.extend(labels.get(usize::from(group.id)).cloned().flatten().map(|label| Slice {
                cut,
                label,
                cells: value..=value,
                is_rest: group.id == 1,
                group,
            }));
        }
    };
    if has_blanks {
        add(Cut::Presence, [None, Some("filled".into())], Cell::BLANK, 0);
    }
    let filled: Vec<Cell> = spread(&studied.cells, 5000).into_iter().filter(|cell| !cell.is_blank()).collect();
    let zero = Some(Cell::new(0.0)).filter(|zero| matches!(all.kind, Kind::Number) && filled.contains(zero));
    let usual = mode(filled.clone()).filter(|mode| mode.1 * 2 >= filled.len()).map(|mode| mode.0);
    for default in [usual, zero.filter(|&zero| Some(zero) != usual)].into_iter().flatten() {
        let shown = show(default, "its usual value");
        let others = format!("{}other than {shown}", if has_blanks { "filled and " } else { "" });

        add(Cut::Default, [Some(shown), Some(others)], default, BLANK);
    }
    // A code such as -1 or 999 lies at one end, and may share its decile with ordinary values.
    let ends = [filled.iter().min(), filled.iter().max()]
        .map(|end| end.copied().filter(|&end| ![usual, zero].contains(&Some(end))));
    let is_repeated = |end: &Cell| {
        all.kind.is_ordered() && slices.len() > 3 && filled.iter().filter(|&cell| cell == end).count() >= 10
    };
    for end in ends.into_iter().flatten().filter(is_repeated) {
        add(Cut::Level, [Some(show(end, "at one end of its range")), None], end, 1);
    }
    halves
}

/// The one number that is sure to name no one.
fn is_zero(cell: Cell, kind: &Kind) -> bool {
    matches!(kind, Kind::Number) && cell == Cell::new(0.0)
}
