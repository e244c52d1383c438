//! A summary that fits a screen: the verdict, then tables.

use indexmap::IndexMap;
use tabled::builder::Builder;
use tabled::settings::{Padding, Style};

use super::words;
use crate::checks::explanation;
use crate::report::{Basis, Finding, Item, Judged, Report, UpliftReport, Verdict, price};
use crate::source::NoteKind;
use crate::stats::Estimate;
use crate::stats::uplift::Fifth;
use crate::values::text::{self, clip, percent, printable};

const ITEMS_SHOWN: usize = 12;
const FINDINGS_SHOWN: usize = 4;
const QUESTIONS_SHOWN: usize = 3;
const WIDTH: usize = 110;

/// Lines of text, with every control character spelled out.
#[derive(Default)]
struct Screen(String);

impl Screen {
    fn line(&mut self, text: impl AsRef<str>) {
        let layout = textwrap::Options::new(WIDTH)
            .subsequent_indent("  ")
            .break_words(false)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        self.0.extend([&textwrap::fill(&printable(text.as_ref()), layout), "\n"]);
    }

    fn table(&mut self, rows: impl IntoIterator<Item = Vec<String>>) {
        let builder: Builder = rows.into_iter().map(|row| row.into_iter().map(|cell| printable(&cell))).collect();
        let table = builder.build().with(Style::empty()).with(Padding::new(2, 0, 0, 0)).to_string();
        self.0.push('\n');
        self.0.extend(table.lines().flat_map(|line| [line.trim_end(), "\n"]));
    }
}

fn strings<const N: usize>(cells: [&str; N]) -> Vec<String> {
    cells.map(String::from).to_vec()
}

/// Churn by decile as a row of bars, from 0% to 100%.
fn bars(item: &Item) -> String {
    const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    item.deciles.iter().take(12).map(|decile| BARS[(decile.churn_rate * 7.0).round() as usize]).collect()
}

fn item_table(screen: &mut Screen, report: &Report, among: Judged, items: &[Item], most: usize) {
    let row = |item: &&Item| {
        let rule =
            report.findings_of(item).find(|finding| finding.verdict.is_some()).map(|finding| finding.rule.clone());
        let unproved = (item.verdict == Verdict::Unverifiable && report.fields.is_some()).then(|| {
            match (&item.source, &report.replay) {
                (Some(_), _) => "not covered by history",
                (None, Some(_)) => "not proved by replay (--all says why)",
                (None, None) => "not traced to the exports",
            }
            .into()
        });
        let dated = Some(words::lateness(item)).filter(|dated| {
            !dated.is_empty() && (item.evidence.is_some() || !item.reads.is_empty() || item.verdict == Verdict::Clean)
        });
        let at_cutoff = item.auc_at_cutoff.map(|auc| format!(" → {auc:.2}")).unwrap_or_default();
        let evidence = dated.or(rule).or(unproved).unwrap_or_default();
        vec![
            clip(&format!("{}{}", if item.cause.is_some() { "└ " } else { "" }, item.name), 32),
            words::verdict(item),
            item.remedy.name().into(),
            format!("{:.2}{at_cutoff}", item.auc),
            bars(item),
            clip(&evidence, if item.reads.is_empty() { 37 } else { 72 }),
        ]
    };
    let auc = if items.iter().any(|item| item.auc_at_cutoff.is_some()) { "AUC → cutoff" } else { "AUC" };
    let sorted = words::by_severity(items);
    // What bears on the gate is never cut to fit.
    let bears = |item: &&Item| among == report.gate.judged && item.verdict <= report.gate.fail_on;
    let most = most.max(sorted.iter().rposition(bears).map_or(0, |last| last + 1));
    let deciles = if report.outcome.is_churn { "churn/decile" } else { "rate/decile" };
    let verdict = if among == report.gate.judged { "verdict" } else { "as exported" };
    screen.table(
        [strings([among.noun(), verdict, "remedy", auc, deciles, "evidence"])]
            .into_iter()
            .chain(sorted.iter().take(most).map(row)),
    );
    if items.len() > most {
        screen.0.push_str(&format!("  and {} more (--all lists them)\n", text::count(items.len() - most)));
    }
}

