//! Prices a ranking: what one cycle's retention programme gains by contacting the riskiest accounts.

use crate::cohort::Dataset;
use crate::config::MoneySettings;
use crate::report::{Assumptions, CurvePoint, MaxProfit, Money, Programme};
use crate::stats::mean;
use crate::stats::profit::Gains;
use crate::values::{pick, rows_where};

const TOP_DECILE: f64 = 0.1;

/// Held-out scores for some rows of the population.
pub struct Ranking {
    pub rows: Vec<u32>,
    pub scores: Vec<f64>,
}

pub struct Pricing<'a> {
    pub churned: &'a [bool],
    /// The rows of one renewal cycle.
    pub cycle: &'a [u32],
    pub settings: Option<&'a MoneySettings>,
    /// Each row's value, where that comes from a column.
    pub values: Option<Vec<f64>>,
}

/// The figures that do not depend on the ranking.
struct Cycle {
    accounts: f64,
    churners: f64,
    contacted: f64,
    share: f64,
}

/// A mean is rounded before it is used, so that a sum can be redone from the figures shown.
fn to_cents(amount: f64) -> f64 {
    (amount * 100.0).round() / 100.0
}

impl Cycle {
    fn cost(&self, assumptions: &Assumptions) -> i64 {
        (self.contacted * assumptions.contact_cost).round() as i64
    }
}

impl Pricing<'_> {
    /// What each of `rows` stands to lose: nothing if it renewed, else 1 or, `by_value`, its value.
    fn at_risk(&self, rows: &[u32], by_value: bool) -> Vec<f64> {
        let value = |row: usize| self.values.as_ref().filter(|_| by_value).map_or(1.0, |values| values[row]);
        rows.iter().map(|&row| if self.churned[row as usize] { value(row as usize) } else { 0.0 }).collect()
    }

    pub fn price(&self, given: &Ranking, honest: &Ranking) -> Money {
        let share = self.settings.map_or(TOP_DECILE, |settings| settings.contact_share);
        let (accounts, churners) = (self.cycle.len() as f64, self.at_risk(self.cycle, false).iter().sum::<f64>());
        let cycle = Cycle { accounts, churners, contacted: (accounts * share).round(), share };
        let assumptions = self.settings.map(|settings| Assumptions {
            value: match &self.values {
                Some(values) if churners == 0.0 => to_cents(mean(&pick(values, self.cycle))),
                Some(_) => to_cents(self.at_risk(self.cycle, true).iter().sum::<f64>() / churners),
                None => settings.value.0.parse().unwrap_or(0.0),
            },
            value_column: self.values.as_ref().map(|_| settings.value.0.clone()),
            contact_cost: settings.contact_cost,
            save_rate: settings.save_rate,
            currency: settings.currency.clone(),
        });
        let programme = |ranking| self.programme(ranking, &cycle, assumptions.as_ref());
        let (as_given, honest) = rayon::join(|| programme(given), || programme(honest));
        Money {
            accounts: self.cycle.len(),
            churn_rate: churners / accounts,
            contact_share: share,
            contacted: cycle.contacted as usize,
            cost: assumptions.as_ref().map(|assumptions| cycle.cost(assumptions)),
            gap: as_given.net.zip(honest.net).map(|(given, honest)| given - honest),
            assumptions,
            as_given,
            honest,
        }
    }

    fn programme(&self, ranking: &Ranking, cycle: &Cycle, assumptions: Option<&Assumptions>) -> Programme {
        let [by_count, by_value] =
            [false, true].map(|by_value| Gains::new(&ranking.scores, &self.at_risk(&ranking.rows, by_value)));
        let reached = by_count.at(cycle.share);
        let churners = (cycle.churners * reached).round().min(cycle.contacted);
        let saved = assumptions.map(|assumptions| (churners * assumptions.save_rate).round());
        // The churners that a ranking reaches may be worth more or less than the average one.
        let worth = if reached > 0.0 { by_value.at(cycle.share) / reached } else { 1.0 };
        let value_each = assumptions.map(|assumptions| match assumptions.value_column {
            Some(_) => to_cents(assumptions.value * worth),
            None => assumptions.value,
        });
        let gross = saved.zip(value_each).map(|(saved, each)| (saved * each).round() as i64);
        let tenths = (1..=1000).map(|tenth| f64::from(tenth) / 1000.0);
        let at_stake =
            |assumptions: &Assumptions| cycle.churners / cycle.accounts * assumptions.save_rate * assumptions.value;
        let point = |percent: i32| {
            let share = f64::from(percent) / 100.0;
            let net = |a: &Assumptions| {
                (cycle.accounts * (by_value.at(share) * at_stake(a) - share * a.contact_cost)).round() as i64
            };
            CurvePoint { share, churners: by_count.at(share), value: by_value.at(share), net: assumptions.map(net) }
        };
        Programme {
            lift: reached / cycle.share,
            top_decile_lift: by_count.at(TOP_DECILE) / TOP_DECILE,
            churners: churners as usize,
            saved: saved.map(|saved| saved as usize),
            value_each,
            gross,
            net: assumptions.zip(gross).map(|(assumptions, gross)| gross - cycle.cost(assumptions)),
            max_profit: assumptions.map(|assumptions| {
                let (contact_share, per_account) =
                    by_value.maximum_profit(at_stake(assumptions), assumptions.contact_cost);
                MaxProfit { contact_share, per_account, net: (per_account * cycle.accounts).round() as i64 }
            }),
            curve: (0..=100).map(point).collect(),
            frontier: by_value.frontier(),
            gains: [cycle.share]
                .into_iter()
                .chain(tenths)
                .map(|share| [share, by_count.at(share), by_value.at(share)])
                .collect(),
        }
    }
}

