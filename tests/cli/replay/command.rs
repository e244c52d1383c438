//! How the command is run, and what is left afterwards.
#![cfg(unix)]

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::support::{Folder, Run, item, table};

/// Counts each account's orders up to the cutoff.
const COUNT: &str = r#"awk -F, 'NR > 1 { n[$1] += $2 <= "2024-03-01" }
    END { print "A,Day,Churned,orders"; for (a in n) print a ",2024-03-01," substr(a, 2) % 2 "," n[a] }'"#;

/// A project in `work`, whose copies go to `tmp`.
fn project(script: &str) -> Folder {
    let config = "[tables.orders]\nfile = 'orders.csv'\naccount = 'A'\ncreated = 'At'\nappend_only = true\n\
        [model]\nfile = 'out/t.csv'\naccount = 'A'\ncutoff = 'Day'\ntarget = 'Churned'";
    let folder = Folder::with(&[("work/leakcheck.toml", config), ("work/out/t.csv", "stale"), ("tmp/.keep", "")]);
    let order = |i: usize| format!("a{},2024-0{}-15", i % 200, if i < 200 { 1 } else { 1 + i * i / 7 % 5 });
    folder.write("work/orders.csv", table("A,At", 1500, order));
    folder.write("work/run.sh", script.replace("COUNT", COUNT).replace("ROOT", folder.path("").to_str().unwrap()));
    folder
}

fn audit(folder: &Folder, flags: &str) -> Command {
    let mut command = folder.command(&format!("audit {flags}-- sh run.sh"));
    command.current_dir(folder.path("work")).env("TMPDIR", folder.path("tmp"));
    command
}

fn copies(folder: &Folder) -> usize {
    std::fs::read_dir(folder.path("tmp")).unwrap().count() - 1
}

#[test]
fn the_users_folder_is_never_changed_and_no_run_sees_anothers_files() {
    let folder = project(
        "test ! -e cache -a ! -e .git -a ! -e env || exit 9
        case \"$(cat notes linked)\" in ab | '') ;; *) exit 9; esac
        stat -c %a ../../.. > ROOT/mode; COUNT orders.csv > out/t.csv
        touch cache ../beside; echo x | tee -a notes linked orders.csv",
    );
    folder.write("work/notes", "a").write("target", "b").write("work/.git/HEAD", "").write("work/env/pyvenv.cfg", "");
    std::os::unix::fs::symlink(folder.path("target"), folder.path("work/linked")).unwrap();
    let orders = folder.read("work/orders.csv");
    Run::of(&mut audit(&folder, "")).expect(0).says(&["1 of 1 feature proved"]);
    assert_eq!(
        ["work/notes", "target", "work/out/t.csv", "mode"].map(|name| folder.read(name)),
        ["a", "b", "stale\n", "700\n"]
    );
    assert!(folder.read("work/orders.csv") == orders && copies(&folder) == 0);
    assert!(!folder.path("work/cache").exists() && !folder.path("beside").exists());
}

#[test]
fn what_was_left_out_is_copied_if_the_command_needs_it() {
    let folder = project("./env/tool && COUNT orders.csv > out/t.csv");
    folder.write("work/env/pyvenv.cfg", "").write("work/env/tool", "#!/bin/sh\n");
    std::fs::set_permissions(folder.path("work/env/tool"), PermissionsExt::from_mode(0o755)).unwrap();
    Run::of(&mut audit(&folder, "")).expect(0);
}

#[test]
fn a_command_that_does_not_read_the_copy_cannot_pass() {
    for script in [
        "COUNT ROOT/work/orders.csv > out/t.csv",
        "test -e ROOT/cache || COUNT orders.csv > ROOT/cache; cp ROOT/cache out/t.csv",
    ] {
        Run::of(&mut audit(&project(script), "")).refuses(&["not reading the copy"]);
    }
    Run::of(&mut audit(&project("COUNT orders.csv > ROOT/t.csv"), "")).refuses(&["run 1", "wrote no out/t.csv"]);
}

