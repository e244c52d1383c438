//! A table's records, grouped by account and sorted by when they came to exist.

use std::ops::Range;

use super::field::{Ending, Field};
use super::filter::Filter;
use super::written::WrittenTable;
use crate::config::{Condition, FieldRule, Where};
use crate::error::{Error, Result};
use crate::source::{Origin, TextColumn};
use crate::values::{ALWAYS, Instant, Locale, NEVER, NONE, names};

/// Where a table's history was read from.
pub struct HistorySource {
    pub origin: Origin,
    /// The times at which it was taken, if it is made of snapshots.
    pub snapshots: Vec<Instant>,
}

/// What a table's times show of each record. A vector is empty where they show nothing.
#[derive(Default)]
pub struct RowTimes {
    /// It was not in the table until then.
    pub arrived: Vec<Instant>,
    /// It may not have been, by the column that is named.
    pub may_have_arrived: Option<(String, Vec<Instant>)>,
    /// It was edited then, or later.
    pub edited: Vec<Instant>,
    /// It has held its values since then.
    pub loaded: Vec<Instant>,
}

/// The columns that a table lacks are empty vectors.
pub struct Table {
    pub name: String,
    pub origin: Origin,
    pub histories: Vec<HistorySource>,
    pub fields: Vec<Field>,
    /// The rows that count.
    pub filters: Vec<Filter>,
    /// The rule for the existence of rows, `table.*`.
    pub rule: Option<FieldRule>,
    pub append_only: bool,
    /// Each record is an account's own row.
    pub own_rows: bool,
    /// Every record has a creation time, so each account's are sorted by it.
    pub all_dated: bool,
    /// The header's names for the account and edition columns.
    pub link_names: (String, Option<String>),
    /// From when a version table lists every record.
    pub versioned_from: Instant,
    /// The earliest that the export can have been taken.
    pub exported_by: Instant,
    /// Its logs show edits that `modified` does not.
    pub modified_misses_writes: bool,
    /// Where each account's records start. Those of no account come last, so that no row is lost.
    pub starts: Vec<u32>,
    pub rows: Vec<u32>,
    pub ids: Option<TextColumn>,
    pub created: Vec<Instant>,
    pub modified: Vec<Instant>,
    /// When each record came to this account and edition, and when it left them or was deleted.
    pub joined: Vec<Instant>,
    pub endings: Vec<Ending>,
    /// The earliest entry in any history of each record.
    pub first_seen: Vec<Instant>,
    pub editions: Vec<u32>,
    pub times: RowTimes,
    /// Only where it was loaded to be rewound.
    pub written: Option<WrittenTable>,
}

fn time_of(times: &[Instant], record: usize) -> Instant {
    times.get(record).copied().unwrap_or(NEVER)
}

/// How many of some sorted times are before `limit`. Several are probed at once, as a binary search of a busy account
/// spends its time waiting for memory, one probe after another.
#[inline]
fn count_before(mut times: &[Instant], limit: Instant) -> usize {
    const PARTS: usize = 8;
    let mut passed = 0;
    if limit == ALWAYS || limit == NEVER {
        return if limit == ALWAYS { 0 } else { times.len() };
    }
    while times.len() > PARTS {
        let part = times.len().div_ceil(PARTS);
        let is_before = |nth: usize| times[(nth * part).min(times.len() - 1)] < limit;
        let start = ((1..PARTS).map(|nth| usize::from(is_before(nth))).sum::<usize>() * part).min(times.len());
        passed += start;
        times = &times[start..(start + part).min(times.len())];
    }
    passed + times.iter().take_while(|&&time| time < limit).count()
}

/// [`count_before`], where the answer is likely to be `guess` or a little more.
#[inline]
fn count_on_from(times: &[Instant], guess: usize, limit: Instant) -> usize {
    const MOST_WALKED: usize = 64;
    let (behind, ahead) = times.split_at(guess);
    if behind.last().is_some_and(|&time| time >= limit) {
        return count_before(behind, limit);
    }
    guess + ahead.iter().take(MOST_WALKED).position(|&time| time >= limit).unwrap_or_else(|| count_before(ahead, limit))
}

impl Table {
    /// An account's records, oldest first.
    pub fn records(&self, account: u32) -> Range<usize> {
        self.starts[account as usize] as usize..self.starts[account as usize + 1] as usize
    }

    /// Those of an account's records that may have been created in `from..to`.
    #[inline]
    pub fn records_between(&self, account: u32, from: Instant, to: Instant) -> Range<usize> {
        let all = self.records(account);
        if !self.all_dated {
            return all;
        }
        let created = &self.created[all.clone()];
        let end = count_before(created, to);
        all.start + count_before(created, from).min(end)..all.start + end
    }

    /// [`Self::records_between`], given its answer for times close to these.
    #[inline]
    pub fn records_near(&self, near: Range<usize>, account: u32, from: Instant, to: Instant) -> Range<usize> {
        let all = self.records(account);
        if !self.all_dated {
            return all;
        }
        let created = &self.created[all.clone()];
        let count = |near: usize, limit| all.start + count_on_from(created, near.saturating_sub(all.start), limit);
        let end = count(near.end, to);
        count(near.start, from).min(end)..end
    }

