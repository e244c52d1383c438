//! On seeded random histories of every shape.

use crate::join::{DATED_SHAPES, Deal, Shape, deals, export, replay, stamp};
use crate::support::{Folder, cells};

const FILES: [&str; 2] = ["deal.csv", "history.csv"];
const SEEDS: u64 = 5;

fn each_export(test: impl Fn(&Folder, Shape, &str)) {
    for seed in 0..SEEDS {
        for shape in DATED_SHAPES.into_iter().chain([Shape::Snapshots]) {
            test(&export(&deals(seed), shape, seed), shape, &format!("seed {seed}, {shape:?}"));
        }
    }
}

fn files(shape: Shape) -> &'static [&'static str] {
    &FILES[usize::from(shape == Shape::OwnVersions)..]
}

fn rewind(folder: &Folder, from: &str, hour: i64, to: &str) {
    folder.run(&format!("rewind {from} --at {} -o {to}", stamp(hour))).expect(0);
}

#[test]
fn rewinding_to_after_the_export_changes_no_byte() {
    each_export(|folder, shape, name| {
        rewind(folder, ".", 5000, "later");
        for file in files(shape) {
            assert!(folder.read(&format!("later/{file}")) == folder.read(file), "{name}, {file}");
        }
    });
}

#[test]
fn rewinding_in_two_steps_equals_rewinding_in_one() {
    each_export(|folder, shape, name| {
        for (late, early) in [(1500, 960), (972, 612)] {
            rewind(folder, ".", late, &format!("step{late}"));
            rewind(folder, &format!("step{late}"), early, &format!("two{late}"));
            rewind(folder, ".", early, &format!("one{late}"));
            for file in files(shape) {
                let [two, one] = ["two", "one"].map(|steps| folder.read(&format!("{steps}{late}/{file}")));
                assert_eq!(two, one, "{name}, {file}, hours {late} and {early}");
            }
        }
    });
}

/// The rows of a rewound table, read with no knowledge of history.
fn read_plainly(text: &str) -> Vec<Deal> {
    let mut rows = cells(text);
    let header = rows.remove(0);
    let get =
        |row: &[String], name: &str| header.iter().position(|other| other == name).map(|column| row[column].clone());
    let number = |row: &[String], name: &str| get(row, name).unwrap().parse::<usize>().unwrap();
    rows.retain(|row| get(row, "Until").is_none_or(|until| until.is_empty()));
    rows.sort_by_key(|row| number(row, "Id"));
    let deal = |row: &Vec<String>| Deal {
        account: number(row, "Account"),
        states: vec![(
            (0..).find(|&hour| Some(stamp(hour)) == get(row, "Created")).unwrap(),
            ["Stage", "Amount"].map(|name| get(row, name).unwrap()),
        )],
    };
    rows.iter().map(deal).collect()
}

#[test]
fn a_plain_read_of_the_rewound_files_equals_the_join() {
    // The last feature counts edits, which the table alone does not show.
    let without_edits = |rows: &str| -> Vec<String> {
        rows.split(' ').map(|row| row.split(',').take(5).collect::<Vec<_>>().join(",")).collect()
    };
    each_export(|folder, shape, name| {
        for hour in [240, 612, 960, 1500] {
            rewind(folder, ".", hour, &hour.to_string());
            let plain = replay(&read_plainly(&folder.read(&format!("{hour}/{}", files(shape)[0]))), hour);
            let joined = folder.build(&format!("--at {}", stamp(hour)));
            assert_eq!(without_edits(&plain), without_edits(&joined), "{name}, hour {hour}");
            let entries = cells(&folder.read(&format!("{hour}/history.csv")));
            assert!(entries[1..].iter().all(|entry| entry[1] < stamp(hour)), "{name}, hour {hour}");
        }
    });
}
