//! The features that a data scientist would compute, and the moments at which they might read them.

use super::damage::Record;
use super::world::{DAY, HEALTH, Order, PLAN, Row, SEATS, Time, World};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Feature {
    Health,
    Seats,
    Plan,
    Region,
    Orders90d,
    Spend365d,
    DaysSinceOrder,
}

#[derive(Clone, Copy)]
pub enum Reading<'a> {
    /// The truth, so many days after the cutoff.
    After(Time),
    Today,
    /// Trusts the exports, and takes the last change before the cutoff where there is one.
    LastChange(&'a [Record]),
    /// Trusts the exports, and undoes the later changes in today's values.
    Undo(&'a [Record]),
}

pub const AT_CUTOFF: Reading = Reading::After(0);

impl Feature {
    pub fn name(self) -> &'static str {
        match self {
            Self::Health => "health",
            Self::Seats => "seats",
            Self::Plan => "plan",
            Self::Region => "region",
            Self::Orders90d => "orders_90d",
            Self::Spend365d => "spend_365d",
            Self::DaysSinceOrder => "days_since_order",
        }
    }

    pub fn declaration(self) -> &'static str {
        match self {
            Self::Health => "table = 'account', column = 'Health'",
            Self::Seats => "table = 'account', column = 'Seats'",
            Self::Plan => "table = 'account', column = 'Plan'",
            Self::Region => "table = 'account', column = 'Region'",
            Self::Orders90d => "table = 'orders', agg = 'count', days = 90",
            Self::Spend365d => "table = 'orders', column = 'Amount', agg = 'sum', days = 365",
            Self::DaysSinceOrder => "table = 'orders', agg = 'days_since'",
        }
    }

    /// One value per row, with NaN for a blank.
    pub fn read(self, world: &World, reading: Reading) -> Vec<f64> {
        world.rows.iter().map(|row| self.value(world, row, reading).map_or(f64::NAN, |value| value as f64)).collect()
    }

    fn value(self, world: &World, row: &Row, reading: Reading) -> Option<i64> {
        let account = &world.accounts[row.account];
        let (now, orders) = match reading {
            Reading::After(days) => (row.cutoff + days * DAY, &account.orders),
            Reading::Today => (world.today, &account.orders),
            Reading::LastChange(records) | Reading::Undo(records) => (row.cutoff, &records[row.account].orders),
        };
        let field = |field: usize| {
            let today = account.latest().fields[field];
            match reading {
                Reading::After(_) | Reading::Today => account.fields_at(now)[field],
                Reading::LastChange(records) | Reading::Undo(records) => {
                    let pairs = records[row.account].versions.windows(2);
                    let mut changes = pairs.filter(|pair| pair[0].fields[field] != pair[1].fields[field]);
                    let last = changes.clone().rfind(|pair| pair[1].at < now).map(|pair| pair[1].fields[field]);
                    let undone = changes.find(|pair| pair[1].at >= now).map_or(today, |pair| pair[0].fields[field]);
                    last.filter(|_| matches!(reading, Reading::LastChange(_))).unwrap_or(undone)
                }
            }
        };
        let within = |days: Time| orders.iter().filter(move |order| (now - days * DAY..now).contains(&order.at));
        let days_since = |order: &Order| (now - order.at) / DAY;
        match self {
            Self::Health => Some(field(HEALTH)),
            Self::Seats => Some(field(SEATS)),
            Self::Plan => Some(field(PLAN)),
            Self::Region => Some(account.region as i64),
            Self::Orders90d => Some(within(90).count() as i64),
            Self::Spend365d => Some(within(365).map(|order| order.amount).sum()),
            Self::DaysSinceOrder => orders.iter().rfind(|order| order.at < now).map(days_since),
        }
    }
}
