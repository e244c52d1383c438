//! Properties of the join, on seeded random histories, against a naive replay.

use chrono::{DateTime, Duration, Utc};
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::support::{Folder, Run, cells, csv, seeded};

const ACCOUNTS: usize = 12;
const FEATURES: &str = "[features]
    stage = { table = 'deal', column = 'Stage' }
    deals = { table = 'deal', agg = 'count', days = 20 }
    won = { table = 'deal', column = 'Amount', agg = 'sum', where = { Stage = 'Won' } }
    largest = { table = 'deal', column = 'Amount', agg = 'max' }
    edits = { table = 'deal', column = 'Stage', agg = 'changes', days = 15 }";
const TABLE: &str = "[tables.deal]\nfile = 'deal.csv'\nid = 'Id'\naccount = 'Account'\ncreated = 'Created'\n[[tables.deal.history]]\nfile = 'history.csv'\nid = 'Id'\nat = 'At'\nsince = 2023-01-01";

/// Each state of a deal: the hour from which it held, its stage and its amount.
pub struct Deal {
    pub account: usize,
    pub states: Vec<(i64, [String; 2])>,
}

fn time(hour: i64) -> DateTime<Utc> {
    DateTime::from_timestamp(1_704_067_200, 0).unwrap() + Duration::hours(hour)
}

pub fn stamp(hour: i64) -> String {
    time(hour).to_rfc3339()
}

/// Times fall on a coarse grid, so that many writes land exactly on a cutoff or a window's edge.
pub fn deals(seed: u64) -> Vec<Deal> {
    let mut random = seeded(seed);
    let deal = |number| {
        let mut hour = 12 * random.random_range(0..100);
        let mut state = |hour| {
            let stage = ["", "Open", "Won", "Lost"][random.random_range(0..4)].to_string();
            let amount = ["", "5", "70", "200"][random.random_range(0..4)].to_string();
            (hour, [stage, amount], 12 * random.random_range(1..30))
        };
        let states = (0..1 + number % 6).map(|_| {
            let (at, values, wait) = state(hour);
            hour += wait;
            (at, values)
        });
        Deal { account: number % ACCOUNTS, states: states.collect() }
    };
    (0..45).map(deal).collect()
}

pub fn replay(deals: &[Deal], cutoff: i64) -> String {
    let row = |account: usize| {
        let own = deals.iter().enumerate().filter(|(_, deal)| deal.account == account && deal.states[0].0 < cutoff);
        let state = |deal: &Deal| deal.states.iter().rfind(|state| state.0 < cutoff).unwrap().1.clone();
        let amount = |deal: &Deal| state(deal)[1].parse::<i64>().ok();
        let stage =
            own.clone().max_by_key(|(id, deal)| (deal.states[0].0, *id)).map(|(_, deal)| state(deal)[0].clone());
        let own = own.map(|(_, deal)| deal);
        let recent = own.clone().filter(|deal| deal.states[0].0 >= cutoff - 20 * 24).count();
        let won: i64 = own.clone().filter(|deal| state(deal)[0] == "Won").filter_map(amount).sum();
        let largest = own.clone().filter_map(amount).max().map(|amount| amount.to_string());
        let is_edit = |pair: &&[(i64, [String; 2])]| {
            pair[0].1[0] != pair[1].1[0] && (cutoff - 15 * 24..cutoff).contains(&pair[1].0)
        };
        let edits = own.flat_map(|deal| deal.states.windows(2)).filter(is_edit).count();
        format!("{account},{},{recent},{won},{},{edits}", stage.unwrap_or_default(), largest.unwrap_or_default())
    };
    (0..ACCOUNTS).map(row).collect::<Vec<_>>().join(" ")
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Log,
    NewValuesOnly,
    Versions,
    Dbt,
    Fivetran,
    /// A version table that is its own history.
    OwnVersions,
    /// Taken an hour after every time at which a write can fall.
    Snapshots,
}

/// The shapes that date every write.
pub const DATED_SHAPES: [Shape; 6] =
    [Shape::Log, Shape::NewValuesOnly, Shape::Versions, Shape::Dbt, Shape::Fivetran, Shape::OwnVersions];
const LAST_HOUR: i64 = 3000;

