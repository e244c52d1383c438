//! Some rows of the cohort, read in the order of the exports' records.

use super::cases::Cohort;
use crate::values::{Values, Zone};

/// A sample's own order is random, and every row read in that order would miss the cache.
pub struct Sampled {
    pub cohort: Cohort,
    /// Where each row of the sample stands in `cohort`.
    places: Vec<u32>,
}

impl Sampled {
    pub fn new(whole: &Cohort, rows: &[u32]) -> Self {
        let mut order: Vec<(u32, u32)> = rows.iter().copied().zip(0..).collect();
        order.sort_unstable();
        let mut places = vec![0; rows.len()];
        order.iter().zip(0..).for_each(|(entry, place)| places[entry.1 as usize] = place);
        Self { cohort: whole.pick(&order.iter().map(|entry| entry.0).collect::<Vec<_>>()), places }
    }

    /// `values`, which are for the rows of [`Self::cohort`], in the sample's order and as a model should see them.
    pub fn for_model(&self, values: Values, zone: &Zone) -> Values {
        self.cohort.relative(values, zone).pick(&self.places)
    }
}
