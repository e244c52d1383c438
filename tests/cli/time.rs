//! Each rule of the time-aware join. Every one closes a way to a false pass.

use rand::RngExt;

use crate::support::{Folder, findings, logged, ruling, seeded, table};

const CONFIG: &str = "leakcheck.toml";

#[test]
fn a_write_is_known_only_strictly_before_the_cutoff() {
    let folder = logged(
        "A,new\nB,new\nC,new\nD,new",
        "A,2024-03-01T23:59:59.999Z,Tier,old,new
         B,2024-03-02T00:00:00Z,Tier,old,new
         C,2024-03-02T00:00:00.5Z,Tier,old,new
         D,2024-03-02T00:00:00Z,Tier,old,new",
    );
    assert_eq!(folder.build("--at 2024-03-01"), "A,new B,old C,old D,old");
    assert_eq!(folder.build("--at 2024-03-02T00:00:00.25Z"), "A,new B,new C,old D,new");
}

#[test]
fn a_write_with_only_a_date_happened_as_its_day_ended() {
    let folder = logged("A,new", "A,2024-03-01,Tier,old,new");
    assert_eq!(folder.build("--at 2024-03-01T23:59:00"), "A,old");
    assert_eq!(folder.build("--at 2024-03-01"), "A,new");
}

#[test]
fn days_end_in_the_configured_zone_however_times_are_spelled() {
    let folder = logged(
        "A,new\nB,new\nC,new\nD,new",
        "A,2024-06-01T22:59:00Z,Tier,old,new
         B,2024-06-01T23:01:00.000+0000,Tier,old,new
         C,2024-06-02T00:01:00+01:00,Tier,old,new
         D,2024-06-01 23:30:00,Tier,old,new",
    );
    folder.edit(CONFIG, |config| format!("timezone = 'Europe/London'\n{config}"));
    assert_eq!(folder.build("--at 2024-06-01"), "A,new B,old C,old D,new");
    folder.run("build -o - --at 2024-06-01").says(&["Europe/London"]);
}

#[test]
fn an_offset_moves_by_calendar_days() {
    let folder = logged("A,new\nB,new", "A,2024-04-19T22:30:00Z,Tier,old,new\nB,2024-04-19T23:30:00Z,Tier,old,new");
    folder.edit(CONFIG, |config| format!("timezone = 'Europe/London'\n{config}"));
    assert_eq!(folder.build("--at 2024-03-20 --offset 30"), "A,new B,old");
}

#[test]
fn a_date_field_never_shifts_with_the_zone() {
    for zone in ["America/Los_Angeles", "Pacific/Auckland"] {
        let folder = logged("A,2025-05-02 00:00:00", "A,2024-01-05T10:00:00Z,Tier,2025-04-01T00:00:00.000Z,2025-05-02");
        folder.edit(CONFIG, |config| format!("timezone = '{zone}'\n{config}"));
        assert_eq!(
            [folder.build("--at 2024-01-01"), folder.build("--at 2024-02-01")],
            ["A,2025-04-01", "A,2025-05-02"]
        );
    }
}

#[test]
fn a_blank_never_brings_back_an_older_value() {
    let folder = logged("A,back", "A,2024-01-01,Tier,,set\nA,2024-02-01,Tier,set,\nA,2024-06-01,Tier,,back");
    assert_eq!(folder.build("--at 2024-03-01"), "A,");
}

#[test]
fn an_old_value_counts_only_if_the_log_is_complete_from_the_cutoff() {
    let folder = logged("A,new\nB,same", "A,2024-06-01,Tier,old,new");
    assert_eq!(folder.build("--at 2024-03-01"), "A,old B,same");
    folder.replace(CONFIG, "since = 2020-01-01", "");
    assert_eq!(folder.build("--at 2024-03-01"), "A B");
    folder.run("build -o - --at 2024-03-01").says(&["Left out", "tier"]);
}

