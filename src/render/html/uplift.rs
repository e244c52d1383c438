//! An uplift analysis, arranged as the page shows it.

use serde::Serialize;

use super::chart::{Chart, Series, round_ticks, share_ticks};
use crate::render::words;
use crate::report::{QiniPoint, UpliftReport};
use crate::values::text;

#[derive(Serialize)]
pub struct Page<'a> {
    report: &'a UpliftReport,
    subject: String,
    qini: Option<Chart>,
    prices: Option<String>,
    how_to_list: Option<String>,
}

impl<'a> Page<'a> {
    pub fn new(report: &'a UpliftReport) -> Self {
        let qini = report.qini.as_ref().map(|qini| {
            let heights = || qini.curve.iter().flat_map(|point| [point.effect, point.risk]);
            let ticks = round_ticks(heights().fold(0.0, f64::min), heights().fold(5.0, f64::max), 5.0);
            let line = |class, y: fn(&QiniPoint) -> f64| Series {
                class,
                points: qini.curve.iter().map(|p| (p.share, y(p))).collect(),
                labelled: false,
            };
            Chart::new((0.0, 1.0), share_ticks(), &ticks, text::amount)
                .line(line("random", |point| point.random))
                .line(line("given", |point| point.risk))
                .line(line("honest", |point| point.effect))
        });
        Self {
            report,
            subject: words::file(&report.subject).into(),
            qini,
            prices: words::prices(report),
            how_to_list: words::how_to_list(report),
        }
    }
}
