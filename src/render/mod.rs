//! Formats a finished report. Nothing here decides anything, and users' text stays text in every format.

mod csv;
mod html;
mod json;
mod junit;
mod markdown;
mod sanity;
mod sarif;
mod terminal;
mod words;

pub use csv::csv;
pub use html::{html, uplift_html};
pub use json::{json, schema};
pub use junit::junit;
pub use markdown::markdown;
pub use sanity::sanity_lines;
pub use sarif::sarif;
pub use terminal::{terminal, uplift_terminal};
pub(crate) use words::{HOW_TO_ANSWER, question};
