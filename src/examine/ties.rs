//! The rows that share each exact value of a number, set against those at the values around it.

use crate::model::Study;
use crate::stats::groups::has_repeats;
use crate::stats::tails::{binomial_at_least, normal_above};
use crate::stats::{rate, tally_values};
use crate::values::{Cell, Values, rows_where, sort_u32};

/// A value is compared with this many on each side.
const NEIGHBOURS: usize = 4;
/// A value stands out if it has this many accounts, and this many times as many as its neighbours.
const LEAST_SPIKE: u32 = 4;
const SPIKE_HEIGHT: u32 = 2;
/// A rate stands out at this many times its neighbours'.
const PEAK_HEIGHT: f64 = 3.0;
/// The churn rate beside a value is read off enough rows to expect this many of the rarer outcome.
const RARER_ROWS_NEARBY: f64 = 15.0;
/// The rows that hold a value in their own right may have this many times the exceptions of a neighbour's.
const NATURAL_SLACK: f64 = 1.5;
/// Fewer values are a category, in which no value has neighbours.
const LEAST_VALUES: usize = 8;
/// Equal values agree if they differ in outcome at most this often, as a share of how often neighbours do ...
const MOST_DISAGREEMENT: f64 = 0.5;
/// ... and this share of the rows has a value that another has too.
const LEAST_TIED: f64 = 0.25;

/// The accounts that hold one value.
#[derive(Clone, Copy)]
struct Tie {
    value: Cell,
    /// Renewers and churners.
    counts: [u32; 2],
    /// The median size of its neighbours.
    usual: u32,
}

impl Tie {
    fn size(&self) -> u32 {
        self.counts[0] + self.counts[1]
    }

    fn is_spike(&self) -> bool {
        self.size() >= LEAST_SPIKE.max(SPIKE_HEIGHT * self.usual)
    }
}

/// A value that is much commoner than those around it.
pub struct Spike {
    pub value: Cell,
    /// The outcome that it has more of than they do.
    pub churned: bool,
    pub rows: f64,
    pub churn_rate: f64,
    pub churn_rate_nearby: f64,
    /// The chance of leaning so far, at their rate.
    pub chance: f64,
    /// Its rows of the other outcome, as a share of those that their rate would give.
    pub exceptions: f64,
    /// The same, for the rows that it has beyond a neighbour's. A median, unlike a mean, is a real value too.
    pub added_exceptions: f64,
    /// The share of that outcome's rows that it holds.
    pub coverage: f64,
}

pub struct Ties {
    /// In order of value.
    ties: Vec<Tie>,
    /// One row of the study for each account in each tie.
    rows: Vec<u32>,
    totals: [u32; 2],
}

fn total<'a>(ties: impl IntoIterator<Item = &'a Tie>) -> [u32; 2] {
    ties.into_iter().fold([0, 0], |sum, tie| [sum[0] + tie.counts[0], sum[1] + tie.counts[1]])
}

/// [`total`] of the ties [`around`] one.
fn total_around(ties: &[Tie], place: usize) -> [u32; 2] {
    let with_it = total(&ties[place.saturating_sub(NEIGHBOURS)..ties.len().min(place + NEIGHBOURS + 1)]);
    [0, 1].map(|class| with_it[class] - ties[place].counts[class])
}

fn around(ties: &[Tie], place: usize) -> impl Iterator<Item = &Tie> {
    ties[place.saturating_sub(NEIGHBOURS)..place].iter().chain(ties[place + 1..].iter().take(NEIGHBOURS))
}

/// The first row at which each account holds each of its values.
fn first_rows_at_each_value(cells: &[Cell], accounts: &[u32]) -> Vec<u32> {
    let mut rows = rows_where(cells.len(), |row| cells[row].value().is_some());
    if has_repeats(accounts) {
        let same_account = |a: &u32, b: &u32| accounts[*a as usize] == accounts[*b as usize];
        rows.chunk_by_mut(same_account).for_each(|own| own.sort_by_key(|&row| cells[row as usize]));
        rows.dedup_by_key(|row| (accounts[*row as usize], cells[*row as usize]));
    }
    rows
}

impl Ties {
    /// `values` has a cell for each row of the study. An account counts once for each value that it holds.
    pub fn new(values: &Values, study: &Study) -> Self {
        let (cells, rows) = (&values.cells, first_rows_at_each_value(&values.cells, &study.accounts));
        let (distinct, counts) =
            tally_values(rows.iter().map(|&row| (cells[row as usize].value_or_nan(), study.churned[row as usize])));
        let tie = |(value, counts)| Tie { value: Cell::new(value), counts, usual: 0 };
        let (mut ties, mut sizes) = (Vec::from_iter(distinct.into_iter().zip(counts).map(tie)), Vec::new());
        for place in 0..ties.len() {
            if ties[place].size() >= LEAST_SPIKE {
                sizes.clear();
                sizes.extend(around(&ties, place).map(Tie::size));
                sort_u32(&mut sizes);
                ties[place].usual = sizes.get(sizes.len() / 2).copied().unwrap_or(ties[place].size());
            }
        }
        Self { totals: total(&ties), ties, rows }
    }

