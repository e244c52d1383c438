//! A pass is a proof, on random worlds whose truth is known:
//!
//! - no run both passes and reports an honest AUC clearly above the true one;
//! - an honest table over undamaged history passes.
//!
//! Set `WORLD_KEEP=DIR` to keep the files of each world that breaks either, in `DIR/SEED`.

mod damage;
mod exports;
mod features;
mod tables;
mod trial;
mod world;

use std::ops::Range;

use rayon::prelude::*;

use damage::Damage;
use trial::Trial;

#[test]
fn a_pass_is_a_proof() {
    assert_properties(&trials(0..40));
}

#[test]
#[ignore = "takes minutes; run with --nocapture for the rates in docs/figures.md"]
fn false_pass_and_false_alarm_rates() {
    let trials = trials(1000..1600);
    let (limits, asserted): (Vec<_>, Vec<_>) = Damage::ALL.into_iter().partition(|kind| kind.leaves_no_trace());
    println!("\n{}", rates(&trials, &asserted));
    println!("Damage that leaves no trace, which is not asserted:\n\n{}", rates(&trials, &limits));
    assert_properties(&trials);
}

fn trials(seeds: Range<u64>) -> Vec<Trial> {
    seeds.into_par_iter().map(Trial::run).collect()
}

fn assert_properties(trials: &[Trial]) {
    let broken: Vec<_> = trials.iter().filter(|trial| trial.breaks_a_property()).map(|trial| &*trial.story).collect();
    assert!(broken.is_empty(), "{} of {} worlds break a property:\n{}", broken.len(), trials.len(), broken.join("\n"));
}

fn rates(trials: &[Trial], kinds: &[Damage]) -> String {
    let mut text = String::from(
        "| Damage | Runs | Leaky tables | Leaky, passed | False passes | False alarms |\n|---|--:|--:|--:|--:|--:|\n",
    );
    for &kind in kinds {
        let count =
            |test: fn(&Trial) -> bool| trials.iter().filter(|trial| trial.damage == kind && test(trial)).count();
        let (runs, leaky) = (count(|_| true), count(|trial| trial.leaky));
        text += &format!(
            "| {} | {runs} | {leaky} | {} | {} | {} of {} |\n",
            kind.name(),
            count(|trial| trial.leaky && trial.passed),
            count(|trial| trial.false_pass),
            count(Trial::false_alarm),
            runs - leaky,
        );
    }
    text
}