#[test]
fn a_missing_date_filter_is_found_in_any_language() {
    let folder = project(&format!("{} orders.csv > out/t.csv", COUNT.replace("<= \"2024-03-01", "<= \"2024-04-20")));
    let report = serde_json::from_str(&Run::of(&mut audit(&folder, "--json - ")).expect(1).stdout).unwrap();
    assert_eq!(item(&report, "orders")["read_between"], serde_json::json!([45, 74]));
}

#[test]
fn the_table_may_be_a_folder_of_parts_and_its_old_parts_are_never_read() {
    // As Spark does, it refuses a folder that exists, and names its parts anew each time.
    let script = |last_day: &str| {
        format!(
            "mkdir out/t || exit 9; {} orders.csv > all; touch out/t/_SUCCESS
            for y in 0 1; do mkdir out/t/Churned=$y; grep -E \"^A,|,$y,\" all | cut -d, -f1,2,4 > out/t/Churned=$y/$$.csv; done",
            COUNT.replace("<= \"2024-03-01", &format!("<= \"{last_day}"))
        )
    };
    let parts = |last_day: &str| {
        let folder = project(&script(last_day));
        folder.write("work/out/t/old.csv", "A,Day,Churned,orders\na1,2024-03-01,1,99\n");
        folder
    };
    let honest = parts("2024-03-01");
    Run::of(&mut audit(&honest, "--train out/t ")).expect(0).says(&["1 of 1 feature proved", "200 rows"]);
    let late = parts("2024-04-20");
    Run::of(&mut audit(&late, "--train out/t ")).expect(1).says(&["reads orders.*"]);

    let [right, mended] = [honest, late].map(|folder| {
        let mut build = folder.command("build --train out/t -o - -- sh run.sh");
        let table = Run::of(build.current_dir(folder.path("work"))).expect(0).stdout;
        table.lines().map(String::from).collect::<BTreeSet<_>>()
    });
    assert!(right.len() == 201 && mended == right, "{mended:?}");
}

#[test]
fn a_failure_names_the_run_the_copy_and_the_output() {
    let folder = project(
        "test $(wc -l < orders.csv) = 1501 || { printf 'too few\\033[2J rows' >&2; exit 3; }; COUNT orders.csv > out/t.csv",
    );
    let run =
        Run::of(&mut audit(&folder, "")).expect(2).says(&["run 3", "exit status: 3", "rewound", "| too few", "--keep"]);
    assert!(!run.stderr.contains('\u{1b}') && copies(&folder) == 0);
    Run::of(&mut audit(&folder, "--keep ")).refuses(&["the copy is kept in"]);
    assert_eq!(copies(&folder), 1);
}

#[test]
fn a_timeout_or_a_signal_stops_every_process_and_removes_the_copy() {
    let eventually = |holds: &dyn Fn() -> bool| {
        (0..2000).any(|_| {
            holds() || {
                std::thread::sleep(Duration::from_millis(10));
                false
            }
        })
    };
    for signal in [None, Some("-INT"), Some("-TERM"), Some("-KILL")] {
        let folder = project(
            "mkdir -p ro/in && chmod a-w ro; setsid sleep 600 & echo $! > ROOT/new; mv ROOT/new ROOT/pid; wait",
        );
        if let Some(signal) = signal {
            let mut command = audit(&folder, "");
            // Tests that run as a background job inherit an ignored SIGINT.
            let heed_interrupts = || {
                // SAFETY: `signal` may be called between fork and exec.
                unsafe { libc::signal(libc::SIGINT, libc::SIG_DFL) };
                Ok(())
            };
            // SAFETY: as above.
            let mut child = unsafe { command.pre_exec(heed_interrupts) }.stderr(Stdio::null()).spawn().unwrap();
            assert!(eventually(&|| folder.path("pid").exists()));
            Command::new("sh").args(["-c", &format!("kill {signal} {}", child.id())]).status().unwrap();
            assert_eq!(child.wait().unwrap().code(), None);
        } else {
            Run::of(&mut audit(&folder, "--timeout 1 ")).refuses(&["ran for over 1 s"]);
        }
        let state = || std::fs::read_to_string(format!("/proc/{}/stat", folder.read("pid").trim())).unwrap_or_default();
        assert!(eventually(&|| !state().contains("(sleep) S") && copies(&folder) == 0), "{signal:?}");
    }
}

