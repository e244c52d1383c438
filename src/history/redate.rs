//! Snapshots that are later than they say.

use std::collections::BTreeMap;

use super::coverage::CLOCK_SLACK;
use crate::values::{Instant, Zone, now};

/// No snapshot was taken before the newest stamp that it holds. Empty if none claims to have been.
pub fn redate_snapshots<'a>(
    stated: &[Instant],
    stamps: impl Iterator<Item = &'a [Instant]>,
    zone: &Zone,
) -> Vec<Instant> {
    let (mut newest, latest_possible) = (BTreeMap::<Instant, Instant>::new(), now() + CLOCK_SLACK);
    for (&taken, &stamp) in stamps.flat_map(|stamps| stated.iter().zip(stamps)) {
        if stamp > taken && stamp <= latest_possible && zone.earliest(stamp) > taken {
            newest.entry(taken).and_modify(|newest| *newest = stamp.max(*newest)).or_insert(stamp);
        }
    }
    if newest.is_empty() {
        Vec::new()
    } else {
        stated.iter().map(|taken| *newest.get(taken).unwrap_or(taken)).collect()
    }
}
