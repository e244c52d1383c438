//! The counts that an organiser can check against what they know, before believing any verdict.

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use crate::cohort::{Dataset, missed_snapshots};
use crate::config::Config;
use crate::history::Table;

/// Whether the exports were read as they were meant.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Sanity {
    /// Who stayed and who left, for each edition or run of cutoffs.
    pub editions: Vec<EditionCounts>,
    /// How far each table joins the accounts.
    pub tables: Vec<MatchRate>,
    /// How many names found no single account, or may be another account's.
    pub doubtful_names: usize,
    /// Each cutoff that a snapshot missed by hours, and what to do.
    pub missed_snapshots: Vec<String>,
}

/// The outcomes of one edition.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct EditionCounts {
    /// Its id, or its cutoffs.
    pub name: String,
    /// Its rows under audit.
    pub exhibitors: usize,
    /// Those that stayed.
    pub renewed: usize,
    /// Those that churned.
    pub lost: usize,
}

/// How many of a table's rows found an account.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct MatchRate {
    /// The table's name.
    pub name: String,
    /// Its records.
    pub rows: usize,
    /// Those with an account, which must be in the table of accounts if there is one.
    pub matched: usize,
}

impl Sanity {
    pub(crate) fn of(config: &Config, Dataset { exports, cohort, .. }: &Dataset) -> Self {
        let mut lost = vec![0; cohort.periods.len()];
        for (&period, &churned) in cohort.period_of.iter().zip(&cohort.churned) {
            lost[period as usize] += usize::from(churned);
        }
        let editions = cohort.periods.iter().zip(lost).map(|(period, lost)| EditionCounts {
            name: period.name.clone(),
            exhibitors: period.rows,
            renewed: period.rows - lost,
            lost,
        });
        let register = exports.tables.iter().find(|table| table.own_rows);
        let match_rate = |table: &Table| {
            let is_known = |account: &u32| register.is_none_or(|register| !register.records(*account).is_empty());
            let known = (0..exports.accounts.len() as u32).filter(is_known).flat_map(|account| table.records(account));
            let (rows, matched) = (distinct_rows(table, 0..table.rows.len()), distinct_rows(table, known));
            MatchRate { name: table.name.clone(), rows, matched }
        };
        Self {
            editions: editions.collect(),
            tables: exports.tables.par_iter().map(match_rate).collect(),
            doubtful_names: exports.doubtful_names(config).len(),
            missed_snapshots: missed_snapshots(exports, cohort),
        }
    }
}

/// A row that accounts share is a record of each.
fn distinct_rows(table: &Table, records: impl Iterator<Item = usize>) -> usize {
    let mut seen = vec![false; table.origin.rows()];
    records.filter(|&record| !std::mem::replace(&mut seen[table.row(record)], true)).count()
}
