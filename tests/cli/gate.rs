//! The gate on a training table: it stops every leak, and passes an honest model.

use serde_json::Value;

use crate::support::{Folder, cells, csv, findings, item, number, ruling, verdicts};

const PLANTED: [(&str, i64); 8] = [
    ("stage", 45),
    ("contract_status", 30),
    ("deposits_120d", 60),
    ("portal_sessions_90d", 60),
    ("stands_booked", 90),
    ("loss_reason", 75),
    ("owner_changes", 120),
    ("health_score", 21),
];
const HONEST: &str = "train_honest.csv";
const LEAKY: &str = "train_leaky.csv";

fn gate(folder: &Folder, file: &str) -> Value {
    folder.report(&format!("audit --offsets 0 --train {file}"))
}

#[track_caller]
fn assert_dated(report: &Value, name: &str, offset: i64) {
    let feature = item(report, name);
    let [from, to] = [0, 1].map(|end| feature["read_between"][end].as_i64());
    assert!(["leak", "late"].contains(&feature["verdict"].as_str().unwrap()), "{name}: {}", feature["reason"]);
    assert!(
        from.is_some_and(|from| from > 0 && from <= offset + 2) && to.is_none_or(|to| to >= offset - 2),
        "{name}: {from:?} to {to:?}"
    );
}

/// Rewrites each cell of a column, given its row.
fn change(folder: &Folder, file: &str, name: &str, new: impl Fn(usize, &[String], &str) -> String) {
    let mut rows = cells(&folder.read(file));
    let column = rows[0].iter().position(|other| other == name).unwrap();
    (1..rows.len()).for_each(|row| rows[row][column] = new(row, &rows[row], &rows[row][column]));
    folder.write(file, csv(&rows));
}

/// Logs, z-scores, codes, a one-hot flag and filled blanks.
fn transform(folder: &Folder, file: &str) {
    let rescale = |name, formula: fn(f64) -> f64| {
        change(folder, file, name, |_, _, cell| cell.parse().map_or("-1".into(), |x| format!("{:.6}", formula(x))))
    };
    ["employees", "spend", "portal_sessions_90d"].into_iter().for_each(|name| rescale(name, f64::ln_1p));
    ["health_score", "survey_score", "stands_booked"].into_iter().for_each(|name| rescale(name, |x| (x - 7.3) / 2.9));
    rescale("area", |x| 1.0 / x);
    for name in ["stage", "partner_tier", "loss_reason"] {
        change(folder, file, name, |_, _, cell| (cell.bytes().map(usize::from).sum::<usize>() % 97).to_string());
    }
    change(folder, file, "contract_status", |_, _, cell| u8::from(cell == "Sent").to_string());
}

/// Gives the features meaningless names and takes their declarations away.
fn disguise(folder: &Folder) -> impl Fn(&str) -> String + use<> {
    let header = cells(&folder.read(HONEST)).swap_remove(0);
    let names: Vec<String> =
        header.iter().enumerate().map(|(n, name)| if n < 3 { name.clone() } else { format!("f{n}") }).collect();
    for file in [HONEST, LEAKY] {
        folder.replace(file, &header.join(","), &names.join(","));
    }
    folder.edit("leakcheck.toml", |config| config.split("[features]").next().unwrap().into());
    move |name| names[header.iter().position(|other| other == name).unwrap()].clone()
}

fn check_seeds(seeds: std::ops::Range<u64>, accounts: usize) {
    for seed in seeds {
        for (transformed, disguised) in [(false, false), (true, false), (false, true), (true, true)] {
            let folder = Folder::demo(accounts, seed);
            [HONEST, LEAKY].into_iter().filter(|_| transformed).for_each(|file| transform(&folder, file));
            let renamed = disguised.then(|| disguise(&folder));
            let (leaky, honest) = (gate(&folder, LEAKY), gate(&folder, HONEST));
            println!("seed {seed}, transformed {transformed}, disguised {disguised}");
            assert!(honest["passed"] == true, "{}", honest["findings"][0]);
            assert_eq!(leaky["gate"]["failing"].as_array().unwrap().len(), PLANTED.len(), "{}", leaky["gate"]);
            PLANTED.iter().for_each(|(name, offset)| {
                assert_dated(&leaky, &renamed.as_ref().map_or(name.to_string(), |r| r(name)), *offset)
            });
        }
    }
}