/// The rows that are up for renewal at one time: each show's latest edition or, with no calendar,
/// the latest cutoff where accounts come round again, and every row where they do not.
pub fn latest_cycle(dataset: &Dataset) -> Vec<u32> {
    let (cases, calendar) = (&dataset.cohort.cases, &dataset.exports.calendar);
    let repeats = cases.windows(2).any(|pair| pair[0].account == pair[1].account);
    let show = |row: usize| calendar.get(cases[row].edition).map(|edition| edition.show);
    let mut latest = std::collections::BTreeMap::new();
    for (row, &period) in dataset.cohort.period_of.iter().enumerate() {
        latest.entry(show(row)).and_modify(|last: &mut u32| *last = period.max(*last)).or_insert(period);
    }
    rows_where(cases.len(), |row| {
        (!repeats && show(row).is_none()) || latest[&show(row)] == dataset.cohort.period_of[row]
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Scalar;

    /// 2,400 accounts, of which the first 672 churn, with `found` of those in the top decile.
    fn ranking(found: u32) -> Ranking {
        let is_top = |row: u32| row < found || (672..672 + 240 - found).contains(&row);
        Ranking { rows: (0..2400).collect(), scores: (0..2400).map(|row| f64::from(u8::from(is_top(row)))).collect() }
    }

    #[test]
    fn prices_the_leak_of_a_typical_portfolio() {
        let settings = MoneySettings {
            value: Scalar("14500".into()),
            contact_cost: 1000.0,
            save_rate: 0.3,
            contact_share: 0.1,
            currency: None,
        };
        let churned: Vec<bool> = (0..2400).map(|row| row < 672).collect();
        let pricing = Pricing {
            churned: &churned,
            cycle: &(0..2400).collect::<Vec<_>>(),
            settings: Some(&settings),
            values: None,
        };
        let money = pricing.price(&ranking(208), &ranking(161));
        let figures = |p: &Programme| ((p.lift * 10.0).round() / 10.0, p.churners, p.saved.unwrap(), p.net.unwrap());
        assert_eq!(figures(&money.as_given), (3.1, 208, 62, 659_000));
        assert_eq!(figures(&money.honest), (2.4, 161, 48, 456_000));
        assert_eq!((money.churn_rate, money.gap), (0.28, Some(203_000)));
    }
}
