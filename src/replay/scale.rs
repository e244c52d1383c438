//! When two cells of one column are the same, though different runs wrote them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use crate::stats::variance;
use crate::values::{Cell, Dictionary, Kind, Levels, Values, boolean, plain_number, rounding, spread};

/// Values that went through 32-bit floats, or were summed in another order, agree to this share of their size.
const FLOAT_NOISE: f64 = 1e-6;
/// Such noise can also tip the last digit of a rounded value. That is overlooked where it is below this share of the
/// column's spread.
const LAST_DIGIT: f64 = 0.01;

/// The terms of one column of the table under audit.
pub struct Scale {
    pub name: String,
    pub kind: Kind,
    /// It holds only 0 and 1.
    pub is_indicator: bool,
    /// Two values that differ by no more than this are the same.
    tolerance: f64,
    /// Its levels and any that later runs write, if it is text.
    levels: Mutex<Dictionary>,
}

impl Scale {
    pub fn new(name: &str, values: &Values) -> Self {
        let numbers: Vec<f64> = spread(&values.cells, 20_000).iter().filter_map(|cell| cell.value()).collect();
        let (unit, spread) = (2.0 * rounding(&values.cells), variance(&numbers).sqrt());
        let tolerance = match values.kind {
            Kind::Number if unit < 1.0 && unit <= LAST_DIGIT * spread => (1.01 * unit).max(1e-9 * spread),
            _ => 1e-9 * spread.min(1.0),
        };
        let levels = if let Kind::Text(levels) = &values.kind { levels.labels.clone() } else { Dictionary::default() };
        let is_indicator =
            !values.kind.is_text() && values.cells.iter().all(|cell| matches!(cell.value(), Some(0.0 | 1.0)));
        Self { name: name.into(), kind: values.kind.clone(), is_indicator, tolerance, levels: Mutex::new(levels) }
    }

    pub fn differ(&self, a: Cell, b: Cell) -> bool {
        match a.value().zip(b.value()) {
            _ if a == b => false,
            Some((a, b)) if !self.kind.is_text() => {
                let is_measurement = matches!(self.kind, Kind::Number) && (a.fract() != 0.0 || b.fract() != 0.0);
                (a - b).abs() > self.tolerance + if is_measurement { FLOAT_NOISE * a.abs() } else { 0.0 }
            }
            _ => true,
        }
    }

    /// Another run's values in these terms, as each run types its own columns and numbers its own levels.
    pub fn conform(&self, theirs: Values) -> Vec<Cell> {
        if !self.kind.is_text() && !theirs.kind.is_text() {
            return theirs.cells;
        }
        let mut levels = self.levels.lock().unwrap_or_else(PoisonError::into_inner);
        let mut seen = HashMap::new();
        let mut convert = |cell: Cell| {
            let text = theirs.kind.show(cell);
            match self.kind {
                _ if cell.is_blank() => Cell::BLANK,
                Kind::Text(_) => Cell::new(levels.intern(&text).into()),
                _ => Cell::new(plain_number(&text).or(boolean(&text).map(f64::from)).unwrap_or(f64::MAX)),
            }
        };
        theirs.cells.iter().map(|&cell| *seen.entry(cell).or_insert_with(|| convert(cell))).collect()
    }

    /// What a run that lacks the column holds in it. A one-hot column goes when no row has its level.
    pub fn absent(&self) -> Cell {
        if self.is_indicator { Cell::new(0.0) } else { Cell::BLANK }
    }

    /// Cells of any runs as a column.
    pub fn typed(&self, cells: Vec<Cell>) -> Values {
        let kind = match &self.kind {
            Kind::Text(_) => {
                let labels = self.levels.lock().unwrap_or_else(PoisonError::into_inner).clone();
                Kind::Text(Arc::new(Levels { labels, ordinal: false }))
            }
            kind => kind.clone(),
        };
        Values { kind, cells }
    }
}
