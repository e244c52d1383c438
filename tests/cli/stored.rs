//! Snapshots and the audit record: what users store must open, whole, in every later release.

use crate::support::{Folder, findings, item, ruling, table};

const CONFIG: &str = "[outcomes]\nfile = 'o.csv'\naccount = 'Id'\ncutoff = 2024-03-01\nchurned = 'C'\n[tables.account]\nfile = 'a.csv'\nid = 'Id'\naccount = 'Id'";

fn accounts(stage: impl Fn(usize) -> &'static str) -> String {
    table("Id,Size,Phase,Joined", 300, |i| format!("{i:04},{}.5,{},2{}/01/2020", i / 3 % 7, stage(i), i / 3 % 5))
}

#[test]
fn a_snapshot_makes_an_unverifiable_field_provable() {
    let folder = Folder::with(&[
        ("leakcheck.toml", CONFIG),
        ("a.csv", &accounts(|_| "open")),
        ("o.csv", &table("Id,C", 300, |i| format!("{i:04},{}", i % 3 == 0))),
    ]);
    assert_eq!(ruling(&folder.report("audit"), "account.Size"), "unverifiable snapshot");
    folder.run("snapshot --at 2024-02-20").expect(0);
    folder.run("snapshot --at 2024-02-20").refuses(&["already exists"]);
    folder.write("a.csv", accounts(|i| if i % 3 == 0 { "lost" } else { "open" })).run("snapshot").expect(0);
    let report = folder.report("audit");
    assert_eq!(
        ["account.Size", "account.Joined", "account.Phase"].map(|name| ruling(&report, name)),
        ["clean keep", "clean keep", "leak drop"]
    );
    assert!(
        findings(&report, "predictive-write")[0].contains("between the same two snapshots")
            && findings(&report, "history-gap").is_empty()
    );
    folder.run("snapshot --at 2024-03-01T23:00:00").expect(0);
    let phase = item(&folder.report("audit"), "account.Phase").clone();
    assert!(
        phase["verdict"] == "suspect"
            && phase["reason"].as_str().unwrap().contains("Timestamps put it before the cutoff")
    );
}

#[test]
fn a_format_1_snapshot_opens_and_a_later_format_is_refused() {
    let folder = Folder::copy_of("fixtures/stored");
    assert_eq!(folder.build("--at 2024-03-01"), "007,1,Zürich,1200.5,2020-01-25,true 008,1,,3,,false");
    folder.replace("snapshots/2024-02-20T235959Z/snapshot.json", "\"format\": 1", "\"format\": 2");
    folder.run("build -o - --at 2024-03-01").refuses(&["format 2", "upgrade"]);
}

#[test]
fn the_record_keeps_every_earlier_line_and_shows_them() {
    let folder = Folder::demo(300, 1);
    let earlier =
        std::fs::read_to_string(crate::support::repository("fixtures/stored/record.jsonl")).unwrap() + "{\"cut short";
    let report = folder.write("record.jsonl", &earlier).report("audit --record record.jsonl --html r.html");
    assert_eq!(
        report["record"],
        serde_json::json!([serde_json::from_str::<serde_json::Value>(earlier.lines().next().unwrap()).unwrap()])
    );
    assert!(
        folder.read("record.jsonl").starts_with(&format!("{earlier}\n"))
            && folder.read("r.html").contains("Earlier audits")
    );
    folder
        .append("portal.csv", "001Dm0000000000IAA,2025-01-01T00:00:00.000Z,1")
        .run("audit --record record.jsonl")
        .expect(1);
    let record = folder.report("audit --record record.jsonl")["record"].clone();
    assert!(
        record[1]["auc"]["honest"] == report["auc"]["honest"]
            && record[1]["net"]["honest"] == report["money"]["honest"]["net"]
    );
    assert!(
        record[1]["inputs"]["portal.csv"] != record[2]["inputs"]["portal.csv"]
            && record[1]["inputs"]["Account.csv"] == record[2]["inputs"]["Account.csv"]
    );
    folder.write("notes.txt", "Not a record.\n").run("audit --record notes.txt").refuses(&["not a leakcheck record"]);
}

#[test]
fn a_later_snapshot_takes_no_proof_away() {
    let folder = Folder::demo(400, 1);
    folder.run("init . --force").expect(0);
    let before = folder.run("build -o -").expect(0).stdout;
    folder.run("snapshot").expect(0);
    assert_eq!(folder.run("build -o -").expect(0).stdout, before);
}
