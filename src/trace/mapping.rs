//! How a training column's values follow from a feature's: as they are, rescaled, or relabelled.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::stats::dense_ranks;
use crate::values::{Cell, Kind, Values, key, mode, pick, rounding};

/// Numbers that went through 32-bit floats agree to this share of their size.
const FLOAT_NOISE: f64 = 2e-7;
/// The heights of a curve agree to this share of their size.
const CURVE_NOISE: f64 = 1e-9;
/// Periods get mappings of their own only if they average this many rows.
const LEAST_PERIOD_ROWS: usize = 25;
/// They must also fit this many times better, or the extra freedom would only be hiding late rows.
const SPLIT_ADVANTAGE: usize = 4;
const LEAST_POINTS_TO_SPLIT: usize = 50;

/// What was done to a feature's values to make a column's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Transform {
    Same,
    Rescaled,
    Relabelled,
}

impl Transform {
    pub fn name(self) -> &'static str {
        match self {
            Self::Same => "same",
            Self::Rescaled => "rescaled",
            Self::Relabelled => "relabelled",
        }
    }
}

/// A feature's kind and a column's, and what it takes for their values to be the same.
pub struct Pairing {
    ordered: bool,
    sameness: Rule,
    /// How far a feature's value may be off: a day, where days can be counted in several ways.
    slack: f64,
}

#[derive(Clone)]
enum Rule {
    /// Equal within this much.
    Same(f64),
    /// A monotone curve through these points; the column is negated if it falls.
    Curve { points: Vec<(f64, f64)>, sign: f64 },
    /// The column's value for each of the feature's.
    Table(Arc<HashMap<Cell, Cell>>),
}

#[derive(Clone)]
struct Part {
    rule: Rule,
    /// What the column holds where the feature is blank.
    blank: Cell,
    slack: f64,
}

/// The rows that a mapping is fitted on, sorted by account.
#[derive(Clone, Copy)]
pub struct Fitting<'a> {
    pub column: &'a [Cell],
    pub accounts: &'a [u32],
    pub periods: &'a [u32],
}

#[derive(Clone)]
pub struct Mapping {
    /// One for all rows, or one for each period.
    parts: Vec<Part>,
    pub transform: Transform,
    pub misses: usize,
    /// The rows that match only because the mapping was fitted to them.
    pub fitted_rows: usize,
}

impl Pairing {
    pub fn new(feature: &Kind, counts_days: bool, column: &Values) -> Self {
        let slack = if counts_days { 1.0 } else { 0.0 };
        let sameness = match (feature, &column.kind) {
            (Kind::Text(_), _) | (_, Kind::Text(_)) => Rule::Table(Arc::new(by_label(feature, column))),
            (Kind::Time, Kind::Date) | (Kind::Date, Kind::Time) => Rule::Same(1.0 - 1e-9),
            (Kind::Time, Kind::Time) => Rule::Same(1.0 / 1440.0),
            _ if counts_days => Rule::Same(1.05),
            _ => Rule::Same(rounding(&column.cells)),
        };
        Self { ordered: !feature.is_text() && !column.kind.is_text(), sameness, slack }
    }

    /// The simplest mapping that explains most rows. Each period may have been scaled or filled on its own.
    pub fn fit(&self, feature: &[Cell], rows: Fitting) -> Mapping {
        let whole = self.fit_part(feature, rows.column, rows.accounts);
        let periods = rows.periods.iter().max().map_or(0, |&last| last as usize + 1);
        if whole.misses == 0 || periods < 2 || feature.len() < periods * LEAST_PERIOD_ROWS {
            return whole;
        }
        let mut places = vec![Vec::new(); periods];
        rows.periods.iter().zip(0..).for_each(|(&period, place)| places[period as usize].push(place));
        let fit = |places: &Vec<u32>| {
            self.fit_part(&pick(feature, places), &pick(rows.column, places), &pick(rows.accounts, places))
        };
        let each: Vec<Mapping> = places.iter().map(fit).collect();
        let split = Mapping {
            transform: each.iter().map(|part| part.transform).max().unwrap_or(Transform::Same),
            misses: each.iter().map(|part| part.misses).sum(),
            fitted_rows: each.iter().map(|part| part.fitted_rows + 1).sum(),
            parts: each.into_iter().flat_map(|part| part.parts).collect(),
        };
        if split.cost() * SPLIT_ADVANTAGE < whole.cost() { split } else { whole }
    }