#[test]
fn dates_every_planted_column_and_passes_the_honest_table() {
    check_seeds(1..4, 800);
}

#[test]
fn a_flag_is_not_cleared_by_a_recency_that_fits_it_only_when_each_row_picks_its_day() {
    let folder = Folder::demo(2400, 33);
    transform(&folder, LEAKY);
    let renamed = disguise(&folder);
    assert_dated(&gate(&folder, LEAKY), &renamed("contract_status"), 30);
}

#[test]
#[ignore = "takes a few minutes"]
fn does_so_on_fifty_seeds() {
    check_seeds(1..51, 2400);
}

#[test]
fn a_table_built_the_night_before_is_honest_and_one_built_the_morning_after_is_not() {
    let folder = Folder::demo(1500, 2);
    for (offset, passed) in [(-30, true), (-1, true), (0, true), (4, false)] {
        folder.run(&format!("build -o t.csv --offset {offset}")).expect(0);
        let report = gate(&folder, "t.csv");
        let read = &item(&report, "portal_sessions_90d")["read_between"];
        assert!(
            report["passed"] == passed && number(&read[0]) <= offset.into() && number(&read[1]) >= offset.into(),
            "{offset}: {read}"
        );
    }
}

#[test]
fn a_plain_date_filter_leaks_rebooking_on_site() {
    let folder = Folder::demo(800, 2);
    let config = folder.read("leakcheck.toml");
    folder.replace("leakcheck.toml", "renewal_start = \"RebookingOpens\"", "renewal_start = \"Later\"");
    folder.edit("editions.csv", |text| text.replace('\n', ",2030-01-01\n").replacen("2030-01-01", "Later", 1));
    folder.run("build -o t.csv").expect(0);
    let report = gate(folder.write("leakcheck.toml", config), "t.csv");
    assert!(findings(&report, "renewal-before-cutoff").iter().any(|finding| finding.starts_with("stands_booked")));
    assert_eq!(item(&report, "stands_booked")["verdict"], "leak");
}

#[test]
fn a_leak_in_a_few_rows_or_in_one_edition_counts() {
    let in_few_rows = |row: usize, _: &[String]| row.is_multiple_of(150);
    let in_one_edition = |_: usize, cells: &[String]| cells[1] == "FoodTec 2024";
    for is_leaky in [&in_few_rows as &dyn Fn(usize, &[String]) -> bool, &in_one_edition] {
        let folder = Folder::demo(2400, 4);
        let leaky = cells(&folder.read(LEAKY));
        for name in ["health_score", "portal_sessions_90d"] {
            let column = leaky[0].iter().position(|other| other == name).unwrap();
            change(&folder, HONEST, name, |row, cells, cell| {
                if is_leaky(row, cells) { &leaky[row][column] } else { cell }.into()
            });
        }
        let report = gate(&folder, HONEST);
        assert_eq!(report["gate"]["failing"], serde_json::json!(["portal_sessions_90d", "health_score"]));
        assert_dated(&report, "health_score", 21);
    }
}

#[test]
fn one_late_snapshot_for_all_rows_is_dated() {
    let folder = Folder::demo(1500, 5);
    let snapshot: std::collections::HashMap<String, Vec<String>> =
        cells(&folder.run("build -o - --at 2025-10-05").stdout).into_iter().map(|row| (row[0].clone(), row)).collect();
    let column = snapshot["AccountId"].iter().position(|name| name == "health_score").unwrap();
    change(&folder, HONEST, "health_score", |_, row, _| snapshot[&row[0]][column].clone());
    let report = gate(&folder, HONEST);
    assert_eq!(item(&report, "health_score")["match"]["fixed_date"], serde_json::json!(["2025-10-05", "2025-10-05"]));
    assert_eq!(report["gate"]["failing"], serde_json::json!(["health_score"]));
}

