//! The examples in the README and docs work as written.

use std::process::Command;

use crate::support::{Folder, Run, repository};

fn pages() -> Vec<(String, String)> {
    let docs = std::fs::read_dir(repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs
        .chain([repository("README.md")])
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.map(|path| (path.display().to_string(), std::fs::read_to_string(path).unwrap())).collect()
}

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

/// Runs a line as a shell would, with `leakcheck` on the path.
fn shell(folder: &Folder, line: &str) -> Run {
    let binaries = std::path::Path::new(env!("CARGO_BIN_EXE_leakcheck")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
    Run::of(Command::new("sh").args(["-c", line]).current_dir(folder.path("")).env("PATH", path))
}

/// Each page starts from an empty folder. A line after a command is part of its output.
#[test]
fn console_examples_run_and_print_what_is_shown() {
    for (name, page) in pages() {
        let folder = Folder::with(&[]);
        for example in blocks(&page, "console").flat_map(|block| block.trim_start_matches("$ ").split("\n$ ")) {
            let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
            let run = shell(&folder, command);
            assert!(run.status < 2, "{name}: {command}: {}", run.stderr);
            let printed = run.stdout + &run.stderr;
            for line in shown.lines().filter(|line| line.trim() != "…") {
                assert!(printed.contains(line), "{name}: `{command}` does not print `{line}`:\n{printed}");
            }
        }
    }
}

/// An example is refused only for the files that it names, which are not here.
#[test]
fn toml_examples_are_valid() {
    for (name, page) in pages() {
        for block in blocks(&page, "toml") {
            let is_rules = block.contains("[[field]]") || block.contains("[[waive]]");
            let table = "\n[tables.some]\nfile = 'none.csv'\naccount = 'A'";
            let config = if is_rules { format!("rules = 'rules.toml'{table}") } else { format!("{block}{table}") };
            let folder =
                Folder::with(&[("leakcheck.toml", &config), ("rules.toml", if is_rules { block } else { "" })]);
            let run = folder.run("build -o - --at 2025-01-01");
            assert!(run.stderr.contains("cannot be read"), "{name}: {}", run.stderr);
        }
    }
}

#[test]
fn every_check_is_in_the_methods_and_every_page_in_the_readme() {
    let read = |path| std::fs::read_to_string(repository(path)).unwrap();
    let (reference, readme) =
        (read("docs/methods.md") + &read("docs/scan.md") + &read("docs/rules.md"), read("README.md"));
    for id in Folder::with(&[]).run("explain").stdout.lines().filter_map(|line| line.split(' ').next()) {
        assert!(reference.contains(&format!("`{id}`")), "{id}");
    }
    for (path, _) in pages().iter().filter(|(path, _)| !path.ends_with("README.md")) {
        assert!(readme.contains(&format!("(docs/{})", path.rsplit('/').next().unwrap())), "{path}");
    }
}
