//! Models of churn with and without a treatment.

use super::basis::SplineBasis;
use super::learner::{Fitted, Learner};
use crate::error::Result;
use crate::stats::tails::chi_squared_above;
use crate::stats::{mean, rate, sigmoid};
use crate::values::{Values, pick, rows_where};

/// How the two arms of a trial are modelled.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum EffectModel {
    /// Logistic regression on splines, with each arm's own terms shrunk by the evidence for them.
    #[default]
    Spline,
    /// Plain logistic regression on unbinned numbers, in each arm.
    Logistic,
    /// Gradient-boosted trees in each arm.
    Boosted,
}

impl EffectModel {
    /// Its name in a report.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Spline => "logistic regression on splines, with shrunken differences between the arms",
            Self::Logistic => "logistic regression in each arm",
            Self::Boosted => "gradient-boosted trees in each arm",
        }
    }
}

/// A trial's rows.
#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub features: &'a [Values],
    pub treated: &'a [bool],
    pub churned: &'a [bool],
}

/// A column of the bases, as it enters the joint model.
#[derive(Clone, Copy)]
struct Term {
    /// `None` is the constant.
    column: Option<usize>,
    /// It is multiplied by the treatment.
    by_arm: bool,
    /// The learner's one penalty becomes a penalty for each term by scaling it.
    scale: f64,
}

enum Fit {
    EachArm([Fitted; 2]),
    Joint { terms: Vec<Term>, treated_share: f64, fitted: Fitted },
}

pub struct EffectFit {
    bases: Vec<SplineBasis>,
    fit: Fit,
}

/// A bend is kept only if chance would show one as clearly less often than this.
const BEND_EVIDENCE: f64 = 0.01;
/// A straight-line difference between the arms keeps at least half its weight.
const LEAST_LINE_SIGNAL: f64 = 1.0;
/// A plain term loses about one part in this many of its weight.
const PLAIN_SIGNAL: f64 = 300.0;

impl EffectFit {
    pub fn new(model: EffectModel, sample: Sample, rows: &[u32]) -> Result<Self> {
        let bases: Vec<SplineBasis> = sample
            .features
            .iter()
            .map(|values| SplineBasis::learn(values, rows, model == EffectModel::Spline))
            .collect();
        let (treated, churned) = (pick(sample.treated, rows), pick(sample.churned, rows));
        let columns = columns(&bases, sample.features, rows);
        let in_arm = |learner: Learner, arm: bool| {
            let places = rows_where(rows.len(), |place| treated[place] == arm);
            learner.fit(
                &columns.iter().flat_map(|column| pick(column, &places)).collect::<Vec<_>>(),
                &pick(&churned, &places),
            )
        };
        let each_arm = |learner| Ok(Fit::EachArm([in_arm(learner, false)?, in_arm(learner, true)?]));
        let fit = match model {
            EffectModel::Logistic => each_arm(Learner::Logistic),
            EffectModel::Boosted => each_arm(Learner::Boosted),
            EffectModel::Spline => joint(&bases, &columns, &treated, &churned),
        };
        Ok(Self { bases, fit: fit? })
    }

    /// The chance of churn for each of `rows`: untreated, and treated.
    pub fn predict(&self, features: &[Values], rows: &[u32]) -> [Vec<f64>; 2] {
        let columns = columns(&self.bases, features, rows);
        let log_odds = |arm: usize| match &self.fit {
            Fit::EachArm(arms) => arms[arm].log_odds(&columns.concat(), rows.len()),
            Fit::Joint { terms, treated_share, fitted } => {
                fitted.log_odds(&matrix(terms, &columns, &vec![arm as f64 - treated_share; rows.len()]), rows.len())
            }
        };
        [0, 1].map(|arm| log_odds(arm).into_iter().map(sigmoid).collect())
    }
}