/// Each finding that bears on the gate, and a few of the others. Those that say the same share a line, as do those
/// that the table has already dated.
fn findings(screen: &mut Screen, report: &Report, all: bool) {
    let bearing: Vec<&Finding> = words::gate_findings(report).collect();
    let is_dated = |finding: &Finding| {
        report.judged().iter().any(|item| Some(&item.name) == finding.subject.as_ref() && item.evidence.is_some())
    };
    let mut lines: IndexMap<(&str, String), Vec<&str>> = IndexMap::new();
    for finding in &bearing {
        let message =
            if !all && finding.waived.is_none() && is_dated(finding) { String::new() } else { words::message(finding) };
        lines.entry((&finding.rule, message)).or_default().extend(finding.subject.as_deref());
    }
    for ((rule, message), subjects) in lines {
        let colon = if subjects.is_empty() || message.is_empty() { "" } else { ": " };
        screen.line(format!("[{rule}] {}{colon}{message}", subjects.join(", ")));
    }
    let is_listed = |finding: &&Finding| {
        finding.among.is_none_or(|among| all && among == report.gate.judged)
            && !bearing.iter().any(|other| std::ptr::eq(*other, *finding))
    };
    let mut others: Vec<&Finding> = report.findings.iter().filter(is_listed).collect();
    others.sort_by_key(|finding| explanation(&finding.rule).basis != Basis::Rule);
    let most = if all { usize::MAX } else { FINDINGS_SHOWN };
    for finding in others.iter().take(most) {
        let subject = finding.subject.as_ref().map(|subject| format!("{subject}: ")).unwrap_or_default();
        screen.line(format!("[{}] {subject}{}", finding.rule, finding.message));
    }
    if others.len() > most {
        screen.line(format!("And {} (--all lists them).", text::counted(others.len() - most, "more finding")));
    }
}

/// The line of each failing feature, and the command that mends the table.
fn where_to_fix(screen: &mut Screen, report: &Report) {
    let Some(replay) = &report.replay else { return };
    let mut places: IndexMap<String, Vec<&str>> = IndexMap::new();
    for item in report.features.iter().filter(|item| report.gate.failing.contains(&item.name)) {
        words::place(item).into_iter().for_each(|place| places.entry(place).or_default().push(&item.name));
    }
    places.iter().for_each(|(place, names)| screen.line(format!("{place}: {}", names.join(", "))));
    if let Some(mend) = &replay.mend {
        // It is never wrapped, so that it can be copied.
        screen.0.extend(["To mend the table: ", &printable(mend), "\n"]);
    }
}

/// An audit or a scan. With `all`, nothing is cut to fit.
pub fn terminal(report: &Report, all: bool) -> String {
    let mut screen = Screen::default();
    let most = |shown| if all { usize::MAX } else { shown };
    screen.line(format!("{}: {}", words::status(report), report.summary));
    screen.line(words::judged(report));
    words::since(report).iter().for_each(|since| screen.line(since));
    screen.line(format!(
        "{} {}, {} {}.",
        words::auc(report),
        text::counted(report.rows, "row"),
        percent(report.churn_rate),
        report.outcome.verb()
    ));
    report
        .sanity
        .iter()
        .flat_map(|sanity| super::sanity_lines(sanity, report.has_calendar, all))
        .for_each(|line| screen.line(line));
    screen.line(words::money(report));
    item_table(&mut screen, report, report.gate.judged, report.judged(), most(ITEMS_SHOWN));
    if all && !report.not_judged().is_empty() {
        screen.line("");
        screen.line(words::fields_apart(report).unwrap_or("The stand-in model's features are not judged.".into()));
        item_table(&mut screen, report, report.gate.judged.other(), report.not_judged(), usize::MAX);
    }
    if let Some(drift) = &report.drift {
        let offsets = drift.iter().map(|point| format!("{:+}", point.offset));
        let aucs = drift.iter().map(|point| format!("{:.2}", point.auc));
        screen.table([
            ["days after cutoff".into()].into_iter().chain(offsets).collect(),
            ["model's AUC".into()].into_iter().chain(aucs).collect(),
        ]);
    }
    let important = report.most_important(5);
    if !important.is_empty() {
        let row = |item: &&Item| {
            let importance =
                format!("{:.3} ± {:.3}", item.importance.unwrap_or(0.0), item.importance_spread.unwrap_or(0.0));
            vec![
                clip(&item.name, 32),
                importance,
                clip(&words::ownership(report, item).unwrap_or("not known".into()), 60),
            ]
        };
        screen.table(
            [strings(["leaned on most", "AUC lost", "written by"])].into_iter().chain(important.iter().map(row)),
        );
    }
    screen.line("");
    if !all && let Some(fields) = words::fields_apart(report) {
        screen.line(fields);
    }
    let baselines =
        report.baselines.iter().map(|b| format!("{} {} ({:.2})", words::advantage(b), clip(&b.name, 32), b.auc));
    screen.line(format!("The {} {}.", words::audited_model(report), baselines.collect::<Vec<_>>().join("; ")));
    report.treatment.iter().for_each(|treatment| screen.line(words::treatment(treatment)));
    findings(&mut screen, report, all);
    for item in
        report.features.iter().filter(|item| all && report.replay.is_some() && item.verdict == Verdict::Unverifiable)
    {
        screen.line(format!("{}: {}", item.name, item.reason));
    }
    where_to_fix(&mut screen, report);
    if (report.passed || all) && !report.gate.assumes.is_empty() {
        screen.line(format!("The proof assumes that {}.", report.gate.assumes.join("; ")));
    }
    let left_out: usize = report.inputs.iter().flat_map(|input| &input.left_out).map(|out| out.rows).sum();
    report
        .notes
        .iter()
        .filter(|note| all || note.kind == NoteKind::LeftOut)
        .for_each(|note| screen.line(note.to_string()));
    for (input, out) in
        report.inputs.iter().flat_map(|input| input.left_out.iter().map(move |out| (input, out))).filter(|_| all)
    {
        screen.line(format!("{}: {} not used: {}.", input.file, text::counted(out.rows, "row"), out.reason));
    }
    for input in report.replay.iter().flat_map(|replay| &replay.inputs).filter(|_| all) {
        screen.line(format!("In replay, {} was {}.", input.name, format!("{:?}", input.handling).to_lowercase()));
    }
    if left_out > 0 && !all {
        screen.line(format!("{} of the inputs took no part (--all says why).", text::counted(left_out, "row")));
    }
    if let Some(last) = report.record.last() {
        let table = last.table.as_deref().map(|table| format!(", of {}", words::file(table))).unwrap_or_default();
        screen.line(format!(
            "Last recorded, {}{table}: AUC {:.2} as given, {:.2} after the audit.",
            last.date, last.auc.as_given, last.auc.honest
        ));
    }
    words::redaction(report).iter().for_each(|notice| screen.line(notice));
    if !report.questions.is_empty() {
        screen.line(words::HOW_TO_ANSWER);
        report
            .questions
            .iter()
            .take(most(QUESTIONS_SHOWN))
            .for_each(|question| screen.line(format!("- {}", words::question(question))));
    }
    if report.questions.len() > most(QUESTIONS_SHOWN) {
        screen.line(format!(
            "And {} (--all lists them).",
            text::counted(report.questions.len() - QUESTIONS_SHOWN, "more question")
        ));
    }
    screen.0
}

