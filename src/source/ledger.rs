//! What was read, assumed, left out and not checked.

use schemars::JsonSchema;
use serde::Serialize;

use super::origin::Origin;
use super::stored::Form;
use crate::values::text;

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
    /// How it was read, for the report's notes.
    #[serde(skip)]
    pub(crate) notes: Vec<Note>,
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
            notes: reading_notes(origin),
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

fn reading_notes(origin: &Origin) -> Vec<Note> {
    let mut ledger = Ledger::default();
    let unread = origin.unread(&[]);
    if !unread.is_empty() {
        let columns = text::list(&unread, 20);
        ledger.note(
            NoteKind::LeftOut,
            format!("Columns of {} that hold lists or structs: {columns}. Nothing here covers them.", origin.name),
        );
    }
    for (file, form) in origin.forms() {
        match form {
            Form::Sheet(_, place) => {
                if !place.hidden_others.is_empty() {
                    let sheets = text::list(&place.hidden_others, 20);
                    ledger.note(
                        NoteKind::LeftOut,
                        format!("Hidden sheets of {file} are read only if `sheet` names them: {sheets}."),
                    );
                }
                if !place.merges.is_empty() {
                    ledger.note(
                        NoteKind::Assumed,
                        format!("In {file}, a cell that is merged over several rows counts in each."),
                    );
                }
            }
            Form::Delimited(_, dialect) if !dialect.is_unicode() => {
                let encoding = dialect.encoding.name();
                ledger.note(
                    NoteKind::Assumed,
                    format!("{} was read as {encoding}; `encoding` overrides that.", origin.name),
                );
            }
            _ => {}
        }
    }
    ledger.notes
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

impl std::fmt::Display for Note {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let kind = match self.kind {
            NoteKind::Assumed => "Assumed",
            NoteKind::LeftOut => "Left out",
            NoteKind::NotChecked => "Not checked",
        };
        write!(formatter, "{kind}: {}", self.text)
    }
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

    /// Its own notes, and then those on how its inputs were read.
    pub fn all_notes(&self) -> Vec<Note> {
        let mut all = Self { inputs: Vec::new(), notes: self.notes.clone() };
        self.inputs.iter().flat_map(|input| &input.notes).for_each(|note| all.note(note.kind, &note.text));
        all.notes
    }

    pub fn extend(&mut self, other: Self) {
        self.inputs.extend(other.inputs);
        self.notes.extend(other.notes);
    }
}
