//! The table under audit, and another run's table laid over it row by row.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;

use crate::cohort::{Case, Dataset, Joined, read_replayed};
use crate::config::Config;
use crate::error::Result;
use crate::history::Table;
use crate::source::{Location, Slot};
use crate::stats::variance;
use crate::values::{
    Cell, Dictionary, Instant, Kind, Levels, NONE, Values, boolean, in_order, mode, pick, plain_number, rounding,
    spread,
};

/// Values that went through 32-bit floats, or were summed in another order, agree to this share of their size.
const FLOAT_NOISE: f64 = 1e-6;
/// Such noise can also tip the last digit of a rounded value. That is overlooked where it is below this share of the
/// column's spread.
const LAST_DIGIT: f64 = 0.01;
/// Rows are few up to this share of each outcome ...
const FEW: f64 = 0.01;
/// ... and this share of those that differ from the column's commonest value.
const FEW_OF_SIGNAL: f64 = 0.05;
/// A column may be codes for categories if each value has this many rows on average.
const ROWS_PER_CODE: usize = 10;

/// One column of the table under audit, with a cell for each of its rows.
pub struct GivenColumn {
    pub name: String,
    pub values: Values,
    /// Two values that differ by no more than this are the same.
    tolerance: f64,
    /// Its levels and any that later runs write, if it is text.
    levels: Mutex<Dictionary>,
    /// It holds only 0 and 1.
    is_indicator: bool,
}

impl GivenColumn {
    pub fn new(name: String, values: Values) -> Self {
        let numbers: Vec<f64> = spread(&values.cells, 20_000).iter().filter_map(|cell| cell.value()).collect();
        let (unit, spread) = (2.0 * rounding(&values.cells), variance(&numbers).sqrt());
        let tolerance = match values.kind {
            Kind::Number if unit < 1.0 && unit <= LAST_DIGIT * spread => unit.max(1e-9 * spread),
            _ => 1e-9 * spread.min(1.0),
        };
        let levels = if let Kind::Text(levels) = &values.kind { levels.labels.clone() } else { Dictionary::default() };
        let is_indicator =
            !values.kind.is_text() && values.cells.iter().all(|cell| matches!(cell.value(), Some(0.0 | 1.0)));
        Self { name, values, tolerance, levels: Mutex::new(levels), is_indicator }
    }

    /// How far `cell` is from a row's own value: 0 if they are the same, and infinite if only one is a number.
    pub fn distance(&self, row: usize, cell: Cell) -> f64 {
        let own = self.values.cells[row];
        match (own.value(), cell.value()) {
            _ if own == cell => 0.0,
            (Some(a), Some(b)) if !self.values.kind.is_text() => {
                Some((a - b).abs()).filter(|&gap| gap > self.slack(a)).unwrap_or(0.0)
            }
            _ => f64::INFINITY,
        }
    }

    /// The noise in a value of this size.
    pub fn slack(&self, value: f64) -> f64 {
        let is_measurement = matches!(self.values.kind, Kind::Number) && value.fract() != 0.0;
        self.tolerance + if is_measurement { FLOAT_NOISE * value.abs() } else { 0.0 }
    }

    pub fn moved(&self, row: usize, cell: Cell) -> bool {
        !cell.is_unknown() && self.distance(row, cell) > 0.0
    }

    /// Those of `rows` that moved, in a run that wrote `cells`.
    pub fn moved_among(&self, rows: &[u32], cells: &[Cell]) -> Vec<u32> {
        rows.iter().copied().filter(|&row| self.moved(row as usize, cells[row as usize])).collect()
    }

    /// Another run's values in this column's terms, as each run types its own columns and numbers its own levels.
    fn conform(&self, theirs: &Values) -> Vec<Cell> {
        if !self.values.kind.is_text() && !theirs.kind.is_text() {
            return theirs.cells.clone();
        }
        let mut levels = self.levels.lock().unwrap_or_else(PoisonError::into_inner);
        let mut seen = HashMap::new();
        let mut convert = |cell: Cell| {
            let text = theirs.kind.show(cell);
            match self.values.kind {
                _ if cell.is_blank() => Cell::BLANK,
                Kind::Text(_) => Cell::new(levels.intern(&text).into()),
                _ => Cell::new(plain_number(&text).or(boolean(&text).map(f64::from)).unwrap_or(f64::MAX)),
            }
        };
        theirs.cells.iter().map(|&cell| *seen.entry(cell).or_insert_with(|| convert(cell))).collect()
    }

    /// `cells` with each value renamed to the one that it always stands beside in `rows`, if that is one to one. Codes
    /// for categories are often given in order of appearance.
    pub fn renamed(&self, cells: &[Cell], rows: &[u32], most_codes: usize) -> Option<Vec<Cell>> {
        let mut pairs: Vec<(Cell, Cell)> =
            rows.iter().map(|&row| (cells[row as usize], self.values.cells[row as usize])).collect();
        pairs.retain(|pair| !pair.0.is_unknown());
        let rows = pairs.len();
        pairs.sort_unstable();
        pairs.dedup();
        let names: HashMap<Cell, Cell> = pairs.iter().copied().collect();
        let own: HashSet<&Cell> = names.values().collect();
        let is_renaming = own.len() == pairs.len()
            && pairs.len() <= most_codes.min(rows / ROWS_PER_CODE)
            && names.keys().all(|code| own.contains(code));
        is_renaming.then(|| cells.iter().map(|cell| *names.get(cell).unwrap_or(cell)).collect())
    }

    /// Cells of other runs as a column.
    pub fn typed(&self, cells: Vec<Cell>) -> Values {
        let kind = match &self.values.kind {
            Kind::Text(_) => {
                let labels = self.levels.lock().unwrap_or_else(PoisonError::into_inner).clone();
                Kind::Text(Arc::new(Levels { labels, ordinal: false }))
            }
            kind => kind.clone(),
        };
        Values { kind, cells }
    }
}

