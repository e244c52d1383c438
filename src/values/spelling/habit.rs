//! What a column usually does.

use std::hash::Hash;

use indexmap::IndexMap;

/// Of those that are equally common, the first.
pub fn commonest<T: Hash + Eq>(items: impl Iterator<Item = T>) -> Option<T> {
    let mut counts: IndexMap<T, usize> = IndexMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts.into_iter().rev().max_by_key(|(_, count)| *count).map(|(item, _)| item)
}
