//! Which table or command an audit judged, the line on which each feature comes about, and how to mend the table.

use std::ffi::OsString;
use std::path::Path;

use toml::de::DeTable;

use super::definitions::Scripts;
use crate::config::{Config, FILE_NAME};
use crate::replay::{ReplayOptions, Replayed, split_assignments};
use crate::report::{Line, Report};
use crate::values::text::HIDDEN;

pub fn add(report: &mut Report, config: &Config, replay: Option<(&ReplayOptions, &Replayed)>) {
    report.table = config.settings.model.as_ref().and_then(|model| model.file.clone());
    let command = replay.map(|replay| &replay.0.command).filter(|command| !command.is_empty());
    report.pipeline = command.map(|command| command_line(command, report.redacted.is_some(), true));
    let can_mend =
        !report.gate.failing.is_empty() && report.gate.failing_checks.is_empty() && report.redacted.is_none();
    if let Some(((extent, command), table)) =
        report.replay.as_mut().zip(command.filter(|_| can_mend)).zip(report.table.as_ref())
    {
        extent.mend = Some(mend_line(&config.path, &config.folder().join(table), command));
    }

    let scripts = Scripts::read(replay.map_or(&[], |replay| &replay.1.scripts));
    let text = std::fs::read_to_string(&config.path).unwrap_or_default();
    let document = DeTable::parse(&text).ok();
    let declared = |section: &str, name: &str| {
        let entries = document.as_ref()?.get_ref().get(section)?.get_ref().as_table()?;
        let start = entries.keys().find(|key| key.get_ref() == name)?.span().start;
        Some(Line { file: config.path.to_string_lossy().into(), line: text[..start].matches('\n').count() + 1 })
    };
    for item in &mut report.features {
        item.declared_at = scripts.definition(&item.name).or_else(|| declared("features", &item.name));
    }
    for item in report.fields.iter_mut().flatten() {
        item.declared_at = item.name.split_once('.').and_then(|(table, _)| declared("tables", table));
    }
}

fn mend_line(config: &Path, table: &Path, command: &[OsString]) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let word = |path: &Path| {
        let path = path.strip_prefix(&here).or(path.strip_prefix(".")).unwrap_or(path).to_string_lossy();
        quoted(if path.is_empty() { "." } else { &path })
    };
    let config = config.parent().filter(|_| config.ends_with(FILE_NAME)).unwrap_or(config);
    let format = if table.extension().is_some_and(|own| own == "csv") { "csv" } else { "parquet" };
    let command = command_line(command, false, false);
    format!("leakcheck build {} --train {} -o honest.{format} -- {command}", word(config), word(table))
}

/// What a command sets in its environment is never shown, nor is a password in a URL or after a flag of that name.
/// Other arguments may hold ids or passwords too, so a redacted line keeps only the program and the files that it is
/// given. With `shortens`, a path from the root loses the folders that mean nothing to another reader.
fn command_line(command: &[OsString], redact: bool, shortens: bool) -> String {
    let (assignments, rest) = split_assignments(command);
    let word = |(place, argument): (usize, &OsString)| {
        let path = Path::new(argument);
        let name = path.file_name().filter(|_| shortens && path.is_absolute() && path.exists());
        let follows_secret_flag = rest[..place]
            .last()
            .and_then(|flag| flag.to_str())
            .is_some_and(|flag| flag.starts_with("--") && !flag.contains('=') && is_secret(flag));
        match follows_secret_flag || (redact && place > 0 && !path.is_file()) {
            true => HIDDEN.into(),
            false => quoted(
                &name
                    .unwrap_or(argument)
                    .to_string_lossy()
                    .split(' ')
                    .map(without_password)
                    .collect::<Vec<_>>()
                    .join(" "),
            ),
        }
    };
    let assigned = assignments.iter().map(|(name, _)| format!("{name}=\"${name}\""));
    assigned.chain(rest.iter().enumerate().map(word)).collect::<Vec<_>>().join(" ")
}

fn is_secret(name: &str) -> bool {
    ["password", "passwd", "pwd", "secret", "token"].iter().any(|word| name.to_lowercase().contains(word))
}

fn without_password(word: &str) -> String {
    let in_url = word.split_once("://").and_then(|(scheme, rest)| {
        let (login, place) = rest.rsplit_once('@')?;
        Some(format!("{scheme}://{}:{HIDDEN}@{place}", login.split_once(':')?.0))
    });
    let assigned = word.match_indices('=').map(|found| &word[..found.0]).find(|name| is_secret(name));
    assigned.filter(|_| in_url.is_none()).map(|name| format!("{name}={HIDDEN}")).or(in_url).unwrap_or(word.into())
}

/// One word for a shell. An argument cannot hold the one character that has no quoted form.
fn quoted(word: &str) -> String {
    shlex::try_quote(word).unwrap_or_default().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_shown_as_a_shell_takes_it_and_without_its_passwords() {
        let words = [
            "PGPASSWORD=hunter2",
            "psql",
            "postgresql://ann:hunter2@db/crm",
            "--token",
            "hunter2",
            "-c",
            "password=hunter2 $(x)",
        ];
        let line = command_line(&words.map(OsString::from), false, true);
        assert!(
            !line.contains("hunter2") && line.starts_with("PGPASSWORD=\"$PGPASSWORD\" psql 'postgresql://ann:"),
            "{line}"
        );
        assert!(line.ends_with(" $(x)'"), "{line}");
    }
}
