//! Whether a group of rows churns more or less than comparable rows do.
//!
//! A Mantel-Haenszel comparison within strata, with a binomial tail in place of the normal one so
//! that small groups are judged fairly, and a design effect for several rows per account.

use super::bins::{BLANK, UNKNOWN};
use super::tails::binomial_at_least;
use crate::values::text;

/// The outcomes of all rows. `accounts` is sorted.
#[derive(Clone, Copy)]
pub struct Population<'a> {
    pub churned: &'a [bool],
    pub accounts: &'a [u32],
    pub period_of: &'a [u32],
    pub periods: usize,
}

/// What sets a group apart from the other rows of its strata.
#[derive(Debug, Clone, Copy, Default)]
pub struct Contrast {
    /// Churners above expectation, and the variance of that.
    excess: f64,
    variance: f64,
    /// The rows on the smaller side of each comparison, and how many of them should churn.
    weight: f64,
    expected: f64,
    /// How far the group is the smaller side rather than the larger.
    minority: f64,
}

impl Contrast {
    fn add(&mut self, other: Self) {
        self.excess += other.excess;
        self.variance += other.variance;
        self.weight += other.weight;
        self.expected += other.expected;
        self.minority += other.minority;
    }

    /// `group` and `stratum` are counts of renewers and churners.
    fn within(group: [u32; 2], stratum: [u32; 2]) -> Self {
        let (rows, all) = (f64::from(group[0] + group[1]), f64::from(stratum[0] + stratum[1]));
        if rows == 0.0 || rows == all {
            return Self::default();
        }
        let rate = f64::from(stratum[1]) / all;
        let weight = rows * (all - rows) / (all - 1.0);
        let variance = weight * rate * (1.0 - rate);
        let weight = if variance > 0.0 { weight } else { 0.0 };
        let excess = f64::from(group[1]) - rows * rate;
        Self { excess, variance, weight, expected: weight * rate, minority: weight * (1.0 - 2.0 * rows / all) }
    }

    /// The log of the odds ratio, by Peto's one-step estimate (Yusuf et al., 1985).
    pub fn log_odds_ratio(&self) -> f64 {
        if self.variance > 0.0 { self.excess / self.variance } else { 0.0 }
    }

    /// The two-sided p-value, from the binomial that has the same rate and variance.
    pub fn p_value(&self, design_effect: f64) -> f64 {
        if self.variance <= 0.0 {
            return 1.0;
        }
        let excess = if self.minority >= 0.0 { self.excess } else { -self.excess };
        let rate = self.expected / self.weight;
        let chance = if excess >= 0.0 { rate } else { 1.0 - rate };
        let trials = self.variance / (rate * (1.0 - rate)) / design_effect;
        (2.0 * binomial_at_least(trials * chance + excess.abs() / design_effect, trials, chance)).min(1.0)
    }
}

/// One group's rows, compared with the rest.
#[derive(Debug, Clone)]
pub struct Group {
    pub id: u8,
    pub rows: usize,
    pub churners: usize,
    /// How many times fewer independent rows it has than rows. At least 1.
    pub design_effect: f64,
    pub overall: Contrast,
    pub by_period: Vec<Contrast>,
    /// Its renewers and churners in each period.
    pub counts: Vec<[u32; 2]>,
}

impl Group {
    pub fn rate(&self) -> f64 {
        text::share(self.churners, self.rows)
    }

    pub fn p_value(&self) -> f64 {
        self.overall.p_value(self.design_effect)
    }
}

/// Where a group or stratum stands in a table. Blank and unknown come first, so that few ids need few places.
fn place(id: u8) -> u8 {
    id.wrapping_sub(BLANK)
}

fn places_for(ids: &[u8]) -> usize {
    usize::from(ids.iter().fold(place(UNKNOWN), |last, &id| last.max(place(id)))) + 1
}

/// Whether any account has several rows. Whole blocks are tested at once, which the compiler vectorises.
pub fn has_repeats(accounts: &[u32]) -> bool {
    let blocks = accounts.chunks(1024).zip(accounts.get(1..).unwrap_or_default().chunks(1024));
    blocks.into_iter().any(|(ours, next)| ours.iter().zip(next).fold(false, |any, (a, b)| any | (a == b)))
}

/// Compares each group with the other rows of the same period and, if given, the same stratum.
/// Rows in the [`UNKNOWN`] group take no part.
pub fn compare(population: Population, groups: &[u8], strata: Option<&[u8]>) -> Vec<Group> {
    let periods = &population.period_of[..groups.len()];
    match strata {
        Some(strata) => {
            let (depth, strata) = (places_for(strata), &strata[..groups.len()]);
            compare_within(population, groups, depth, |row| {
                periods[row] as usize * depth + usize::from(place(strata[row]))
            })
        }
        None if population.periods == 1 => compare_within(population, groups, 1, |_| 0),
        None => compare_within(population, groups, 1, |row| periods[row] as usize),
    }
}

