//! What a replay tried.

use schemars::JsonSchema;
use serde::Serialize;

/// The extent of a replay.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ReplayRuns {
    /// How many times the command was run.
    pub runs: usize,
    /// The share of the rows that were tried at their own cutoff.
    pub rows_covered: f64,
    /// The accounts that have such a row.
    pub accounts: usize,
    /// A leak in a smaller share of the accounts than this is missed more than once in a thousand. It is 0 if every
    /// row was tried.
    pub smallest_leak: f64,
    /// Each table and data file, with what was done to it.
    pub inputs: Vec<ReplayInput>,
    /// The command that writes the table again without its failing columns' futures, if one can.
    pub mend: Option<String>,
}

/// One table or data file of a pipeline's.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ReplayInput {
    /// Its path, or its name in memory.
    pub name: String,
    /// What the copies held of it.
    pub handling: Handling,
}

/// What was done to an input.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Handling {
    /// The config describes it, so its rows were twinned, renamed and rewound.
    Twinned,
    /// The config does not, so its columns were shuffled.
    Shuffled,
    /// It could not be shuffled, and every copy held it as it is.
    Unchanged,
    /// `static` vouches for it.
    Static,
    /// The pipeline writes it, so later copies went without it.
    Removed,
}
