//! A shop whose customers leave, often with others of their town, and are refunded and downgraded as they go.

use chrono::{Days, NaiveDate};
use leakcheck::{Table, Tables};
use polars::prelude::{Column, DataFrame, DataType};
use rand::RngExt;

use crate::support::{Folder, csv, seeded};

pub const CONFIG: &str = "rules = 'rules.toml'
    [model]\naccount = 'account'\ncutoff = 'cutoff'\ntarget = 'churned'
    [tables.accounts]\nid = 'account'\naccount = 'account'\ncreated = 'at'
    history = [{ file = 'log', id = 'account', at = 'at', field = 'field', old = 'old', new = 'new', since = 2023-12-01 }]
    [tables.orders]\nid = 'order'\naccount = 'account'\ncreated = 'at'\nappend_only = true
    [tables.refunds]\naccount = 'account'\ncreated = 'at'\nappend_only = true";
pub const RULES: &str = "[[field]]\nmatch = ['town', 'email']\nwritten = 'before-cutoff'";
const FILES: [&str; 4] = ["accounts", "orders", "refunds", "log"];
const EXPORTED: u64 = 420;

/// How a world is exported.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shape {
    /// For [`CONFIG`].
    Described,
    Shop,
    /// Accounts cancel, and that is their label.
    Subscriptions,
    /// A loader stamps the rows of events.
    Warehouse,
}

impl Shape {
    /// Of each of [`FILES`].
    fn headers(self) -> [&'static str; 4] {
        let log = "customer_id,changed_at,field,old_value,new_value";
        match self {
            Self::Described => {
                ["account,at,town,email,seats", "account,at,order", "account,at,order", "account,at,field,old,new"]
            }
            Self::Shop => [
                "customer_id,signup_date,town,email,seats",
                "customer_id,order_date,order_id",
                "customer_id,refunded_at,order_id",
                log,
            ],
            Self::Subscriptions => [
                "member_id,started_at,town,email,seats,cancelled_at",
                "member_id,visited_at,visit_id",
                "member_id,opened_at,visit_id",
                "member_id,changed_at,field,old_value,new_value",
            ],
            Self::Warehouse => [
                "customer_id,created_at,town,email,seats",
                "customer_id,created_at,id,_loaded_at",
                "customer_id,created_at,order_id,_loaded_at",
                log,
            ],
        }
    }
}

/// Cells in the order of the headers, of which each shape has the first few.
pub type Rows = Vec<Vec<String>>;

pub struct World {
    pub shape: Shape,
    pub accounts: Rows,
    pub orders: Rows,
    pub refunds: Rows,
    pub log: Rows,
}

pub fn day(number: u64) -> String {
    (NaiveDate::from_ymd_opt(2024, 1, 1).unwrap() + Days::new(number)).to_string()
}

pub fn table(header: &[&str], rows: &Rows) -> Table {
    let column = |(place, name): (usize, &&str)| {
        Column::new((*name).into(), Vec::from_iter(rows.iter().map(|row| row[place].as_str())))
    };
    DataFrame::new(rows.len(), header.iter().enumerate().map(column).collect()).unwrap().into()
}

fn rows(table: &Table) -> Rows {
    let frame = table.frame().unwrap();
    let mut rows = vec![Vec::new(); frame.height()];
    for column in frame.columns() {
        let texts = column.cast(&DataType::String).unwrap();
        rows.iter_mut()
            .zip(texts.str().unwrap().iter())
            .for_each(|(row, text)| row.push(text.unwrap_or_default().into()));
    }
    rows
}

impl World {
    /// Ids are numbers in half of the worlds, and churn is rare in a third.
    pub fn draw(seed: u64, shape: Shape) -> Self {
        let mut random = seeded(!seed);
        let (prefix, life) = (["", "C"][random.random_range(0..2)], [900, 900, 5000][random.random_range(0..3)]);
        let accounts = random.random_range(400..1200);
        let shocks = Vec::from_iter((0..accounts / 8).map(|_| 150 + random.random_range(0..life)));
        let mut world = Self { shape, accounts: Vec::new(), orders: Vec::new(), refunds: Vec::new(), log: Vec::new() };
        for number in 0..accounts {
            let (id, town, start) = (
                format!("{prefix}{}", 1000 + number),
                random.random_range(0..shocks.len()),
                random.random_range(0..120),
            );
            let end = if random.random_bool(0.7) {
                shocks[town] + random.random_range(0..15)
            } else {
                150 + random.random_range(0..life)
            };
            let (mut seats, gap, mut today, first) =
                (random.random_range(5..30), random.random_range(15..50), start, world.orders.len());
            while today < end.min(EXPORTED) {
                world.orders.push(vec![id.clone(), day(today), format!("{prefix}{}", 500_000 + world.orders.len())]);
                today += random.random_range(1..gap);
            }
            let (left, by_chance) = (end + random.random_range(0..20), start + random.random_range(1..900));
            for when in [by_chance.min(left), left].into_iter().filter(|&when| when < EXPORTED) {
                world.refunds.push(vec![id.clone(), day(when), world.orders[first][2].clone()]);
            }
            if left < EXPORTED {
                world.log.push(vec![id.clone(), day(left), "seats".into(), seats.to_string(), "1".into()]);
                seats = 1;
            }
            world.accounts.push(vec![
                id,
                day(start),
                format!("town {town}"),
                format!("u{number}@shop.example"),
                seats.to_string(),
                if end < EXPORTED { day(end) } else { String::new() },
            ]);
        }
        for row in world.orders.iter_mut().chain(&mut world.refunds) {
            row.push(format!("{} 23:00:00", row[1]));
        }
        [&mut world.orders, &mut world.refunds, &mut world.log]
            .into_iter()
            .for_each(|rows| rows.sort_by(|a, b| a[1].cmp(&b[1])));
        world
    }

    fn all(&self) -> impl Iterator<Item = (&str, Vec<&str>, &Rows)> {
        let rows = [&self.accounts, &self.orders, &self.refunds, &self.log];
        FILES
            .into_iter()
            .zip(self.shape.headers())
            .zip(rows)
            .map(|((name, header), rows)| (name, header.split(',').collect(), rows))
    }

    pub fn tables(&self) -> Tables {
        self.all().map(|(name, header, rows)| (name.into(), table(&header, rows))).collect()
    }

    /// From tables in the order of [`Self::tables`].
    pub fn read(tables: &Tables, shape: Shape) -> Self {
        let [accounts, orders, refunds, log] = [0, 1, 2, 3].map(|place| rows(&tables[place].1));
        Self { shape, accounts, orders, refunds, log }
    }

    pub fn export(&self, folder: &Folder) {
        self.all().for_each(|(name, header, rows)| _ = folder.write(&format!("{name}.csv"), as_csv(&header, rows)));
    }

    /// Exports it with [`CONFIG`].
    pub fn save(&self, folder: &Folder) {
        self.export(folder);
        let with_file = |config: String, name| {
            config.replace(&format!("[tables.{name}]"), &format!("[tables.{name}]\nfile = '{name}.csv'"))
        };
        folder.write("leakcheck.toml", FILES.into_iter().fold(CONFIG.replace("'log'", "'log.csv'"), with_file));
    }
}

pub fn as_csv(header: &[&str], rows: &Rows) -> String {
    let header = Vec::from_iter(header.iter().map(|name| name.to_string()));
    csv(&Vec::from_iter([&header].into_iter().chain(rows).map(|row| row[..header.len()].to_vec())))
}