    /// `fitted`, with values left as they are.
    pub fn unmapped(&self, fitted: &Mapping) -> Mapping {
        let parts = fitted.parts.iter().map(|part| Part { rule: self.sameness.clone(), ..*part }).collect();
        Mapping { parts, transform: Transform::Same, misses: 0, fitted_rows: 0 }
    }

    fn fit_part(&self, feature: &[Cell], column: &[Cell], accounts: &[u32]) -> Mapping {
        let pairs = || feature.iter().copied().zip(column.iter().copied());
        let blank =
            mode(pairs().filter(|(x, _)| x.is_blank()).map(|(_, v)| v).collect()).map_or(Cell::BLANK, |mode| mode.0);
        let mapping = |rule, transform, fitted_rows| {
            let mut mapping =
                Mapping { parts: vec![Part { rule, blank, slack: self.slack }], transform, misses: 0, fitted_rows };
            mapping.misses = pairs().filter(|&(x, v)| !mapping.accepts(0, x, v)).count();
            mapping
        };
        let mut best = mapping(self.sameness.clone(), Transform::Same, 0);
        // Any feature can be mapped to a constant, which would prove nothing.
        let is_constant = column.iter().all(|cell| *cell == column[0]);
        if is_constant || best.misses == pairs().filter(|&(x, v)| x.value().is_none() && !best.accepts(0, x, v)).count()
        {
            return best;
        }
        let mut rows: Vec<(Cell, Cell, u32)> = pairs()
            .zip(accounts)
            .filter(|((x, _), _)| x.value().is_some())
            .map(|((x, v), &account)| (x, v, account))
            .collect();
        rows.sort_unstable();
        // Each distinct value of the feature, with the column's commonest value for it and those rows.
        let modes: Vec<&[(Cell, Cell, u32)]> = (rows.chunk_by(|a, b| a.0 == b.0))
            .filter_map(|same| same.chunk_by(|a, b| a.1 == b.1).max_by_key(|run| run.len()))
            .collect();

        let mut rivals = Vec::new();
        if self.ordered {
            let points: Vec<_> =
                modes.iter().filter_map(|run| Some((run[0].0.value()?, run[0].1.value()?, run.len()))).collect();
            let (points, sign) = [1.0, -1.0]
                .map(|sign| (heaviest_chain(&points, sign), sign))
                .into_iter()
                .max_by_key(|((_, weight), _)| *weight)
                .map(|((points, _), sign)| (points, sign))
                .unwrap_or_default();
            rivals.push(mapping(Rule::Curve { points, sign }, Transform::Rescaled, 1));
        }
        if modes.len() * 2 <= rows.len() {
            // One account is enough to fix a level's label. Its rows with that label prove nothing, whatever their level
            // here, as another reading may give them this one.
            let usual = mode(column.to_vec()).map(|mode| mode.0);
            let fixed: HashSet<(Cell, u32)> =
                modes.iter().map(|run| (run[0].1, run[0].2)).filter(|fixed| Some(fixed.0) != usual).collect();
            let fitted_rows =
                column.iter().zip(accounts).filter(|&(&v, &account)| fixed.contains(&(v, account))).count();
            let table = modes.iter().map(|run| (run[0].0, run[0].1)).collect();
            rivals.push(mapping(Rule::Table(Arc::new(table)), Transform::Relabelled, fitted_rows));
        }
        for rival in rivals {
            if rival.cost() < best.cost() {
                best = rival;
            }
        }
        best
    }
}

impl Mapping {
    /// Lower is better. A miss costs more than a row that the mapping was bent to fit.
    pub fn cost(&self) -> usize {
        self.misses * 4 + self.fitted_rows * 3
    }

    fn part(&self, period: u32) -> &Part {
        self.parts.get(period as usize).unwrap_or(&self.parts[0])
    }

    /// Whether a column's value is what the feature's value maps to.
    pub fn accepts(&self, period: u32, feature: Cell, column: Cell) -> bool {
        self.part(period).accepts(feature, column)
    }