/// An uplift analysis.
pub fn uplift_terminal(report: &UpliftReport) -> String {
    let mut screen = Screen::default();
    screen.line(&report.verdict);
    words::prices(report).iter().for_each(|prices| screen.line(prices));
    for found in report.plan.iter().flat_map(|plan| &plan.traits) {
        let [chosen, others] = [found.among_chosen, found.among_others].map(percent);
        screen.line(format!(
            "{} is {} for {chosen} of those chosen, and {others} of the others.",
            found.feature, found.values
        ));
    }
    words::how_to_list(report).iter().for_each(|how| screen.line(how));
    let arms: Vec<String> = report
        .arms
        .iter()
        .map(|arm| format!("{} {:.1}% of {}", arm.name, arm.rate * 100.0, text::count(arm.rows)))
        .collect();
    screen.line(format!("Share with {}, by arm: {}.", report.outcome.condition(), arms.join(", ")));
    let shown = |e: Estimate| format!("{:.1} ({:.1} to {:.1})", e.value, e.low, e.high);
    if !report.budgets.is_empty() {
        let rows =
            report.budgets.iter().map(|b| vec![percent(b.share), shown(b.effect), shown(b.risk), shown(b.random)]);
        screen.table(
            [strings([&format!("{} per 1,000, treating", report.unit), "by effect", "by risk", "at random"])]
                .into_iter()
                .chain(rows),
        );
    }
    if let Some(prices) = report.prices.as_ref().filter(|_| !report.budgets.is_empty()) {
        let nets = report.budgets.iter().filter_map(|budget| Some((budget.share, budget.net.as_ref()?)));
        let rows = nets.map(|(share, net)| {
            [percent(share)]
                .into_iter()
                .chain([net.effect, net.risk, net.random].map(|e| price(e.value.round(), prices.currency.as_deref())))
                .collect()
        });
        screen.table(
            [strings(["net value per 1,000, treating", "by effect", "by risk", "at random"])].into_iter().chain(rows),
        );
    }
    if let Some((harmed, qini)) = report.harmed.as_ref().zip(report.qini.as_ref()) {
        let effect = |fifth: &Fifth| fifth.difference.map(|d| shown(d.scaled(100.0))).unwrap_or_default();
        let rows = (1..).zip(&report.fifths).map(|(number, fifth)| vec![number.to_string(), effect(fifth)]);
        screen.table([strings(["fifth of risk, lowest first", "effect, in points"])].into_iter().chain(rows));
        screen.line("");
        screen.line(format!(
            "Predicted to be harmed: {} of customers, and {} of the riskiest fifth (an estimate, not a count).",
            percent(harmed.overall),
            percent(harmed.riskiest_fifth)
        ));
        screen.line(format!(
            "Qini {:.3} by effect, {:.3} by risk. The arms look randomised (AUC {:.2}).",
            qini.effect, qini.risk, report.treatment_auc.value
        ));
    }
    report
        .left_out
        .iter()
        .take(ITEMS_SHOWN)
        .for_each(|column| screen.line(format!("Left out {}: {}", column.name, column.reason)));
    for out in report.inputs.iter().flat_map(|input| &input.left_out) {
        screen.line(format!("{} not used: {}.", text::counted(out.rows, "row"), out.reason));
    }
    screen.0
}