fn unlogged(settings: &str, rules: &str) -> Folder {
    let config = format!(
        "rules = 'rules.toml'\n[tables.t]\nfile = 't.csv'\naccount = 'A'\n{settings}\n[features]\nv = {{ table = 't', column = 'V' }}\nn = {{ table = 't', agg = 'count' }}"
    );
    Folder::with(&[
        (CONFIG, &config),
        ("rules.toml", rules),
        ("t.csv", "A,Made,Edited,V\nx,2024-01-01,2024-02-01,1\nx,2024-05-01,2024-05-01,2"),
    ])
}

#[test]
fn todays_value_needs_a_reason() {
    assert_eq!(unlogged("created = 'Made'", "").build("--at 2024-03-01"), "x,1");
    assert_eq!(unlogged("created = 'Made'\nappend_only = true", "").build("--at 2024-03-01"), "x,1,1");
    assert_eq!(unlogged("created = 'Made'\nmodified = 'Edited'", "").build("--at 2024-03-01"), "x,1,1");
    assert_eq!(unlogged("created = 'Made'\nmodified = 'Edited'", "").build("--at 2024-01-15"), "x,1");
    for name in ["t.V", "v"] {
        let vouch = format!("[[field]]\nmatch = '{name}'\nwritten = 'before-cutoff'");
        assert_eq!(unlogged("created = 'Made'", &vouch).build("--at 2024-03-01"), "x,1,1");
    }
}

#[test]
fn a_rule_does_not_outweigh_a_logged_change() {
    let folder = logged("A,new", "A,2024-06-01,Tier,old,new");
    folder.replace(CONFIG, "old = 'Old'", "").edit(CONFIG, |config| format!("rules = 'rules.toml'\n{config}"));
    folder.write("rules.toml", "[[field]]\nmatch = 'account.Tier'\nwritten = 'before-cutoff'");
    assert_eq!(folder.build("--at 2024-03-01"), "A");
}

#[test]
fn an_undated_row_counts_only_once_something_shows_that_it_existed() {
    let folder = unlogged("modified = 'Edited'", "");
    assert_eq!(folder.build("--at 2024-06-01"), "x,2,2");
    // Counting only the row that was not edited since would let later edits decide the feature.
    assert_eq!(folder.build("--at 2024-03-01"), "x");
}

#[test]
fn windows_are_half_open_and_aggregates_of_nothing_are_zero_or_blank() {
    let aggregates = ["sum", "mean", "min", "max", "latest"]
        .map(|agg| format!("{agg} = {{ table = 't', column = 'V', agg = '{agg}', days = 10 }}"));
    let config = format!(
        "[tables.t]\nfile = 't.csv'\naccount = 'A'\ncreated = 'At'\nappend_only = true\n[features]\n{}
         count = {{ table = 't', agg = 'count', days = 10 }}
         idle = {{ table = 't', agg = 'days_since' }}
         each = {{ ratio = ['sum', 'count'] }}",
        aggregates.join("\n")
    );
    let rows = "A,At,V\nx,2024-02-29T23:59:59Z,100\nx,2024-03-01T00:00:00Z,0.1\nx,2024-03-08T12:00:00Z,0.2\nx,2024-03-11T00:00:00Z,100\ny,2024-04-01T09:00:00Z,5";
    let built = Folder::with(&[(CONFIG, &config), ("t.csv", rows)]).build("--at 2024-03-10");
    assert_eq!(built, "x,0.3,0.15,0.1,0.2,0.2,2,2,0.15 y,0,,,,,0,,");
}

#[test]
fn a_filter_tests_values_as_they_stood() {
    let folder = logged("A,Paid\nB,Void", "A,2024-06-01,Tier,Sent,Paid\nB,2024-06-01,Tier,Paid,Void");
    folder.append(CONFIG, "paid = { table = 'account', agg = 'count', where = { Tier = 'paid' } }");
    folder.append(CONFIG, "open = { table = 'account', agg = 'count', where = { Tier = { not = ['Paid', 'Void'] } } }");
    folder.append(CONFIG, "edits = { table = 'account', column = 'Tier', agg = 'changes', days = 30 }");
    assert_eq!(folder.build("--at 2024-03-01"), "A,Sent,0,1,0 B,Paid,1,0,0");
    assert_eq!(folder.build("--at 2024-06-10"), "A,Paid,1,0,1 B,Void,0,0,1");
}

