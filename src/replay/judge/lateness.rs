//! How long after its cutoff a failing column reads.
//!
//! A twin is rewound to just before one of its later writes. If it differs, the column reads at least that far.

use std::ops::RangeInclusive;

/// An upper bound is given once so many twins stayed still that chance would do it less often than this.
const CHANCE: f64 = 0.01;
/// Bounds this close need no second run.
const CLOSE_ENOUGH: i32 = 3;
/// How often twins differ is measured on this many of the latest probes within reach.
const RECENT: usize = 40;

/// The days from a row's cutoff to the first write that was undone, and whether the twin differed.
pub type Probe = (i32, bool);

/// The least and the most days that a column reads to, from sorted probes. It has no most if it may read to the end.
pub fn bounds(probes: &[Probe]) -> Option<[Option<i32>; 2]> {
    let least = probes.iter().rfind(|probe| probe.1)?.0;
    let (within, beyond) = probes.split_at(probes.partition_point(|probe| probe.0 <= least));
    let recent = &within[within.len().saturating_sub(RECENT)..];
    let moves = recent.iter().filter(|probe| probe.1).count() as f64 / (recent.len() + 1) as f64;
    let needed = (CHANCE.ln() / (1.0 - moves).ln()).ceil() as usize;
    Some([Some(least), beyond.get(needed.saturating_sub(1)).map(|probe| probe.0 - 1)])
}

/// The days in which more probes would narrow the bounds, if any would.
pub fn open_days(probes: &[Probe]) -> Option<RangeInclusive<i32>> {
    match bounds(probes) {
        Some([Some(least), Some(most)]) => (most - least > CLOSE_ENOUGH).then_some(least + 1..=most),
        Some([Some(least), None]) => (probes.last()?.0 > least + CLOSE_ENOUGH).then_some(least + 1..=i32::MAX),
        _ => Some(0..=i32::MAX),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_end_needs_enough_still_rows_beyond_it() {
        let probes = |last: i32| (1..=last).flat_map(|day| [(day, day <= 20); 3]).collect::<Vec<_>>();
        assert_eq!(bounds(&probes(40)), Some([Some(20), Some(20)]));
        assert_eq!(bounds(&probes(20)), Some([Some(20), None]));
        assert_eq!(bounds(&[(3, false)]), None);
        assert_eq!(open_days(&[&probes(20)[..], &[(30, false); 9]].concat()), Some(21..=29));
    }
}
