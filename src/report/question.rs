//! What only the user can know.

use schemars::JsonSchema;
use serde::Serialize;

/// A question whose answer would change a verdict or a count. `leakcheck answer DIR ID=ANSWER` records it.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Question {
    /// Its id.
    pub id: String,
    /// The question.
    pub text: String,
    /// The features, fields or checks that rest on it.
    pub features: Vec<String>,
    /// The possible answers, of which the first clears those features. Where any date or name will do, an example.
    pub answers: Vec<String>,
}
