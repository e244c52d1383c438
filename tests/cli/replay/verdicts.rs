//! What replay says of a pipeline of 36 columns over the demo's history.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::{Folder, cells, findings, item, number, table, verdicts};

const CONFIG: &str = "leakcheck.toml";

fn demo(seed: u64) -> Folder {
    let folder = Folder::demo(600, seed);
    folder.write("pipeline.py", include_str!("pipeline.py"));
    folder
}

/// With no outcomes file: the pipeline picks its own cutoffs, and derives its labels from what follows them.
fn demo_with_own_labels(seed: u64) -> Folder {
    let folder = demo(seed);
    let outcomes = "[outcomes]\nfile = \"outcomes.csv\"\naccount = \"AccountId\"\nedition = \"Edition\"\nchurned = \"Churned\"\ntreated = \"OnRiskList\"";
    folder.replace(CONFIG, outcomes, "[model]\naccount = 'AccountId'\ncutoff = 'Day'\ntarget = 'Churned'");
    folder.append("rules.toml", "[[waive]]\nmatch = 'late-cutoffs'\nreason = 'Scored all year.'");
    folder
}

fn run_alone(folder: &Folder, arguments: &str) {
    let mut command = std::process::Command::new("python3");
    assert!(
        command.arg("pipeline.py").args(arguments.split(' ')).current_dir(folder.path("")).status().unwrap().success()
    );
}

fn replay(folder: &Folder, words: &str) -> Value {
    let run = folder.run(&format!("audit --train t.csv --json - -- python3 pipeline.py t.csv {words}"));
    let report: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{}", run.stderr));
    let most = if words.contains("strict") || words == "strays" || report["passed"] == false { 7.0 } else { 4.0 };
    assert!(number(&report["replay"]["runs"]) <= most && report["features"].as_array().unwrap().len() >= 36);
    report
}

/// Checks that `failing` fail, that `unverifiable` are so, and that every other column is clean.
#[track_caller]
fn only(report: &Value, failing: &[&str], unverifiable: &[&str]) {
    for (name, verdict) in verdicts(&report["features"]) {
        let expected: &[&str] = match name.as_str() {
            name if failing.contains(&name) => &["leak", "late"],
            name if unverifiable.contains(&name) || name == "industry_length" => &["unverifiable"],
            _ => &["clean"],
        };
        assert!(expected.contains(&verdict.as_str()), "{name} is {verdict}: {}", item(report, &name)["reason"]);
    }
    assert_eq!(report["passed"], failing.is_empty(), "{}", report["summary"]);
}

/// Checks a column's one source, and that its end is bracketed to within a week of `days`.
#[track_caller]
fn reads(report: &Value, name: &str, source: &str, days: Option<f64>) {
    let (item, between) = (item(report, name), &item(report, name)["read_between"]);
    assert_eq!((&item["reads"], &item["basis"]), (&json!([source]), &json!("replay")), "{name}");
    match days {
        Some(days) => assert!(
            (days - 7.0..=days).contains(&number(&between[0])) && (days..=days + 7.0).contains(&number(&between[1])),
            "{name}: {between}"
        ),
        None => assert!(between[1].is_null() && number(&between[0]) > 100.0, "{name}: {between}"),
    }
}

#[test]
fn honest_columns_are_clean_however_they_are_pooled_or_ordered() {
    let report = replay(&demo(1), "honest");
    only(&report, &[], &[]);
    assert_eq!(item(&report, "industry_length")["reads"], json!(["account.Industry"]));
    assert!(item(&report, "paid_z")["basis"] == "replay" && number(&report["replay"]["rows_covered"]) > 0.95);
}

#[test]
fn late_rows_overwritten_fields_and_unsettled_labels_are_named() {
    let report = replay(&demo(2), "slip staff encoding");
    only(&report, &["trend", "depth", "depth_centred", "paid_per_head", "group_rate"], &[]);
    reads(&report, "trend", "portal.*", Some(20.0));
    reads(&report, "depth_centred", "portal.*", Some(20.0));
    reads(&report, "paid_per_head", "account.NumberOfEmployees", None);
    assert_eq!(item(&report, "group_rate")["reads"], json!(["other accounts"]));
    assert!(number(&report["auc"]["honest"]) < number(&report["auc"]["as_given"]));
}

#[test]
fn each_row_may_have_its_own_cutoff_and_a_label_from_its_future() {
    let report = replay(&demo_with_own_labels(3), "per-row slip health");
    only(&report, &["trend", "depth", "depth_centred", "health_gap"], &[]);
    reads(&report, "depth", "portal.*", Some(20.0));
    reads(&report, "health_gap", "account.Health_Score__c", Some(45.0));
}

#[test]
fn the_cutoff_may_come_from_the_newest_row() {
    let report = replay(&demo_with_own_labels(4), "newest slip encoding leave-one-out");
    only(&report, &["trend", "depth", "depth_centred", "group_rate"], &[]);
    reads(&report, "depth", "portal.*", Some(20.0));
}

#[test]
fn rows_that_are_chosen_by_their_future_fail() {
    let report = replay(&demo_with_own_labels(5), "per-row survivors");
    assert!(findings(&report, "selected-rows")[0].contains("went from the table") && report["passed"] == false);
}

