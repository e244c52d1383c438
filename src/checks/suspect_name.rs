//! `suspect-name`: a built-in rule knows the name, or it repeats the target's.

use super::check::{Check, Flag, Peers, Test};
use crate::examine::{Subject, Support};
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
/// A namesake of the target that is no more related to it than this is a coincidence.
const RELATED_AUC: f64 = 0.7;

fn check(subject: &Subject, peers: &Peers) -> Option<Flag> {
    let rule = subject.rule.as_ref().filter(|rule| rule.accuses());
    if subject.proof.support >= Support::Vouched || subject.is_late() || rule.is_some_and(|rule| !rule.built_in) {
        return None;
    }
    if let Some(rule) = rule {
        let id = rule.id.as_deref().unwrap_or_default();
        return Some(
            CHECK.flag(Verdict::Suspect, format!("Fields with this name are usually {} (rule {id}).", rule.describe())),
        );
    }
    let target = peers.context.outcome_names.iter().find(|target| repeats(&subject.name, target))?;
    let message = format!("Its name repeats `{target}`, and alone it has an AUC of {:.2}.", subject.profile.auc);
    let is_related = subject.profile.auc >= RELATED_AUC && subject.profile.is_related(peers.context.alpha);
    is_related.then(|| CHECK.flag(Verdict::Suspect, message))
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
