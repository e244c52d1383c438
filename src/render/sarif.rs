//! SARIF 2.1.0, as GitHub code scanning reads it.

use std::path::{Component, PathBuf};

use serde_json::{Value, json};

use super::words;
use crate::checks::{Explanation, explanations};
use crate::report::{Finding, Report, Verdict};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Results point at the pipeline, the config or the scanned table: exports are seldom in the repository. Code scanning
/// reads a path from the repository's root.
fn uri(path: &str) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let path = here.join(path).components().fold(PathBuf::new(), |mut path, step| {
        if step == Component::ParentDir {
            _ = path.pop()
        } else {
            path.push(step)
        }
        path
    });
    let root = here.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&here);
    let relative = path.strip_prefix(root).unwrap_or(&path);
    let parts = relative.components().filter(|part| !matches!(part, Component::CurDir | Component::RootDir));
    let parts: Vec<String> =
        parts.map(|part| percent_encode(part.as_os_str().as_encoded_bytes(), RESERVED).to_string()).collect();
    format!("{}{}", if relative.is_absolute() { "file:///" } else { "" }, parts.join("/"))
}

fn rule(explanation: &Explanation) -> Value {
    json!({
        "id": explanation.id,
        "shortDescription": { "text": explanation.title },
        "fullDescription": { "text": explanation.detects },
        "help": { "text": format!("{} {}", explanation.why, explanation.fix) },
    })
}

fn result(report: &Report, finding: &Finding) -> Value {
    let subject = finding.subject.as_deref();
    let level = match finding.verdict {
        _ if finding.fails_gate => "error",
        Some(verdict) if verdict <= Verdict::Suspect => "warning",
        _ => "note",
    };
    // Square brackets would make a link, and braces a placeholder.
    let text = format!("{}{}", subject.map(|name| format!("{name}: ")).unwrap_or_default(), finding.message);
    let text = text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}");
    // Measured values stay out of the fingerprint, so that an alert is the same one from run to run.
    let about = subject.map_or_else(|| finding.message.replace(|c: char| c.is_ascii_digit(), ""), String::from);
    let fingerprint = blake3::hash(format!("{}\0{}\0{about}", finding.rule, uri(&report.subject)).as_bytes());
    let declared = report.judged().iter().find(|item| Some(item.name.as_str()) == subject);
    let declared = declared.and_then(|item| item.declared_at.as_ref());
    let (file, line) = declared.map_or((&report.subject, 1), |at| (&at.file, at.line));
    json!({
        "ruleId": finding.rule,
        "level": level,
        "message": { "text": text },
        "locations": [{
            "physicalLocation": {
                "artifactLocation": { "uri": uri(file) },
                "region": { "startLine": line, "startColumn": 1, "endLine": line, "endColumn": 2 },
            },
            "logicalLocations": subject.iter().map(|name| json!({ "name": name, "kind": "variable" })).collect::<Vec<_>>(),
        }],
        "partialFingerprints": { "primaryLocationLineHash": fingerprint.to_hex()[..32] },
    })
}

/// One result for each finding about what the gate judged, or about the whole run.
/// Waived findings are left out, because GitHub ignores suppressions.
pub fn sarif(report: &Report) -> String {
    let bears =
        |finding: &&Finding| finding.waived.is_none() && finding.among.is_none_or(|among| among == report.gate.judged);
    let findings: Vec<&Finding> = report.findings.iter().filter(bears).collect();
    let mut results: Vec<Value> = findings.iter().map(|finding| result(report, finding)).collect();
    // With --fail-on unverifiable, a feature fails for want of any finding at all.
    let is_told =
        |name: &String| findings.iter().any(|finding| finding.fails_gate && finding.subject.as_ref() == Some(name));
    for item in report.judged().iter().filter(|item| report.gate.failing.contains(&item.name) && !is_told(&item.name)) {
        let (rule, subject, message) = ("no-history".into(), Some(item.name.clone()), item.reason.clone());
        results.push(result(
            report,
            &Finding { rule, subject, among: None, verdict: None, message, fails_gate: true, waived: None },
        ));
    }
    let is_used = |explanation: &&Explanation| results.iter().any(|result| result["ruleId"] == explanation.id);
    let rules: Vec<Value> = explanations().iter().filter(is_used).map(rule).collect();
    super::json::json(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "leakcheck", "version": report.version, "rules": rules } },
            "invocations": [{ "executionSuccessful": !report.gate.inconclusive }],
            "results": results,
            "properties": { "judged": words::subject(report), "redacted": words::redaction(report) },
        }],
    }))
}
