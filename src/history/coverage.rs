//! The stretch of time that some writes cover.

use std::collections::BTreeMap;

use crate::values::{ALWAYS, DAY, Instant, NEVER, now};

/// The last writes are taken for mistyped dates if they stand this long after the rest ...
const STRAGGLER_GAP: i64 = 30 * DAY;
/// ... and are no more than one in this many, or are a single one among at least [`ENOUGH_TO_JUDGE_ONE`].
const WRITES_PER_STRAGGLER: usize = 100;
const ENOUGH_TO_JUDGE_ONE: usize = 20;
/// Clocks and time zones can put a true write this far ahead of this machine's clock.
pub const CLOCK_SLACK: i64 = 2 * DAY;
/// Days from 1970 that are counted in an array. The few writes outside them are counted in a map.
const USUAL_DAYS: usize = 30_000;

/// When some writes end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Coverage {
    /// The newest that is believable. [`ALWAYS`] if there are none.
    pub newest: Instant,
    /// The longest time from one to the next.
    pub longest_silence: i64,
    /// How many later ones are taken for mistyped dates.
    pub stragglers: usize,
}

impl Coverage {
    pub const EMPTY: Self = Self { newest: ALWAYS, longest_silence: 0, stragglers: 0 };

    /// Coverage that the user has stated.
    pub fn through(instant: Instant) -> Self {
        Self { newest: instant, ..Self::EMPTY }
    }

    /// [`NEVER`] is a blank.
    pub fn of<'a>(columns: impl Iterator<Item = &'a [Instant]>) -> Self {
        let (mut usual, mut other) = (vec![(ALWAYS, 0); USUAL_DAYS], BTreeMap::new());
        for column in columns {
            for &write in column.iter().filter(|&&write| write != NEVER) {
                let day = write.div_euclid(DAY);
                let (newest, writes) = match usual.get_mut(day as usize) {
                    Some(entry) => entry,
                    None => other.entry(day).or_insert((ALWAYS, 0)),
                };
                (*newest, *writes) = (write.max(*newest), *writes + 1);
            }
        }
        let mut days: Vec<(Instant, usize)> =
            usual.into_iter().filter(|day| day.1 > 0).chain(other.into_values()).collect();
        days.sort_unstable();
        let count = |days: &[(Instant, usize)]| days.iter().map(|day| day.1).sum::<usize>();
        let all = count(&days);
        days.truncate(days.partition_point(|day| day.0 <= now() + CLOCK_SLACK));
        let mut room = (all / WRITES_PER_STRAGGLER).max(usize::from(all >= ENOUGH_TO_JUDGE_ONE));
        for last in (1..days.len()).rev() {
            let Some(left) = room.checked_sub(days[last].1) else { break };
            room = left;
            if days[last].0 - days[last - 1].0 > STRAGGLER_GAP {
                days.truncate(last);
            }
        }
        Self {
            newest: days.last().map_or(ALWAYS, |day| day.0),
            longest_silence: days.windows(2).map(|pair| pair[1].0 - pair[0].0).max().unwrap_or(0),
            stragglers: all - count(&days),
        }
    }

    /// Whether the silence from its end up to `instant` is no longer than its usual ones.
    pub fn reaches(&self, instant: Instant) -> bool {
        instant <= self.newest.saturating_add(self.longest_silence + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn newest_day(days: &[i64]) -> i64 {
        let writes: Vec<Instant> = days.iter().map(|day| day * DAY).collect();
        Coverage::of(std::iter::once(writes.as_slice())).newest / DAY
    }

    #[test]
    fn a_few_writes_far_after_the_rest_do_not_move_the_end() {
        let usual: Vec<i64> = (19_000..19_300).collect();
        assert_eq!(newest_day(&[&usual[..], &[19_320]].concat()), 19_320);
        assert_eq!(newest_day(&[&usual[..], &[19_660, 19_665]].concat()), 19_299);
        assert_eq!(newest_day(&[&usual[..], &[19_660; 9]].concat()), 19_660);
        assert_eq!(newest_day(&[19_000, 85_000]), 19_000);
    }
}
