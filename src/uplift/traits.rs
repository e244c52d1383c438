//! Describes the customers that a plan chooses.

use rayon::prelude::*;

use crate::report::Trait;
use crate::stats::bins::{self, BLANK, Bins, UNKNOWN};
use crate::values::Values;

const MOST_TRAITS: usize = 3;
/// A smaller difference in share would not help anyone to recognise them.
const LEAST_CONTRAST: f64 = 0.15;

/// The levels or ranges that most set the chosen rows apart. `chosen` is 1, 0, or a fraction in a tie.
pub fn traits(names: &[String], features: &[Values], chosen: &[f64]) -> Vec<Trait> {
    let mut traits: Vec<Trait> =
        names.par_iter().zip(features).filter_map(|(name, values)| most_telling(name, values, chosen)).collect();
    traits.retain(|found| contrast(found) >= LEAST_CONTRAST);
    traits.sort_by(|a, b| contrast(b).total_cmp(&contrast(a)));
    traits.truncate(MOST_TRAITS);
    traits
}

fn contrast(found: &Trait) -> f64 {
    found.among_chosen - found.among_others
}

/// One level, or a run of neighbouring deciles: those who gain most are often in the middle of a scale.
fn most_telling(name: &str, values: &Values, chosen: &[f64]) -> Option<Trait> {
    let bins = Bins::learn(values.cells.iter().copied(), &values.kind, 10, bins::MOST, 1);
    let groups = bins.groups(&values.cells);
    let total: f64 = chosen.iter().sum();
    let mut shares = [[0.0; 2]; 256];
    for (&group, weight) in groups.iter().zip(chosen) {
        shares[usize::from(group)][0] += weight / total;
        shares[usize::from(group)][1] += (1.0 - weight) / (chosen.len() as f64 - total);
    }
    let is_named = |group: &u8| *group != UNKNOWN && bins.rest() != Some(*group);
    let held: Vec<u8> =
        (0..=u8::MAX).filter(is_named).filter(|&group| shares[usize::from(group)] != [0.0; 2]).collect();
    let longest = if values.kind.is_ordered() { held.len() } else { 1 };
    let runs =
        (1..=longest).flat_map(|length| held.windows(length)).filter(|run| run.len() == 1 || !run.contains(&BLANK));
    let share = |run: &[u8], side: usize| run.iter().map(|&group| shares[usize::from(group)][side]).sum::<f64>();
    let run = runs.max_by(|a, b| (share(a, 0) - share(a, 1)).total_cmp(&(share(b, 0) - share(b, 1))))?;
    let cells = || values.cells.iter().zip(&groups).filter(|row| run.contains(row.1)).map(|row| *row.0);
    let [low, high] = [cells().min()?, cells().max()?].map(|cell| values.kind.describe(cell));
    Some(Trait {
        feature: name.into(),
        values: if low == high { low } else { format!("{low} to {high}") },
        among_chosen: share(run, 0).min(1.0),
        among_others: share(run, 1).min(1.0),
    })
}
