//! Carries the edits of an unfolded history back to its file, in which one row holds several changes.

use crate::history::{ATTRIBUTES, Layout, Packing};
use crate::source::Edits;

/// `unfolded` may drop entries and replace the ids in the column `id`.
pub fn repack<'a>(packing: &'a Packing, id: &str, mut unfolded: Edits) -> Edits<'a> {
    let mut edits = Edits::new(&packing.origin);
    let entries = Vec::from_iter(0..packing.rows.len());
    let mut is_emptied = vec![false; packing.origin.rows()];
    for own in entries.chunk_by(|&a, &b| packing.rows[a] == packing.rows[b]) {
        let row = packing.rows[own[0]];
        if let Some(other) = unfolded.column(id).get(own[0]) {
            edits.column(id).set(row, other);
        }
        let kept: Vec<&[String]> =
            own.iter().filter(|&&entry| !unfolded.is_dropped(entry)).map(|&entry| &packing.cells[entry][..]).collect();
        match &packing.layout {
            _ if kept.len() == own.len() => {}
            _ if kept.is_empty() => is_emptied[row] = true,
            Layout::Revisions(groups) => {
                for (place, group) in groups.iter().enumerate() {
                    for (column, name) in group.iter().enumerate() {
                        edits.column(name).set(row, kept.get(place).map_or("", |cells| &cells[column]));
                    }
                }
            }
            Layout::Attributes(name) => {
                edits.column(name).set(row, &format!("{{\"{ATTRIBUTES}\":[{}]}}", kept.concat().join(",")))
            }
        }
    }
    // A record with no revision yet must look the same whether or not one came later.
    let is_blank = |row: &usize| packing.rows.binary_search(row).is_err();
    (0..is_emptied.len()).filter(|row| is_emptied[*row] || is_blank(row)).for_each(|row| edits.drop_row(row));
    edits
}
