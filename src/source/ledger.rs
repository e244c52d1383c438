//! What was read, assumed, left out and not checked.

use schemars::JsonSchema;
use serde::Serialize;

use super::origin::Origin;

/// A file that was read.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Input {
    /// Its path, as the config gives it.
    pub file: String,
    /// What it was read as.
    pub role: String,
    /// Its data rows.
    pub rows: usize,
    /// Those of them that ended early, whose last cells were read as blank.
    pub short_rows: usize,
    /// Its rows that took no part, by reason. Titles, footers and empty rows are not among `rows`.
    pub left_out: Vec<LeftOut>,
}

/// Rows that took no part, for one reason.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct LeftOut {
    /// Why.
    pub reason: String,
    /// How many.
    pub rows: usize,
}

impl Input {
    pub(crate) fn new(role: &str, origin: &Origin) -> Self {
        let mut input = Self {
            file: origin.name.clone(),
            role: role.into(),
            rows: origin.rows(),
            short_rows: origin.short_rows(),
            left_out: Vec::new(),
        };
        origin.skipped().iter().for_each(|(reason, rows)| input.leave_out(reason, *rows));
        input
    }

    pub(crate) fn leave_out(&mut self, reason: &str, rows: usize) {
        if rows > 0 {
            self.left_out.push(LeftOut { reason: reason.into(), rows });
        }
    }
}

/// The kinds of [`Note`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NoteKind {
    /// Something taken to be so.
    Assumed,
    /// Rows or features that took no part.
    LeftOut,
    /// A check that could not run.
    NotChecked,
}

/// Something that the reader should know about how the result was reached.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Note {
    /// Its kind.
    pub kind: NoteKind,
    /// The note.
    pub text: String,
}

#[derive(Debug, Clone, Default)]
pub struct Ledger {
    pub inputs: Vec<Input>,
    pub notes: Vec<Note>,
}

impl Ledger {
    pub fn note(&mut self, kind: NoteKind, text: impl Into<String>) {
        let note = Note { kind, text: text.into() };
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub fn extend(&mut self, other: Self) {
        self.inputs.extend(other.inputs);
        self.notes.extend(other.notes);
    }
}
