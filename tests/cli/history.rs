//! Histories as CRMs and warehouses really write them, faults and all.

use crate::support::{Folder, logged};

const CONFIG: &str = "leakcheck.toml";

fn versions(today: &str, header: &str, rows: &str) -> Folder {
    let folder = logged(today, "");
    let until = if header.contains("Until") { "until = 'Until'" } else { "" };
    folder.replace(CONFIG, "field = 'Field'\nold = 'Old'\nnew = 'New'\nsince = 2020-01-01", until);
    folder.write("log.csv", format!("{header}\n{rows}\n"));
    folder
}

#[test]
fn changes_in_one_second_are_chained_in_any_row_order() {
    let mut rows = ["d,b", "c,a", "z,d", "b,c"].map(|change| format!("A,2024-02-01T10:00:00Z,Tier,{change}"));
    for _ in 0..4 {
        rows.rotate_left(1);
        let folder = logged("A,a", &rows.join("\n"));
        assert_eq!([folder.build("--at 2024-01-01"), folder.build("--at 2024-03-01")], ["A,z", "A,a"]);
    }
}

#[test]
fn a_chain_that_comes_full_circle_ends_where_it_began() {
    let folder = logged("A,c", "A,2024-02-01,Tier,b,a\nA,2024-02-01,Tier,a,b\nA,2024-05-01,Tier,a,c");
    assert_eq!([folder.build("--at 2024-01-01"), folder.build("--at 2024-03-01")], ["A,a", "A,a"]);
}

#[test]
fn other_ties_go_by_until_then_id_then_value_and_are_counted() {
    let folder = versions("A,a", "Id,At,Until,Tier", "A,2024-02-01,,a\nA,2024-02-01,2024-09-01,z");
    assert_eq!(folder.build("--at 2024-03-01"), "A,a");
    let folder = versions("A,a", "Id,Of,At,Tier", "10,A,2024-02-01,a\n9,A,2024-02-01,z");
    assert_eq!(folder.replace(CONFIG, "id = 'Id'\nat", "id = 'Of'\nat").build("--at 2024-03-01"), "A,a");
    let folder = versions("A,z", "Id,At,Tier", "A,2024-02-01,z\nA,2024-02-01,a");
    assert_eq!(folder.run("build -o - --at 2024-03-01").says(&["1 tie"]).stdout, "Id,tier\nA,z\n");
}

#[test]
fn a_change_to_one_field_leaves_the_others_alone() {
    let folder = logged("", "A,2024-02-01,Tier,a,b\nA,2024-02-01,Size,1,2\nA,2024-04-01,Size,2,3");
    folder
        .write("account.csv", "Id,Tier,Size\nA,b,3\n")
        .append(CONFIG, "size = { table = 'account', column = 'Size' }");
    assert_eq!([folder.build("--at 2024-03-01"), folder.build("--at 2024-05-01")], ["A,b,2", "A,b,3"]);
}

#[test]
fn a_column_added_to_snapshots_later_is_not_filled_backwards() {
    assert_eq!(versions("A,gold", "Id,At,Tier", "A,2024-01-01,\nA,2024-06-01,gold").build("--at 2024-03-01"), "A,");
}

#[test]
fn broken_intervals_are_reported() {
    let folder = versions(
        "A,b\nB,b",
        "Id,At,Until,Tier",
        "A,2024-01-01,2023-12-31,b\nB,2024-01-01,9999-12-31,a\nB,2024-02-01,9999-12-31,b",
    );
    let run = folder.run("build -o - --at 2024-03-01").says(&["1 reversed interval", "more than one version"]);
    assert_eq!(run.stdout, "Id,tier\nA,b\nB,b\n");
}

#[test]
fn a_live_record_with_no_version_at_the_cutoff_is_unknown() {
    let folder = versions("A,b", "Id,At,Until,Tier", "A,2024-01-01,2024-02-01,a");
    assert_eq!([folder.build("--at 2024-01-15"), folder.build("--at 2024-03-01")], ["A,a", "A"]);
}

#[test]
fn a_version_table_is_refused_as_current_state_and_can_serve_as_both() {
    let folder =
        versions("", "Id,At,Until,Tier", "A,2024-01-01,2024-02-01,a\nA,2024-02-01,,b\nB,2024-01-01,2024-02-01,a");
    folder.write("account.csv", folder.read("log.csv")).run("build -o - --at 2024-03-01").refuses(&[
        "account.csv, line 3",
        "also on line 2",
        "versions",
    ]);
    folder.replace(CONFIG, "account.csv", "log.csv");
    assert_eq!([folder.build("--at 2024-01-15"), folder.build("--at 2024-03-01")], ["A,a B,a", "A,b B,"]);
}

#[test]
fn history_for_records_that_are_gone_is_counted() {
    let folder = logged("A,b\nC,c", "A,2024-02-01,Tier,a,b\nGone,2024-02-01,Tier,a,b\nA,2024-02-01,locked,,");
    let run = folder.run("build -o - --at 2024-01-01").says(&["1, its record is not in the table", "locked"]);
    assert_eq!(run.stdout, "Id,tier\nA,a\nC,c\n");
}