#[test]
fn a_declared_feature_that_matches_nothing_is_unproved_and_fails_if_it_carries_signal() {
    let folder = Folder::demo(600, 6);
    change(&folder, HONEST, "employees", |row, _, _| (row * 7919 % 1000).to_string());
    let report = gate(&folder, HONEST);
    assert!(
        item(&report, "employees")["verdict"] == "unverifiable"
            && report["passed"] == true
            && findings(&report, "no-match").len() == 1
    );
    change(&folder, HONEST, "employees", |row, cells, _| {
        (row * 7919 % 1000 + 300 * usize::from(cells[2] == "1")).to_string()
    });
    assert_eq!(gate(&folder, HONEST)["gate"]["failing"], serde_json::json!(["employees"]));
    folder
        .append("rules.toml", "[[waive]]\nmatch = 'employees'\nreason = 'From the data vendor.'\nexpires = 2999-01-01");
    let report = gate(&folder, HONEST);
    assert!(report["passed"] == true && item(&report, "employees")["waived"] == "From the data vendor.");
    folder
        .replace("rules.toml", "2999", "2020")
        .append("rules.toml", "[[waive]]\nmatch = 'employes'\nreason = 'Misspelt.'");
    folder
        .run("audit --train train_honest.csv")
        .expect(1)
        .says(&["expired on 2020-01-01", "`employes` matches nothing"]);
}

#[test]
fn a_column_that_cannot_be_traced_is_unverifiable_at_best_and_still_checked() {
    let folder = Folder::demo(800, 7);
    let mut rows = cells(&folder.read(HONEST));
    for (number, row) in rows.iter_mut().enumerate() {
        let telltale = if row[2] == "1" && number % 3 == 0 { "x" } else { "" };
        row.extend(if number == 0 {
            ["noise".into(), "memo".into()]
        } else {
            [(number * 7919 % 101).to_string(), telltale.into()]
        });
    }
    let report = gate(folder.write(HONEST, csv(&rows)), HONEST);
    assert_eq!([ruling(&report, "noise"), ruling(&report, "memo")], ["unverifiable investigate", "leak drop"]);
}

#[test]
fn fail_on_moves_the_bar() {
    let folder = Folder::demo(600, 8);
    folder.run("audit --train train_honest.csv").expect(0).says(&["15 of 16 features proved"]);
    folder.run("audit --train train_honest.csv --fail-on unverifiable").expect(1).says(&["1 of 16 features fails"]);
}

#[test]
fn the_users_own_scores_are_priced_and_compared_with_their_list() {
    let folder = Folder::demo(800, 9);
    let mut rows = cells(&folder.read(HONEST));
    rows.iter_mut().for_each(|row| row.push(row[2].replace("Churned", "Predicted")));
    folder.write(HONEST, csv(&rows)).replace("leakcheck.toml", "value = 14500", "value = 'spend'");
    folder.append(
        "leakcheck.toml",
        "[model]\nfile = 'train_honest.csv'\nscore = 'Predicted'\nbaseline = 'OnRiskList'\nignore = ['industry']",
    );
    let report = folder.report("audit");
    assert!(report["auc"]["as_given"] == 1.0 && report["auc"]["stand_in"] == false && report["passed"] == true);
    assert!(
        !verdicts(&report["features"]).contains_key("Predicted")
            && report["money"]["assumptions"]["value_column"] == "spend"
    );
    assert!((number(&report["money"]["as_given"]["lift"]) - 1.0 / number(&report["churn_rate"])).abs() < 1e-9);
    let list = &report["baselines"][2];
    assert!(
        (number(&list["auc"]) + number(&list["advantage"]["value"]) - number(&report["auc"]["honest"])).abs() < 1e-9
    );
    assert!(list["name"] == "OnRiskList" && number(&report["treatment"]["dependence_on_risk"]["low"]) > 0.5);
}

#[test]
fn a_column_scaled_within_each_edition_is_still_dated() {
    let folder = Folder::demo(800, 4);
    for file in [HONEST, LEAKY] {
        change(&folder, file, "health_score", |_, row, cell| {
            let scale = f64::from(row[1].bytes().map(u32::from).sum::<u32>() % 7 + 1);
            cell.parse().map_or(String::new(), |x: f64| format!("{:.6}", (x - 9.0 * scale) / scale))
        });
    }
    assert_eq!(ruling(&gate(&folder, HONEST), "health_score"), "clean keep");
    assert_dated(&gate(&folder, LEAKY), "health_score", 21);
}
