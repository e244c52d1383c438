//! What the model predicts, in the data's own terms.

use schemars::JsonSchema;
use serde::Serialize;

use crate::values::{boolean, names, text};

/// How the words for leaving begin.
const LEAVING: [&str; 8] = ["churn", "attrit", "cancel", "lapse", "lost", "left", "exited", "nonrenew"];
const NEGATIONS: [&str; 4] = ["no", "not", "non", "never"];

/// The target. Every key that speaks of churn counts the rows that hold its value.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Outcome {
    /// The target column.
    pub column: String,
    /// The value of it that counts.
    pub value: String,
    /// Whether that is known to mean churn. If not, reports name the column and the value.
    pub is_churn: bool,
}

impl Outcome {
    pub(crate) fn new(column: &str, value: &str) -> Self {
        let means_leaving = |name: &str| {
            let words = names::words(name);
            let is_negated = words.iter().any(|word| NEGATIONS.contains(&word.as_str()));
            let has = |stems: &[&str]| words.iter().any(|word| stems.iter().any(|stem| word.starts_with(stem)));
            if is_negated { has(&["renew"]) } else { has(&LEAVING) }
        };
        let is_churn = match boolean(value.trim_end_matches(".0")) {
            Some(holds) => holds && means_leaving(column),
            None => means_leaving(value),
        };
        Self { column: column.into(), value: value.into(), is_churn }
    }

    /// As in `Survived = 1`.
    pub fn condition(&self) -> String {
        format!("{} = {}", text::clip(&self.column, 40), text::clip(&self.value, 40))
    }

    /// Completes "9% of them …".
    pub fn verb(&self) -> String {
        if self.is_churn { "churned".into() } else { format!("have {}", self.condition()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_leaving_is_called_churn() {
        let verb = |(column, value)| Outcome::new(column, value).verb();
        assert_eq!([("IsChurned", "Yes"), ("Status", "Attrited"), ("Status", "Not renewed")].map(verb), ["churned"; 3]);
        assert_eq!(
            [("Survived", "1"), ("Churn", "No"), ("Status", "Not churned")].map(verb),
            ["have Survived = 1", "have Churn = No", "have Status = Not churned"]
        );
    }
}