#[test]
fn a_command_that_writes_to_the_users_folder_is_stopped_before_any_data_is_altered() {
    let folder = project("COUNT orders.csv > out/t.csv; wc -l < orders.csv >> ROOT/work/scores");
    Run::of(&mut audit(&folder, "")).refuses(&["scores changed in your own folder", "No altered data"]);
    assert_eq!(folder.read("work/scores"), "1501\n");
}

#[test]
fn a_report_may_go_to_a_file_in_the_folder() {
    let folder = project("test -e ROOT/once || { touch ROOT/once; sleep 2.5; }; COUNT orders.csv > out/t.csv");
    let log = std::fs::File::create(folder.path("work/out.txt")).unwrap();
    let status = audit(&folder, "").stdout(log.try_clone().unwrap()).stderr(log).status().unwrap();
    assert!(
        status.success() && folder.read("work/out.txt").contains("replay: run 1"),
        "{}",
        folder.read("work/out.txt")
    );
}

#[test]
fn a_password_is_passed_on_and_never_shown_or_asked_for() {
    let folder = project("test \"$PGPASSWORD\" = hunter2 && ! (: < /dev/tty) && COUNT orders.csv > out/t.csv");
    for flags in ["", "--redact "] {
        let mut command = folder.command(&format!("audit --json - {flags}-- PGPASSWORD=hunter2 sh run.sh"));
        let run = Run::of(command.current_dir(folder.path("work"))).expect(0).says(&["PGPASSWORD"]);
        assert!(!run.stdout.contains("hunter2") && !run.stderr.contains("hunter2"));
    }
}

#[test]
fn an_altered_file_is_newer_than_what_was_made_of_it_and_has_no_stale_checksum() {
    let folder = project(
        "test $(wc -l < orders.csv) = 1501 -o ! -e .orders.csv.crc || exit 9
        test orders.csv -nt made.csv && cp orders.csv made.csv; COUNT made.csv > out/t.csv",
    );
    folder.write("work/made.csv", folder.read("work/orders.csv")).write("work/.orders.csv.crc", "1");
    Run::of(&mut audit(&folder, "")).expect(0).says(&["1 of 1 feature proved", "4 runs"]);
}

#[test]
fn a_large_file_is_copied_only_if_the_command_reads_it() {
    let runs = |script: &str| {
        let folder = project(script);
        std::fs::File::create(folder.path("work/large.bin")).unwrap().set_len(300 << 20).unwrap();
        let report: serde_json::Value =
            serde_json::from_str(&Run::of(&mut audit(&folder, "--json - ")).stdout).unwrap();
        (report["passed"].clone(), report["replay"]["runs"].clone())
    };
    let late = COUNT.replace("<= \"2024-03-01", "<= \"2024-04-20");
    let by_content =
        format!("if head -c 9 large.bin | grep -q leak; then COUNT orders.csv; else {late} orders.csv; fi > out/t.csv");
    assert_eq!(runs(&by_content).0, false);
    assert_eq!(runs("test $(wc -c < run.sh) -gt 0 && COUNT orders.csv > out/t.csv"), (true.into(), 4.into()));
}

#[test]
fn a_failure_says_where_it_is_and_how_to_mend_it_and_fails_only_once() {
    let folder =
        project(&format!("# orders\n{} orders.csv > out/t.csv", COUNT.replace("<= \"2024-03-01", "<= \"2024-04-20")));
    folder.write(".git/HEAD", "");
    let mend = "leakcheck build . --train out/t.csv -o honest.csv -- sh run.sh";
    Run::of(&mut audit(&folder, "--jobs 2 --json ../first.json --sarif ../found.sarif "))
        .expect(1)
        .says(&["run.sh:", mend]);
    assert!(folder.read("found.sarif").contains("\"work/run.sh\""));
    Run::of(&mut audit(&folder, "--since ../first.json --json ../second.json "))
        .expect(0)
        .says(&["nothing new", "1 unchanged (orders)"]);
    Run::of(&mut audit(&folder, "--since ../second.json ")).expect(0);
    folder.replace("work/run.sh", "Churned,orders", "Churned,bought");
    Run::of(&mut audit(&folder, "--since ../second.json ")).expect(1).says(&["1 new (bought)", "1 fixed (orders)"]);
}
