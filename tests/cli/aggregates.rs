//! Distinct counts, medians, spreads and comparisons: declared, and traced.

use std::collections::BTreeSet;

use chrono::{Days, NaiveDate};
use rand::RngExt;

use crate::support::{Folder, cells, item, seeded, table};

const ORDERS: &str = "[tables.o]\nfile = 'o.csv'\naccount = 'A'\ncreated = 'At'\nappend_only = true";
/// The last row comes after the cutoff.
const ROWS: &str = "A,At,V,Item,Band,Paid,Due
    a,2024-01-01 09:00,10,pen,>50,2024-02-01 00:00,2024-02-01
    a,2024-01-01 17:00,50,ink,small,2024-02-01 18:00,2024-02-02
    a,2024-02-10 09:00,50,pen,small,2024-02-02 00:00,2024-02-03
    a,2024-02-20 09:00,90,,>50,2024-01-31 23:00,
    a,2024-02-21 09:00,,cap,small,,
    b,2024-01-05 09:00,7,pen,small,,
    a,2024-03-05 09:00,999,mug,>50,2024-03-05 09:00,2024-03-05";

fn declaring(top: &str, feature: &str) -> Folder {
    let config = format!("{top}\n{ORDERS}\n[features]\nx = {{ table = 'o', {feature} }}");
    Folder::with(&[("leakcheck.toml", &config), ("o.csv", ROWS)])
}

/// The feature for accounts `a` and `b`.
fn built(folder: &Folder) -> Vec<String> {
    let rows = cells(&folder.build("--at 2024-02-29").replace(' ', "\n"));
    rows.iter().map(|row| row.last().unwrap().clone()).collect()
}

#[test]
fn distinct_median_and_std_have_their_known_values() {
    for (feature, expected) in [
        ("agg = 'distinct', column = 'Item'", ["3", "1"]),
        ("agg = 'distinct', column = 'V'", ["3", "1"]),
        ("agg = 'distinct', column = 'Item', days = 30", ["2", "0"]),
        ("agg = 'distinct'", ["4", "1"]),
        ("agg = 'distinct', where = { Item = 'pen' }", ["2", "1"]),
        ("agg = 'median', column = 'V'", ["50", "7"]),
        ("agg = 'median', column = 'V', days = 30", ["70", ""]),
        // 10, 50 and 90 have squared deviations of 3,200 in all.
        ("agg = 'std', column = 'V', where = { Item = { not = 'ink' } }", ["40", ""]),
        ("agg = 'std', column = 'V', where = { V = 50 }", ["0", ""]),
    ] {
        assert_eq!(built(&declaring("", feature)), expected, "{feature}");
    }
    declaring("", "agg = 'median', column = 'Item'").run("build -o - --at 2024-02-29").refuses(&["not a number"]);
}

#[test]
fn distinct_days_are_those_of_the_time_zone() {
    let folder = declaring("timezone = 'Asia/Tokyo'", "agg = 'distinct'");
    folder.write("o.csv", "A,At\na,2024-01-01T14:00:00Z\na,2024-01-01T16:00:00Z\nb,2024-01-01\nb,2024-01-01\n");
    assert_eq!(built(&folder), ["2", "1"]);
}

#[test]
fn comparisons_keep_the_rows_within_their_limits() {
    for (condition, expected) in [
        ("V = { above = 50 }", "1"),
        ("V = '>50'", "1"),
        ("V = { at_least = 50 }", "3"),
        ("V = '>= 50'", "3"),
        ("V = { below = 50 }", "1"),
        ("V = '<=50'", "3"),
        ("V = { above = 10, at_most = 50.5 }", "2"),
        ("V = ['<50', '>50', '']", "3"),
        ("V = { not = { above = 50 } }", "4"),
        ("Due = { above = 2024-02-01 }", "2"),
        ("Due = '<2024-02-03'", "2"),
        ("Paid = { above = 2024-02-01 }", "1"),
        ("Paid = { at_most = 2024-02-01 }", "3"),
        ("Paid = { at_least = 2024-02-01 }", "3"),
        ("Paid = { above = 2024-02-01T00:00:00 }", "2"),
        ("Band = '>50'", "2"),
    ] {
        let folder = declaring("", &format!("agg = 'count', where = {{ {condition} }}"));
        assert_eq!(built(&folder)[0], expected, "{condition}");
    }
}

#[test]
fn limits_that_leave_nothing_between_them_are_named() {
    for (limits, is_empty) in
        [("above = 9, below = 2", true), ("above = 5, at_most = 5", true), ("at_least = 5, at_most = 5", false)]
    {
        let run = declaring("", &format!("agg = 'count', where = {{ V = {{ {limits} }} }}"))
            .run("build -o - --at 2024-02-29");
        assert_eq!(run.expect(0).stderr.contains("never holds"), is_empty, "{limits}");
    }
}

#[test]
fn a_comparison_that_cannot_be_made_is_refused() {
    for (condition, problem) in [
        ("Item = '>50'", "cannot compare"),
        ("Item = { above = 50 }", "cannot compare"),
        ("V = '>lots'", "cannot compare"),
        ("V = { below = 2024-01-01 }", "cannot compare"),
        ("Due = '>50'", "cannot compare"),
        ("V = '!=5'", "`{ not = … }`"),
        ("Item = '== x'", "cannot compare"),
        ("V = { over = 50 }", "`at_least`"),
        ("V = { above = 5, not = 7 }", "`at_least`"),
    ] {
        let folder = declaring("", &format!("agg = 'count', where = {{ {condition} }}"));
        folder.run("build -o - --at 2024-02-29").refuses(&[problem]);
    }
}

