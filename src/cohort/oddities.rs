//! Notes on how the odd rows of a table were read.

use super::calendar::UNLISTED_EDITION;
use crate::history::{Ending, Mixture, OPEN_FROM, Table, TableHistory};
use crate::source::{Ledger, NoteKind};
use crate::values::{NEVER, NONE, sort_u32, text};

pub fn note_oddities(table: &Table, raw: &TableHistory, ledger: &mut Ledger) {
    let name = &table.name;
    let count = |test: &dyn Fn(usize) -> bool| (0..table.len()).filter(|&record| test(record)).count();
    let mut note = |number: usize, noun: &str, rest: String| {
        if number > 0 {
            ledger.note(NoteKind::Assumed, format!("In {name}, {}: {rest}", text::counted(number, noun)));
        }
    };
    if table.has_editions() {
        let unlisted = count(&|record| table.edition(record) == UNLISTED_EDITION);
        note(
            unlisted,
            "row",
            "the edition is not in the calendar, so unless dated 30 days before a cutoff it is taken for the renewal."
                .into(),
        );
    }
    let deleted = raw.lifetimes.endings.iter().filter(|&&ending| ending != Ending::Alive).count();
    note(deleted, "deleted record", "counted for as long as the exports show that it was there.".into());
    let moved = raw.intervals.chunk_by(|a, b| a.row == b.row).count();
    note(moved, "record", "moved to another account or edition, and counted where it was at the time.".into());
    if raw.export.slots.created.is_some() && !table.all_dated {
        note(
            count(&|record| table.created(record) == NEVER),
            "row",
            "no creation time, so never assumed to be early.".into(),
        );
    }
    for field in &table.fields {
        note(
            field.history.ties,
            "tie",
            format!("changes to {} at one time, ordered by `until`, then id, then value.", field.name),
        );
    }
    for history in &raw.export.histories {
        let later = history.redated.iter().zip(history.stated_times()).filter(|(taken, stated)| taken > stated).count();
        note(
            later,
            "row",
            format!(
                "{} holds edits from after its own date, so it is dated at the newest of them.",
                history.frame.origin.name
            ),
        );
        let Some(until) = history.until else { continue };
        let ends = history.frame.times(until);
        let file = &history.frame.origin.name;
        let reversed = ends.iter().zip(history.times()).filter(|(until, at)| until < at).count();
        note(reversed, "reversed interval", format!("the end in {file} comes before the start, and is ignored."));
        let mut open: Vec<u32> =
            (0..ends.len()).filter(|&row| ends[row] >= OPEN_FROM).map(|row| history.table_row(row)).collect();
        sort_u32(&mut open);
        let overlapping = open.chunk_by(|a, b| a == b).filter(|same| same.len() > 1 && same[0] != NONE).count();
        note(overlapping, "record", format!("more than one version in {file} is open; the latest start holds."));
    }
    for (amount, Mixture { column, currencies: [one, other], .. }) in table.mixed_amounts() {
        let note = format!(
            "Sums of `{name}.{}` across currencies, as `{name}.{column}` holds both `{one}` and `{other}`.",
            amount.name
        );
        ledger.note(NoteKind::LeftOut, note);
    }
}
