//! Rows of a flat table that are identical beyond chance.

use rayon::prelude::*;

use crate::error::Result;
use crate::stats::{rate, scramble};
use crate::values::{Cell, Kind, Values, in_order, pick, spread};

/// With fewer distinct rows, a table is a list of combinations, and merging them would leave no evidence.
const LEAST_DISTINCT: usize = 30;
/// So is one with more rows than this for each distinct one, however rare its values look.
const ROWS_PER_COMBINATION: usize = 5;
/// How common each value is, is read off this many distinct rows.
const ROWS_FOR_RARITY: usize = 20_000;
/// A value that no other row holds counts as at least this share of a row.
const LEAST_WEIGHT: f64 = 0.01;
/// A row that chance would repeat more often than this is never a copy, as columns depend on each other ...
const MOST_EXPECTED: f64 = 0.1;
/// ... and its number of repeats must be less likely than this.
const MOST_CHANCE: f64 = 0.01;
/// Columns that depend on each other can make this share of rows meet, so fewer must each be far rarer still.
const FEW_COPIES: f64 = 0.02;
const MOST_EXPECTED_IF_FEW: f64 = 1e-9;
/// So many of those few are searched for other rows that are half alike.
const SETS_TRIED: usize = 64;
/// Copies outnumber by this factor the rare rows that would meet by chance.
const LEAST_EXCESS: f64 = 10.0;
/// Copies share their outcome. Rows that are merely alike differ in more than this share of the cases that random
/// rows would.
const MOST_DISAGREEMENT: f64 = 0.1;

/// Whether every row has a whole number or a code of its own, which a copy would not share.
pub fn numbers_the_rows(values: &Values) -> bool {
    let all_differ = |mut cells: Vec<Cell>| {
        cells.iter().all(|cell| cell.value().is_some_and(|value| value.fract() == 0.0)) && {
            cells.sort_unstable();
            cells.windows(2).all(|pair| pair[0] != pair[1])
        }
    };
    // Most columns are ruled out by a few rows.
    matches!(values.kind, Kind::Number | Kind::Text(_))
        && all_differ(spread(&values.cells, 5000))
        && all_differ(values.cells.clone())
}

pub fn has_repeats(mut hashes: Vec<u64>) -> bool {
    hashes.par_sort_unstable();
    hashes.windows(2).any(|pair| pair[0] == pair[1])
}

/// Each set of rows that copy one another. `contents` is a hash of each row's features, and `cells` gives
/// one of the `columns` at some rows.
pub fn find(
    contents: &[u64],
    churned: &[bool],
    columns: usize,
    cells: impl Fn(usize, &[u32]) -> Result<Vec<Cell>> + Sync,
) -> Result<Vec<Vec<u32>>> {
    let mut order: Vec<(u64, u32)> = contents.iter().map(|&content| scramble(content)).zip(0..).collect();
    order.par_sort_unstable();
    let sets: Vec<&[(u64, u32)]> = order.chunk_by(|a, b| a.0 == b.0).collect();
    if sets.len() < LEAST_DISTINCT || lists_combinations(&sets, churned) {
        return Ok(Vec::new());
    }
    let sampled = sets.len().min(ROWS_FOR_RARITY);
    let repeated: Vec<&[(u64, u32)]> = sets.iter().copied().filter(|set| set.len() > 1).collect();
    let rows: Vec<u32> = sets[..sampled].iter().chain(&repeated).map(|set| set[0].1).collect();
    // How many other rows would match each of `rows`, if columns were independent.
    let mut expected = vec![contents.len() as f64; rows.len()];
    for first in (0..columns).step_by(8) {
        let shares = |column| cells(column, &rows).map(|cells| shares(&cells, sampled));
        for shares in in_order((first..columns.min(first + 8)).into_par_iter().map(shares))? {
            expected.iter_mut().zip(shares).for_each(|(expected, share)| *expected *= share);
        }
    }
    let (of_sample, of_repeated) = expected.split_at(sampled);
    let is_unlikely = |repeats: usize, expected: f64| {
        expected < MOST_EXPECTED && (1..=repeats).map(|nth| expected / nth as f64).product::<f64>() < MOST_CHANCE
    };
    let unlikely = repeated.iter().zip(of_repeated).filter(|(set, expected)| is_unlikely(set.len() - 1, **expected));
    let mut unlikely: Vec<_> = unlikely.collect();
    if (unlikely.iter().map(|(set, _)| set.len() - 1).sum::<usize>() as f64) < FEW_COPIES * contents.len() as f64 {
        unlikely.retain(|(_, expected)| **expected < MOST_EXPECTED_IF_FEW);
        let tried = spread(&Vec::from_iter(unlikely.iter().map(|(set, _)| set[0].1)), SETS_TRIED);
        if !tried.is_empty() && are_crowded(&tried, &rows[..sampled], columns, &cells)? {
            return Ok(Vec::new());
        }
    }
    let unlikely: Vec<Vec<u32>> = unlikely.iter().map(|(set, _)| set.iter().map(|entry| entry.1).collect()).collect();
    let by_chance = of_sample.iter().filter(|&&expected| expected < MOST_CHANCE).sum::<f64>() / 2.0;
    let is_excess = unlikely.len() as f64 >= LEAST_EXCESS * by_chance * sets.len() as f64 / sampled as f64;
    if !is_excess || !share_outcomes(&unlikely, churned) {
        return Ok(Vec::new());
    }
    let by_outcome = |set: Vec<u32>| <[Vec<u32>; 2]>::from(set.into_iter().partition(|&row| churned[row as usize]));
    Ok(unlikely.into_iter().flat_map(by_outcome).filter(|set| set.len() > 1).collect())
}