#[test]
fn columns_of_busy_accounts_are_traced_and_dated() {
    const ACCOUNTS: usize = 500;
    const CUTOFF_DAY: u64 = 200;
    let mut random = seeded(3);
    let mut account = |_| {
        let order = |_| (random.random_range(0..300), random.random_range(0..60), random.random_range(100..9000));
        let mut orders: Vec<(u64, u64, u64)> = (0..160).map(order).collect();
        orders.truncate(random.random_range(40..160));
        (orders, random.random_bool(0.3))
    };
    let accounts: Vec<_> = (0..ACCOUNTS).map(&mut account).collect();
    let date = |day| NaiveDate::from_ymd_opt(2023, 1, 1).unwrap() + Days::new(day);
    let orders = |i: usize| {
        let line =
            |&(day, item, cents): &(u64, u64, u64)| format!("{i},{},p{item},{}", date(day), cents as f64 / 100.0);
        accounts[i].0.iter().map(line).collect::<Vec<_>>().join("\n")
    };
    let row = |i: usize| {
        let within = |days: u64, late: u64| {
            let end = CUTOFF_DAY + late;
            accounts[i].0.iter().filter(move |order| order.0 <= end && order.0 + days > end)
        };
        let days = |late| within(90, late).map(|order| order.0).collect::<BTreeSet<_>>().len();
        let items = |late| within(999, late).map(|order| order.1).collect::<BTreeSet<_>>().len();
        let log_spend = |late| (within(180, late).map(|order| order.2).sum::<u64>() as f64).ln_1p();
        let [now, later] = [0, 23].map(|late| format!("{},{},{}", days(late), items(late), log_spend(late)));
        format!("{i},{},{},{now},{later}", date(CUTOFF_DAY), accounts[i].1)
    };
    let folder = Folder::with(&[
        ("leakcheck.toml", &format!("{ORDERS}\n[model]\naccount = 'A'\ncutoff = 'Cutoff'\ntarget = 'C'")),
        ("o.csv", &table("A,At,Item,V", ACCOUNTS, orders)),
        ("t.csv", &table("A,Cutoff,C,f,k,m,f2,k2,m2", ACCOUNTS, row)),
    ]);
    let report = folder.report("audit --train t.csv");
    for (honest, late) in [("f", "f2"), ("k", "k2"), ("m", "m2")] {
        assert_eq!(item(&report, honest)["verdict"], "clean", "{honest}");
        assert_eq!(item(&report, late)["verdict"], "late", "{late}");
        assert_eq!(item(&report, late)["read_between"], serde_json::json!([23, 23]), "{late}");
    }
}

#[test]
fn a_column_of_thousands_of_orders_is_dated_from_a_cutoff_at_noon() {
    const ACCOUNTS: usize = 40;
    const NOON: i64 = (200 * 24 + 12) * 60;
    let mut random = seeded(4);
    let mut minutes = |_| (0..3000).map(|_| random.random_range(0..300 * 24 * 60)).collect();
    let accounts: Vec<Vec<i64>> = (0..ACCOUNTS).map(&mut minutes).collect();
    let start = NaiveDate::from_ymd_opt(2023, 1, 1).unwrap().and_time(chrono::NaiveTime::MIN);
    let time = |minute: i64| start + chrono::TimeDelta::minutes(minute);
    let orders =
        |i: usize| accounts[i].iter().map(|&at| format!("{i},{},p,1", time(at))).collect::<Vec<_>>().join("\n");
    let row = |i: usize| {
        let count = accounts[i].iter().filter(|&&at| at < NOON + 23 * 24 * 60).count();
        format!("{i},{},{},{count}", time(NOON), i % 2)
    };
    let folder = Folder::with(&[
        ("leakcheck.toml", &format!("{ORDERS}\n[model]\naccount = 'A'\ncutoff = 'Cutoff'\ntarget = 'C'")),
        ("o.csv", &table("A,At,Item,V", ACCOUNTS, orders)),
        ("t.csv", &table("A,Cutoff,C,n", ACCOUNTS, row)),
    ]);
    assert_eq!(item(&folder.report("audit --train t.csv"), "n")["read_between"], serde_json::json!([23, 23]));
}

#[test]
fn days_to_a_monthly_bill_are_not_taken_for_next_months() {
    let day = |days: usize| NaiveDate::from_ymd_opt(2023, 1, 1).unwrap() + Days::new(days as u64);
    // In hours, over two years.
    let billed = |account: usize| (account * 7919 % 8000..730 * 24).step_by(730);
    let bills = |account: usize| {
        Vec::from_iter(billed(account).map(|hour| format!("{account},{} {:02}:30", day(hour / 24), hour % 24)))
            .join("\n")
    };
    let row = |account: usize| {
        let last = billed(account).map(|hour| hour / 24).filter(|&day| day < 500).max().unwrap();
        format!("{account},{},{},{}", day(500), account.is_multiple_of(7), last as i32 + 14 - 500)
    };
    let config = "[model]\naccount = 'Id'\ncutoff = 'Day'\ntarget = 'C'\n[tables.bills]\nfile = 'b.csv'\naccount = 'Id'\ncreated = 'At'";
    let folder = Folder::with(&[
        ("leakcheck.toml", config),
        ("b.csv", &table("Id,At", 1000, bills)),
        ("t.csv", &table("Id,Day,C,due", 1000, row)),
    ]);
    assert_eq!(folder.report("audit --train t.csv")["features"][0]["verdict"], "clean");
}
