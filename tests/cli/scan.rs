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
        item(&report, "customer")["verdict"] == "unverifiable"
            && item(&report, "lost_reason")["verdict"] == "unverifiable"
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

/// Scans `rows` rows with this much churn: three honest features, and the `extra` columns.
fn scan_at(churn: f64, rows: usize, header: &str, mut extra: impl FnMut(bool, &mut ChaCha8Rng) -> String) -> Value {
    let mut random = seeded(2);
    let line = |_| {
        let churned = random.random_bool(churn);
        let honest: String =
            (0..3).map(|_| format!("{:.2},", normal(&mut random) + 0.4 * f64::from(churned))).collect();
        format!("{},{honest}{}", u8::from(churned), extra(churned, &mut random))
    };
    Folder::with(&[("t.csv", &table(&format!("y,a,b,c,{header}"), rows, line))]).report("scan t.csv --target y")
}

/// Common and rare churn, each with rows enough.
const RATES: [(f64, usize); 2] = [(0.28, 3000), (0.01, 20_000)];

#[test]
fn blanks_filled_by_outcome_are_found_and_blanks_filled_blindly_are_not() {
    for (churn, rows) in RATES {
        let report = scan_at(churn, rows, "by_class,by_segment,median,blind,blind_segment", |churned, random| {
            let (class, segment) = (f64::from(churned), f64::from(random.random_range(0..8)));
            let fills =
                [50.123 - class, 44.017 + 1.5 * segment - 0.4 * class, 51.0 - 3.0 * class, 50.123, 44.017 + segment];
            let cell = |(column, fill): (usize, f64)| match (random.random_bool(0.25), 50.0 + 10.0 * normal(random)) {
                (true, _) => fill.to_string(),
                (false, value) if column == 2 => value.round().to_string(),
                (false, value) => format!("{value:.2}"),
            };
            fills.into_iter().enumerate().map(cell).collect::<Vec<_>>().join(",")
        });
        assert_eq!(flagged(&report), ["by_class suspect", "by_segment suspect", "median suspect"], "{churn}");
    }
}

#[test]
fn a_deciding_value_is_not_shown_when_redacted() {
    let filled = |row: usize, churned: bool, random: &mut ChaCha8Rng| match row % 8 {
        0 => (50.25 - f64::from(churned)).to_string(),
        _ => format!("{:.1}", 50.0 + 10.0 * normal(random)),
    };
    assert!(findings(&scan("x", "", filled), "deciding-value")[0].contains("49.25"));
    assert!(!findings(&scan("x", "--redact", filled), "deciding-value")[0].contains("49.25"));
}

#[test]
fn a_leave_one_out_encoding_is_found_and_a_plain_one_is_not() {
    for (churn, count) in RATES {
        let mut random = seeded(3);
        let rows: Vec<(usize, bool)> =
            (0..count).map(|_| (random.random_range(0..60), random.random_bool(churn))).collect();
        let mut sums = [(0.0, 0.0); 60];
        rows.iter().for_each(|&(level, y)| sums[level] = (sums[level].0 + f64::from(y), sums[level].1 + 1.0));
        let line = |row: usize| {
            let ((level, y), (churners, size)) = (rows[row], sums[rows[row].0]);
            let left_out = (churners - f64::from(y)) / (size - 1.0);
            format!("{},k{level},{left_out},{},{}", u8::from(y), 100.0 * left_out - 3.0, churners / size)
        };
        let folder = Folder::with(&[("t.csv", &table("y,level,encoded,scaled,plain", count, line))]);
        let report = folder.report("scan t.csv --target y");
        assert_eq!(flagged(&report), ["encoded suspect", "scaled suspect"], "{churn}");
        assert_eq!(flagged(&folder.report("scan t.csv --target y --ignore level,encoded,plain")), ["scaled suspect"]);
    }
}

#[test]
fn a_number_that_only_identifies_the_account_is_no_encoding() {
    for uneven in [false, true] {
        let mut random = seeded(4);
        let mut lines = Vec::new();
        for _ in 0..600 {
            let (churned, size, share) = (random.random_bool(0.28), normal(&mut random), random.random::<f64>());
            for _ in 0..if uneven { (1.0 + normal(&mut random)).exp().ceil() as usize } else { 6 } {
                lines.push(format!("{},{size:.4},{share:.4},{:.2}", u8::from(churned), normal(&mut random)));
            }
        }
        let folder = Folder::with(&[("t.csv", &table("y,size,share,usage", lines.len(), |row| lines[row].clone()))]);
        for ignored in ["usage --ignore share", "share", "usage"] {
            assert!(
                findings(&folder.report(&format!("scan t.csv --target y --ignore {ignored}")), "deciding-value")
                    .is_empty()
            );
        }
    }
}

#[test]
fn a_field_filled_mostly_for_one_outcome_is_found_at_any_base_rate() {
    for (churn, rows) in RATES {
        let report = scan_at(churn, rows, "lost,won,optional,contract", |churned, random| {
            let shares = [[0.03, 0.5], [0.6, 0.04], [0.2, 0.45], [0.3, 0.06]];
            shares.map(|share| if random.random_bool(share[usize::from(churned)]) { "x" } else { "" }).join(",")
        });
        assert_eq!(flagged(&report), ["lost suspect", "won suspect"], "{churn}");
    }
}

#[test]
fn a_flag_that_multiplies_the_odds_is_found_when_churn_is_rare() {
    let report = scan_at(0.01, 20_000, "notice,warning", |churned, random| {
        let shares = [[0.003, 0.4], [0.04, 0.3]];
        shares.map(|share| u8::from(random.random_bool(share[usize::from(churned)])).to_string()).join(",")
    });
    assert_eq!(flagged(&report), ["notice suspect"]);
}

