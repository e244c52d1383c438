//! One self-contained HTML page. Every value goes through the template engine, which escapes it.

mod chart;
mod view;

use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment};
use serde::Serialize;

use crate::report::{Report, UpliftReport};
use crate::values::text;

const TEMPLATES: [(&str, &str); 10] = [
    ("page.html", include_str!("page.html")),
    ("parts.html", include_str!("parts.html")),
    ("report.html", include_str!("report.html")),
    ("sanity.html", include_str!("sanity.html")),
    ("money.html", include_str!("money.html")),
    ("items.html", include_str!("items.html")),
    ("method.html", include_str!("method.html")),
    ("uplift.html", include_str!("uplift.html")),
    ("style.css", include_str!("style.css")),
    ("script.js", include_str!("script.js")),
];

fn render(name: &str, view: impl Serialize) -> Result<String, minijinja::Error> {
    let mut engine = Environment::new();
    engine.set_auto_escape_callback(|_| AutoEscape::Html);
    engine.set_undefined_behavior(minijinja::UndefinedBehavior::SemiStrict);
    TEMPLATES.iter().try_for_each(|(name, source)| engine.add_template(name, source))?;
    engine.add_filter("percent", text::percent);
    engine.add_filter("amount", text::amount);
    engine.add_filter("counted", |number: usize, noun: &str| text::counted(number, noun));
    engine.add_filter("fixed", |value: f64, places: Option<usize>| {
        format!("{value:.*}", places.unwrap_or(2)).replace('-', "−")
    });
    engine.add_filter("plain", |value: f64| text::number(text::significant(value, 8)));
    engine.add_filter("width", |share: f64| format!("{:.1}%", share.clamp(0.0, 1.0) * 100.0));
    engine.get_template(name)?.render(Serde(view))
}

/// The report of an audit or a scan.
pub fn html(report: &Report) -> String {
    render("report.html", view::Page::new(report)).expect("the embedded templates render")
}

/// The report of an uplift analysis.
pub fn uplift_html(report: &UpliftReport) -> String {
    render("uplift.html", view::UpliftPage::new(report)).expect("the embedded templates render")
}
