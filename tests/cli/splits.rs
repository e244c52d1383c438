//! The user's own split into training and test rows.

use rand::RngExt;
use serde_json::Value;

use crate::support::{Folder, cells, csv, findings, number, seeded, table};

const ACCOUNTS: usize = 400;
const MONTHS: usize = 6;

/// Monthly rows, whose features tell accounts apart and whose label seldom changes.
fn monthly(flags: &str, is_test: impl Fn(usize, usize, f64) -> bool) -> Value {
    let mut random = seeded(1);
    let accounts: Vec<[f64; 4]> = (0..ACCOUNTS).map(|_| random.random()).collect();
    let row = |i: usize| {
        let (account, month, [a, b, c, luck]) = (i / MONTHS, i % MONTHS, accounts[i / MONTHS]);
        let (churned, side) =
            (a + 2.0 * luck > 1.9, ["train", "test"][usize::from(is_test(account, month, random.random()))]);
        format!("{account},2024-0{}-01,{a:.4},{b:.4},{c:.4},{:.4},{churned},{side}", month + 1, random.random::<f64>())
    };
    let folder = Folder::with(&[("t.csv", &table("Id,Month,a,b,c,d,Churned,Set", ACCOUNTS * MONTHS, row))]);
    folder.report(&format!("scan t.csv --target Churned --group Id --split Set{flags}"))
}

#[test]
fn a_random_split_of_monthly_rows_is_priced() {
    let report = monthly("", |_, _, chance| chance < 0.25);
    let (split, price) = (&report["split"], &report["split"]["price"]);
    assert!(
        number(&split["shared_accounts"]) > 300.0 && number(&price["auc"]) > number(&price["sound_auc"]) + 0.05,
        "{split}"
    );
    assert_eq!(report["gate"]["failing_checks"], serde_json::json!(["split-ties"]));
    assert!(number(&monthly(" --time Month", |_, _, chance| chance < 0.25)["split"]["early_test_rows"]) > 400.0);
}

#[test]
fn a_split_by_time_or_by_account_passes() {
    let by_time = monthly("", |_, month, _| month >= 4);
    assert!(by_time["passed"] == true && by_time["split"]["early_test_rows"] == 0, "{}", by_time["split"]);
    let by_account = monthly("", |account, _, _| account % 4 == 0);
    assert!(by_account["passed"] == true && findings(&by_account, "split-ties").is_empty());
}

#[test]
fn a_split_after_oversampling_fails_and_one_before_it_passes() {
    for (blend, is_split_first) in [(false, false), (true, false), (false, true), (true, true)] {
        let mut random = seeded(2);
        let mut rows: Vec<([f64; 4], bool, bool)> =
            (0..1500).map(|i| (random.random(), i % 8 == 0, random.random_bool(0.25))).collect();
        let rare: Vec<[f64; 4]> =
            rows.iter().filter(|row| row.1 && !(is_split_first && row.2)).map(|row| row.0).collect();
        for one in rare.iter().cycle().take(900) {
            let distance = |other: &&[f64; 4]| (0..4).map(|i| (one[i] - other[i]).powi(2)).sum::<f64>();
            let near =
                rare.iter().filter(|other| *other != one).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap();
            let share = if blend { random.random() } else { 0.0 };
            rows.push((
                [0, 1, 2, 3].map(|i| one[i] + share * (near[i] - one[i])),
                true,
                !is_split_first && random.random_bool(0.25),
            ));
        }
        let row =
            |i: usize| format!("{},{},{}", rows[i].0.map(|x| x.to_string()).join(","), rows[i].1, u8::from(rows[i].2));
        let report = Folder::with(&[("t.csv", &table("a,b,c,d,y,is_test", rows.len(), row))])
            .report("scan t.csv --target y --split is_test");
        assert_eq!(findings(&report, "split-copies").is_empty(), is_split_first, "{blend}: {}", report["split"]);
        assert!(is_split_first || report["passed"] == false);
    }
}

#[test]
fn an_audit_knows_each_rows_cutoff_and_when_its_label_settled() {
    let folder = Folder::demo(600, 1);
    let split = |is_test: &dyn Fn(usize, &str) -> bool, copies: usize| {
        let mut rows = cells(&folder.read("train_honest.csv"));
        rows.extend(rows[1..=copies].to_vec());
        for (i, row) in rows.iter_mut().enumerate() {
            row.push(if i == 0 { "Set" } else { ["train", "test"][usize::from(is_test(i, &row[1]))] }.into());
        }
        folder.write("t.csv", csv(&rows)).report("audit --train t.csv --split Set")
    };
    let sound = split(&|_, edition| edition.ends_with("2025"), 0);
    assert!(
        sound["passed"] == true
            && sound["split"]["early_test_rows"] == 0
            && sound["features"].as_array().unwrap().len() == 16
    );
    assert!(
        number(&sound["split"]["unsettled_training_rows"]) > 0.0,
        "FoodTec 2024 settles after PackWorld 2025 closes"
    );
    let copied = split(&|i, _| i < 20, 10);
    assert!(copied["split"]["copied_test_rows"] == 10 && copied["passed"] == false);
}

#[test]
fn a_split_must_say_which_side_is_which() {
    let folder = Folder::with(&[("t.csv", &table("x,y,fold", 100, |i| format!("{i},{},{}", i % 2, i / 50)))]);
    folder.run("scan t.csv --target y --split fold").refuses(&["column `fold`", "neither train nor test"]);
}

#[test]
fn a_split_with_no_accounts_or_times_says_what_went_unchecked() {
    let row = |i: usize| format!("{},{},{}", i * 37 % 1009, i.is_multiple_of(3), i.is_multiple_of(5));
    let folder = Folder::with(&[("t.csv", &table("x,y,is_test", 600, row))]);
    folder.run("scan t.csv --target y --split is_test").expect(0).says(&["copies only", "--group"]);
}
