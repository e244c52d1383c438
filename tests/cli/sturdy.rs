//! Long histories, bombs, signals, full disks and outputs that clash.

use std::io::Write;

use polars::prelude::{Column, DataFrame};
use rand::seq::IndexedRandom;

use crate::ordinary::parquet;
use crate::support::{Folder, logged, seeded, table};

const CONFIG: &str = "leakcheck.toml";
const SCAN: &str = "scan t --target y";

fn flat() -> Folder {
    Folder::with(&[("t", &table("y,x", 60, |row| format!("{},{}", row % 2, row % 7)))])
}

#[test]
fn two_years_of_daily_snapshots_are_read_and_rewound() {
    let config = "[tables.a]\nfile = 'a.csv'\nid = 'Id'\naccount = 'Id'
        [[tables.a.history]]\nfile = 'days'\nid = 'Id'\nat = 'day'\nsnapshots = true
        [features]\nsize = { table = 'a', column = 'Size' }";
    let folder = Folder::with(&[(CONFIG, config), ("a.csv", "Id,Size\nA,9")]);
    let parts = [5, 9].map(|size| parquet(polars::df!("Id" => ["A"], "Size" => [size]).unwrap()));
    for (number, day) in chrono::NaiveDate::from_ymd_opt(2021, 1, 1).unwrap().iter_days().take(800).enumerate() {
        folder.write(&format!("days/day={day}/0.parquet"), &parts[usize::from(number >= 730)]);
    }
    assert_eq!(folder.build("--at 2022-06-01"), "A,5");
    folder.run("rewind --at 2022-06-01 -o out").expect(0);
    assert_eq!(folder.read("out/a.csv"), "Id,Size\nA,5\n");
}

#[test]
fn a_placeholder_is_no_cutoff() {
    let folder = logged("A,a\nB,b", "A,2024-01-05,Tier,b,a");
    folder.append(CONFIG, "[outcomes]\nfile = 'o.csv'\naccount = 'Id'\ncutoff = 'At'\nchurned = 'C'");
    folder.write("o.csv", "Id,At,C\nA,2024-03-01,1\nB,9999-12-31,0\n").run("audit").refuses(&["line 3", "9999-12-31"]);
}

#[test]
fn bombs_are_refused() {
    let mut member = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    member.write_all("y,x\n".repeat(1 << 18).as_bytes()).unwrap();
    flat().write("t", member.finish().unwrap().repeat(1000)).run(SCAN).refuses(&["200 times its size"]);
    let rows = 3_000_000;
    let constant = DataFrame::new(rows, vec![Column::new("y".into(), [true]).new_from_index(0, rows)]).unwrap();
    flat().write("t", parquet(constant)).run(SCAN).refuses(&["3,000,000 rows", "limit"]);
}

#[test]
fn a_stray_cell_in_the_far_corner_of_a_sheet_is_no_row() {
    let mut book = rust_xlsxwriter::Workbook::new();
    let sheet = book.add_worksheet().write_row(0, 0, ["y", "x"]).unwrap();
    sheet.write_row_matrix(1, 0, (0..60).map(|row| [row % 2, row % 7])).unwrap().write(1_048_575, 200, "oops").unwrap();
    let report = flat().write("t", book.save_to_buffer().unwrap()).report(SCAN);
    assert!(report["inputs"][0]["rows"] == 60 && report["features"].as_array().unwrap().len() == 1);
}

#[test]
fn damaged_parquet_prints_no_panic() {
    let (folder, whole) = (flat(), parquet(polars::df!("y" => [0, 1, 0], "x" => ["a", "b", "c"]).unwrap()));
    for place in (4..whole.len()).step_by(13) {
        let mut bytes = whole.clone();
        bytes[place] ^= 0x55;
        let run = folder.write("t", bytes).run(SCAN);
        assert!(run.status <= 2 && !run.stderr.contains("panicked"), "{place}: {}", run.stderr);
    }
}

