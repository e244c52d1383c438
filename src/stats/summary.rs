//! Means, rates and correlations.

use crate::values::text;

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

/// The sample variance.
pub fn variance(values: &[f64]) -> f64 {
    let mean = mean(values);
    values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (values.len().max(2) - 1) as f64
}

/// The share of `flags` that are set.
pub fn rate(flags: impl IntoIterator<Item = bool>) -> f64 {
    let (set, all) = flags.into_iter().fold((0, 0), |(set, all), flag| (set + usize::from(flag), all + 1));
    text::share(set, all)
}

/// The height at `x` of the line through two or more `points`, which are sorted by x.
pub fn interpolate(points: &[(f64, f64)], x: f64) -> f64 {
    let next = points.partition_point(|point| point.0 < x).clamp(1, points.len() - 1);
    let (from, to) = (points[next - 1], points[next]);
    from.1 + (to.1 - from.1) * (x - from.0) / (to.0 - from.0)
}

pub fn sigmoid(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

pub fn dot(a: &[f32], b: &[f32]) -> f64 {
    // Running sums that the compiler keeps in vector registers.
    const LANES: usize = 16;
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = [0f32; LANES];
    for (a, b) in a.iter().zip(b) {
        (0..LANES).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    f64::from(sums.iter().sum::<f32>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f32>())
}

/// Values centred and scaled so that the dot product of two is their correlation.
pub struct Standardised(Vec<f32>);
impl Standardised {
    pub fn new(values: &[f64]) -> Self {
        let mean = mean(values);
        let length = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>().sqrt();
        Self(values.iter().map(|value| if length > 1e-9 { ((value - mean) / length) as f32 } else { 0.0 }).collect())
    }

    pub fn correlation(&self, other: &Self) -> f64 {
        dot(&self.0, &other.0)
    }
}

/// Groups near-copies: for each item, the first that it correlates with by at least `threshold`.
pub fn near_copies(items: &[&Standardised], threshold: f64) -> Vec<usize> {
    let mut leaders: Vec<usize> = Vec::new();
    let mut leader_of = |index: usize| {
        let known = leaders.iter().copied().find(|&leader| items[leader].correlation(items[index]).abs() >= threshold);
        known.unwrap_or_else(|| {
            leaders.push(index);
            index
        })
    };
    (0..items.len()).map(&mut leader_of).collect()
}
