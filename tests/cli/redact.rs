//! `--redact`: marked values are planted in every kind of column, and must reach no output and no error.

use proptest::prelude::*;
use rand::RngExt;

use crate::support::{Folder, LOGGED, seeded, table};

const OUTPUTS: &str = "--all --html out.html --json out.json --sarif out.sarif --junit out.xml --markdown out.md --csv out.csv --record out.jsonl";
const ROWS: usize = 240;

/// What the values of each kind start with. No figure in a report does, as none has seven digits before a point.
const MARKS: [&str; 5] = ["zqx", "7391846", "7,391,846", "1931-", "1931/"];

/// What takes the place of the features in [`LOGGED`].
const CONFIG: &str = "
    [outcomes]
    file = 'outcomes.csv'
    account = 'Id'
    cutoff = 2024-03-01
    churned = 'Churned'
    [tables.call]
    file = 'call.csv'
    account = 'Id'
    created = 'At'
    append_only = true
    [features]
    person = { table = 'account', column = 'person' }
    calls = { table = 'call', agg = 'count', where = { By = ['Zqx 0', 'Zqx nobody'] } }";

const COLUMNS: &str = "person,mail,phone,amount,born,seen";

fn marked(level: usize) -> String {
    let day = format!("1931-{:02}-{:02}", level / 28 % 12 + 1, level % 28 + 1);
    format!("Zqx {level},zqx{level}@example.test,7391846{level:03},7391846{level:03}.25,{day},{day} 09:30:00")
}

/// Exports and a training table whose columns have so many `levels`, the first of which may give the outcome away.
fn planted(seed: u64, levels: usize, leaks: bool) -> Folder {
    let mut random = seeded(seed);
    let churned = |row: usize| row.is_multiple_of(3);
    let cells: Vec<String> = (0..ROWS)
        .map(|row| match random.random_range(0..levels) {
            _ if leaks && churned(row) => marked(0),
            _ if row % 17 == 1 => ",,,,,".into(),
            level => marked(level + 1),
        })
        .collect();
    let calls = |row: usize| (0..row % 4).map(move |call| (row / 4 + call) % 2);
    let call_lines = |row| calls(row).map(|by| format!("ZQX{row},2024-01-05,Zqx {by}")).collect::<Vec<_>>().join("\n");
    let change = |row: usize| match (row % 6, cells[row].split(',').next().unwrap()) {
        (0, person) => format!("ZQX{row},2024-04-01,person,Zqx old,{person}"),
        (1, _) => format!("ZQX{row},2024-04-01,Zqx event,,"),
        _ => String::new(),
    };
    let trained = |row: usize| {
        let by_second = calls(row).sum::<usize>();
        format!("ZQX{row},{},{},{},{by_second}", churned(row), cells[row], row % 5)
    };
    Folder::with(&[
        ("leakcheck.toml", &[LOGGED.split_once("[features]").unwrap().0, CONFIG].concat()),
        ("outcomes.csv", &table("Id,Churned", ROWS, |row| format!("ZQX{row},{}", churned(row)))),
        ("account.csv", &table(&format!("Id,{COLUMNS}"), ROWS, |row| format!("ZQX{row},{}", cells[row]))),
        ("log.csv", &table("Id,At,Field,Old,New", ROWS, change)),
        ("call.csv", &table("Id,At,By", ROWS, call_lines)),
        ("train.csv", &table(&format!("Id,Churned,{COLUMNS},calls,undeclared"), ROWS, trained)),
    ])
}

fn marks_in(text: &str) -> Vec<String> {
    let text = text.to_lowercase();
    let is_decimal = |at: usize| text[..at].trim_end_matches(|c: char| c.is_ascii_digit()).ends_with('.');
    let found = MARKS.iter().flat_map(|mark| text.match_indices(mark));
    let found = found.filter(|(at, mark)| *mark == MARKS[0] || !is_decimal(*at));
    found.map(|(at, _)| text[text.floor_char_boundary(at.saturating_sub(60))..].chars().take(90).collect()).collect()
}

/// The terminal's text, then each file's.
fn outputs(folder: &Folder, command: &str) -> Vec<String> {
    let run = folder.run(&format!("{command} {OUTPUTS}"));
    assert!(run.status < 2, "{}", run.stderr);
    let files = OUTPUTS.split(' ').filter(|word| word.starts_with("out.")).map(|file| folder.read(file));
    [run.stdout + &run.stderr].into_iter().chain(files).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 8, max_shrink_iters: 8, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_output_holds_a_planted_value(seed: u64, levels in prop_oneof![1..4usize, 4..30usize, 200..900usize], leaks: bool) {
        let folder = planted(seed, levels, leaks);
        for command in ["audit", "audit --train train.csv", "scan train.csv --target Churned"] {
            let outputs = outputs(&folder, &format!("{command} --redact"));
            prop_assert_eq!(marks_in(&outputs.concat()), Vec::<String>::new(), "{}", command);
            prop_assert!(outputs[..7].iter().all(|output| output.to_lowercase().contains("redacted")));
        }
    }
}

#[test]
fn values_show_without_redact_or_when_asked_for() {
    let folder = planted(1, 3, true);
    let plain = ["audit --train train.csv", "scan train.csv --target Churned"]
        .map(|run| outputs(&folder, run).concat())
        .concat();
    for mark in ["Zqx nobody", "Zqx event", "where By is Zqx 0", "where By is Zqx 1", "7391846", "1931-"] {
        assert!(plain.contains(mark), "{mark}");
    }
    let shown = outputs(&folder, "scan train.csv --target Churned --redact --show MAIL").concat();
    assert!(shown.contains("zqx1@example.test") && !shown.contains("Zqx") && !shown.contains("1931-"));
    folder.run("scan train.csv --target Churned --redact --show maill").refuses(&["did you mean `mail`?"]);
}

#[test]
fn no_error_holds_a_planted_value() {
    type Damage = fn(String) -> String;
    let faults: [(&str, &str, Damage); 8] = [
        ("audit", "account.csv", |text| text.replace("ZQX7,", "ZQX8,")),
        ("audit", "outcomes.csv", |text| text.replace("ZQX7,", "ZQX8,")),
        ("audit", "outcomes.csv", |text| text.replace("ZQX7,false", "ZQX7,Zqx`Zqx`Zqx")),
        ("audit", "call.csv", |text| text.replacen("2024-01-05", "Zqx day", 1)),
        ("audit", "call.csv", |text| text.replace("ZQX", "ZQXY")),
        ("audit", "log.csv", |text| text.replace("ZQX", "ZQXY")),
        ("scan train.csv --target person", "train.csv", |text| text),
        ("scan train.csv --target person --positive other", "train.csv", |text| text),
    ];
    for (command, file, damage) in faults {
        let folder = planted(1, 3, false);
        let plain = folder.edit(file, damage).run(command).expect(2).stderr;
        let redacted = folder.run(&format!("{command} --redact")).expect(2).says(&[file, "without --redact"]).stderr;
        assert!(!marks_in(&plain).is_empty() && marks_in(&redacted).is_empty(), "{plain}{redacted}");
    }
}

#[cfg(unix)]
#[test]
fn a_failed_commands_output_is_withheld() {
    let folder = planted(1, 3, false);
    folder.write("fail.sh", "cat account.csv; exit 3");
    folder.run("audit --train train.csv -- sh fail.sh").refuses(&["Zqx"]);
    let redacted = folder.run("audit --train train.csv --redact -- sh fail.sh").expect(2).says(&["the command failed"]);
    assert_eq!(marks_in(&redacted.stderr), Vec::<String>::new());
}
