//! What a slow command shows. Each is kept waiting for its input until it has shown enough.
#![cfg(unix)]

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{FromRawFd, OwnedFd};
use std::process::Stdio;
use std::ptr::null_mut;

use crate::support::{Folder, logged, table};

/// The screen's end of a terminal, and the program's.
fn terminal() -> (OwnedFd, OwnedFd) {
    let (mut screen, mut program) = (0, 0);
    // SAFETY: the call fills in two new descriptors, which nothing else owns.
    let ends = unsafe {
        assert_eq!(libc::openpty(&raw mut screen, &raw mut program, null_mut(), null_mut(), null_mut()), 0);
        [screen, program].map(|end| OwnedFd::from_raw_fd(end))
    };
    // Unlike the originals, clones are not handed down to other tests' commands.
    ends.map(|end| end.try_clone().unwrap()).into()
}

fn pipe() -> (OwnedFd, OwnedFd) {
    let (reader, writer) = std::io::pipe().unwrap();
    (reader.into(), writer.into())
}

/// Standard error and output of a command that gets `input` only once `enough` is on the former.
fn kept_waiting(folder: &Folder, arguments: &str, ends: (OwnedFd, OwnedFd), enough: &str, input: &str) -> [String; 2] {
    let mut child =
        folder.command(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(ends.1).spawn().unwrap();
    let (mut screen, mut shown, mut block) = (File::from(ends.0), String::new(), [0; 4096]);
    // A terminal gives an error, and not an end, once the program has gone.
    while let Ok(length @ 1..) = screen.read(&mut block) {
        shown += &String::from_utf8_lossy(&block[..length]);
        if let Some(mut stdin) = child.stdin.take_if(|_| shown.contains(enough)) {
            stdin.write_all(input.as_bytes()).unwrap();
        }
    }
    [shown, String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap()]
}

fn flat_table() -> String {
    table("y,x", 300, |row| format!("{},{}", row % 2, row % 7))
}

#[test]
fn a_terminal_sees_each_second_go_by_and_is_left_clean() {
    let commands = [
        "audit /dev/stdin",
        "build /dev/stdin -o t.csv",
        "rewind /dev/stdin --at 2024-01-01 -o then",
        "snapshot /dev/stdin",
        "scan - --target y",
        "uplift - --target y --treatment x",
    ];
    let check = |arguments: &str| {
        let [shown, _] = kept_waiting(&Folder::with(&[]), arguments, terminal(), "[  2s]", "");
        let (progress, _) = shown.split_once("\rerror: ").unwrap_or_else(|| panic!("{arguments}: {shown:?}"));
        let lines: Vec<&str> = progress.split('\r').skip(1).collect();
        let [first, .., last, erased] = lines[..] else { panic!("{arguments}: {shown:?}") };
        assert!(first.starts_with("[  1s] ") && !progress.contains('\n'), "{arguments}: {shown:?}");
        assert_eq!(erased, " ".repeat(last.trim_end().len()));
    };
    std::thread::scope(|scope| {
        for arguments in commands {
            scope.spawn(move || check(arguments));
        }
    });
}

#[test]
fn a_log_gets_a_plain_line_for_each_stage_and_the_report_stays_whole() {
    let [log, report] = kept_waiting(&Folder::with(&[]), "scan - --target y --json -", pipe(), "\n", &flat_table());
    assert!(log.starts_with("[  2s] scanning the table\n") && log.matches("scanning").count() == 1, "{log:?}");
    assert!(!log.contains('\r') && serde_json::from_str::<serde_json::Value>(&report).unwrap()["rows"] == 300);
}

#[test]
fn no_line_is_redrawn_while_a_table_may_reach_the_screen() {
    let folder = logged("", "A,2020-02-01,Tier,,gold");
    folder.replace("leakcheck.toml", "account.csv", "/dev/stdin");
    let [shown, built] = kept_waiting(&folder, "build --at 2024-03-01 -o -", terminal(), "s]", "Id,Tier\nA,gold\n");
    assert!(shown.starts_with("[  2s] reading the exports\r\n"), "{shown:?}");
    assert_eq!(built, "Id,tier\nA,gold\n");
}
