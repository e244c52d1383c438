//! Judges each way of targeting on rows that its model never saw.

use rayon::prelude::*;

use super::advice::advise;
use super::traits::traits;
use crate::error::Result;
use crate::model::{EffectFit, EffectModel, Sample};
use crate::report::{Budget, BudgetValue, Harmed, Qini, QiniPoint, Targeting, UpliftReport};
use crate::stats::dense_ranks;
use crate::stats::uplift::{
    CONVINCING_Z, QiniCurve, chosen, fifths, row_effects, row_variances, weighted_effect, z_score,
};
use crate::stats::{Estimate, mean, rate, variance};
use crate::values::{rows_where, spread};

const FOLDS: usize = 5;
const BUDGETS: [f64; 5] = [0.05, 0.1, 0.2, 0.5, 1.0];
/// The budgets at which a recommendation is tested.
const DECIDING_BUDGETS: [f64; 2] = [0.2, 0.5];
/// A model is fitted on at most this many rows; every row is scored.
pub const MOST_FITTED_ROWS: usize = 60_000;
const PER: f64 = 1000.0;

/// Each row's predictions from the model of the fold that left it out.
pub struct HeldOut {
    pub risk: Vec<f64>,
    pub effect: Vec<f64>,
    /// The share of the variation in predicted effect that is noise, by the jackknife over folds.
    noise: f64,
}

impl HeldOut {
    /// Rows are sorted by arm and outcome, so dealing them out gives each fold the same mix.
    pub fn new(model: EffectModel, sample: Sample) -> Result<Self> {
        let rows = sample.treated.len();
        let common = spread(&rows_where(rows, |_| true), 1000);
        let fold = |fold: usize| {
            let fit =
                EffectFit::new(model, sample, &spread(&rows_where(rows, |row| row % FOLDS != fold), MOST_FITTED_ROWS))?;
            Ok([rows_where(rows, |row| row % FOLDS == fold), common.clone()]
                .map(|rows| fit.predict(sample.features, &rows)))
        };
        let folds: Vec<_> = (0..FOLDS).into_par_iter().map(fold).collect::<Result<_>>()?;
        let own = |row: usize, arm: usize| folds[row % FOLDS][0][arm][row / FOLDS];
        let centred = |[_, [untreated, treated]]: &[[Vec<f64>; 2]; 2]| {
            let centre = mean(untreated) - mean(treated);
            untreated.iter().zip(treated).map(|(a, b)| a - b - centre).collect::<Vec<_>>()
        };
        let by_fold: Vec<Vec<f64>> = folds.iter().map(centred).collect();
        let by_row: Vec<Vec<f64>> =
            (0..common.len()).map(|row| by_fold.iter().map(|fold| fold[row]).collect()).collect();
        let jackknife = mean(&by_row.iter().map(|row| variance(row)).collect::<Vec<_>>())
            * ((FOLDS - 1) * (FOLDS - 1)) as f64
            / FOLDS as f64;
        let total = variance(&by_row.iter().map(|row| mean(row)).collect::<Vec<_>>());
        Ok(Self {
            risk: (0..rows).map(|row| own(row, 0)).collect(),
            effect: (0..rows).map(|row| own(row, 0) - own(row, 1)).collect(),
            noise: if total > 0.0 { (jackknife / total).min(1.0) } else { 0.0 },
        })
    }