#[test]
fn a_garbled_history_is_rewound_or_refused() {
    let ids = ["A", "A", "B", "", "Z", "'A"];
    let times =
        ["2024-01-05", "2024-06-01", "2024-06-01 00:00:00", "0001-01-01", "9999-12-31 23:59:59", "45000", "1e12"];
    let fields = ["Tier", "Tier", "tier", "Id", "created", ""];
    let values =
        ["a", "b", "", "null", "1e308", "-1 days", "9999999 days", "£5", "€5", "2024-02-30", "9999-12-31", "true", "A"];
    let (mut random, mut rewound) = (seeded(1), 0);
    for _ in 0..60 {
        let mut pick = |choices: &[&'static str]| *choices.choose(&mut random).unwrap();
        let today = format!("A,{}\nB,{}", pick(&values), pick(&values));
        let log = [(); 4].map(|()| [&ids[..], &times, &fields, &values, &values].map(&mut pick).join(",")).join("\n");
        let run = logged(&today, &log).run("rewind --at 2024-03-01 -o out");
        assert!(run.status == 0 || (run.status == 2 && run.stderr.contains("fix: ")), "{today}\n{log}\n{}", run.stderr);
        rewound += usize::from(run.status == 0);
    }
    assert!(rewound >= 10, "{rewound}");
}

#[test]
fn records_and_reports_do_not_replace_each_other() {
    let folder = flat();
    folder.run(&format!("{SCAN} --record record --json report")).expect(0);
    let before = [folder.read("record"), folder.read("report")];
    folder.run(&format!("{SCAN} --json record")).refuses(&["record of earlier audits"]);
    folder.run(&format!("{SCAN} --record report")).refuses(&["not a leakcheck record"]);
    folder.run(&format!("{SCAN} --record -")).refuses(&["must be a file"]);
    assert_eq!([folder.read("record"), folder.read("report")], before);
    assert!(!folder.path("-").exists());
}

#[cfg(target_os = "linux")]
mod devices {
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Command, Stdio};
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_log_on_standard_output_is_added_to() {
        let folder = flat();
        let log = std::fs::File::options().append(true).open(folder.write("log", "earlier\n").path("log")).unwrap();
        assert!(
            folder.command(&format!("{SCAN} --markdown /dev/stdout")).stdout(log).output().unwrap().status.success()
        );
        assert!(folder.read("log").starts_with("earlier\n#"), "{}", folder.read("log"));
    }

    #[test]
    fn piped_input_is_read_whole() {
        let folder = flat();
        for name in ["-", "/dev/stdin"] {
            let mut command = folder.command(&format!("scan {name} --target y --record record"));
            let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
            child.stdin.take().unwrap().write_all(folder.read("t").as_bytes()).unwrap();
            assert!(child.wait().unwrap().success());
        }
        assert_eq!(folder.read("record").matches("\"rows\":60").count(), 2);
    }

    #[test]
    fn a_full_disk_is_named() {
        flat().run(&format!("{SCAN} --json /dev/full")).refuses(&["disk is full"]);
    }

    #[test]
    fn a_signal_leaves_no_draft() {
        for (arguments, within) in [("snapshot", "snapshots"), ("rewind --at 2024-03-01 -o to/out", "to")] {
            // Reading a pipe that nobody writes to holds the run while its draft exists.
            let folder = Folder::with(&[(CONFIG, "[tables.a]\nfile = 'pipe'\naccount = 'Id'")]);
            assert!(Command::new("mkfifo").arg(folder.path("pipe")).status().unwrap().success());
            std::fs::create_dir(folder.path(within)).unwrap();
            let drafts = || std::fs::read_dir(folder.path(within)).unwrap().count();
            let mut child = folder.command(arguments).spawn().unwrap();
            while drafts() == 0 && child.try_wait().unwrap().is_none() {
                std::thread::sleep(Duration::from_millis(10));
            }
            // SAFETY: the call takes no pointer, and the process is our own child.
            unsafe { libc::kill(child.id() as i32, libc::SIGTERM) };
            assert_eq!((child.wait().unwrap().signal(), drafts()), (Some(libc::SIGTERM), 0));
        }
    }
}
