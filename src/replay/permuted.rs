//! The run that shows which columns come from the copy: with ids permuted, they follow their accounts.

use std::collections::HashMap;

use rand::seq::SliceRandom;

use super::copies::Variant;
use super::findings::Doubt;
use super::session::Replay;
use super::table::GivenColumn;
use crate::cohort::Case;
use crate::error::{Error, ErrorKind, Result};
use crate::stats::seeded;
use crate::values::{Cell, Instant, rows_where};

impl Replay<'_> {
    pub(super) fn follow_accounts(&mut self) -> Result<()> {
        let mut order = Vec::from_iter(0..self.schedule.accounts());
        order.shuffle(&mut seeded(0));
        let mut ids = vec![0; order.len()];
        order.iter().zip(order.iter().cycle().skip(1)).for_each(|(&account, &next)| ids[account as usize] = next);
        let variant =
            Variant { permutation: Some(ids), ..Variant::new("the exports with the account ids permuted", Vec::new()) };
        let (output, table) = (self.run_one(variant)?, self.table);
        let present = rows_where(table.cases.len(), |row| output.has_row[row]);
        self.found.hindsight.are_unstable = present.len() < table.cases.len();
        let mut follow = Vec::new();
        for (index, (column, cells)) in table.columns.iter().zip(&output.columns).enumerate() {
            let strays = column.moved_among(&present, cells);
            let follows = !present.is_empty() && table.are_few(column, &strays, &present);
            self.is_noisy[index] = !strays.is_empty();
            self.found.columns[index].doubt = (!follows).then_some(Doubt::DoesNotFollow);
            follow.extend(tells_accounts_apart(column, &table.cases).then_some(follows));
        }
        if !follow.is_empty() && !follow.contains(&true) {
            let problem = "the pipeline is not reading the copy of the exports: no column followed its account when the ids were permuted";
            let fix = match self.runner.workspace() {
                Some(_) => {
                    "have it read the exports by relative paths, and not by absolute ones, from a database or from a cache"
                }
                None => "have it read the tables that it is passed, and give every table that it needs in `tables`",
            };
            return Err(Error::new("replay", problem, fix).of_kind(ErrorKind::Pipeline));
        }
        Ok(())
    }
}

/// Whether two rows at one cutoff ever differ in it. One that fails this follows its account whatever it reads.
fn tells_accounts_apart(column: &GivenColumn, cases: &[Case]) -> bool {
    let mut first: HashMap<Instant, Cell> = HashMap::new();
    let differs =
        cases.iter().zip(&column.values.cells).any(|(case, cell)| first.entry(case.cutoff).or_insert(*cell) != cell);
    differs || (first.len() * 2 > cases.len() && column.values.varies())
}
