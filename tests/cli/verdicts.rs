//! Each verdict on exports, with a leaky case and a similar clean one.

use rand::RngExt;

use crate::support::{Folder, findings, item, logged, number, ruling, seeded, table};

const CONFIG: &str = "leakcheck.toml";
const ACCOUNTS: usize = 2000;
const OUTCOMES: &str = "[outcomes]\nfile = 'o.csv'\naccount = 'Id'\ncutoff = 2024-03-01\nchurned = 'C'";

fn churned(account: usize) -> bool {
    account % 10 < 3
}

/// `Tier` at the cutoff, and as exported after a write in April.
fn portfolio(mut values: impl FnMut(usize) -> (f64, f64)) -> Folder {
    let values: Vec<(f64, f64)> = (0..ACCOUNTS).map(&mut values).collect();
    let folder = logged("", "");
    folder.write("account.csv", table("Id,Tier", ACCOUNTS, |i| format!("{i},{}", values[i].1)));
    let change = |i: usize| {
        if values[i].0 == values[i].1 {
            String::new()
        } else {
            format!("{i},2024-04-10,Tier,{},{}", values[i].0, values[i].1)
        }
    };
    folder.write("log.csv", table("Id,At,Field,Old,New", ACCOUNTS, change));
    folder.write("o.csv", table("Id,C", ACCOUNTS, |i| format!("{i},{}", churned(i))));
    folder.replace(CONFIG, "since", "tracked = ['Tier']\nthrough = 2024-12-31\nsince").append(CONFIG, OUTCOMES);
    folder
}

#[test]
fn a_feature_that_separates_the_outcomes_is_suspect_even_if_timestamps_clear_it() {
    let mut random = seeded(1);
    let folder = portfolio(|i| [2.2 * f64::from(churned(i)) + random.random::<f64>() * 3.0; 2].into());
    let report = folder.report("audit");
    assert!(
        ruling(&report, "tier") == "suspect investigate"
            && findings(&report, "separation")[0].contains("Timestamps put it before the cutoff")
            && findings(&report, "auc-climb").is_empty()
    );
    assert_eq!(report["questions"][0]["id"], "bypassed.tier");
    let report = folder.replace(CONFIG, "tracked = ['Tier']\n", "").report("audit");
    assert!(
        findings(&report, "separation").iter().any(|finding| finding.starts_with("tier")) && report["passed"] == false
    );
}

#[test]
fn a_strong_feature_that_timestamps_clear_is_clean() {
    let mut random = seeded(1);
    let report =
        portfolio(|i| [0.9 * f64::from(churned(i)) + (0..4).map(|_| random.random::<f64>()).sum::<f64>(); 2].into())
            .report("audit");
    assert!(ruling(&report, "tier") == "clean keep" && number(&item(&report, "tier")["auc"]) > 0.8);
}

#[test]
fn a_harmless_rewrite_of_a_strong_feature_is_late_and_not_a_leak() {
    let mut random = seeded(2);
    let folder = portfolio(|i| {
        let value = f64::from(churned(i)) + random.random::<f64>() * 2.0;
        (value, if random.random_bool(0.5) { value + random.random::<f64>() - 0.5 } else { value })
    });
    assert_eq!(ruling(&folder.report("audit"), "tier"), "late rebuild");
    folder.run("audit").expect(1);
    folder.run("audit --fail-on leak").expect(0);
}

#[test]
fn the_fact_of_a_change_is_enough_to_leak() {
    let mut random = seeded(3);
    let folder = portfolio(|i| {
        let value = random.random::<f64>();
        (value, if random.random_bool(if churned(i) { 0.3 } else { 0.1 }) { random.random() } else { value })
    });
    let report = folder.report("audit");
    assert!(item(&report, "tier")["verdict"] == "leak" && item(&report, "tier")["evidence"]["days_late"][0] == 40);
}

#[test]
fn a_log_that_starts_after_the_cutoff_still_shows_a_leak_and_never_a_pass() {
    let folder = portfolio(|i| (0.0, f64::from(churned(i) && i % 3 == 0)));
    assert_eq!(ruling(&folder.replace(CONFIG, "since = 2020-01-01", "").report("audit"), "tier"), "leak drop");
    let folder = portfolio(|i| [(i / 10 % 5) as f64; 2].into());
    folder.replace(CONFIG, "2020-01-01", "2024-04-01").run("audit").refuses(&["nothing can be shown"]);
}

