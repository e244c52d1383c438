//! One cell, and a column of them.

use std::cmp::Ordering;
use std::hash::Hash;
use std::sync::Arc;

use super::dictionary::Dictionary;
use super::instant::{DAY, Instant, naive, show_clock};
use super::text;
use super::zone::Zone;

/// A value, a blank, or the admission that the value cannot be known, in eight bytes.
///
/// A value is a number whatever its [`Kind`]: days since 1970 for a date, 0 or 1 for a
/// boolean, and a position among the sorted levels for text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Cell(u64);

impl Cell {
    pub const BLANK: Self = Self(0x7ff8_0000_0000_0001);
    pub const UNKNOWN: Self = Self(0x7ff8_0000_0000_0002);

    /// `value`, or a blank if it is not finite.
    pub fn new(value: f64) -> Self {
        // Adding zero turns -0 into 0, so that equal values have equal bits.
        if value.is_finite() { Self((value + 0.0).to_bits()) } else { Self::BLANK }
    }

    pub fn value(self) -> Option<f64> {
        Some(f64::from_bits(self.0)).filter(|value| !value.is_nan())
    }

    /// For loops that cannot afford to ask whether there is a value. Every comparison with NaN is false.
    pub fn value_or_nan(self) -> f64 {
        f64::from_bits(self.0)
    }

    /// The same number for equal cells, on every machine.
    pub fn bits(self) -> u64 {
        self.0
    }

    pub fn is_unknown(self) -> bool {
        self == Self::UNKNOWN
    }

    pub fn is_blank(self) -> bool {
        self == Self::BLANK
    }

    /// Applies `change` to a value; blank and unknown stay as they are.
    pub fn map(self, change: impl FnOnce(f64) -> f64) -> Self {
        self.value().map_or(self, |value| Self::new(change(value)))
    }
}

/// Values by size, then blank, then unknown.
impl Ord for Cell {
    fn cmp(&self, other: &Self) -> Ordering {
        f64::from_bits(self.0).total_cmp(&f64::from_bits(other.0))
    }
}

impl PartialOrd for Cell {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// The distinct texts of a column, sorted so that codes do not depend on row order.
#[derive(Debug)]
pub struct Levels {
    pub labels: Dictionary,
    /// Nearly all levels are numbers, in order, with stray words after them.
    pub ordinal: bool,
}

/// What the values of a column stand for.
#[derive(Debug, Clone)]
pub enum Kind {
    Number,
    Boolean,
    Date,
    /// A wall-clock time in the configured zone.
    Time,
    Text(Arc<Levels>),
}

impl Kind {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Number => "number",
            Self::Boolean => "boolean",
            Self::Date => "date",
            Self::Time => "time",
            Self::Text(_) => "text",
        }
    }

    pub fn is_temporal(&self) -> bool {
        matches!(self, Self::Date | Self::Time)
    }

    pub fn is_text(&self) -> bool {
        matches!(self, Self::Text(_))
    }

    /// Whether a larger value means more of something.
    pub fn is_ordered(&self) -> bool {
        !matches!(self, Self::Text(levels) if !levels.ordinal)
    }

    /// The wall clock that a date or time value stands for, to the millisecond.
    pub fn clock(value: f64) -> i64 {
        (value * (DAY / 1000) as f64).round() as i64 * 1000
    }

    /// The date or time of an instant.
    pub fn cell_at(&self, instant: Instant, zone: &Zone) -> Cell {
        Cell::new(if matches!(self, Self::Date) {
            zone.day(instant).into()
        } else {
            zone.clock(instant) as f64 / DAY as f64
        })
    }

    /// When something that has this value as its time happened.
    pub fn instant(&self, value: f64, zone: &Zone) -> Option<Instant> {
        match self {
            Self::Time => Some(zone.instant(Self::clock(value))),
            Self::Date => Some(zone.midnight(value as i32 + 1) - 1),
            _ => None,
        }
    }

    /// A cell as text; empty if blank or unknown.
    pub fn show(&self, cell: Cell) -> String {
        let mut text = String::new();
        self.write(cell, &mut text);
        text
    }

    /// [`Self::show`] into a buffer, for the millions of cells of a written table.
    pub fn write(&self, cell: Cell, buffer: &mut String) {
        let Some(value) = cell.value() else { return };
        match self {
            Self::Number => text::write_number(value, buffer),
            Self::Boolean => buffer.push_str(if value == 0.0 { "false" } else { "true" }),
            Self::Date => buffer.push_str(&naive(Self::clock(value)).date().to_string()),
            Self::Time => buffer.push_str(&show_clock(Self::clock(value))),
            Self::Text(levels) => buffer.push_str(levels.labels.get(value as u32)),
        }
    }

    /// A cell as a short phrase for a report.
    pub fn describe(&self, cell: Cell) -> String {
        match (cell.value(), self) {
            (None, _) => if cell.is_blank() { "(blank)" } else { "(unknown)" }.into(),
            (Some(value), Self::Number) if value.fract() != 0.0 => {
                text::number(if value.abs() < 1000.0 { text::significant(value, 4) } else { value.round() })
            }
            _ => text::clip(&self.show(cell), 60),
        }
    }
}

/// A typed column.
#[derive(Debug, Clone)]
pub struct Values {
    pub kind: Kind,
    pub cells: Vec<Cell>,
}

impl Values {
    /// The cells at `rows`, in that order.
    pub fn pick(&self, rows: &[u32]) -> Self {
        Self { kind: self.kind.clone(), cells: rows.iter().map(|&row| self.cells[row as usize]).collect() }
    }

    /// Whether the known cells are not all the same.
    pub fn varies(&self) -> bool {
        let mut known = self.cells.iter().filter(|cell| !cell.is_unknown());
        known.next().is_some_and(|first| known.any(|cell| cell != first))
    }
}

/// The commonest cell, and how often it occurs.
pub fn mode(mut cells: Vec<Cell>) -> Option<(Cell, usize)> {
    cells.sort_unstable();
    cells.chunk_by(|a, b| a == b).max_by_key(|run| run.len()).map(|run| (run[0], run.len()))
}

/// Half of the last decimal place that any of the cells uses.
pub fn rounding(cells: &[Cell]) -> f64 {
    let fits = |scale: f64| {
        cells.iter().filter_map(|cell| cell.value()).all(|v| (v * scale - (v * scale).round()).abs() < 1e-6)
    };
    (0..9).map(|places| 10f64.powi(places)).find(|&scale| fits(scale)).map_or(1e-9, |scale| 0.500_001 / scale)
}