#[test]
fn a_missing_change_is_a_gap_in_which_the_value_is_unknown() {
    for (today, log) in [("A,d", "A,2024-02-01,Tier,a,b\nA,2024-04-01,Tier,c,d"), ("A,c", "A,2024-02-01,Tier,a,b")] {
        logged(today, log)
            .run("build -o - --at 2024-03-01")
            .says(&["has gaps in Tier (1)", "Left out, as no history shows"]);
    }
}

#[test]
fn values_compare_by_type_and_not_as_text() {
    for (today, new) in [
        ("16147805824397", "1.6147805824397E13"),
        ("14500", "14500.0"),
        ("2025-05-02", "2025-05-02T00:00:00.000Z"),
        ("true", "1"),
    ] {
        let run = logged(&format!("A,{today}"), &format!("A,2024-02-01,Tier,,{new}")).run("build -o - --at 2024-03-01");
        assert!(run.stdout == format!("Id,tier\nA,{today}\n") && !run.stderr.contains("gaps"), "{}", run.stderr);
    }
}

#[test]
fn a_log_without_values_dates_writes_and_rebuilds_no_blanks() {
    let folder = logged("A,long text", "A,2024-02-01,Tier,,");
    folder.append(CONFIG, "edits = { table = 'account', column = 'Tier', agg = 'changes' }");
    assert_eq!([folder.build("--at 2024-01-01"), folder.build("--at 2024-03-01")], ["A,0", "A,long text,1"]);
    folder.replace(CONFIG, "old = 'Old'\nnew = 'New'", "");
    assert_eq!([folder.build("--at 2024-01-01"), folder.build("--at 2024-03-01")], ["A,0", "A,long text,1"]);
}

#[test]
fn a_lookup_that_is_logged_twice_counts_once_under_either_name() {
    let log = "A,2024-02-01,Owner,Territory 1,Territory 2\nA,2024-02-01,Owner,005Ab00000Us1aa,005Ab00000Us2bb";
    for (column, today, before) in
        [("OwnerId", "005Ab00000Us2bbIAB", "005Ab00000Us1aa"), ("Account Owner", "Territory 2", "Territory 1")]
    {
        let folder = logged("", log);
        folder.write("account.csv", format!("Id,{column}\nA,{today}\n")).replace(
            CONFIG,
            "'Tier'",
            &format!("'{column}'"),
        );
        folder.append(CONFIG, &format!("edits = {{ table = 'account', column = '{column}', agg = 'changes' }}"));
        assert_eq!(
            [folder.build("--at 2024-01-01"), folder.build("--at 2024-03-01")],
            [format!("A,{before},0"), format!("A,{today},1")]
        );
    }
}

#[test]
fn labels_and_typed_value_columns_reach_their_field() {
    let folder = logged("", "");
    folder.write("account.csv", "Id,StageName,Amount,Grade__c\nA,Won,20,B\n");
    folder.write("log.csv", "Id,At,Field,OldText,NewText,OldNumber,NewNumber\nA,2024-02-01,Stage,Open,Won,,\nA,2024-02-01,Amount,,,10,20\nA,2024-02-01,Rating,A,B,,\n");
    folder.replace(
        CONFIG,
        "old = 'Old'\nnew = 'New'",
        "old = ['OldText', 'OldNumber']\nnew = ['NewText', 'NewNumber']\nrename = { Rating = 'Grade__c' }",
    );
    folder.replace(CONFIG, "[features]\ntier = { table = 'account', column = 'Tier' }", "");
    assert_eq!(folder.build("--at 2024-01-01"), "A,1,Open,10,A");
}

#[test]
fn a_deleted_record_counts_until_its_last_edit() {
    let config = "[tables.t]\nfile = 't.csv'\naccount = 'A'\ncreated = 'Made'\nmodified = 'Edited'\ndeleted = 'IsDeleted'\n[features]\nn = { table = 't', agg = 'count' }";
    let rows = "A,Made,Edited,IsDeleted\nx,2024-01-01,2024-04-01,true\nx,2024-01-02,2024-04-01,false\n000000000000000AAA,2024-01-02,2024-04-01,0";
    let folder = Folder::with(&[(CONFIG, config), ("t.csv", rows)]);
    assert_eq!([folder.build("--at 2024-03-01"), folder.build("--at 2024-05-01")], ["x,2", "x,1"]);
}

#[test]
fn a_record_shared_by_accounts_counts_once_for_each_and_a_many_sided_link_is_refused() {
    let config = "[tables.deal]\nfile = 'deal.csv'\naccount = { column = 'Companies', split = ';' }\ncreated = 'At'\n[features]\nn = { table = 'deal', agg = 'count' }";
    let folder = Folder::with(&[
        (CONFIG, config),
        ("deal.csv", "Deal,Companies,At\n1,x;y;x,2024-01-01\n2,y,2024-01-01"),
        ("link.csv", "Deal,Company\n1,x\n1,y\n2,y"),
    ]);
    assert_eq!(folder.build("--at 2024-03-01"), "x,1 y,2");
    folder
        .replace(CONFIG, "'Companies', split = ';'", "'Deal', via = 'link.Deal'")
        .append(CONFIG, "[tables.link]\nfile = 'link.csv'\naccount = 'Company'");
    folder.run("build -o - --at 2024-03-01").refuses(&["link.csv, line 3", "more than one account"]);
}
