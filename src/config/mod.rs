//! `leakcheck.toml` and the rule files. Unknown keys are errors that show the line.

mod given;
mod load;
mod rules;
mod settings;
mod syntax;
mod validate;
mod value;

pub use given::{Given, TRAINING};
pub use load::{Config, FILE_NAME};
pub use rules::{FieldRule, Phase, Rules, Waiver};
pub use settings::{
    Aggregate, CutoffIs, EditionSettings, HistorySettings, ModelSettings, MoneySettings, OutcomeSettings, Scope,
    TableSettings, Where,
};
pub use syntax::read_text;
pub use value::{Condition, Inequality, Link, OneOrMany, Scalar};

/// The rule file that `init` and `answer` write.
pub const RULES_FILE: &str = "rules.toml";
