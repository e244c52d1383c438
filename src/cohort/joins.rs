//! Whether the tables join the rows under audit.

use std::collections::HashSet;

use super::cases::Cohort;
use super::exports::Exports;
use crate::error::{Error, Result};
use crate::source::{Ledger, NoteKind};
use crate::values::text;

/// Refuses keys that do not join, and counts the rows of accounts that are not under audit.
pub fn check_joins(exports: &mut Exports, cohort: &Cohort, labelled_file: &str, ledger: &mut Ledger) -> Result<()> {
    let accounts = &exports.accounts;
    let mut audited = vec![false; accounts.len()];
    cohort.cases.iter().for_each(|case| audited[case.account as usize] = true);
    let (inside, outside): (Vec<u32>, Vec<u32>) =
        (0..accounts.len() as u32).partition(|&account| audited[account as usize]);
    let examples = |among: &mut dyn Iterator<Item = &u32>| {
        text::list(&among.take(3).map(|&a| accounts.label(a)).collect::<Vec<_>>(), 3)
    };
    let unpadded = |account: &u32| accounts.key(*account).trim_start_matches('0');
    for table in exports.tables.iter().filter(|table| table.len() > 0) {
        let has_rows = |account: &&u32| !table.records(**account).is_empty();
        let place = format!("{}, column `{}`", table.origin.name, table.link_names.0);
        let strays: HashSet<&str> = outside.iter().filter(has_rows).map(unpadded).collect();
        if let Some(account) = inside.iter().find(|account| !has_rows(account) && strays.contains(unpadded(account))) {
            let problem =
                format!("`{}` in {labelled_file} joins only if leading zeros are ignored", accounts.label(*account));
            return Err(Error::new(
                place,
                problem,
                "export both files again, keeping ids as text; a spreadsheet drops their zeros",
            ));
        }
        if !inside.iter().any(|account| has_rows(&account)) {
            let (ours, theirs) = (examples(&mut outside.iter().filter(has_rows)), examples(&mut inside.iter()));
            let problem = format!("no key joins {labelled_file}: these are like {ours}, and those like {theirs}");
            return Err(Error::new(
                place,
                problem,
                "name the column that holds the account's id, or link through another table with `via`",
            ));
        }
        let role = format!("table {}", table.name);
        let unused = outside.iter().map(|&account| table.records(account).len()).sum();
        for input in exports.ledger.inputs.iter_mut().filter(|input| input.role == role) {
            input.leave_out("its account has no outcome under audit", unused);
        }
    }
    let unseen = inside.iter().filter(|&&account| exports.tables.iter().all(|t| t.records(account).is_empty())).count();
    if unseen > 0 {
        let accounts = text::counted(unseen, "account");
        ledger.note(
            NoteKind::Assumed,
            format!("{accounts} in {labelled_file} had no row in any table; they are kept, with blank features."),
        );
    }
    Ok(())
}
