//! The statistical checks on a flat table.

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand_distr::{Distribution, StandardNormal};
use serde_json::Value;

use crate::support::{Folder, findings, item, number, seeded, table, verdicts};

fn normal(random: &mut ChaCha8Rng) -> f64 {
    StandardNormal.sample(random)
}

/// Scans five honest features and the `extra` columns, which are made from the row and its outcome.
fn scan(header: &str, arguments: &str, mut extra: impl FnMut(usize, bool, &mut ChaCha8Rng) -> String) -> Value {
    let mut random = seeded(1);
    let line = |row| {
        let churned = random.random_bool(0.28);
        let honest: String =
            (0..5).map(|_| format!("{:.2},", normal(&mut random) + 0.4 * f64::from(churned))).collect();
        format!("{},{honest}{}", u8::from(churned), extra(row, churned, &mut random))
    };
    let folder = Folder::with(&[("t.csv", &table(&format!("y,a,b,c,d,e,{header}"), 3000, line))]);
    folder.report(format!("scan t.csv --target y {arguments}").trim())
}

fn flagged(report: &Value) -> Vec<String> {
    verdicts(&report["features"])
        .into_iter()
        .filter(|(_, verdict)| verdict != "unverifiable")
        .map(|(name, verdict)| format!("{name} {verdict}"))
        .collect()
}

#[test]
fn a_group_that_decides_the_outcome_is_a_leak_at_any_auc() {
    let report = scan("filled,nonzero,level,sparse,leans", "", |row, churned, random| {
        let rare = churned && row % 12 == 0;
        let level = if churned && row % 10 == 1 { 9 } else { row % 4 };
        let leans = u8::from(random.random_bool(if churned { 0.4 } else { 0.1 }));
        format!(
            "{},{},L{level},{},{leans}",
            if rare { "x" } else { "" },
            if !churned && row % 5 == 0 { row } else { 0 },
            if row % 40 == 0 { "x" } else { "" }
        )
    });
    assert_eq!(flagged(&report), ["filled leak", "level leak", "nonzero leak"]);
    assert!(
        number(&item(&report, "filled")["auc"]) < 0.6
            && report.get("fields").is_none()
            && report.get("drift").is_none()
    );
}

#[test]
fn two_copies_do_not_hide_each_other_and_a_large_leak_does_not_mask_a_small_one() {
    let report = scan("one,two,smaller", "", |_, churned, random| {
        let leak = 4.0 * f64::from(churned) + normal(random);
        format!("{leak:.2},{:.2},{:.2}", 10.0 - leak, 1.35 * f64::from(churned) + normal(random))
    });
    assert_eq!(flagged(&report), ["one leak", "smaller suspect", "two leak"]);
    assert!(["one", "two"].iter().all(|name| number(&item(&report, name)["importance"]) > 0.1));
    assert!(number(&report["auc"]["as_given"]) > 0.99 && number(&report["auc"]["honest"]) < 0.76);
}

#[test]
fn separation_is_a_finding_unless_many_distinct_features_share_it() {
    let strong = |count| {
        move |_, churned: bool, random: &mut ChaCha8Rng| {
            (0..count)
                .map(|_| format!("{:.2}", 2.2 * f64::from(churned) + normal(random)))
                .collect::<Vec<_>>()
                .join(",")
        }
    };
    assert_eq!(findings(&scan("p", "", strong(1)), "separation").len(), 1);
    assert!(flagged(&scan("p,q,r,s,t", "", strong(5))).is_empty());
}

#[test]
fn identifiers_row_order_and_names_are_suspect_at_most() {
    let report = scan("ticket,customer,lost_reason", "", |row, churned, _| {
        format!(
            "{},C{:05},{}",
            row + 100_000 + 1500 * usize::from(churned && row % 2 == 0) * 9,
            row * 7919 % 3001,
            row % 3
        )
    });
    assert!(findings(&report, "identifier")[0].starts_with("ticket") && findings(&report, "row-order").is_empty());
    assert!(
        item(&report, "customer")["verdict"] == "unverifiable" && item(&report, "lost_reason")["verdict"] == "suspect"
    );
    let sorted = Folder::with(&[("t.csv", &table("y,x", 500, |row| format!("{},{}", u8::from(row < 150), row % 7)))]);
    sorted.run("scan t.csv --target y").expect(0).says(&["[row-order]"]);
}

