//! Tail probabilities and bounds. Counts may be fractions, after allowing for repeated accounts.

use statrs::function::beta::beta_reg;
use statrs::function::erf::erfc;

/// Past this the exact binomial tail converges slowly, and the normal one is as good.
const NORMAL_FROM_VARIANCE: f64 = 2000.0;

/// P(Z > z) for a standard normal.
pub fn normal_above(z: f64) -> f64 {
    erfc(z / std::f64::consts::SQRT_2) / 2.0
}

/// The chance of at least `hits` in `trials`, each with probability `chance`.
pub fn binomial_at_least(hits: f64, trials: f64, chance: f64) -> f64 {
    let variance = trials * chance * (1.0 - chance);
    if hits <= 0.0 || chance >= 1.0 {
        1.0
    } else if chance <= 0.0 {
        0.0
    } else if variance > NORMAL_FROM_VARIANCE {
        normal_above((hits - 0.5 - trials * chance) / variance.sqrt())
    } else {
        beta_reg(hits.min(trials), (trials - hits).max(0.0) + 1.0, chance)
    }
}

/// The Clopper-Pearson lower bound on a rate, wrong with probability at most `alpha`.
pub fn rate_at_least(hits: f64, trials: f64, alpha: f64) -> f64 {
    if hits <= 0.0 { 0.0 } else { statrs::function::beta::inv_beta_reg(hits, (trials - hits).max(0.0) + 1.0, alpha) }
}

/// The chance that the sum of so many squared normals exceeds `sum`.
pub fn chi_squared_above(sum: f64, terms: usize) -> f64 {
    statrs::function::gamma::checked_gamma_ur(terms as f64 / 2.0, sum / 2.0).unwrap_or(1.0)
}

/// The chance that any statistical verdict of a run is a false alarm.
pub const FAMILY_ERROR: f64 = 0.001;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_values() {
        assert!((binomial_at_least(9.0, 10.0, 0.5) - 11.0 / 1024.0).abs() < 1e-12);
        assert!((rate_at_least(46.0, 46.0, 1e-5) - 1e-5f64.powf(1.0 / 46.0)).abs() < 1e-6);
        assert!((chi_squared_above(7.814_727_903, 3) - 0.05).abs() < 1e-9);
        assert!((rate_at_least(900_000.0, 1e6, 1e-8) - 0.898_308).abs() < 1e-4);
        assert!((normal_above(1.959_963_984_540_054) - 0.025).abs() < 1e-9);
    }
}
