//! What each kind of reader is told.

use serde_json::Value;

use crate::support::{Folder, item, number, table};

#[test]
fn a_passing_report_sets_the_exports_apart_and_names_its_table() {
    let folder = Folder::demo(400, 1);
    let run = folder.run("audit --train train_honest.csv --html h --record r").expect(0);
    run.says(&["Judged: train_honest.csv", "fields are not judged", "their late values"]);
    let page = folder.read("h");
    assert!(page.contains("would leak") && !page.contains("badge leak") && !page.contains("<td>drop"));
    assert!(!page.split("<script>").next().unwrap().contains('`'));
    assert!(folder.read("r").contains("\"table\":\"train_honest.csv\""));
}

#[test]
fn a_scan_of_other_data_speaks_of_its_own_target_and_of_no_folder() {
    let line = |row: usize| {
        let boat = if row.is_multiple_of(3) { "A\u{7}" } else { "" };
        format!("{},{boat},{}", u8::from(row.is_multiple_of(3)), row % 7)
    };
    let folder = Folder::with(&[("t.csv", &table("Survived,boat,age", 300, line))]);
    let run = crate::support::Run::of(folder.command("scan --target Survived --html h").arg(folder.path("t.csv")));
    let (page, terminal) = (folder.read("h"), run.says(&["33% have Survived = 1"]).stdout);
    let body = page.split("<body>").nth(1).unwrap().split("<script>").next().unwrap();
    let root = folder.path("");
    for word in
        ["churn", "renew", "edition", "venue", "\u{7}", &root.file_name().unwrap().to_string_lossy().to_lowercase()]
    {
        assert!(!body.to_lowercase().contains(word) && !terminal.contains(word), "{word}");
    }
}

#[test]
fn money_adds_up_on_its_face_and_the_verdicts_fill_a_spreadsheet() {
    let folder = Folder::demo(400, 1);
    folder.replace("leakcheck.toml", "value = 14500", "value = 'spend'\ncurrency = 'EUR'");
    folder.replace("train_leaky.csv", "loss_reason", "=loss_reason");
    let report = folder.report("audit --train train_leaky.csv --html h --csv c");
    let money = &report["money"];
    for programme in [&money["as_given"], &money["honest"]] {
        let kept = (number(&programme["saved"]) * number(&programme["value_each"])).round();
        assert_eq!(kept - number(&money["contacted"]) * 1000.0, number(&programme["net"]));
    }
    assert!(folder.read("h").contains("EUR 1,000"));
    let rows: Vec<csv::StringRecord> =
        csv::Reader::from_path(folder.path("c")).unwrap().records().map(Result::unwrap).collect();
    let failing = rows.iter().filter(|row| &row[4] == "fails" && &row[1] == "feature");
    assert_eq!(failing.count(), report["gate"]["failing"].as_array().unwrap().len());
    assert!(rows.iter().any(|row| row.iter().take(3).eq(["'=loss_reason", "feature", "leak"])));
}

/// The text of the line that each SARIF result about `name` points at.
fn lines_pointed_at(folder: &Folder, name: &str) -> Vec<String> {
    let sarif: Value = serde_json::from_str(&folder.read("s")).unwrap();
    let places = sarif["runs"][0]["results"].as_array().unwrap().iter().map(|result| &result["locations"][0]);
    let line = |place: &Value| {
        let text = folder.read(place["physicalLocation"]["artifactLocation"]["uri"].as_str().unwrap());
        text.lines().nth(number(&place["physicalLocation"]["region"]["startLine"]) as usize - 1).unwrap().into()
    };
    places.filter(|place| place["logicalLocations"][0]["name"] == name).map(line).collect()
}

#[test]
fn sarif_points_at_the_declaration_and_leaves_out_what_is_waived() {
    let folder = Folder::demo(400, 1);
    folder.run("audit --train train_leaky.csv --sarif s").expect(1);
    assert!(lines_pointed_at(&folder, "stage")[0].starts_with("stage"));
    folder.append("rules.toml", "[[waive]]\nmatch = 'stage'\nreason = 'Agreed.'");
    folder.run("audit --train train_leaky.csv --sarif s").expect(1);
    assert!(lines_pointed_at(&folder, "stage").is_empty());
}

#[test]
fn a_replay_names_its_command_its_line_and_what_it_reads() {
    let folder = Folder::demo(400, 1);
    let run = folder.run("audit --train train.csv --sarif s --html h --json j --record r -- python3 features.py");
    run.expect(1).says(&["train.csv, as written by python3 features.py", "reads portal"]);
    assert!(lines_pointed_at(&folder, "visit_trend")[0].contains("\"visit_trend\":"));
    let report: Value = serde_json::from_str(&folder.read("j")).unwrap();
    assert_eq!(item(&report, "visit_trend")["declared_at"]["file"], "features.py");
    assert!(folder.read("h").contains("Reads late") && folder.read("r").contains("python3 features.py"));
}
