//! Whether a cutoff that is only a date means the start of that day, as it does where pandas wrote a midnight.

use super::cases::Case;
use super::exports::Exports;
use super::labelled::LabelledRow;
use crate::values::text;

/// Accounts with a row on the day are set against those with one in this many days before.
const DAYS_BEFORE: i32 = 7;
/// Those others have the same outcome at most this often, or else it is no surprise that the busiest all do.
const MOST_ALIKE: f64 = 0.8;
const LEAST_UNLIKE: usize = 20;
const BY_CHANCE: f64 = 1e-6;

/// What shows that the labels count the rows of the cutoff's own day, if anything does.
pub fn labels_count_the_day(rows: &[LabelledRow], exports: &Exports) -> Option<String> {
    exports.tables.iter().filter(|table| table.all_dated).find_map(|table| {
        let [mut on_the_day, mut before] = [[0, 0]; 2];
        for row in rows {
            let Case { account, cutoff, .. } = row.case;
            let has_row =
                |days: i32| !table.records_between(account, exports.zone.shift(cutoff, -days), cutoff).is_empty();
            if let Some(churned) = row.churned.ok().filter(|_| has_row(1 + DAYS_BEFORE)) {
                (if has_row(1) { &mut on_the_day } else { &mut before })[usize::from(churned)] += 1;
            }
        }
        let only = 1 - on_the_day.iter().position(|&rows| rows == 0)?;
        let alike = (before[only] + 1) as f64 / (before[0] + before[1] + 2) as f64;
        let is_beyond_chance = before[1 - only] >= LEAST_UNLIKE && alike.powf(on_the_day[only] as f64) < BY_CHANCE;
        (alike <= MOST_ALIKE && is_beyond_chance).then(|| {
            format!(
                "A cutoff's date means the start of that day, as the labels count it: all {} with a row of {} on it have one outcome.",
                text::counted(on_the_day[only], "row"),
                table.name
            )
        })
    })
}
