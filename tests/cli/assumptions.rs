//! Each default is an assumption, and is given up when the exports contradict it.

use crate::support::{Folder, item, logged, ruling, table};

const CONFIG: &str = "leakcheck.toml";

/// `Id,Modified,Tier` rows, with a log.
fn stamped(today: &str, log: &str) -> Folder {
    let folder = logged("", log);
    folder.write("account.csv", format!("Id,Modified,Tier\n{today}\n"));
    folder.replace(CONFIG, "account = 'Id'", "account = 'Id'\nmodified = 'Modified'");
    folder
}

/// A table `t` of account `A`'s rows, and its count as the feature `n`.
fn counted(settings: &str, rows: &str) -> Folder {
    let config = format!(
        "[features]\nn = {{ table = 't', agg = 'count' }}\n[tables.t]\nfile = 't.csv'\naccount = 'A'\n{settings}"
    );
    Folder::with(&[(CONFIG, &config), ("t.csv", rows)])
}

#[test]
fn a_log_vouches_only_up_to_its_own_end() {
    let folder = stamped("A,2022-01-01,b\nB,2024-06-01,lost", "A,2022-01-01,Tier,a,b");
    assert_eq!(folder.build("--at 2024-03-01"), "A B");
    assert_eq!(folder.build("--at 2024-07-01"), "A,b B,lost");
    assert_eq!(folder.replace(CONFIG, "since", "through = 2024-06-30\nsince").build("--at 2024-03-01"), "A,b B,lost");
}

#[test]
fn a_log_whose_values_do_not_reach_todays_vouches_for_no_record() {
    let log = "A,2022-01-01,Tier,a,b\nA,2024-09-01,Other,x,y";
    assert_eq!(stamped("A,2024-09-01,b\nB,2024-06-01,c", log).build("--at 2024-03-01"), "A,b B,c");
    let folder = stamped("A,2024-09-01,lost\nB,2024-06-01,c", log);
    assert_eq!(folder.build("--at 2024-03-01"), "A B");
}

#[test]
fn a_column_that_changes_between_snapshots_with_no_edit_is_not_covered_by_modified() {
    let built = |later: &str| {
        let folder = stamped(&format!("A,2023-01-01,{later}\nB,2023-01-01,x"), "");
        folder.replace(CONFIG, "field = 'Field'\nold = 'Old'\nnew = 'New'\nsince = 2020-01-01", "snapshots = true");
        folder.write("log.csv", "Id,At,Tier\nA,2024-02-01,a\n").build("--at 2024-03-01")
    };
    assert_eq!([built("a"), built("b")], ["A,a B,x", "A B"]);
}

#[test]
fn a_snapshot_is_no_older_than_its_newest_stamp() {
    let folder = stamped("A,2024-06-01,lost", "");
    folder.run("snapshot --at 2024-02-01").refuses(&["account.csv, line 2", "after --at"]);
    folder.replace(CONFIG, "field = 'Field'\nold = 'Old'\nnew = 'New'\nsince = 2020-01-01", "snapshots = true");
    folder.write("log.csv", "Id,At,Modified,Tier\nA,2024-02-01,2024-06-01,lost\n");
    assert_eq!(folder.run("build -o - --at 2024-03-01").says(&["after its own date"]).stdout, "Id\nA\n");
}

#[test]
fn a_deletion_is_dated_by_its_own_time_or_its_sync_and_not_by_a_stamp_that_it_left_alone() {
    let at = |folder: Folder| ["2024-03-01", "2024-07-01"].map(|day| folder.build(&format!("--at {day}")));
    let settings = |flag: &str| format!("created = 'Made'\nmodified = 'Edited'\ndeleted = '{flag}'");
    let by_time = "A,Made,Edited,Gone\nx,2024-01-01,2024-01-05,2024-05-01\nx,2024-01-01,2024-01-05,\nx,2024-01-01,2024-01-05,9999-12-31";
    assert_eq!(at(counted(&settings("Gone"), by_time)), ["x,3", "x,2"]);
    let synced = "A,Made,Edited,_fivetran_deleted,_fivetran_synced\nx,2024-01-01,2024-01-05,true,2024-05-01";
    assert_eq!(at(counted(&settings("_fivetran_deleted"), synced)), ["x,1", "x,0"]);
    assert_eq!(at(counted(&settings("Gone"), "A,Made,Edited,Gone\nx,2024-01-01,2024-01-01,true")), ["x,1", "x,1"]);
    counted(&settings("Gone"), "A,Made,Edited,Gone\nx,2024-01-01,2024-01-05,archived")
        .run("build -o - --at 2024-03-01")
        .refuses(&["`archived`", "flags or times"]);
}

const VERSIONS: &str = "id = 'Id'\n[[tables.t.history]]\nfile = 't.csv'\nid = 'Id'\nat = 'From'\nuntil = 'To'";

#[test]
fn a_version_table_shows_that_a_record_is_new_only_once_it_is_seen_to_run() {
    let first_run = "Id,A,From,To\n1,x,2023-01-01,\n2,x,2024-06-01,";
    assert_eq!(counted(VERSIONS, first_run).build("--at 2024-03-01"), "x");
    let running = "Id,A,From,To\n1,x,2023-01-01,2023-05-01\n1,x,2023-05-01,\n2,x,2024-06-01,";
    assert_eq!(counted(VERSIONS, running).build("--at 2024-03-01"), "x,1");
}