#[test]
fn chance_and_side_files_prove_nothing() {
    let folder = demo(6);
    for (export, file, header) in
        [("Account.csv", "by_account.csv", "AccountId,Score"), ("Opportunity.csv", "by_deal.csv", "Deal,Score")]
    {
        let rows = cells(&folder.read(export));
        folder.write(file, table(header, rows.len() - 1, |i| format!("{},{}", rows[i + 1][0], i * 7919 % 101)));
    }
    only(&replay(&folder, "strays"), &[], &["noise", "from_account_file", "from_deal_file"]);
}

#[test]
fn build_writes_what_the_corrected_pipeline_does() {
    let folder = demo(7);
    let command = "build --train t.csv -o mended.csv -- python3 pipeline.py t.csv slip health staff encoding";
    folder.run(command).expect(0).says(&["cannot mend them: depth_centred, group_rate"]);
    run_alone(&folder, "right.csv");
    let [mended, right] = ["mended.csv", "right.csv"].map(|file| {
        let rows = cells(&folder.read(file));
        let cell = |row: &Vec<String>, column: usize| {
            let text = row[column].trim();
            (
                (row[0].clone(), row[1].clone(), rows[0][column].trim().to_string()),
                text.parse::<f64>().map_or(text.into(), |n| format!("{n:.6}")),
            )
        };
        let mut all: BTreeMap<_, _> =
            rows[1..].iter().flat_map(|row| (0..row.len()).map(|column| cell(row, column))).collect();
        all.retain(|key, _| !["tier_code", "depth_centred", "group_rate"].contains(&key.2.as_str()));
        all
    });
    assert_eq!(mended.len(), right.len());
    mended.iter().for_each(|(key, value)| assert_eq!(value, &right[key], "{key:?}"));
}

#[test]
fn sampled_rows_are_no_hindsight() {
    let report = replay(&demo_with_own_labels(8), "per-row sample");
    assert!(findings(&report, "selected-rows").is_empty(), "{:?}", findings(&report, "selected-rows"));
    assert!(report["gate"]["assumes"].to_string().contains("chosen by chance"));
}

/// The demo, with each segment's rate of churn in a table that the config does not describe.
fn demo_with_rates(words: &str) -> Folder {
    let folder = demo(9);
    run_alone(&folder, &format!("/dev/null store-rates {words}"));
    folder
}

#[track_caller]
fn only_the_rate_fails(report: &Value, reason: &str) {
    let given = item(report, "segment_rate")["reason"].as_str().unwrap();
    assert!(report["gate"]["failing"] == json!(["segment_rate"]) && given.starts_with(reason), "{given}");
}

#[test]
fn a_stored_rate_of_churn_may_not_carry_the_model() {
    // The rates of broad segments, once shuffled, look like codes that changed places.
    for segments in ["narrow", "broad"] {
        let report = replay(&demo_with_rates(segments), &format!("stored-rates {segments}"));
        only_the_rate_fails(&report, "It reads a table");
    }
}

#[test]
fn a_stored_rate_is_found_though_waived_failures_want_every_run() {
    let folder = demo_with_rates("narrow");
    folder.append("rules.toml", "[[waive]]\nmatch = ['trend', 'depth*']\nreason = 'Known.'");
    let run = folder.run("audit --train t.csv --runs 5 --json - -- python3 pipeline.py t.csv stored-rates slip");
    let report: Value = serde_json::from_str(&run.expect(1).stdout).unwrap();
    only_the_rate_fails(&report, "It reads a table");
    assert!(report["replay"]["runs"] == 5 && item(&report, "depth")["reads"] == json!(["portal.*"]));
}

#[test]
fn a_command_that_fails_on_shuffled_lookups_is_doubted_only_for_what_carries_the_model() {
    let folder = demo_with_rates("narrow");
    only(&replay(&folder, "strict"), &[], &[]);
    only_the_rate_fails(&replay(&folder, "stored-rates strict"), "It may read a file");
}

#[test]
fn a_stored_list_of_risky_segments_may_not_carry_the_model() {
    for key in ["narrow", "by-field"] {
        let folder = demo(9);
        run_alone(&folder, &format!("/dev/null store-list {key}"));
        let report = replay(&folder, &format!("listed {key}"));
        let reason = item(&report, "is_risky")["reason"].as_str().unwrap();
        assert!(report["gate"]["failing"] == json!(["is_risky"]) && reason.starts_with("It reads a table"), "{reason}");
    }
}

#[test]
fn a_list_that_picks_the_rows_is_no_fault() {
    let folder = demo(9);
    let editions = cells(&folder.read("editions.csv"));
    folder.write("wanted.csv", table("Edition", editions.len() - 1, |row| editions[row + 1][0].clone()));
    only(&replay(&folder, "listed-editions"), &[], &[]);
}

#[test]
fn a_draw_by_the_label_alone_is_no_hindsight() {
    let report = replay(&demo(8), "balanced");
    assert_eq!(report["passed"], true, "{:?}", findings(&report, "selected-rows"));
}

#[test]
fn a_small_file_is_settings_unless_it_names_a_category() {
    let folder = demo(9);
    let handled = |content: &str| {
        folder.write("small.json", content);
        replay(&folder, "small-file")["replay"]["inputs"].to_string().contains("small.json")
    };
    let accounts = cells(&folder.read("Account.csv"));
    let industry = accounts[0].iter().position(|name| name == "Industry").unwrap();
    let rates = BTreeMap::from_iter(accounts[1..20].iter().map(|row| (&row[industry], 0.1)));
    assert!(!handled("{\"days\": 90}") && handled(&json!(rates).to_string()));
}