    /// [`Self::accepts`] for many values of the feature, most of which are far off.
    pub fn acceptor(&self, period: u32, column: Cell) -> impl Fn(Cell) -> bool {
        let part = self.part(period);
        let (low, high) = part.bounds(column);
        move |feature| feature.value().is_none_or(|x| low <= x && x <= high) && part.accepts(feature, column)
    }
}

impl Part {
    /// No value of the feature outside these maps to `column`.
    fn bounds(&self, column: Cell) -> (f64, f64) {
        let (Rule::Curve { points, sign }, Some(v)) = (&self.rule, column.value()) else { return (f64::MIN, f64::MAX) };
        let (v, noise) = (v * sign, CURVE_NOISE * v.abs());
        let margin = |x: f64| self.slack + FLOAT_NOISE * (x.abs() + self.slack);
        let below = points[..points.partition_point(|p| p.1 < v - noise)].last();
        let above = points.get(points.partition_point(|p| p.1 <= v + noise));
        (below.map_or(f64::MIN, |p| p.0 - margin(p.0)), above.map_or(f64::MAX, |p| p.0 + margin(p.0)))
    }

    fn accepts(&self, feature: Cell, column: Cell) -> bool {
        let Some(x) = feature.value() else { return feature.is_blank() && column == self.blank };
        match (&self.rule, column.value()) {
            (Rule::Table(table), _) => table.get(&feature) == Some(&column),
            (_, None) => false,
            (Rule::Same(within), Some(v)) => (x - v).abs() <= within + FLOAT_NOISE * x.abs(),
            (Rule::Curve { points, sign }, Some(v)) => {
                // A value between two points of the curve must lie between their heights.
                let reach = self.slack - 1e-12 * x.abs();
                let after = points.partition_point(|p| p.0 <= x - reach);
                // It is seldom more than a point or two from there.
                let back = points[..after].iter().rev().take_while(|p| p.0 >= x + reach).count();
                let from = after - back + points[after..].iter().take_while(|p| p.0 < x + reach).count();
                let height = |index: usize| {
                    points.get(index.min(points.len().wrapping_sub(1))).map_or(f64::NAN, |point| point.1)
                };
                let (v, noise) = (v * sign, CURVE_NOISE * v.abs());
                // Ranking can split values that differ only by rounding error, but not as far as their neighbours.
                // Whole numbers have no such error, and between few values there would be room for a leak.
                let splits_tie = x.fract() != 0.0
                    && points.len() >= LEAST_POINTS_TO_SPLIT
                    && after > from
                    && height(from.saturating_sub(1)) + noise < v
                    && v + noise < height(after);
                splits_tie || (height(after.saturating_sub(1)) <= v + noise && v - noise <= height(from))
            }
        }
    }
}

/// Pairs the values that are spelled the same, where one side or both is text.
fn by_label(feature: &Kind, column: &Values) -> HashMap<Cell, Cell> {
    let Kind::Text(levels) = feature else { return HashMap::default() };
    let fold = |label: &str| match key::looks_like_salesforce_id(label) {
        true => key::canonical(label).into_owned(),
        false => label.to_lowercase(),
    };
    let mut distinct = Vec::from_iter(column.cells.iter().copied().collect::<HashSet<Cell>>());
    distinct.sort_unstable();
    let theirs: HashMap<String, Cell> =
        distinct.into_iter().map(|cell| (fold(&column.kind.show(cell)), cell)).collect();
    let paired = |(code, label): (u32, &str)| Some((Cell::new(code.into()), *theirs.get(&fold(label))?));
    (0..).zip(levels.labels.iter()).filter_map(paired).collect()
}

