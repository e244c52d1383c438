//! Whether the rows of a training table were chosen with knowledge of their outcomes.
//!
//! An honest filter, such as "bought in the last year", is related to the outcome too. So rows are compared with
//! others that had the same risk and the same chance of being chosen, by what was known at the cutoff.

use std::collections::HashSet;

use rayon::prelude::*;

use super::context::{Context, study_rows};
use super::split::{Side, UserSplit};
use crate::cohort::{Case, Cohort, Dataset, Exports, LabelledRow, Sampled};
use crate::error::Result;
use crate::model::{Encoded, Learner, Model, Study};
use crate::stats::bins::{self, Bins};
use crate::stats::groups::{Population, compare};
use crate::stats::rate;
use crate::stats::tails::FAMILY_ERROR;
use crate::values::{Cell, Instant, Values, rows_where};

/// Rows are compared within this many bands of risk, crossed with as many of the chance of being chosen.
const BANDS: u8 = 12;
/// Bands are coarse, and leave a little of an honest filter's effect. This odds ratio is more than that.
const LEAST_ODDS_RATIO: f64 = 1.5;
/// Dropping the rows that a model gets wrong cancels out overall, so each third of risk is also tested alone.
const PARTS: u8 = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    LeftOut,
    Added,
    Repeated,
}

/// Rows whose being chosen predicts their outcome.
#[derive(Debug, Clone, Copy)]
pub struct Selection {
    pub choice: Choice,
    pub rows: usize,
    pub churn_rate: f64,
    pub churn_rate_of_rest: f64,
    /// It shows only at some levels of risk, so it is the features' relation to the outcome that was changed.
    pub depends_on_risk: bool,
}

/// Training rows may be resampled, as long as the test rows are a fair sample.
pub fn selections(dataset: &Dataset, split: Option<&UserSplit>, context: &Context) -> Result<Vec<Selection>> {
    let cohort = &dataset.cohort;
    let mut found =
        selections_among(&rows_where(cohort.len(), |_| true), &dataset.differences.left_out, dataset, context)?;
    if let Some(split) = split.filter(|split| !found.is_empty() && split.is_rebalanced(&cohort.churned)) {
        let tested = split.rows(Side::Test);
        let cutoffs = || tested.iter().map(|&row| cohort.cases[row as usize].cutoff);
        let period = cutoffs().min()..=cutoffs().max();
        let others = rows_where(cohort.len(), |row| split.sides[row] != Side::Test).into_iter();
        let others = others.map(|row| LabelledRow {
            case: cohort.cases[row as usize],
            row,
            churned: Ok(cohort.churned[row as usize]),
        });
        let mut untested = Vec::from_iter(others.chain(dataset.differences.left_out.iter().copied()));
        untested.retain(|row| period.contains(&Some(row.case.cutoff)));
        untested.dedup_by_key(|row| row.case);
        let in_test = selections_among(&tested, &untested, dataset, context)?;
        found.retain(|selection| in_test.iter().any(|other| other.choice == selection.choice));
    }
    Ok(found)
}

fn selections_among(
    rows: &[u32],
    left_out: &[LabelledRow],
    dataset: &Dataset,
    context: &Context,
) -> Result<Vec<Selection>> {
    let (cases, churned) = (&dataset.cohort.cases, &dataset.cohort.churned);
    let copies = rows.chunk_by(|&a, &b| cases[a as usize] == cases[b as usize]);
    let distinct =
        Vec::from_iter(copies.map(|copies| (cases[copies[0] as usize], churned[copies[0] as usize], copies.len() > 1)));
    let added: HashSet<(u32, Instant)> =
        dataset.differences.added.iter().map(|case| (case.account, case.cutoff)).collect();
    let is_added = |case: &Case| added.contains(&(case.account, case.cutoff));
    let kept = distinct.iter().filter(|row| !is_added(&row.0)).map(|row| (row.0, row.1, false));
    let left_out = left_out.iter().map(|row| (row.case, row.churned == Ok(true), true));
    let choices = [
        (Choice::LeftOut, kept.chain(left_out).collect()),
        (Choice::Added, distinct.iter().map(|row| (row.0, row.1, is_added(&row.0))).collect()),
        (Choice::Repeated, distinct),
    ];
    choices.into_iter().filter_map(|(choice, rows)| test(choice, rows, &dataset.exports, context).transpose()).collect()
}

/// Each row has its outcome, and whether it was chosen.
fn test(
    choice: Choice,
    mut rows: Vec<(Case, bool, bool)>,
    exports: &Exports,
    context: &Context,
) -> Result<Option<Selection>> {
    let Some(supported) = context.supported.filter(|_| rows.iter().any(|row| row.2) && !rows.iter().all(|row| row.2))
    else {
        return Ok(None);
    };
    rows.par_sort_unstable();
    let whole = Cohort::new(
        rows.iter().map(|row| row.0).collect(),
        rows.iter().map(|row| row.1).collect(),
        &exports.calendar,
        &exports.zone,
    );
    let sample = Study::sample(whole.population(), study_rows(supported.features.len(), Learner::Logistic), |row| {
        whole.accounts[row].into()
    });

    let chosen: Vec<bool> = sample.rows.iter().map(|&row| rows[row as usize].2).collect();
    let (features, _) = supported.rebuild(&Sampled::new(&whole, &sample.rows));
    let (risk, chance) = (bands(&features, &sample, &sample.churned)?, bands(&features, &sample, &chosen)?);
    let strata: Vec<u8> = risk.iter().zip(&chance).map(|(risk, chance)| risk * BANDS + chance).collect();
    let population = Population {
        churned: &sample.churned,
        accounts: &sample.accounts,
        period_of: &sample.period_of,
        ..whole.population()
    };
    let predicts = |part: Option<u8>| {
        let side = |row: usize| {
            if part.is_none_or(|part| risk[row] * PARTS / BANDS == part) {
                u8::from(chosen[row])
            } else {
                bins::UNKNOWN
            }
        };
        let groups = compare(population, &(0..chosen.len()).map(side).collect::<Vec<_>>(), Some(&strata));
        groups.get(1).is_some_and(|group| {
            group.p_value() * f64::from(PARTS + 1) < FAMILY_ERROR
                && group.overall.log_odds_ratio().abs() >= LEAST_ODDS_RATIO.ln()
        })
    };
    let overall = predicts(None);
    let churn = |chosen: bool| rate(rows.iter().filter(|row| row.2 == chosen).map(|row| row.1));
    Ok((overall || (0..PARTS).map(Some).any(predicts)).then(|| Selection {
        choice,
        rows: rows.iter().filter(|row| row.2).count(),
        churn_rate: churn(true),
        churn_rate_of_rest: churn(false),
        depends_on_risk: !overall,
    }))
}

/// The band of each row's held-out chance of `target`.
fn bands(features: &[Values], sample: &Study, target: &[bool]) -> Result<Vec<u8>> {
    let study = Study { churned: target.to_vec(), ..sample.clone() };
    let folds = study.folds();
    let encoded: Vec<Encoded> = features.par_iter().map(|values| Encoded::new(values, &study, &folds)).collect();
    let scores = Model::fit(Learner::Logistic, &study, &folds, &encoded.iter().collect::<Vec<_>>())?.scores;
    let bins = Bins::quantiles(scores.iter().copied(), BANDS.into());
    Ok(scores.into_iter().map(|score| bins.group(Cell::new(score)).min(BANDS - 1)).collect())
}
