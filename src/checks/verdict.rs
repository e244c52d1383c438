//! Turns a subject's flags into one verdict and one remedy.

use super::{Context, Flag, Standing, Subject};
use crate::report::{Basis, Evidence, Item, Judged, Remedy, Verdict};
use crate::text;

/// A feature that loses this much AUC at the cutoff, and keeps no signal there, was nothing but its leak.
const ALL_LEAK: f64 = 0.15;

pub struct Ruling {
    pub verdict: Verdict,
    pub remedy: Remedy,
    pub basis: Basis,
    pub reason: String,
}

/// The flag that decides: the worst, and of those the one with the strongest kind of evidence.
fn decisive<'a>(subject: &'a Subject) -> Option<&'a Flag> {
    subject
        .flags
        .iter()
        .filter(|flag| flag.verdict.is_some())
        .min_by_key(|flag| (flag.verdict, flag.check.explanation().basis, flag.check))
}

/// `has_exports` is false in a scan, where there is no history to start keeping.
pub fn rule_on(subject: &Subject, has_exports: bool) -> Ruling {
    let (verdict, basis, reason) = match (decisive(subject), subject.proof.standing) {
        (Some(flag), _) => {
            (flag.verdict.unwrap_or(Verdict::Unverifiable), flag.check.explanation().basis, flag.message.clone())
        }
        (None, Standing::Proved) => (Verdict::Clean, Basis::Timestamps, known_at_cutoff(subject)),
        (None, Standing::Vouched) => {
            (Verdict::Clean, Basis::Rule, "A rule vouches for it, and the data does not contradict the rule.".into())
        }
        (None, Standing::Partial) => (
            Verdict::Unverifiable,
            Basis::None,
            "Known at the cutoff in some editions; the others cannot be checked.".into(),
        ),
        (None, Standing::Unproved) => {
            let lack = match (&subject.source, has_exports) {
                (Some(_), _) => "No history shows what it held at the cutoff",
                (None, true) => "It could not be traced to the exports",
                (None, false) => "A flat table cannot show when it was written",
            };
            (Verdict::Unverifiable, Basis::None, format!("{lack}; nothing about it looks suspicious."))
        }
    };
    Ruling { remedy: remedy(subject, verdict, has_exports), verdict, basis, reason }
}

fn known_at_cutoff(subject: &Subject) -> String {
    match &subject.proof.matching {
        Some((matching, _)) => {
            format!("Matches the exports {} on {} of rows.", matching.best, text::percent(matching.share_at_best))
        }
        None => "Timestamps show that its exported value was already there at the cutoff.".into(),
    }
}

fn remedy(subject: &Subject, verdict: Verdict, has_exports: bool) -> Remedy {
    let proof = &subject.proof;
    let recoverable = proof.hidden.contains(&false);
    let recover = if recoverable { Remedy::Rebuild } else { Remedy::Snapshot };
    // Where its past is only presumed, statistics that still find a leak are speaking of that past.
    let leaks_anyway = !recoverable
        && subject
            .flags
            .iter()
            .any(|flag| flag.verdict == Some(Verdict::Leak) && flag.check.explanation().basis > Basis::Timestamps);
    // A table's rows are worth having whenever some are there at the cutoff: other features are made of them.
    let is_rows = subject.among == Judged::Fields && subject.name.ends_with(".*");
    let is_worth_having =
        proof.at_cutoff.is_some_and(|auc| is_rows || auc.low > 0.5 || subject.profile.auc - auc.value < ALL_LEAK);
    match verdict {
        Verdict::Clean => Remedy::Keep,
        Verdict::Leak if is_worth_having && !leaks_anyway => recover,
        Verdict::Leak => Remedy::Drop,
        Verdict::Late => recover,
        Verdict::Unverifiable if !has_exports => Remedy::Keep,
        Verdict::Unverifiable if recoverable && subject.flags.iter().any(|flag| flag.verdict.is_some()) => {
            Remedy::Rebuild
        }
        Verdict::Suspect | Verdict::Unverifiable => Remedy::Snapshot,
    }
}

fn history(subject: &Subject) -> String {
    let Some(source) = &subject.source else { return "none".into() };
    let mut kinds: Vec<String> = Vec::new();
    for measure in source.recipe.measures() {
        let (table, history) = (measure.table, measure.column.map(|field| &field.history));
        let kind = match history {
            Some(history) if history.complete_from != crate::time::NEVER => {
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
pub fn item(subject: &Subject, ruling: &Ruling, context: &Context) -> Item {
    let (rule, proof) = (subject.rule.as_ref(), &subject.proof);
    Item {
        name: subject.name.clone(),
        verdict: ruling.verdict,
        remedy: ruling.remedy,
        basis: ruling.basis,
        reason: ruling.reason.clone(),
        waived: None,
        findings: Vec::new(),
        kind: subject.profile.kind.into(),
        source: subject.source.as_ref().map(|source| source.describe()),
        file: subject.file.clone(),
        writer: rule.and_then(|rule| rule.writer.clone()),
        phase: rule.and_then(|rule| rule.written),
        built_in_rule: rule.filter(|rule| rule.built_in).and_then(|rule| rule.id.clone()),
        history: history(subject),
        unknown_in: context
            .period_names
            .iter()
            .zip(&proof.hidden)
            .filter(|(_, hidden)| **hidden)
            .map(|(name, _)| name.clone())
            .collect(),
        auc: subject.profile.auc,
        auc_at_cutoff: None,
        read_between: proof.matching.as_ref().map(|matching| matching.1),
        matching: proof.matching.as_ref().map(|matching| matching.0.clone()),
        importance: None,
        importance_spread: None,
        importance_honest: None,
        copies: Vec::new(),
        drift: None,
        deciles: subject.profile.deciles.clone(),
        evidence: proof
            .evidence
            .clone()
            .map(|evidence| if context.redact { Evidence { examples: Vec::new(), ..evidence } } else { evidence }),
        timing: proof.timing.clone(),
    }
}