const CALENDAR: &str = "[editions]\nlist = [
    { id = 'E1', close = 2023-03-10 }, { id = 'E2', close = 2024-03-10 }, { id = 'E3', close = 2025-03-10 }]";

fn floor_plan(settings: &str, rows: &str) -> Folder {
    let config = format!(
        "exported_at = 2024-12-31\n{CALENDAR}\n[outcomes]\nfrom = 'plan'
         [tables.plan]\nfile = 'plan.csv'\naccount = 'A'\nedition = 'E'\n{settings}
         [features]\nstands = {{ table = 'plan', agg = 'count' }}"
    );
    Folder::with(&[(CONFIG, &config), ("plan.csv", &format!("A,E,At,Status\n{rows}"))])
}

#[test]
fn rebooking_on_site_is_left_out_and_counted() {
    let rows =
        "x,E1,2022-09-01,\nx,E2,2023-03-09,\ny,E1,2022-09-01,\ny,E2,2023-01-05,\nz,E1,2022-09-01,\nz,E2,2023-04-01,";
    let folder = floor_plan("created = 'At'", rows);
    assert_eq!(folder.build(""), "x,E1,0,1 y,E1,0,1 z,E1,0,1");
    folder.run("build -o -").says(&["2 rows in plan"]);
    assert_eq!(folder.build("--offset -1"), "x,E1,0,1 y,E1,0,1 z,E1,0,1");
    assert_eq!(folder.build("--offset 1"), "x,E1,0,2 y,E1,0,2 z,E1,0,1");
    assert_eq!(folder.build("--at 2023-03-10"), "x,1 y,1 z,1");
    folder.replace(CONFIG, "close = 2023-03-10", "close = 2023-03-10, renewal_start = 2023-03-08");
    assert_eq!(folder.build(""), "x,E1,0,1 y,E1,0,2 z,E1,0,1");
}

#[test]
fn an_undated_row_for_a_later_edition_appears_only_as_exported() {
    let folder = floor_plan("", "x,E1,,\nx,E2,,\ny,E1,,");
    assert_eq!(folder.build("--offset 500"), "x,E1,0,1 y,E1,1,1");
}

#[test]
fn a_row_for_an_edition_outside_the_calendar_is_not_trusted_near_the_cutoff() {
    let folder = floor_plan("created = 'At'", "x,E0,2021-09-01,\nx,E1,2022-09-01,\nx,E9,2023-03-09,\ny,E2,2023-09-01,");
    assert_eq!(folder.build(""), "x,E1,1,2");
}

#[test]
fn an_unsettled_outcome_is_named_and_never_counted_as_churn() {
    let folder =
        floor_plan("where = { Status = { not = 'Cancelled' } }", "x,E1,,\nx,E2,,\ny,E1,,\ny,E2,,Cancelled\nz,E3,,");
    let run = folder.run("build -o -").says(&["E2, E3 (2 rows)", "not settled"]);
    assert_eq!(run.stdout, "A,E,churned\nx,E1,0\ny,E1,1\n");
}

#[test]
fn a_horizon_gives_outcomes_to_accounts_known_before_the_cutoff() {
    let config = "[outcomes]\nfrom = 'o'\ncutoff = 2024-01-31\nhorizon_days = 29\n[tables.o]\nfile = 'o.csv'\naccount = 'A'\ncreated = 'At'
        [features]\nn = { table = 'o', agg = 'count' }";
    let folder = Folder::with(&[
        (CONFIG, config),
        ("o.csv", "A,At\nx,2024-01-31\nx,2024-02-29\ny,2024-01-02\ny,2024-03-01\nz,2024-02-01"),
    ]);
    assert_eq!(folder.build(""), "x,2024-01-31,0,1 y,2024-01-31,1,1");
    folder.replace(CONFIG, "29", "31").run("build -o -").refuses(&["not settled", "exported_at"]);
}

