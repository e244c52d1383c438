//! `rewind`: the exports as they stood at an instant.

use std::path::{Path, PathBuf};

use crate::cohort::{Case, Exports, Pending};
use crate::config::{Config, Given};
use crate::error::{Error, Result};
use crate::history::Needs;
use crate::rewind::{Gap, Plan, Rewinder};
use crate::source::output;
use crate::values::{NONE, as_cutoff, names, text};

/// How to run [`rewind`]. Give one of `at` and `edition`.
#[derive(Debug, Clone, Default, clap::Args)]
pub struct RewindOptions {
    /// The instant to go back to; a date means the end of that day
    #[arg(long, value_name = "INSTANT")]
    pub at: Option<String>,
    /// Go back to this edition's close, and hold back on-site rebooking
    #[arg(long, value_name = "ID")]
    pub edition: Option<String>,
    /// The folder to write, which must not exist
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    /// The config and tables, where they are in memory.
    #[arg(skip)]
    pub given: Given,
}

/// What [`rewind`] wrote.
#[derive(Debug, Clone)]
pub struct Rewound {
    /// Every file, relative to the output folder.
    pub files: Vec<PathBuf>,
    /// Each table's name and rows.
    pub tables: Vec<(String, usize)>,
    /// The columns that are blank, and the tables with rows that may be later.
    pub gaps: Vec<Gap>,
    /// Those gaps in words, and what was assumed.
    pub messages: Vec<String>,
}

/// Writes every table and history as it stood, each in its own format, with the config, rules and calendar.
pub fn rewind(path: impl AsRef<Path>, options: &RewindOptions) -> Result<Rewound> {
    if options.at.is_some() == options.edition.is_some() {
        return Err(Error::new("rewind", "it needs one instant", "give either --at or --edition"));
    }
    let config = Config::load_with(path.as_ref(), &options.given)?;
    let at = options.at.as_ref().map(|at| config.flag_time(at, "--at")).transpose()?;
    output::write_folder(&options.output, |out| {
        let exports = Pending::read(&config, Needs::Rewind)?.assemble(Vec::new())?;
        let case = match at {
            Some(at) => Case::at(NONE, as_cutoff(at)),
            None => edition_case(&exports, options.edition.as_deref().unwrap_or_default())?,
        };
        let rewinder = Rewinder::new(&config, &exports)?;
        let mut written = rewinder.write(&Plan::uniform(exports.accounts.len(), case), out)?;
        for file in config.undated_files()? {
            rewinder.copy_unless_written(&file, out, &mut written)?;
        }
        let notes = exports.ledger.all_notes().into_iter().map(|note| note.to_string());
        let messages = written.gaps.iter().map(describe).chain(notes).collect();
        Ok(Rewound { files: written.files, tables: written.tables, gaps: written.gaps, messages })
    })
}

fn edition_case(exports: &Exports, name: &str) -> Result<Case> {
    let (calendar, edition) = (&exports.calendar, exports.calendar.find(name));
    if calendar.get(edition).is_some() {
        return Ok(Case::of_edition(NONE, edition, calendar));
    }
    let fix = match calendar.editions.is_empty() {
        true => "add an [editions] section, or use --at".into(),
        false => names::suggest(&calendar.names(), name),
    };
    Err(Error::new("--edition", format!("the calendar has no edition `{name}`"), fix))
}

fn describe(gap: &Gap) -> String {
    let rows = text::counted(gap.rows, "row");
    match gap.source.strip_suffix(".*") {
        Some(table) => format!("Nothing dates {rows} of {table}, so they are kept, and may be later. Set `created`."),
        None => format!(
            "{} is blank in every row: no history shows what it held in {rows}. If a log covers it, say from when with `since`.",
            gap.source
        ),
    }
}
