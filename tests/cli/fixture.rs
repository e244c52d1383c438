//! The bundled portfolio: its seven leaks, its decoys, and its honest AUC.

use serde_json::Value;

use crate::support::{Folder, cells, findings, item, number, repository, ruling};

pub const LEAKS: [&str; 7] = [
    "opportunity.StageName",
    "opportunity.Contract_Status__c",
    "invoice.*",
    "portal.*",
    "floor_plan.*",
    "account.Lost_Reason__c",
    "account.OwnerId",
];
const DECOYS: [(&str, &str); 4] = [
    ("account.Fit_Score__c", "clean keep"),
    ("account.NumberOfEmployees", "late rebuild"),
    ("account.Partner_Tier__c", "clean keep"),
    ("account.Industry", "unverifiable snapshot"),
];

fn assert_leaks_and_decoys(report: &Value, renamed: impl Fn(&str) -> String) {
    LEAKS.iter().for_each(|name| assert_eq!(item(report, &renamed(name))["verdict"], "leak", "{name}"));
    DECOYS.iter().for_each(|(name, expected)| assert_eq!(ruling(report, &renamed(name)), *expected, "{name}"));
}

#[test]
fn the_fixture_is_the_demos_default() {
    let demo = Folder::demo(2400, 1);
    for entry in std::fs::read_dir(demo.path(".")).unwrap().map(Result::unwrap) {
        let stored = std::fs::read(repository("fixtures/expo").join(entry.file_name())).unwrap();
        assert!(stored == std::fs::read(entry.path()).unwrap(), "run `leakcheck demo fixtures/expo --force`");
    }
}

#[test]
fn finds_every_leak_and_spares_every_decoy() {
    let report = Folder::copy_of("fixtures/expo").report("audit");
    assert_leaks_and_decoys(&report, str::to_string);
    assert!(
        (number(&report["churn_rate"]) - 0.28).abs() < 0.02 && (number(&report["auc"]["honest"]) - 0.71).abs() < 0.02
    );
    assert_eq!(report["drift"][0]["auc"], report["auc"]["honest"]);
    assert!(
        findings(&report, "auc-climb")[0].contains("stage")
            && findings(&report, "no-history")[0].contains("account.Industry")
    );
    let evidence = &item(&report, "account.OwnerId")["evidence"];
    assert!(number(&evidence["churn_with_late_write"]) > number(&evidence["churn_without_late_write"]) + 0.1);
    assert!(evidence["examples"][0]["file"] == "AccountHistory.csv" && evidence["examples"][0]["record"].is_string());
    for feature in report["features"].as_array().unwrap() {
        let rows: f64 = feature["deciles"].as_array().unwrap().iter().map(|decile| number(&decile["rows"])).sum();
        assert_eq!(rows, number(&report["rows"]));
    }
}

#[test]
fn names_and_rules_are_not_needed() {
    let folder = Folder::copy_of("fixtures/expo");
    let files = [
        "Account",
        "Opportunity",
        "floor_plan",
        "Invoice",
        "Survey",
        "portal",
        "AccountHistory",
        "OpportunityFieldHistory",
    ]
    .map(|file| format!("{file}.csv"));
    let mut names: Vec<String> = files.iter().flat_map(|file| cells(&folder.read(file)).swap_remove(0)).collect();
    names.extend(["opportunity", "floor_plan", "invoice", "portal"].map(String::from));
    let alias = |name: &str| {
        names
            .iter()
            .position(|other| other == name || (name == "Owner" && other == "OwnerId"))
            .map_or(name.into(), |n| format!("k{n}"))
    };
    let rename_parts = |text: &str, separators: &[char]| {
        let part =
            |part: &str| alias(part.trim_end_matches(separators)) + &part[part.trim_end_matches(separators).len()..];
        text.split_inclusive(separators).map(part).collect::<String>()
    };
    for file in files.iter().map(String::as_str).chain(["outcomes.csv", "editions.csv"]) {
        folder.edit(file, |text| rename_parts(&text, &[',', '\n']));
    }
    folder
        .replace("leakcheck.toml", "rules = \"rules.toml\"", "")
        .replace("leakcheck.toml", "floor_plan.csv", "FLOOR")
        .replace("leakcheck.toml", "portal.csv", "PORTAL");
    folder.edit("leakcheck.toml", |config| {
        rename_parts(config.split("[features]").next().unwrap(), &['"', '.', ']'])
            .replace("FLOOR", "floor_plan.csv")
            .replace("PORTAL", "portal.csv")
    });
    let report = folder.report("audit");
    assert!(report["fields"].as_array().unwrap().iter().all(|field| field["phase"].is_null()));
    assert_leaks_and_decoys(&report, |name| rename_parts(name, &['.']));
}

