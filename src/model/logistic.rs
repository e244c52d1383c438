//! Ridge logistic regression, by Newton's method with conjugate gradients for each step.
//!
//! With smartcore's L-BFGS in its place, `uplift` takes over ten times as long.

use crate::cancel::checkpoint;
use crate::error::Result;
use crate::stats::{dot, sigmoid};

/// Without a penalty, a leak that separates the outcomes has no finite fit.
const RIDGE: f64 = 1.0;
/// A block is multiplied twice in each pass, and should still be in the cache the second time.
const BLOCK_ROWS: usize = 512;
const MOST_STEPS: usize = 100;
/// A step that promises less log-likelihood than this is the last. It moves no weight by a thirtieth of its error.
const SETTLED: f64 = 1e-3;
/// A step need only be solved for until this share of the squared gradient is left.
const RESIDUAL_SHARE: f64 = 1e-3;
/// A step is shortened if it ends on an upward slope of more than this share of the one that it began on.
const OVERSHOOT: f64 = 0.1;

/// Some rows, one column after another, and last a column of ones.
struct Block {
    rows: usize,
    cells: Vec<f32>,
}

impl Block {
    fn columns(&self) -> impl Iterator<Item = &[f32]> {
        self.cells.chunks(self.rows)
    }

    fn times(&self, weights: &[f64]) -> Vec<f32> {
        let mut sums = vec![0.0; self.rows];
        for (column, &weight) in self.columns().zip(weights) {
            sums.iter_mut().zip(column).for_each(|(sum, cell)| *sum += weight as f32 * cell);
        }
        sums
    }

    /// Adds each column's product with `by_row` to its sum.
    fn add_products(&self, by_row: &[f32], sums: &mut [f64]) {
        sums.iter_mut().zip(self.columns()).for_each(|(sum, column)| *sum += dot(column, by_row));
    }
}

fn inner(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn plus(a: &[f64], scale: f64, b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a + scale * b).collect()
}

/// The gradient of the penalty, from which the intercept is free.
fn penalised(weights: &[f64]) -> Vec<f64> {
    weights[..weights.len() - 1].iter().map(|weight| RIDGE * weight).chain([0.0]).collect()
}

/// The weight of each column of `matrix`, and then the intercept. Both outcomes must occur.
pub fn fit(matrix: &[f64], positive: &[bool]) -> Result<Vec<f64>> {
    let block = |start: usize| {
        let rows = BLOCK_ROWS.min(positive.len() - start);
        let mut cells = Vec::with_capacity((matrix.len() / positive.len() + 1) * rows);
        for column in matrix.chunks(positive.len()) {
            cells.extend(column[start..start + rows].iter().map(|&cell| cell as f32));
        }
        cells.resize(cells.len() + rows, 1.0);
        Block { rows, cells }
    };
    let blocks: Vec<Block> = (0..positive.len()).step_by(BLOCK_ROWS).map(block).collect();
    let mut weights = vec![0.0; matrix.len() / positive.len() + 1];
    let (mut log_odds, mut chances) = (vec![0.0; positive.len()], vec![0.5; positive.len()]);
    for _ in 0..MOST_STEPS {
        checkpoint()?;
        let (step, descent) = newton_step(&blocks, &weights, &chances, positive);
        if descent < SETTLED {
            return Ok(plus(&weights, 1.0, &step));
        }
        let moves: Vec<f64> = blocks.iter().flat_map(|block| block.times(&step)).map(f64::from).collect();
        let mut length = 1.0;
        (weights, log_odds) = loop {
            let (weights, log_odds) = (plus(&weights, length, &step), plus(&log_odds, length, &moves));
            chances = log_odds.iter().map(|&log_odds| sigmoid(log_odds)).collect();
            let errors = chances.iter().zip(positive).map(|(chance, &positive)| chance - f64::from(positive));
            let slope =
                errors.zip(&moves).map(|(error, by)| error * by).sum::<f64>() + inner(&penalised(&weights), &step);
            if slope > OVERSHOOT * descent && length > f64::EPSILON {
                length *= (descent / (descent + slope)).max(0.1);
            } else {
                break (weights, log_odds);
            }
        };
    }
    Ok(weights)
}

