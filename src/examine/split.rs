//! What ties the sides of the user's split together, and what that adds to the AUC.
//!
//! Two models are tested on the same rows and trained on equally many. One may use any of the user's training rows, and
//! the other only those that a sound split allows.

use rayon::prelude::*;

use super::blends::blended_share;
use super::context::Context;
use super::mismatch::clear_gain;
use super::sides::{Side, UserSplit};
use super::subject::Subject;
use crate::error::{Error, Result};
use crate::model::{Encoded, Learner, Model, Split, Study};
use crate::report::{SplitPrice, SplitReport};
use crate::stats::rate;
use crate::stats::scramble;
use crate::stats::tails::{FAMILY_ERROR, normal_above};
use crate::values::{pick, rows_where, sort_u32};

/// Models see this many of the study's rows, and this many of the features.
const ROWS_PRICED: usize = 16_000;
const FEATURES_PRICED: usize = 40;
const FOLDS: usize = 4;
/// A fold needs this many training rows of each outcome.
const LEAST_PER_OUTCOME: usize = 15;

/// Whether the training side alone was oversampled with blends, whose values then give their outcome away.
pub fn has_synthetic_training_rows(split: &UserSplit, features: &[&Subject], context: &Context) -> bool {
    let (study, given) = (context.study, Vec::from_iter(features.iter().map(|feature| &feature.given)));
    let outcomes = |side: Side| pick(context.population.churned, &split.rows(side));
    let (trained, tested) = (rate(outcomes(Side::Train)), outcomes(Side::Test));
    let gap = rate(tested.iter().copied()) - trained;
    let is_rebalanced =
        normal_above(gap.abs() / (trained * (1.0 - trained) / tested.len() as f64).sqrt()) < FAMILY_ERROR;
    is_rebalanced
        && tested.contains(&true)
        && tested.contains(&false)
        && blended_share(&given, &pick(&split.sides, &study.rows), &study.churned, Side::Train).is_some()
}

pub fn examine_split(split: &UserSplit, features: &[&Subject], context: &Context) -> Result<SplitReport> {
    let (train, test) = (split.rows(Side::Train), split.rows(Side::Test));
    let test_rows_in = |rows: &[u32]| {
        let on = |side: Side| rows.iter().filter(|&&row| split.sides[row as usize] == side).count();
        if on(Side::Train) > 0 { on(Side::Test) } else { 0 }
    };
    let (all, accounts) = (rows_where(split.sides.len(), |_| true), context.population.accounts);
    let shared =
        all.chunk_by(|&a, &b| accounts[a as usize] == accounts[b as usize]).filter(|rows| test_rows_in(rows) > 0);
    let fixed_labels = split.times_if_labels_are_fixed(context.population);
    let by_time = fixed_labels.as_ref().or(split.times.as_ref()).map(|times| {
        let (last_trained, first_tested) = (
            pick(times, &train).into_iter().max().unwrap_or_default().0,
            pick(times, &test).into_iter().min().unwrap_or_default().0,
        );
        let is_unsettled = |(time, settled): &(i64, i64)| settled > time && *settled >= first_tested;
        (
            pick(times, &test).iter().filter(|time| time.0 < last_trained).count(),
            pick(times, &train).iter().filter(|row| is_unsettled(row)).count(),
        )
    });
    let (study, given) = (context.study, features.iter().map(|feature| &feature.given).collect::<Vec<_>>());
    let mut report = SplitReport {
        column: split.column.clone(),
        training_rows: train.len(),
        test_rows: test.len(),
        shared_accounts: split.has_accounts.then(|| shared.count()),
        copied_test_rows: split.copies.iter().map(|set| test_rows_in(set)).sum(),
        blended_share: blended_share(&given, &pick(&split.sides, &study.rows), &study.churned, Side::Test),
        early_test_rows: by_time.map(|counts| counts.0),
        unsettled_training_rows: by_time.map(|counts| counts.1),
        has_fixed_labels: fixed_labels.is_some(),
        price: None,
    };
    // An earlier row of the same account would hold the very label that is tested.
    let is_by_time = !report.has_fixed_labels
        && split.times.as_ref().is_some_and(|times| times.iter().any(|time| time.0 != times[0].0));
    let is_tied = match is_by_time {
        true => by_time != Some((0, 0)),
        false => report.shared_accounts.unwrap_or(0) + report.copied_test_rows > 0,
    };
    if is_tied {
        report.price = price(sound_folds(split, study, is_by_time), is_by_time, split, features, context)?;
    }
    Ok(report)
}

