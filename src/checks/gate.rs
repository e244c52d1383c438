//! Applies waivers and decides the gate. Nothing else does either.

use chrono::NaiveDate;

use super::check::{Assessment, Flag};
use super::unproved_signal::exports_support_a_model;
use crate::config::Waiver;
use crate::error::Result;
use crate::examine::{Context, Subject, describe_assumptions};
use crate::report::{Fault, Finding, Gate, Headline, Item, Since, Verdict};
use crate::values::text;

pub struct Policy<'a> {
    pub fail_on: Verdict,
    pub context: &'a Context<'a>,
    pub today: NaiveDate,
    /// What failed in the report that `--since` names.
    pub earlier: Option<&'a [Fault]>,
}

/// What stands in place of a waiver's reason for a failure that is not new.
const UNCHANGED: &str = "The earlier report had it too.";

/// The waivers, and which of them have matched something.
pub struct Waivers<'a> {
    all: &'a [Waiver],
    used: Vec<bool>,
    today: NaiveDate,
}

impl<'a> Waivers<'a> {
    pub fn new(all: &'a [Waiver], today: NaiveDate) -> Self {
        Self { all, used: vec![false; all.len()], today }
    }

    /// The reason of a current waiver for `name`. One for a field covers a feature only if it covers all `sources`.
    pub fn reason(&mut self, name: &str, sources: &[String]) -> Option<String> {
        let mut reason = None;
        for (waiver, used) in self.all.iter().zip(&mut self.used) {
            let patterns = &waiver.patterns;
            if patterns.matches(name) || (!sources.is_empty() && sources.iter().all(|source| patterns.matches(source)))
            {
                *used = true;
                reason = reason.or(waiver.applies_on(self.today).then(|| waiver.reason.clone()));
            }
        }
        reason
    }

    fn flags(&self) -> Vec<Flag> {
        let flag = |(waiver, &used): (&Waiver, &bool)| {
            let name = text::list(&waiver.patterns.written, 5);
            let (rule, message) = match waiver.expires.filter(|_| !waiver.applies_on(self.today)) {
                Some(last_day) => ("expired-waiver", format!("The waiver for `{name}` expired on {last_day}.")),
                None if used => return None,
                None => ("unused-waiver", format!("The waiver for `{name}` matches nothing that needs one.")),
            };
            Some(Flag { rule, verdict: None, message })
        };
        self.all.iter().zip(&self.used).filter_map(flag).collect()
    }
}

impl Policy<'_> {
    /// Completes each item, and gives the gate and all findings, worst first.
    /// `general` are the flags about the run as a whole, of which any with a verdict fails the gate until it is waived.
    pub fn apply(
        &self,
        examined: &mut [(&Assessment, &mut Item)],
        general: &[Flag],
    ) -> Result<(Gate, Vec<Finding>, Option<Since>)> {
        let judged = self.context.judged;
        let mut waivers = Waivers::new(&self.context.rules.waivers, self.today);
        let mut findings: Vec<(Option<usize>, Finding)> = Vec::new();
        let (mut failing, mut worst) = (Vec::new(), Verdict::Clean);
        let (earlier, mut since) = (self.earlier.unwrap_or_default(), Since::default());
        let mut excuse = |name: &str, verdict: Verdict| {
            let is_known = earlier.iter().any(|fault| fault.name == name && fault.verdict <= verdict);
            let (list, fault) =
                (if is_known { &mut since.unchanged } else { &mut since.new }, Fault { name: name.into(), verdict });
            list.extend((!list.contains(&fault)).then_some(fault));
            is_known.then(|| UNCHANGED.to_string())
        };
        for (index, (Assessment { subject, flags }, item)) in examined.iter_mut().enumerate() {
            if item.verdict != Verdict::Clean {
                item.waived = waivers.reason(&subject.name, &subject.sources());
            }
            if subject.among == judged && item.waived.is_none() && item.verdict <= self.fail_on {
                item.waived = excuse(&subject.name, item.verdict);
            }
            let fails = |verdict: Verdict| subject.among == judged && item.waived.is_none() && verdict <= self.fail_on;
            for flag in flags {
                let (subject, among) = (Some(subject.name.clone()), Some(subject.among));
                let (fails_gate, waived) = (flag.verdict.is_some_and(fails), item.waived.clone());
                findings.push((Some(index), Finding { subject, among, fails_gate, waived, ..finding(flag) }));
            }
            if fails(item.verdict) {
                failing.push(subject.name.clone());
                worst = worst.min(item.verdict);
            }
        }
        let mut failing_checks = Vec::new();
        for flag in general {
            let waived =
                flag.verdict.and_then(|verdict| waivers.reason(flag.rule, &[]).or_else(|| excuse(flag.rule, verdict)));
            let verdict = flag.verdict.filter(|_| waived.is_none());
            failing_checks.extend(verdict.map(|_| flag.rule.to_string()));
            worst = worst.min(verdict.unwrap_or(worst));
            findings.push((None, Finding { fails_gate: verdict.is_some(), waived, ..finding(flag) }));
        }
        failing_checks.dedup();
        findings.extend(waivers.flags().iter().map(|flag| (None, finding(flag))));
        findings.sort_by_key(|(_, finding)| (!finding.fails_gate, finding.verdict.unwrap_or(Verdict::Clean)));
        for (position, owner) in findings.iter().enumerate().filter_map(|(position, entry)| Some((position, entry.0?)))
        {
            examined[owner].1.findings.push(position);
        }

        let among_judged = || examined.iter().filter(|(assessed, _)| assessed.subject.among == judged);
        // An audit that shows nothing is no pass. A scan never claims to show anything.
        let inconclusive = self.context.has_exports
            && worst == Verdict::Clean
            && !among_judged().any(|(assessed, item)| shows_something(&assessed.subject, item))
            && !exports_support_a_model(self.context)?;
        let headline = match worst {
            Verdict::Leak | Verdict::Late => Headline::Leaks,
            Verdict::Clean if !inconclusive => Headline::Passed,
            _ => Headline::NotProved,
        };
        let clean =
            || among_judged().filter(|(_, item)| item.verdict == Verdict::Clean).map(|(assessed, _)| &assessed.subject);
        let (total, proved, assumes) = (among_judged().count(), clean().count(), describe_assumptions(clean()));
        let gate = Gate {
            fail_on: self.fail_on,
            judged,
            total,
            proved,
            assumes,
            failing,
            failing_checks,
            headline,
            inconclusive,
        };
        let is_clear = |fault: &&Fault| {
            let is_waived = among_judged().any(|(_, item)| item.name == fault.name && item.waived.is_some());
            !is_waived
                && !since.new.iter().any(|new| new.name == fault.name)
                && !general.iter().any(|flag| flag.rule == fault.name && flag.verdict.is_some())
        };
        since.fixed = earlier.iter().filter(is_clear).cloned().collect();
        Ok((gate, findings.into_iter().map(|(_, finding)| finding).collect(), self.earlier.map(|_| since)))
    }
}

fn finding(flag: &Flag) -> Finding {
    let (rule, message) = (flag.rule.into(), flag.message.clone());
    Finding { rule, subject: None, among: None, verdict: flag.verdict, message, fails_gate: false, waived: None }
}

fn shows_something(subject: &Subject, item: &Item) -> bool {
    // That an account has a row of its own says nothing about what is in it.
    let is_given = subject
        .source
        .iter()
        .flat_map(|source| source.recipe.measures())
        .any(|m| m.table.own_rows && m.column.is_none());
    item.verdict <= Verdict::Late || item.waived.is_some() || (subject.status().is_known_anywhere() && !is_given)
}
