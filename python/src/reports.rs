//! Finished reports, in each of their formats.

use leakcheck::render;
use pyo3::prelude::*;

#[pyclass(frozen, module = "leakcheck._native")]
pub struct Report(pub leakcheck::Report);

#[pymethods]
impl Report {
    /// `None` if there is no format with that file extension.
    fn render(&self, format: &str) -> Option<String> {
        Some(match format {
            "json" => render::json(&self.0),
            "html" => render::html(&self.0),
            "md" => render::markdown(&self.0),
            "sarif" => render::sarif(&self.0),
            "xml" => render::junit(&self.0),
            "txt" => render::terminal(&self.0, false),
            _ => return None,
        })
    }
}

#[pyclass(frozen, module = "leakcheck._native")]
pub struct UpliftReport(pub leakcheck::report::UpliftReport);

#[pymethods]
impl UpliftReport {
    fn render(&self, format: &str) -> Option<String> {
        Some(match format {
            "json" => render::json(&self.0),
            "html" => render::uplift_html(&self.0),
            "txt" => render::uplift_terminal(&self.0),
            _ => return None,
        })
    }
}
