//! `split-ties`: accounts or time tie the test rows to the training rows, which fails the gate if it adds to the AUC.

use super::check::{Check, Flag, Run, Test};
use crate::report::Verdict;
use crate::values::text;

pub const CHECK: Check = Check { id: "split-ties", test: Test::Run(check) };

fn check(run: &Run) -> Vec<Flag> {
    let Some(split) = run.split else { return Vec::new() };
    let ties = [
        (split.shared_accounts, "account", "on both sides"),
        (split.early_test_rows, "test row", "earlier than a training row"),
        (split.unsettled_training_rows, "training label", "not settled by the first test cutoff"),
    ];
    let ties: Vec<String> = ties
        .into_iter()
        .filter_map(|(count, noun, how)| {
            Some(format!("{} {how}", text::counted(count.filter(|&count| count > 0)?, noun)))
        })
        .collect();
    let lead = if ties.is_empty() { String::new() } else { format!("The split has {}. ", ties.join(", and ")) };
    let (verdict, cost) = match split.price {
        Some(price) => {
            let sound = if price.is_by_time { "time" } else { "account" };
            let cost = format!(
                "A boosted stand-in has an AUC of {:.2} under it and {:.2} under a split by {sound}: a gap of {:.2}.",
                price.auc,
                price.sound_auc,
                price.auc - price.sound_auc
            );
            (price.is_significant.then_some(Verdict::Leak), cost)
        }
        None if ties.is_empty() => return Vec::new(),
        None if (split.early_test_rows, split.unsettled_training_rows) == (Some(0), Some(0)) => {
            (None, "It is by time, so that is how the model will be used.".into())
        }
        None => (None, "Too few rows are free of that to say what it costs.".into()),
    };
    vec![CHECK.flag(verdict, lead + &cost)]
}
