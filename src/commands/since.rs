//! Reads what failed in an earlier report.

use std::path::Path;

use serde::Deserialize;

use crate::error::{Error, Result};
use crate::report::{Fault, Since, Verdict};

/// The parts of a report that every release has written.
#[derive(Deserialize)]
struct Earlier {
    gate: EarlierGate,
    features: Vec<Fault>,
    fields: Option<Vec<Fault>>,
    findings: Vec<EarlierFinding>,
    since: Option<Since>,
}

#[derive(Deserialize)]
struct EarlierGate {
    judged: String,
    failing: Vec<String>,
}

#[derive(Deserialize)]
struct EarlierFinding {
    rule: String,
    subject: Option<String>,
    verdict: Option<Verdict>,
    fails_gate: bool,
}

/// What it had from a report before it counts too, so that each report can be the next one's baseline.
pub fn earlier_faults(path: &Path) -> Result<Vec<Fault>> {
    let bytes = std::fs::read(path).map_err(|e| Error::reading(path, e))?;
    let earlier: Earlier = serde_json::from_slice(&bytes).map_err(|cause| {
        Error::new(path.display(), format!("it is not a report ({cause})"), "give --since a file that --json wrote")
    })?;
    let judged = earlier.fields.filter(|_| earlier.gate.judged == "fields").unwrap_or(earlier.features);
    let columns = judged.into_iter().filter(|item| earlier.gate.failing.contains(&item.name));
    let checks = earlier.findings.into_iter().filter(|finding| finding.fails_gate && finding.subject.is_none());
    let checks = checks.filter_map(|finding| Some(Fault { name: finding.rule, verdict: finding.verdict? }));
    Ok(columns.chain(checks).chain(earlier.since.into_iter().flat_map(|since| since.unchanged)).collect())
}