/// Whether most of `tried` have another row of `sample` that shares over half of what makes them rare, though not all.
/// Their columns then go together, as a dormant customer's small amounts do, and meeting in all of them is no surprise.
fn are_crowded(
    tried: &[u32],
    sample: &[u32],
    columns: usize,
    cells: &impl Fn(usize, &[u32]) -> Result<Vec<Cell>>,
) -> Result<bool> {
    let (rows, mut rarity) = ([sample, tried].concat(), vec![0.0; tried.len()]);
    let mut unshared = vec![vec![0.0; sample.len()]; tried.len()];
    for column in 0..columns {
        let cells = cells(column, &rows)?;
        let own = cells.iter().zip(shares(&cells, sample.len())).skip(sample.len());
        for (((own, share), rarity), unshared) in own.zip(&mut rarity).zip(&mut unshared) {
            *rarity -= share.ln();
            unshared
                .iter_mut()
                .zip(&cells)
                .filter(|(_, cell)| *cell != own)
                .for_each(|(unshared, _)| *unshared -= share.ln());
        }
    }
    let is_crowded = |(unshared, rarity): &(&Vec<f64>, f64)| {
        unshared.iter().any(|&unshared| unshared > 0.0 && 2.0 * unshared < *rarity)
    };
    Ok(2 * unshared.iter().zip(rarity).filter(is_crowded).count() >= tried.len())
}

/// Whether even the outcome with more distinct rows repeats them often and unevenly, as the levels of a category do.
/// Oversampling leaves that outcome alone, and a table that was appended to itself repeats every row alike.
fn lists_combinations(sets: &[&[(u64, u32)]], churned: &[bool]) -> bool {
    let sizes = |outcome: bool| -> Vec<usize> {
        let rows = sets.iter().map(|set| set.iter().filter(|entry| churned[entry.1 as usize] == outcome).count());
        rows.filter(|&rows| rows > 0).collect()
    };
    let mut sizes = std::cmp::max_by_key(sizes(false), sizes(true), Vec::len);
    sizes.sort_unstable();
    let alike = sizes.chunk_by(|a, b| a == b).map(<[usize]>::len).max().unwrap_or(0);
    sizes.iter().sum::<usize>() > ROWS_PER_COMBINATION * sizes.len() && alike * 2 < sizes.len()
}

/// For each cell, the share of the first `sampled` that equal it.
fn shares(cells: &[Cell], sampled: usize) -> Vec<f64> {
    let mut sample = cells[..sampled].to_vec();
    sample.sort_unstable();
    let counts: Vec<(Cell, usize)> = sample.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).collect();
    // The more values are seen only once, the rarer each of them is (Good-Turing).
    let seen_once = counts.iter().filter(|count| count.1 == 1).count();
    let lone = (1.0 - seen_once as f64 / sampled as f64).max(LEAST_WEIGHT);
    let weight = |cell: &Cell| match counts.binary_search_by_key(cell, |count| count.0) {
        Ok(place) if counts[place].1 > 1 => counts[place].1 as f64,
        _ => lone,
    };
    cells.iter().map(|cell| weight(cell) / sampled as f64).collect()
}

fn share_outcomes(sets: &[Vec<u32>], churned: &[bool]) -> bool {
    let base = rate(churned.iter().copied());
    let (mut differing, mut by_chance) = (0.0, 0.0);
    for set in sets {
        let (rows, churners) = (set.len() as f64, pick(churned, set).iter().filter(|&&churned| churned).count() as f64);
        differing += churners * (rows - churners) / (rows - 1.0);
        by_chance += rows * base * (1.0 - base);
    }
    differing <= MOST_DISAGREEMENT * by_chance
}

/// For each row, the lowest account among those that copies join to its own.
pub fn join_accounts(accounts: &[u32], copies: &[Vec<u32>]) -> Vec<u32> {
    fn root(parents: &mut [u32], mut account: u32) -> u32 {
        while parents[account as usize] != account {
            parents[account as usize] = parents[parents[account as usize] as usize];
            account = parents[account as usize];
        }
        account
    }
    let mut parents: Vec<u32> = (0..accounts.len() as u32).collect();
    for pair in copies.iter().flat_map(|set| set.windows(2)) {
        let [a, b] = [pair[0], pair[1]].map(|row| root(&mut parents, accounts[row as usize]));
        parents[a.max(b) as usize] = a.min(b);
    }
    accounts.iter().map(|&account| root(&mut parents, account)).collect()
}
