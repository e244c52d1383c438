//! A report, arranged as the page shows it.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::json;

use super::chart::{Chart, Series, round_ticks, share_ticks};
use super::text::anchor;
use crate::checks::{Explanation, explanations, headline};
use crate::render::words;
use crate::report::{CurvePoint, DriftPoint, Item, Judged, Programme, Remedy, Report, Verdict, price};
use crate::values::text;

const TIMED_FIELDS: usize = 14;
const IMPORTANT_FEATURES: usize = 8;

#[derive(Serialize)]
pub struct Page<'a> {
    report: &'a Report,
    subject: String,
    /// The summary, less what the heading has said.
    lede: &'a str,
    judged: String,
    since: Option<String>,
    redaction: Option<String>,
    fields_apart: Option<String>,
    terms: Terms,
    /// The address of each feature and field, by name.
    addresses: BTreeMap<&'a str, String>,
    /// When each field is written, as far as a rule says.
    phases: Vec<Option<&'static str>>,
    pricing: Option<String>,
    /// What to call the figures of the model that survives the audit, and that model.
    audited: &'static str,
    audited_model: &'static str,
    /// What the gate judged, and the rest.
    rows: Vec<Row<'a>>,
    rows_apart: Vec<Row<'a>>,
    steps: Vec<Step<'a>>,
    drift: Option<Chart>,
    renewal_start: Option<i32>,
    profit: Chart,
    timed: Vec<Timed<'a>>,
    /// The features that matter most as given, and in the honest model.
    important: [Vec<(&'a Item, f64)>; 2],
    advantages: Vec<&'static str>,
    treatment: Option<String>,
    checks: BTreeMap<String, Explanation>,
}

#[derive(Serialize)]
struct Row<'a> {
    item: &'a Item,
    among: &'static str,
    severity: usize,
    drift: Option<Chart>,
    ownership: Option<String>,
    reach: Option<String>,
    fix: Option<&'static str>,
}

#[derive(Serialize)]
struct Step<'a> {
    remedy: Remedy,
    names: Vec<&'a str>,
}

#[derive(Serialize)]
struct Timed<'a> {
    item: &'a Item,
    peak: f64,
}

/// The words that depend on what is predicted, and on whether there is a calendar.
#[derive(Serialize)]
struct Terms {
    /// Completes "9% of them …".
    verb: String,
    /// Heads a column of rates.
    rate: String,
    /// What rows with the outcome are called, and those without.
    with: String,
    without: &'static str,
    /// What is ranked.
    unit: &'static str,
    period: &'static str,
}

impl Terms {
    fn new(report: &Report) -> Self {
        let (outcome, is_churn) = (&report.outcome, report.outcome.is_churn);
        Self {
            verb: outcome.verb(),
            rate: if is_churn { "Churn".into() } else { outcome.condition() },
            with: if is_churn { "Churners".into() } else { format!("Rows with {}", outcome.condition()) },
            without: if is_churn { "Stayed" } else { "Others" },
            unit: if report.fields.is_some() { "account" } else { "row" },
            period: if report.has_calendar { "edition" } else { "cutoff" },
        }
    }
}

/// All that the page's script needs to price a programme as the command does.
fn pricing(report: &Report) -> Option<String> {
    let (money, assumed) = (&report.money, report.money.assumptions.as_ref()?);
    let curves = |programme: &Programme| json!({ "gains": programme.gains, "frontier": programme.frontier });
    let pricing = json!({
        "accounts": money.accounts,
        "churners": (money.accounts as f64 * money.churn_rate).round(),
        "isMean": assumed.value_column.is_some(),
        "prefix": price(0.0, assumed.currency.as_deref()).strip_suffix('0'),
        "given": curves(&money.as_given),
        "honest": curves(&money.honest),
    });
    Some(pricing.to_string())
}

/// `cutoff` labels the line at offset 0. A chart without it is a small one.
fn drift_chart(curve: &[DriftPoint], renewal_start: Option<i32>, cutoff: Option<&str>) -> Option<Chart> {
    let (first, last) = (f64::from(curve.first()?.offset), f64::from(curve.last()?.offset));
    let start = renewal_start.map(f64::from);
    let (from, to) = (start.map_or(first, |start| first.min(start)), start.map_or(last, |start| last.max(start)));
    let margin = (to - from).max(10.0) * 0.05;
    let lowest = curve.iter().map(|point| point.low).fold(0.5, f64::min);
    let every = curve.len().div_ceil(9);
    let x_ticks = curve
        .iter()
        .step_by(every)
        .map(|point| (point.offset.into(), format!("{:+}", point.offset).replace("+0", "0")))
        .collect();
    let y_ticks = if cutoff.is_some() { round_ticks(lowest, 1.0, 6.0) } else { vec![0.4, 0.6, 0.8, 1.0] };
    let chart = Chart::new((from - margin, to + margin), x_ticks, &y_ticks, |y| format!("{y:.1}"))
        .band(&curve.iter().map(|point| (point.offset.into(), point.low, point.high)).collect::<Vec<_>>())
        .line(Series {
            class: "honest",
            points: curve.iter().map(|point| (point.offset.into(), point.auc)).collect(),
            labelled: every == 1,
        });
    let chart = cutoff.into_iter().fold(chart, |chart, label| chart.mark(0.0, label));
    Some(start.into_iter().fold(chart, |chart, start| chart.mark(start, "renewal starts")))
}

