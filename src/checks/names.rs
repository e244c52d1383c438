//! `rule-says-renewal` and `suspect-name`: what rule files and names say.

use super::{Check, Context, Flag, Standing, Subject};
use crate::names::words;
use crate::report::Verdict;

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

pub fn check(subject: &Subject, outcome_names: &[&str], context: &Context) -> Vec<Flag> {
    let cleared = subject.proof.standing >= Standing::Vouched;
    let mut flags = Vec::new();
    if let Some(rule) = subject.rule.as_ref().filter(|rule| rule.accuses()) {
        let phase = rule.written.map_or("", |phase| phase.phrase());
        let writer = rule.writer.as_ref().map(|writer| format!(" by {writer}")).unwrap_or_default();
        // A training column shown to hold its value at the cutoff is clean, whatever its field holds later.
        let dated = cleared && subject.proof.matching.is_some();
        if !rule.built_in && !dated {
            let reason = rule.reason.as_ref().map(|reason| format!(" {reason}")).unwrap_or_default();
            flags.push(Flag::new(
                Check::RuleSaysRenewal,
                Verdict::Leak,
                format!("Your rule says that it is written{writer} {phase}.{reason}"),
            ));
        } else if !cleared && !subject.is_late() {
            let id = rule.id.as_deref().unwrap_or_default();
            flags.push(Flag::new(
                Check::SuspectName,
                Verdict::Suspect,
                format!("Fields with this name are usually written{writer} {phase} (rule {id})."),
            ));
        }
    }
    let is_related = || subject.profile.auc >= RELATED_AUC && subject.profile.is_related(context.alpha);
    if flags.is_empty()
        && !cleared
        && !subject.is_late()
        && let Some(target) = outcome_names.iter().find(|target| repeats(&subject.name, target))
        && is_related()
    {
        let message = format!("Its name repeats `{target}`, and alone it has an AUC of {:.2}.", subject.profile.auc);
        flags.push(Flag::new(Check::SuspectName, Verdict::Suspect, message));
    }
    flags
}

/// Whether `name` holds every telling word of `target`, in any of its forms.
fn repeats(name: &str, target: &str) -> bool {
    let name = words(name);
    let telling: Vec<String> =
        words(target).into_iter().filter(|w| w.len() >= 4 && !GENERIC.contains(&w.as_str())).collect();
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
