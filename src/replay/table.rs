//! Reads the table under audit, and each later run's table in its terms.

use std::collections::HashMap;

use super::findings::Future;
use super::given::Given;
use super::keyed::Keyed;
use super::scale::Scale;
use crate::cohort::{Case, Dataset, Joined, read_replayed};
use crate::config::Config;
use crate::error::Result;
use crate::history::Table;
use crate::rewind::TwinIds;
use crate::source::{Location, Slot};
use crate::values::{NONE, pick, rows_where};

pub struct GivenTable<'a> {
    pub(super) config: &'a Config,
    pub(super) dataset: &'a Dataset<'a>,
    pub(super) given: Given,
    /// The keyed row for each row of the file, or [`NONE`] if it names no account.
    pub(super) of_file_rows: Vec<u32>,
    pub(super) of_cohort_rows: Vec<u32>,
}

impl<'a> GivenTable<'a> {
    pub fn new(config: &'a Config, dataset: &'a Dataset<'a>, training: &Joined) -> Result<Self> {
        let (frame, entries) = (&training.table.frame, training.table.entries(&dataset.exports)?.0);
        let (mut table, mut scales) = (Keyed::new(&entries, frame.rows()), Vec::new());
        for slot in dataset.feature_columns(config)? {
            let values = frame.values(slot)?;
            let scale = Scale::new(frame.name(slot), &values);
            table.add_column(&entries, &values.cells, &scale);
            scales.push(scale);
        }
        let mut of_file_rows = vec![NONE; frame.rows()];
        for (same, row) in entries.chunk_by(|a, b| a.case == b.case).zip(0..) {
            same.iter().for_each(|entry| of_file_rows[entry.row as usize] = row);
        }
        let (cohort, of_cohort_rows) = (&dataset.cohort, pick(&of_file_rows, &training.rows));
        let (mut cases, mut churned) = (table.cases.clone(), vec![None; table.cases.len()]);
        for (place, &row) in of_cohort_rows.iter().enumerate() {
            (cases[row as usize], churned[row as usize]) = (cohort.cases[place], Some(cohort.churned[place]));
        }
        Ok(Self { config, dataset, given: Given::new(table, scales, cases, churned), of_file_rows, of_cohort_rows })
    }

    /// Whether the pipeline works its labels out, and does not take them from the outcomes file.
    pub(super) fn has_own_labels(&self) -> bool {
        self.dataset.outcomes.is_none()
    }

    pub(super) fn may_start_the_day(&self) -> bool {
        let has_open_dates = self.dataset.training.as_ref().is_some_and(|training| training.table.has_open_dates());
        has_open_dates && self.has_own_labels() && !self.dataset.exports.dates_start_the_day
    }

    /// Whether a row that the table lacks could not have been left out by what was known at its cutoff: its outcome
    /// has settled, and it had not rebooked on site.
    pub(super) fn is_wanting(&self, case: &Case) -> bool {
        let exports = &self.dataset.exports;
        let has_rebooked = |table: &Table| {
            table
                .records(case.account)
                .any(|record| table.created(record) < case.cutoff && exports.belongs_to_renewal(table, case, record))
        };
        let left_out = &self.dataset.differences.left_out;
        let has_outcome = left_out
            .binary_search_by_key(&(case.account, case.cutoff), |row| (row.case.account, row.case.cutoff))
            .is_ok();
        (has_outcome || self.config.settings.outcomes.is_none())
            && !exports.tables.iter().filter(|table| table.has_editions()).any(has_rebooked)
    }

    /// Turns a future's keyed rows into the cohort's.
    pub(super) fn for_cohort(&self, future: &mut Future) {
        future.rows.sort_unstable();
        let rows = &self.of_cohort_rows;
        future.rows = rows_where(rows.len(), |row| future.rows.binary_search(&rows[row]).is_ok());
        future.earlier = future.earlier.pick(rows);
    }

    /// The table that the pipeline wrote from a copy.
    pub(super) fn read(&self, location: &Location, ids: &TwinIds) -> Result<Keyed> {
        let written = read_replayed(self.config, location)?;
        let frame = &written.frame;
        let twins = Vec::from_iter(frame.text(written.account).texts.iter().map(|id| ids.find(id)));
        // With no future, every label may be alike, which an audit would refuse.
        let entries = written.entries_of(&self.dataset.exports, &twins, written.labels().ok().flatten())?.0;
        let header: HashMap<&str, Slot> = written.columns.iter().map(|&slot| (frame.name(slot), slot)).collect();
        let mut table = Keyed::new(&entries, frame.rows());
        for scale in &self.given.scales {
            let cells = match header.get(scale.name.as_str()) {
                Some(&slot) => scale.conform(frame.values(slot)?.into_owned()),
                None => vec![scale.absent(); frame.rows()],
            };
            table.add_column(&entries, &cells, scale);
        }
        Ok(table)
    }
}
