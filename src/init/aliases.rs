//! Writes the alias file: the answers that it already has, then each name in doubt with its likely matches.

use crate::cohort::aliases::{ACCOUNT_COLUMN, Aliases, IGNORE, NAME_COLUMN};
use crate::cohort::{Exports, Unmatched};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::source::{NewColumn, NewTable, output};
use crate::values::text;

pub const FILE: &str = "aliases.csv";
const HEADER: [&str; 6] = [NAME_COLUMN, ACCOUNT_COLUMN, "Likely matches", "Why", "Table", "Rows"];

/// Writes `file` if any name is in doubt, and gives what to tell the user then.
pub fn write(config: &Config, exports: &Exports, file: &str) -> Result<Option<String>> {
    let names = exports.doubtful_names(config);
    if names.is_empty() {
        return Ok(None);
    }
    let answers = Aliases::load(config)?.answers;
    let is_open = |unmatched: &&Unmatched| answers.iter().all(|answer| answer.0 != unmatched.name);
    let answered = answers.iter().map(|(name, account)| {
        let still = names.iter().find(|unmatched| unmatched.name == *name);
        still.map_or_else(|| [name.as_str(), account, "", "", "", ""].map(String::from), |still| row(still, account))
    });
    let rows: Vec<[String; 6]> = answered.chain(names.iter().filter(is_open).map(|open| row(open, ""))).collect();
    let column = |(column, name): (usize, &str)| {
        (name.to_string(), NewColumn::Text(rows.iter().map(|row| row[column].as_str()).collect()))
    };
    let path = config.folder().join(file);
    NewTable { rows: rows.len(), columns: HEADER.into_iter().enumerate().map(column).collect() }.save(&path)?;
    // Without a byte order mark, Excel garbles accented names and saves them so.
    let written = std::fs::read_to_string(&path).map_err(|e| Error::reading(&path, e))?;
    output::write_text(&path, &format!("\u{feff}{written}"))?;
    Ok(Some(format!(
        "Which account is meant by {}. In {file}, fill in `{ACCOUNT_COLUMN}` with an id or a name, or with `{IGNORE}`.",
        text::counted(names.len(), "name")
    )))
}

fn row(unmatched: &Unmatched, account: &str) -> [String; 6] {
    let Unmatched { table, name, rows, doubt, likely } = unmatched;
    [name.as_str(), account, &likely.join(" | "), doubt.phrase(), table, &rows.to_string()].map(String::from)
}

/// `init --aliases`: brings the alias file of an existing config up to date.
pub fn refresh(config: &Config, exports: &Exports) -> Result<Vec<String>> {
    let file = config.settings.aliases.as_deref();
    let unnamed = format!("add `aliases = \"{FILE}\"` at the top of {}", config.path.display());
    if file.is_none() && config.folder().join(FILE).exists() {
        return Err(Error::new(FILE, "it exists, and the config does not name it", unnamed));
    }
    if let Some(file) = file.filter(|file| !file.to_lowercase().ends_with(".csv")) {
        return Err(Error::new(
            file,
            "init writes aliases only as CSV",
            "save it as CSV, and name that file in `aliases`",
        ));
    }
    Ok(match write(config, exports, file.unwrap_or(FILE))? {
        None => vec!["No name is in doubt.".into()],
        Some(message) => [message].into_iter().chain(file.is_none().then(|| format!("Then {unnamed}."))).collect(),
    })
}
