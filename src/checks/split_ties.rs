//! `split-ties`: accounts or time tie the test rows to the training rows, which fails the gate if it adds to the AUC.

use super::check::{Check, Flag, Run, Test};
use crate::report::{LabelsSettle, Verdict};
use crate::values::text;

pub const CHECK: Check = Check { id: "split-ties", test: Test::Run(check) };

fn check(run: &Run) -> Vec<Flag> {
    let Some(split) = run.split else { return Vec::new() };
    let ties = [
        (split.shared_accounts, "account", "on both sides"),
        (split.early_test_rows, "test row", "earlier than a training row"),
        (split.unsettled_training_rows, "training label", "not settled by the first test cutoff"),
    ];
    let mut ties: Vec<String> = ties
        .into_iter()
        .filter_map(|(count, noun, how)| {
            Some(format!("{} {how}", text::counted(count.filter(|&count| count > 0)?, noun)))
        })
        .collect();
    ties.extend(
        split
            .near_copy_share
            .map(|share| format!("{} of its test rows nearly copied in the training rows", text::percent(share))),
    );
    let lead = if ties.is_empty() { String::new() } else { format!("The split has {}. ", ties.join(", and ")) };
    let horizon = if run.dataset.is_some() { "`model.horizon_days`" } else { "--horizon-days" };
    let labels = match split.labels_settle {
        _ if ties.is_empty() => String::new(),
        LabelsSettle::OncePerAccount => {
            format!(
                "An account keeps one label at all times, so training on any of its rows gives away the rest; {horizon} overrides that. "
            )
        }
        LabelsSettle::Ahead => format!(
            "Accounts are marked some rows before they leave, so labels are taken to look that far ahead; {horizon} overrides that. "
        ),
        LabelsSettle::AsStated | LabelsSettle::Unknown => String::new(),
    };
    let (verdict, cost) = match split.price {
        Some(price) => {
            let sound = match (price.is_by_time, split.shared_accounts) {
                (true, _) => "a split by time",
                (false, Some(_)) => "a split by account",
                (false, None) => "one that keeps copies together",
            };
            let gap = match price.auc - price.sound_auc {
                gap if gap < 0.005 => "no gap".into(),
                gap if price.is_significant => format!("a gap of {gap:.2}"),
                gap => format!("a gap of {gap:.2}, which is too small or too uncertain to fail"),
            };
            let cost = format!(
                "A boosted stand-in has an AUC of {:.2} under your split and {:.2} under {sound}: {gap}.",
                price.auc, price.sound_auc
            );
            (price.is_significant.then_some(Verdict::Leak), cost)
        }
        None if ties.is_empty() && split.shared_accounts.is_none() && split.early_test_rows.is_none() => (
            None,
            "The split was checked for copies only. If an account has several rows, give --group or --time.".into(),
        ),
        None if (split.early_test_rows, split.unsettled_training_rows) == (Some(0), None)
            && split.shared_accounts != Some(0) =>
        {
            (
                None,
                format!(
                    "It is by time, which is sound if training labels had settled by the first test row. To check that, give {horizon}."
                ),
            )
        }
        None if ties.is_empty() => return Vec::new(),
        None if (split.early_test_rows, split.unsettled_training_rows) == (Some(0), Some(0)) => {
            (None, "It is by time, so that is how the model will be used.".into())
        }
        None => (None, "Too few rows are free of that to say what it costs.".into()),
    };
    vec![CHECK.flag(verdict, lead + &labels + &cost)]
}
