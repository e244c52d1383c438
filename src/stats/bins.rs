//! Groups of values: quantiles for numbers, levels for categories. Equal values are never split.

use super::summary::sort;
use crate::values::{Cell, Kind};

pub const BLANK: u8 = 254;
pub const UNKNOWN: u8 = 255;
/// Value groups are numbered below this.
pub const MOST: usize = 250;

#[derive(Debug, Clone)]
pub enum Bins {
    /// The highest value of each group but the last.
    Ranges(Vec<f64>),
    /// The group of each level, and the group that the rarer ones share.
    Levels { groups: Vec<u8>, rest: u8 },
}

impl Bins {
    /// At most `ranges` quantile groups, or else a group for each of the `levels` commonest levels
    /// that has `least` rows.
    pub fn learn(cells: impl Iterator<Item = Cell>, kind: &Kind, ranges: usize, levels: usize, least: usize) -> Self {
        let values = cells.filter_map(Cell::value);
        match kind {
            Kind::Text(text) if !text.ordinal => Self::levels(values, text.labels.len(), levels.min(MOST - 1), least),
            _ => Self::quantiles(values.collect(), ranges.min(MOST)),
        }
    }

    pub fn quantiles(mut values: Vec<f64>, most: usize) -> Self {
        sort(&mut values);
        let mut edges: Vec<f64> = values.chunk_by(|a, b| a == b).map(|run| run[0]).take(most + 1).collect();
        if edges.len() > most {
            let cuts: Vec<f64> = (1..=most).map(|cut| values[(cut * values.len()).div_ceil(most) - 1]).collect();
            edges.clear();
            for same in cuts.chunk_by(|a, b| a == b) {
                // A value that fills several quantiles, as zero often does, gets a group to itself.
                let below = values[..values.partition_point(|&value| value < same[0])].last();
                edges.extend(below.filter(|_| same.len() > 1).into_iter().chain([&same[0]]));
            }
            edges.dedup();
        }
        edges.pop();
        Self::Ranges(edges)
    }

    fn levels(codes: impl Iterator<Item = f64>, distinct: usize, most: usize, least: usize) -> Self {
        let mut counts = vec![0u32; distinct];
        codes.for_each(|code| counts[code as usize] += 1);
        let mut common: Vec<usize> = (0..distinct).filter(|&code| counts[code] as usize >= least.max(1)).collect();
        common.sort_by_key(|&code| std::cmp::Reverse(counts[code]));
        common.truncate(most);
        common.sort_unstable();
        let rest = common.len() as u8;
        let mut groups = vec![rest; distinct];
        (0..).zip(&common).for_each(|(group, &code)| groups[code] = group);
        Self::Levels { groups, rest }
    }

    #[inline]
    pub fn group(&self, cell: Cell) -> u8 {
        match (cell.value(), self) {
            (Some(value), Self::Ranges(edges)) => edges.partition_point(|&edge| edge < value) as u8,
            (Some(code), Self::Levels { groups, .. }) => groups[code as usize],
            (None, _) => without_value(cell),
        }
    }

    pub fn groups(&self, cells: &[Cell]) -> Vec<u8> {
        match self {
            Self::Ranges(edges) if edges.len() < 16 => {
                let (blocks, rest) = cells.as_chunks();
                let mut groups = Vec::with_capacity(cells.len());
                blocks.iter().for_each(|block| groups.extend(count_edges(edges, block)));
                groups.extend(rest.iter().map(|&cell| self.group(cell)));
                groups
            }
            Self::Ranges(edges) if edges.len() < 32 => search::<32>(edges, cells),
            Self::Ranges(edges) => search::<256>(edges, cells),
            Self::Levels { .. } => cells.iter().map(|&cell| self.group(cell)).collect(),
        }
    }

    /// The group that pools rare levels, if these are levels.
    pub fn rest(&self) -> Option<u8> {
        match self {
            Self::Ranges(_) => None,
            Self::Levels { rest, .. } => Some(*rest),
        }
    }
}

fn without_value(cell: Cell) -> u8 {
    if cell.is_blank() { BLANK } else { UNKNOWN }
}

/// [`Bins::group`] for a few edges, each of which is compared with several cells in one instruction.
fn count_edges(edges: &[f64], cells: &[Cell; 8]) -> [u8; 8] {
    let mut below = [0u64; 8];
    for &edge in edges {
        (0..8).for_each(|lane| below[lane] += u64::from(edge < f64::from_bits(cells[lane].bits())));
    }
    std::array::from_fn(|lane| cells[lane].value().map_or_else(|| without_value(cells[lane]), |_| below[lane] as u8))
}

/// [`Bins::group`] for fewer than `SIZE` edges. A search of fixed depth has no branch, so many cells are under way at
/// once.
fn search<const SIZE: usize>(edges: &[f64], cells: &[Cell]) -> Vec<u8> {
    let padded: [f64; SIZE] = std::array::from_fn(|place| edges.get(place).copied().unwrap_or(f64::INFINITY));
    let group = |value: f64| {
        let halve = |below: usize, depth: u32| below + (usize::from(padded[below + (1 << depth) - 1] < value) << depth);
        (0..SIZE.ilog2()).rev().fold(0, halve) as u8
    };
    cells.iter().map(|&cell| cell.value().map_or_else(|| without_value(cell), group)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sizes(values: Vec<f64>) -> Vec<usize> {
        let bins = Bins::quantiles(values.clone(), 10);
        let groups: Vec<u8> = values.iter().map(|&value| bins.group(Cell::new(value))).collect();
        groups.chunk_by(|a, b| a == b).map(<[u8]>::len).collect()
    }

    #[test]
    fn many_cells_are_grouped_as_each_would_be() {
        let cells: Vec<Cell> =
            (-2..1002).map(|half| Cell::new(f64::from(half) / 2.0)).chain([Cell::BLANK, Cell::UNKNOWN]).collect();
        for most in 1..=MOST {
            let bins = Bins::quantiles((0..500).map(f64::from).collect(), most);
            assert_eq!(bins.groups(&cells), cells.iter().map(|&cell| bins.group(cell)).collect::<Vec<_>>());
        }
    }

    #[test]
    fn distinct_values_fall_into_equal_tenths() {
        assert_eq!(sizes((0..1000).map(f64::from).collect()), [100; 10]);
    }

    #[test]
    fn a_common_value_is_never_split_or_mixed() {
        let values = (-30..0).chain([0; 770]).chain(1..=200).map(f64::from).collect();
        assert_eq!(sizes(values), [30, 770, 100, 100]);
    }
}
