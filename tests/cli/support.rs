//! A scratch folder in which to run the binary.

use std::path::{Path, PathBuf};
use std::process::Command;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use serde_json::Value;

pub struct Folder(tempfile::TempDir);

pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn seeded(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

impl Folder {
    /// Holds `files`, each a name and its text. Lines lose their indentation.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for (name, text) in files {
            folder
                .write(name, text.trim().lines().map(|line| line.trim_start().to_string() + "\n").collect::<String>());
        }
        folder
    }

    pub fn copy_of(fixture: &str) -> Self {
        fn copy(from: &Path, to: &Path) {
            std::fs::create_dir_all(to).unwrap();
            for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
                let target = to.join(entry.file_name());
                if entry.path().is_dir() {
                    copy(&entry.path(), &target)
                } else {
                    std::fs::copy(entry.path(), target).unwrap();
                }
            }
        }
        let folder = Self::with(&[]);
        copy(&repository(fixture), folder.0.path());
        folder
    }

    pub fn demo(accounts: usize, seed: u64) -> Self {
        let folder = Self::with(&[]);
        folder.run(&format!("demo . --accounts {accounts} --seed {seed}")).expect(0);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn edit(&self, name: &str, change: impl FnOnce(String) -> String) -> &Self {
        self.write(name, change(self.read(name)))
    }

    pub fn replace(&self, name: &str, from: &str, to: &str) -> &Self {
        assert!(self.read(name).contains(from), "{name} lacks {from}");
        self.edit(name, |text| text.replace(from, to))
    }

    pub fn append(&self, name: &str, more: &str) -> &Self {
        self.edit(name, |text| text + more + "\n")
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_leakcheck"));
        command.current_dir(self.0.path()).args(arguments.split(' '));
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    /// The JSON report of a command.
    pub fn report(&self, arguments: &str) -> Value {
        let run = self.run(&format!("{arguments} --json -"));
        serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{}", run.stderr))
    }

    /// The data rows that `build` writes, joined by spaces.
    pub fn build(&self, arguments: &str) -> String {
        let run = self.run(format!("build -o - {arguments}").trim()).expect(0);
        run.stdout.lines().skip(1).collect::<Vec<_>>().join(" ")
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code().unwrap(), stdout, stderr }
    }

    #[track_caller]
    pub fn expect(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        self
    }

    /// Checks that the output holds each of `parts`.
    #[track_caller]
    pub fn says(self, parts: &[&str]) -> Self {
        let all = format!("{}{}", self.stdout, self.stderr).replace("\n  ", " ");
        parts.iter().for_each(|part| assert!(all.contains(part), "no `{part}` in:\n{all}"));
        self
    }

    /// Checks for exit 2, with a fix and each of `parts`.
    #[track_caller]
    pub fn refuses(self, parts: &[&str]) {
        self.expect(2).says(&["fix: "]).says(parts);
    }
}

/// A feature by name, or else a field.
#[track_caller]
pub fn item<'a>(report: &'a Value, name: &str) -> &'a Value {
    let mut items = ["features", "fields"].into_iter().filter_map(|key| report[key].as_array()).flatten();
    items.find(|item| item["name"] == name).unwrap_or_else(|| panic!("no {name}"))
}

/// An item's verdict and remedy, as in `leak drop`.
#[track_caller]
pub fn ruling(report: &Value, name: &str) -> String {
    let item = item(report, name);
    format!("{} {}", item["verdict"].as_str().unwrap(), item["remedy"].as_str().unwrap())
}

/// The messages of one rule's findings.
pub fn findings(report: &Value, rule: &str) -> Vec<String> {
    let of_rule = report["findings"].as_array().unwrap().iter().filter(|finding| finding["rule"] == rule);
    of_rule
        .map(|finding| {
            format!("{}: {}", finding["subject"].as_str().unwrap_or(""), finding["message"].as_str().unwrap())
        })
        .collect()
}

/// Each name with its verdict.
pub fn verdicts(items: &Value) -> std::collections::BTreeMap<String, String> {
    items
        .as_array()
        .unwrap()
        .iter()
        .map(|item| ["name", "verdict"].map(|key| item[key].as_str().unwrap().to_string()).into())
        .collect()
}

#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

/// A header and so many lines.
pub fn table(header: &str, rows: usize, mut line: impl FnMut(usize) -> String) -> String {
    (0..rows)
        .map(&mut line)
        .filter(|line| !line.is_empty())
        .fold(format!("{header}\n"), |text, line| text + &line + "\n")
}

/// CSV without quotes, as rows of cells.
pub fn cells(text: &str) -> Vec<Vec<String>> {
    text.lines().map(|line| line.split(',').map(String::from).collect()).collect()
}

pub fn csv(rows: &[Vec<String>]) -> String {
    rows.iter().map(|row| row.join(",") + "\n").collect()
}

/// One account table with a change log, and its field `Tier` as the feature `tier`.
pub const LOGGED: &str = "
    [tables.account]
    file = 'account.csv'
    id = 'Id'
    account = 'Id'
    [[tables.account.history]]
    file = 'log.csv'
    id = 'Id'
    at = 'At'
    field = 'Field'
    old = 'Old'
    new = 'New'
    since = 2020-01-01
    [features]
    tier = { table = 'account', column = 'Tier' }";

/// A folder for [`LOGGED`]: today's `Id,Tier` rows, and `Id,At,Field,Old,New` rows.
pub fn logged(today: &str, log: &str) -> Folder {
    let (today, log) = (format!("Id,Tier\n{today}"), format!("Id,At,Field,Old,New\n{log}"));
    Folder::with(&[("leakcheck.toml", LOGGED), ("account.csv", &today), ("log.csv", &log)])
}