#[test]
fn columns_that_give_the_outcome_only_together_are_found() {
    type Make = fn(bool, f64, &mut ChaCha8Rng) -> String;
    let pairs: [(&str, Make); 8] = [
        ("difference", |y, x, _| format!("{:.1},{:.1}", 100.0 * x, 100.0 * x + f64::from(y))),
        ("ratio", |y, x, _| format!("{:.4},{:.4}", x.exp(), x.exp() * if y { 0.85 } else { 1.05 })),
        ("sum", |y, x, _| format!("{:.1},{:.1}", 100.0 * x, 3.0 * f64::from(y) - 100.0 * x)),
        ("units", |y, x, _| format!("{:.2},{:.2}", 100.0 * x, 37.0 * x + f64::from(y))),
        ("change", |y, x, random| format!("{x:.3},{:.3}", x + 0.1 * f64::from(y) * normal(random))),
        ("exclusive or", |y, x, _| format!("{},{}", if x > 0.0 { "red" } else { "blue" }, u8::from(y != (x > 0.0)))),
        ("equality", |y, _, random| {
            let plan = random.random_range(0..6);
            format!("p{plan},p{}", (plan + u32::from(y) * random.random_range(1..6)) % 6)
        }),
        ("some differ", |y, _, random| {
            let plan = random.random_range(0..6);
            format!("p{plan},p{}", (plan + u32::from(y && random.random_bool(0.4))) % 6)
        }),
    ];
    for (churn, rows) in RATES {
        for (name, make) in pairs {
            let report = scan_at(churn, rows, "p,q", |churned, random| make(churned, normal(random), random));
            assert_eq!(flagged(&report), ["p suspect", "q suspect"], "{name} at {churn}");
        }
        let trend = scan_at(churn, rows, "p,q", |churned, random| {
            let level = 10.0 * normal(random);
            format!("{level:.2},{:.2}", level + normal(random) - f64::from(churned))
        });
        assert!(flagged(&trend).is_empty());
    }
}

#[test]
fn of_a_plan_and_its_result_only_the_result_is_flagged() {
    let report = scan("planned_spend,spend", "", |_, churned, random| {
        let planned = 1000.0 + 100.0 * normal(random);
        format!("{planned:.0},{:.0}", planned - 5.0 * f64::from(churned))
    });
    assert_eq!(flagged(&report), ["spend suspect"]);
}

#[test]
fn a_pair_is_found_far_apart_in_a_wide_table() {
    let header: String = (0..400).map(|column| format!("n{column},")).collect();
    let report = scan_at(0.28, 600, &format!("p,{header}q"), |churned, random| {
        let noise: String = (0..400).map(|_| format!("{:.1},", normal(random))).collect();
        let level = 100.0 * normal(random);
        format!("{level:.1},{noise}{:.1}", level + f64::from(churned))
    });
    assert_eq!(flagged(&report), ["p suspect", "q suspect"]);
}

#[test]
fn copied_rows_stay_in_one_fold_even_under_new_ids() {
    let mut random = seeded(5);
    let mut features = || [0; 8].map(|_| format!("{:.2}", normal(&mut random))).join(",");
    let originals: Vec<String> = (0..1040).map(|_| features()).collect();
    // 40 churners, each 25 times.
    let line = |row: usize| {
        let original = if row < 1000 { row } else { 1000 + row % 40 };
        format!("{},{},{}", row * 7919 % 2003, u8::from(row >= 1000), originals[original])
    };
    let folder = Folder::with(&[("t.csv", &table("id,y,a,b,c,d,e,f,g,h", 2000, line))]);
    for arguments in ["", " --ignore id", " --group id"] {
        let report = folder.report(&format!("scan t.csv --target y{arguments}"));
        assert!(findings(&report, "repeated-rows")[0].contains("960 rows"));
        assert!(flagged(&report).is_empty() && number(&report["auc"]["as_given"]) < 0.65);
    }
}

#[test]
fn rows_that_are_alike_by_chance_are_not_copies() {
    let mut random = seeded(6);
    let line = |row| {
        let (churned, levels) = (random.random_bool(0.28), [0; 4].map(|_| random.random_range(0..5).to_string()));
        format!("{row},{},{},{}", u8::from(churned), levels.join(","), u8::from(churned))
    };
    let folder = Folder::with(&[("t.csv", &table("id,y,a,b,c,d,gone", 3000, line))]);
    let report = folder.report("scan t.csv --target y");
    assert!(findings(&report, "repeated-rows").is_empty() && flagged(&report) == ["gone leak"]);
}

#[test]
fn a_name_is_suspect_only_with_signal() {
    let header = "calls_after,post_code,next_of_kin,final_noise,deal_stage,sales_stage,stage";
    let report = scan(header, "", |_, churned, random| {
        let shifts = [0.6, 0.6, 0.6, 0.0, 0.4, 0.0, 0.4];
        shifts.map(|shift| format!("{:.2}", normal(random) + shift * f64::from(churned))).join(",")
    });
    assert_eq!(flagged(&report), ["calls_after suspect", "deal_stage suspect"]);
}

#[test]
fn a_strong_scale_is_excused_by_an_honest_peer_and_not_by_another_leak() {
    let pair = |shifts: [f64; 2]| {
        flagged(&scan("p,q", "", |_, churned, random| {
            shifts.map(|shift| format!("{:.2}", normal(random) + shift * f64::from(churned))).join(",")
        }))
    };
    assert!(pair([2.1, 1.25]).is_empty());
    assert_eq!(pair([2.1, 2.1]).len(), 2);
}
