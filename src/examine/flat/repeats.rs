//! Tells a flat table's rows apart by their contents, and finds those that copy one another.

use std::hash::{BuildHasher, Hash};
use std::ops::Range;

use rayon::prelude::*;

use super::Flat;
use crate::error::Result;
use crate::examine::copies;
use crate::source::Slot;
use crate::stats::scramble;
use crate::values::{Cell, in_order, pick, rows_where};

/// Rows are told apart by this many columns, and by the rest only if some are alike in those.
const COLUMNS_KEYED: usize = 64;
/// The hashes of this many rows stay in the cache from one column to the next.
const ROWS_KEYED: usize = 2048;

/// Keys choose the sample, and must be the same in every release.
fn mix_key(key: &mut u64, cell: Cell) {
    *key = scramble(*key ^ cell.bits());
}

impl Flat<'_> {
    pub(super) fn key_rows(&mut self) -> Result<()> {
        let mut hashes: Vec<(u64, u64)> = self.churned.iter().map(|&churned| (churned.into(), 0)).collect();
        self.hash_rows(&mut hashes, 0..self.columns.len().min(COLUMNS_KEYED), |(key, sketch), cell, is_id| {
            mix_key(key, cell);
            // A weak hash will do, as rows that it confuses are looked at again.
            *sketch = sketch.rotate_left(23).wrapping_add(if is_id { 0 } else { cell.bits() });
        })?;
        let sketches;
        (self.keys, sketches) = hashes.into_iter().unzip();
        self.may_repeat = copies::has_repeats(sketches);
        Ok(())
    }

    /// Calls `mix` on each row's hash with each of its cells in `columns`, and whether that column numbers the rows.
    fn hash_rows<H: Send>(
        &self,
        hashes: &mut [H],
        columns: Range<usize>,
        mix: impl Fn(&mut H, Cell, bool) + Sync,
    ) -> Result<()> {
        let read = |&slot: &Slot| self.values(slot).map(|values| (copies::numbers_the_rows(&values), values));
        for slots in self.columns[columns].chunks(8) {
            let columns = in_order(slots.par_iter().map(read))?;
            hashes.par_chunks_mut(ROWS_KEYED).enumerate().for_each(|(block, hashes)| {
                for &(is_id, ref values) in &columns {
                    let cells = &values.cells[block * ROWS_KEYED..];
                    hashes.iter_mut().zip(cells).for_each(|(hash, &cell)| mix(hash, cell, is_id));
                }
            });
        }
        Ok(())
    }

    /// Treats rows that are identical beyond chance as one account, and counts those that copy another.
    pub fn group_copies(&mut self) -> Result<usize> {
        if !self.may_repeat {
            return Ok(0);
        }
        let (mut keys, columns) = (std::mem::take(&mut self.keys), self.columns.len());
        self.hash_rows(&mut keys, columns.min(COLUMNS_KEYED)..columns, |key, cell, _| mix_key(key, cell))?;
        self.keys = keys;
        let sets = self.copies_among(&rows_where(self.rows.len(), |_| true), &self.contents()?)?;
        self.copies = sets.iter().map(|set| pick(&self.rows, set)).collect();
        if !sets.is_empty() {
            let joined = copies::join_accounts(&self.accounts, &sets);
            let joined = pick(&joined, &self.sort_by(&joined));
            self.number_accounts(|row| joined[row] == joined[row - 1]);
        }
        Ok(sets.iter().map(|set| set.len() - 1).sum())
    }

    /// The copies that are left once each side's own are merged. Those would make chance meetings look like more of them.
    pub fn copies_across(&self, sides: &[impl Copy + Eq + Hash]) -> Result<Vec<Vec<u32>>> {
        let contents = self.contents()?;
        self.copies_among(&self.firsts(sides, &contents), &contents)
    }

    /// The rows that repeat none before them with the same side and outcome.
    pub fn distinct_rows(&self, sides: &[impl Copy + Eq + Hash]) -> Result<Vec<u32>> {
        Ok(self.firsts(sides, &self.contents()?))
    }

    fn firsts(&self, sides: &[impl Copy + Eq + Hash], contents: &[u64]) -> Vec<u32> {
        let mut seen = foldhash::HashSet::default();
        let firsts = (0..self.rows.len()).filter(|&row| seen.insert((contents[row], sides[row], self.churned[row])));
        firsts.map(|row| row as u32).collect()
    }

    /// A hash of each row's features, without its ids.
    fn contents(&self) -> Result<Vec<u64>> {
        let mut contents = vec![0; self.rows.len()];
        self.hash_rows(&mut contents, 0..self.columns.len(), |hash: &mut u64, cell, is_id| {
            if !is_id {
                *hash = foldhash::fast::FixedState::default().hash_one((*hash, cell.bits()));
            }
        })?;
        Ok(contents)
    }

    fn copies_among(&self, places: &[u32], contents: &[u64]) -> Result<Vec<Vec<u32>>> {
        let cells = |column: usize, some: &[u32]| {
            let values = self.values(self.columns[column])?;
            // An id is no part of the match, so it must not make the match look rare.
            Ok(if copies::numbers_the_rows(&values) {
                vec![Cell::BLANK; some.len()]
            } else {
                pick(&values.cells, &pick(places, some))
            })
        };
        let sets = copies::find(&pick(contents, places), &pick(&self.churned, places), self.columns.len(), cells)?;
        Ok(sets.iter().map(|set| pick(places, set)).collect())
    }
}
