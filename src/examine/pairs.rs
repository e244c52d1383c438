//! Pairs of columns that say more about the outcome together than alone.
//!
//! Pairs are screened on a small sample with both outcomes in it, and the best are tested on other accounts.

use rayon::prelude::*;

use super::context::Context;
use super::contrast::{Combination, Operand};
use super::subject::Subject;
use crate::error::Result;
use crate::model::Study;
use crate::stats::auc::Auc;
use crate::stats::bins::Bins;
use crate::stats::tails::normal_above;
use crate::stats::{Estimate, Standardised, mean, scramble};
use crate::values::{Cell, Kind, Values, map_all, pick, sort_u32, spread};

/// Rows of each outcome to screen on: enough to see an AUC of 0.7, and few enough to sort for every pair.
const SCREENING_ROWS: usize = 128;
/// Rows of each outcome to test on, which fixes an AUC to about 0.01.
const TEST_ROWS: usize = 2000;
/// With fewer rows of an outcome on either side, nothing can be told.
const LEAST_ROWS: usize = 6;
/// A combination is cut into this many groups, so that one that is telling only near zero shows too.
const GROUPS: usize = 8;
/// Every pair of this many columns is screened. In a wider table, those are the strongest ...
const ALL_PAIRS_OF: usize = 120;
/// ... and each column also meets this many that follow it, as related columns are written together ...
const NEIGHBOURS: usize = 4;
/// ... and the most correlated of this many that follow it, as a pair that hides a signal must nearly cancel.
const PARTNERS_TRIED: usize = 1000;
/// A pair is worth a test if it explains this much more of the sample's variance than either column does.
const LEAST_SCREENED_GAIN: f64 = 0.05;
/// The pairs tested, in all and for one column, so that one family of columns cannot take every place.
const MOST_TESTED: usize = 32;
const MOST_PER_COLUMN: usize = 4;
/// A pair is clearly better than its columns if it adds this much AUC, with this error.
const LEAST_GAIN: f64 = 0.05;
const GAIN_ERROR: f64 = 0.001;

/// Two columns that are clearly better together than alone.
pub struct Pair {
    /// Positions among the subjects that were searched.
    pub columns: [usize; 2],
    pub combination: Combination,
    /// The combination, for each row of the study.
    pub values: Values,
    /// On accounts that had no part in choosing it, where both columns are filled.
    pub auc: Estimate,
    /// The AUC of the better column.
    pub alone: f64,
}

/// The best pairs of `subjects`, strongest first. One column at least of each is open to doubt.
pub fn telling_pairs(subjects: &[&Subject], context: &Context) -> Result<Vec<Pair>> {
    let is_open: Vec<bool> = subjects.iter().map(|subject| subject.is_open_to_doubt()).collect();
    let Some(sample) = Sample::draw(context.study).filter(|_| is_open.contains(&true)) else { return Ok(Vec::new()) };
    let operands: Vec<Operand> =
        subjects.par_iter().map(|subject| Operand::new(&subject.given, &sample.screening)).collect();
    let alone: Vec<f64> = operands.iter().map(|operand| sample.explained(operand.sample.iter().copied())).collect();
    let screen = |&[a, b]: &[usize; 2]| {
        let (how, explained) = sample.best_combination(&operands[a], &operands[b])?;
        Some((explained - alone[a].max(alone[b]), [a, b], how)).filter(|found| found.0 >= LEAST_SCREENED_GAIN)
    };
    let mut pairs = pairs_to_screen(subjects, &operands);
    pairs.retain(|&[a, b]| is_open[a] || is_open[b]);
    let mut screened: Vec<_> = map_all(&pairs, screen)?.into_iter().flatten().collect();
    screened.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut uses = vec![0; subjects.len()];
    screened.retain(|(_, columns, _)| {
        let has_room = columns.iter().all(|&column| uses[column] < MOST_PER_COLUMN);
        columns.iter().for_each(|&column| uses[column] += usize::from(has_room));
        has_room
    });
    screened.truncate(MOST_TESTED);
    let tested = map_all(&screened, |&(_, columns, how)| sample.test(columns, how, subjects, &operands, context))?;
    let mut found: Vec<Pair> = tested.into_iter().flatten().collect();
    found.sort_by(|a, b| b.auc.value.total_cmp(&a.auc.value));
    Ok(found)
}

