//! Aggregates any run of an account's records without reading each, where their cells are the same at every instant.

use std::ops::Range;
use std::sync::OnceLock;

use foldhash::HashMap;

use super::total::{Total, aggregate_of};
use crate::config::Aggregate;
use crate::values::Cell;

/// Each total stands for this many of the level below, so together they take less room than the cells.
const BLOCK: usize = 8;

/// An index of one cell for each record, shared by the measures that read those cells. Each part is made when first
/// needed.
#[derive(Default)]
pub struct Index {
    /// The totals of blocks of records, then of blocks of those, and so on.
    levels: OnceLock<Vec<Vec<Total>>>,
    /// For each record, the earliest start of a run in which it is the first to hold its value. `None` if some cell is
    /// unknown.
    first_from: OnceLock<Option<Vec<u32>>>,
}

impl Index {
    /// `starts` are where each account's records start, and then where the last one's end.
    #[inline]
    pub fn aggregate(
        &self,
        aggregate: Aggregate,
        records: Range<usize>,
        starts: &[u32],
        cell: impl Fn(usize) -> Cell + Copy,
    ) -> Cell {
        if aggregate == Aggregate::Distinct
            && let Some(first_from) = self.first_from.get_or_init(|| first_from(starts, cell))
        {
            let start = records.start as u32;
            return Cell::new(first_from[records].iter().map(|&from| u32::from(from <= start)).sum::<u32>().into());
        }
        if records.len() < 2 * BLOCK || !Total::gives(aggregate) {
            return aggregate_of(aggregate, records.map(cell));
        }
        let ([head, tail], mut blocks) = split(records);
        let mut total = tail.map(cell).fold(Total::of(head.map(cell)), Total::with);
        for level in self.levels.get_or_init(|| levels(record_count(starts), cell)) {
            if blocks.len() < 2 * BLOCK {
                return level[blocks].iter().fold(total, Total::merged).finish(aggregate);
            }
            let ([head, tail], inner) = split(blocks);
            total = level[tail].iter().fold(level[head].iter().fold(total, Total::merged), Total::merged);
            blocks = inner;
        }
        total.finish(aggregate)
    }
}

fn record_count(starts: &[u32]) -> usize {
    starts.last().map_or(0, |&end| end as usize)
}

/// The two ragged ends of a run of two blocks or more, and the whole blocks between them.
fn split(run: Range<usize>) -> ([Range<usize>; 2], Range<usize>) {
    let blocks = run.start.div_ceil(BLOCK)..run.end / BLOCK;
    ([run.start..blocks.start * BLOCK, blocks.end * BLOCK..run.end], blocks)
}

fn levels(records: usize, cell: impl Fn(usize) -> Cell + Copy) -> Vec<Vec<Total>> {
    let lowest = (0..records / BLOCK).map(|block| Total::of((block * BLOCK..(block + 1) * BLOCK).map(cell))).collect();
    let above = |level: &Vec<Total>| {
        let merge = |block: &[Total]| block.iter().fold(Total::EMPTY, Total::merged);
        (level.len() >= BLOCK).then(|| level.chunks(BLOCK).map(merge).collect())
    };
    std::iter::successors(Some(lowest), above).collect()
}

fn first_from(starts: &[u32], cell: impl Fn(usize) -> Cell) -> Option<Vec<u32>> {
    let mut first_from = Vec::with_capacity(record_count(starts));
    for account in starts.windows(2) {
        let mut after_last: HashMap<Cell, u32> = HashMap::default();
        for record in account[0]..account[1] {
            first_from.push(match cell(record as usize) {
                Cell::UNKNOWN => return None,
                Cell::BLANK => u32::MAX,
                value => after_last.insert(value, record + 1).unwrap_or(0),
            });
        }
    }
    Some(first_from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_run_has_the_aggregates_of_its_cells() {
        use Aggregate::{Count, Distinct, Max, Mean, Median, Min, Sum};
        for unknown in [None, Some(700)] {
            let cell = |record: usize| match record {
                _ if Some(record) == unknown => Cell::UNKNOWN,
                _ if record.is_multiple_of(7) => Cell::BLANK,
                _ => Cell::new((record * record % 1013) as f64 / 4.0 - 90.0),
            };
            let index = Index::default();
            for start in (40..1500).step_by(37) {
                for end in (start..=1500).rev().step_by(29) {
                    for aggregate in [Count, Distinct, Sum, Mean, Median, Min, Max] {
                        let indexed = index.aggregate(aggregate, start..end, &[0, 40, 1500], cell);
                        let read = aggregate_of(aggregate, (start..end).map(cell));
                        assert_eq!(indexed, read, "{aggregate:?} of {start}..{end}");
                    }
                }
            }
        }
    }
}
