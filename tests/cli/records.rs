//! Records that were moved, deleted or edited after the cutoff, whose presence alone would tell who stayed.

use crate::support::{Folder, findings, ruling, table};

const DEALS: &str = "
    [tables.account]
    file = 'account.csv'
    id = 'Id'
    account = 'Id'
    [tables.deal]
    file = 'deal.csv'
    id = 'Id'
    account = 'Account'
    created = 'Created'
    [features]
    deals = { table = 'deal', agg = 'count' }";
const HISTORY: &str = "[[tables.deal.history]]\nfile = 'log.csv'\nid = 'Id'\nat = 'At'\nsince = 2020-01-01\n";

fn deals(today: &str, history: &str, log: &str) -> Folder {
    let (config, today) = (format!("{DEALS}\n{HISTORY}{history}"), format!("Id,Account,Created\n{today}"));
    Folder::with(&[("leakcheck.toml", &config), ("account.csv", "Id\nA\nB"), ("deal.csv", &today), ("log.csv", log)])
}

#[test]
fn a_record_counts_for_the_account_that_held_it_then() {
    let log = "Id,At,Field,Old,New\n1,2024-06-01,Account,A,B";
    let folder = deals("1,B,2024-01-01\n2,B,2024-01-01", "field = 'Field'\nold = 'Old'\nnew = 'New'", log);
    assert_eq!([folder.build("--at 2024-03-01"), folder.build("--at 2024-07-01")], ["A,1 B,1", "A,0 B,2"]);
}

#[test]
fn a_deleted_record_is_brought_back_from_its_snapshots() {
    let log = "Id,At,Account,Created\n1,2024-02-01,A,2024-01-01\n2,2024-02-01,B,2024-01-01\n2,2024-06-01,B,2024-01-01";
    let folder = deals("2,B,2024-01-01", "snapshots = true", log);
    assert_eq!([folder.build("--at 2024-03-01"), folder.build("--at 2024-07-01")], ["A,1 B,1", "A,0 B,1"]);
}

#[test]
fn append_only_is_not_believed_of_rows_that_were_modified() {
    let config =
        "[tables.account]\nfile = 'a.csv'\nid = 'Id'\naccount = 'Id'\ncreated = 'Created'\nmodified = 'Modified'
        append_only = true\n[features]\ntier = { table = 'account', column = 'Tier' }";
    let folder =
        Folder::with(&[("leakcheck.toml", config), ("a.csv", "Id,Created,Modified,Tier\nA,2024-01-01,2024-06-01,new")]);
    assert_eq!([folder.build("--at 2024-03-01"), folder.build("--at 2024-07-01")], ["A", "A,new"]);
}

#[test]
fn rows_purged_for_the_churners_of_one_edition_are_noticed() {
    let outcomes = "[outcomes]\nfile = 'o.csv'\naccount = 'Id'\ncutoff = 'Cutoff'\nchurned = 'C'";
    let folder = Folder::with(&[("leakcheck.toml", &format!("{DEALS}\n{outcomes}"))]);
    let (churned, year) = (|i: usize| i % 10 < 3, |i: usize| 2023 + i / 1000);
    folder.write("account.csv", table("Id", 2000, |i| format!("A{i}")));
    folder.write("o.csv", table("Id,Cutoff,C", 2000, |i| format!("A{i},{}-03-01,{}", year(i), churned(i))));
    let has_deal = |i: usize| if year(i) == 2024 { !churned(i) } else { i % 7 < 4 };
    let deal = |i| if has_deal(i) { format!("{i},A{i},2022-01-01") } else { String::new() };
    let report = folder.write("deal.csv", table("Id,Account,Created", 2000, deal)).report("audit");
    assert!(!findings(&report, "purged-rows").is_empty() && ruling(&report, "deals") == "suspect investigate");
}
