//! Notes on a column of text that was probably meant to have fewer levels, or to be numbers.

use std::collections::HashMap;

use super::ledger::{Ledger, NoteKind};
use crate::values::{Levels, keyword, plain_number, text};

/// A column with more holds names, ids or prose, in which spellings are expected to vary.
const MOST_CATEGORIES: usize = 1000;

impl Ledger {
    /// Spellings are not merged: a model sees them apart, and who typed `SIGNED` may be just what leaks.
    pub fn note_levels(&mut self, column: &str, levels: &Levels) {
        let quoted = |label: &str| format!("`{}`", text::clip(label, 60).replace('`', "'"));
        let labels = || levels.labels.iter().take(MOST_CATEGORIES);
        let mut seen = HashMap::new();
        let mut alike = labels().filter_map(|label| Some([seen.insert(keyword(label), label)?, label]));
        if let Some([one, other]) = alike.next().filter(|_| levels.labels.len() <= MOST_CATEGORIES) {
            let (one, other) = (quoted(one), quoted(other));
            let note = format!(
                "In `{column}`, spellings such as {one} and {other} are separate levels, as they are to a model. A `where` on either keeps both."
            );
            self.note(NoteKind::Assumed, note);
        }
        // Numbers are sorted first, so one word among them comes last.
        let is_number = |label: &str| plain_number(label).is_some();
        let last_three = levels.labels.len().checked_sub(3).map(|start| [0, 1, 2].map(|step| (start + step) as u32));
        if let Some([first, second, last]) = last_three.map(|codes| codes.map(|code| levels.labels.get(code)))
            && (levels.ordinal || (is_number(first) && is_number(second)))
            && !is_number(last)
        {
            let last = quoted(last);
            let note = format!(
                "`{column}` is read as text, as it holds {last} among its numbers. `nulls` lists words that mean blank."
            );
            self.note(NoteKind::Assumed, note);
        }
    }
}
