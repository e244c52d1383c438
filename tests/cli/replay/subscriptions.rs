//! Labels that come from a time of cancellation, and columns that come from other accounts'.

use chrono::{Days, NaiveDate};
use rand::RngExt;
use serde_json::{Value, json};

use crate::support::{Folder, item, seeded, table};

const CONFIG: &str = "rules = 'rules.toml'\nexported_at = 2025-06-18
    [model]\naccount = 'account_id'\ncutoff = 'cutoff'\ntarget = 'churned'
    [tables.subscriptions]\nfile = 'subscriptions.csv'\naccount = 'account_id'\ncreated = 'started_at'";
const EXPORTED: u64 = 900;

/// `phase` is that of `cancelled_at`.
fn subscribers(phase: &str) -> Folder {
    let mut random = seeded(1);
    let shocks = Vec::from_iter((0..300).map(|_| random.random_range(400..1600)));
    let day = |days: u64| (NaiveDate::from_ymd_opt(2023, 1, 1).unwrap() + Days::new(days)).to_string();
    let row = |account: usize| {
        let end = if random.random_bool(0.8) {
            shocks[account % 300] + random.random_range(0..20)
        } else {
            random.random_range(400..3000)
        };
        let cancelled = if end < EXPORTED { day(end) } else { String::new() };
        format!("S{account},A{account},P{},{},{cancelled}", account % 300, day(random.random_range(0..400)))
    };
    let rules = format!(
        "[[field]]\nmatch = 'parent'\nwritten = 'before-cutoff'\n[[field]]\nmatch = 'cancelled_at'\nwritten = '{phase}'"
    );
    let folder = Folder::with(&[
        ("leakcheck.toml", CONFIG),
        ("rules.toml", &rules),
        ("subscriptions.csv", &table("subscription_id,account_id,parent,started_at,cancelled_at", 1500, row)),
    ]);
    folder.write("pipeline.py", include_str!("subscriptions.py"));
    folder
}

fn replay(folder: &Folder, columns: &str) -> Value {
    let run = folder.run(&format!("audit --train t.csv --json - -- python3 pipeline.py {columns}"));
    serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{}", run.stderr))
}

#[test]
fn what_other_accounts_had_done_is_clean_and_what_they_went_on_to_do_fails() {
    let folder = subscribers("at-its-time");
    let honest = replay(&folder, "siblings_gone");
    assert!(honest["passed"] == true && honest["gate"]["proved"] == 2, "{}", honest["summary"]);
    for column in ["siblings_leaving", "siblings_gone_today", "family_rate"] {
        assert_eq!(replay(&folder, column)["gate"]["failing"], json!([column]));
    }
    assert_eq!(
        item(&replay(&folder, "siblings_leaving"), "siblings_leaving")["reads"],
        json!(["subscriptions.cancelled_at", "other accounts"])
    );
}

#[test]
fn a_parent_that_is_vouched_for_does_not_excuse_its_rate_of_churn() {
    let folder = subscribers("at-its-time");
    let mut pipeline = std::process::Command::new("python3");
    assert!(
        pipeline.args(["pipeline.py", "siblings_leaving"]).current_dir(folder.path("")).status().unwrap().success()
    );
    assert_eq!(folder.report("audit --train t.csv")["gate"]["failing"], json!(["siblings_leaving"]));
}

#[test]
fn nothing_vouches_for_the_time_of_an_event_that_had_not_happened() {
    let folder = subscribers("before-cutoff");
    for _ in ["by a rule", "and as append-only"] {
        assert_eq!(replay(&folder, "family_rate")["gate"]["failing"], json!(["family_rate"]));
        folder.append("leakcheck.toml", "\nappend_only = true");
    }
}

#[test]
fn a_time_that_is_filled_in_once_is_blank_until_then() {
    let folder = subscribers("at-its-time");
    folder.write(
        "subscriptions.csv",
        "account_id,started_at,cancelled_at\nA,2024-01-01,2024-05-01\nB,2024-01-01,2024-05-02\nC,2024-01-01,\n",
    );
    folder.append(
        "leakcheck.toml",
        "\n[features]\nleft = { table = 'subscriptions', column = 'cancelled_at', agg = 'count' }",
    );
    let left = |at: &str| {
        String::from_iter(folder.build(&format!("--at {at}")).split(' ').filter_map(|row| row.chars().last()))
    };
    assert_eq!(["2024-04-30", "2024-05-01", "2024-05-02"].map(left), ["000", "100", "110"]);
}

#[test]
fn init_dates_a_subscription_by_its_start_and_takes_no_events_for_editions() {
    let folder = subscribers("at-its-time");
    folder.write(
        "events.csv",
        table("event_id,account_id,event_time", 3000, |row| format!("E{row},A{},2025-06-{}", row % 1500, 10 + row % 9)),
    );
    folder.write("accounts.csv", table("account_id,industry", 1500, |row| format!("A{row},{}", row % 5)));
    folder.run("init . --force").expect(0);
    let config = folder.read("leakcheck.toml");
    assert!(config.contains("created = \"started_at\"") && !config.contains("edition = "), "{config}");
}
