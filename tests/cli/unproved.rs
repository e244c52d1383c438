//! Statistics still speak over timestamps, and unproved columns must not carry the model.

use rand::RngExt;
use serde_json::Value;

use crate::support::{Folder, findings, item, number, seeded, table};

const ACCOUNTS: usize = 3000;
const CONFIG: &str = "
    [outcomes]\nfile = 'o.csv'\naccount = 'Id'\ncutoff = 2024-03-01\nchurned = 'C'
    [tables.account]\nfile = 'a.csv'\nid = 'Id'\naccount = 'Id'\ncreated = 'Made'\nmodified = 'Edited'
    [tables.orders]\nfile = 'orders.csv'\naccount = 'Id'\ncreated = 'At'\nappend_only = true";

pub struct Account {
    pub churned: bool,
    pub fit: f64,
    pub noise: f64,
    /// Orders before the cutoff, and after it.
    pub orders: [usize; 2],
}

/// Exports in which `Fit` honestly predicts churn, and renewers order more after the cutoff. `extra` is one more field.
pub fn portfolio(extra: impl Fn(usize, &Account) -> String) -> (Folder, Vec<Account>) {
    let mut random = seeded(1);
    let account = |_| {
        let churned = random.random_bool(0.3);
        let fit = (100.0 * (random.random::<f64>() + random.random::<f64>() - 0.35 * f64::from(churned))).round();
        let orders = [random.random_range(1..6), random.random_range(0..if churned { 2 } else { 4 })];
        Account { churned, fit, noise: random.random(), orders }
    };
    let accounts: Vec<Account> = (0..ACCOUNTS).map(account).collect();
    let fields = |i: usize| format!("{i},2021-01-01,2022-01-01,{},{}", accounts[i].fit, extra(i, &accounts[i]));
    let orders = |i: usize| {
        let of_year = |year: usize| {
            (0..accounts[i].orders[year]).map(move |n| format!("{i},{}-0{}-1{}", 2023 + year, 4 + n, i % 10))
        };
        of_year(0).chain(of_year(1)).collect::<Vec<_>>().join("\n")
    };
    let folder = Folder::with(&[
        ("leakcheck.toml", CONFIG),
        ("a.csv", &table("Id,Made,Edited,Fit,Extra", ACCOUNTS, fields)),
        ("orders.csv", &table("Id,At", ACCOUNTS, orders)),
        ("o.csv", &table("Id,C", ACCOUNTS, |i| format!("{i},{}", accounts[i].churned))),
    ]);
    (folder, accounts)
}

/// Audits a table of `Fit` and the column `x`.
fn gate(folder: &Folder, accounts: &[Account], x: impl Fn(usize, &Account) -> String) -> Value {
    let line = |i: usize| format!("{i},{},{},{}", accounts[i].churned, accounts[i].fit, x(i, &accounts[i]));
    folder.write("t.csv", table("Id,C,Fit,x", ACCOUNTS, line)).report("audit --train t.csv --offsets 0")
}

#[test]
fn untraceable_arithmetic_passes_only_if_it_adds_nothing_to_the_exports() {
    let (folder, accounts) = portfolio(|_, _| String::new());
    let honest = gate(&folder, &accounts, |_, a| (a.fit / (a.orders[0] as f64 + 20.0)).to_string());
    assert!(honest["gate"]["headline"] == "passed" && honest["auc"]["at_most"] == true);
    let late = gate(&folder, &accounts, |_, a| (a.orders[1] as f64 + 3.0 * a.noise).to_string());
    assert!(late["gate"]["headline"] == "not_proved" && findings(&late, "unproved-signal")[0].starts_with("x:"));
    assert!(
        late["auc"]["at_most"] == false
            && (number(&late["auc"]["honest"]) - number(&honest["auc"]["honest"])).abs() < 0.01
    );
    folder.edit("leakcheck.toml", |config| format!("rules = 'rules.toml'\n{config}"));
    folder
        .write("rules.toml", "[[field]]\nmatch = 'x'\nwritten = 'before-cutoff'")
        .run("audit --train t.csv")
        .expect(0);
}

#[test]
fn a_proved_copy_of_the_outcome_is_suspect_and_a_proved_pure_group_is_clean() {
    let copy = |_, a: &Account| a.churned.to_string();
    let (folder, accounts) = portfolio(copy);
    let report = gate(&folder, &accounts, copy);
    assert!(
        item(&report, "x")["verdict"] == "suspect"
            && findings(&report, "near-perfect")[0].contains("doubt that `modified`")
    );
    assert!(number(&report["auc"]["honest"]) < 0.8);
    let contract =
        |i: usize, a: &Account| if !a.churned && i.is_multiple_of(4) { "3 years" } else { "1 year" }.to_string();
    let (folder, accounts) = portfolio(contract);
    let report = gate(&folder, &accounts, contract);
    assert!(report["gate"]["proved"] == 2 && report["passed"] == true && report["auc"]["at_most"] == false);
}

