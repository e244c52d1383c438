//! Sentences that several formats share.

use crate::report::{Baseline, Item, Report, Treatment, Verdict};
use crate::values::text::{amount, count, counted, percent};

pub fn status(report: &Report) -> &'static str {
    match (report.passed, report.gate.inconclusive) {
        (true, _) => "PASSED",
        (false, false) => "FAILED",
        (false, true) => "NOT AUDITED",
    }
}

/// Worst first, and then the strongest.
pub fn by_severity(items: &[Item]) -> Vec<&Item> {
    let mut sorted: Vec<&Item> = items.iter().collect();
    sorted.sort_by(|a, b| {
        (a.verdict, a.waived.is_some()).cmp(&(b.verdict, b.waived.is_some())).then(b.auc.total_cmp(&a.auc))
    });
    sorted
}

pub fn verdict(item: &Item) -> String {
    format!("{}{}", item.verdict.name(), if item.waived.is_some() { " (waived)" } else { "" })
}

pub fn tally(items: &[Item]) -> String {
    let of = |verdict: Verdict| (items.iter().filter(|item| item.verdict == verdict).count(), verdict.name());
    let parts: Vec<String> = Verdict::ALL
        .map(of)
        .iter()
        .filter(|part| part.0 > 0)
        .map(|part| format!("{} {}", count(part.0), part.1))
        .collect();
    parts.join(", ")
}

pub fn auc(report: &Report) -> String {
    let auc = &report.auc;
    let whose = if auc.stand_in { "a stand-in model" } else { "your scores" };
    let [low, high] = auc.honest_interval;
    format!("AUC {:.2} as given ({whose}), {:.2} honest ({low:.2} to {high:.2}).", auc.as_given, auc.honest)
}

pub fn money(report: &Report) -> String {
    let money = &report.money;
    let lift = format!(
        "Lift in the top {}: {:.1} as given, {:.1} honest.",
        percent(money.contact_share),
        money.as_given.lift,
        money.honest.lift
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
    let alone = treatment
        .honest_auc_untreated
        .map(|auc| format!(" On untreated accounts alone the honest AUC is {:.2}.", auc.value));
    format!(
        "{} of held-out accounts were treated; {how} (AUC {:.2}).{}",
        percent(treatment.treated_share),
        dependence.value,
        alone.unwrap_or_default()
    )
}

/// When a training column was read, or how late an exported one is.
pub fn lateness(item: &Item) -> String {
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
