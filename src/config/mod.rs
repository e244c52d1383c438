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
    Aggregate, EditionSettings, HistorySettings, ModelSettings, MoneySettings, OutcomeSettings, Scope, TableSettings,
    Where,
};
pub use value::{Condition, Link, OneOrMany, Scalar};
