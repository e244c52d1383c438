//! The outcomes file as it could have stood at a cutoff: later rows are gone, and unsettled labels say nothing.

use crate::cohort::{Dataset, Exports, Joined, LabelledRow, LabelledTable};
use crate::config::Config;
use crate::error::Result;
use crate::source::{Edits, Frame, Slot, Source, read_as_text};
use crate::stats::scramble;
use crate::values::{Instant, key};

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
    exports: &'a Exports,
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
        Ok(Some(Self { table, exports, rows, texts, outcome_columns, other_columns }))
    }

    /// Whether some of it cannot be dated.
    pub fn has_unknowns(&self) -> bool {
        !self.other_columns.is_empty() || self.rows.iter().any(|row| matches!(row.1, Settled::Undated))
    }

    /// The file, with each account's rows treated as `treat` says, and then written under the ids of `permutation`.
    pub fn edits(&self, treat: impl Fn(u32) -> OutcomeEdit, permutation: Option<&[u32]>, seed: u64) -> Edits<'_> {
        let mut edits = Edits::new(&self.texts.origin);
        for (place, (entry, settled)) in self.rows.iter().enumerate() {
            let (row, case) = (entry.row as usize, entry.case);
            let is_open_at = |cutoff: Instant| match *settled {
                Settled::By(time) => time >= cutoff,
                Settled::Undated => case.cutoff >= cutoff,
            };
            let treatment = treat(case.account);
            let is_redrawn = match treatment {
                OutcomeEdit::Keep => false,
                OutcomeEdit::Rewind(cutoff) | OutcomeEdit::Redraw(cutoff) => is_open_at(cutoff),
                OutcomeEdit::ShuffleUnknown => matches!(settled, Settled::Undated),
            };
            let donor = self.donor(place, seed);
            if matches!(treatment, OutcomeEdit::Rewind(cutoff) if case.cutoff > cutoff) {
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
            if matches!(treatment, OutcomeEdit::ShuffleUnknown) {
                self.copy(self.other_columns.iter(), donor.row, row, &mut edits);
            }
            if let Some(permutation) = permutation {
                let (account, other) = (self.table.account, permutation[case.account as usize]);
                let id = key::spelled_like(self.table.frame.text(account).get(row), self.exports.accounts.key(other));
                edits.column(self.table.frame.name(account)).set(row, &id);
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

/// What becomes of one account's outcomes.
#[derive(Clone, Copy)]
pub enum OutcomeEdit {
    Keep,
    Rewind(Instant),
    /// Labels that had not settled by then are redrawn, and no row goes.
    Redraw(Instant),
    ShuffleUnknown,
}
