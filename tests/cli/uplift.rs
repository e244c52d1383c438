//! Targeting by effect, judged by a simulation's true probabilities.

use rand::RngExt;
use rand_distr::{Distribution, StandardNormal};
use serde_json::Value;

use crate::support::{Folder, cells, number, seeded, table};

const UPLIFT: &str = "uplift trial.csv --target churned --treatment offered";

/// The change that the offer makes to the log-odds of churn, given the features.
type Effect = fn(&[f64; 5]) -> f64;
const MIDDLING: Effect = |x| -1.6 * (-x[0] * x[0]).exp() + if x[2] > 1.0 { 0.8 } else { 0.0 };

/// A trial of `rows`, and 20,000 new customers with their true effect.
fn simulate(rows: usize, seed: u64, effect: Effect, offer: fn(&[f64; 5]) -> f64) -> Folder {
    let mut random = seeded(seed);
    let mut line = |in_trial: bool| {
        let x: [f64; 5] = std::array::from_fn(|_| StandardNormal.sample(&mut random));
        let chances = [0.0, effect(&x)].map(|change| 1.0 / (1.0 + (1.0 - 1.5 * x[0] - x[1] - change).exp()));
        let offered = usize::from(random.random_bool(offer(&x)));
        let last = if in_trial {
            format!("{offered},{}", u8::from(random.random_bool(chances[offered])))
        } else {
            (chances[0] - chances[1]).to_string()
        };
        x.map(|value| format!("{value:.4},")).concat() + &last
    };
    let trial = table("x1,x2,x3,x4,x5,offered,churned", rows, |_| line(true));
    Folder::with(&[("trial.csv", &trial), ("new.csv", &table("x1,x2,x3,x4,x5,truth", 20_000, |_| line(false)))])
}

/// The report, and the true churns prevented per 1,000 at a 20% budget, by risk and by effect.
fn prevented(folder: &Folder, model: &str) -> (Value, [f64; 2]) {
    let report = folder.report(&format!("{UPLIFT} --model {model} --score new.csv -o scored.csv"));
    let scored = cells(&folder.read("scored.csv"));
    assert!(
        scored[0][5..] == ["truth", "risk", "effect"]
            && scored.iter().zip(cells(&folder.read("new.csv"))).all(|(ours, theirs)| ours[..6] == theirs)
    );
    let mut rows: Vec<[f64; 3]> =
        scored[1..].iter().map(|row| [5, 6, 7].map(|column| row[column].parse().unwrap())).collect();
    let by = |column: usize| {
        rows.sort_by(|a, b| b[column].total_cmp(&a[column]));
        1000.0 * rows[..rows.len() / 5].iter().map(|row| row[0]).sum::<f64>() / rows.len() as f64
    };
    (report, [1, 2].map(by))
}

#[test]
fn effect_beats_risk_and_splines_beat_straight_lines() {
    let folder = simulate(20_000, 2, MIDDLING, |_| 0.5);
    let ((_, [by_risk, plain]), (report, [_, default])) =
        (prevented(&folder, "logistic"), prevented(&folder, "spline"));
    assert!(
        (by_risk - 20.0).abs() < 2.0 && (plain - 50.4).abs() < 2.0 && default > 53.0,
        "{by_risk} {plain} {default}"
    );
    assert!(
        report["recommendation"] == "effect"
            && number(&report["harmed"]["riskiest_fifth"]) > number(&report["harmed"]["overall"])
    );
    assert!(number(&report["fifths"][2]["difference"]["value"]) > number(&report["fifths"][0]["difference"]["high"]));
}

#[test]
fn the_default_is_no_worse_where_straight_lines_are_right() {
    let totals = (1..5)
        .map(|seed| simulate(5000, seed, |x| -0.6 - 0.4 * x[0], |_| 0.5))
        .map(|folder| ["logistic", "spline"].map(|model| prevented(&folder, model).1[1]));
    let [plain, default] = totals.fold([0.0; 2], |sum, each| [sum[0] + each[0] / 4.0, sum[1] + each[1] / 4.0]);
    assert!(default > plain - 0.3, "{default} against {plain}");
}

