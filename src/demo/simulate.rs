//! The life of one exhibitor: its bookings, its renewals, and what staff wrote down about them.

use chrono::{NaiveDate, TimeZone};
use chrono_tz::Europe::London;
use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand_distr::{Distribution, Poisson, StandardNormal};

use crate::stats::{seeded, sigmoid};

/// Seconds since 1970.
pub type Time = i64;
pub const DAY: Time = 86_400;

/// Each show's name, and the month and day that it closes on.
const SHOWS: [(&str, u32, u32); 2] = [("PackWorld", 3, 14), ("FoodTec", 9, 19)];
const FIRST_YEAR: i32 = 2023;
/// The last edition of each show is still to come, so it has no outcomes.
pub const EDITIONS_PER_SHOW: usize = 4;
const INDUSTRIES: [&str; 6] = ["Machinery", "Materials", "Logistics", "Ingredients", "Services", "Software"];
const REASONS: [&str; 4] = ["Budget cut", "Poor leads", "Went to a rival show", "Acquired"];
const SALES_REPS: usize = 12;
pub const WIN_BACK_TEAM: usize = SALES_REPS;

pub struct Edition {
    pub name: String,
    pub show: usize,
    pub last_day: NaiveDate,
    pub cutoff: Time,
}

impl Edition {
    /// The midnight that ends the day so many days after the show's last.
    pub fn after(&self, days: i64) -> Time {
        midnight(self.last_day + chrono::Duration::days(days + 1))
    }
}

fn midnight(day: NaiveDate) -> Time {
    London.from_local_datetime(&day.into()).earliest().map_or(0, |time| time.timestamp())
}

fn date(year: i32, month: u32, day: u32) -> NaiveDate {
    NaiveDate::from_ymd_opt(year, month, day).unwrap_or_default()
}

/// A field's values, each with the time from which it held, in order.
#[derive(Default)]
pub struct Track(pub Vec<(Time, String)>);

impl Track {
    fn starting(at: Time, value: impl ToString) -> Self {
        Self(vec![(at, value.to_string())])
    }

    fn set(&mut self, at: Time, value: impl ToString) {
        self.0.push((at, value.to_string()));
    }

    /// Sorts the writes, and keeps those that change something before the export.
    fn settle(&mut self, exported: Time) {
        self.0.sort();
        self.0.retain(|write| write.0 < exported);
        self.0.dedup_by_key(|write| write.0);
        self.0.dedup_by(|later, earlier| later.1 == earlier.1);
    }

    pub fn before(&self, instant: Time) -> &str {
        self.0.iter().rfind(|write| write.0 < instant).map_or("", |write| &write.1)
    }
}

pub struct Opportunity {
    pub edition: usize,
    pub created: Time,
    pub amount: f64,
    pub stage: Track,
    pub contract: Track,
    pub loss_reason: Track,
}

/// A stand, an invoice, a survey answer or a portal session.
pub struct Event {
    pub at: Time,
    pub edition: usize,
    pub amount: f64,
    pub label: String,
}

pub struct Outcome {
    pub edition: usize,
    pub churned: bool,
    pub on_risk_list: bool,
}

#[derive(Default)]
pub struct Account {
    pub number: usize,
    pub created: Time,
    pub modified: Time,
    pub industry: &'static str,
    pub fit_score: Track,
    pub partner: Track,
    pub lost_reason: &'static str,
    pub employees: Track,
    pub health: Track,
    pub owner: Track,
    pub opportunities: Vec<Opportunity>,
    pub stands: Vec<Event>,
    pub invoices: Vec<Event>,
    pub surveys: Vec<Event>,
    pub sessions: Vec<Event>,
    pub outcomes: Vec<Outcome>,
}

pub struct World {
    seed: u64,
    /// Each show's editions, one show after the other.
    pub editions: Vec<Edition>,
    pub exported: Time,
}

struct Dice(ChaCha8Rng);

impl Dice {
    fn normal(&mut self) -> f64 {
        StandardNormal.sample(&mut self.0)
    }

    fn chance(&mut self, probability: f64) -> bool {
        self.0.random_bool(probability)
    }

    fn below(&mut self, count: usize) -> usize {
        self.0.random_range(0..count as u32) as usize
    }

    fn count(&mut self, mean: f64) -> usize {
        Poisson::new(mean).map_or(0, |poisson| poisson.sample(&mut self.0) as usize)
    }

    /// A time between so many days after `origin`.
    fn between(&mut self, origin: Time, from: i64, to: i64) -> Time {
        origin + self.0.random_range(from * DAY..to * DAY)
    }
}

/// What an account is really like. Only some of it shows in the CRM.
struct Character {
    fit: f64,
    engagement: f64,
    size: f64,
}

