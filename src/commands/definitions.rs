//! Finds the line of a pipeline's source on which a column is defined.

use std::path::{Path, PathBuf};

use crate::report::Line;

/// A larger file is data or a program, and no script.
const MOST_SCRIPT_BYTES: u64 = 1 << 20;
const SCRIPT_EXTENSIONS: [&str; 16] =
    ["py", "r", "rmd", "qmd", "sql", "sh", "ipynb", "jl", "js", "ts", "rb", "scala", "rs", "pl", "awk", "sas"];

/// The source files that a pipeline read.
pub struct Scripts(Vec<(String, String)>);

/// How a place that names a column uses it, the likeliest definition first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    /// `as name`, `sum(x) name`, `alias("name")`, `["name"] =`, `"name":` or `name=` among arguments.
    Defined,
    /// `name = …`, which may be a variable.
    Assigned,
    Quoted,
    Named,
}

impl Scripts {
    pub fn read(paths: &[PathBuf]) -> Self {
        Self(paths.iter().filter_map(|path| Some((path.to_string_lossy().into(), read_script(path)?))).collect())
    }

    pub fn definition(&self, column: &str) -> Option<Line> {
        let found = self.0.iter().filter_map(|(file, script)| Some((mention(script, column)?, file)));
        found.min_by_key(|(mention, _)| mention.0).map(|((_, line), file)| Line { file: file.clone(), line })
    }
}

fn read_script(path: &Path) -> Option<String> {
    let is_code = path.extension().map(|own| SCRIPT_EXTENSIONS.iter().any(|known| own.eq_ignore_ascii_case(known)));
    path.metadata().ok().filter(|file| is_code != Some(false) && file.len() <= MOST_SCRIPT_BYTES)?;
    std::fs::read_to_string(path).ok().filter(|text| is_code.is_some() || text.starts_with("#!"))
}

/// The first line that uses `name` in the likeliest way. Comment lines do not count.
fn mention(script: &str, name: &str) -> Option<(Use, usize)> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let in_line = |line: &str| {
        let sides = line.match_indices(name).map(|(at, _)| (&line[..at], &line[at + name.len()..]));
        sides.filter(|(before, after)| !before.ends_with(is_word) && !after.starts_with(is_word)).map(use_between).min()
    };
    let is_code = |line: &str| !["#", "--", "//"].iter().any(|opener| line.trim_start().starts_with(opener));
    script
        .lines()
        .zip(1..)
        .filter(|(line, _)| is_code(line))
        .filter_map(|(line, number)| Some((in_line(line)?, number)))
        .min()
}

fn use_between((before, after): (&str, &str)) -> Use {
    const QUOTES: [char; 4] = ['"', '\'', '`', '\\'];
    let is_quoted = before.ends_with(QUOTES) && after.starts_with(QUOTES);
    let is_bare_alias = before.ends_with(") ") && (after.is_empty() || after.starts_with([',', ' ']));
    let before = before.trim_end_matches(QUOTES).trim_end().to_lowercase();
    let after = after.trim_start_matches(QUOTES).trim_start_matches(']').trim_start();
    let is_assigned =
        (after.starts_with('=') && !after.starts_with("==")) || after.starts_with("<-") || after.starts_with(":=");
    let is_alias = [" as", ")as", "alias(", "withcolumn("].iter().any(|lead| before.ends_with(lead));
    match (is_quoted, is_assigned) {
        _ if is_alias || is_bare_alias => Use::Defined,
        (true, _) if is_assigned || after.starts_with(':') => Use::Defined,
        (false, true) if before.ends_with(['(', ',', '$']) => Use::Defined,
        (false, true) => Use::Assigned,
        (true, _) => Use::Quoted,
        (false, false) => Use::Named,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_is_found_where_code_defines_it() {
        let script = "# 'spend' is late\nKEEP = ['spend', 'visits', 'age', 'plan', 'orders']\nspend_total = 1\nspend = 2\n\
            row['spend'] = spend\nselect 1 AS visits\nt.assign(x=1, age=2)\ncount(*) orders";
        let line = |name| mention(script, name).map(|found| found.1);
        let names = ["spend", "visits", "age", "plan", "orders", "total"];
        assert_eq!(names.map(line), [Some(5), Some(6), Some(7), Some(2), Some(8), None]);
    }
}
