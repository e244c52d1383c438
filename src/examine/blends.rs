//! Rows that were made by blending two others, as SMOTE makes them.

use rayon::prelude::*;

use super::sides::Side;
use crate::stats::{rate, variance};
use crate::values::{Kind, Values, rows_where, spread};

/// This many test rows of each outcome are looked at, each with this many neighbours.
const ROWS_TRIED: usize = 150;
const NEIGHBOURS: usize = 12;
const MOST_COLUMNS: usize = 16;
/// Three points meet on a line by chance unless they differ in this many measurements.
const LEAST_DIMENSIONS: usize = 3;
/// The squared sine of an angle that counts as straight. It allows for 32-bit floats.
const STRAIGHT: f64 = 1e-7;
/// Blends are this share of one outcome's test rows, and this many times commoner than in the other's, whose rows
/// show how often real ones line up.
const LEAST_SHARE: f64 = 0.1;
const LEAST_EXCESS: f64 = 10.0;

/// The share of one outcome's test rows that lie on a line with two of its other rows, one of them a training row.
/// `columns` and `sides` are for the study's rows.
pub fn blended_share(columns: &[&Values], sides: &[Side], churned: &[bool]) -> Option<f64> {
    let scaled = |values: &&Values| {
        let numbers: Vec<f64> = values.cells.iter().map(|cell| cell.value()).collect::<Option<_>>()?;
        let width = variance(&numbers).sqrt();
        (matches!(values.kind, Kind::Number) && numbers.iter().any(|number| number.fract() != 0.0) && width > 0.0)
            .then(|| numbers.iter().map(|number| number / width).collect::<Vec<_>>())
    };
    let columns: Vec<Vec<f64>> = columns.iter().filter_map(scaled).take(MOST_COLUMNS).collect();
    if columns.len() < LEAST_DIMENSIONS {
        return None;
    }
    let [renewers, churners] = [false, true].map(|outcome| {
        let peers = rows_where(sides.len(), |row| churned[row] == outcome);
        let tried =
            spread(&rows_where(sides.len(), |row| churned[row] == outcome && sides[row] == Side::Test), ROWS_TRIED);
        rate(tried.par_iter().map(|&row| is_blend(&columns, row as usize, &peers, sides)).collect::<Vec<_>>())
    });
    let (least, most) = (renewers.min(churners), renewers.max(churners));
    (most >= LEAST_SHARE && most >= LEAST_EXCESS * least).then_some(most)
}

fn is_blend(columns: &[Vec<f64>], row: usize, peers: &[u32], sides: &[Side]) -> bool {
    let step = |other: u32| columns.iter().map(move |column| column[other as usize] - column[row]);
    let dot = |a: u32, b: u32| step(a).zip(step(b)).map(|(a, b)| a * b).sum::<f64>();
    let mut near: Vec<(f64, u32)> =
        peers.iter().map(|&other| (dot(other, other), other)).filter(|near| near.0 > 0.0).collect();
    if near.len() > NEIGHBOURS {
        near.select_nth_unstable_by(NEIGHBOURS, |a, b| a.0.total_cmp(&b.0));
        near.truncate(NEIGHBOURS);
    }
    near.retain(|near| step(near.1).filter(|&step| step != 0.0).count() >= LEAST_DIMENSIONS);
    let lines_up = |a: &(f64, u32), b: &(f64, u32)| {
        !step(a.1).eq(step(b.1)) && 1.0 - dot(a.1, b.1).powi(2) / (a.0 * b.0) < STRAIGHT
    };
    near.iter().any(|a| sides[a.1 as usize] == Side::Train && near.iter().any(|b| lines_up(a, b)))
}