/// Each period has `depth` strata.
fn compare_within(
    population: Population,
    groups: &[u8],
    depth: usize,
    stratum_of: impl Fn(usize) -> usize,
) -> Vec<Group> {
    let (rows, width) = (groups.len(), places_for(groups));
    let (churned, accounts) = (&population.churned[..rows], &population.accounts[..rows]);
    let place_of = |row: usize| (stratum_of(row), usize::from(place(groups[row])));
    let mut counts = vec![[0u32; 2]; population.periods * depth * width];
    for (row, &churned) in churned.iter().enumerate() {
        let (stratum, position) = place_of(row);
        counts[stratum * width + position][usize::from(churned)] += 1;
    }
    counts.chunks_mut(width).for_each(|stratum| stratum[usize::from(place(UNKNOWN))] = [0; 2]);
    let sum = |cells: &[[u32; 2]]| cells.iter().fold([0, 0], |sum, cell| [sum[0] + cell[0], sum[1] + cell[1]]);
    let totals: Vec<[u32; 2]> = counts.chunks(width).map(sum).collect();

    // The design effect is the variance of residuals summed by account, over that of single rows. The two differ by the
    // products of an account's residuals within a group.
    let residuals = |total: &[u32; 2]| {
        let rate = f64::from(total[1]) / f64::from((total[0] + total[1]).max(1));
        [-rate, 1.0 - rate]
    };
    let residuals: Vec<[f64; 2]> = totals.iter().map(residuals).collect();
    let mut products = vec![0.0; width];
    if has_repeats(accounts) {
        let mut open = vec![(u32::MAX, 0.0); width];
        for (row, (&account, &churned)) in accounts.iter().zip(churned).enumerate() {
            let (stratum, position) = place_of(row);
            let residual = residuals[stratum][usize::from(churned)];
            // Whether the account is the same cannot be predicted, so it must not be a branch.
            let so_far = f64::from_bits(f64::to_bits(open[position].1) * u64::from(open[position].0 == account));
            open[position] = (account, so_far + residual);
            products[position] += residual * so_far;
        }
    }

    let group = |id: u8| {
        let position = usize::from(place(id));
        let squares = |(stratum, residuals): (usize, &[f64; 2])| {
            let cell = counts[stratum * width + position];
            f64::from(cell[0]) * residuals[0].powi(2) + f64::from(cell[1]) * residuals[1].powi(2)
        };
        let by_row: f64 = residuals.iter().enumerate().map(squares).sum();
        let design_effect = if by_row > 0.0 { (1.0 + 2.0 * products[position] / by_row).max(1.0) } else { 1.0 };
        let by_period = vec![Contrast::default(); population.periods];
        let mut group = Group {
            id,
            rows: 0,
            churners: 0,
            design_effect,
            overall: Contrast::default(),
            by_period,
            counts: vec![[0; 2]; population.periods],
        };
        for (stratum, &total) in totals.iter().enumerate() {
            let cell = counts[stratum * width + position];
            let contrast = Contrast::within(cell, total);
            group.rows += (cell[0] + cell[1]) as usize;
            group.churners += cell[1] as usize;
            group.counts[stratum / depth] = sum(&[group.counts[stratum / depth], cell]);
            group.overall.add(contrast);
            group.by_period[stratum / depth].add(contrast);
        }
        group
    };
    let occurs = |&id: &u8| {
        counts.chunks(width).map_while(|stratum| stratum.get(usize::from(place(id)))).any(|&cell| cell != [0; 2])
    };
    (0..=BLANK).filter(occurs).map(group).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn p_value(rows: &[(u32, u8, u8, bool)]) -> f64 {
        let accounts: Vec<u32> = rows.iter().map(|row| row.0).collect();
        let groups: Vec<u8> = rows.iter().map(|row| row.1).collect();
        let strata: Vec<u8> = rows.iter().map(|row| row.2).collect();
        let churned: Vec<bool> = rows.iter().map(|row| row.3).collect();
        let population =
            Population { churned: &churned, accounts: &accounts, period_of: &vec![0; rows.len()], periods: 1 };
        compare(population, &groups, Some(&strata))[1].p_value()
    }

    #[test]
    fn a_small_pure_group_gets_the_binomial_tail() {
        let rows: Vec<_> = (0..10_000).map(|i| (i, u8::from(i < 40 && i % 4 == 0), 0, i % 4 == 0)).collect();
        assert!((p_value(&rows) / (2.0 * 0.25f64.powi(10)) - 1.0).abs() < 0.05);
    }

    #[test]
    fn ten_rows_of_one_account_count_as_one() {
        let rows: Vec<_> = (0..10_000).map(|i| (i / 10, u8::from(i < 10), 0, i / 10 % 4 == 0)).collect();
        assert!((p_value(&rows) - 0.5).abs() < 0.01);
    }

    #[test]
    fn a_difference_that_the_strata_explain_is_no_evidence() {
        let row = |i: u32| {
            let risky = i.is_multiple_of(2);
            (i, u8::from((i / 2 % 10 < 8) == risky), u8::from(risky), (i / 20 % 10 < 8) == risky)
        };
        assert!(p_value(&(0..2000).map(row).collect::<Vec<_>>()) > 0.9);
    }
}
