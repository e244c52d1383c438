//! The id and explanation of every check, which the CLI, the docs, SARIF and the HTML all share.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::config::Rules;
use crate::report::Basis;

/// Every check. `rules/checks.toml` explains them, in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Check {
    PredictiveWrite,
    RenewalBeforeCutoff,
    LateWrite,
    NoMatch,
    TelltaleMismatch,
    RuleSaysRenewal,
    TreatmentAsFeature,
    NearPerfect,
    DecidingGroup,
    Separation,
    FarAhead,
    Identifier,
    PurgedRows,
    SuspectName,
    AucClimb,
    RowOrder,
    NoHistory,
    PartialHistory,
    HistoryGap,
    RenewalRows,
    ExpiredWaiver,
    UnusedWaiver,
}

/// What a check or a built-in rule detects, why it matters and how to fix it.
#[derive(Debug, Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Explanation {
    /// The name that `explain` takes.
    pub id: String,
    /// A few words.
    pub title: String,
    /// The kind of evidence that it rests on.
    pub basis: Basis,
    /// What it detects.
    pub detects: String,
    /// Why that harms a model.
    pub why: String,
    /// How to fix it.
    pub fix: String,
    /// When it can be wrong.
    pub false_alarms: String,
}

static CHECKS: LazyLock<Vec<Explanation>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        check: Vec<Explanation>,
    }
    toml::from_str::<File>(include_str!("../../rules/checks.toml")).expect("the embedded checks parse").check
});

impl Check {
    pub fn explanation(self) -> &'static Explanation {
        &CHECKS[self as usize]
    }
}

/// Every check, then every built-in rule.
pub fn explanations() -> Vec<Explanation> {
    let rules = Rules::load(None).map(|rules| rules.fields).unwrap_or_default();
    let names = Check::SuspectName.explanation();
    let of_rule = rules.into_iter().map(|rule| Explanation {
        title: format!("Names of fields written {}", rule.written.map_or("", |phase| phase.phrase())),
        detects: format!("A field or feature named like: {}.", rule.patterns.written.join(", ")),
        why: format!("Usually written by {}. {}", rule.writer.unwrap_or_default(), rule.reason.unwrap_or_default()),
        id: rule.id.unwrap_or_default(),
        ..names.clone()
    });
    CHECKS.iter().cloned().chain(of_rule).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_check_has_its_own_full_explanation() {
        assert_eq!(CHECKS.len(), Check::UnusedWaiver as usize + 1);
        for (position, explanation) in CHECKS.iter().enumerate() {
            let check: Check = serde_json::from_value(explanation.id.clone().into()).unwrap();
            assert_eq!(check as usize, position);
        }
        for entry in explanations() {
            assert!(
                [entry.title, entry.detects, entry.why, entry.fix].iter().all(|text| text.len() > 5),
                "{}",
                entry.id
            );
        }
    }
}