/// Net value against the share contacted or, with no money, the share of churners reached.
fn profit_chart(report: &Report) -> Chart {
    let money = &report.money;
    let height = |point: &CurvePoint| point.net.map_or(point.churners, |net| net as f64);
    let line = |class, programme: &Programme| Series {
        class,
        points: programme.curve.iter().map(|p| (p.share, height(p))).collect(),
        labelled: false,
    };
    let heights = || money.as_given.curve.iter().chain(&money.honest.curve).map(height);
    let ticks = round_ticks(heights().fold(0.0, f64::min), heights().fold(1.0, f64::max), 5.0);
    let label = |y| if money.assumptions.is_some() { text::amount(y) } else { text::percent(y) };
    let chart = Chart::new((0.0, 1.0), share_ticks(), &ticks, label)
        .line(line("given", &money.as_given))
        .line(line("honest", &money.honest));
    chart.mark(money.contact_share, if money.assumptions.is_some() { "contacted" } else { "top tenth" })
}

impl<'a> Page<'a> {
    pub fn new(report: &'a Report) -> Self {
        let fields = report.fields.as_deref().unwrap_or_default();
        let rows = |items: &'a [Item], among: Judged| {
            words::by_severity(items).into_iter().map(move |item| {
                let drift = item
                    .drift
                    .as_ref()
                    .filter(|curve| curve.len() > 1)
                    .and_then(|curve| drift_chart(curve, None, None));
                Row {
                    item,
                    among: among.noun(),
                    severity: item.verdict as usize,
                    drift,
                    ownership: words::ownership(report, item),
                    reach: words::reach(item),
                    fix: fix_without_rebuilding(item),
                }
            })
        };
        let judged = words::by_severity(report.judged());
        let step = |remedy| {
            let names = judged
                .iter()
                .filter(|item| item.remedy == remedy && item.waived.is_none())
                .map(|item| item.name.as_str());
            Step { remedy, names: names.collect() }
        };
        let mut starts: Vec<i32> = report.editions.iter().map(|edition| edition.renewal_start).collect();
        starts.sort_unstable();
        let renewal_start = starts.get(starts.len() / 2).copied().filter(|&start| start != 0);
        let cutoff = if report.has_calendar && renewal_start.is_none() { "cutoff; renewal starts" } else { "cutoff" };
        let top = |importance: fn(&Item) -> Option<f64>| {
            let mut ranked: Vec<_> = report
                .features
                .iter()
                .filter_map(|item| Some((item, importance(item).filter(|&lost| lost >= 0.0005)?)))
                .collect();
            ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
            ranked.truncate(IMPORTANT_FEATURES);
            ranked
        };
        let addressed = |items: &'a [Item], among: Judged| {
            items.iter().map(move |item| (item.name.as_str(), anchor(&item.name, among.noun())))
        };
        let is_used = |check: &Explanation| report.findings.iter().any(|finding| finding.rule == check.id);
        Self {
            report,
            subject: words::subject(report),
            lede: report.summary.trim_start_matches(headline(&report.gate).unwrap_or_default()).trim_start(),
            judged: words::judged(report),
            since: words::since(report),
            redaction: words::redaction(report),
            fields_apart: words::fields_apart(report),
            terms: Terms::new(report),
            addresses: addressed(fields, Judged::Fields).chain(addressed(&report.features, Judged::Features)).collect(),
            phases: fields.iter().map(|item| words::phase(report, item)).collect(),
            pricing: pricing(report),
            audited: if report.auc.at_most { "At most" } else { "Honest" },
            audited_model: words::audited_model(report),
            rows: rows(report.judged(), report.gate.judged).collect(),
            rows_apart: rows(report.not_judged(), report.gate.judged.other()).collect(),
            steps: [Remedy::Drop, Remedy::Rebuild, Remedy::Investigate, Remedy::Snapshot]
                .map(step)
                .into_iter()
                .filter(|step| !step.names.is_empty())
                .collect(),
            drift: report.drift.as_ref().and_then(|curve| drift_chart(curve, renewal_start, Some(cutoff))),
            renewal_start,
            profit: profit_chart(report),
            timed: timed(fields),
            important: [top(|item| item.importance), top(|item| item.importance_honest)],
            advantages: report.baselines.iter().map(words::advantage).collect(),
            treatment: report.treatment.as_ref().map(words::treatment),
            checks: explanations().into_iter().filter(is_used).map(|check| (check.id.clone(), check)).collect(),
        }
    }
}

/// The checks' own advice for later values is to rebuild them. This takes its place where that would not help.
fn fix_without_rebuilding(item: &Item) -> Option<&'static str> {
    item.evidence.as_ref()?;
    match item.remedy {
        Remedy::Snapshot => Some(
            "Its value at the cutoff cannot be recovered. Leave it out, and run `leakcheck snapshot` before each cutoff from now on.",
        ),
        Remedy::Drop => Some("Drop it: nothing of use can be recovered from before the cutoff."),
        _ => None,
    }
}

/// The fields whose writes differ most between outcomes, then a few that do not, for contrast.
fn timed(fields: &[Item]) -> Vec<Timed<'_>> {
    let mut ranked: Vec<(f64, Timed)> = Vec::new();
    for (item, timing) in fields.iter().filter_map(|item| Some((item, item.timing.as_ref()?))) {
        // A column with no history of its own is written with its row, which `table.*` already shows.
        if !ranked.iter().any(|(_, other)| {
            other.item.timing.as_ref().is_some_and(|t| (&t.churned, &t.renewed) == (&timing.churned, &timing.renewed))
        }) {
            let difference = timing.churned.iter().zip(&timing.renewed).map(|(a, b)| (a - b).abs()).sum::<f64>();
            let peak = timing.churned.iter().chain(&timing.renewed).copied().fold(0.02, f64::max);
            ranked.push((difference + f64::from(item.verdict == Verdict::Leak), Timed { item, peak }));
        }
    }
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    ranked.into_iter().take(TIMED_FIELDS).map(|(_, timed)| timed).collect()
}
