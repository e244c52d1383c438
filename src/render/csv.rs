//! The verdicts as a spreadsheet.

use super::words;
use crate::report::{Item, Judged, Report};
use crate::source::guarded;
use crate::values::text::printable;

const HEADER: [&str; 15] = [
    "name",
    "kind",
    "verdict",
    "remedy",
    "gate",
    "reason",
    "waived",
    "basis",
    "auc",
    "auc_at_cutoff",
    "importance",
    "source",
    "writer",
    "judged_in",
    "declared_at",
];

/// Cells by their column. Any other column is blank.
type Row = Vec<(&'static str, String)>;

fn gate(fails: bool) -> String {
    if fails { "fails" } else { "passes" }.into()
}

fn item_row(report: &Report, item: &Item, among: Judged) -> Row {
    let figure = |value: Option<f64>| value.map(|value| format!("{value:.4}")).unwrap_or_default();
    let is_judged = among == report.gate.judged;
    vec![
        ("name", item.name.clone()),
        ("kind", among.noun().into()),
        ("verdict", item.verdict.name().into()),
        ("remedy", item.remedy.name().into()),
        ("gate", if is_judged { gate(report.gate.failing.contains(&item.name)) } else { "not judged".into() }),
        ("reason", item.reason.clone()),
        ("waived", item.waived.clone().unwrap_or_default()),
        ("basis", format!("{:?}", item.basis).to_lowercase()),
        ("auc", figure(Some(item.auc))),
        ("auc_at_cutoff", figure(item.auc_at_cutoff)),
        ("importance", figure(item.importance)),
        ("source", item.source.clone().unwrap_or_else(|| item.reads.join(", "))),
        ("declared_at", words::place(item).unwrap_or_default()),
        ("writer", words::ownership(report, item).unwrap_or_default()),
    ]
}

/// A row for each field and feature, those that the gate judged first, and for each verdict on the whole run.
pub fn csv(report: &Report) -> String {
    let items = |items, among| words::by_severity(items).into_iter().map(move |item| item_row(report, item, among));
    let checks = report.findings.iter().filter(|finding| finding.subject.is_none()).filter_map(|finding| {
        Some(vec![
            ("name", finding.rule.clone()),
            ("kind", "check".into()),
            ("verdict", finding.verdict?.name().into()),
            ("gate", gate(finding.fails_gate)),
            ("reason", finding.message.clone()),
            ("waived", finding.waived.clone().unwrap_or_default()),
        ])
    });
    let notice = words::redaction(report).map(|notice| vec![("kind", "note".into()), ("reason", notice)]);
    let judged = report.gate.judged;
    let rows = items(report.judged(), judged).chain(checks).chain(items(report.not_judged(), judged.other()));

    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(HEADER).expect("memory can be written");
    for mut row in rows.chain(notice) {
        row.push(("judged_in", words::subject(report)));
        let cell =
            |column| row.iter().find(|cell| cell.0 == column).map(|cell| guarded(&printable(&cell.1)).into_owned());
        writer.write_record(HEADER.map(|column| cell(column).unwrap_or_default())).expect("memory can be written");
    }
    String::from_utf8_lossy(&writer.into_inner().expect("memory can be written")).into()
}
