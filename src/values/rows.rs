//! Choosing and grouping rows by their numbers.

use rayon::prelude::*;

use crate::cancel::checkpoint;
use crate::error::Result;

/// Stands for "no account" or "no row" among indices.
pub const NONE: u32 = u32::MAX;

/// At most `most` of `items`, evenly spread.
pub fn spread<T: Copy>(items: &[T], most: usize) -> Vec<T> {
    if items.len() <= most {
        return items.to_vec();
    }
    (0..most).map(|index| items[index * items.len() / most]).collect()
}

/// The items at `rows`.
pub fn pick<T: Copy>(items: &[T], rows: &[u32]) -> Vec<T> {
    rows.iter().map(|&row| items[row as usize]).collect()
}

/// The rows for which `test` holds.
pub fn rows_where(rows: usize, test: impl Fn(usize) -> bool) -> Vec<u32> {
    // The test is often a coin toss, so it must not be a branch.
    let (mut found, mut count) = (vec![0; rows], 0);
    for row in 0..rows {
        found[count] = row as u32;
        count += usize::from(test(row));
    }
    found.truncate(count);
    found.shrink_to_fit();
    found
}

/// A plain sort of `u32` would be linked to the copy in polars, which is built unoptimised.
pub fn sort_u32(numbers: &mut [u32]) {
    numbers.sort_unstable_by_key(|&number| u64::from(number));
}

/// Sorts items into groups by counting, keeping their order. Group `g` is `starts[g]..starts[g + 1]`.
pub fn group_by<T: Copy>(groups: usize, items: impl Iterator<Item = (u32, T)> + Clone) -> (Vec<u32>, Vec<T>) {
    group_mapped(groups, items, |item| item)
}

/// [`group_by`] for large items, each of which is made once, where it belongs.
pub fn group_mapped<T, U: Copy>(
    groups: usize,
    items: impl Iterator<Item = (u32, T)> + Clone,
    make: impl Fn(T) -> U,
) -> (Vec<u32>, Vec<U>) {
    let mut starts = vec![0u32; groups + 2];
    items.clone().for_each(|(group, _)| starts[group as usize + 2] += 1);
    for group in 2..starts.len() {
        starts[group] += starts[group - 1];
    }
    let mut grouped = items.clone().next().map_or(Vec::new(), |(_, any)| vec![make(any); starts[groups + 1] as usize]);
    items.for_each(|(group, item)| {
        let next = &mut starts[group as usize + 1];
        grouped[*next as usize] = make(item);
        *next += 1;
    });
    starts.pop();
    (starts, grouped)
}

/// Collects parallel results so that the error reported is always the first in order.
pub fn in_order<T: Send>(results: impl IndexedParallelIterator<Item = Result<T>>) -> Result<Vec<T>> {
    results.collect::<Vec<_>>().into_iter().collect()
}

/// [`in_order`] for any number of jobs that are parallel inside. A thread that waits within one job starts another on
/// top of it, so only a few may be on offer at once, or its stack overflows.
pub fn in_waves<T: Send, U: Send>(
    items: impl IntoIterator<Item = T>,
    job: impl Fn(T) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    const JOBS_PER_WAVE: usize = 16;
    let (mut items, mut results) = (items.into_iter().peekable(), Vec::new());
    while items.peek().is_some() {
        let wave: Vec<T> = items.by_ref().take(JOBS_PER_WAVE).collect();
        results.extend(in_order(wave.into_par_iter().with_max_len(1).map(&job))?);
    }
    Ok(results)
}

/// Maps `items` in parallel, unless the run is cancelled.
pub fn map_all<T: Sync, U: Send>(items: &[T], map: impl Fn(&T) -> U + Sync) -> Result<Vec<U>> {
    items.par_iter().map(|item| checkpoint().map(|()| map(item))).collect()
}
