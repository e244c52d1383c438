//! Sorting numbers, and counting the outcomes at each.

/// An integer that sorts as `value` does, which is quicker than comparing floats.
fn sort_key(value: f64) -> i64 {
    flipped((value + 0.0).to_bits() as i64)
}

fn value_of(key: i64) -> f64 {
    f64::from_bits(flipped(key) as u64)
}

fn flipped(bits: i64) -> i64 {
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

pub fn sorted(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut keys: Vec<i64> = values.into_iter().map(sort_key).collect();
    keys.sort_unstable();
    keys.into_iter().map(value_of).collect()
}

/// Each score's position among the distinct scores.
pub fn dense_ranks(scores: &[f64]) -> Vec<u32> {
    let mut order: Vec<(i64, u32)> = scores.iter().map(|&score| sort_key(score)).zip(0..).collect();
    order.sort_unstable_by_key(|entry| entry.0);
    let mut ranks = vec![0; scores.len()];
    for (rank, tied) in (0..).zip(order.chunk_by(|a, b| a.0 == b.0)) {
        tied.iter().for_each(|entry| ranks[entry.1 as usize] = rank);
    }
    ranks
}

/// The negatives and positives at each rank.
pub fn tally(ranks: &[u32], positive: &[bool]) -> Vec<[u32; 2]> {
    let mut counts = vec![[0; 2]; ranks.iter().max().map_or(0, |&top| top as usize + 1)];
    ranks.iter().zip(positive).for_each(|(&rank, &positive)| counts[rank as usize][usize::from(positive)] += 1);
    counts
}

/// The distinct values of `rows` in order, and the negatives and positives at each.
///
/// The classes are sorted apart and merged, as bare numbers sort much faster than numbers with a label.
pub fn tally_values(rows: impl Iterator<Item = (f64, bool)>) -> (Vec<f64>, Vec<[u32; 2]>) {
    let mut classes = [(); 2].map(|()| Vec::with_capacity(rows.size_hint().1.unwrap_or(0) + 1));
    rows.for_each(|(value, positive)| classes[usize::from(positive)].push(sort_key(value)));
    let rows = classes[0].len() + classes[1].len();
    for keys in &mut classes {
        keys.sort_unstable();
        keys.push(i64::MAX);
    }
    // Neither the next class nor a tie can be predicted, so neither is a branch.
    let (mut keys, mut counts) = (vec![0; rows], vec![[0; 2]; rows]);
    let (mut negatives, mut distinct, mut last) = (0, 0, None);
    for row in 0..rows {
        let (negative, positive) = (classes[0][negatives], classes[1][row - negatives]);
        let key = negative.min(positive);
        negatives += usize::from(negative <= positive);
        distinct += usize::from(last.replace(key) != Some(key));
        keys[distinct - 1] = key;
        counts[distinct - 1][usize::from(negative > positive)] += 1;
    }
    keys.truncate(distinct);
    counts.truncate(distinct);
    (keys.into_iter().map(value_of).collect(), counts)
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::stats::seeded;

    #[test]
    fn values_are_tallied_as_their_ranks_are() {
        let mut random = seeded(1);
        for (rows, levels, rate) in [(0, 1, 0.5), (1, 1, 1.0), (300, 7, 0.3), (300, 1000, 0.02), (50, 20, 0.0)] {
            let values = Vec::from_iter((0..rows).map(|_| f64::from(random.random_range(-levels..levels)) / -3.0));
            let positive = Vec::from_iter((0..rows).map(|_| random.random_bool(rate)));
            let mut distinct = values.clone();
            distinct.sort_by(f64::total_cmp);
            distinct.dedup();
            let tallied = tally_values(values.iter().copied().zip(positive.iter().copied()));
            assert_eq!(tallied, (distinct, tally(&dense_ranks(&values), &positive)));
        }
    }
}
