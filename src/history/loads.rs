//! Tells the days on which a loader copied a whole table from those on which rows came or changed.

use crate::values::{ALWAYS, Instant, NEVER, Zone, spread};

/// One day with this share of a table's load times is a load of the whole table.
const BULK: f64 = 0.25;

/// A first load, or a load of the whole table, says nothing of when its rows came or changed.
pub fn without_bulk_loads(times: &[Instant], zone: &Zone) -> Vec<Instant> {
    let bulk = bulk_load_days(times, zone);
    let first = times.iter().filter(|&&time| time != ALWAYS).min().map(|&time| zone.day(time));
    let is_bulk = |day: i32| Some(day) == first || bulk.contains(&day);
    times.iter().map(|&time| if time == ALWAYS || is_bulk(zone.day(time)) { ALWAYS } else { time }).collect()
}

pub fn bulk_load_days(times: &[Instant], zone: &Zone) -> Vec<i32> {
    let stamps = spread(times, 20_000).into_iter().filter(|time| (ALWAYS + 1..NEVER).contains(time));
    let mut days = Vec::from_iter(stamps.map(|time| zone.day(time)));
    days.sort_unstable();
    days.chunk_by(i32::eq).filter(|same| same.len() as f64 >= BULK * days.len() as f64).map(|same| same[0]).collect()
}
