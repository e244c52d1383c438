//! Applies waivers and decides the gate. Nothing else does either.

use chrono::NaiveDate;

use super::check::{Assessment, Flag};
use super::no_match;
use crate::config::Waiver;
use crate::examine::{Subject, Support};
use crate::report::{Finding, Gate, Item, Judged, Verdict};
use crate::values::text;

pub struct Policy<'a> {
    pub fail_on: Verdict,
    pub judged: Judged,
    /// An audit that shows nothing about any feature is no pass. A scan never claims to show anything.
    pub needs_proof: bool,
    pub waivers: &'a [Waiver],
    pub today: NaiveDate,
}

impl Policy<'_> {
    /// Completes each item, and gives the gate and all findings, worst first.
    /// `general` are the flags about the run as a whole.
    pub fn apply(&self, examined: &mut [(&Assessment, &mut Item)], mut general: Vec<Flag>) -> (Gate, Vec<Finding>) {
        let mut gate = Gate {
            fail_on: self.fail_on,
            judged: self.judged,
            total: 0,
            proved: 0,
            failing: Vec::new(),
            inconclusive: self.needs_proof,
        };
        let is_current = |waiver: &Waiver| waiver.applies_on(self.today);
        let mut used = vec![false; self.waivers.len()];
        let mut findings: Vec<(Option<usize>, Finding)> = Vec::new();
        for (index, (Assessment { subject, flags }, item)) in examined.iter_mut().enumerate() {
            let names: Vec<String> =
                subject.source.iter().flat_map(|source| source.sources()).chain([subject.name.clone()]).collect();
            for (waiver, used) in self.waivers.iter().zip(&mut used).filter(|_| item.verdict != Verdict::Clean) {
                // A waiver for one field does not cover a feature that reads others too.
                let (own, sources) = names.split_last().unwrap_or((&subject.name, &[]));
                if waiver.patterns.matches(own)
                    || (!sources.is_empty() && sources.iter().all(|name| waiver.patterns.matches(name)))
                {
                    *used = true;
                    item.waived = item.waived.take().or(is_current(waiver).then(|| waiver.reason.clone()));
                }
            }
            let counts = subject.among == self.judged && item.waived.is_none();
            let fails = |flag: &Flag| {
                counts && (flag.rule == no_match::CHECK.id || flag.verdict.is_some_and(|v| v <= self.fail_on))
            };
            for flag in flags {
                let about =
                    Finding { subject: Some(subject.name.clone()), among: Some(subject.among), ..finding(flag) };
                findings.push((Some(index), Finding { fails_gate: fails(flag), waived: item.waived.clone(), ..about }));
            }
            if subject.among == self.judged {
                gate.total += 1;
                gate.proved += usize::from(item.verdict == Verdict::Clean);
                if flags.iter().any(fails) || (counts && item.verdict <= self.fail_on) {
                    gate.failing.push(subject.name.clone());
                }
                gate.inconclusive &= !shows_something(subject, item);
            }
        }
        gate.inconclusive &= gate.failing.is_empty();
        for (waiver, used) in self.waivers.iter().zip(used) {
            let name = text::list(&waiver.patterns.written, 5);
            match waiver.expires.filter(|_| !is_current(waiver)) {
                Some(last_day) => general.push(Flag {
                    rule: "expired-waiver",
                    verdict: None,
                    message: format!("The waiver for `{name}` expired on {last_day}."),
                }),
                None if !used => general.push(Flag {
                    rule: "unused-waiver",
                    verdict: None,
                    message: format!("The waiver for `{name}` matches nothing that needs one."),
                }),
                None => {}
            }
        }
        findings.extend(general.iter().map(|flag| (None, finding(flag))));
        findings.sort_by_key(|(_, finding)| (!finding.fails_gate, finding.verdict.unwrap_or(Verdict::Clean)));
        for (position, owner) in findings.iter().enumerate().filter_map(|(position, entry)| Some((position, entry.0?)))
        {
            examined[owner].1.findings.push(position);
        }
        (gate, findings.into_iter().map(|(_, finding)| finding).collect())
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
    item.verdict <= Verdict::Late || item.waived.is_some() || (subject.proof.support > Support::Unproved && !is_given)
}

/// The verdict of a whole run in one sentence.
pub fn summary(gate: &Gate, items: &[Item], has_exports: bool) -> String {
    let all = text::counted(gate.total, gate.judged.noun());
    let among = |wanted: &dyn Fn(&Item) -> bool| {
        let count = |verdict| items.iter().filter(|item| item.verdict == verdict && wanted(item)).count();
        let counts = Verdict::ALL.iter().map(|&verdict| (count(verdict), verdict.name())).filter(|entry| entry.0 > 0);
        counts.map(|(count, name)| format!("{} {name}", text::count(count))).collect::<Vec<_>>().join(", ")
    };
    if gate.inconclusive {
        return format!("No value in the {all} could be dated, so there is nothing to pass or fail.");
    }
    if !gate.failing.is_empty() {
        let verb = if gate.failing.len() == 1 { "fails" } else { "fail" };
        return format!(
            "{} of {all} {verb} the gate: {}.",
            text::count(gate.failing.len()),
            among(&|item| gate.failing.contains(&item.name))
        );
    }
    let doubts = among(&|item| item.verdict != Verdict::Clean && item.waived.is_none());
    let waived = items.iter().filter(|item| item.waived.is_some()).count();
    let rest: Vec<String> = [Some(doubts).filter(|d| !d.is_empty()), (waived > 0).then(|| format!("{waived} waived"))]
        .into_iter()
        .flatten()
        .collect();
    let rest = if rest.is_empty() { String::new() } else { format!("; {}", rest.join(", ")) };
    let limit = if has_exports { "" } else { " A flat table cannot show when values were written." };
    format!("{} of {all} proved to be known at the cutoff{rest}.{limit}", text::count(gate.proved))
}
