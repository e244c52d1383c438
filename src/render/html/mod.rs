//! One self-contained HTML page. Every value goes through the template engine, which escapes it.

mod chart;
mod text;
mod uplift;
mod view;

use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment};
use serde::Serialize;

use crate::report::{Report, UpliftReport, price};
use crate::values::text::{amount, counted, number, percent, significant};

const TEMPLATES: [(&str, &str); 13] = [
    ("page.html", include_str!("page.html")),
    ("parts.html", include_str!("parts.html")),
    ("report.html", include_str!("report.html")),
    ("verdict.html", include_str!("verdict.html")),
    ("exports.html", include_str!("exports.html")),
    ("sanity.html", include_str!("sanity.html")),
    ("money.html", include_str!("money.html")),
    ("items.html", include_str!("items.html")),
    ("method.html", include_str!("method.html")),
    ("uplift.html", include_str!("uplift.html")),
    ("style.css", include_str!("style.css")),
    ("items.js", include_str!("items.js")),
    ("money.js", include_str!("money.js")),
];

/// `files` are the paths that the page may mention.
fn render(
    name: &str,
    view: impl Serialize,
    currency: Option<String>,
    files: &[&str],
) -> Result<String, minijinja::Error> {
    let mut engine = Environment::new();
    engine.set_auto_escape_callback(|_| AutoEscape::Html);
    engine.set_undefined_behavior(minijinja::UndefinedBehavior::SemiStrict);
    TEMPLATES.iter().try_for_each(|(name, source)| engine.add_template(name, source))?;
    engine.add_filter("percent", percent);
    engine.add_filter("amount", amount);
    engine.add_filter("counted", |number: usize, noun: &str| counted(number, noun));
    engine.add_filter("fixed", |value: f64, places: Option<usize>| {
        format!("{value:.*}", places.unwrap_or(2)).replace('-', "−")
    });
    engine.add_filter("plain", |value: f64| number(significant(value, 12)));
    engine.add_filter("price", move |value: f64| price(value, currency.as_deref()));
    engine.add_filter("anchor", |name: &str, noun: &str| text::anchor(name, noun));
    engine.add_filter("pieces", |name: &str| text::pieces(name));
    engine.add_filter("spans", |sentence: &str| text::spans(sentence));
    engine.add_filter("file", |path: &str| super::words::file(path).to_string());
    engine.add_filter("width", |share: f64| format!("{:.1}%", share.clamp(0.0, 1.0) * 100.0));
    let page = engine.get_template(name)?.render(Serde(view))?;
    let escape = |text: &str| engine.render_str("{{ text }}", minijinja::context! { text }).unwrap_or(text.into());
    Ok(text::tidy(&page, files, escape))
}

/// The report of an audit or a scan.
pub fn html(report: &Report) -> String {
    let currency = report.money.assumptions.as_ref().and_then(|assumed| assumed.currency.clone());
    let files: Vec<&str> = report.inputs.iter().map(|input| input.file.as_str()).collect();
    render("report.html", view::Page::new(report), currency, &files).expect("the embedded templates render")
}

/// The report of an uplift analysis.
pub fn uplift_html(report: &UpliftReport) -> String {
    let currency = report.prices.as_ref().and_then(|prices| prices.currency.clone());
    render("uplift.html", uplift::Page::new(report), currency, &[&report.subject])
        .expect("the embedded templates render")
}
