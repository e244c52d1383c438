//! What really happened to a company's accounts. It shares no logic with the product, so that it can judge it.

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand_distr::{Exp1, StandardNormal};

/// Seconds since the first account could open.
pub type Time = i64;
pub const DAY: Time = 86_400;
const FIRST_CUTOFF: Time = 540 * DAY;
const CYCLE: Time = 182 * DAY;

/// Health, seats and plan, in that order.
pub type Fields = [i64; 3];
pub const HEALTH: usize = 0;
pub const SEATS: usize = 1;
pub const PLAN: usize = 2;
pub const PLANS: [&str; 3] = ["basic", "team", "corporate"];
pub const REGIONS: [&str; 4] = ["north", "east", "south", "west"];

pub struct Settings {
    pub accounts: usize,
    pub churn: f64,
    pub cutoffs: usize,
    /// The share of accounts that never order.
    pub dormant: f64,
    /// Whether every churner's review sets its health below that of any other account.
    pub decisive_reviews: bool,
    signal: f64,
    health_drop: f64,
    churners_order_rate: f64,
}

#[derive(Clone, Copy)]
pub struct Version {
    pub at: Time,
    pub fields: Fields,
    /// Written soon after a cutoff by someone who knew the outcome.
    pub review: bool,
}

#[derive(Clone, Copy)]
pub struct Order {
    pub at: Time,
    pub amount: i64,
}

pub struct Account {
    pub created: Time,
    pub region: usize,
    pub city: usize,
    pub versions: Vec<Version>,
    pub orders: Vec<Order>,
    pub churned: bool,
    orders_per_day: f64,
    lived_until: Time,
}

pub struct Row {
    pub account: usize,
    pub cutoff: Time,
    /// The chance of churn, given all that was known at the cutoff.
    pub risk: f64,
    pub churned: bool,
}

pub struct World {
    pub accounts: Vec<Account>,
    pub rows: Vec<Row>,
    pub cutoffs: Vec<Time>,
    pub today: Time,
}

pub fn normal(rng: &mut ChaCha8Rng) -> f64 {
    rng.sample(StandardNormal)
}

fn log_uniform(rng: &mut ChaCha8Rng, low: f64, high: f64) -> f64 {
    rng.random_range(low.ln()..high.ln()).exp()
}

fn arrivals(rng: &mut ChaCha8Rng, per_day: f64, from: Time, to: Time) -> Vec<Time> {
    let wait = |at: &f64| Some(at + 1.0 + rng.sample::<f64, _>(Exp1) / per_day * DAY as f64);
    let times = std::iter::successors(Some(from as f64), wait).skip(1);
    times.take_while(|&at| at < to as f64).map(|at| at as Time).collect()
}

impl Settings {
    pub fn draw(rng: &mut ChaCha8Rng) -> Self {
        let churn = log_uniform(rng, 0.005, 0.5);
        Self {
            accounts: log_uniform(rng, 1500.0, 3000.0).max(50.0 / churn).min(8000.0) as usize,
            churn,
            cutoffs: rng.random_range(1..=3),
            dormant: if rng.random() { 0.0 } else { rng.random_range(0.02..0.3) },
            decisive_reviews: false,
            signal: rng.random_range(0.5..1.4),
            health_drop: rng.random_range(10.0..35.0),
            churners_order_rate: rng.random_range(0.0..0.4),
        }
    }
}

impl Account {
    fn open(rng: &mut ChaCha8Rng, settings: &Settings, today: Time) -> Self {
        let period = if rng.random_bool(0.92) { 0..FIRST_CUTOFF } else { FIRST_CUTOFF..today };
        let created = rng.random_range(period);
        let health = (60.0 + 14.0 * normal(rng)).clamp(10.0, 100.0) as i64;
        let fields = [health, log_uniform(rng, 2.0, 80.0) as i64, rng.random_range(0..3)];
        let dormant = rng.random_bool(settings.dormant);
        Self {
            created,
            region: rng.random_range(0..REGIONS.len()),
            city: rng.random_range(0..settings.accounts / 10),
            versions: vec![Version { at: created, fields, review: false }],
            orders: if dormant { vec![] } else { vec![Order { at: created, amount: rng.random_range(20..400) }] },
            churned: false,
            orders_per_day: if dormant { 0.0 } else { log_uniform(rng, 0.004, 0.04) },
            lived_until: created,
        }
    }

    pub fn latest(&self) -> Version {
        *self.versions.last().unwrap()
    }

    pub fn fields_at(&self, instant: Time) -> Fields {
        self.versions.iter().rfind(|version| version.at < instant).unwrap().fields
    }

