//! Which table or command an audit judged, and the line on which each feature comes about.

use std::ffi::OsString;
use std::path::Path;

use toml::de::DeTable;

use crate::config::Config;
use crate::report::{Line, Report};
use crate::values::text::HIDDEN;

/// A larger argument is data or a program, and no script.
const MOST_SCRIPT_BYTES: u64 = 1 << 20;
const SCRIPT_EXTENSIONS: [&str; 12] = ["py", "r", "sql", "sh", "ipynb", "jl", "js", "ts", "rb", "scala", "rs", "pl"];

pub fn add(report: &mut Report, config: &Config, command: &[OsString]) {
    report.table = config.settings.model.as_ref().and_then(|model| model.file.clone());
    report.pipeline = (!command.is_empty()).then(|| command_line(command, report.redacted.is_some()));

    // An argument may be a whole line for a shell, as in `sh -c "python features.py"`.
    let arguments: Vec<_> = command.iter().map(|argument| argument.to_string_lossy()).collect();
    let words = arguments.iter().flat_map(|argument| argument.split_whitespace().chain([&**argument]));
    let scripts: Vec<(&str, String)> = words.filter_map(|word| Some((word, read_script(Path::new(word))?))).collect();
    let text = std::fs::read_to_string(&config.path).unwrap_or_default();
    let document = DeTable::parse(&text).ok();
    let declared = |section: &str, name: &str| {
        let entries = document.as_ref()?.get_ref().get(section)?.get_ref().as_table()?;
        let key = entries.keys().find(|key| key.get_ref() == name)?;
        Some(Line { file: config.path.to_string_lossy().into(), line: line_of(&text, key.span().start) })
    };
    for item in &mut report.features {
        let named = scripts.iter().find_map(|(file, script)| {
            Some(Line { file: file.to_string(), line: line_of(script, mention(script, &item.name)?) })
        });
        item.declared_at = named.or_else(|| declared("features", &item.name));
    }
    for item in report.fields.iter_mut().flatten() {
        item.declared_at = item.name.split_once('.').and_then(|(table, _)| declared("tables", table));
    }
}

/// Arguments may hold ids or passwords, so a redacted line keeps only the program and the files that it is given.
fn command_line(command: &[OsString], redact: bool) -> String {
    let word = |(place, argument): (usize, &OsString)| {
        let path = Path::new(argument);
        let text =
            path.file_name().filter(|_| path.is_absolute() && path.exists()).unwrap_or(argument).to_string_lossy();
        if redact && place > 0 && !path.is_file() {
            HIDDEN.into()
        } else if text.contains(char::is_whitespace) {
            format!("'{text}'")
        } else {
            text.into_owned()
        }
    };
    command.iter().enumerate().map(word).collect::<Vec<_>>().join(" ")
}

fn read_script(path: &Path) -> Option<String> {
    path.metadata().ok().filter(|file| file.is_file() && file.len() <= MOST_SCRIPT_BYTES)?;
    let text = std::fs::read_to_string(path).ok()?;
    let has_extension =
        path.extension().is_some_and(|found| SCRIPT_EXTENSIONS.iter().any(|known| found.eq_ignore_ascii_case(known)));
    (has_extension || text.starts_with("#!")).then_some(text)
}

/// Where code names a column: in quotes if anywhere, else as a whole word. Comment lines do not count.
fn mention(script: &str, name: &str) -> Option<usize> {
    let neighbours = |at: usize| [script[..at].chars().next_back(), script[at + name.len()..].chars().next()];
    let is_code = |at: usize| {
        let before = script[..at].rsplit('\n').next().unwrap_or_default().trim_start();
        !["#", "--", "//"].iter().any(|opener| before.starts_with(opener))
    };
    let is_whole = |at: usize| neighbours(at).iter().flatten().all(|&c| !c.is_alphanumeric() && c != '_');
    let is_quoted = |at: usize| neighbours(at).iter().all(|c| matches!(c, Some('"' | '\'')));
    let places = script.match_indices(name).map(|found| found.0);
    places.filter(|&at| is_whole(at) && is_code(at)).min_by_key(|&at| !is_quoted(at))
}

fn line_of(text: &str, at: usize) -> usize {
    text[..at].matches('\n').count() + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_is_found_where_code_names_it() {
        let script = "# 'spend' is late\nspend_total = 1\nspend = 2\nrow['spend'] = spend\nselect 1 as visits";
        let line = |name| mention(script, name).map(|at| line_of(script, at));
        assert_eq!(["spend", "visits", "total"].map(line), [Some(4), Some(5), None]);
    }
}
