//! What ties the sides of the user's split together.

mod blends;
mod near_copies;
mod price;
mod settling;
mod sides;
mod times;

use blends::blended_share;
use near_copies::near_copies;
use price::Pricing;
use settling::settling;
pub use sides::{Side, UserSplit};
pub use times::Timing;

use super::context::Context;
use super::flat::Flat;
use super::subject::Subject;
use crate::error::Result;
use crate::report::{LabelsSettle, SplitReport};
use crate::stats::rate;
use crate::values::{pick, rows_where};

/// Ties are priced on this many of the study's rows, and this many of the features.
const ROWS_PRICED: usize = 16_000;
const FEATURES_PRICED: usize = 40;
/// Oversampling repeats at least this much more of one outcome's training rows than of the other's.
const LEAST_REPEATED: f64 = 0.2;

pub fn examine_split(split: &UserSplit, features: &[&Subject], context: &Context) -> Result<SplitReport> {
    let (study, train, test) = (context.study, split.rows(Side::Train), split.rows(Side::Test));
    let test_rows_in = |rows: &[u32]| {
        let on = |side: Side| rows.iter().filter(|&&row| split.sides[row as usize] == side).count();
        if on(Side::Train) > 0 { on(Side::Test) } else { 0 }
    };
    let (labels_settle, times) = settling(split, context.population);
    let (early, unsettled) = times.as_deref().map(|times| ties_in_time(times, &train, &test)).unzip();
    let mut report = SplitReport {
        column: split.column.clone(),
        training_rows: train.len(),
        test_rows: test.len(),
        shared_accounts: split.shared_accounts,
        copied_test_rows: split.copies.iter().map(|set| test_rows_in(set)).sum(),
        near_copy_share: None,
        blended_share: blends_on(Side::Test, split, features, context),
        early_test_rows: early,
        unsettled_training_rows: unsettled.filter(|_| labels_settle != LabelsSettle::Unknown),
        labels_settle,
        price: None,
    };

    // With one label for each account, its earlier rows hold the very label that is tested.
    let times = times
        .filter(|times| labels_settle != LabelsSettle::OncePerAccount && times.iter().any(|time| time.0 != times[0].0));
    if times.is_some() && (early, unsettled) == (Some(0), Some(0)) {
        return Ok(report);
    }
    let pricing = pricing(split, features, context);
    report.price = times.map(|times| pricing.by_time(&pick(&times, &study.rows))).transpose()?.flatten();
    // Unless it is known when labels settle, even earlier rows may give an account's label away.
    if report.price.is_some_and(|price| price.is_significant || split.knows_settling || early == Some(0)) {
        return Ok(report);
    }
    let near = near_copies(&pricing.features, study, &pricing.train, &pricing.test);
    report.near_copy_share = near.as_ref().map(|near| near.share_of_test_rows);
    if near.is_some() || report.shared_accounts.unwrap_or(0) + report.copied_test_rows > 0 {
        let by_account = pricing.by_account(near.as_ref().map_or(&study.accounts, |near| &near.accounts))?;
        report.price = by_account.filter(|price| price.is_significant).or(report.price).or(by_account);
    }
    Ok(report)
}

/// Whether the training side alone was oversampled, so that the values of its rows give their outcome away.
pub fn has_oversampled_training_rows(
    split: &UserSplit,
    flat: &Flat,
    features: &[&Subject],
    context: &Context,
) -> Result<bool> {
    let tested = pick(&flat.churned, &split.rows(Side::Test));
    if !tested.contains(&true) || !tested.contains(&false) || !split.is_rebalanced(&flat.churned) {
        return Ok(false);
    }
    let (train, distinct) = (split.rows(Side::Train), flat.distinct_rows(&split.sides)?);
    let count = |rows: &[u32], outcome: bool| {
        rows.iter()
            .filter(|&&row| (split.sides[row as usize], flat.churned[row as usize]) == (Side::Train, outcome))
            .count()
    };
    let repeated = |outcome: bool| 1.0 - count(&distinct, outcome) as f64 / count(&train, outcome).max(1) as f64;
    let raised = rate(pick(&flat.churned, &train)) > rate(tested);
    let has_copies = repeated(raised) >= repeated(!raised) + LEAST_REPEATED;
    Ok(has_copies || blends_on(Side::Train, split, features, context).is_some())
}

fn blends_on(side: Side, split: &UserSplit, features: &[&Subject], context: &Context) -> Option<f64> {
    let (study, given) = (context.study, Vec::from_iter(features.iter().map(|feature| &feature.given)));
    blended_share(&given, &pick(&split.sides, &study.rows), &study.churned, side)
}

/// How many test rows are earlier than a training row, and how many training labels had not settled by the first.
fn ties_in_time(times: &[(i64, i64)], train: &[u32], test: &[u32]) -> (usize, usize) {
    let (trained, tested) = (pick(times, train), pick(times, test));
    let (last_trained, first_tested) =
        (trained.iter().max().map(|time| time.0), tested.iter().min().map(|time| time.0));
    (
        tested.iter().filter(|time| Some(time.0) < last_trained).count(),
        trained.iter().filter(|&&(time, settled)| settled > time && Some(settled) >= first_tested).count(),
    )
}

fn pricing<'a>(split: &UserSplit, features: &[&'a Subject], context: &Context<'a>) -> Pricing<'a> {
    let (study, mut features) = (context.study, features.to_vec());
    let on = |side: Side| rows_where(study.len().min(ROWS_PRICED), |row| split.sides[study.rows[row] as usize] == side);
    features.sort_by(|a, b| b.profile.auc.total_cmp(&a.profile.auc));
    let features = features.iter().take(FEATURES_PRICED).map(|feature| &feature.given).collect();
    Pricing { study, features, train: on(Side::Train), test: on(Side::Test) }
}