/// The step to the bottom of the loss's quadratic, and how steeply the loss falls along it.
fn newton_step(blocks: &[Block], weights: &[f64], chances: &[f64], positive: &[bool]) -> (Vec<f64>, f64) {
    let errors: Vec<f32> = chances.iter().zip(positive).map(|(chance, &y)| (chance - f64::from(y)) as f32).collect();
    let variances: Vec<f32> = chances.iter().map(|chance| (chance * (1.0 - chance)).max(1e-12) as f32).collect();
    let each_block = || blocks.iter().zip(variances.chunks(BLOCK_ROWS));
    let (mut gradient, mut diagonal) = (penalised(weights), penalised(&vec![1.0; weights.len()]));
    let mut weighted = Vec::new();
    for ((block, variances), errors) in each_block().zip(errors.chunks(BLOCK_ROWS)) {
        block.add_products(errors, &mut gradient);
        for (sum, column) in diagonal.iter_mut().zip(block.columns()) {
            weighted.clear();
            weighted.extend(column.iter().zip(variances).map(|(cell, variance)| cell * variance));
            *sum += dot(column, &weighted);
        }
    }
    let curvature = |direction: &[f64]| {
        let mut sums = penalised(direction);
        for (block, variances) in each_block() {
            let mut moves = block.times(direction);
            moves.iter_mut().zip(variances).for_each(|(by, variance)| *by *= variance);
            block.add_products(&moves, &mut sums);
        }
        sums
    };
    let scaled = |residual: &[f64]| residual.iter().zip(&diagonal).map(|(r, d)| r / d).collect::<Vec<_>>();

    let mut step = vec![0.0; weights.len()];
    let mut residual = plus(&step, -1.0, &gradient);
    let mut direction = scaled(&residual);
    let mut left = inner(&residual, &direction);
    let enough = RESIDUAL_SHARE * left;
    for _ in 0..2 * weights.len() {
        if left <= enough {
            break;
        }
        let bent = curvature(&direction);
        let length = left / inner(&direction, &bent);
        (step, residual) = (plus(&step, length, &direction), plus(&residual, -length, &bent));
        let (before, steepest) = (left, scaled(&residual));
        left = inner(&residual, &steepest);
        direction = plus(&steepest, left / before, &direction);
    }
    let descent = -inner(&gradient, &step);
    (step, descent)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::reference;

    #[test]
    fn matches_scikit_learn_on_plain_copied_and_separating_columns() {
        let reference = reference();
        let numbers = |value: &serde_json::Value| serde_json::from_value::<Vec<f64>>(value.clone()).unwrap();
        let [label, first, second] = ["label", "first", "second"].map(|key| numbers(&reference["auc"][key]));
        let positive: Vec<bool> = label.iter().map(|&label| label == 1.0).collect();
        let loud: Vec<f64> = label.iter().map(|label| 50.0 * label).collect();
        for (name, third) in [("plain", &[][..]), ("copied", &first), ("separating", &loud)] {
            let weights = fit(&[&first, &second, third].concat(), &positive).unwrap();
            let expected = numbers(&reference["logistic"][name]);
            assert_eq!(weights.len(), expected.len());
            // Separated outcomes leave the loss nearly flat.
            let allowed = if name == "separating" { 0.3 } else { 1e-3 };
            assert!(weights.iter().zip(&expected).all(|(a, b)| (a - b).abs() < allowed), "{weights:?}, {expected:?}");
        }
    }

    #[test]
    fn the_gradient_vanishes_with_one_churner_among_many_rows() {
        let positive: Vec<bool> = (0..20_000).map(|row| row == 77).collect();
        let column: Vec<f64> = (0..20_000).map(|row| f64::from(row % 100) / 10.0).collect();
        let weights = fit(&column, &positive).unwrap();
        let errors: Vec<f64> =
            column.iter().zip(&positive).map(|(x, &y)| sigmoid(weights[0] * x + weights[1]) - f64::from(y)).collect();
        assert!(errors.iter().sum::<f64>().abs() < 0.01);
        assert!((inner(&errors, &column) + RIDGE * weights[0]).abs() < 0.05);
    }
}
