//! JSON, and its schema.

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
