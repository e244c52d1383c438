//! Whether a record was there for an account at its cutoff, given the calendar.

use super::calendar::UNLISTED_EDITION;
use super::cases::Case;
use super::exports::Exports;
use crate::history::{Fact, Table};
use crate::values::{DAY, Instant, NEVER};

/// On-site rebooking happens during the show, so a row that is this much older is plain history.
const UNLISTED_MARGIN: i64 = 30 * DAY;

impl Exports {
    /// Whether a record is for a later edition of the show being scored, and not older than its renewal.
    pub fn belongs_to_renewal(&self, table: &Table, case: &Case, record: usize) -> bool {
        let (calendar, created) = (&self.calendar, table.created(record));
        let scored = calendar.get(case.edition);
        match calendar.get(table.edition(record)) {
            Some(edition) => {
                let later =
                    scored.map_or(edition.close > case.cutoff, |s| s.show == edition.show && s.close < edition.close);
                later && scored.and_then(|scored| scored.renewal_start).is_none_or(|start| created >= start)
            }
            None => {
                table.edition(record) == UNLISTED_EDITION
                    && created >= case.renewal_start.min(case.cutoff - UNLISTED_MARGIN)
            }
        }
    }

    /// Whether every row that any table has for an account was made after the cutoff.
    pub fn has_only_later_rows(&self, case: &Case) -> bool {
        self.tables.iter().all(|table| {
            table.records(case.account).all(|record| (case.cutoff..NEVER).contains(&table.created(record)))
        })
    }

    /// Whether an account's own row, and all its others, show that it did not exist yet.
    pub fn is_created_later(&self, case: &Case) -> bool {
        self.tables.iter().any(|table| table.own_rows && !table.records(case.account).is_empty())
            && self.has_only_later_rows(case)
    }

    /// Whether a record existed at `at`. With `hold_back`, one that belongs to the renewal did not, whatever its date.
    #[inline]
    pub fn existed(&self, table: &Table, case: &Case, record: usize, at: Instant, hold_back: bool) -> Fact<bool> {
        let is_undated = table.created(record) == NEVER;
        if (hold_back || is_undated) && table.has_editions() && self.belongs_to_renewal(table, case, record) {
            return Fact::Proved(false);
        }
        let scored_close = || self.calendar.get(case.edition).map_or(case.cutoff, |scored| scored.close);
        table.existed(record, at, || {
            self.calendar.get(table.edition(record)).map(|edition| edition.close <= scored_close())
        })
    }
}
