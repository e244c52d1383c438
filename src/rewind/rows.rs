//! Which target each row of a table follows, and whether it stays.

use super::columns::TableFiles;
use super::past::Presence;
use super::plan::{Plan, Target, Unknowns};
use crate::cancel::checkpoint;
use crate::error::Result;
use crate::stats::scramble;
use crate::values::NONE;

/// A row that is not left alone.
#[derive(Clone, Copy)]
pub struct RowState<'a> {
    pub target: &'a Target,
    /// One of its records. They all have the same values.
    pub record: u32,
    pub presence: Presence,
    /// The record's account held the row at the instant.
    was_held: bool,
    /// It is in the copy, though perhaps flagged as deleted.
    pub stays: bool,
    /// Its history goes with it.
    pub vanishes: bool,
}

pub struct RowStates<'a> {
    by_row: Vec<Option<RowState<'a>>>,
    /// The rows that stay, in the order of their records, which is the order of every field.
    staying: Vec<u32>,
}

impl<'a> RowStates<'a> {
    pub fn new(files: &TableFiles, plan: &'a Plan) -> Result<Self> {
        let (past, table) = (files.past, files.past.table);
        let mut by_row = earliest_targets(files, plan);
        checkpoint()?;
        for record in 0..table.rows.len() {
            if let Some(state) = &mut by_row[table.row(record)] {
                (state.was_held, state.presence) =
                    past.presence(record, &state.target.case).max((state.was_held, state.presence));
            }
        }
        for (row, state) in by_row.iter_mut().enumerate() {
            state.iter_mut().for_each(|state| state.settle(files, row, plan.unknowns));
        }
        let is_staying = |&(record, &row): &(usize, &u32)| {
            by_row[row as usize].is_some_and(|state| state.stays && state.record as usize == record)
        };
        let staying = table.rows.iter().enumerate().filter(is_staying).map(|(_, &row)| row).collect();
        Ok(Self { by_row, staying })
    }

    /// `None` for a row that is left alone, and for [`NONE`].
    pub fn get(&self, row: u32) -> Option<&RowState<'a>> {
        self.by_row.get(row as usize)?.as_ref()
    }

    pub fn all(&self) -> impl Iterator<Item = (usize, &RowState<'a>)> {
        self.by_row.iter().enumerate().filter_map(|(row, state)| Some((row, state.as_ref()?)))
    }

    pub fn staying(&self) -> impl Iterator<Item = (usize, &RowState<'a>)> {
        self.staying.iter().filter_map(|&row| Some((row as usize, self.get(row)?)))
    }
}

/// An account that a row had left by its instant has no say in it.
fn earliest_targets<'a>(files: &TableFiles, plan: &'a Plan) -> Vec<Option<RowState<'a>>> {
    let (past, table) = (files.past, files.past.table);
    let accounts = past.exports.accounts.len() as u32;
    let mut by_row: Vec<Option<RowState>> = vec![None; table.origin.rows()];
    let mut follow = |record: usize, target: &'a Target| {
        let state = &mut by_row[table.row(record)];
        if state.is_none_or(|state| target.case.cutoff < state.target.case.cutoff) {
            let (record, presence) = (record as u32, Presence::NotYet);
            *state = Some(RowState { target, record, presence, was_held: false, stays: true, vanishes: false });
        }
    };
    let mut is_claimed = vec![false; table.origin.rows()];
    for account in 0..=accounts {
        let target = plan.target(if account == accounts { NONE } else { account });
        for record in table
            .records(account)
            .filter(|&record| !target.is_some_and(|target| past.had_moved_away(record, &target.case)))
        {
            is_claimed[table.row(record)] = true;
            target.into_iter().for_each(|target| follow(record, target));
        }
    }
    if let Some(target) = &plan.unlinked {
        (0..table.rows.len())
            .filter(|&record| !is_claimed[table.row(record)])
            .for_each(|record| follow(record, target));
    }
    by_row
}

impl RowState<'_> {
    fn settle(&mut self, files: &TableFiles, row: usize, unknowns: Unknowns) {
        let (source, is_stored) = (files.rows_source, row < files.past.table.origin.stored_rows());
        let is_drawn = |seed: u64| scramble(scramble(seed ^ source.table as u64) ^ row as u64) & 1 == 1;
        self.vanishes = match (self.presence, unknowns) {
            (Presence::NotYet, _) => self.target.rewinds(source),
            (Presence::Unsure, Unknowns::Shuffle(seed)) => self.target.treats_unknowns_of(source) && is_drawn(seed),
            _ => false,
        };
        let can_show_deletion = is_stored && (files.past.written.deleted.is_some() || files.is_own_history());
        self.stays = match self.presence {
            _ if self.vanishes => false,
            _ if !self.target.rewinds(source) => is_stored,
            Presence::Deleted => can_show_deletion,
            _ => true,
        };
    }
}
