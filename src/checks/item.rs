//! A subject as the report holds it.

use super::check::Assessment;
use super::verdict::rule_on;
use crate::examine::{Context, Method, Subject};
use crate::report::{Evidence, Item, Verdict};
use crate::values::NEVER;

fn history(subject: &Subject) -> String {
    let Some(source) = &subject.source else {
        return if subject.replay().is_some() { "replay" } else { "none" }.into();
    };
    let mut kinds: Vec<String> = Vec::new();
    for measure in source.recipe.measures() {
        let (table, history) = (measure.table, measure.column.map(|field| &field.history));
        let kind = match history {
            Some(history) if history.complete_from != NEVER => {
                format!("tracked since {}", source.exports.zone.show_day(history.complete_from + 1))
            }
            Some(history) if history.exists() => "snapshots or partial log".into(),
            _ if table.append_only => "append-only rows".into(),
            None if table.has_created() => "dated rows".into(),
            None if table.has_editions() => "rows by edition".into(),
            _ if table.has_modified() => "none (last edit only)".into(),
            _ => "none".into(),
        };
        if !kinds.contains(&kind) {
            kinds.push(kind);
        }
    }
    kinds.join("; ")
}

/// The subject as it is reported, before models and the gate add their parts.
pub fn report_item(assessed: &Assessment, context: &Context) -> Item {
    let (subject, ruling) = (&assessed.subject, rule_on(assessed, context));
    let (rule, past, replay) = (subject.rule.as_ref(), &subject.past, subject.replay());
    Item {
        name: subject.name.clone(),
        verdict: ruling.verdict,
        remedy: ruling.remedy,
        basis: ruling.basis,
        reason: ruling.reason,
        cause: subject.cause(),
        assumes: if ruling.verdict == Verdict::Clean { subject.assumptions() } else { Vec::new() },
        waived: None,
        findings: Vec::new(),
        kind: subject.profile.kind.into(),
        source: subject.source.as_ref().map(|source| context.describe(source)),
        file: subject.file.clone(),
        declared_at: None,
        writer: rule.and_then(|rule| rule.writer.clone()),
        phase: rule.and_then(|rule| rule.written),
        built_in_rule: rule.filter(|rule| rule.built_in).and_then(|rule| rule.id.clone()),
        history: history(subject),
        unknown_in: context
            .period_names
            .iter()
            .zip(&past.hidden)
            .filter(|(_, hidden)| **hidden && replay.is_none())
            .map(|(name, _)| name.clone())
            .collect(),
        auc: subject.profile.auc,
        auc_at_cutoff: None,
        read_between: match &subject.standing.method {
            Method::Tracing(_, between) => Some(*between),
            _ => replay.and_then(|replay| replay.between),
        },
        reads: replay.map_or(Vec::new(), |replay| replay.reads.clone()),
        matching: subject.matching().cloned(),
        importance: None,
        importance_spread: None,
        importance_honest: None,
        copies: Vec::new(),
        drift: None,
        deciles: subject.profile.deciles.clone(),
        evidence: subject.late().map(|late| late.evidence.clone()).map(|evidence| {
            if context.redaction.is_some() { Evidence { examples: Vec::new(), ..evidence } } else { evidence }
        }),
        timing: past.timing.clone(),
    }
}