#[test]
fn a_renewal_field_is_rebuilt_at_the_start_of_renewal_and_leaks_after_it() {
    let folder =
        logged("x,Won\ny,Open", "x,2022-05-01,Tier,,Open\ny,2022-05-01,Tier,,Open\nx,2023-03-09,Tier,Open,Won");
    let sections = "[editions]\nlist = [{ id = 'E1', close = 2023-03-10, renewal_start = 2023-03-08 }]
        [outcomes]\nfile = 'o.csv'\naccount = 'A'\nedition = 'E'\nchurned = 'C'";
    folder
        .write("o.csv", "A,E,C\nx,E1,0\ny,E1,1\n")
        .write("rules.toml", "")
        .edit(CONFIG, |c| format!("rules = 'rules.toml'\n{sections}\n{c}"));
    folder.write("train.csv", "A,E,tier\nx,E1,Won\ny,E1,Open\n");
    assert_eq!(folder.build(""), "x,E1,0,Won y,E1,1,Open");
    folder.run("audit --train train.csv").expect(0);
    folder.write("rules.toml", "[[field]]\nmatch = 'account.Tier'\nwritten = 'renewal'");
    assert_eq!(folder.build(""), "x,E1,0,Open y,E1,1,Open");
    assert!(findings(&folder.report("audit --train train.csv"), "renewal-before-cutoff")[0].starts_with("tier"));
}

#[test]
fn a_feature_that_is_unknown_for_many_rows_is_left_out_of_that_whole_edition() {
    let config = format!(
        "{CALENDAR}\n[outcomes]\nfile = 'o.csv'\naccount = 'A'\nedition = 'E'\nchurned = 'C'
         [tables.a]\nfile = 'a.csv'\nid = 'A'\naccount = 'A'\nmodified = 'Edited'\n[features]\nsize = {{ table = 'a', column = 'Size' }}"
    );
    // Only renewers were edited after the first edition, so being unknown would give the outcome away.
    let accounts = table("A,Edited,Size", 400, |i| {
        format!("{i},{},{}", if i % 2 == 0 { "2023-06-01" } else { "2022-01-01" }, i / 2 % 7)
    });
    let outcomes = table("A,E,C", 800, |row| format!("{},E{},{}", row / 2, 1 + row % 2, row / 2 % 2));
    let folder = Folder::with(&[(CONFIG, &config), ("a.csv", &accounts), ("o.csv", &outcomes)]);
    assert!(folder.build("").starts_with("0,E1,0, 0,E2,0,0 1,E1,1, 1,E2,1,0 2,E1,0, 2,E2,0,1"));
    let report = folder.report("audit");
    assert_eq!(ruling(&report, "size"), "unverifiable snapshot");
    assert!(
        findings(&report, "partial-history")[0].contains("E1")
            && report["auc"]["honest"] == 0.5
            && report["rows"] == 800
    );
}

#[test]
fn a_date_starts_its_day_where_the_labels_count_that_day() {
    let mut random = seeded(1);
    let orders = Vec::from_iter((0..6000).map(|_| (random.random_range(0..3000), random.random_range(1..29))));
    let config = "[model]\naccount = 'Id'\ncutoff = 'Day'\ntarget = 'Quiet'
        [tables.orders]\nfile = 'o.csv'\naccount = 'Id'\ncreated = 'At'";
    let order = |row: usize| {
        if row < 3000 {
            format!("{row},2024-01-15")
        } else {
            format!("{},2024-02-{:02}", orders[row - 3000].0, orders[row - 3000].1)
        }
    };
    let folder = Folder::with(&[("leakcheck.toml", config), ("o.csv", &table("Id,At", 9000, order))]);
    let passes = |last_counted: i32, first_in_label: i32| {
        let row = |id: usize| {
            let days = Vec::from_iter(orders.iter().filter(|order| order.0 == id).map(|order| order.1));
            let count = 1 + days.iter().filter(|&&day| day <= last_counted).count();
            format!("{id},2024-02-20,{},{count}", days.iter().all(|&day| day < first_in_label))
        };
        let report = folder.write("t.csv", table("Id,Day,Quiet,orders", 3000, row)).report("audit --train t.csv");
        report["passed"] == true
    };
    assert_eq!([passes(20, 21), passes(19, 20), passes(20, 20)], [true, true, false]);
}