fn pairs_to_screen(subjects: &[&Subject], operands: &[Operand]) -> Vec<[usize; 2]> {
    let count = subjects.len();
    let mut strongest: Vec<usize> = (0..count).collect();
    strongest.sort_by(|&a, &b| subjects[b].profile.auc.total_cmp(&subjects[a].profile.auc));
    strongest.truncate(ALL_PAIRS_OF);
    let mut pairs: Vec<[usize; 2]> =
        strongest.iter().flat_map(|&a| strongest.iter().filter(move |&&b| a < b).map(move |&b| [a, b])).collect();
    if count > ALL_PAIRS_OF {
        let standardise = |operand: &Operand| {
            let usual = mean(&operand.sample.iter().copied().filter(|value| !value.is_nan()).collect::<Vec<_>>());
            Standardised::new(&operand.sample.iter().map(|&v| if v.is_nan() { usual } else { v }).collect::<Vec<_>>())
        };
        let scaled: Vec<Standardised> = operands.iter().map(standardise).collect();
        let following = |a: usize, most: usize| (a + 1..count).take(most);
        pairs.par_extend((0..count).into_par_iter().flat_map_iter(|a| {
            let closeness = following(a, PARTNERS_TRIED).map(|b| (scaled[a].correlation(&scaled[b]).abs(), b));
            let partner = closeness.max_by(|x, y| x.0.total_cmp(&y.0)).map(|closest| closest.1);
            following(a, NEIGHBOURS).chain(partner).map(move |b| [a, b])
        }));
    }
    pairs.sort_unstable();
    pairs.dedup();
    pairs
}

/// Rows of the study, on two sides that share no account.
struct Sample {
    /// Renewers, then churners.
    screening: Vec<u32>,
    renewers: usize,
    test: Vec<u32>,
}

impl Sample {
    fn draw(study: &Study) -> Option<Self> {
        // A third of the accounts may be screened on. Those that are not needed for it join the test.
        let of_outcome = |churned: bool, most: usize, is_free: &dyn Fn(u32) -> bool| {
            let rows = (0..study.len()).filter(|&row| study.churned[row] == churned && is_free(study.accounts[row]));
            spread(&rows.map(|row| row as u32).collect::<Vec<_>>(), most)
        };
        let may_screen = |account: u32| scramble(account.into()).is_multiple_of(3);
        let screening = [false, true].map(|churned| of_outcome(churned, SCREENING_ROWS, &may_screen));
        let mut is_used = vec![false; study.len()];
        screening.iter().flatten().for_each(|&row| is_used[study.accounts[row as usize] as usize] = true);
        let test = [false, true].map(|churned| of_outcome(churned, TEST_ROWS, &|account| !is_used[account as usize]));
        let is_enough = screening.iter().chain(&test).all(|rows| rows.len() >= LEAST_ROWS);
        let mut test = test.concat();
        sort_u32(&mut test);
        is_enough.then(|| Self { renewers: screening[0].len(), screening: screening.concat(), test })
    }

    fn best_combination(&self, a: &Operand, b: &Operand) -> Option<(Combination, f64)> {
        let explained = |how: Combination| {
            let (a, b) = if how == Combination::Equality { (&a.labels, &b.labels) } else { (&a.sample, &b.sample) };
            (how, self.explained(a.iter().zip(b).map(|(&a, &b)| how.apply(a, b))))
        };
        let all = a.combinations(b, self.renewers).into_iter().map(explained);
        all.reduce(|best, next| if next.1 > best.1 { next } else { best })
    }

