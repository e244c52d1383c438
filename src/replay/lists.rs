//! Lookups that say something by what they leave out, such as a list of risky segments. No shuffle changes that.

use std::borrow::Cow;
use std::collections::HashSet;

use rayon::prelude::*;

use crate::history::{Field, Table};
use crate::source::{Frame, Slot};
use crate::stats::sorted;
use crate::values::{Cell, key, names};

/// A lookup that misses fewer records than this is meant to be complete, and a pipeline may rely on that.
const LEAST_LEFT_OUT: f64 = 0.01;

/// So many values are not shared by chance, however many retired ones the list also has.
const LEAST_FOUND: usize = 10;

/// Whether a table can only be a list, or is keyed by some of a field's values and not by the rest.
pub fn is_list(frame: &Frame, columns: &[Slot], tables: &[Table]) -> bool {
    // The first text is the blank.
    let mut keys = columns.iter().filter(|&&slot| frame.text(slot).texts.len() > frame.rows());
    let fields: Vec<&Field> = tables.iter().flat_map(Table::all_fields).collect();
    let picks_among_a_field = |&slot: &Slot| {
        let listed: HashSet<_> = frame.text(slot).texts.iter().skip(1).map(key::canonical).collect();
        // Numbers meet by chance.
        let could_be_source =
            |field: &Field| field.kind.is_text() || names::fold(&field.name) == names::fold(frame.name(slot));
        fields.par_iter().any(|field| could_be_source(field) && picks_among(&listed, field))
    };
    columns.len() == 1 || keys.any(picks_among_a_field)
}

fn picks_among(listed: &HashSet<Cow<str>>, field: &Field) -> bool {
    let values = sorted(field.today.iter().filter_map(|cell| cell.value()));
    let is_listed = |value: f64| listed.contains(&key::canonical(&field.kind.show(Cell::new(value))));
    let found: Vec<usize> = values.chunk_by(f64::eq).filter(|same| is_listed(same[0])).map(<[f64]>::len).collect();
    let left_out = values.len() - found.iter().sum::<usize>();
    (found.len() >= LEAST_FOUND || found.len() * 2 >= listed.len())
        && left_out as f64 > LEAST_LEFT_OUT * values.len() as f64
}