/// The rows and columns of the table under audit.
pub struct GivenTable<'a> {
    pub config: &'a Config,
    pub dataset: &'a Dataset<'a>,
    /// The cohort's rows, then any that have no outcome.
    pub cases: Vec<Case>,
    /// Where each stands in the file.
    pub file_rows: Vec<u32>,
    pub columns: Vec<GivenColumn>,
    /// The account and cutoff of every row in its file.
    keys: HashSet<(u32, Instant)>,
}

/// What one run wrote.
#[derive(Default)]
pub struct Output {
    /// Each column's cell for each row under audit; unknown where the run has no such row.
    pub columns: Vec<Vec<Cell>>,
    pub has_row: Vec<bool>,
    /// Its rows that the table under audit lacks.
    pub new_rows: Vec<Case>,
}

impl<'a> GivenTable<'a> {
    /// With `unlabelled`, rows that have no outcome are replayed too.
    pub fn new(config: &'a Config, dataset: &'a Dataset<'a>, training: &Joined, unlabelled: bool) -> Result<Self> {
        let (frame, entries) = (&training.table.frame, training.table.entries(&dataset.exports)?.0);
        let (mut cases, mut file_rows) = (dataset.cohort.cases.clone(), training.rows.clone());
        let in_cohort: HashSet<&u32> = training.rows.iter().filter(|_| unlabelled).collect();
        for entry in entries.iter().filter(|entry| unlabelled && !in_cohort.contains(&entry.row)) {
            cases.push(entry.case);
            file_rows.push(entry.row);
        }
        let read = |&slot: &Slot| Ok(GivenColumn::new(frame.name(slot).into(), frame.values(slot)?.pick(&file_rows)));
        let columns = in_order(dataset.feature_columns(config)?.par_iter().map(read))?;
        let keys = entries.iter().map(|row| (row.case.account, row.case.cutoff)).collect();
        Ok(Self { config, dataset, cases, file_rows, columns, keys })
    }

    /// Whether `rows` are too few to matter: to the AUC, as they are few in each outcome, and to the column's signal.
    pub fn are_few(&self, column: &GivenColumn, rows: &[u32], tried: &[u32]) -> bool {
        let churned = &self.dataset.cohort.churned;
        let of_outcome = |rows: &[u32], outcome: bool| {
            rows.iter().filter(|&&row| churned.get(row as usize) == Some(&outcome)).count() as f64
        };
        let cells = pick(&column.values.cells, tried);
        let commonest = mode(spread(&cells, 20_000)).map(|mode| mode.0);
        let signal = cells.iter().filter(|&&cell| Some(cell) != commonest).count();
        rows.len() as f64 <= FEW_OF_SIGNAL * signal as f64
            && [false, true].into_iter().all(|outcome| of_outcome(rows, outcome) <= FEW * of_outcome(tried, outcome))
    }

    /// Whether a row that the table lacks could not have been left out by what was known at its cutoff: its outcome
    /// has settled, and it had not rebooked on site.
    pub fn is_wanting(&self, case: &Case) -> bool {
        let exports = &self.dataset.exports;
        let has_rebooked = |table: &Table| {
            table
                .records(case.account)
                .any(|record| table.created(record) < case.cutoff && exports.belongs_to_renewal(table, case, record))
        };
        let left_out = &self.dataset.differences.left_out;
        let has_outcome = left_out
            .binary_search_by_key(&(case.account, case.cutoff), |row| (row.case.account, row.case.cutoff))
            .is_ok();
        (has_outcome || self.config.settings.outcomes.is_none())
            && !exports.tables.iter().filter(|table| table.has_editions()).any(has_rebooked)
    }

    /// Reads a run's table. `account_of` gives the account that each one's id stood for in that run.
    pub fn read(&self, location: &Location, account_of: impl Fn(u32) -> u32) -> Result<Output> {
        let table = read_replayed(self.config, location)?;
        let mut rows = table.entries(&self.dataset.exports)?.0;
        rows.iter_mut().for_each(|row| row.case.account = account_of(row.case.account));
        rows.par_sort_by_key(|row| row.case);
        let key = |case: &Case| (case.account, case.cutoff);
        let find = |case: &Case| {
            let same = rows[rows.partition_point(|row| key(&row.case) < key(case))..]
                .iter()
                .take_while(|row| key(&row.case) == key(case));
            same.min_by_key(|row| row.case.edition != case.edition).map_or(NONE, |row| row.row)
        };
        let places: Vec<u32> = self.cases.par_iter().map(find).collect();
        let header: HashMap<&str, Slot> = table.columns.iter().map(|&slot| (table.frame.name(slot), slot)).collect();
        let align = |column: &GivenColumn| {
            let theirs = header.get(column.name.as_str()).map(|&slot| table.frame.values(slot)).transpose()?;
            let cells = theirs.map(|theirs| column.conform(&theirs));
            // A one-hot column goes when no row has its level.
            let absent = if column.is_indicator { Cell::new(0.0) } else { Cell::BLANK };
            let cell = |&place: &u32| {
                if place == NONE { Cell::UNKNOWN } else { cells.as_ref().map_or(absent, |cells| cells[place as usize]) }
            };
            Ok(places.iter().map(cell).collect())
        };
        Ok(Output {
            columns: in_order(self.columns.par_iter().map(align))?,
            has_row: places.iter().map(|&place| place != NONE).collect(),
            new_rows: rows.iter().map(|row| row.case).filter(|case| !self.keys.contains(&key(case))).collect(),
        })
    }
}