/// The study's rows on one side.
fn studied(split: &UserSplit, study: &Study, side: Side) -> Vec<u32> {
    rows_where(study.len().min(ROWS_PRICED), |row| split.sides[study.rows[row] as usize] == side)
}

/// Each fold of the user's test rows, with the training rows that had settled before it or, with no time to go by,
/// that are other accounts'.
fn sound_folds(split: &UserSplit, study: &Study, is_by_time: bool) -> Vec<(Vec<u32>, Vec<u32>)> {
    let (train, mut test) = (studied(split, study, Side::Train), studied(split, study, Side::Test));
    let those =
        |rows: &[u32], keep: &dyn Fn(u32) -> bool| rows.iter().copied().filter(|&row| keep(row)).collect::<Vec<_>>();
    let mut folds: Vec<_> = match split.times.as_ref().filter(|_| is_by_time) {
        Some(times) => {
            let time = |row: u32| times[study.rows[row as usize] as usize];
            test.sort_by_key(|&row| time(row).0);
            let mut starts: Vec<i64> = test
                .chunks(test.len().div_ceil(FOLDS + 1).max(1))
                .map(|rows| time(rows[0]).0)
                .chain([i64::MAX])
                .collect();
            starts.dedup();
            starts
                .windows(2)
                .map(|span| {
                    (
                        those(&train, &|row| time(row).1 < span[0]),
                        those(&test, &|row| (span[0]..span[1]).contains(&time(row).0)),
                    )
                })
                .collect()
        }
        None => {
            let fold_of = |row: u32| study.accounts[row as usize] as usize % FOLDS;
            (0..FOLDS)
                .map(|fold| (those(&train, &|row| fold_of(row) != fold), those(&test, &|row| fold_of(row) == fold)))
                .collect()
        }
    };
    let has_enough = |rows: &[u32], outcome: bool| {
        pick(&study.churned, rows).iter().filter(|&&churned| churned == outcome).count() >= LEAST_PER_OUTCOME
    };
    folds.retain(|(train, test)| has_enough(train, false) && has_enough(train, true) && !test.is_empty());
    folds
}

/// The learner is the boosted one, as it takes a model that can memorise to gain by such ties.
fn price(
    sound: Vec<(Vec<u32>, Vec<u32>)>,
    is_by_time: bool,
    split: &UserSplit,
    features: &[&Subject],
    context: &Context,
) -> Result<Option<SplitPrice>> {
    let (study, mut any) = (context.study, studied(split, context.study, Side::Train));
    any.sort_by_key(|&row| scramble(row.into()));
    let as_many = |rows: usize| {
        let mut rows = any[..rows].to_vec();
        sort_u32(&mut rows);
        rows
    };
    let theirs = study.chosen(sound.iter().map(|(train, test)| (as_many(train.len()), test.clone())).collect());
    if !theirs.churned.contains(&true) || !theirs.churned.contains(&false) {
        return Ok(None);
    }
    let mut features = features.to_vec();
    features.sort_by(|a, b| b.profile.auc.total_cmp(&a.profile.auc));
    let fit = |folds: &Split| {
        let encoded: Vec<Encoded> = features
            .par_iter()
            .take(FEATURES_PRICED)
            .map(|feature| Encoded::new(&feature.given, study, folds))
            .collect();
        Ok::<_, Error>(Model::fit(Learner::Boosted, study, folds, &encoded.iter().collect::<Vec<_>>())?.auc())
    };
    let (theirs, sound) = (fit(&theirs)?, fit(&study.chosen(sound))?);
    Ok(Some(SplitPrice {
        auc: theirs.value,
        sound_auc: sound.value,
        is_by_time,
        is_significant: clear_gain(&theirs, &sound).is_some(),
    }))
}