#[test]
fn the_honest_auc_is_that_of_a_model_on_the_true_values_at_close() {
    let folder = Folder::copy_of("fixtures/expo");
    let rows = cells(&folder.read("train_honest.csv"));
    let column = |name: &str| rows[0].iter().position(|other| other == name).unwrap();
    let inputs = |row: &Vec<String>| {
        let value = |name| row[column(name)].parse().unwrap_or(7.0f64);
        vec![value("fit_score") / 14.0, value("survey_score"), value("area").ln(), value("portal_sessions_90d").ln_1p()]
    };
    let (test, train): (Vec<_>, Vec<_>) = rows[1..].iter().partition(|row| row[1].ends_with("2025"));
    // Each input is weighted by how far apart the outcomes lie in it, for its variance.
    let weight = |input: usize| {
        let [churned, renewed] = ["1", "0"].map(|label| {
            let values: Vec<f64> = train.iter().filter(|row| row[2] == label).map(|row| inputs(row)[input]).collect();
            let mean = values.iter().sum::<f64>() / values.len() as f64;
            (mean, values.iter().map(|value| (value - mean).powi(2)).sum::<f64>())
        });
        (churned.0 - renewed.0) / (churned.1 + renewed.1)
    };
    let weights = [0, 1, 2, 3].map(weight);
    let score = |row: &Vec<String>| inputs(row).iter().zip(weights).map(|(x, w)| x * w).sum::<f64>();
    let of_class = |label: &str| test.iter().filter(|row| row[2] == label).map(|row| score(row)).collect::<Vec<_>>();
    let (churned, renewed) = (of_class("1"), of_class("0"));
    let ordered: usize = churned.iter().map(|high| renewed.iter().filter(|low| *low < high).count()).sum();
    let truth = ordered as f64 / (churned.len() * renewed.len()) as f64;
    assert!((number(&folder.report("audit")["auc"]["honest"]) - truth).abs() < 0.03, "{truth}");
}

#[test]
fn build_gives_the_simulations_own_true_values() {
    let folder = Folder::copy_of("fixtures/expo");
    // The simulation reads the owner at close; the built-in rule would read it as renewal opens.
    folder.append("rules.toml", "[[field]]\nmatch = 'OwnerId'\nwritten = 'before-cutoff'");
    let built = cells(&folder.run("build -o -").says(&["Left out", "industry"]).stdout);
    let truth = cells(&folder.read("train_honest.csv"));
    let by_key: std::collections::HashMap<&[String], &Vec<String>> = truth.iter().map(|row| (&row[..2], row)).collect();
    assert_eq!(built.len(), truth.len());
    for (column, name) in built[0].iter().enumerate() {
        let true_column = truth[0].iter().position(|other| other == name).unwrap();
        for row in &built[1..] {
            let (ours, theirs) = (&row[column], &by_key[&row[..2]][true_column]);
            let is_rounded =
                || ours.parse().ok().zip(theirs.parse().ok()).is_some_and(|(a, b): (f64, f64)| (a - b).abs() < 0.006);
            assert!(ours == theirs || is_rounded(), "{name} of {row:?}: {theirs}");
        }
    }
}

#[test]
fn without_declared_features_build_keeps_those_that_survive() {
    let folder = Folder::copy_of("fixtures/expo");
    folder.edit("leakcheck.toml", |config| config.split("[features]").next().unwrap().into());
    let header = |arguments| cells(&folder.run(arguments).expect(0).stdout).swap_remove(0);
    let columns = header("build -o -");
    let has = |name: &str| columns.iter().any(|column| column == name);
    assert!(
        has("account.Fit_Score__c")
            && has("portal.count_90d")
            && !has("opportunity.StageName")
            && !has("account.Lost_Reason__c")
    );
    assert!(!header("build -o - --at 2025-09-19").contains(&"opportunity.StageName".into()));
    folder.run("build -o built.parquet").expect(0);
    folder.run("audit --train built.parquet --offsets 0").expect(0);
}
