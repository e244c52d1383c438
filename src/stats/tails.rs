//! Tail probabilities and bounds. Counts may be fractions, after allowing for repeated accounts.

use statrs::function::beta::beta_reg;
use statrs::function::erf::erfc;

/// P(Z > z) for a standard normal.
pub fn normal_above(z: f64) -> f64 {
    erfc(z / std::f64::consts::SQRT_2) / 2.0
}

/// The chance of at least `hits` in `trials`, each with probability `chance`.
pub fn binomial_at_least(hits: f64, trials: f64, chance: f64) -> f64 {
    let variance = trials * chance * (1.0 - chance);
    match () {
        () if hits <= 0.0 || chance >= 1.0 => 1.0,
        () if chance <= 0.0 => 0.0,
        // The exact form converges slowly here, and the normal one is as good.
        () if variance > 2000.0 => normal_above((hits - 0.5 - trials * chance) / variance.sqrt()),
        () => beta_reg(hits.min(trials), (trials - hits).max(0.0) + 1.0, chance),
    }
}

/// The Clopper-Pearson lower bound on a rate, wrong with probability at most `alpha`.
pub fn rate_at_least(hits: f64, trials: f64, alpha: f64) -> f64 {
    let (mut low, mut high) = (0.0, if trials > 0.0 { hits / trials } else { 0.0 });
    for _ in 0..30 {
        let middle = (low + high) / 2.0;
        *(if binomial_at_least(hits, trials, middle) < alpha { &mut low } else { &mut high }) = middle;
    }
    low
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_values() {
        assert!((binomial_at_least(9.0, 10.0, 0.5) - 11.0 / 1024.0).abs() < 1e-12);
        assert!((rate_at_least(46.0, 46.0, 1e-5) - 1e-5f64.powf(1.0 / 46.0)).abs() < 1e-6);
        assert!((normal_above(1.959_963_984_540_054) - 0.025).abs() < 1e-9);
    }
}
