//! The user's own split into training and test rows.

use rand::RngExt;
use serde_json::Value;

use crate::support::{Folder, cells, csv, findings, number, seeded, table};

const ACCOUNTS: usize = 400;
const MONTHS: usize = 6;
const SELDOM: f64 = 0.03;

/// Monthly rows, whose features tell accounts apart and whose label changes in a share of rows.
fn monthly(flags: &str, changes: f64, is_test: impl Fn(usize, usize, f64) -> bool) -> Value {
    let mut random = seeded(1);
    let accounts: Vec<[f64; 4]> = (0..ACCOUNTS).map(|_| random.random()).collect();
    let row = |i: usize| {
        let (account, month, [a, b, c, luck]) = (i / MONTHS, i % MONTHS, accounts[i / MONTHS]);
        let (churned, side) = (
            (a + 2.0 * luck > 1.9) != random.random_bool(changes),
            ["train", "test"][usize::from(is_test(account, month, random.random()))],
        );
        format!("{account},2024-0{}-01,{a:.4},{b:.4},{c:.4},{:.4},{churned},{side}", month + 1, random.random::<f64>())
    };
    let folder = Folder::with(&[("t.csv", &table("Id,Month,a,b,c,d,Churned,Set", ACCOUNTS * MONTHS, row))]);
    folder.report(&format!("scan t.csv --target Churned --group Id --split Set{flags}"))
}

#[test]
fn a_random_split_of_monthly_rows_is_priced() {
    let report = monthly("", SELDOM, |_, _, chance| chance < 0.25);
    let (split, price) = (&report["split"], &report["split"]["price"]);
    assert!(
        number(&split["shared_accounts"]) > 300.0 && number(&price["auc"]) > number(&price["sound_auc"]) + 0.05,
        "{split}"
    );
    assert_eq!(report["gate"]["failing_checks"], serde_json::json!(["split-ties"]));
    assert!(
        number(&monthly(" --time Month", SELDOM, |_, _, chance| chance < 0.25)["split"]["early_test_rows"]) > 400.0
    );
}

#[test]
fn a_split_by_time_or_by_account_passes() {
    let by_time = monthly("", SELDOM, |_, month, _| month >= 4);
    assert!(by_time["passed"] == true && by_time["split"]["early_test_rows"] == 0, "{}", by_time["split"]);
    let by_account = monthly("", SELDOM, |account, _, _| account % 4 == 0);
    assert!(by_account["passed"] == true && findings(&by_account, "split-ties").is_empty());
}

#[test]
fn time_excuses_no_split_of_accounts_that_keep_one_label() {
    for report in
        [monthly(" --time Month", 0.0, |_, _, chance| chance < 0.25), monthly("", 0.0, |_, month, _| month >= 4)]
    {
        assert!(
            report["passed"] == false && findings(&report, "split-ties")[0].contains("keeps one label"),
            "{}",
            report["split"]
        );
    }
    assert_eq!(monthly(" --time Month", 0.0, |account, _, _| account % 4 == 0)["passed"], true);
}

#[test]
fn copies_on_the_training_side_do_not_make_copies_of_chance_meetings() {
    let mut random = seeded(4);
    let mut draw = |row: usize| {
        let counts = [(); 6].map(|()| (0..16).filter(|_| random.random_bool(0.5)).count().to_string());
        (counts.join(","), row.is_multiple_of(7), row.is_multiple_of(4))
    };
    let mut rows = Vec::from_iter((0..4000).map(&mut draw));
    let rare = Vec::from_iter(rows.iter().filter(|row| row.1 && !row.2).cloned());
    rows.extend(rare.into_iter().cycle().take(2100));
    let row = |i: usize| format!("{},{},{}", rows[i].0, rows[i].1, rows[i].2);
    let folder = Folder::with(&[("t.csv", &table("a,b,c,d,e,f,y,is_test", rows.len(), row))]);
    let report = folder.report("scan t.csv --target y --split is_test");
    assert!(
        report["split"]["copied_test_rows"] == 0 && !findings(&report, "repeated-rows").is_empty(),
        "{}",
        report["split"]
    );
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

/// Flags and prices as floats. Blends raise the churners of the training side, or of both, to the renewers' number.
fn smoted(is_split_first: bool, leak: bool) -> Value {
    let mut random = seeded(3);
    let mut rows: Vec<([f64; 3], bool, bool)> = Vec::new();
    for _ in 0..3000 {
        let price = f64::from(random.random_range(2000..9000)) / 100.0;
        let churned = random.random_bool(price / 300.0);
        let flags = [random.random_bool(0.5), if leak { churned } else { random.random_bool(0.3) }].map(f64::from);
        rows.push(([price, flags[0], flags[1]], churned, random.random_bool(0.25)));
    }
    let (rare, common): (Vec<_>, Vec<_>) =
        rows.iter().copied().filter(|row| !(is_split_first && row.2)).partition(|row| row.1);
    for blend in 0..common.len() - rare.len() {
        let (one, other, part) =
            (rare[blend % rare.len()].0, rare[random.random_range(0..rare.len())].0, random.random::<f64>());
        rows.push((
            [0, 1, 2].map(|i| one[i] + part * (other[i] - one[i])),
            true,
            !is_split_first && random.random_bool(0.25),
        ));
    }
    let row = |i: usize| format!("{},{},{}", rows[i].0.map(|x| x.to_string()).join(","), rows[i].1, rows[i].2);
    Folder::with(&[("t.csv", &table("price,a,b,y,is_test", rows.len(), row))])
        .report("scan t.csv --target y --split is_test")
}

#[test]
fn synthetic_training_rows_neither_fail_a_column_nor_excuse_one() {
    let sound = smoted(true, false);
    assert!(sound["passed"] == true && sound["notes"].to_string().contains("test rows alone"), "{}", sound["summary"]);
    assert_eq!(smoted(true, true)["gate"]["failing"], serde_json::json!(["b"]));
    assert!(findings(&smoted(false, false), "split-copies")[0].contains("blends"));
}
