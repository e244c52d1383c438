//! What `--redact` hides: every value from the data, unless it is known to be harmless.
//!
//! Notes and errors are written all over the program, so they are judged by their shape and hidden when in doubt.

use schemars::JsonSchema;
use serde::Serialize;
use wildmatch::WildMatch;

use crate::error::{Error, ErrorKind};
use crate::values::text::HIDDEN;

/// The config's keys, which notes quote as they do values.
const KEYS: &str = "where treated decided until since through modified created deleted ignore nulls via exported_at \
                    encoding sheet codes model.score";

/// The terms on which a report was redacted.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Redaction {
    /// The columns whose values are shown all the same, as `--show` named them.
    pub shown: Vec<String>,
}

impl Redaction {
    pub(crate) fn shows(&self, column: &str) -> bool {
        self.shown.iter().any(|pattern| pattern == column || WildMatch::new_case_insensitive(pattern).matches(column))
    }
}

/// A note with nothing left in backticks but the config's keys, our commands and the names of `columns`.
pub(crate) fn redact_note(note: &str, columns: &[&str]) -> String {
    let is_harmless = |span: &str| {
        KEYS.split(' ').any(|key| key == span) || span.starts_with("leakcheck ") || columns.contains(&span)
    };
    let shown = |(place, part): (usize, &str)| match place % 2 {
        0 => part.into(),
        _ if is_harmless(part) => format!("`{part}`"),
        _ => HIDDEN.to_string(),
    };
    note.split('`').enumerate().map(shown).collect()
}

/// A message up to where it starts to quote or list. What follows a single quotation is kept too; with more, a
/// backtick inside a value could make data look like our own words.
pub(crate) fn redact_message(message: &str) -> String {
    const OPENERS: [char; 5] = ['`', ':', ';', '(', '"'];
    let Some(start) = message.find(OPENERS) else { return message.into() };
    let rest = match message[start..].split('`').collect::<Vec<_>>()[..] {
        ["", _, rest] => rest.split(OPENERS).next().unwrap_or_default(),
        _ => "",
    };
    format!("{} {HIDDEN}{rest}", message[..start].trim_end()).trim().into()
}

/// An error with its place and its fix, and without the values that it quotes or the output of a command.
pub(crate) fn redact_error(error: Error) -> Error {
    let is_about_names =
        error.kind == ErrorKind::Config || error.place.ends_with(", header") || error.place.starts_with("--");
    if is_about_names || matches!(error.kind, ErrorKind::Write | ErrorKind::Cancelled) {
        return error;
    }
    let is_from_system = error.source.as_ref().is_some_and(|source| source.is::<std::io::Error>());
    let problem = if is_from_system { error.problem.clone() } else { redact_message(&error.problem) };
    let suggestion = ["did you mean `", "use one of "].iter().filter_map(|lead| error.fix.find(lead)).min();
    let mut fix = suggestion.map_or(error.fix.clone(), |at| format!("{}use a value that is there", &error.fix[..at]));
    if problem != error.problem || suggestion.is_some() || error.kind == ErrorKind::Pipeline {
        fix.push_str("; run without --redact to see the rest");
    }
    Error { problem, fix, source: None, ..error }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::values::names;

    #[test]
    fn a_message_keeps_our_words_and_loses_the_values() {
        for (message, redacted) in [
            ("the id `Ann` is also on line 4", "the id (redacted) is also on line 4"),
            ("the id `A`nn`e` is also on line 4", "the id (redacted)"),
            ("`Ann` is neither true nor false; the column holds Ann, Bo", "(redacted) is neither true nor false"),
            ("no key joins: these are like `Ann`, Bo", "no key joins (redacted)"),
            ("the id is blank", "the id is blank"),
        ] {
            assert_eq!(redact_message(message), redacted);
        }
    }

    #[test]
    fn a_fix_suggests_no_value() {
        for wanted in ["Annabel", "zzz"] {
            let error = redact_error(Error::new("t.csv", "no", names::suggest(&["Annabell"], wanted)));
            assert!(!error.fix.contains("Ann") && error.fix.contains("without --redact"), "{error}");
        }
    }
}
