//! The conditions of a `where`, as tests of cells.

use crate::config::{Condition, Inequality};
use crate::values::{Cell, Conventions, DAY, Decimal, Kind, Locale, Stamp, Values, boolean, interpret, keyword};

/// One condition of a `where`.
#[derive(Debug, Clone, PartialEq)]
pub struct Filter {
    pub field: usize,
    cells: Vec<Cell>,
    /// A value also matches if it is within all the limits of one of these.
    ranges: Vec<Vec<Limit>>,
    negated: bool,
    /// The values asked for that the column never holds.
    pub absent: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
struct Limit(Inequality, f64);

impl Filter {
    pub fn equal_to(field: usize, cell: Cell) -> Self {
        Self { field, cells: vec![cell], ranges: Vec::new(), negated: false, absent: Vec::new() }
    }

    /// Fails with a limit that values of this `kind` cannot be compared with.
    pub(super) fn new(field: usize, kind: &Kind, condition: &Condition, locale: &Locale) -> Result<Self, String> {
        let limit = |inequality, text: &str| Limit::new(inequality, text, kind, locale).ok_or_else(|| text.to_string());
        let (mut cells, mut ranges, mut absent) = (Vec::new(), Vec::new(), Vec::new());
        for value in &condition.values {
            let meant = cells_meaning(value.trim(), kind, locale);
            match Inequality::split(value.trim()) {
                // A band such as `>50` is a label in a column that holds it.
                _ if kind.is_text() && !meant.is_empty() => cells.extend(meant),
                Some((inequality, text)) if !kind.is_text() || typed(text, locale).is_some() => {
                    ranges.push(vec![limit(inequality, text)?]);
                }
                _ if meant.is_empty() && value.trim().starts_with(['=', '!']) => return Err(value.clone()),
                _ if meant.is_empty() => absent.push(value.clone()),
                _ => cells.extend(meant),
            }
        }
        if !condition.limits.is_empty() {
            let limits = condition.limits.iter().map(|(inequality, text)| limit(*inequality, text.trim()));
            let range: Vec<Limit> = limits.collect::<Result<_, _>>()?;
            if is_empty(&range) { absent.push(describe_range(&range, kind)) } else { ranges.push(range) }
        }
        Ok(Self { field, cells, ranges, negated: condition.negated, absent })
    }

    /// Whether a known cell passes.
    #[inline]
    pub fn admits(&self, cell: Cell) -> bool {
        let is_within = |range: &Vec<Limit>| cell.value().is_some_and(|v| range.iter().all(|limit| limit.admits(v)));
        (self.cells.contains(&cell) || self.ranges.iter().any(is_within)) != self.negated
    }

    pub fn admits_nothing(&self) -> bool {
        !self.negated && self.cells.is_empty() && self.ranges.is_empty()
    }

    /// What it asks of a column of this `kind`, as in `not Lost or Open`.
    pub fn describe(&self, kind: &Kind) -> String {
        let range = |range: &Vec<Limit>| describe_range(range, kind);
        let choices: Vec<String> =
            self.cells.iter().map(|&cell| kind.describe(cell)).chain(self.ranges.iter().map(range)).collect();
        format!("{}{}", if self.negated { "not " } else { "" }, choices.join(" or "))
    }
}

fn describe_range(range: &[Limit], kind: &Kind) -> String {
    range.iter().map(|limit| limit.describe(kind)).collect::<Vec<_>>().join(" and ")
}

/// Whether some lower limit is past an upper one.
fn is_empty(range: &[Limit]) -> bool {
    let (lower, upper): (Vec<Limit>, Vec<Limit>) = range.iter().partition(|limit| limit.admits(f64::INFINITY));
    lower.iter().any(|low| upper.iter().any(|high| !(low.admits(high.1) && high.admits(low.1))))
}

impl Limit {
    fn new(inequality: Inequality, text: &str, kind: &Kind, locale: &Locale) -> Option<Self> {
        let limit = typed(text, locale)?;
        let is_comparable = match kind {
            Kind::Number | Kind::Boolean => matches!(limit.kind, Kind::Number),
            Kind::Date | Kind::Time => limit.kind.is_temporal(),
            // A column with nothing in it has no kind to disagree with.
            Kind::Text(levels) => levels.labels.iter().next().is_none(),
        };
        // Among times, a date stands for its whole day, and a midnight for itself, in whatever zone it names.
        let stamp = Stamp::parse(text).filter(|_| matches!(kind, Kind::Time));
        let is_whole_day = stamp.is_some_and(|stamp| stamp.time.is_none());
        let value = match stamp {
            Some(stamp) if !is_whole_day => {
                locale.zone.clock(locale.write(stamp, locale.date_order)?) as f64 / DAY as f64
            }
            _ => limit.cells[0].value()?,
        };
        is_comparable.then_some(match inequality {
            Inequality::Above if is_whole_day => Self(Inequality::AtLeast, value + 1.0),
            Inequality::AtMost if is_whole_day => Self(Inequality::Below, value + 1.0),
            _ => Self(inequality, value),
        })
    }

    fn admits(self, value: f64) -> bool {
        match self.0 {
            Inequality::Above => value > self.1,
            Inequality::AtLeast => value >= self.1,
            Inequality::Below => value < self.1,
            Inequality::AtMost => value <= self.1,
        }
    }

    fn describe(self, kind: &Kind) -> String {
        let words = match self.0 {
            Inequality::Above => "above",
            Inequality::AtLeast => "at least",
            Inequality::Below => "below",
            Inequality::AtMost => "at most",
        };
        let kind = if kind.is_temporal() { kind } else { &Kind::Number };
        format!("{words} {}", kind.show(Cell::new(self.1)))
    }
}

/// A value from the config as a number, boolean or date.
fn typed(value: &str, locale: &Locale) -> Option<Values> {
    let as_in_toml = || Conventions { decimal: Some(Decimal::Point), date_order: None };
    interpret(&[value], locale, &as_in_toml).ok().flatten()
}

fn cells_meaning(value: &str, kind: &Kind, locale: &Locale) -> Vec<Cell> {
    if value.is_empty() {
        return vec![Cell::BLANK];
    }
    if let Kind::Text(levels) = kind {
        let wanted = keyword(value);
        return (0..)
            .zip(levels.labels.iter())
            .filter(|(_, label)| keyword(label) == wanted)
            .map(|(code, _)| Cell::new(f64::from(code)))
            .collect();
    }
    let cell = typed(value, locale).map(|values| values.cells[0]);
    cell.or_else(|| boolean(value).map(|flag| Cell::new(flag.into()))).into_iter().collect()
}
