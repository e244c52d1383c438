//! `suspect-name`: a built-in rule knows the name, or it repeats the target's; and the column has signal.

use super::check::{Check, Flag, Peers, Test};
use super::purity::Purity;
use crate::config::Phase;
use crate::examine::{Context, Subject};
use crate::report::Verdict;
use crate::values::names;

pub const CHECK: Check = Check { id: "suspect-name", test: Test::Each(check) };

/// Words in a target's name that say nothing of what it is.
const GENERIC: [&str; 22] = [
    "flag",
    "label",
    "value",
    "status",
    "target",
    "class",
    "customer",
    "account",
    "client",
    "user",
    "true",
    "false",
    "outcome",
    "result",
    "binary",
    "month",
    "year",
    "days",
    "next",
    "code",
    "type",
    "indicator",
];
/// Words that put a column in the past, as in `previous_cancellations`.
const PAST: [&str; 12] =
    ["previous", "prev", "prior", "past", "last", "hist", "history", "historical", "ever", "lag", "since", "before"];
/// A namesake of the target, or a bare word such as `stage`, needs this AUC, as either is often a coincidence.
const RELATED_AUC: f64 = 0.7;
/// A longer word is several run together, as in `lostreason`.
const BARE_WORD_LETTERS: usize = 7;
/// A fuller name that a rule knows needs only enough signal to move a model.
const RULE_AUC: f64 = 0.55;

fn check(subject: &Subject, peers: &Peers) -> Option<Flag> {
    let (context, profile) = (peers.context, &subject.profile);
    if !is_judged_by_name(subject) {
        return None;
    }
    let is_related = || profile.auc >= RELATED_AUC && profile.is_related(context.alpha);
    if let Some(rule) = subject.rule.as_ref().filter(|rule| rule.accuses()) {
        let id = rule.id.as_deref().unwrap_or_default();
        let writer = rule.writer.as_ref().map(|writer| format!(" by {writer}")).unwrap_or_default();
        let when = rule.written.map_or("", |phase| guessed_phase(phase, context.has_calendar));
        let message = format!("Fields with this name are usually written{writer} {when} (rule {id}).");
        let is_bare = names::words(&subject.name).len() == 1 && subject.name.len() <= BARE_WORD_LETTERS;
        let has_signal = if is_bare { is_related() } else { has_signal(subject, RULE_AUC, context) };
        return has_signal.then(|| CHECK.flag(Verdict::Suspect, message));
    }
    let target = context.outcome_names.iter().find(|target| repeats(&subject.name, target))?;
    let message = format!("Its name repeats `{target}`, and alone it has an AUC of {:.2}.", profile.auc);
    is_related().then(|| CHECK.flag(Verdict::Suspect, message))
}

/// When a built-in rule takes a field to be written. Without a calendar, the outcome need not be a renewal.
pub fn guessed_phase(phase: Phase, has_calendar: bool) -> &'static str {
    if phase == Phase::Renewal && !has_calendar { "while the outcome is being decided" } else { phase.phrase() }
}

/// Whether nothing better than its name is known: no timestamps, and no rule of the user's.
pub fn is_judged_by_name(subject: &Subject) -> bool {
    let has_own_rule = subject.rule.as_ref().is_some_and(|rule| rule.accuses() && !rule.built_in);
    !subject.status().is_known() && !subject.is_late() && !has_own_rule
}

/// Whether it reaches `least_auc` beyond chance, or has a group that leans far to one outcome, as a field that is
/// seldom filled can at any AUC.
pub fn has_signal(subject: &Subject, least_auc: f64, context: &Context) -> bool {
    let (profile, slices) = (&subject.profile, &subject.profile.slices);
    (profile.auc >= least_auc && profile.is_related(context.alpha))
        || slices.iter().any(|slice| Purity::anywhere(slice, slices.len(), context).next().is_some())
}

/// Whether `name` holds every telling word of `target`, in any of its forms.
fn repeats(name: &str, target: &str) -> bool {
    let name = names::words(name);
    let telling: Vec<String> =
        names::words(target).into_iter().filter(|w| w.len() >= 4 && !GENERIC.contains(&w.as_str())).collect();
    let same_stem = |a: &String, b: &String| {
        let shared = a.chars().zip(b.chars()).take_while(|(a, b)| a == b).count();
        a == b || (shared >= 5 && shared + 3 >= a.len().min(b.len()))
    };
    !telling.is_empty()
        && telling.iter().all(|word| name.iter().any(|other| same_stem(word, other)))
        && !name.iter().any(|word| PAST.contains(&word.as_str()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn namesakes_of_the_target() {
        assert!(repeats("LapseScore", "lapsed_flag"));
        assert!(!repeats("previous_lapses", "lapsed_flag"));
        assert!(!repeats("Customer Age", "Customer Status"));
    }
}
