//! JUnit XML: one test case for each field or feature that the gate judged.

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::words;
use crate::report::{Item, Report, Verdict};
use crate::values::text::printable;

fn case(report: &Report, item: &Item) -> TestCase {
    let fails = report.gate.failing.contains(&item.name);
    let is_unproved =
        item.verdict != Verdict::Clean && (report.fields.is_some() || item.verdict != Verdict::Unverifiable);
    let mut status = if fails {
        TestCaseStatus::non_success(NonSuccessKind::Failure)
    } else if is_unproved {
        TestCaseStatus::skipped()
    } else {
        TestCaseStatus::success()
    };
    let waiver = item.waived.as_ref().map(|reason| format!(" Waived: {reason}")).unwrap_or_default();
    status.set_message(printable(&format!("{}: {}{waiver}", item.verdict.name(), item.reason)));
    if fails {
        let findings =
            report.findings_of(item).map(|finding| format!("[{}] {}\n", finding.rule, printable(&finding.message)));
        status.set_type(item.verdict.name()).set_description(format!(
            "{}Remedy: {}.",
            findings.collect::<String>(),
            item.remedy.name()
        ));
    }
    let mut case = TestCase::new(printable(&item.name), status);
    case.set_classname(format!("leakcheck.{}", report.gate.judged.noun()));
    if let Some(at) = &item.declared_at {
        case.extra.insert("file".into(), printable(&at.file).into());
        case.extra.insert("line".into(), at.line.to_string().into());
    }
    case
}

/// What fails the gate is a failure, and what is not proved is skipped.
pub fn junit(report: &Report) -> String {
    let mut suite = TestSuite::new(format!("leakcheck {}", report.command));
    suite.add_property(("judged", printable(&words::subject(report)).as_str()));
    if let Some(notice) = words::redaction(report) {
        suite.add_property(("redacted", printable(&notice).as_str()));
    }
    if let Some(since) = words::since(report) {
        suite.add_property(("since", printable(&since).as_str()));
    }
    suite.add_test_cases(report.judged().iter().map(|item| case(report, item)));
    for finding in words::gate_findings(report).filter(|finding| finding.subject.is_none()) {
        let mut status = if finding.fails_gate {
            TestCaseStatus::non_success(NonSuccessKind::Failure)
        } else {
            TestCaseStatus::skipped()
        };
        status.set_message(printable(&words::message(finding)));
        let mut case = TestCase::new(finding.rule.as_str(), status);
        case.set_classname("leakcheck.rows");
        suite.add_test_case(case);
    }
    if report.gate.inconclusive {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_message(report.summary.as_str());
        suite.add_test_case(TestCase::new("something can be shown", status));
    }
    let mut document = quick_junit::Report::new("leakcheck");
    document.add_test_suite(suite);
    document.to_string().expect("XML can be written to a string")
}