    /// The share of the outcome's variance that groups of `numbers` explain beyond chance, with both outcomes
    /// weighted alike.
    fn explained(&self, numbers: impl Iterator<Item = f64>) -> f64 {
        // The outcome rides in the lowest bit of a key that sorts as the number does, to about seven digits.
        let key = |(place, number): (usize, f64)| {
            let bits = (number as f32 + 0.0).to_bits();
            (bits ^ (((bits as i32 >> 31) as u32) | 1 << 31)) & !1 | u32::from(place >= self.renewers)
        };
        let mut keys = Vec::with_capacity(self.screening.len());
        keys.extend(numbers.enumerate().filter(|(_, number)| number.is_finite()).map(key));
        sort_u32(&mut keys);
        let churners = keys.iter().filter(|&&key| key & 1 == 1).count();
        if churners.min(keys.len() - churners) < LEAST_ROWS {
            return 0.0;
        }
        let weights = [keys.len() - churners, churners].map(|rows| 0.5 / rows as f64);
        let noise = (weights[0] + weights[1]) / 2.0;
        let gain = |[a, b]: [f64; 2]| if a + b > 0.0 { (a - b).powi(2) / (a + b) - noise } else { 0.0 };
        let (mut sum, mut open, full) = (noise, [0.0; 2], 1.0 / GROUPS as f64 - 1e-9);
        for tied in keys.chunk_by(|a, b| a >> 1 == b >> 1) {
            // A common value gets a group to itself.
            if tied.len() * GROUPS >= keys.len() {
                sum += gain(std::mem::take(&mut open));
            }
            tied.iter().for_each(|key| open[(key & 1) as usize] += weights[(key & 1) as usize]);
            if open[0] + open[1] >= full {
                sum += gain(std::mem::take(&mut open));
            }
        }
        sum + gain(open)
    }

    fn test(
        &self,
        columns: [usize; 2],
        combination: Combination,
        subjects: &[&Subject],
        operands: &[Operand],
        context: &Context,
    ) -> Option<Pair> {
        let (study, [a, b]) = (context.study, columns.map(|column| &operands[column]));
        let combined = |row: u32| a.combine(b, combination, row);
        let held_out: Vec<u32> = self.test.iter().copied().filter(|&row| combined(row).value().is_some()).collect();
        let together = self.auc(combined, &held_out, study);
        let [first, second] = [a, b].map(|operand| self.auc(|row| Cell::new(operand.number(row)), &held_out, study));
        let better = if first.value >= second.value { first } else { second };
        let alone = columns.iter().map(|&column| subjects[column].profile.auc).fold(better.value, f64::max);

        // At an AUC of 1 the estimated error is 0, so that of a random ranking of these accounts is a floor.
        let accounts = |churned: bool| {
            let rows = held_out.iter().filter(|&&row| study.churned[row as usize] == churned);
            let accounts: Vec<u32> = rows.map(|&row| study.accounts[row as usize]).collect();
            accounts.chunk_by(|a, b| a == b).count() as f64
        };
        let by_chance = ((1.0 / accounts(false) + 1.0 / accounts(true)) / 12.0).sqrt();
        let gain = together.value - alone;
        let is_better = gain >= LEAST_GAIN
            && normal_above(gain / together.minus(&better).1.max(1e-12)) < GAIN_ERROR
            && normal_above((together.value - 0.5) / by_chance) < context.alpha;
        is_better.then(|| {
            let values = Values { kind: Kind::Number, cells: (0..study.len() as u32).map(combined).collect() };
            Pair { columns, combination, values, auc: together.estimate(), alone }
        })
    }

    /// The AUC on `rows` of a number's order, either way, or of its groups as ranked on the screening rows.
    fn auc(&self, cell: impl Fn(u32) -> Cell, rows: &[u32], study: &Study) -> Auc {
        let learnt: Vec<Cell> = self.screening.iter().map(|&row| cell(row)).collect();
        let bins = Bins::quantiles(learnt.iter().filter_map(|cell| cell.value()), 2 * GROUPS);
        // Half a row, split as the sample is, keeps an empty group in the middle of the ranking.
        let prior = 0.5 * self.renewers as f64 / learnt.len() as f64;
        let mut counts = [[prior, 0.5 - prior]; 256];
        for (place, &cell) in learnt.iter().enumerate() {
            counts[usize::from(bins.group(cell))][usize::from(place >= self.renewers)] += 1.0;
        }
        let cells: Vec<Cell> = rows.iter().map(|&row| cell(row)).collect();
        let (churned, accounts) = (pick(&study.churned, rows), pick(&study.accounts, rows));
        let of = |score: &dyn Fn(Cell) -> f64| {
            Auc::of_scores(&cells.iter().map(|&cell| score(cell)).collect::<Vec<_>>(), &churned, &accounts)
        };
        let rising = of(&|cell| cell.value().unwrap_or(0.0));
        let ordered = if rising.value >= 0.5 { rising } else { of(&|cell| -cell.value().unwrap_or(0.0)) };
        let grouped = of(&|cell| {
            let [renewers, churners] = counts[usize::from(bins.group(cell))];
            churners / renewers
        });
        if grouped.value > ordered.value { grouped } else { ordered }
    }
}