/// Of `points` sorted by x, the never-falling chain of `sign * y` that holds most rows, and how many.
fn heaviest_chain(points: &[(f64, f64, usize)], sign: f64) -> (Vec<(f64, f64)>, usize) {
    let heights: Vec<f64> = points.iter().map(|point| point.1 * sign).collect();
    let ranks = dense_ranks(&heights);
    // A Fenwick tree of the heaviest chain that ends at or below each height, and its last point.
    let mut tree = vec![(0, usize::MAX); points.len() + 1];
    let mut previous = Vec::with_capacity(points.len());
    let mut best = (0, usize::MAX);
    for (index, &rank) in ranks.iter().enumerate() {
        let downwards =
            std::iter::successors(Some(rank as usize + 1), |&node| Some(node & (node - 1)).filter(|&n| n > 0));
        let (weight, last) = downwards.map(|node| tree[node]).max().unwrap_or_default();
        previous.push(last);
        let chain = (weight + points[index].2, index);
        best = best.max(chain);
        let mut node = rank as usize + 1;
        while node < tree.len() {
            tree[node] = tree[node].max(chain);
            node += node & node.wrapping_neg();
        }
    }
    let is_point = |index: &usize| *index != usize::MAX;
    let links = std::iter::successors(Some(best.1).filter(is_point), |&index| Some(previous[index]).filter(is_point));
    let mut chain: Vec<(f64, f64)> = links.map(|index| (points[index].0, heights[index])).collect();
    chain.reverse();
    (chain, best.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fit(transform: impl Fn(usize, f64) -> f64) -> (Transform, usize) {
        let feature: Vec<Cell> =
            (0..600).map(|i| if i % 10 == 0 { Cell::BLANK } else { Cell::new(f64::from(i % 37) * 1.234) }).collect();
        let cells = feature
            .iter()
            .enumerate()
            .map(|(i, cell)| Cell::new(cell.value().map_or(-1.0, |x| transform(i, x))))
            .collect();
        let column = Values { kind: Kind::Number, cells };
        let mapping = Pairing::new(&Kind::Number, false, &column).fit_part(
            &feature,
            &column.cells,
            &(0..600).collect::<Vec<_>>(),
        );
        (mapping.transform, mapping.misses)
    }

    #[test]
    fn sees_through_the_usual_transforms() {
        assert_eq!(fit(|_, x| (x * 10.0).round() / 10.0), (Transform::Same, 0));
        assert_eq!(fit(|_, x| x.ln_1p()), (Transform::Rescaled, 0));
        assert_eq!(fit(|_, x| (20.0 - x) / 7.0), (Transform::Rescaled, 0));
        assert_eq!(fit(|_, x| (x * 1000.0).round() % 7.0), (Transform::Relabelled, 0));
    }

    #[test]
    fn detail_between_two_values_of_the_feature_is_not_explained_by_it() {
        assert!(fit(|i, x| x * 10.0 + f64::from(i % 3 == 0) * 5.0).1 > 100);
    }

    #[test]
    fn bounds_turn_away_only_what_a_curve_would() {
        let points: Vec<(f64, f64)> = (0..60).map(|i| (f64::from(i) * 1.5 - 9.0, f64::from(i / 3))).collect();
        for (sign, slack) in [(1.0, 0.0), (-1.0, 0.0), (1.0, 1.0)] {
            let part = Part { rule: Rule::Curve { points: points.clone(), sign }, blank: Cell::BLANK, slack };
            let mapping = Mapping { parts: vec![part], transform: Transform::Rescaled, misses: 0, fitted_rows: 0 };
            let quarters =
                |range: std::ops::Range<i32>| range.map(|i| Cell::new(f64::from(i) / 4.0)).chain([Cell::BLANK]);
            for column in quarters(-90..90) {
                let accepts = mapping.acceptor(0, column);
                assert!(quarters(-60..360).all(|x| accepts(x) == mapping.accepts(0, x, column)), "{column:?}");
            }
        }
    }

    #[test]
    fn a_label_that_one_account_fixed_proves_none_of_its_rows() {
        // Each account's own number, seen in one of its six rows, beside a trait that a third of accounts have.
        let accounts: Vec<u32> = (0..1800).map(|row| row / 6).collect();
        let feature: Vec<Cell> =
            (0..1800).map(|row| Cell::new(if row % 6 == 0 { f64::from(row + 1) } else { 0.0 })).collect();
        let cells = accounts
            .iter()
            .map(|account| if account % 3 == 0 { Cell::new(f64::from(account % 7)) } else { Cell::BLANK });
        let column = Values { kind: Kind::Number, cells: cells.collect() };
        let mapping = Pairing::new(&Kind::Number, false, &column).fit_part(&feature, &column.cells, &accounts);
        assert_eq!((mapping.transform, mapping.fitted_rows), (Transform::Relabelled, 600));
    }

    #[test]
    fn a_few_changed_rows_stay_visible() {
        assert_eq!(fit(|i, x| (if i % 100 == 1 { x + 4.0 * 1.234 } else { x }).ln_1p()), (Transform::Rescaled, 6));
    }
}
