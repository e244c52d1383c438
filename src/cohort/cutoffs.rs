//! Reads a column of cutoffs, which may hold times, dates or periods.

use crate::config::{Config, CutoffIs};
use crate::error::Result;
use crate::history::PeriodLength;
use crate::source::{Frame, Role, Slot, Source};
use crate::values::{Instant, NEVER, Zone, period_end};

/// Asks for the column as text if it names periods, such as `2024-09`.
pub fn want(source: &mut Source, column: &str, key: &str) -> Result<Slot> {
    let texts = source.peek(column, key)?;
    let are_periods = !texts.is_empty() && texts.iter().all(|text| period_end(text).is_some());
    source.want(column, if are_periods { Role::Text } else { Role::Cutoff }, key)
}

/// Each row's cutoff as a write. A period is its last day.
pub fn read(frame: &Frame, slot: Slot, cutoff_is: Option<CutoffIs>) -> Result<Vec<Instant>> {
    let zone = &frame.locale().zone;
    if frame.role(slot) == Role::Time {
        let fix = "give the first day of each week, month, quarter or year, or remove `cutoff_is`";
        let no_period = || frame.error(slot, 0, "its dates do not all start one kind of period", fix);
        return as_meant(frame.times(slot).to_vec(), cutoff_is, zone).ok_or_else(no_period);
    }
    let column = frame.text(slot);
    let end = |(code, text): (u32, &str)| match period_end(text) {
        Some(day) => Ok(zone.midnight(day.to_epoch_days() + 1) - 1),
        None if code == 0 => Ok(NEVER),
        None => Err(frame.error(
            slot,
            column.row_of(code),
            format!("`{text}` is no period"),
            "write it like 2025-03 or 2025 Q1",
        )),
    };
    let ends: Vec<Instant> = (0..).zip(column.texts.iter()).map(end).collect::<Result<_>>()?;
    Ok(column.codes.iter().map(|&code| ends[code as usize]).collect())
}

/// With `period-end`, each date becomes the last day of the period that it starts. `None` if they start none.
fn as_meant(mut written: Vec<Instant>, cutoff_is: Option<CutoffIs>, zone: &Zone) -> Option<Vec<Instant>> {
    if cutoff_is == Some(CutoffIs::PeriodEnd) {
        let mut days = Vec::from_iter(written.iter().filter(|&&time| time != NEVER).map(|&time| zone.day(time)));
        days.sort_unstable();
        days.dedup();
        let length = PeriodLength::of(&days)?;
        written
            .iter_mut()
            .filter(|time| **time != NEVER)
            .for_each(|time| *time = zone.midnight(length.after(zone.day(*time))) - 1);
    }
    Some(written)
}

/// The dates that the setting `key` gives, as writes.
pub fn of_config(config: &Config, dates: &[String], cutoff_is: Option<CutoffIs>, key: &str) -> Result<Vec<Instant>> {
    let written = dates.iter().map(|date| config.time(date, key)).collect::<Result<_>>()?;
    as_meant(written, cutoff_is, &config.locale.zone)
        .ok_or_else(|| config.error(key, "its dates do not all start one kind of period", "remove `cutoff_is`"))
}
