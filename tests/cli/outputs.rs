//! Every format, and users' text staying text in each.

use serde_json::Value;

use crate::support::{Folder, logged, repository, table};

pub const HOSTILE: &str = "</script><img src=x onerror=alert(1)>|`[a](b)\u{1b}[2J";

/// A table whose leaking column, and one of its values, try to be markup.
pub fn hostile() -> Folder {
    let line = |row: usize| {
        format!("{},{},{}", u8::from(row.is_multiple_of(3)), if row.is_multiple_of(3) { HOSTILE } else { "" }, row % 7)
    };
    Folder::with(&[("t.csv", &table(&format!("y,{HOSTILE},x"), 300, line))])
}

#[track_caller]
fn assert_fits_schema(schema: &str, report: &Value) {
    let schema = serde_json::from_str(&std::fs::read_to_string(repository(schema)).unwrap()).unwrap();
    jsonschema::validate(&schema, report).unwrap();
}

#[test]
fn reports_fit_the_published_schemas() {
    let folder = Folder::demo(400, 1);
    for (arguments, file) in [("schema", "docs/report.schema.json"), ("schema --uplift", "docs/uplift.schema.json")] {
        assert!(
            folder.run(arguments).stdout == std::fs::read_to_string(repository(file)).unwrap(),
            "run `leakcheck {arguments} > {file}`"
        );
    }
    for arguments in
        ["audit --record r", "audit --train train_leaky.csv --record r", "scan train_leaky.csv --target Churned"]
    {
        assert_fits_schema("docs/report.schema.json", &folder.report(arguments));
    }
    folder.run("demo . --trial --accounts 500").expect(0);
    assert_fits_schema(
        "docs/uplift.schema.json",
        &folder.report("uplift trial.csv --target churned --treatment offered --value 9 --cost 1"),
    );
}

#[test]
fn one_run_writes_every_format_and_the_status_is_the_gates() {
    let folder = Folder::demo(600, 1);
    let formats = "--html h --json j --sarif s --junit x --markdown m";
    let run = folder.run(&format!("audit --train train_leaky.csv {formats}")).expect(1);
    assert!(
        run.stdout.starts_with("FAILED")
            && run.stdout.lines().count() <= 60
            && run.stdout.lines().all(|line| line.chars().count() <= 120)
    );
    let sarif: Value = serde_json::from_str(&folder.read("s")).unwrap();
    let errors: Vec<&Value> =
        sarif["runs"][0]["results"].as_array().unwrap().iter().filter(|result| result["level"] == "error").collect();
    assert!(
        errors.len() >= 8
            && errors[0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "leakcheck.toml"
    );
    assert!(errors.iter().all(|error| {
        sarif["runs"][0]["tool"]["driver"]["rules"].as_array().unwrap().iter().any(|rule| rule["id"] == error["ruleId"])
    }));
    assert!(
        folder.read("x").contains("failures=\"8\"")
            && folder.read("m").contains("| `stage` | leak | drop |")
            && folder.read("h").len() < 1_000_000
    );
    folder.run(&format!("audit --train train_honest.csv {formats}")).expect(0);
    assert!(
        folder.read("x").contains("failures=\"0\"")
            && folder.read("x").contains("<testcase name=\"stage\"")
            && !folder.read("s").contains("\"error\"")
    );
}

#[test]
fn the_page_says_its_verdict_once_and_lists_every_section_after_it() {
    let page = Folder::demo(400, 1).run("audit --train train_leaky.csv --html -").expect(1).stdout;
    assert_eq!(page.matches("It leaks.").count(), 1);
    let after = |start: &str, text: &str| -> Vec<String> {
        text.split(start).skip(1).map(|rest| rest.split('"').next().unwrap().into()).collect()
    };
    let (contents, body) = page.split_once("<nav").unwrap().1.split_once("</nav>").unwrap();
    assert_eq!(after("href=\"#", contents), after("<section id=\"", body));
}

#[test]
fn the_terminal_gives_findings_about_the_run_whole() {
    let folder = Folder::demo(400, 1);
    let report = folder.report("audit --train train_honest.csv");
    let general = report["findings"].as_array().unwrap().iter().filter(|finding| finding["subject"].is_null());
    let messages: Vec<&str> = general.map(|finding| finding["message"].as_str().unwrap()).collect();
    assert!(messages.iter().any(|message| message.len() > 110));
    folder.run("audit --train train_honest.csv").says(&messages);
}

#[test]
fn a_built_in_rule_speaks_of_renewal_only_with_a_calendar() {
    let line = |row: usize| format!("{},{}", row % 2, u8::from(row % 10 < 3 || row % 4 == 1));
    let flat = Folder::with(&[("t.csv", &table("Defaulted,Contract Status", 600, line))]);
    for format in ["--all", "--html -", "--csv -", "--sarif -"] {
        let run = flat.run(&format!("scan t.csv --target Defaulted {format}"));
        assert!(!run.expect(1).says(&["while the outcome is being decided"]).stdout.contains("renewal"), "{format}");
    }
    let demo = Folder::demo(400, 1);
    demo.write("rules.toml", "").run("audit --csv -").says(&["guessed from its name: sales, during renewal"]);
}

#[test]
fn the_library_returns_the_report_that_the_command_prints() {
    let folder = Folder::demo(300, 1);
    let report = leakcheck::audit(folder.path(""), &leakcheck::AuditOptions::default()).unwrap();
    let printed = crate::support::Run::of(folder.command("audit --json -").arg(folder.path(""))).stdout;
    assert!(leakcheck::render::json(&report) == printed);
}

#[test]
fn hostile_text_stays_text() {
    let folder = hostile();
    let run = folder.run("scan t.csv --target y --all --html h --junit x --markdown m --sarif s").expect(1);
    for output in [run.stdout.clone(), folder.read("x"), folder.read("m"), folder.read("s")] {
        assert!(!output.contains('\u{1b}') && output.contains("onerror"));
    }
    assert!(
        ["h", "x", "m"].iter().all(|file| !folder.read(file).contains("<img")) && !folder.read("m").contains("[a](")
    );
    assert!(!folder.run("scan t.csv --target nothing").stderr.contains('\u{1b}'));
}

#[test]
fn a_written_csv_holds_no_formulas_and_reads_back_the_same() {
    let folder = logged("A,=SUM(A1:A9)\nB,@home\nC,-5", "A,2020-02-01,Tier,,=SUM(A1:A9)");
    let written = folder.run("build -o - --at 2024-03-01").stdout;
    assert_eq!(written, "Id,tier\nA,'=SUM(A1:A9)\nB,'@home\nC,-5\n");
    assert_eq!(folder.write("account.csv", &written).run("build -o - --at 2024-03-01").stdout, written);
}

#[test]
fn every_rule_can_be_explained_and_every_command_has_an_example() {
    let folder = Folder::with(&[]);
    for line in folder.run("explain").stdout.lines() {
        folder.run(&format!("explain {}", line.split(' ').next().unwrap())).expect(0).says(&[
            "What it detects",
            "Why it matters",
            "How to fix it",
        ]);
    }
    folder.run("explain late-rite").refuses(&["did you mean `late-write`?"]);
    for command in ["audit", "scan", "build", "init", "snapshot", "uplift", "explain", "demo", "schema", "completions"]
    {
        folder.run(&format!("{command} --help")).expect(0).says(&["Example", &format!("leakcheck {command}")]);
    }
    folder.run("completions bash").expect(0).says(&["--fail-on"]);
}