impl World {
    pub fn new(seed: u64) -> Self {
        let edition = |index: usize| {
            let (show, year) = (index / EDITIONS_PER_SHOW, FIRST_YEAR + (index % EDITIONS_PER_SHOW) as i32);
            let (name, month, day) = SHOWS[show];
            let last_day = date(year, month, day);
            Edition {
                name: format!("{name} {year}"),
                show,
                last_day,
                cutoff: midnight(last_day + chrono::Duration::days(1)),
            }
        };
        let editions = (0..SHOWS.len() * EDITIONS_PER_SHOW).map(edition).collect();
        Self { seed, editions, exported: midnight(date(2026, 2, 16)) }
    }

    pub fn show_name(&self, edition: &Edition) -> &'static str {
        SHOWS[edition.show].0
    }

    /// Each account has a stream of its own, so that any number of them can be made in parallel.
    pub fn account(&self, number: usize) -> Account {
        let mut random = seeded(self.seed);
        random.set_stream(number as u64);
        let dice = &mut Dice(random);
        let character = Character { fit: dice.normal(), engagement: dice.normal(), size: dice.normal() };
        let shows: &[usize] =
            [&[0][..], &[1], &[0, 1]][usize::from(dice.chance(0.48)).max(2 * usize::from(dice.chance(0.12)))];
        let debut = |dice: &mut Dice| if dice.chance(0.66) { 0 } else { 1 + dice.below(2) };
        let debuts: Vec<usize> = shows.iter().map(|show| show * EDITIONS_PER_SHOW + debut(dice)).collect();
        let created = dice.between(debuts.iter().map(|&e| self.editions[e].cutoff).min().unwrap_or(0), -700, -320);
        let employees = (40.0 * (0.8 * character.size).exp()).round() + 2.0;
        let mut account = Account {
            number,
            created,
            modified: created,
            industry: INDUSTRIES[dice.below(INDUSTRIES.len())],
            fit_score: Track::starting(created, ""),
            partner: Track::starting(created, ""),
            employees: Track::starting(created, employees),
            health: Track::starting(created, 50),
            owner: Track::starting(created, dice.below(SALES_REPS)),
            ..Account::default()
        };
        account.fit_score.set(dice.between(created, 1, 14), (55.0 + 14.0 * character.fit).round().clamp(1.0, 99.0));
        if dice.chance(0.03) {
            account.partner.set(dice.between(created, 1, 60), ["Silver", "Gold"][dice.below(2)]);
        }
        // Head counts and territories change for reasons of their own.
        for _ in 0..dice.count(1.2) {
            account.employees.set(dice.between(created, 1, 1900), (employees * (0.15 * dice.normal()).exp()).round());
        }
        for _ in 0..dice.count(0.3) {
            account.owner.set(dice.between(created, 1, 1900), dice.below(SALES_REPS));
        }
        let lapses: Vec<Option<Time>> =
            debuts.iter().map(|&debut| self.exhibit(&mut account, &character, debut, dice)).collect();
        if let Some(Some(lost)) = lapses.iter().max().filter(|_| !lapses.contains(&None)) {
            account.lost_reason = if dice.chance(0.45) { REASONS[dice.below(REASONS.len())] } else { "" };
            account.modified = if account.lost_reason.is_empty() { account.modified } else { *lost };
            if dice.chance(0.4) {
                account.owner.set(dice.between(*lost, 0, 10), WIN_BACK_TEAM);
            }
        }
        self.export(account)
    }

    /// Plays out one show from the account's debut, and gives the time at which it lapsed, if it did.
    fn exhibit(&self, account: &mut Account, character: &Character, debut: usize, dice: &mut Dice) -> Option<Time> {
        let stand =
            |dice: &mut Dice| (6.0 * (0.55 * character.size + 0.2 * dice.normal()).exp()).round().max(3.0) * 3.0;
        let mut area = stand(dice);
        let signed = dice.between(self.editions[debut].cutoff, -280, -190);
        let mut first = opportunity(debut, signed - 20 * DAY, area, dice);
        first.stage.set(signed, "Closed Won");
        first.contract.set(signed, "Signed");
        self.book(account, first, area, signed, dice);
        for index in debut..(debut + 1).next_multiple_of(EDITIONS_PER_SHOW) - 1 {
            let close = self.editions[index].cutoff;
            let mood = dice.normal();
            if dice.chance(0.85) {
                let score = (7.0 + 1.7 * mood + 0.5 * dice.normal()).round().clamp(0.0, 10.0);
                account.surveys.push(event(close - 1 - dice.between(0, 0, 2), index, score, ""));
            }
            for _ in 0..dice.count((0.2 + 0.7 * character.engagement).exp()) {
                account.sessions.push(event(dice.between(close, -100, 0), index, 1.0 + dice.count(3.0) as f64, ""));
            }
            account
                .health
                .set(dice.between(close, -40, -10), (50.0 + 1.5 * character.fit + 12.0 * dice.normal()).round());
            let log_odds =
                -0.9 - 0.7 * character.fit - 0.55 * mood - 0.45 * character.engagement - 0.25 * character.size;
            let on_risk_list = dice.chance(sigmoid(-2.0 - 0.9 * mood - 0.5 * character.fit));
            let churned = dice.chance(sigmoid(log_odds - 0.3 * f64::from(on_risk_list)));
            account.outcomes.push(Outcome { edition: index, churned, on_risk_list });
            account
                .health
                .set(dice.between(close, 4, 26), (52.0 - 5.0 * f64::from(churned) + 12.0 * dice.normal()).round());
            for _ in 0..dice.count(if churned { 0.5 } else { 1.5 }) {
                account.sessions.push(event(dice.between(close, 3, 80), index, 1.0 + dice.count(3.0) as f64, ""));
            }
            // Reps tidy the records of accounts that they are still talking to.
            if dice.chance(if churned { 0.15 } else { 0.7 }) {
                account.modified = account.modified.max(dice.between(close, 1, 140));
            }
            area = if dice.chance(0.6) { area } else { stand(dice) };
            if let Some(lapsed) = self.negotiate(account, index, churned, area, dice) {
                return Some(lapsed);
            }
        }
        None
    }

    /// The renewal after one edition, as sales records it. Gives the time of the loss, if it was lost.
    fn negotiate(
        &self,
        account: &mut Account,
        index: usize,
        churned: bool,
        area: f64,
        dice: &mut Dice,
    ) -> Option<Time> {
        let close = self.editions[index].cutoff;
        let on_site = !churned && dice.chance(0.08);
        let opened = if on_site { dice.between(close, -2, -1) } else { dice.between(close, 2, 30) };
        let decided = if on_site { opened + 3600 } else { dice.between(opened, 15, 105) };
        let mut renewal = opportunity(index + 1, opened, area, dice);
        if dice.chance(if churned { 0.3 } else { 0.75 }) {
            renewal.stage.set(opened + (decided - opened) / 3, "Negotiation");
        }
        if dice.chance(if churned { 0.12 } else { 0.65 }) {
            renewal.contract.set(opened + (decided - opened) / 2, "Sent");
        }
        if dice.chance(if churned { 0.5 } else { 0.6 }) {
            renewal.stage.set(decided, if churned { "Closed Lost" } else { "Closed Won" });
            match churned {
                true => renewal.loss_reason.set(decided, REASONS[dice.below(REASONS.len())]),
                false => renewal.contract.set(decided, "Signed"),
            }
        }
        if churned {
            account.opportunities.push(renewal);
            return Some(decided);
        }
        self.book(account, renewal, area, decided, dice);
        None
    }

    /// The stand and invoices that follow a yes.
    fn book(&self, account: &mut Account, opportunity: Opportunity, area: f64, agreed: Time, dice: &mut Dice) {
        let (edition, amount) = (opportunity.edition, opportunity.amount);
        let close = self.editions[edition].cutoff;
        let is_quick = agreed - opportunity.created < DAY;
        let assigned = if is_quick { agreed + 600 } else { dice.between(agreed, 1, 150) };
        let stand = format!("{}{}", ["A", "B", "C", "D"][dice.below(4)], 10 + dice.below(890));
        account.stands.push(event(assigned, edition, area, &stand));
        let deposit = if dice.chance(0.6) { (amount * 0.25).round() } else { 0.0 };
        if deposit > 0.0 {
            account.invoices.push(event(dice.between(agreed, 0, 20), edition, deposit, "Deposit"));
        }
        account.invoices.push(event(dice.between(close, -70, -35), edition, amount - deposit, "Balance"));
        account.opportunities.push(opportunity);
    }

    /// Forgets whatever had not happened by the day of the export.
    fn export(&self, mut account: Account) -> Account {
        for events in [&mut account.stands, &mut account.invoices, &mut account.surveys, &mut account.sessions] {
            events.retain(|event| event.at < self.exported);
            events.sort_by_key(|event| event.at);
        }
        account.opportunities.sort_by_key(|opportunity| opportunity.created);
        let of_opportunities =
            account.opportunities.iter_mut().flat_map(|o| [&mut o.stage, &mut o.contract, &mut o.loss_reason]);
        of_opportunities.for_each(|track| track.settle(self.exported));
        for track in [
            &mut account.fit_score,
            &mut account.partner,
            &mut account.employees,
            &mut account.health,
            &mut account.owner,
        ] {
            track.settle(self.exported);
            account.modified = account.modified.max(track.0.last().map_or(0, |write| write.0));
        }
        account
    }
}

fn event(at: Time, edition: usize, amount: f64, label: &str) -> Event {
    Event { at, edition, amount, label: label.into() }
}

fn opportunity(edition: usize, created: Time, area: f64, dice: &mut Dice) -> Opportunity {
    let amount = (area * (68.0 + 4.0 * dice.normal())).round() * 10.0;
    let [stage, contract, loss_reason] = ["Contacted", "", ""].map(|value| Track::starting(created, value));
    Opportunity { edition, created, amount, stage, contract, loss_reason }
}