    /// The values that stand out, but for those at the ends of the scale, which have no rate on one side.
    pub fn spikes(&self) -> Vec<Spike> {
        let base = f64::from(self.totals[1]) / self.rows.len() as f64;
        if self.ties.len() < LEAST_VALUES || self.totals.contains(&0) || !self.ties.iter().any(Tie::is_spike) {
            return Vec::new();
        }
        let wanted = (RARER_ROWS_NEARBY / base.min(1.0 - base)) as u32;
        // Running totals of the ordinary rows, since two filled values may lie side by side.
        let mut before = vec![[0; 2]];
        for tie in &self.ties {
            let (sum, added) = (before[before.len() - 1], if tie.is_spike() { [0; 2] } else { tie.counts });
            before.push([sum[0] + added[0], sum[1] + added[1]]);
        }
        let rate_between = |from: usize, to: usize| {
            let [renewers, churners] = [0, 1].map(|class| f64::from(before[to][class] - before[from][class]));
            (renewers + churners > 0.0).then(|| (churners + 2.0 * base) / (renewers + churners + 2.0))
        };
        let spike = |(place, tie): (usize, &Tie)| {
            let here = before[place][0] + before[place][1];
            let from = before.partition_point(|sum| sum[0] + sum[1] + wanted <= here).saturating_sub(1);
            let to = before.partition_point(|sum| sum[0] + sum[1] < here + wanted).min(self.ties.len());
            let sides = [rate_between(from, place)?, rate_between(place, to)?];
            let (size, usual) = (f64::from(tie.size()), f64::from(tie.usual));
            let churn_rate = f64::from(tie.counts[1]) / size;
            let churned = churn_rate > (sides[0] + sides[1]) / 2.0;
            // The side that is more like it is the fair comparison, or a step in the rate would look like a spike.
            let nearby = if churned { sides[0].max(sides[1]) } else { sides[0].min(sides[1]) };
            let other_rate = if churned { 1.0 - nearby } else { nearby };
            let [own, other] = [churned, !churned].map(|class| f64::from(tie.counts[usize::from(class)]));
            Some(Spike {
                value: tie.value,
                churned,
                rows: size,
                churn_rate,
                churn_rate_nearby: nearby,
                chance: binomial_at_least(own, size, 1.0 - other_rate),
                exceptions: other / (size * other_rate),
                added_exceptions: (other / other_rate - NATURAL_SLACK * usual).max(0.0) / (size - usual),
                coverage: own / f64::from(self.totals[usize::from(churned)]),
            })
        };
        self.ties.iter().enumerate().filter(|(_, tie)| tie.is_spike()).filter_map(spike).collect()
    }

    /// Whether some value has several times the rate of this outcome that its neighbours have.
    pub fn has_peak(&self, churned: bool, alpha: f64) -> bool {
        let class = usize::from(churned);
        let rate = |counts: [u32; 2]| f64::from(counts[class]) / f64::from(counts[0] + counts[1]);
        self.ties.iter().enumerate().filter(|(_, tie)| tie.counts[class] >= LEAST_SPIKE).any(|(place, tie)| {
            let nearby = rate(total_around(&self.ties, place)).max(rate(self.totals));
            let chance = || binomial_at_least(tie.counts[class].into(), tie.size().into(), nearby);
            rate(tie.counts) >= PEAK_HEIGHT * nearby && chance() * (self.ties.len() as f64) < alpha
        })
    }

    /// Whether rows with equal values agree on the outcome far more than rows with neighbouring values.
    pub fn values_agree(&self, alpha: f64) -> bool {
        self.agree(|_| true, alpha) && self.agree(|tie| !tie.is_spike(), 1.0)
    }

    /// The same, beyond chance even without the values that stand out.
    pub fn ordinary_values_agree(&self, alpha: f64) -> bool {
        self.agree(|tie| !tie.is_spike(), alpha)
    }

    fn agree(&self, is_counted: impl Fn(&Tie) -> bool, alpha: f64) -> bool {
        // The rows whose outcome differs from that of another at the same value, and at a neighbouring one.
        let (mut within, mut between, mut tied, mut all) = (0.0, 0.0, 0.0, 0.0);
        for (place, tie) in self.ties.iter().enumerate().filter(|(_, tie)| is_counted(tie)) {
            let [renewers, churners] = tie.counts.map(f64::from);
            all += renewers + churners;
            if tie.size() > 1 {
                let nearby = total_around(&self.ties, place).map(f64::from);
                within += 2.0 * renewers * churners / (renewers + churners - 1.0);
                between += (renewers * nearby[1] + churners * nearby[0]) / (nearby[0] + nearby[1]);
                tied += renewers + churners;
            }
        }
        // Each differing pair is counted twice, on both sides of the comparison.
        self.ties.len() >= LEAST_VALUES
            && tied >= LEAST_TIED * all
            && within <= MOST_DISAGREEMENT * between
            && normal_above((between - within) / (4.0 * between).sqrt()) < alpha
    }

    /// The share of values at which most rows have this outcome.
    pub fn share_of_values(&self, churned: bool) -> f64 {
        rate(self.ties.iter().map(|tie| (tie.counts[1] > tie.counts[0]) == churned))
    }

    /// The rows of each value that several accounts hold. `values` are those that the ties were made from.
    pub fn shared(&self, values: &Values) -> Vec<Vec<u32>> {
        let (mut rows, cell) = (self.rows.clone(), |row: &u32| values.cells[*row as usize]);
        rows.sort_by_key(cell);
        rows.chunk_by(|a, b| cell(a) == cell(b)).filter(|rows| rows.len() > 1).map(Vec::from).collect()
    }
}
