//! The outcomes file as it could have stood at a cutoff: later rows are gone, and unsettled labels say nothing.

use super::plan::{Change, Source as Read};
use crate::cohort::{Dataset, Joined, LabelledRow, LabelledTable};
use crate::config::Config;
use crate::error::Result;
use crate::source::{Edits, Frame, Slot, Source, TextColumn, read_as_text};
use crate::stats::scramble;
use crate::values::{Instant, NONE};

/// A redrawn label comes from one of this many rows with the nearest cutoffs.
const DONORS: usize = 500;

/// When a row's label was known.
#[derive(Clone, Copy)]
enum Settled {
    By(Instant),
    /// Some time after its cutoff.
    Undated,
}

pub struct OutcomesFile<'a> {
    table: &'a LabelledTable<'a>,
    /// In order of cutoff.
    rows: Vec<(LabelledRow, Settled)>,
    /// Every column, as text.
    texts: Frame<'a>,
    /// The label and what is written with it, and the columns that the config does not explain.
    outcome_columns: Vec<Slot>,
    other_columns: Vec<Slot>,
}

impl<'a> OutcomesFile<'a> {
    pub fn new(config: &'a Config, dataset: &'a Dataset<'a>) -> Result<Option<Self>> {
        let (Some(Joined { table, .. }), exports) = (&dataset.outcomes, &dataset.exports) else { return Ok(None) };
        let settled =
            |row: &LabelledRow| dataset.settled(config, &row.case, row.row).map_or(Settled::Undated, Settled::By);
        let mut rows: Vec<_> = table.entries(exports)?.0.iter().map(|row| (*row, settled(row))).collect();
        rows.sort_by_key(|(row, _)| (row.case.cutoff, row.case.edition, scramble(row.case.account.into())));

        let (texts, slots) = read_as_text(Source::open(table.frame.location(), &config.locale)?)?;
        let outcome: Vec<&str> = [table.label, table.decided, table.treated]
            .into_iter()
            .flatten()
            .map(|slot| table.frame.name(slot))
            .collect();
        let keys = [Some(table.frame.name(table.account)), table.timing_column()];
        let (outcome_columns, mut other_columns): (Vec<Slot>, Vec<Slot>) =
            slots.into_iter().partition(|&slot| outcome.contains(&texts.name(slot)));
        // Where the file is also one of the tables, its history speaks for the other columns.
        let is_a_table = exports
            .tables
            .iter()
            .flat_map(|table| &table.written)
            .any(|written| written.location.is_same(table.frame.location()));
        other_columns.retain(|&slot| !is_a_table && !keys.contains(&Some(texts.name(slot))));
        Ok(Some(Self { table, rows, texts, outcome_columns, other_columns }))
    }

    /// Whether some of it cannot be dated.
    pub fn has_unknowns(&self) -> bool {
        !self.other_columns.is_empty() || self.rows.iter().any(|row| matches!(row.1, Settled::Undated))
    }

    /// The name and the cells of its column of accounts.
    pub fn account_column(&self) -> (&str, &TextColumn) {
        (self.table.frame.name(self.table.account), self.table.frame.text(self.table.account))
    }

    /// The account of each row, or [`NONE`].
    pub fn accounts(&self) -> Vec<u32> {
        let mut accounts = vec![NONE; self.texts.rows()];
        self.rows.iter().for_each(|(entry, _)| accounts[entry.row as usize] = entry.case.account);
        accounts
    }

    /// The file, with each account's rows changed as `change_of` says.
    pub fn edits(&self, change_of: impl Fn(u32) -> Change, seed: u64) -> Edits<'_> {
        let mut edits = Edits::new(&self.texts.origin);
        for (place, (entry, settled)) in self.rows.iter().enumerate() {
            let (row, case) = (entry.row as usize, entry.case);
            let is_open_at = |cutoff: Instant| match *settled {
                Settled::By(time) => time >= cutoff,
                Settled::Undated => case.cutoff >= cutoff,
            };
            let (rewound_to, is_exchanged) = match change_of(case.account) {
                Change::Rewind(to) | Change::RewindOnly(to, Read::Outcomes) => (Some(to.cutoff), false),
                Change::Exchange(_, None | Some(Read::Outcomes)) => (None, true),
                _ => continue,
            };
            let is_redrawn = rewound_to.map_or(matches!(settled, Settled::Undated), is_open_at);
            let donor = self.donor(place, seed);
            if rewound_to.is_some_and(|cutoff| case.cutoff > cutoff) {
                edits.drop_row(row);
            } else if is_redrawn && entry.churned.is_ok() && donor.churned.is_ok() {
                // A decision from before its own cutoff would take the row out of the table.
                let is_too_early = |slot: Slot| self.table.frame.times(slot)[donor.row as usize] < case.cutoff;
                let kept =
                    self.table.decided.filter(|&slot| is_too_early(slot)).map(|slot| self.table.frame.name(slot));
                self.copy(
                    self.outcome_columns.iter().filter(|&&slot| Some(self.texts.name(slot)) != kept),
                    donor.row,
                    row,
                    &mut edits,
                );
            }
            if is_exchanged {
                self.copy(self.other_columns.iter(), donor.row, row, &mut edits);
            }
        }
        edits
    }

    /// Drawn by chance, never flipped: a flipped label gives the true one away.
    fn donor(&self, place: usize, seed: u64) -> &LabelledRow {
        let first = place.saturating_sub(DONORS / 2).min(self.rows.len().saturating_sub(DONORS));
        &self.rows[first + scramble(scramble(seed) ^ place as u64) as usize % DONORS.min(self.rows.len())].0
    }

    fn copy<'s>(&self, columns: impl Iterator<Item = &'s Slot>, from: u32, to: usize, edits: &mut Edits) {
        for &slot in columns {
            edits.column(self.texts.name(slot)).set(to, self.texts.text(slot).get(from as usize));
        }
    }
}
