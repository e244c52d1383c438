//! Groups of values: quantiles for numbers, levels for categories. Equal values are never split.

use std::hint::{cold_path, select_unpredictable};

use super::order::sorted;
use crate::values::{Cell, Kind, ROUNDER};

pub const BLANK: u8 = 254;
pub const UNKNOWN: u8 = 255;
/// Value groups are numbered below this.
pub const MOST: usize = 250;
/// The range of the edges is cut into about this many equal steps, to guess a group from.
const STEPS: usize = 4096;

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
            _ => Self::quantiles(values, ranges.min(MOST)),
        }
    }

    pub fn quantiles(values: impl IntoIterator<Item = f64>, most: usize) -> Self {
        let values = sorted(values);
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
            Self::Ranges(edges) => search(edges, cells),
            Self::Levels { .. } => cells.iter().map(|&cell| self.group(cell)).collect(),
        }
    }

    /// [`Self::groups`], with the lowest and highest cell in each.
    pub fn groups_with_extents(&self, cells: &[Cell]) -> (Vec<u8>, [(Cell, Cell); 256]) {
        let [low, .., high] = *self.edges() else { return self.check_guesses(cells, |cell| self.group(cell)) };
        // The first step is for all below the edges, and the last for all above.
        let steps_per_unit = (STEPS - 4) as f64 / (high - low);
        let origin = low - 1.0 / steps_per_unit;
        // Each is guessed from a little before its start, which rounding then cannot put past an edge that many rows hold.
        let guesses: [u8; STEPS] =
            std::array::from_fn(|step| self.group(Cell::new(origin + (step as f64 - 0.51) / steps_per_unit)));
        self.check_guesses(cells, |cell| {
            let step = ((cell.value_or_nan() - origin) * steps_per_unit).clamp(0.0, (STEPS - 1) as f64);
            guesses[(step + ROUNDER).to_bits() as usize % STEPS]
        })
    }

    /// A guess is right if the value lies between two others of that group, as nearly all do after the first few rows.
    fn check_guesses(&self, cells: &[Cell], guess: impl Fn(Cell) -> u8) -> (Vec<u8>, [(Cell, Cell); 256]) {
        let mut extents = [(f64::INFINITY, f64::NEG_INFINITY); 256];
        let mut groups = vec![0; cells.len()];
        for (group, &cell) in groups.iter_mut().zip(cells) {
            let (guess, value) = (guess(cell), cell.value_or_nan());
            *group = select_unpredictable(value.is_nan(), without_value(cell), guess);
            let (low, high) = extents[usize::from(guess)];
            if value < low || value > high {
                cold_path();
                *group = self.group(cell);
                let extent = &mut extents[usize::from(*group)];
                *extent = (extent.0.min(value), extent.1.max(value));
            }
        }
        (groups, extents.map(|(low, high)| (Cell::new(low), Cell::new(high))))
    }

    /// [`Self::groups`] under each of `several`. The cells are searched once, among all of their edges.
    pub fn groups_under_each(several: &[Self], cells: &[Cell]) -> Vec<Vec<u8>> {
        let mut edges = sorted(several.iter().flat_map(Self::edges).copied());
        edges.dedup();
        if several.len() < 2 || edges.is_empty() || edges.len() >= MOST {
            return several.iter().map(|bins| bins.groups(cells)).collect();
        }
        let tops: Vec<Cell> = edges.iter().chain([&f64::MAX]).map(|&edge| Cell::new(edge)).collect();
        let finest = Self::Ranges(edges).groups(cells);
        let coarsened = |bins: &Self| {
            let group_of: [u8; 256] =
                std::array::from_fn(|fine| tops.get(fine).map_or(fine as u8, |&top| bins.group(top)));
            finest.iter().map(|&fine| group_of[usize::from(fine)]).collect()
        };
        several.iter().map(coarsened).collect()
    }

    fn edges(&self) -> &[f64] {
        match self {
            Self::Ranges(edges) => edges,
            Self::Levels { .. } => &[],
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

/// A search of fixed depth has no branch, so several cells are under way at once. The edges are laid out as a heap.
fn search(edges: &[f64], cells: &[Cell]) -> Vec<u8> {
    const LANES: usize = 8;
    let leaves = (edges.len() + 1).next_power_of_two();
    let mut heap = [f64::INFINITY; 256];
    (leaves + 1..).zip(edges).for_each(|(place, &edge)| heap[place >> (place.trailing_zeros() + 1)] = edge);
    let groups_of = |block: &[Cell; LANES]| -> [u8; LANES] {
        let mut nodes = [1; LANES];
        for _ in 0..leaves.ilog2() {
            for (node, cell) in nodes.iter_mut().zip(block) {
                *node = 2 * *node + usize::from(heap[*node % heap.len()] < cell.value_or_nan());
            }
        }
        std::array::from_fn(|lane| {
            block[lane].value().map_or(without_value(block[lane]), |_| (nodes[lane] - leaves) as u8)
        })
    };
    let (blocks, rest) = cells.as_chunks();
    let last = std::array::from_fn(|lane| rest.get(lane).copied().unwrap_or(Cell::BLANK));
    let mut groups = blocks.iter().chain([&last]).map(groups_of).collect::<Vec<_>>().into_flattened();
    groups.truncate(cells.len());
    groups
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::stats::seeded;

    fn sizes(values: Vec<f64>) -> Vec<usize> {
        let bins = Bins::quantiles(values.clone(), 10);
        let groups: Vec<u8> = values.iter().map(|&value| bins.group(Cell::new(value))).collect();
        groups.chunk_by(|a, b| a == b).map(<[u8]>::len).collect()
    }

    #[test]
    fn many_cells_are_grouped_as_each_would_be() {
        let cells: Vec<Cell> =
            (-2..1003).map(|half| Cell::new(f64::from(half) / 2.0)).chain([Cell::BLANK, Cell::UNKNOWN]).collect();
        for most in 1..=MOST {
            let bins = Bins::quantiles((0..500).map(f64::from), most);
            let several = [bins, Bins::quantiles((3..400).map(f64::from), most), Bins::quantiles([], most)];
            let one_by_one = several.each_ref().map(|bins| Vec::from_iter(cells.iter().map(|&cell| bins.group(cell))));
            assert_eq!(several[0].groups(&cells), one_by_one[0]);
            assert_eq!(Bins::groups_under_each(&several, &cells), one_by_one);
        }
    }

    #[test]
    fn guessing_changes_no_group() {
        let mut random = seeded(1);
        let shapes: [fn(f64) -> f64; 5] =
            [|x| x, |x| (9.0 * x).round(), |x| (300.0 * x).exp(), |x| x * f64::MAX, |x| x * 1e-320];
        for (shape, most) in shapes.into_iter().flat_map(|shape| [1, 2, 10, MOST].map(|most| (shape, most))) {
            let drawn = (0..3000).map(|_| Cell::new(shape(random.random_range(-1.0..1.0))));
            let cells = Vec::from_iter([Cell::BLANK].into_iter().chain(drawn).chain([Cell::UNKNOWN]));
            let bins = Bins::learn(cells[..500].iter().copied(), &Kind::Number, most, 0, 0);
            let (groups, extents) = bins.groups_with_extents(&cells);
            assert_eq!(groups, bins.groups(&cells));
            for (group, &extent) in extents[..=bins.edges().len()].iter().enumerate() {
                let own = || cells.iter().zip(&groups).filter(|own| usize::from(*own.1) == group).map(|own| *own.0);
                assert_eq!(Some(extent), own().min().zip(own().max()));
            }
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
