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
    for name in ["fold", "not_test", "train_test"] {
        let folder =
            Folder::with(&[("t.csv", &table(&format!("x,y,{name}"), 100, |i| format!("{i},{},{}", i % 2, i / 50)))]);
        folder.run(&format!("scan t.csv --target y --split {name}")).refuses(&[name, "neither train nor test"]);
    }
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

/// Accounts with steady features, each marked as churned in its last `ahead` months. Training ends `gap` months early.
fn leavers(ahead: usize, gap: usize, month: fn(usize) -> String, flags: &str) -> Value {
    let (mut random, mut rows) = (seeded(5), Vec::new());
    for account in 0..900 {
        let ([a, b, c], last): ([f64; 3], usize) = (random.random(), random.random_range(2..40));
        for at in (0..=last.min(17)).filter(|at| !(12 - gap..12).contains(at)) {
            rows.push(format!("{account},{},{a:.3},{b:.3},{c:.3},{},{}", month(at), last < at + ahead, at >= 12));
        }
    }
    let folder = Folder::with(&[("t.csv", &table("Id,Month,a,b,c,y,is_test", rows.len(), |row| rows[row].clone()))]);
    folder.report(&format!("scan t.csv --target y --group Id --split is_test --time Month{flags}"))
}

#[test]
fn labels_that_look_ahead_need_a_gap_however_months_are_written() {
    const NAMES: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
    let spellings: [fn(usize) -> String; 3] = [
        |at| format!("{} {}", NAMES[at % 12], 2023 + at / 12),
        |at| format!("{:02}/{}", at % 12 + 1, 2023 + at / 12),
        |at| format!("M{at}"),
    ];
    for month in spellings {
        let (overlapping, apart) = (leavers(8, 0, month, ""), leavers(8, 7, month, ""));
        assert!(
            overlapping["passed"] == false && overlapping["split"]["labels_settle"] == "ahead",
            "{}",
            overlapping["split"]
        );
        assert!(apart["passed"] == true && apart["split"]["early_test_rows"] == 0, "{}", apart["split"]);
    }
    let serial = leavers(1, 0, |at| (45_000 + 30 * at).to_string(), " --horizon-days 30");
    assert_eq!(serial["split"]["unsettled_training_rows"], 0);
    let unsettled = |flags: &str| leavers(1, 0, spellings[0], flags)["split"]["unsettled_training_rows"].clone();
    assert!(
        unsettled("").is_null()
            && unsettled(" --horizon-days 31") == 0
            && number(&unsettled(" --horizon-days 32")) > 500.0
    );
}

#[test]
fn a_time_must_be_there_and_have_an_order() {
    for (times, problem) in [(["2024-01-01", ""], "blank"), (["Spring 2024", "Fall 2024"], "comes in time")] {
        let row = |i: usize| format!("{i},{},{},{}", i % 2, i < 30, times[usize::from(i > 60)]);
        let folder = Folder::with(&[("t.csv", &table("x,y,is_test,t", 100, row))]);
        folder.run("scan t.csv --target y --split is_test --time t").refuses(&["column `t`", problem]);
    }
}

#[test]
fn copies_with_noise_are_priced() {
    for copies in [1, 4] {
        let mut random = seeded(6);
        let originals = Vec::from_iter((0..4000 / copies).map(|_| random.random::<[f64; 8]>()));
        let row = |i: usize| {
            let own = originals[i / copies];
            let noisy =
                Vec::from_iter(own[1..].iter().map(|value| format!("{:.3}", value + random.random::<f64>() / 200.0)));
            format!("{},{},{}", noisy.join(","), own[0] + own[1] / 2.0 > 1.0, random.random_bool(0.25))
        };
        let folder = Folder::with(&[("t.csv", &table("a,b,c,d,e,f,g,y,is_test", 4000, row))]);
        let report = folder.report("scan t.csv --target y --split is_test");
        assert_eq!([report["passed"] == true, report["split"]["near_copy_share"].is_null()], [copies == 1; 2]);
    }
}

#[test]
fn an_audit_lets_the_training_rows_be_resampled_and_not_the_test_rows() {
    let folder = Folder::demo(1500, 1);
    let failing = |copies: &dyn Fn(usize, bool, bool) -> usize| {
        let all = cells(&folder.read("train_honest.csv"));
        let label = all[0].iter().position(|name| name == "Churned").unwrap();
        let mut rows = vec![[&all[0][..], &["is_test".into()]].concat()];
        for (index, row) in all.iter().enumerate().skip(1) {
            let is_test = row[1].ends_with("2025");
            rows.extend(vec![[&row[..], &[is_test.to_string()]].concat(); copies(index, is_test, row[label] == "1")]);
        }
        folder.write("t.csv", csv(&rows)).report("audit --train t.csv --split is_test")["gate"]["failing_checks"]
            .to_string()
    };
    assert!(
        !failing(&|index, is_test, churned| usize::from(is_test || churned || index % 3 == 0))
            .contains("selected-rows")
    );
    assert!(!failing(&|_, is_test, churned| if churned && !is_test { 3 } else { 1 }).contains("selected-rows"));
    assert!(
        failing(&|index, is_test, churned| usize::from(!is_test || churned || index % 3 == 0))
            .contains("selected-rows")
    );
}

#[test]
fn dormant_customers_who_meet_by_chance_are_no_copies() {
    for seed in 0..6 {
        let mut random = seeded(seed);
        let row = |i: usize| {
            let level = (random.random::<f64>() * 13.0 - 5.0).exp();
            let amounts = [(); 6].map(|()| format!("{:.2}", level * (0.5 + random.random::<f64>())));
            format!(
                "{i},{},{},{}",
                amounts.join(","),
                random.random_bool(if level < 1.0 { 0.6 } else { 0.2 }),
                i.is_multiple_of(4)
            )
        };
        let folder = Folder::with(&[("t.csv", &table("id,a,b,c,d,e,f,y,is_test", 1000, row))]);
        let split = &folder.report("scan t.csv --target y --group id --split is_test")["split"];
        assert!(split["copied_test_rows"] == 0 && split["shared_accounts"] == 0, "{split}");
    }
}

#[test]
fn one_copy_of_a_row_like_no_other_fails() {
    let mut random = seeded(1);
    let mut rows = Vec::from_iter((0..1000).map(|_| random.random::<[u16; 5]>().map(|n| format!("{n}.5")).join(",")));
    rows[12] = rows[9].clone();
    let row = |i: usize| format!("{},{},{}", rows[i], i.is_multiple_of(3), i.is_multiple_of(4));
    let report = Folder::with(&[("t.csv", &table("a,b,c,d,e,y,is_test", 1000, row))])
        .report("scan t.csv --target y --split is_test");
    assert!(report["split"]["copied_test_rows"] == 1 && report["passed"] == false);
}
