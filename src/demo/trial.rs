//! A randomised trial of a retention offer that helps customers of middling risk most, and backfires on some.

use std::io::Write;
use std::path::Path;

use rand::RngExt;
use rand_distr::{Distribution, StandardNormal};

use crate::error::Result;
use crate::source::output;
use crate::stats::{seeded, sigmoid};

const FILES: [&str; 2] = ["trial.csv", "customers.csv"];

/// Writes the trial, and as many new customers with their true risk and effect.
pub fn write(folder: &Path, customers: usize, seed: u64, force: bool) -> Result<()> {
    super::prepare(folder, FILES.into_iter(), force)?;
    let mut random = seeded(seed);
    for (file, columns) in FILES.into_iter().zip(["offered,churned", "true_risk,true_effect"]) {
        output::write(&folder.join(file), |sink: &mut (dyn Write + Send)| {
            writeln!(sink, "x1,x2,x3,x4,x5,{columns}")?;
            for _ in 0..customers {
                let x: [f64; 5] = std::array::from_fn(|_| StandardNormal.sample(&mut random));
                let log_odds = -1.0 + 1.5 * x[0] + x[1];
                let change = -1.6 * (-x[0] * x[0]).exp() + if x[2] > 1.0 { 0.8 } else { 0.0 };
                let chances = [log_odds, log_odds + change].map(sigmoid);
                x.iter().try_for_each(|value| write!(sink, "{value:.4},"))?;
                if file == FILES[0] {
                    let offered = usize::from(random.random_bool(0.5));
                    writeln!(sink, "{offered},{}", u8::from(random.random_bool(chances[offered])))?;
                } else {
                    writeln!(sink, "{:.5},{:.5}", chances[0], chances[0] - chances[1])?;
                }
            }
            Ok(())
        })?;
    }
    Ok(())
}
