//! The verdict of a whole run in a sentence or two.

use std::collections::HashSet;

use crate::report::{Gate, Headline, Item, Verdict, verdict_counts};
use crate::values::text;

const HOW_TO_PROVE: &str = "That is no proof, as a flat table cannot show when values were written. For proof, audit \
    it against its exports: start with `leakcheck init DIR --train FILE`.";

/// The sentence that a summary starts with, unless the gate passed.
pub fn headline(gate: &Gate) -> Option<&'static str> {
    match (gate.headline, gate.inconclusive) {
        (Headline::NotProved, _) | (_, true) => Some("It is not proved."),
        (Headline::Leaks, false) => Some("It leaks."),
        (Headline::Passed, false) => None,
    }
}

pub fn summary(gate: &Gate, items: &[Item], has_exports: bool) -> String {
    let all = text::counted(gate.total, gate.judged.noun());
    let among = |wanted: &dyn Fn(&Item) -> bool| verdict_counts(items.iter().filter(|item| wanted(item)));
    let Some(lead) = headline(gate) else {
        let mildest = if has_exports { Verdict::Unverifiable } else { Verdict::Suspect };
        let doubts =
            Some(among(&|item| item.verdict <= mildest && item.waived.is_none())).filter(|doubts| !doubts.is_empty());
        let waived = items.iter().filter(|item| item.waived.is_some()).count();
        let rest: Vec<String> = doubts.into_iter().chain((waived > 0).then(|| format!("{waived} waived"))).collect();
        let rest = if rest.is_empty() { String::new() } else { format!("; {}", rest.join(", ")) };
        return match has_exports {
            true => format!("{} of {all} proved to be known at the cutoff{rest}.", text::count(gate.proved)),
            false => format!("Nothing in the {all} fails the gate{rest}. {HOW_TO_PROVE}"),
        };
    };
    if gate.inconclusive {
        return format!("{lead} No value in the {all} could be dated, so there is nothing to pass or fail.");
    }
    let verb = if gate.failing.len() == 1 { "fails" } else { "fail" };
    let failing: HashSet<&String> = gate.failing.iter().collect();
    let columns = (!failing.is_empty()).then(|| {
        format!(
            " {} of {all} {verb} the gate: {}.",
            text::count(failing.len()),
            among(&|item| failing.contains(&item.name))
        )
    });
    let checks = (!gate.failing_checks.is_empty())
        .then(|| format!(" As a whole it fails the gate: {}.", gate.failing_checks.join(", ")));
    [Some(lead.into()), columns, checks].into_iter().flatten().collect()
}