fn columns(bases: &[SplineBasis], features: &[Values], rows: &[u32]) -> Vec<Vec<f64>> {
    bases.iter().zip(features).flat_map(|(basis, values)| basis.columns(values, rows)).collect()
}

/// `arms` is each row's treatment less the share treated, which keeps the arms' terms apart from the shared ones.
fn matrix(terms: &[Term], columns: &[Vec<f64>], arms: &[f64]) -> Vec<f64> {
    let cell = |term: &Term, row: usize| {
        term.column.map_or(1.0, |c| columns[c][row]) * if term.by_arm { arms[row] } else { 1.0 }
    };
    terms.iter().flat_map(|term| (0..arms.len()).map(move |row| cell(term, row) * term.scale)).collect()
}

/// Two separate fits add their noise in the difference. Here the arms share one fit, and each
/// block of further terms is shrunk by empirical Bayes, from its score statistics in a plain fit.
fn joint(bases: &[SplineBasis], columns: &[Vec<f64>], treated: &[bool], churned: &[bool]) -> Result<Fit> {
    let treated_share = rate(treated.iter().copied());
    let arms: Vec<f64> = treated.iter().map(|&treated| f64::from(treated) - treated_share).collect();
    let places: Vec<(usize, usize)> =
        bases.iter().enumerate().flat_map(|(f, basis)| basis.detail.iter().map(move |&d| (f, d))).collect();
    let term = |column, by_arm| Term { column: Some(column), by_arm, scale: 1.0 };
    let mut terms = vec![Term { column: None, by_arm: true, scale: 2.0 }];
    terms.extend((0..columns.len()).filter(|&column| places[column].1 == 0).map(|column| term(column, false)));
    let plain = matrix(&terms, columns, &arms);
    let chances: Vec<f64> =
        Learner::Logistic.fit(&plain, churned)?.log_odds(&plain, arms.len()).into_iter().map(sigmoid).collect();

    // A term's squared score statistic, and its information.
    let evidence = |term: Term| {
        let values = matrix(&[term], columns, &arms);
        let score: f64 = values.iter().zip(&chances).zip(churned).map(|((x, p), &y)| x * (f64::from(y) - p)).sum();
        let information = values.iter().zip(&chances).map(|(x, p)| x * x * p * (1.0 - p)).sum::<f64>().max(1e-9);
        (score * score / information, information)
    };
    // The plain terms are shrunk too, though barely.
    terms.iter_mut().for_each(|term| term.scale *= (PLAIN_SIGNAL / evidence(*term).1).sqrt().min(1.0));
    let plain_by_arm: Vec<f64> =
        (0..columns.len()).filter(|&c| places[c].1 == 0).map(|c| evidence(term(c, true)).0).collect();
    let all: Vec<usize> = (0..columns.len()).collect();
    for block in all.chunk_by(|&a, &b| places[a] == places[b]) {
        let is_bend = places[block[0]].1 > 0;
        for by_arm in [false, true].into_iter().filter(|&by_arm| by_arm || is_bend) {
            let found: Vec<(f64, f64)> = block.iter().map(|&column| evidence(term(column, by_arm))).collect();
            let own = mean(&found.iter().map(|found| found.0).collect::<Vec<_>>());
            // Straight lines borrow from each other, as many small differences are as likely as one large one.
            let signal =
                if is_bend { own - 1.0 } else { (own.max(mean(&plain_by_arm).min(6.0)) - 1.0).max(LEAST_LINE_SIGNAL) };
            if signal > 0.0 && (!is_bend || chi_squared_above(own * block.len() as f64, block.len()) < BEND_EVIDENCE) {
                terms.extend(
                    block
                        .iter()
                        .zip(found)
                        .map(|(&c, (_, information))| Term { scale: (signal / information).sqrt(), ..term(c, by_arm) }),
                );
            }
        }
    }
    let fitted = Learner::Logistic.fit(&matrix(&terms, columns, &arms), churned)?;
    Ok(Fit::Joint { terms, treated_share, fitted })
}
