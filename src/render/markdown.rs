//! A comment for a pull request.

use indexmap::IndexMap;

use super::words;
use crate::report::{Judged, Report, Verdict};
use crate::values::text::{self, clip, printable};

/// GitHub refuses comments over 65,536 characters.
const ITEMS_SHOWN: usize = 50;

/// Text that Markdown will not act on: no markup, HTML, link, mention or cell break.
fn plain(text: &str) -> String {
    let mut escaped = String::new();
    for c in printable(&clip(text, 400)).replace("://", ":\u{200b}//").replace("www.", "www\u{200b}.").chars() {
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '@' | '#' => escaped.extend([c, '\u{200b}']),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// A name as code, so that it can be searched for, unless it holds something that could end the span or the cell.
fn name(text: &str) -> String {
    let is_tame = text.len() <= 200 && text.chars().all(|c| c.is_alphanumeric() || " _.*-()".contains(c));
    if is_tame { format!("`{text}`") } else { plain(text) }
}

/// The verdict, and every field or feature that is not clean.
pub fn markdown(report: &Report) -> String {
    let mut lines = vec![
        format!("## leakcheck: {}", words::status(report).to_lowercase()),
        String::new(),
        format!("**{}**", plain(&report.summary)),
        String::new(),
        plain(&words::judged(report)),
        String::new(),
        format!("{} {}", words::auc(report), plain(&words::money(report))),
    ];
    lines.extend(words::since(report).map(|since| format!("\n{}", plain(&since))));
    let is_notable = |verdict| verdict < if report.fields.is_some() { Verdict::Clean } else { Verdict::Unverifiable };
    let mut items = words::by_severity(report.judged());
    items.retain(|item| is_notable(item.verdict));
    if !items.is_empty() {
        lines
            .push(format!("\n| {} | verdict | remedy | AUC | why |\n|---|---|---|--:|---|", report.gate.judged.noun()));
    }
    for item in items.iter().take(ITEMS_SHOWN) {
        let waiver = item.waived.as_ref().map(|reason| format!(" Waived: {}", plain(reason))).unwrap_or_default();
        let place = words::place(item)
            .filter(|_| report.gate.judged == Judged::Features)
            .map(|place| format!(" See {}.", plain(&place)))
            .unwrap_or_default();
        lines.push(format!(
            "| {} | {} | {} | {:.2} | {}{place}{waiver} |",
            name(&item.name),
            words::verdict(item),
            item.remedy.name(),
            item.auc,
            plain(&item.reason)
        ));
    }
    if items.len() > ITEMS_SHOWN {
        lines.push(format!("\nAnd {} more in the full report.", text::count(items.len() - ITEMS_SHOWN)));
    }
    lines.push(String::new());
    let mut subjects: IndexMap<&str, Vec<String>> = IndexMap::new();
    for (rule, subject) in
        words::gate_findings(report).filter_map(|finding| Some((&finding.rule, finding.subject.as_ref()?)))
    {
        subjects.entry(rule).or_default().push(name(subject));
    }
    lines.extend(subjects.iter().map(|(rule, subjects)| format!("- `{rule}`: {}", subjects.join(", "))));
    let general = report.findings.iter().filter(|finding| finding.subject.is_none()).take(ITEMS_SHOWN);
    lines.extend(general.map(|finding| format!("- `{}`: {}", finding.rule, plain(&words::message(finding)))));
    // An indented block is code whatever it holds.
    let mend = report.replay.as_ref().and_then(|replay| replay.mend.as_ref());
    lines.extend(mend.map(|mend| format!("\nTo mend the table:\n\n    {}", printable(mend))));
    if report.passed && !report.gate.assumes.is_empty() {
        lines.push(format!(
            "\nThe proof assumes that {}.",
            report.gate.assumes.iter().map(|clause| plain(clause)).collect::<Vec<_>>().join("; ")
        ));
    }
    lines.extend(report.questions.first().map(|_| format!("\n{}\n", words::HOW_TO_ANSWER)));
    lines.extend(
        report.questions.iter().take(ITEMS_SHOWN).map(|question| format!("- {}", plain(&words::question(question)))),
    );
    lines.extend(words::redaction(report).map(|notice| format!("\n{}", plain(&notice))));
    lines.join("\n").trim_end().to_string() + "\n"
}
