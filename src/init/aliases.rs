//! Writes the alias file: the answers that it already has, then each name in doubt with its likely matches.

use super::won_deals;
use crate::cohort::aliases::{ACCOUNT_COLUMN, IGNORE, NAME_COLUMN};
use crate::cohort::{Candidate, Doubt, Exports, Unmatched};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::source::{NewColumn, NewTable, Source, output, read_as_text};
use crate::values::{Locale, key, names, text};

pub const FILE: &str = "aliases.csv";
const SUGGESTED_COLUMN: &str = "Suggested";
const HEADER: [&str; 7] = [NAME_COLUMN, ACCOUNT_COLUMN, "Likely matches", SUGGESTED_COLUMN, "Why", "Table", "Rows"];
const MOST_SHOWN: usize = 3;
const BY_WON_DEAL: &str = "a typo away from an account that won a deal for the edition and had no row at it";

type Line = [String; HEADER.len()];

/// What became of the names in doubt.
#[derive(Default)]
pub struct Listed {
    /// Those that were answered from won deals, and those answered with their suggestions.
    settled: usize,
    accepted: usize,
    open: usize,
    /// Those still open that have a suggestion.
    suggested: usize,
}

impl Listed {
    pub fn has_answers(&self) -> bool {
        self.settled + self.accepted > 0
    }

    pub fn answered(&self, file: &str) -> Vec<String> {
        let say = |(count, how): (usize, &str)| {
            (count > 0).then(|| format!("{file}: {} answered {how}", text::counted(count, "mistyped name")))
        };
        [(self.settled, "from won deals"), (self.accepted, "as suggested")].into_iter().filter_map(say).collect()
    }

    pub fn question(&self, file: &str) -> Option<String> {
        let offer = match self.suggested {
            0 => String::new(),
            some => format!(
                " `leakcheck init DIR --aliases --accept` fills in the {} under `{SUGGESTED_COLUMN}`.",
                text::count(some)
            ),
        };
        let names = text::counted(self.open, "name");
        (self.open > 0).then(|| {
            format!(
                "Which account is meant by {names}. In {file}, fill in `{ACCOUNT_COLUMN}` with an id or a name, or with `{IGNORE}`.{offer}"
            )
        })
    }
}

/// The lines of the alias file that have an answer.
fn answered_lines(config: &Config) -> Result<Vec<Line>> {
    let (Some(file), locale) = (&config.settings.aliases, Locale::default()) else { return Ok(Vec::new()) };
    let source = Source::open(&config.locate(file, &None), &locale)?;
    let columns = HEADER.map(|name| names::position(source.names(), name));
    let (frame, slots) = read_as_text(source)?;
    let cell = |column: usize, row: usize| frame.text(slots[column]).get(row).to_string();
    let line = |row: usize| columns.map(|column| column.map(|column| cell(column, row)).unwrap_or_default());
    Ok((0..frame.rows()).map(line).filter(|[name, account, ..]| !name.is_empty() && !account.is_empty()).collect())
}

fn line(exports: &Exports, unmatched: &Unmatched, account: &str, why: &str) -> Line {
    let Unmatched { table, name, rows, doubt, likely, is_clear, .. } = unmatched;
    let id = |candidate: &Candidate| exports.accounts.label(candidate.account);
    let show = |candidate: &Candidate| match doubt {
        Doubt::Lookalike => candidate.name.clone(),
        _ => format!("{} ({})", candidate.name, id(candidate)),
    };
    let shown = likely.iter().take(MOST_SHOWN).map(show).collect::<Vec<_>>().join(" | ");
    let suggested = likely.first().filter(|_| *is_clear && account.is_empty()).map(id).unwrap_or_default();
    [name.as_str(), account, &shown, &suggested, why, table, &rows.to_string()].map(String::from)
}

/// Writes `file` if any name is in doubt. With `accept`, each suggestion becomes its name's answer.
pub fn write(config: &Config, exports: &Exports, file: &str, accept: bool) -> Result<Listed> {
    let (names, mut listed) = (exports.doubtful_names(config), Listed::default());
    if names.is_empty() {
        return Ok(listed);
    }
    let mut rows = answered_lines(config)?;
    let answered = rows.len();
    for (name, settled) in names.iter().zip(won_deals::settle(exports, &names)) {
        let (label, why) = (|account: u32| exports.accounts.label(account), name.doubt.phrase());
        let own = key::canonical(&name.name);
        if let Some(earlier) = rows[..answered].iter_mut().find(|[other, ..]| key::canonical(other) == own) {
            // Its answer did not settle it.
            *earlier = line(exports, name, &earlier[1], why);
            listed.open += 1;
        } else if let Some(account) = settled {
            rows.push(line(exports, name, &label(account), BY_WON_DEAL));
            listed.settled += 1;
        } else if accept && name.is_clear {
            rows.push(line(exports, name, &label(name.likely[0].account), why));
            listed.accepted += 1;
        } else {
            rows.push(line(exports, name, "", why));
            listed.open += 1;
            listed.suggested += usize::from(name.is_clear);
        }
    }
    let column = |(column, name): (usize, &str)| {
        (name.to_string(), NewColumn::Text(rows.iter().map(|row| row[column].as_str()).collect()))
    };
    let path = config.folder().join(file);
    NewTable { rows: rows.len(), columns: HEADER.into_iter().enumerate().map(column).collect() }.save(&path)?;
    // Without a byte order mark, Excel garbles accented names and saves them so.
    let written = std::fs::read_to_string(&path).map_err(|e| Error::reading(&path, e))?;
    output::write_text(&path, &format!("\u{feff}{written}"))?;
    Ok(listed)
}

/// `init --aliases`: brings the alias file of an existing config up to date.
pub fn refresh(config: &Config, exports: &Exports, accept: bool) -> Result<Vec<String>> {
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
    let listed = write(config, exports, file.unwrap_or(FILE), accept)?;
    let mut lines: Vec<String> = listed.answered(file.unwrap_or(FILE)).into_iter().map(|line| line + ".").collect();
    lines.extend(listed.question(file.unwrap_or(FILE)));
    match (lines.is_empty(), file) {
        (true, _) => lines.push("No name is in doubt.".into()),
        (false, None) => lines.push(format!("Then {unnamed}.")),
        _ => {}
    }
    Ok(lines)
}
