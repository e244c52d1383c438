//! Whose each row of each file is.

use indexmap::IndexSet;

use super::outcomes::OutcomesFile;
use crate::history::Table;
use crate::rewind::rewinder::Rewinder;
use crate::values::NONE;

/// In a log that several tables share, an entry of another table.
pub const FOREIGN: u32 = NONE - 1;

/// A file as one table reads it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum File {
    Table(usize),
    /// The table, and the position of the history among its own.
    History(usize, usize),
    Outcomes,
}

pub struct OwnedFile {
    pub file: File,
    /// For each row: an account, a set of them numbered after the last, [`NONE`] or [`FOREIGN`].
    pub owners: Vec<u32>,
    /// Where each account's rows begin, if the file keeps them together.
    pub runs: Vec<u32>,
}

pub struct Owners {
    pub accounts: u32,
    /// The sets of accounts that share a row, or have held one in turn.
    pub sets: IndexSet<Vec<u32>>,
    pub files: Vec<OwnedFile>,
}

impl Owners {
    pub fn new(rewinder: &Rewinder, outcomes: Option<&OutcomesFile>) -> Self {
        let mut all =
            Self { accounts: rewinder.exports.accounts.len() as u32, sets: IndexSet::new(), files: Vec::new() };
        for (number, files) in rewinder.tables.iter().enumerate() {
            let of_table = all.of_rows(files.past.table);
            let mut of_own_file = None;
            for (position, history) in files.histories.iter().enumerate() {
                let sharers = rewinder.sharers(history);
                let owner = |(entry, &row): (usize, &u32)| match row {
                    NONE if sharers.iter().any(|rows| rows[entry] != NONE) => FOREIGN,
                    NONE => NONE,
                    row => of_table[row as usize],
                };
                let owners: Vec<u32> = history.written.rows.iter().enumerate().map(owner).collect();
                match history.is_table() {
                    true => of_own_file = Some([&owners[..], &of_table[owners.len()..]].concat()),
                    false => all.add(File::History(number, position), owners),
                }
            }
            all.add(File::Table(number), of_own_file.unwrap_or(of_table));
        }
        outcomes.iter().for_each(|outcomes| all.add(File::Outcomes, outcomes.accounts()));
        all
    }

    fn of_rows(&mut self, table: &Table) -> Vec<u32> {
        let mut owners = vec![NONE; table.origin.rows()];
        for account in 0..self.accounts {
            for record in table.records(account) {
                let owner = &mut owners[table.row(record)];
                if *owner == NONE {
                    *owner = account;
                } else if !self.members(owner).contains(&account) {
                    let set = [self.members(owner), &[account]].concat();
                    *owner = self.accounts + self.sets.insert_full(set).0 as u32;
                }
            }
        }
        owners
    }

    fn add(&mut self, file: File, owners: Vec<u32>) {
        let (mut runs, mut is_seen) = (Vec::new(), vec![false; self.count()]);
        for (row, &owner) in owners.iter().enumerate() {
            if row == 0 || owner != owners[row - 1] {
                if is_seen.get_mut(owner as usize).is_some_and(|seen| std::mem::replace(seen, true)) {
                    runs.clear();
                    break;
                }
                runs.push(row as u32);
            }
        }
        self.files.push(OwnedFile { file, owners, runs });
    }

    /// How many accounts and sets there are.
    pub fn count(&self) -> usize {
        self.accounts as usize + self.sets.len()
    }

    /// The accounts that an owner stands for.
    pub fn members<'s>(&'s self, owner: &'s u32) -> &'s [u32] {
        match owner.checked_sub(self.accounts) {
            None => std::slice::from_ref(owner),
            Some(set) => self.sets.get_index(set as usize).map_or(&[], Vec::as_slice),
        }
    }

    pub fn position(&self, file: File) -> Option<usize> {
        self.files.iter().position(|own| own.file == file)
    }
}
