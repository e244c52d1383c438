//! Input that cannot be audited gives exit 2, with the file, the place and the fix.

use crate::support::{Folder, logged};

const CONFIG: &str = "leakcheck.toml";

fn valid() -> Folder {
    let folder = logged("007,a\n008,b\n009,a", "007,2024-01-05,Tier,b,a");
    folder.write("o.csv", "Account,Churned\n007,1\n008,0\n009,0\n");
    folder.replace(CONFIG, "2020-01-01", "2020-01-01\nthrough = 2024-12-31");
    folder.append(CONFIG, "[outcomes]\nfile = 'o.csv'\naccount = 'Account'\ncutoff = 2024-03-01\nchurned = 'Churned'");
    folder
}

#[test]
fn each_fault_is_named_with_its_place() {
    valid().run("audit").expect(0);
    let cases: [(&str, &str, &str, &[&str]); 20] = [
        (CONFIG, "log.csv", "gone.csv", &["gone.csv", "cannot be read"]),
        (
            CONFIG,
            "column = 'Tier'",
            "column = 'Teir'",
            &["account.csv", "`Teir`", "features.tier", "did you mean `Tier`?"],
        ),
        (CONFIG, "since", "snice", &["leakcheck.toml, line 12", "did you mean `since`?"]),
        (
            CONFIG,
            "column = 'Tier'",
            "column = 'Tier', agg = 'sum'",
            &["account.csv, line 2, column `Tier`", "not a number"],
        ),
        (CONFIG, "table = 'account', column = 'Tier'", "ratio = ['tier', 'tier']", &["features.tier", "circle"]),
        (CONFIG, "account = 'Id'", "account = 'Id'\nappend_only = true", &["tables.account", "requires `created`"]),
        ("log.csv", "2024-01-05", "2024-02-30", &["log.csv, line 2, column `At`", "`2024-02-30`"]),
        ("log.csv", "2024-01-05", "03/04/2024", &["log.csv, line 2, column `At`", "date_order"]),
        ("log.csv", "2024-01-05", "", &["log.csv, line 2, column `At`", "blank"]),
        ("log.csv", "007", "X7", &["log.csv", "no id joins", "X7", "007"]),
        ("account.csv", "009", "008", &["account.csv, line 4", "also on line 3"]),
        ("account.csv", "009", "9.91214E+15", &["account.csv, line 4", "rounded by a spreadsheet"]),
        ("account.csv", "008,b", "008,b,c", &["account.csv, line 3", "3 cells"]),
        ("account.csv", "008,b", "008", &["account.csv, line 3", "1 cell "]),
        ("account.csv", "008,b", "008,\"b", &["account.csv, line 3", "never closes"]),
        ("account.csv", "Id,Tier", "Id,Id", &["account.csv, header", "two columns"]),
        ("o.csv", "009", "008", &["o.csv, line 4", "line 3"]),
        ("o.csv", "\n00", "\nA", &["account.csv, column `Id`", "no key joins o.csv"]),
        ("o.csv", "\n009", "\n9", &["leading zeros"]),
        ("o.csv", ",1", ",0", &["o.csv, column `Churned`", "single class"]),
    ];
    for (file, from, to, says) in cases {
        valid().replace(file, from, to).run("audit").refuses(says);
    }
}

#[test]
fn nothing_to_audit_is_never_a_pass() {
    valid().write("o.csv", "Account,Churned\n").run("audit").refuses(&["o.csv", "no rows"]);
    valid().write("account.csv", "").run("audit").refuses(&["account.csv", "empty"]);
    Folder::with(&[]).run("audit").refuses(&["leakcheck.toml", "leakcheck init"]);
}

#[test]
fn files_that_are_not_tables_are_refused() {
    for content in [
        &b"PAR1 not really"[..],
        b"PK\x03\x04 nor this",
        b"\x1f\x8b nor this",
        b"<head><META http-equiv=",
        b"\0\0\0\x01\x02",
    ] {
        valid().write("account.csv", content).run("audit").refuses(&["account.csv"]);
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    use std::io::Write;
    let scan =
        |content: &[u8], says: &[&str]| Folder::with(&[]).write("t", content).run("scan t --target y").refuses(says);
    scan((0..17_000).map(|column| format!("c{column},")).collect::<String>().as_bytes(), &["columns, over the limit"]);
    scan(format!("y,x\n0,a\n1,{}\n", "a".repeat(1_100_000)).as_bytes(), &["line 3", "over the limit"]);
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    packed.write_all(format!("y,x\n{}", format!("1,{}\n", "a".repeat(1000)).repeat(70_000)).as_bytes()).unwrap();
    scan(&packed.finish().unwrap(), &["unpacks to more than"]);
}

#[test]
fn outputs_never_replace_an_input_and_a_failed_run_leaves_earlier_ones_whole() {
    let folder = valid();
    for arguments in [
        "audit --json ./o.csv",
        "audit --record log.csv",
        "build -o account.csv",
        "audit --html leakcheck.toml",
        "scan o.csv --target Churned --junit o.csv",
    ] {
        folder.run(arguments).refuses(&["this is an input"]);
    }
    folder.run("audit --json - --sarif -").refuses(&["two outputs"]);
    folder.run("audit --json missing/report.json").refuses(&["cannot be written"]);
    folder.run("demo .").refuses(&["already exists", "--force"]);
    folder.write("out.csv", "earlier").replace("log.csv", "2024-01-05", "soon").run("build -o out.csv").expect(2);
    assert_eq!(folder.read("out.csv"), "earlier");
}
