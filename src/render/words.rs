//! Sentences that several formats share.

use crate::report::{Baseline, Finding, Item, Report, Treatment};
use crate::values::text::{amount, counted, percent};

pub fn status(report: &Report) -> &'static str {
    match (report.passed, report.gate.inconclusive) {
        (true, _) => "PASSED",
        (false, false) => "FAILED",
        (false, true) => "NOT AUDITED",
    }
}

/// Worst first, and then the strongest. A field that is late only because of its table's rows follows those.
pub fn by_severity<'a>(items: &'a [Item]) -> Vec<&'a Item> {
    let mut sorted: Vec<&Item> = items.iter().collect();
    sorted.sort_by(|a, b| {
        (a.verdict, a.waived.is_some()).cmp(&(b.verdict, b.waived.is_some())).then(b.auc.total_cmp(&a.auc))
    });
    let (effects, causes): (Vec<&Item>, Vec<&Item>) = sorted.into_iter().partition(|item| item.cause.is_some());
    let with_effects = |cause: &&'a Item| {
        [*cause]
            .into_iter()
            .chain(effects.iter().copied().filter(|effect| effect.cause.as_ref() == Some(&cause.name)))
            .collect::<Vec<_>>()
    };
    let is_orphan = |effect: &&Item| !causes.iter().any(|cause| effect.cause.as_ref() == Some(&cause.name));
    causes.iter().flat_map(with_effects).chain(effects.iter().copied().filter(is_orphan)).collect()
}

pub fn verdict(item: &Item) -> String {
    format!("{}{}", item.verdict.name(), if item.waived.is_some() { " (waived)" } else { "" })
}

/// A figure of the model that survives the audit. It is called honest only if it has earned that.
fn audited(report: &Report, figure: String) -> String {
    if report.auc.at_most { format!("at most {figure}") } else { format!("{figure} honest") }
}

/// The model that survives the audit.
pub fn audited_model(report: &Report) -> &'static str {
    if report.auc.at_most { "remaining model" } else { "honest model" }
}

/// The findings that fail the gate, or would but for a waiver.
pub fn gate_findings(report: &Report) -> impl Iterator<Item = &Finding> {
    let would_fail = |finding: &Finding| {
        finding.waived.is_some()
            && match finding.among {
                Some(among) => {
                    among == report.gate.judged && finding.verdict.is_some_and(|verdict| verdict <= report.gate.fail_on)
                }
                None => true,
            }
    };
    report.findings.iter().filter(move |finding| finding.fails_gate || would_fail(finding))
}

/// A finding's message, with its waiver if it has one.
pub fn message(finding: &Finding) -> String {
    finding.waived.as_ref().map_or(finding.message.clone(), |reason| format!("{} Waived: {reason}", finding.message))
}

pub fn auc(report: &Report) -> String {
    let auc = &report.auc;
    let whose = if auc.stand_in { "a stand-in model" } else { "your scores" };
    let [low, high] = auc.honest_interval;
    format!(
        "AUC {:.2} as given ({whose}), {} ({low:.2} to {high:.2}).",
        auc.as_given,
        audited(report, format!("{:.2}", auc.honest))
    )
}

pub fn money(report: &Report) -> String {
    let money = &report.money;
    let lift = format!(
        "Lift in the top {}: {:.1} as given, {}.",
        percent(money.contact_share),
        money.as_given.lift,
        audited(report, format!("{:.1}", money.honest.lift))
    );
    match (money.as_given.net, money.honest.net, money.gap) {
        (Some(given), Some(honest), Some(gap)) => {
            let [given, honest, gap] = [given, honest, gap].map(|net| amount(net as f64));
            format!("{lift} Net value {given} against {honest}: a gap of {gap}, at one assumed save rate.")
        }
        _ => lift,
    }
}

/// How the honest model compares with one baseline, as the rest of "The honest model …".
pub fn advantage(baseline: &Baseline) -> &'static str {
    if baseline.advantage.low > 0.0 {
        "beats"
    } else if baseline.advantage.high < 0.0 {
        "loses to"
    } else {
        "is not clearly better than"
    }
}

pub fn treatment(treatment: &Treatment) -> String {
    let dependence = treatment.dependence_on_risk;
    let how = if dependence.low > 0.5 {
        "riskier accounts were treated more often"
    } else if dependence.high < 0.5 {
        "safer accounts were treated more often"
    } else {
        "treatment does not follow risk"
    };
    let alone =
        treatment.honest_auc_untreated.map(|auc| format!(" On untreated accounts alone the AUC is {:.2}.", auc.value));
    format!(
        "{} of held-out accounts were treated; {how} (AUC {:.2}).{}",
        percent(treatment.treated_share),
        dependence.value,
        alone.unwrap_or_default()
    )
}

/// When a training column was read, or how late an exported one is.
pub fn lateness(item: &Item) -> String {
    if !item.reads.is_empty() {
        let days = item
            .read_between
            .map(|[least, most]| format!("+{} d{} ", least.unwrap_or(0), if most.is_none() { " or more" } else { "" }));
        return format!("{}{}", days.unwrap_or_default(), item.reads.join(", "));
    }
    let days = item.evidence.as_ref().and_then(|evidence| Some((evidence.share_after_cutoff, evidence.days_late?[0])));
    match (&item.matching, days, &item.evidence) {
        (Some(matching), ..) => format!("read {}", matching.best),
        (None, Some((share, ..=0)), _) => format!("{} of rows, on site", percent(share)),
        (None, Some((share, days)), _) => format!("{} of rows, {} late", percent(share), counted(days as usize, "day")),
        (None, None, Some(evidence)) => format!("{} of rows are later", percent(evidence.share_after_cutoff)),
        _ => String::new(),
    }
}

/// Who writes it and when, as far as a rule says.
pub fn ownership(item: &Item) -> String {
    let parts: Vec<&str> = item.writer.as_deref().into_iter().chain(item.phase.map(|phase| phase.phrase())).collect();
    if parts.is_empty() { "writer not known".into() } else { parts.join(", ") }
}
