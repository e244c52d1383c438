//! The id and explanation of every check, which the CLI, the docs, SARIF and the HTML all share.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::config::Rules;
use crate::report::Basis;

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

static EXPLAINED: LazyLock<Vec<Explanation>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        check: Vec<Explanation>,
    }
    toml::from_str::<File>(include_str!("../../rules/checks.toml")).expect("the embedded checks parse").check
});

/// The explanation of the check with this id.
pub fn explanation(id: &str) -> &'static Explanation {
    EXPLAINED.iter().find(|entry| entry.id == id).expect("every check is explained")
}

/// Every check, then every built-in rule.
pub fn explanations() -> Vec<Explanation> {
    let rules = Rules::load(None).map(|rules| rules.fields).unwrap_or_default();
    let names = explanation("suspect-name");
    let of_rule = rules.into_iter().map(|rule| Explanation {
        title: format!("Names of fields written {}", rule.written.map_or("", |phase| phase.phrase())),
        detects: format!("A field or feature named like: {}.", rule.patterns.written.join(", ")),
        why: format!("Usually written by {}. {}", rule.writer.unwrap_or_default(), rule.reason.unwrap_or_default()),
        id: rule.id.unwrap_or_default(),
        ..names.clone()
    });
    EXPLAINED.iter().cloned().chain(of_rule).collect()
}
