//! The files and config that a user would hand over.

use chrono::{NaiveDate, NaiveDateTime, TimeDelta};

use super::damage::Record;
use super::world::{Fields, PLAN, PLANS, REGIONS, Time, World};
use crate::support::{Folder, table};

const FIELD_NAMES: [&str; 3] = ["Health", "Seats", "Plan"];

const CONFIG: &str = "\
[outcomes]
file = 'outcomes.csv'
account = 'AccountId'
cutoff = 'Cutoff'
churned = 'Churned'
[tables.orders]
file = 'orders.csv'
id = 'Id'
account = 'AccountId'
created = 'Created'
append_only = true
[tables.account]
file = 'account.csv'
id = 'Id'
account = 'Id'
created = 'Created'
modified = 'Modified'
";

const HISTORY: &str = "[[tables.account.history]]\nfile = 'history.csv'\nid = 'AccountId'\nat = 'At'\n";

#[derive(Clone, Copy, Debug)]
pub enum History {
    ChangeLog,
    VersionTable,
}

fn stamp(at: Time) -> NaiveDateTime {
    NaiveDateTime::from(NaiveDate::from_ymd_opt(2022, 1, 1).unwrap()) + TimeDelta::seconds(at)
}

/// The day that ends at this cutoff.
pub fn cutoff_date(cutoff: Time) -> String {
    stamp(cutoff - 1).date().to_string()
}

/// The `AccountId,Cutoff,Churned` cells of a row.
pub fn keys_and_label(world: &World, row: usize) -> String {
    let row = &world.rows[row];
    format!("A{},{},{}", row.account, cutoff_date(row.cutoff), u8::from(row.churned))
}

fn cell(fields: Fields, field: usize) -> String {
    if field == PLAN { PLANS[fields[PLAN] as usize].into() } else { fields[field].to_string() }
}

fn all_cells(fields: Fields) -> String {
    [0, 1, 2].map(|field| cell(fields, field)).join(",")
}

fn accounts(world: &World, records: &[Record]) -> String {
    table("Id,Created,Modified,Region,City,Health,Seats,Plan", records.len(), |id| {
        let account = &world.accounts[id];
        let (created, modified) = (stamp(account.created), stamp(records[id].modified));
        let (region, city) = (REGIONS[account.region], account.city);
        format!("A{id},{created},{modified},{region},town{city},{}", all_cells(account.latest().fields))
    })
}

fn orders(records: &[Record]) -> String {
    let mut text = String::from("Id,AccountId,Created,Amount\n");
    for (id, record) in records.iter().enumerate() {
        for (number, order) in record.orders.iter().enumerate() {
            text += &format!("O{id}-{number},A{id},{},{}\n", stamp(order.at), order.amount);
        }
    }
    text
}

fn change_log(records: &[Record]) -> String {
    let mut text = String::from("AccountId,At,Field,Old,New\n");
    for (id, record) in records.iter().enumerate() {
        for pair in record.versions.windows(2) {
            for (field, name) in FIELD_NAMES.iter().enumerate() {
                let (old, new) = (cell(pair[0].fields, field), cell(pair[1].fields, field));
                if old != new {
                    text += &format!("A{id},{},{name},{old},{new}\n", stamp(pair[1].at));
                }
            }
        }
    }
    text
}

fn version_table(records: &[Record]) -> String {
    let mut text = String::from("AccountId,At,Until,Health,Seats,Plan\n");
    for (id, record) in records.iter().enumerate() {
        for (number, version) in record.versions.iter().enumerate() {
            let until = record.versions.get(number + 1).map_or(String::new(), |next| stamp(next.at).to_string());
            text += &format!("A{id},{},{until},{}\n", stamp(version.at), all_cells(version.fields));
        }
    }
    text
}

pub fn write(folder: &Folder, world: &World, records: &[Record], history: Option<History>, features: &str) {
    let history_config = match history {
        None => String::new(),
        Some(History::ChangeLog) => {
            folder.write("history.csv", change_log(records));
            format!("{HISTORY}field = 'Field'\nold = 'Old'\nnew = 'New'\n")
        }
        Some(History::VersionTable) => {
            folder.write("history.csv", version_table(records));
            format!("{HISTORY}until = 'Until'\n")
        }
    };
    folder
        .write("leakcheck.toml", format!("{CONFIG}{history_config}{features}"))
        .write("account.csv", accounts(world, records))
        .write("orders.csv", orders(records))
        .write("outcomes.csv", table("AccountId,Cutoff,Churned", world.rows.len(), |row| keys_and_label(world, row)));
}
