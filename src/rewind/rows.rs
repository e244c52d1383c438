//! Which target each row of a table follows, and whether it stays.

use super::columns::TableFiles;
use super::past::Presence;
use super::plan::{Plan, Target};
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
    /// For each row, one more than its position in `states`, or 0 if it is left alone.
    places: Vec<u32>,
    /// In the order of their records, which is the order of every field.
    states: Vec<(u32, RowState<'a>)>,
}

impl<'a> RowStates<'a> {
    pub fn new(files: &TableFiles, plan: &'a Plan) -> Result<Self> {
        let (past, table) = (files.past, files.past.table);
        let mut rows = Self::with_earliest_targets(files, plan);
        checkpoint()?;
        for (record, &row) in table.rows.iter().enumerate() {
            if let Some(place) = rows.places[row as usize].checked_sub(1) {
                let state = &mut rows.states[place as usize].1;
                (state.was_held, state.presence) =
                    past.presence(record, &state.target.case).max((state.was_held, state.presence));
            }
        }
        rows.states.iter_mut().for_each(|(row, state)| state.settle(files, *row as usize, plan.seed));
        Ok(rows)
    }

    /// An account that a row had left by its instant has no say in it.
    fn with_earliest_targets(files: &TableFiles, plan: &'a Plan) -> Self {
        let (past, table) = (files.past, files.past.table);
        let accounts = past.exports.accounts.len() as u32;
        let mut rows = Self { places: vec![0; table.origin.rows()], states: Vec::new() };
        let mut is_claimed = vec![false; table.origin.rows()];
        for account in 0..=accounts {
            let target = plan.target(if account == accounts { NONE } else { account });
            let is_held = |&record: &usize| !target.is_some_and(|target| past.had_moved_away(record, &target.case));
            for record in
                table.records(account).take_while(|_| target.or(plan.unlinked.as_ref()).is_some()).filter(is_held)
            {
                is_claimed[table.row(record)] = true;
                target.into_iter().for_each(|target| rows.follow(table.row(record), record, target));
            }
        }
        if let Some(target) = &plan.unlinked {
            (0..table.rows.len())
                .filter(|&record| !is_claimed[table.row(record)])
                .for_each(|record| rows.follow(table.row(record), record, target));
        }
        rows
    }

    fn follow(&mut self, row: usize, record: usize, target: &'a Target) {
        let (record, presence) = (record as u32, Presence::NotYet);
        let state = RowState { target, record, presence, was_held: false, stays: true, vanishes: false };
        match self.places[row].checked_sub(1).map(|place| &mut self.states[place as usize].1) {
            Some(earlier) if earlier.target.case.cutoff <= target.case.cutoff => {}
            Some(later) => *later = state,
            None => {
                self.states.push((row as u32, state));
                self.places[row] = self.states.len() as u32;
            }
        }
    }

    /// `None` for a row that is left alone, and for [`NONE`].
    pub fn get(&self, row: u32) -> Option<&RowState<'a>> {
        Some(&self.states[self.places.get(row as usize)?.checked_sub(1)? as usize].1)
    }

    pub fn all(&self) -> impl Iterator<Item = (usize, &RowState<'a>)> {
        self.states.iter().map(|(row, state)| (*row as usize, state))
    }

    pub fn staying(&self) -> impl Iterator<Item = (usize, &RowState<'a>)> {
        self.all().filter(|(_, state)| state.stays)
    }
}

impl RowState<'_> {
    fn settle(&mut self, files: &TableFiles, row: usize, seed: u64) {
        let (source, is_stored) = (files.rows_source, row < files.past.table.origin.stored_rows());
        let is_drawn = || scramble(scramble(seed ^ source.table as u64) ^ row as u64) & 1 == 1;
        self.vanishes = match self.presence {
            Presence::NotYet => self.target.rewinds(source),
            Presence::Unsure => self.target.exchanges(source) && is_drawn(),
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
