//! What the runs with something shuffled show: the columns that rest on unknown cells, unsettled labels or lookups.

use super::copies::Variant;
use super::findings::{Doubt, Future, ReadsLookup};
use super::movement::moved_out_of_order;
use super::session::Replay;
use super::table::Output;
use crate::error::Result;
use crate::values::{Instant, rows_where};

impl Replay<'_> {
    pub(super) fn find_unknowns(&mut self, output: &Output) {
        let (table, sample) = (self.table, &self.sample);
        for ((found, column), cells) in self.found.columns.iter_mut().zip(&table.columns).zip(&output.columns) {
            let moved = column.moved_among(&sample.rewound, cells);
            if !table.are_few(column, &moved, &sample.rewound) {
                found.doubt.get_or_insert(Doubt::RestsOnUnknown);
            }
        }
        if !self.found.hindsight.are_unstable {
            self.found.hindsight.on_unknown =
                sample.rewound.iter().filter(|&&row| !output.has_row[row as usize]).count();
        }
    }

    /// A row that is no later than `pivot` may use none of the labels that were redrawn.
    pub(super) fn find_unsettled(&mut self, output: &Output, pivot: Instant) {
        let (table, cohort) = (self.table, self.cohort());
        let earlier = rows_where(cohort.len(), |row| cohort.cases[row].cutoff <= pivot);
        for (index, (found, column)) in self.found.columns.iter_mut().zip(&table.columns).enumerate() {
            let moved = moved_out_of_order(column, &output.columns[index], &earlier, cohort);
            let is_noise = self.is_noisy[index]
                && (found.doubt == Some(Doubt::DoesNotFollow) || table.are_few(column, &moved, &earlier));
            if !moved.is_empty() && !is_noise {
                found
                    .future
                    .get_or_insert_with(|| Future { rows: moved, ..Future::default() })
                    .uses_unsettled_outcomes = true;
            }
        }
    }

    /// Finds the columns that read tables which the config does not describe.
    pub(super) fn probe_lookups(&mut self) -> Result<()> {
        let variant = Variant {
            shuffles_lookups: true,
            is_probe: true,
            ..Variant::new("the exports, with other tables shuffled", Vec::new())
        };
        let (output, table, cohort) = (self.run_one(variant)?, self.table, self.cohort());
        // A run that failed has no rows.
        let present = rows_where(output.has_row.len(), |row| output.has_row[row]);
        for (index, (found, column)) in self.found.columns.iter_mut().zip(&table.columns).enumerate() {
            found.reads_lookup = if present.is_empty() {
                Some(ReadsLookup::Perhaps)
            } else {
                // A shorter list may mean fewer rows, and so a new scale for pooled columns.
                let moved = moved_out_of_order(column, &output.columns[index], &present, cohort);
                (!table.are_few(column, &moved, &present)).then_some(ReadsLookup::Surely)
            };
        }
        Ok(())
    }
}
