//! A pipeline with one honest column, and one that is drawn from the ways in which people write them.

use std::collections::HashMap;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::world::{Rows, Shape, World, day};
use crate::support::seeded;

const CUTOFFS: [u64; 3] = [180, 240, 300];
pub const HEADER: [&str; 5] = ["account", "cutoff", "churned", "recent", "x"];
const HORIZON: u64 = 60;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Source {
    Orders,
    /// Or, of subscriptions, their cancellations.
    Refunds,
    /// The seats that were given up, which a log dates.
    Seats,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Key {
    Account,
    FirstOrder,
    Email,
    Town,
    /// The town's other accounts.
    Neighbours,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Reading {
    Passed,
    Global,
    Cached,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Leak {
    None,
    DaysLate(u64),
    NoFilter,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Pooling {
    None,
    ZScore,
    Rank,
    MeanForZero,
    AboveMean,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Sampling {
    None,
    ByChance,
    ByLabel,
    /// Most accounts need an order after the last label's window, and some others are dropped by chance.
    Survivors,
}

#[derive(Debug, Clone, Copy)]
pub struct Pipeline {
    pub source: Source,
    pub key: Key,
    pub reading: Reading,
    pub leak: Leak,
    pub pooling: Pooling,
    pub sampling: Sampling,
}

pub struct Row {
    account: String,
    cutoff: u64,
    pub churned: bool,
    pub recent: f64,
    pub x: f64,
}

fn by_first_cell(rows: &Rows) -> HashMap<&String, Vec<&Vec<String>>> {
    let mut groups: HashMap<_, Vec<_>> = HashMap::new();
    rows.iter().for_each(|row| groups.entry(&row[0]).or_default().push(row));
    groups
}

impl Pipeline {
    pub fn draw(seed: u64) -> Self {
        let random = &mut seeded(seed);
        let leaks = [Leak::None, Leak::None, Leak::DaysLate(random.random_range(2..60)), Leak::NoFilter];
        let samplings = [
            Sampling::None,
            Sampling::None,
            Sampling::None,
            Sampling::ByChance,
            Sampling::ByLabel,
            Sampling::Survivors,
        ];
        let readings = [Reading::Passed, Reading::Passed, Reading::Global, Reading::Cached];
        Self {
            source: *[Source::Orders, Source::Refunds, Source::Seats].choose(random).unwrap(),
            key: *[Key::Account, Key::FirstOrder, Key::Email, Key::Town, Key::Neighbours].choose(random).unwrap(),
            reading: *readings.choose(random).unwrap(),
            leak: *leaks.choose(random).unwrap(),
            pooling: *[Pooling::None, Pooling::ZScore, Pooling::Rank, Pooling::MeanForZero, Pooling::AboveMean]
                .choose(random)
                .unwrap(),
            sampling: *samplings.choose(random).unwrap(),
        }
    }

    fn key_of(&self, account: &[String], orders: &HashMap<&String, Vec<&Vec<String>>>) -> Option<String> {
        Some(match self.key {
            Key::Account => account[0].clone(),
            Key::FirstOrder => orders.get(&account[0])?[0][2].clone(),
            Key::Email => account[3].clone(),
            Key::Town | Key::Neighbours => account[2].clone(),
        })
    }

    /// The source's rows, as a key, a day, an amount and an account.
    pub fn events(&self, world: &World) -> Rows {
        let (accounts, orders) = (by_first_cell(&world.accounts), by_first_cell(&world.orders));
        let ended = world.accounts.iter().filter(|row| world.shape == Shape::Subscriptions && !row[5].is_empty());
        let ended = Rows::from_iter(ended.map(|row| vec![row[0].clone(), row[5].clone()]));
        let rows = match self.source {
            Source::Refunds if world.shape == Shape::Subscriptions => &ended,
            Source::Orders => &world.orders,
            Source::Refunds => &world.refunds,
            Source::Seats => &world.log,
        };
        let event = |row: &Vec<String>| {
            let amount = if self.source == Source::Seats { row[3].clone() } else { "1".into() };
            Some(vec![self.key_of(accounts.get(&row[0])?[0], &orders)?, row[1].clone(), amount, row[0].clone()])
        };
        rows.iter().filter_map(event).collect()
    }

    pub fn rows(&self, world: &World, events: &Rows) -> Vec<Row> {
        let (orders, events, mut random, mut rows) =
            (by_first_cell(&world.orders), by_first_cell(events), seeded(0), Vec::new());
        for cutoff in CUTOFFS {
            let [start, today, end, later] = [cutoff - 90, cutoff, cutoff + HORIZON, CUTOFFS[2] + HORIZON].map(day);
            let last_read = match self.leak {
                Leak::None => today.clone(),
                Leak::DaysLate(days) => day(cutoff + days),
                Leak::NoFilter => day(9999),
            };
            let first = rows.len();
            for account in &world.accounts {
                let own = orders.get(&account[0]).map_or(&[][..], Vec::as_slice);
                let between =
                    |from: &String, to: &String| own.iter().filter(|order| *from < order[1] && order[1] <= *to).count();
                let recent = between(&start, &today) as f64;
                let (is_active, churned) = match world.shape {
                    Shape::Subscriptions => {
                        let has_left_by = |day: &String| !account[5].is_empty() && account[5] <= *day;
                        (account[1] <= today && !has_left_by(&today), has_left_by(&end))
                    }
                    _ => (recent > 0.0, between(&today, &end) == 0),
                };
                let is_kept = match self.sampling {
                    Sampling::None => true,
                    Sampling::ByChance => random.random_bool(0.6),
                    Sampling::ByLabel => random.random_bool(0.4) || churned,
                    Sampling::Survivors => {
                        random.random_bool(0.8) && (recent % 3.0 == 0.0 || between(&later, &day(9999)) > 0)
                    }
                };
                let read = self.key_of(account, &orders).and_then(|key| events.get(&key)).into_iter().flatten();
                let read = read.filter(|event| {
                    start < event[1] && event[1] <= last_read && (self.key != Key::Neighbours || event[3] != account[0])
                });
                let x = read.map(|event| event[2].parse::<f64>().unwrap()).sum();
                rows.extend((is_kept && is_active).then(|| Row {
                    account: account[0].clone(),
                    cutoff,
                    churned,
                    recent,
                    x,
                }));
            }
            self.pool(&mut rows[first..]);
        }
        rows
    }

    fn pool(&self, rows: &mut [Row]) {
        let mut all = Vec::from_iter(rows.iter().map(|row| row.x));
        all.sort_by(f64::total_cmp);
        let mean = all.iter().sum::<f64>() / all.len() as f64;
        let spread = (all.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / all.len() as f64).sqrt().max(1e-9);
        for Row { x, .. } in rows {
            *x = match self.pooling {
                Pooling::ZScore => (*x - mean) / spread,
                Pooling::Rank => all.partition_point(|other| other <= x) as f64 / all.len() as f64,
                Pooling::MeanForZero if *x == 0.0 => mean,
                Pooling::AboveMean => f64::from(*x > mean),
                _ => *x,
            };
        }
    }
}

/// In whichever direction is better.
pub fn auc(rows: &[Row], value: impl Fn(&Row) -> f64) -> f64 {
    let mut stayed = Vec::from_iter(rows.iter().filter(|row| !row.churned).map(&value));
    stayed.sort_by(f64::total_cmp);
    let below = |x: f64| stayed.partition_point(|&other| other < x) + stayed.partition_point(|&other| other <= x);
    let wins: usize = rows.iter().filter(|row| row.churned).map(|row| below(value(row))).sum();
    0.5 + (wins as f64 / (2 * stayed.len() * (rows.len() - stayed.len())) as f64 - 0.5).abs()
}

/// Under [`HEADER`].
pub fn cells(rows: &[Row]) -> Rows {
    let cells = |row: &Row| {
        vec![
            row.account.clone(),
            day(row.cutoff),
            u8::from(row.churned).to_string(),
            row.recent.to_string(),
            row.x.to_string(),
        ]
    };
    rows.iter().map(cells).collect()
}
