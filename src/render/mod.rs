//! Formats a finished report. Nothing here decides anything, and users' text stays text in every format.

mod html;
mod junit;
mod markdown;
mod sarif;
pub(crate) mod table;
mod terminal;
mod words;

pub use html::{html, uplift_html};
pub use junit::junit;
pub use markdown::markdown;
pub use sarif::sarif;
pub use terminal::{terminal, uplift_terminal};

use crate::report::{Report, UpliftReport};

/// A report as JSON.
pub fn json(report: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(report).expect("reports have only string keys") + "\n"
}

/// The JSON Schema of [`Report`], or of [`UpliftReport`].
pub fn schema(uplift: bool) -> String {
    let generator = schemars::generate::SchemaSettings::draft2020_12().for_serialize().into_generator();
    json(&if uplift {
        generator.into_root_schema_for::<UpliftReport>()
    } else {
        generator.into_root_schema_for::<Report>()
    })
}
