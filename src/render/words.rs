//! Sentences that several formats share.

use std::path::Path;

use crate::checks::guessed_phase;
use crate::report::{Baseline, Finding, Item, Judged, Question, Report, Treatment, UpliftReport, Verdict, price};
use crate::values::text::{count, counted, list, percent};

pub fn status(report: &Report) -> &'static str {
    match (report.passed, report.gate.inconclusive) {
        (true, _) if report.fields.is_none() => "NOTHING FOUND",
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
            let currency = money.assumptions.as_ref().and_then(|assumed| assumed.currency.as_deref());
            let [given, honest, gap] = [given, honest, gap].map(|net| price(net as f64, currency));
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

/// How far past the cutoff replay found a column to read.
pub fn reach(item: &Item) -> Option<String> {
    let days = |days: i32| counted(days.unsigned_abs() as usize, "day");
    match item.read_between.filter(|_| item.matching.is_none())? {
        [Some(least), Some(most)] if least != most => Some(format!("up to between {least} and {} late", days(most))),
        [_, Some(most)] => Some(format!("up to {} late", days(most))),
        [Some(_), None] => Some("however late".into()),
        [None, None] => None,
    }
}

/// When a training column was read, or how late an exported one is.
pub fn lateness(item: &Item) -> String {
    if !item.reads.is_empty() {
        let verb = if item.verdict <= Verdict::Late { "reads" } else { "rests on" };
        let days = reach(item).map(|reach| format!(", {reach}")).unwrap_or_default();
        return format!("{verb} {}{days}", list(&item.reads, 3));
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

/// When it is written, as far as a rule says.
pub fn phase(report: &Report, item: &Item) -> Option<&'static str> {
    let is_guess = item.built_in_rule.is_some();
    item.phase.map(|phase| if is_guess { guessed_phase(phase, report.has_calendar) } else { phase.phrase() })
}

/// Who writes it and when, as far as a rule says. A built-in rule knows only its name.
pub fn ownership(report: &Report, item: &Item) -> Option<String> {
    let parts: Vec<&str> = item.writer.as_deref().into_iter().chain(phase(report, item)).collect();
    let guess = if item.built_in_rule.is_some() { "guessed from its name: " } else { "" };
    (!parts.is_empty()).then(|| format!("{guess}{}", parts.join(", ")))
}

/// A path without the folders that lead to it from the root, which mean nothing to another reader.
pub fn file(path: &str) -> &str {
    let name = Path::new(path).file_name().filter(|_| Path::new(path).is_absolute());
    name.and_then(|name| name.to_str()).unwrap_or(path)
}

/// What the gate judged.
pub fn subject(report: &Report) -> String {
    match (report.table.as_deref().map(file), &report.pipeline) {
        (Some(table), Some(pipeline)) => format!("{table}, as written by {pipeline}"),
        (Some(table), None) => table.into(),
        (None, _) if report.gate.judged == Judged::Features => "the declared features, as exported".into(),
        (None, _) => "the fields of the exports".into(),
    }
}

/// What the gate judged and, under replay, how thoroughly.
pub fn judged(report: &Report) -> String {
    let runs = report.replay.as_ref().map(|replay| {
        let hidden = (replay.smallest_leak > 0.0)
            .then(|| format!("; a leak in under {} of accounts could hide", percent(replay.smallest_leak)));
        format!(
            " ({}, which tried {} of rows{})",
            counted(replay.runs, "run"),
            percent(replay.rows_covered),
            hidden.unwrap_or_default()
        )
    });
    format!("Judged: {}{}.", subject(report), runs.unwrap_or_default())
}

/// The line of the user's own that a feature comes from, as `file:line`.
pub fn place(item: &Item) -> Option<String> {
    item.declared_at.as_ref().map(|at| format!("{}:{}", file(&at.file), at.line))
}

/// What is new, fixed and unchanged since an earlier report.
pub fn since(report: &Report) -> Option<String> {
    let since = report.since.as_ref()?;
    let parts =
        [("new", &since.new), ("fixed", &since.fixed), ("unchanged", &since.unchanged)].map(|(what, faults)| {
            let names = Vec::from_iter(faults.iter().map(|fault| &fault.name));
            if names.is_empty() {
                format!("nothing {what}")
            } else {
                format!("{} {what} ({})", count(names.len()), list(&names, 12))
            }
        });
    Some(format!("Since the earlier report: {}.", parts.join("; ")))
}

pub const HOW_TO_ANSWER: &str = "Only you can say (leakcheck answer DIR ID=ANSWER):";

/// A question, with what rests on it, its id and its answers.
pub fn question(question: &Question) -> String {
    let weight = match question.features.as_slice() {
        [] => String::new(),
        [only] => format!("{only} rests on this: "),
        all => format!("{} features or fields rest on this: ", count(all.len())),
    };
    format!("{weight}{} [{}={}]", question.text, question.id, question.answers.join("|"))
}

/// That values were left out, and how to get them back.
pub fn redaction(report: &Report) -> Option<String> {
    let shown = &report.redacted.as_ref()?.shown;
    let but = if shown.is_empty() { String::new() } else { format!(", except those of {}", list(shown, 8)) };
    Some(format!("Redacted: values from the data are left out{but}. To show a column, add --show COLUMN."))
}

/// How the exports' fields bear on a model that was judged by its features.
pub fn fields_apart(report: &Report) -> Option<String> {
    let fields = report.fields.as_ref().filter(|_| report.gate.judged == Judged::Features)?;
    let late = fields.iter().filter(|field| field.verdict <= Verdict::Late).count();
    let bearing = if late == 0 {
        ""
    } else if report.gate.proved == report.gate.total {
        " This model does not read their late values."
    } else if report.features.iter().all(|feature| feature.verdict > Verdict::Late) {
        " No feature of this model was found to read their late values."
    } else {
        " They matter only where a feature reads them late."
    };
    Some(format!(
        "The exports' {} not judged; {} of them would be late or leak if read as exported.{bearing}",
        counted(fields.len(), "field") + if fields.len() == 1 { " is" } else { " are" },
        count(late)
    ))
}

/// What a plan's net value rests on.
pub fn prices(report: &UpliftReport) -> Option<String> {
    let prices = report.prices.as_ref()?;
    let [value, cost] = [prices.value, prices.cost].map(|amount| price(amount, prices.currency.as_deref()));
    Some(format!(
        "Net value assumes {value} for each of the {}, {cost} for each customer treated, and customers like the trial's.",
        report.unit
    ))
}

/// How to get the customers that a plan chooses.
pub fn how_to_list(report: &UpliftReport) -> Option<String> {
    let plan = report.plan.as_ref()?;
    let column = plan.targeting?.name();
    Some(format!(
        "For the list, add `--score customers.csv -o scored.csv`, and take the {:.0}% of rows with the highest `{column}`.",
        plan.share * 100.0
    ))
}