#[test]
fn names_give_suspect_and_the_users_rules_give_more() {
    let folder = portfolio(|i| [(i / 10 % 5) as f64; 2].into());
    folder
        .write(
            "account.csv",
            table("Id,Tier,Lost_Reason__c", ACCOUNTS, |i| {
                format!(
                    "{i},{},r{}",
                    i / 10 % 5,
                    (i / 10 % 4) + usize::from(churned(i) && i % 3 != 0 && i / 10 % 4 < 3)
                )
            }),
        )
        .write("rules.toml", "");
    folder.edit(CONFIG, |config| format!("rules = 'rules.toml'\n{config}"));
    for (phase, expected) in
        [("", "suspect investigate"), ("written = 'renewal'", "leak drop"), ("written = 'before-cutoff'", "clean keep")]
    {
        folder.write("rules.toml", format!("[[field]]\nmatch = 'account.lost reason'\n{phase}"));
        assert_eq!(ruling(&folder.report("audit"), "account.Lost_Reason__c"), expected);
    }
}

fn with_rows(rows: String, settings: &str) -> Folder {
    let folder = portfolio(|_| (1.0, 1.0));
    folder.write("t.csv", rows).append(CONFIG, &format!("[tables.t]\nfile = 't.csv'\naccount = 'A'\n{settings}"));
    folder
}

#[test]
fn a_join_with_no_date_filter_is_the_leak() {
    let won = || {
        table("A,At", ACCOUNTS, |i| if !churned(i) && i % 3 == 0 { format!("{i},2024-05-01") } else { String::new() })
    };
    assert_eq!(ruling(&with_rows(won(), "created = 'At'").report("audit"), "t.*"), "leak drop");
    assert_eq!(ruling(&with_rows(won(), "").report("audit"), "t.*"), "leak drop");
    let contacts = table("A,At", ACCOUNTS, |i| if i % 3 == 0 { format!("{i},2024-01-01") } else { String::new() });
    assert_eq!(ruling(&with_rows(contacts, "").report("audit"), "t.*"), "unverifiable snapshot");
}

#[test]
fn accounts_with_no_rows_that_nearly_all_churned_may_have_been_purged() {
    let kept = |purged: fn(usize) -> bool| {
        table("A,At", ACCOUNTS, |i| if purged(i) { String::new() } else { format!("{i},2024-01-01\n{i},2024-01-02") })
    };
    assert_eq!(
        findings(&with_rows(kept(|i| churned(i) && i % 7 < 3), "created = 'At'").report("audit"), "purged-rows").len(),
        1
    );
    assert!(findings(&with_rows(kept(|i| i % 7 < 3), "created = 'At'").report("audit"), "purged-rows").is_empty());
}

#[test]
fn a_backdated_value_written_to_an_older_record_is_found() {
    let signed = |i: usize| if churned(i) { "" } else { "2024-02-01" };
    let rows =
        table("Id,A,At,Signed", ACCOUNTS, |i| format!("old{i},{i},2023-01-01,{}\nnew{i},{i},2024-06-01,", signed(i)));
    let history = "id = 'Id'\ncreated = 'At'\n[[tables.t.history]]\nfile = 'h.csv'\nid = 'Id'\nat = 'At'\nfield = 'F'\nold = 'O'\nnew = 'N'\nsince = 2020-01-01";
    let folder = with_rows(rows, history);
    folder.write(
        "h.csv",
        table("Id,At,F,O,N", ACCOUNTS, |i| {
            if churned(i) { String::new() } else { format!("old{i},2024-04-01,Signed,,{}", signed(i)) }
        }),
    );
    assert_eq!(item(&folder.report("audit"), "t.Signed")["verdict"], "leak");
}

#[test]
fn rows_decided_before_their_cutoff_or_unlabelled_are_left_out_and_counted() {
    let folder = portfolio(|i| [(i % 7) as f64; 2].into());
    let line = |i: usize| {
        format!(
            "{i},{},{}",
            if i == 9 { String::new() } else { churned(i).to_string() },
            if i < 3 { "2024-02-20" } else { "" }
        )
    };
    let report = folder
        .write("o.csv", table("Id,C,Notice", ACCOUNTS, line))
        .append(CONFIG, "decided = 'Notice'")
        .report("audit");
    let outcomes = report["inputs"].as_array().unwrap().iter().find(|input| input["role"] == "outcomes").unwrap();
    let counts: Vec<f64> = outcomes["left_out"].as_array().unwrap().iter().map(|out| number(&out["rows"])).collect();
    assert!(report["rows"] == ACCOUNTS - 4 && counts == [1.0, 3.0]);
    assert!(report["notes"].to_string().contains("name a `treated` column") && report["money"]["gap"].is_null());
}

#[test]
fn the_page_advises_rebuilding_only_what_can_be_recovered() {
    let folder = portfolio(|i| ((i / 10 % 5) as f64, (i / 10 % 7) as f64));
    let page = || folder.run("audit --html -").stdout;
    assert!(page().contains("<code>leakcheck build</code> writes") && !page().contains("cannot be recovered"));
    // A log without old values shows that the field was overwritten, and not what it held.
    folder.replace(CONFIG, "old = 'Old'", "");
    assert_eq!(ruling(&folder.report("audit"), "tier"), "late snapshot");
    assert!(!page().contains("<code>leakcheck build</code> writes") && page().contains("cannot be recovered"));
}
