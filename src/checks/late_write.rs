//! `late-write`: rows hold later values, which say nothing measurable about the outcome.

use super::check::{Check, Flag, Peers, Test};
use crate::examine::{ByReplay, Context, LateRows, Prediction, Subject};
use crate::replay::{OTHER_ACCOUNTS, OUTCOMES};
use crate::report::Verdict;
use crate::values::text;

pub const CHECK: Check = Check { id: "late-write", test: Test::Each(check) };

fn check(subject: &Subject, peers: &Peers) -> Option<Flag> {
    let late = subject.late().filter(|late| late.predicts == Prediction::Nothing)?;
    let lead = describe_lateness(subject, late, peers.context);
    let rest = match subject.cause() {
        Some(rows) => {
            format!("The later values say nothing beyond the existence of later rows, so the leak is {rows}.")
        }
        None => "The later values say nothing measurable about the outcome.".into(),
    };
    Some(CHECK.flag(Verdict::Late, format!("{lead} {rest}")))
}

/// Which rows are late, and by how much.
pub fn describe_lateness(subject: &Subject, late: &LateRows, context: &Context) -> String {
    if let Some(replay) = subject.replay() {
        return describe_future(replay, late.evidence.share_after_cutoff, context.has_calendar);
    }
    let lead = match subject.matching() {
        Some(matching) => {
            let [at_best, at_close] = [matching.share_at_best, matching.share_at_cutoff].map(text::percent);
            let close = context.cutoff_name();
            match matching.partial {
                true => format!("In {at_best} of rows it matches the exports {}, and not at {close}.", matching.best),
                false => {
                    format!("Matches the exports {} on {at_best} of rows, and at {close} on {at_close}.", matching.best)
                }
            }
        }
        None => {
            let when = late.evidence.days_late.map_or(String::new(), |[days, _]| match days {
                ..=0 => ", most of them during the show".into(),
                _ => format!(", typically {} late", text::counted(days as usize, "day")),
            });
            let share = text::percent(late.evidence.share_after_cutoff);
            format!("{share} of rows hold a value that was not there at the cutoff{when}.")
        }
    };
    match late.between_snapshots {
        0 => lead,
        rows => format!(
            "{lead} For {}, the change and the cutoff lie between the same two snapshots, so it may have come first.",
            text::counted(rows, "row")
        ),
    }
}

fn describe_future(future: &ByReplay, share: f64, has_calendar: bool) -> String {
    if future.reads == [OTHER_ACCOUNTS] {
        return "It reads other accounts' futures: rows change when other accounts are rewound to the last cutoff."
            .into();
    }
    let dated = future.reads.iter().filter(|source| ![OUTCOMES, OTHER_ACCOUNTS].contains(&source.as_str()));
    let dated: Vec<String> =
        dated.map(|source| source.strip_suffix(".*").map_or(source.clone(), |table| format!("{table} rows"))).collect();
    let when = match future.between {
        Some([Some(least), Some(most)]) if least == most => {
            format!("up to {} after the cutoff", text::counted(most as usize, "day"))
        }
        Some([Some(least), Some(most)]) => format!("up to between {least} and {most} days after the cutoff"),
        Some([Some(least), None]) => {
            format!("however late, seen as far as {} after the cutoff", text::counted(least as usize, "day"))
        }
        _ if has_calendar => "from after the cutoff, or from the renewal".into(),
        _ => "from after the cutoff".into(),
    };
    let reads = [
        (!dated.is_empty()).then(|| format!("{} {when}", text::list(&dated, 4))),
        future.reads_outcomes().then(|| "outcomes that had not settled".into()),
        future.reads.iter().any(|source| source == OTHER_ACCOUNTS).then(|| "other accounts' futures".into()),
    ];
    let reads: Vec<String> = reads.into_iter().flatten().collect();
    let reads = if reads.is_empty() { "its account's future".into() } else { reads.join(", and ") };
    let hint = match future.between {
        Some([_, Some(..=2)]) => " It is late by about a day, so check `timezone` and `cutoff_is`.",
        _ => "",
    };
    match future.is_by_row {
        true => {
            format!("It reads {reads}: {} of rows change when their account is rewound.{hint}", text::percent(share))
        }
        false => format!("It reads {reads}: rows change when accounts are rewound."),
    }
}
