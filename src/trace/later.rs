//! Explains the rows that the honest reading misses, by later readings.

use super::comparison::{Comparison, ROWS_SEARCHED};
use super::reading::Reading;
use super::scan::strongest;
use crate::stats::rate;
use crate::values::{Cell, pick, rows_where, spread, text};

/// Each edition may have been read at its own time, but more readings than this could fit anything.
pub const MOST_READINGS: usize = 4;
/// Nearby moments give each row several tries, so a fitted mapping gets them only if it misses no more than this
/// share of the rows that differ from the commonest value.
const MOST_NEAR_MISSES: f64 = 0.6;
/// A reading needs no test against chance if it misses less than this share of the open rows, and of the rows that
/// differ from the commonest value. Any day on which a feature is blank fits a blank column.
const NEARLY_ALL: f64 = 0.05;
/// Where the past is unknown, a column follows a later reading if it does so in this many rows and this share.
const LEAST_FOLLOWING: (usize, f64) = (5, 0.9);

/// What the readings together leave of a column.
pub struct Explained {
    /// The rows that the honest reading misses.
    pub missed: Vec<u32>,
    /// The rows that no reading explains, and how many there were after one later reading.
    pub open: Vec<u32>,
    pub open_after_one: usize,
    /// For each row, whether it holds a later value.
    pub late: Vec<bool>,
    /// The first reading that shows later values, with those rows.
    pub first_late: Option<(Reading, Vec<u32>)>,
    /// The rows that are missed if each period has only one reading.
    pub missed_by_period: usize,
}

impl Comparison<'_> {
    /// `best` fits most rows. `known` is the feature through the honest join, and `signal` counts the rows that differ
    /// from the column's commonest value.
    pub fn explain(&self, honest: Reading, best: Reading, known: &[Cell], signal: usize) -> Explained {
        let missed = self.misses(honest);
        let mut open = missed.clone();
        if best == honest && self.may_try_nearby(missed.len(), signal) {
            open.retain(|&row| !self.matches_nearby(honest, row));
        }
        let (mut late, mut first_late) = (vec![false; self.cohort.len()], None);
        let (mut readings, mut open_after_one) = (vec![open.clone()], open.len());
        for round in 0..MOST_READINGS {
            let fits_most = round == 0 && best != honest;
            if open.is_empty() && !fits_most {
                break;
            }
            let reading = if fits_most { best } else { strongest(&self.peaks(&spread(&open, ROWS_SEARCHED))).reading };
            let (explained, rest): (Vec<u32>, Vec<u32>) = open.iter().partition(|&&row| self.accepts(reading, row));
            let misses = self.misses(reading);
            let fits_all = (misses.len() as f64) < NEARLY_ALL * open.len().min(signal) as f64;
            if !fits_all && (explained.is_empty() || !self.beats_chance(honest, reading, &open, explained.len())) {
                break;
            }
            // Rows that differ only because a window moved hold nothing from after the cutoff.
            let sees_later = |row: &u32| !self.accepts(reading.blinded(), *row);
            let mut later: Vec<u32> = explained.into_iter().filter(sees_later).collect();
            if !self.follows_where_unknown(reading, honest, known) {
                later.retain(|&row| !known[row as usize].is_unknown());
            }
            later.iter().for_each(|&row| late[row as usize] = true);
            open = rest.into_iter().filter(sees_later).collect();
            readings.push(misses);
            if round == 0 {
                open_after_one = open.len();
            }
            if first_late.is_none() && !later.is_empty() {
                first_late = Some((reading, later));
            }
        }
        let missed_by_period = self.misses_with_one_reading_per_period(&readings);
        Explained { missed, open, open_after_one, late, first_late, missed_by_period }
    }

    /// Whether the rows that the honest reading misses may be tried at nearby moments.
    pub fn may_try_nearby(&self, missed: usize, signal: usize) -> bool {
        self.is_unmapped() || text::share(missed, signal.max(1)) <= MOST_NEAR_MISSES
    }

    /// `readings` are the rows that each reading misses.
    fn misses_with_one_reading_per_period(&self, readings: &[Vec<u32>]) -> usize {
        let mut fewest = vec![usize::MAX; self.cohort.periods.len()];
        for misses in readings {
            let mut counts = vec![0; fewest.len()];
            misses.iter().for_each(|&row| counts[self.cohort.period_of[row as usize] as usize] += 1);
            fewest.iter_mut().zip(counts).for_each(|(fewest, count)| *fewest = count.min(*fewest));
        }
        fewest.iter().sum()
    }

    /// Whether the column follows a later reading where the value at the cutoff is unknown. Single
    /// rows may do so by chance, when history is incomplete; nearly all of them cannot.
    fn follows_where_unknown(&self, reading: Reading, honest: Reading, known: &[Cell]) -> bool {
        let unknown = spread(&rows_where(known.len(), |row| known[row].is_unknown()), 20 * ROWS_SEARCHED);
        let cases = pick(&self.cohort.cases, &unknown);
        let (then, later) = (honest.read_all(self.feature, &cases), reading.read_all(self.feature, &cases));
        let differing = (0..unknown.len())
            .filter(|&i| then[i] != later[i] && !(self.fits(unknown[i], then[i]) && self.fits(unknown[i], later[i])));
        let follows: Vec<bool> = differing.map(|i| self.fits(unknown[i], later[i])).collect();
        follows.len() >= LEAST_FOLLOWING.0 && rate(follows) >= LEAST_FOLLOWING.1
    }
}
