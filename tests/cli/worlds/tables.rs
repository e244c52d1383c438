//! Training tables: honest ones, and ones with a leak planted.

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;

use super::damage::Record;
use super::exports::keys_and_label;
use super::features::Feature::{self, DaysSinceOrder, Health, Orders90d, Plan, Region, Seats, Spend365d};
use super::features::{AT_CUTOFF, Reading};
use super::world::{PLANS, REGIONS, World, normal};
use crate::support::table;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Recipe {
    Honest,
    /// What a pipeline that trusts the damaged exports would compute.
    Naive,
    ReadLate,
    TodaysValues,
    TransformedLate,
    LateRatio,
    LateDifference,
    NoisyLabel,
    TargetEncoding,
    LeakyPair,
}

pub struct Training {
    pub csv: String,
    /// The config's `[features]` section.
    pub declarations: String,
}

type Column = (&'static str, Vec<String>);

impl Recipe {
    pub fn draw(rng: &mut ChaCha8Rng, damaged: bool) -> Self {
        let planted = [
            Self::ReadLate,
            Self::TodaysValues,
            Self::TransformedLate,
            Self::LateRatio,
            Self::LateDifference,
            Self::NoisyLabel,
            Self::TargetEncoding,
            Self::LeakyPair,
        ];
        match rng.random_range(0..10) {
            0..4 if damaged => Self::Naive,
            5 if damaged => Self::Honest,
            0..5 => Self::Honest,
            _ => *planted.choose(rng).unwrap(),
        }
    }

    pub fn training(self, rng: &mut ChaCha8Rng, world: &World, records: &[Record], declared: bool) -> Training {
        let late = Reading::After(rng.random_range(10..=90));
        let naive = if rng.random() { Reading::LastChange(records) } else { Reading::Undo(records) };
        let victim = *[Health, Orders90d].choose(rng).unwrap();
        let all_are_victims = rng.random_bool(0.4);
        let reading = |feature| match self {
            Self::Naive => naive,
            Self::ReadLate if all_are_victims || feature == victim => late,
            Self::TodaysValues if all_are_victims || feature == victim => Reading::Today,
            _ => AT_CUTOFF,
        };

        let mut features = vec![Health, Seats, Orders90d, Spend365d];
        features.extend([Plan, Region, DaysSinceOrder].into_iter().filter(|_| rng.random_bool(0.7)));
        let mut columns: Vec<Column> = vec![];
        let mut declarations = String::from("[features]\n");
        for feature in features {
            columns.push((feature.name(), present(rng, feature, feature.read(world, reading(feature)))));
            declarations += &format!("{} = {{ {} }}\n", feature.name(), feature.declaration());
        }
        if rng.random() {
            let [spend, seats] = [Spend365d, Seats].map(|feature| feature.read(world, reading(feature)));
            columns.push(("spend_per_seat", cells(combine(&spend, &seats, |spend, seats| spend / seats))));
            declarations += "spend_per_seat = { ratio = ['spend_365d', 'seats'] }\n";
        }
        // Bland names, so that only the values can give a leak away.
        columns
            .extend(["x1", "x2"].into_iter().zip(self.extra_columns(rng, world, victim, late).into_iter().map(cells)));

        let header = columns.iter().fold("AccountId,Cutoff,Churned".to_string(), |text, (name, _)| text + "," + name);
        let line = |row| columns.iter().fold(keys_and_label(world, row), |text, (_, cells)| text + "," + &cells[row]);
        let declarations = if declared { declarations } else { String::new() };
        Training { csv: table(&header, world.rows.len(), line), declarations }
    }

    fn extra_columns(self, rng: &mut ChaCha8Rng, world: &World, victim: Feature, late: Reading) -> Vec<Vec<f64>> {
        let (known, later) = (victim.read(world, AT_CUTOFF), victim.read(world, late));
        match self {
            Self::Honest | Self::Naive | Self::ReadLate | Self::TodaysValues => vec![],
            Self::TransformedLate => vec![z_scores(&logs(&later))],
            Self::LateRatio => {
                let divisor = if rng.random() { known } else { Seats.read(world, late) };
                vec![combine(&later, &divisor, |later, divisor| later / (divisor + 1.0))]
            }
            Self::LateDifference => vec![combine(&later, &known, |later, known| later - known)],
            Self::NoisyLabel => vec![noisy_label(rng, world)],
            Self::TargetEncoding => vec![churn_by_city(world, rng.random())],
            Self::LeakyPair => {
                let mask: Vec<_> = world.rows.iter().map(|_| 8.0 * normal(rng)).collect();
                vec![combine(&mask, &noisy_label(rng, world), |mask, label| mask + label), mask]
            }
        }
    }
}

/// A feature's cells, plain or transformed in a way that adds no knowledge.
fn present(rng: &mut ChaCha8Rng, feature: Feature, values: Vec<f64>) -> Vec<String> {
    let words = |levels: &[&str]| values.iter().map(|&code| levels[code as usize].to_string()).collect();
    match (feature, rng.random_range(0..4)) {
        (Plan, 0..2) => words(&PLANS),
        (Region, 0..2) => words(&REGIONS),
        (_, 0) => cells(logs(&values)),
        (_, 1) => cells(z_scores(&values)),
        _ => cells(values),
    }
}

fn cells(values: Vec<f64>) -> Vec<String> {
    let cell = |value: f64| if value.is_nan() { String::new() } else { ((value * 1e6).round() / 1e6).to_string() };
    values.into_iter().map(cell).collect()
}

fn combine(left: &[f64], right: &[f64], operation: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    left.iter().zip(right).map(|(&left, &right)| operation(left, right)).collect()
}

fn logs(values: &[f64]) -> Vec<f64> {
    values.iter().map(|value| value.ln_1p()).collect()
}

fn z_scores(values: &[f64]) -> Vec<f64> {
    let filled: Vec<_> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    let mean = filled.iter().sum::<f64>() / filled.len() as f64;
    let spread = (filled.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / filled.len() as f64).sqrt();
    values.iter().map(|value| (value - mean) / spread).collect()
}

fn noisy_label(rng: &mut ChaCha8Rng, world: &World) -> Vec<f64> {
    let noise = *[0.0, 0.3, 0.5, 0.8, 1.2].choose(rng).unwrap();
    world.rows.iter().map(|row| f64::from(row.churned) + noise * normal(rng)).collect()
}

/// Cities have no bearing on churn, so whatever this predicts comes from the labels.
fn churn_by_city(world: &World, leave_one_out: bool) -> Vec<f64> {
    let mut totals = vec![(0.0, 0.0); world.accounts.len()];
    for row in &world.rows {
        let (churners, rows) = &mut totals[world.accounts[row.account].city];
        *churners += f64::from(row.churned);
        *rows += 1.0;
    }
    let own = f64::from(leave_one_out);
    let rates = world.rows.iter().map(|row| {
        let (churners, rows) = totals[world.accounts[row.account].city];
        (churners - own * f64::from(row.churned)) / (rows - own)
    });
    rates.collect()
}