#[test]
fn a_mapping_may_not_know_more_than_its_source() {
    let (folder, accounts) = portfolio(|i, _| format!("P{}", i / 12));
    let churners = |i: usize| accounts[i / 12 * 12..].iter().take(12).filter(|a| a.churned).count();
    let encoded = gate(&folder, &accounts, |i, _| churners(i).to_string());
    assert!(findings(&encoded, "outscores-rebuild").len() == 1, "{}", item(&encoded, "x"));
    let without = gate(&folder, &accounts, |_, _| String::new());
    assert!((number(&encoded["auc"]["honest"]) - number(&without["auc"]["honest"])).abs() < 0.01);
    let coded = gate(&folder, &accounts, |i, _| (i / 12 * 7919 % 601).to_string());
    assert_eq!(item(&coded, "x")["verdict"], "clean");
}

#[test]
fn a_stored_total_is_dated_by_the_rows_that_it_adds_up() {
    let total = |_, a: &Account| (a.orders[0] + a.orders[1]).to_string();
    let (folder, accounts) = portfolio(total);
    folder.replace("a.csv", "2022-01-01", "2025-01-01").replace("a.csv", "Extra", "x");
    let report = gate(&folder, &accounts, total);
    assert!(
        item(&report, "x")["verdict"] == "leak" && item(&report, "x")["source"].as_str().unwrap().contains("orders")
    );
}

#[test]
fn a_count_that_is_off_by_chance_is_not_traced_to_a_later_day() {
    let (folder, accounts) = portfolio(|_, _| String::new());
    folder.append("leakcheck.toml", "[features]\nx = { table = 'orders', agg = 'count' }");
    let report = gate(&folder, &accounts, |i, a| (a.orders[0] + usize::from(i % 9 == 0)).to_string());
    assert!(item(&report, "x")["verdict"] == "unverifiable" && report["passed"] == true);
}

#[test]
fn a_column_that_only_comes_with_later_rows_is_shown_under_them() {
    let (folder, _) = portfolio(|_, _| String::new());
    folder.edit("orders.csv", |text| {
        text.lines()
            .enumerate()
            .map(|(n, line)| format!("{line},{}\n", if n == 0 { "Size".into() } else { (n * 7919 % 50).to_string() }))
            .collect()
    });
    let report = folder.report("audit --offsets 0");
    let size = item(&report, "orders.Size");
    assert!(item(&report, "orders.*")["verdict"] == "leak" && size["verdict"] == "late" && size["cause"] == "orders.*");
}

#[test]
fn a_purge_is_noticed_at_any_base_rate() {
    for one_in in [3, 100] {
        let (folder, _) = portfolio(|_, _| String::new());
        let churned = |i: usize| i.is_multiple_of(one_in);
        folder.write("o.csv", table("Id,C", ACCOUNTS, |i| format!("{i},{}", churned(i))));
        folder.write(
            "orders.csv",
            table(
                "Id,At",
                ACCOUNTS,
                |i| if churned(i) || i % 7 == 1 { String::new() } else { format!("{i},2023-01-01") },
            ),
        );
        let line = |i: usize| format!("{i},{},{}", churned(i), u8::from(!churned(i) && i % 7 != 1));
        let report =
            folder.write("t.csv", table("Id,C,orders", ACCOUNTS, line)).report("audit --train t.csv --offsets 0");
        assert!(report["passed"] == false && findings(&report, "purged-rows")[0].starts_with("orders:"), "{one_in}");
    }
}

#[test]
fn a_segment_that_known_features_make_pure_is_no_leak() {
    let (folder, accounts) = portfolio(|_, _| String::new());
    let row = |i: usize| {
        let own = &accounts[i];
        let is_safe = own.fit + own.orders[0] as f64 > 166.0;
        format!("{i},{},{},{}", own.churned, u8::from(is_safe), u8::from(!own.churned && own.noise < 0.1))
    };
    let report = folder.write("t.csv", table("Id,C,safe,told", ACCOUNTS, row)).report("audit --train t.csv");
    assert_eq!(report["gate"]["failing"], serde_json::json!(["told"]));
    folder.write("rules.toml", "[[field]]\nmatch = ['safe', 'told']\nwritten = 'before-cutoff'");
    folder.edit("leakcheck.toml", |config| format!("rules = 'rules.toml'\n{config}"));
    assert_eq!(folder.report("audit --train t.csv")["gate"]["failing"], serde_json::json!(["told"]));
    assert_eq!(item(&folder.report("scan t.csv --target C --ignore Id"), "safe")["verdict"], "leak");
}