    /// How many records belong to an account.
    pub fn len(&self) -> usize {
        self.starts[self.starts.len() - 2] as usize
    }

    /// Its fields, and then those that were read only to be written again.
    pub fn all_fields(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().chain(self.written.iter().flat_map(|written| &written.other_fields))
    }

    /// The record's row in its file.
    pub fn row(&self, record: usize) -> usize {
        self.rows[record] as usize
    }

    pub fn id(&self, record: usize) -> Option<&str> {
        self.ids.as_ref().map(|ids| ids.get(self.row(record)))
    }

    pub fn created(&self, record: usize) -> Instant {
        time_of(&self.created, record)
    }

    pub fn modified(&self, record: usize) -> Instant {
        time_of(&self.modified, record)
    }

    pub fn joined(&self, record: usize) -> Instant {
        self.joined.get(record).copied().unwrap_or(ALWAYS)
    }

    /// Whether `append_only` holds for a record from `at` on. A later stamp or event shows that it does not.
    pub fn is_unedited(&self, record: usize, at: Instant) -> bool {
        let is_unstamped = self.modified(record) == NEVER || self.modified(record) <= self.created(record);
        self.append_only && is_unstamped && self.edited(record) < at
    }

    pub fn edited(&self, record: usize) -> Instant {
        self.times.edited.get(record).copied().unwrap_or(ALWAYS)
    }

    pub fn arrived(&self, record: usize) -> Instant {
        self.times.arrived.get(record).copied().unwrap_or(ALWAYS)
    }

    /// Whether some records came, or may have come, after their creation times.
    pub fn has_late_arrivals(&self) -> bool {
        !self.times.arrived.is_empty() || self.times.may_have_arrived.is_some()
    }

    pub fn ending(&self, record: usize) -> Ending {
        self.endings.get(record).copied().unwrap_or(Ending::Alive)
    }

    /// Whether the record is in the export, and not flagged as deleted.
    pub fn is_alive(&self, record: usize) -> bool {
        self.ending(record) == Ending::Alive
    }

    pub fn first_seen(&self, record: usize) -> Instant {
        time_of(&self.first_seen, record)
    }

    pub fn edition(&self, record: usize) -> u32 {
        self.editions.get(record).copied().unwrap_or(NONE)
    }

    /// The edition of each of an account's records.
    pub fn editions_of(&self, account: u32) -> impl Iterator<Item = u32> {
        self.records(account).map(|record| self.edition(record))
    }

    pub fn has_row(&self, account: u32, edition: u32) -> bool {
        self.editions_of(account).any(|other| other == edition)
    }

    pub fn has_created(&self) -> bool {
        !self.created.is_empty()
    }

    pub fn has_modified(&self) -> bool {
        !self.modified.is_empty()
    }

    pub fn has_editions(&self) -> bool {
        self.link_names.1.is_some()
    }

    pub fn has_deletions(&self) -> bool {
        !self.endings.is_empty()
    }

    /// Whether nothing but their values tells which of two records is the later.
    pub fn tied(&self, a: usize, b: usize) -> bool {
        self.ids.is_none() && self.created(a) == self.created(b) && self.edition(a) == self.edition(b)
    }

    /// The position of the column that the setting `key` names.
    pub fn field_position(&self, column: &str, key: &str) -> Result<usize> {
        let known: Vec<&str> = self.fields.iter().map(|field| field.name.as_str()).collect();
        names::position(&known, column).ok_or_else(|| {
            let problem = format!("there is no column `{column}`, which `{key}` needs");
            Error::new(format!("{}, header", self.origin.name), problem, names::suggest(&known, column))
        })
    }

    /// Turns a `where` into tests of cells.
    pub fn compile(&self, conditions: &Where, locale: &Locale, key: &str) -> Result<Vec<Filter>> {
        let compile = |(column, condition): (&String, &Condition)| {
            let field = self.field_position(column, key)?;
            let kind = &self.fields[field].kind;
            Filter::new(field, kind, condition, locale).map_err(|limit| {
                let problem = format!("it reads as {}, which `{key}` cannot compare with `{limit}`", kind.name());
                let fix =
                    "write a plain value, `{ not = … }`, or one of > >= < <= and a value of the column's type; list words that mean blank under `nulls`";
                Error::new(format!("{}, column `{column}`", self.origin.name), problem, fix)
            })
        };
        conditions.iter().map(compile).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn earlier_times_are_counted_at_every_length() {
        for length in 0..600 {
            let times: Vec<Instant> = (0..length).map(|place| place / 3).collect();
            for limit in -1..length / 3 + 2 {
                let count = times.partition_point(|&time| time < limit);
                assert_eq!(count_before(&times, limit), count);
                assert_eq!(count_on_from(&times, times.len() / 3, limit), count);
            }
        }
    }
}