#[test]
fn a_dbt_deletion_row_ends_its_record_until_it_is_restored() {
    let rows = "Id,A,From,To,dbt_is_deleted
        1,x,2023-01-01,2023-05-01,False\n1,x,2023-05-01,2023-09-01,True\n1,x,2023-09-01,,False
        2,x,2023-01-01,2024-01-01,False\n2,x,2024-01-01,,True";
    let folder = counted(VERSIONS, rows);
    let counts =
        ["2023-02-01", "2023-06-01", "2023-10-01", "2024-02-01"].map(|day| folder.build(&format!("--at {day}")));
    assert_eq!(counts, ["x,2", "x,1", "x,2", "x,1"]);
}

#[test]
fn a_link_through_another_table_follows_that_tables_history() {
    let config = "[features]
        n = { table = 'mail', agg = 'count' }
        firm = { table = 'contact', column = 'Account' }
        [tables.mail]\nfile = 'mail.csv'\naccount = { column = 'To', via = 'contact.Email' }\ncreated = 'At'
        [tables.contact]\nfile = 'contact.csv'\nid = 'Id'\naccount = 'Account'\ncreated = 'Made'
        [[tables.contact.history]]\nfile = 'log.csv'\nid = 'Id'\nat = 'At'\nfield = 'F'\nold = 'O'\nnew = 'N'\nsince = 2020-01-01";
    let folder = Folder::with(&[
        (CONFIG, config),
        ("mail.csv", "To,At\np,2024-01-01\nq,2024-01-01\nq,2024-01-02"),
        ("contact.csv", "Id,Account,Email,Made\n1,B,p,2021-01-01\n2,A,,2021-01-02"),
        ("log.csv", "Id,At,F,O,N\n1,2024-06-01,Account,A,B\n2,2024-06-01,Email,q,"),
    ]);
    assert_eq!([folder.build("--at 2024-03-01"), folder.build("--at 2024-07-01")], ["A,3,A B,0,", "A,2,A B,1,B"]);
}

#[test]
fn an_edit_after_the_cutoff_counts_however_soon_it_follows_the_creation() {
    let folder = counted(
        "created = 'Made'\nmodified = 'Edited'\nappend_only = true",
        "A,Made,Edited,V\nx,2024-03-01 16:00,2024-03-02 10:00,lost",
    );
    folder.replace(CONFIG, "agg = 'count'", "column = 'V'");
    assert_eq!([folder.build("--at 2024-03-01"), folder.build("--at 2024-03-02")], ["x", "x,lost"]);
}

#[test]
fn a_table_may_keep_its_times_in_another_zone() {
    let folder = counted("created = 'At'", "A,At\nx,2024-03-01 17:00:00\nx,2024-03-01");
    folder.edit(CONFIG, |config| format!("timezone = 'Asia/Singapore'\n{config}"));
    assert_eq!(folder.build("--at 2024-03-01"), "x,2");
    assert_eq!(folder.append(CONFIG, "timezone = 'UTC'").build("--at 2024-03-01"), "x,1");
}

#[test]
fn an_explicit_midnight_in_a_cutoff_is_that_instant() {
    let folder = counted("created = 'At'", "A,At\nx,2024-03-01 09:00:00");
    folder.append(CONFIG, "[outcomes]\nfile = 'o.csv'\naccount = 'A'\ncutoff = 'K'\nchurned = 'C'");
    let built = |cutoff: &str| folder.write("o.csv", format!("A,K,C\nx,{cutoff},1\n")).build("");
    assert_eq!([built("2024-03-01"), built("2024-03-01 00:00:00")], ["x,2024-03-01,1,1", "x,2024-03-01 00:00:00,1,0"]);
}

#[test]
fn a_mistyped_year_settles_no_outcome() {
    let orders = |last: &str| table("A,At", 200, |i| format!("a{i},2024-0{}-15", 1 + i % 3)) + &format!("a1,{last}\n");
    for typo in ["2204-03-15", "2025-03-15"] {
        let folder = counted("created = 'At'", &orders(typo));
        folder.append(CONFIG, "[outcomes]\nfrom = 't'\ncutoff = 2024-03-01\nhorizon_days = 90");
        folder.run("build -o -").refuses(&["not settled"]);
    }
}

#[test]
fn a_few_unknown_rows_are_let_through_only_if_they_are_unrelated_to_the_outcome() {
    let audit = |is_edited: fn(usize) -> bool| {
        let line = |i| format!("{i},{},{}", if is_edited(i) { "2024-06-01" } else { "2023-01-01" }, i % 7);
        let config = "[outcomes]\nfile = 'o.csv'\naccount = 'Id'\ncutoff = 2024-03-01\nchurned = 'C'
            [tables.a]\nfile = 'a.csv'\nid = 'Id'\naccount = 'Id'\nmodified = 'Edited'\n[features]\nseats = { table = 'a', column = 'Seats' }";
        let folder = Folder::with(&[
            (CONFIG, config),
            ("a.csv", &table("Id,Edited,Seats", 5000, line)),
            ("o.csv", &table("Id,C", 5000, |i| format!("{i},{}", i % 200 == 0))),
        ]);
        (folder.report("audit"), folder.run("build -o -").stdout.contains("seats"))
    };
    let (unrelated, is_built) = audit(|i| i % 200 == 1);
    assert!(ruling(&unrelated, "seats") == "clean keep" && is_built);
    assert!(item(&unrelated, "seats")["assumes"][0].as_str().unwrap().contains("`modified` in a"));
    let (related, is_built) = audit(|i| i % 200 == 0);
    assert!(ruling(&related, "seats") == "unverifiable snapshot" && !is_built);
}