#[test]
fn rows_of_one_account_are_not_independent_evidence() {
    let line = |row: usize| {
        format!(
            "{},{},{},{}",
            row / 30,
            u8::from((row / 30).is_multiple_of(4)),
            if (row / 30).is_multiple_of(40) { "x" } else { "" },
            row % 7
        )
    };
    let folder = Folder::with(&[("t.csv", &table("account,y,note,x", 2400, line))]);
    folder.run("scan t.csv --target y --ignore account").expect(1);
    assert!(flagged(&folder.report("scan t.csv --target y --group account")).is_empty());
}

#[test]
fn any_value_but_the_positive_one_is_negative_and_a_blank_is_left_out() {
    let folder = Folder::with(&[(
        "t.csv",
        &table("Status,x", 400, |row| format!("{},{}", ["Left", "Joined", "Stayed", ""][row % 4], row % 7)),
    )]);
    folder.run("scan t.csv --target status").refuses(&["`Joined`", "--positive"]);
    let report = folder.report("scan t.csv --target status --positive Left");
    assert!(
        report["rows"] == 300
            && report["inputs"][0]["left_out"][0]["rows"] == 100
            && (number(&report["churn_rate"]) - 1.0 / 3.0).abs() < 1e-9
    );
}

#[test]
fn boosted_trees_find_an_interaction_that_bins_cannot() {
    let interaction = |_, churned: bool, random: &mut ChaCha8Rng| {
        let (x, size) = (normal(random), normal(random).abs());
        format!("{x:.2},{:.2}", size * if (x > 0.0) == (churned == random.random_bool(0.9)) { 1.0 } else { -1.0 })
    };
    let auc = |arguments| number(&scan("p,q", arguments, interaction)["auc"]["as_given"]);
    assert!(auc("--model boosted") > auc("") + 0.1);
}

#[test]
fn noise_raises_at_most_one_alarm_in_a_hundred_scans() {
    let header: String = (0..200).map(|column| format!(",n{column}")).collect();
    let raises_alarm = |&seed: &u64| {
        let mut random = seeded(seed);
        let line = |_| {
            let cell = |column: usize| match column % 5 {
                0 => format!(",{:.2}", normal(&mut random)),
                1 => format!(",{}", if random.random_bool(0.002 * (1 + column / 5) as f64) { "x" } else { "" }),
                2 => format!(",k{}", random.random_range(0..3 * column)),
                3 => format!(",{}", u32::from(random.random_bool(0.03)) * random.random_range(1..50)),
                _ => format!(",{}", random.random_range(0..1_000_000)),
            };
            let cells: String = (0..200).map(cell).collect();
            format!("{}{cells}", u8::from(random.random_bool([0.05, 0.28, 0.5][seed as usize % 3])))
        };
        let folder = Folder::with(&[("t.csv", &table(&format!("y{header}"), [150, 500][seed as usize % 2], line))]);
        !flagged(&folder.report("scan t.csv --target y")).is_empty()
    };
    assert!((0..100).filter(raises_alarm).count() <= 1);
}

#[test]
fn noisy_copies_of_the_outcome_do_not_pass_as_an_easy_problem() {
    let report = scan("p,q,r,s", "", |_, churned, random| {
        [0; 4].map(|_| u8::from(churned != random.random_bool(0.02)).to_string()).join(",")
    });
    assert_eq!(flagged(&report), ["p leak", "q leak", "r leak", "s leak"]);
}

#[test]
fn a_placeholder_number_that_only_churners_hold_is_a_leak() {
    let report = scan("days", "", |row, churned, random| {
        if churned && row % 4 == 0 { "999".into() } else { format!("{:.1}", 50.0 + 10.0 * normal(random)) }
    });
    assert_eq!(flagged(&report), ["days leak"]);
}