#[test]
fn a_trial_with_no_effect_gives_no_recommendation_and_its_intervals_hold_zero() {
    let (mut recommended, mut covered, mut intervals) = (0, 0, 0);
    for seed in 0..40 {
        let report = simulate(1000, seed, |_| 0.0, |_| 0.5).report(UPLIFT);
        recommended += usize::from(!report["recommendation"].is_null() || report["confounded"] == true);
        for estimate in report["budgets"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|budget| ["risk", "effect", "random"].map(|by| &budget[by]))
        {
            covered += usize::from(number(&estimate["low"]) <= 0.0 && number(&estimate["high"]) >= 0.0);
            intervals += 1;
        }
    }
    assert!(recommended == 0 && covered * 100 >= intervals * 90, "{recommended}, {covered} of {intervals}");
}

#[test]
fn a_confounded_comparison_claims_no_effect() {
    let folder = simulate(3000, 1, MIDDLING, |x| if x[1] > 0.0 { 0.7 } else { 0.3 });
    let report = folder.report(&format!("{UPLIFT} --html r.html --score new.csv -o scored.csv"));
    assert!(
        report["confounded"] == true
            && report["budgets"] == serde_json::json!([])
            && report["average_effect"].is_null()
    );
    assert!(
        report["verdict"].as_str().unwrap().contains("x2")
            && folder.read("scored.csv").ends_with(",\n")
            && folder.read("r.html").contains("confounded")
    );
}

#[test]
fn several_arms_a_good_outcome_money_and_a_column_written_afterwards() {
    let mut random = seeded(1);
    let line = |row: usize| {
        let visited = random.random_bool([0.1, 0.2, 0.3][row % 3]);
        format!(
            "{},{},{},{}",
            ["No mail", "Short", "Long"][row % 3],
            visited,
            random.random_range(0..9),
            u32::from(visited && row.is_multiple_of(2)) * 25
        )
    };
    let folder = Folder::with(&[("t.csv", &table("arm,visit,age,spend", 9000, line).replace("No mail", "Quiet"))]);
    let command = "uplift t.csv --target visit --treatment arm --good-outcome";
    folder.run(command).refuses(&["Long, Quiet, Short", "--control"]);
    let report = folder
        .report(&format!("{command} --control Quiet --arm Long --value 10 --cost 1 --html r.html --held-out h.csv"));
    let (effect, everyone) = (number(&report["average_effect"]["value"]), &report["budgets"][4]);
    assert!(
        (effect - 200.0).abs() < 25.0
            && (number(&everyone["net"]["random"]["value"]) - (effect * 10.0 - 1000.0)).abs() < 1e-6
    );
    assert!(
        report["left_out"][0]["name"] == "spend"
            && report["rows"] == 6000
            && folder.read("h.csv").lines().count() == 9001
    );
}

#[test]
fn a_confounder_is_not_lost_by_being_left_out_as_a_leak() {
    let confounded = |offers: [f64; 2]| {
        let mut random = seeded(5);
        let line = |_| {
            let monthly = usize::from(random.random_bool(0.3));
            let [offered, churned] = [offers, [0.002, 0.3]].map(|chances| random.random_bool(chances[monthly]));
            format!("{monthly},{:.2},{offered},{churned}", random.random::<f64>())
        };
        let report = Folder::with(&[("trial.csv", &table("monthly,x,offered,churned", 8000, line))]).report(UPLIFT);
        assert_eq!(report["left_out"][0]["name"], "monthly");
        report["confounded"] == true
    };
    assert!(confounded([0.65, 0.15]) && !confounded([0.5, 0.5]));
}

#[test]
fn leads_with_the_budget_that_pays_best_or_with_none() {
    let folder = simulate(6000, 1, MIDDLING, |_| 0.5);
    folder.run(&format!("{UPLIFT} --value 10 --cost 20 --html r.html")).says(&["Treat no one", "no budget pays"]);
    assert!(folder.read("r.html").contains("verdict bad"));

    let report = folder.report(&format!("{UPLIFT} --value 500 --cost 60 --currency $ --html r.html"));
    let nets = report["budgets"].as_array().unwrap().iter().map(|budget| number(&budget["net"]["effect"]["value"]));
    let plan = &report["plan"];
    assert_eq!(number(&plan["net"]["value"]), nets.fold(0.0, f64::max));
    assert!(plan["share"] == 0.5 && plan["traits"].to_string().contains("x1"), "{plan}");
    assert!(["The 50% whom it helps most", "$500", "--score"].iter().all(|part| folder.read("r.html").contains(part)));
}