pub fn export(deals: &[Deal], shape: Shape, seed: u64) -> Folder {
    let (mut today, mut history) = (Vec::new(), Vec::new());
    for (id, deal) in deals.iter().enumerate() {
        today.push(format!(
            "{id},{},{},{}",
            deal.account,
            stamp(deal.states[0].0),
            deal.states.last().unwrap().1.join(",")
        ));
        for (index, (hour, values)) in deal.states.iter().enumerate() {
            let (start, next) = (format!("{id},{}", stamp(*hour)), deal.states.get(index + 1).map(|next| next.0));
            let old = |field: usize| index.checked_sub(1).map(|previous| &deal.states[previous].1[field]);
            let changed =
                ["Stage", "Amount"].into_iter().enumerate().filter(|(field, _)| old(*field) != Some(&values[*field]));
            let inclusive_end = next
                .map_or("9999-12-31 23:59:59.999".into(), |next| (time(next) - Duration::milliseconds(1)).to_rfc3339());
            match shape {
                Shape::Log => history
                    .extend(changed.filter_map(|(f, name)| Some(format!("{start},{name},{},{}", old(f)?, values[f])))),
                Shape::NewValuesOnly => {
                    history.extend(changed.map(|(field, name)| format!("{start},{name},{}", values[field])))
                }
                Shape::Versions => history.push(format!("{start},{}", values.join(","))),
                Shape::Dbt => {
                    history.push(format!("{start},{},{}", values.join(","), next.map(stamp).unwrap_or_default()))
                }
                Shape::OwnVersions => {
                    let (created, end) = (stamp(deal.states[0].0), next.map(stamp).unwrap_or_default());
                    history.push(format!("{start},{},{end},{},{created}", values.join(","), deal.account))
                }
                Shape::Snapshots => history.extend(
                    (*hour..next.unwrap_or(LAST_HOUR))
                        .step_by(12)
                        .map(|hour| format!("{id},{},{}", stamp(hour + 1), values.join(","))),
                ),
                Shape::Fivetran => history.push(format!("{start},{},{inclusive_end}", values.join(","))),
            }
        }
    }
    let (header, settings) = match shape {
        Shape::Log => ("Id,At,Field,Old,New", "field = 'Field'\nold = 'Old'\nnew = 'New'"),
        Shape::NewValuesOnly => ("Id,At,Field,New", "field = 'Field'\nnew = 'New'"),
        Shape::Versions => ("Id,At,Stage,Amount", ""),
        Shape::Dbt | Shape::Fivetran => ("Id,At,stage,amount,Until", "until = 'Until'"),
        Shape::OwnVersions => ("Id,At,Stage,Amount,Until,Account,Created", "until = 'Until'"),
        Shape::Snapshots => ("Id,At,Stage,Amount", "snapshots = true"),
    };
    today.shuffle(&mut seeded(seed));
    history.shuffle(&mut seeded(seed));
    let table = if shape == Shape::OwnVersions { TABLE.replace("deal.csv", "history.csv") } else { TABLE.into() };
    Folder::with(&[
        ("leakcheck.toml", &format!("{table}\n{settings}\n{FEATURES}")),
        ("deal.csv", &format!("Id,Account,Created,Stage,Amount\n{}", today.join("\n"))),
        ("history.csv", &format!("{header}\n{}", history.join("\n"))),
    ])
}

#[test]
fn every_shape_of_history_equals_a_naive_replay() {
    for seed in 0..12 {
        let deals = deals(seed);
        for shape in DATED_SHAPES {
            let folder = export(&deals, shape, seed);
            for cutoff in [240, 612, 960, 1500] {
                assert_eq!(
                    folder.build(&format!("--at {}", stamp(cutoff))),
                    replay(&deals, cutoff),
                    "seed {seed}, {shape:?}, hour {cutoff}"
                );
            }
        }
    }
}

#[test]
fn later_writes_never_change_a_value_that_was_known() {
    for (seed, shape) in (20..40).zip([Shape::Log, Shape::Dbt].into_iter().cycle()) {
        let (mut deals, cutoff) = (deals(seed), 1200);
        let at = format!("--at {}", stamp(cutoff));
        let with_later_writes = export(&deals, shape, seed).build(&at);
        deals.iter_mut().for_each(|deal| deal.states.retain(|state| state.0 < cutoff));
        assert_eq!(export(&deals, shape, seed).build(&at), with_later_writes, "seed {seed}");
    }
}

#[test]
fn neither_row_order_nor_thread_count_changes_a_result() {
    let folder = Folder::demo(500, 3);
    let commands = [
        "audit --train train_leaky.csv --redact --json -",
        "audit --model boosted --offsets 30 --redact --json -",
        "scan train_leaky.csv --target Churned --group AccountId --json -",
        "build -o -",
    ];
    let results = |threads: &str| {
        commands.map(|arguments| Run::of(folder.command(arguments).env("RAYON_NUM_THREADS", threads)).stdout)
    };
    let expected = results("1");
    assert!(expected.iter().all(|output| output.len() > 5000));
    for entry in
        std::fs::read_dir(folder.path(".")).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap())
    {
        if entry.ends_with(".csv") {
            let mut rows = cells(&folder.read(&entry));
            rows[1..].shuffle(&mut seeded(1));
            folder.write(&entry, csv(&rows));
        }
    }
    assert!(results("7") == expected);
}