    fn live_until(&mut self, rng: &mut ChaCha8Rng, settings: &Settings, end: Time) {
        let (edit_rate, order_rate) = if self.churned { (0.3, settings.churners_order_rate) } else { (1.0, 1.0) };
        for at in arrivals(rng, edit_rate / 150.0, self.lived_until, end) {
            let [mut health, mut seats, mut plan] = self.latest().fields;
            match rng.random_range(0..10) {
                0..6 => health = (18.0 + 0.7 * health as f64 + 10.0 * normal(rng)).clamp(10.0, 100.0) as i64,
                6..9 => seats = (seats + rng.random_range(-3..=4)).max(1),
                _ => plan = rng.random_range(0..3),
            }
            self.edit(Version { at, fields: [health, seats, plan], review: false });
        }
        for at in arrivals(rng, self.orders_per_day * order_rate, self.lived_until, end) {
            self.orders.push(Order { at, amount: log_uniform(rng, 20.0, 900.0) as i64 });
        }
        self.lived_until = self.lived_until.max(end);
    }

    fn review(&mut self, rng: &mut ChaCha8Rng, settings: &Settings) {
        let [health, mut seats, mut plan] = self.latest().fields;
        let shift = if self.churned { -settings.health_drop } else { 2.0 };
        let mut health = (health as f64 + shift + 6.0 * normal(rng)).clamp(10.0, 100.0) as i64;
        if self.churned && settings.decisive_reviews {
            health = rng.random_range(0..8);
        }
        if rng.random_bool(if self.churned { 0.5 } else { 0.05 }) {
            (seats, plan) = ((seats / 2).max(1), 0);
        }
        self.edit(Version { at: self.lived_until, fields: [health, seats, plan], review: true });
    }

    fn edit(&mut self, version: Version) {
        if version.fields != self.latest().fields {
            self.versions.push(version);
        }
    }

    /// Reads nothing hidden, so no honest model can be expected to rank better than this.
    fn log_odds(&self, cutoff: Time) -> f64 {
        let [health, seats, plan] = self.fields_at(cutoff).map(|value| value as f64);
        let recent = self.orders.iter().filter(|order| (cutoff - 90 * DAY..cutoff).contains(&order.at)).count();
        -0.045 * health - 0.3 * seats.ln() - 0.3 * plan - 0.7 * (recent as f64).ln_1p()
    }
}

/// Chances with these log-odds, shifted to have the given mean.
fn risks(log_odds: &[f64], mean: f64) -> Vec<f64> {
    let shifted = |shift: f64| log_odds.iter().map(move |odds| 1.0 / (1.0 + (-odds - shift).exp()));
    let (mut low, mut high) = (-20.0, 20.0);
    while high - low > 1e-3 {
        let middle = (low + high) / 2.0;
        if shifted(middle).sum::<f64>() < mean * log_odds.len() as f64 { low = middle } else { high = middle }
    }
    shifted(low).collect()
}

impl World {
    pub fn simulate(rng: &mut ChaCha8Rng, settings: &Settings) -> Self {
        let cutoffs: Vec<_> = (0..settings.cutoffs as Time).map(|cycle| FIRST_CUTOFF + cycle * CYCLE).collect();
        let today = cutoffs.last().unwrap() + rng.random_range(100..150) * DAY;
        let mut accounts: Vec<_> = (0..settings.accounts).map(|_| Account::open(rng, settings, today)).collect();
        let mut rows = vec![];
        for &cutoff in &cutoffs {
            accounts.iter_mut().for_each(|account| account.live_until(rng, settings, cutoff));
            let customers: Vec<_> =
                (0..accounts.len()).filter(|&id| accounts[id].created < cutoff && !accounts[id].churned).collect();
            let log_odds: Vec<_> =
                customers.iter().map(|&id| settings.signal * accounts[id].log_odds(cutoff)).collect();
            for (id, risk) in customers.into_iter().zip(risks(&log_odds, settings.churn)) {
                let account = &mut accounts[id];
                account.churned = rng.random_bool(risk);
                rows.push(Row { account: id, cutoff, risk, churned: account.churned });
                if settings.decisive_reviews || rng.random_bool(0.8) {
                    let reviewed = cutoff + rng.random_range(2 * DAY..45 * DAY);
                    account.live_until(rng, settings, reviewed);
                    account.review(rng, settings);
                }
            }
        }
        accounts.iter_mut().for_each(|account| account.live_until(rng, settings, today));
        Self { accounts, rows, cutoffs, today }
    }

    /// The AUC of the true risks, on the rows at these cutoffs.
    pub fn true_auc(&self, cutoffs: &[Time]) -> f64 {
        let (churners, stayers): (Vec<&Row>, Vec<&Row>) =
            self.rows.iter().filter(|row| cutoffs.contains(&row.cutoff)).partition(|row| row.churned);
        let mut rivals: Vec<_> = stayers.iter().map(|row| row.risk).collect();
        rivals.sort_by(f64::total_cmp);
        let half_wins = |row: &&Row| {
            rivals.partition_point(|&risk| risk < row.risk) + rivals.partition_point(|&risk| risk <= row.risk)
        };
        churners.iter().map(half_wins).sum::<usize>() as f64 / (2 * churners.len() * rivals.len()) as f64
    }
}