    /// Fills in the report's effects and its verdict.
    pub fn evaluate(&self, sample: Sample, report: &mut UpliftReport) {
        let if_treated: Vec<f64> = self.risk.iter().zip(&self.effect).map(|(risk, effect)| risk - effect).collect();
        let effects = row_effects(&self.risk, &if_treated, sample.treated, sample.churned);
        let expected = row_variances(&self.risk, &if_treated, sample.treated);
        let (risk_ranks, effect_ranks) = (dense_ranks(&self.risk), dense_ranks(&self.effect));
        // Each fold's noise trains the other folds' rankings, which up to doubles the variance when a ranking is all noise.
        let inflation = |share: f64| 1.0 + self.noise * (1.0 - share);
        let estimate =
            |weights: &[f64], inflation| weighted_effect(&effects, &expected, weights, inflation).scaled(PER);
        let minus = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a - b).collect::<Vec<_>>();
        let money = report.prices.as_ref().map(|prices| (prices.value, prices.cost));
        let mut advice = None;
        for share in BUDGETS {
            let (by_risk, by_effect, at_random) =
                (chosen(&risk_ranks, share), chosen(&effect_ranks, share), vec![share; effects.len()]);
            let [risk, effect, random] =
                [estimate(&by_risk, 1.0), estimate(&by_effect, inflation(share)), estimate(&at_random, 1.0)];

            let net = money.map(|(value, cost)| {
                let net = |gain: Estimate| {
                    let Estimate { value, low, high } = gain.scaled(value);
                    let spent = cost * share * PER;
                    Estimate { value: value - spent, low: low - spent, high: high - spent }
                };
                BudgetValue { risk: net(risk), effect: net(effect), random: net(random) }
            });
            let effect_over_risk = estimate(&minus(&by_effect, &by_risk), inflation(share));
            let budget = Budget { share, risk, effect, random, effect_over_risk, net };
            if DECIDING_BUDGETS.contains(&share) && advice.is_none() {
                let gains = [
                    estimate(&minus(&by_risk, &at_random), 1.0),
                    estimate(&minus(&by_effect, &at_random), inflation(0.0)),
                ];
                advice = winner(&budget, gains.map(z_score)).map(|targeting| (targeting, report.budgets.len()));
            }
            report.budgets.push(budget);
        }
        let average = estimate(&vec![1.0; effects.len()], 1.0);
        report.average_effect = Some(average);
        report.fifths = fifths(&self.risk, sample.treated, sample.churned);
        let riskiest = chosen(&risk_ranks, 0.2);
        let harmed_among_riskiest: f64 =
            riskiest.iter().zip(&self.effect).map(|(chosen, &effect)| chosen * f64::from(effect < 0.0)).sum();
        report.harmed = Some(Harmed {
            overall: rate(self.effect.iter().map(|&effect| effect < 0.0)),
            riskiest_fifth: harmed_among_riskiest / riskiest.iter().sum::<f64>(),
        });
        report.qini = Some(self.qini(sample));
        advise(report, advice, average);
        if let Some(plan) = &mut report.plan
            && let Some(targeting) = plan.targeting
        {
            let ranks = if targeting == Targeting::Effect { &effect_ranks } else { &risk_ranks };
            plan.traits = traits(&report.features, sample.features, &chosen(ranks, plan.share));
        }
    }

    fn qini(&self, sample: Sample) -> Qini {
        let good: Vec<bool> = sample.churned.iter().map(|churned| !churned).collect();
        let [effect, risk] = [&self.effect, &self.risk].map(|scores| QiniCurve::new(scores, sample.treated, &good));
        let point = |step: i32| {
            let share = f64::from(step) / 50.0;
            QiniPoint { share, effect: effect.at(share), risk: risk.at(share), random: share * effect.at(1.0) }
        };
        let [effect_area, risk_area] = [&effect, &risk].map(|curve| curve.coefficient(sample.treated, &good));
        Qini { effect: effect_area, risk: risk_area, curve: (0..=50).map(point).collect() }
    }
}

/// The better ranking at one budget, if it is convincingly ahead of random and does some good.
/// `ahead` is by how many standard errors targeting by risk, and by effect, lead random.
fn winner(budget: &Budget, ahead: [f64; 2]) -> Option<Targeting> {
    let (targeting, gain, ahead) = match budget.effect_over_risk.value > 0.0 {
        true => (Targeting::Effect, budget.effect, ahead[1]),
        false => (Targeting::Risk, budget.risk, ahead[0]),
    };
    (ahead > CONVINCING_Z && gain.low > 0.0).then_some(targeting)
}
