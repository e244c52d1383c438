//! Settles a mistyped name by a second source: the account that won a deal for the edition, and has no stand at it.

use std::collections::HashSet;

use super::exhibiting::is_won;
use super::words;
use crate::cohort::{Doubt, Exports, Unmatched, uncontested};
use crate::history::{Field, Table};
use crate::values::{Cell, Kind, names};

/// The column that says which of a table's deals were won, and its values that do.
fn won_cells(table: &Table) -> Option<(&Field, Vec<Cell>)> {
    let named = |word: &&str| table.fields.iter().find(|field| names::fold(&field.name) == *word);
    let columns = words::STAGE.iter().chain(words::WON_FLAG).filter_map(named);
    let with_cells = columns.map(|field| match &field.kind {
        Kind::Text(levels) => {
            let won = (0..).zip(levels.labels.iter()).filter(|(_, label)| is_won(&names::words(label)));
            (field, won.map(|(code, _)| Cell::new(f64::from(code))).collect())
        }
        Kind::Boolean if words::WON_FLAG.contains(&names::fold(&field.name).as_str()) => (field, vec![Cell::new(1.0)]),
        _ => (field, Vec::new()),
    });
    with_cells.into_iter().find(|(_, cells)| !cells.is_empty())
}

/// Each account and edition with a won deal.
fn won_deals(exports: &Exports) -> HashSet<(u32, u32)> {
    let mut deals = HashSet::new();
    for (table, (stage, won)) in exports.tables.iter().filter_map(|table| Some((table, won_cells(table)?))) {
        for account in 0..exports.accounts.len() as u32 {
            let records =
                table.records(account).filter(|&deal| table.is_alive(deal) && won.contains(&stage.today[deal]));
            deals.extend(records.map(|deal| (account, table.edition(deal))));
        }
    }
    deals.retain(|&(_, edition)| exports.calendar.get(edition).is_some());
    deals
}

/// For each name, the only account a typo away that lacks a row for a won deal, if it does in all the name's editions.
pub fn settle(exports: &Exports, names: &[Unmatched]) -> Vec<Option<u32>> {
    let deals = won_deals(exports);
    let choose = |name: &Unmatched| {
        let table = exports.table(&name.table).filter(|_| name.doubt == Doubt::NoAccount)?;
        let lacks_row =
            |account: u32, edition: &u32| deals.contains(&(account, *edition)) && !table.has_row(account, *edition);
        let accounts = name.typos().map(|candidate| candidate.account);
        let lacking: Vec<u32> =
            accounts.filter(|&account| name.editions.iter().any(|e| lacks_row(account, e))).collect();
        match lacking[..] {
            [only] if name.editions.iter().all(|edition| lacks_row(only, edition)) => Some(only),
            _ => None,
        }
    };
    uncontested(names, names.iter().map(choose).collect())
}
