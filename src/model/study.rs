//! The rows that models see, and how they are split into training and test rows.

use crate::stats::groups::Population;
use crate::stats::scramble;
use crate::values::{pick, rows_where, sort_u32};

const FOLDS: usize = 5;
/// The latest cutoffs are held out until they make up this share of the rows.
const HELD_OUT_SHARE: f64 = 0.2;
/// Each side of a split by time needs this many rows of each class.
const LEAST_PER_CLASS: usize = 10;

/// Every row, or a seeded sample of whole accounts.
#[derive(Clone)]
pub struct Study {
    /// Rows of the population, with each account's together.
    pub rows: Vec<u32>,
    pub churned: Vec<bool>,
    pub accounts: Vec<u32>,
    pub period_of: Vec<u32>,
}

pub struct Fold {
    /// Rows of the study.
    pub train: Vec<u32>,
    pub test: Vec<u32>,
    /// Where each test row stands among the split's tested rows.
    pub places: Vec<u32>,
    /// How many of the training rows churned.
    pub churners: usize,
}

pub struct Split {
    pub folds: Vec<Fold>,
    /// The rows of the study that get a held-out score, with their outcomes and accounts.
    pub tested: Vec<u32>,
    pub churned: Vec<bool>,
    pub accounts: Vec<u32>,
}

impl Study {
    /// Takes whole accounts in the order of `key`, which must not depend on the order of any file,
    /// until there are `most` rows.
    pub fn sample(population: Population, most: usize, key: impl Fn(usize) -> u64) -> Self {
        let mut runs: Vec<(u64, u32, u32)> = Vec::new();
        let mut start = 0;
        for run in population.accounts.chunk_by(|a, b| a == b) {
            runs.push((scramble(key(start)), start as u32, run.len() as u32));
            start += run.len();
        }
        if runs.len() > most {
            runs.select_nth_unstable(most);
            runs.truncate(most);
        }
        runs.sort_unstable();
        let (mut rows, mut accounts) = (Vec::new(), Vec::new());
        for (account, &(_, start, length)) in (0..).zip(&runs) {
            if rows.len() < most {
                rows.extend(start..start + length);
                accounts.resize(rows.len(), account);
            }
        }
        Self { churned: pick(population.churned, &rows), period_of: pick(population.period_of, &rows), accounts, rows }
    }

    /// Keeps the rows of the population that `keep` accepts.
    pub fn retain(&mut self, keep: impl Fn(usize) -> bool) {
        let kept = rows_where(self.len(), |row| keep(self.rows[row] as usize));
        let [rows, period_of] = [&self.rows, &self.period_of].map(|each| pick(each, &kept));
        let accounts = pick(&self.accounts, &kept);
        let accounts = (0..)
            .zip(accounts.chunk_by(|a, b| a == b))
            .flat_map(|(account, run)| run.iter().map(move |_| account))
            .collect();
        *self = Self { rows, accounts, period_of, churned: pick(&self.churned, &kept) };
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    fn fold(&self, train: Vec<u32>, test: Vec<u32>, places: Vec<u32>) -> Fold {
        Fold { churners: train.iter().filter(|&&row| self.churned[row as usize]).count(), train, test, places }
    }

    /// `fold_of` gives each row's test fold, or `None` for a row that is only trained on.
    fn split(&self, folds: usize, fold_of: impl Fn(usize) -> Option<usize>) -> Split {
        let tested = rows_where(self.len(), |row| fold_of(row).is_some());
        let fold = |index| {
            let places = rows_where(tested.len(), |place| fold_of(tested[place] as usize) == Some(index));
            self.fold(rows_where(self.len(), |row| fold_of(row) != Some(index)), pick(&tested, &places), places)
        };
        let folds = (0..folds).map(fold).filter(|fold| !fold.test.is_empty()).collect();
        Split { folds, churned: pick(&self.churned, &tested), accounts: pick(&self.accounts, &tested), tested }
    }

    /// Folds of whole accounts, dealt so that each has the same mix of outcomes.
    pub fn folds(&self) -> Split {
        let mut dealt = [0, 0];
        let mut fold_of = Vec::with_capacity(self.len());
        for run in self.accounts.chunk_by(|a, b| a == b) {
            let rows = fold_of.len()..fold_of.len() + run.len();
            let count = &mut dealt[usize::from(self.churned[rows.clone()].contains(&true))];
            fold_of.resize(rows.end, *count % FOLDS);
            *count += 1;
        }
        self.split(FOLDS, |row| Some(fold_of[row]))
    }

    /// The first of the latest periods to hold out, if time can split the rows usefully.
    /// `cutoffs` are the periods' own, in order.
    pub fn first_held_out(&self, cutoffs: &[i64]) -> Option<usize> {
        let mut counts = vec![[0; 2]; cutoffs.len()];
        self.period_of
            .iter()
            .zip(&self.churned)
            .for_each(|(&p, &churned)| counts[p as usize][usize::from(churned)] += 1);
        let sum = |counts: &[[usize; 2]]| [0, 1].map(|class| counts.iter().map(|count| count[class]).sum::<usize>());
        let is_enough =
            |[a, b]: [usize; 2]| a.min(b) >= LEAST_PER_CLASS && (a + b) as f64 >= HELD_OUT_SHARE * self.len() as f64;
        (1..cutoffs.len())
            .rev()
            .find(|&first| cutoffs[first] > cutoffs[first - 1] && is_enough(sum(&counts[first..])))
            .filter(|&first| is_enough(sum(&counts[..first])))
    }

    /// Folds of one's own choosing: each is its rows to train on, and its rows to test, which no other fold tests.
    pub fn chosen(&self, folds: Vec<(Vec<u32>, Vec<u32>)>) -> Split {
        let mut tested: Vec<u32> = folds.iter().flat_map(|fold| fold.1.clone()).collect();
        sort_u32(&mut tested);
        let fold = |(train, test): (Vec<u32>, Vec<u32>)| {
            let places = test.iter().map(|row| tested.partition_point(|other| other < row) as u32).collect();
            self.fold(train, test, places)
        };
        let folds = folds.into_iter().map(fold).collect();
        Split { folds, churned: pick(&self.churned, &tested), accounts: pick(&self.accounts, &tested), tested }
    }

    /// Trains on the periods before `first`, and tests on the rest.
    pub fn holdout(&self, first: usize) -> Split {
        self.split(1, |row| (self.period_of[row] as usize >= first).then_some(0))
    }
}
