//! `predictive-write`: rows hold later values, which tell churners from renewers.

use super::check::{Check, Flag, Peers, Test};
use super::late_write::describe_lateness;
use crate::examine::{Prediction, Subject};
use crate::report::Verdict;
use crate::values::text;

pub const CHECK: Check = Check { id: "predictive-write", test: Test::Each(check) };

/// Churn with and without a late write is quoted if the two differ by this share of the base rate ...
const WORTH_QUOTING: f64 = 0.18;
/// ... and no more than this share of rows are late. Past that, the few others are no yardstick.
const MOST_LATE_SHARE: f64 = 0.9;

fn check(subject: &Subject, peers: &Peers) -> Option<Flag> {
    let late = subject.late()?;
    let place = match late.predicts {
        Prediction::Nothing => return None,
        Prediction::Overall => String::new(),
        Prediction::InPeriod(period) => format!(" in {}", peers.context.period_names[period]),
    };
    let (evidence, with) = (&late.evidence, late.evidence.churn_with_late_write);
    let least = WORTH_QUOTING * peers.context.base_rate();
    let contrast = match evidence.churn_without_late_write {
        Some(without) if (without - with).abs() >= least && evidence.share_after_cutoff < MOST_LATE_SHARE => {
            let rate = if peers.context.outcome.is_churn { "churn" } else { "its rate" };
            format!(": {rate} is {} with a late write and {} without", text::percent(with), text::percent(without))
        }
        _ => String::new(),
    };
    let lead = describe_lateness(subject, late, peers.context);
    Some(CHECK.flag(Verdict::Leak, format!("{lead} The later values predict the outcome{place}{contrast}.")))
}
