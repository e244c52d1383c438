//! Finds which columns hold the same ids.

use super::survey::{Column, File};
use super::words;
use crate::values::company::Name;
use crate::values::{key, names, text};

/// This share of a column's values must be found in another for it to refer to it.
const LEAST_OVERLAP: f64 = 0.5;
const KEYS_TRIED: usize = 2000;
const SEPARATORS: [&str; 2] = [";", ","];

/// A column whose values are those of another.
#[derive(Clone, Copy)]
pub struct Reference<'a> {
    pub from: &'a Column,
    pub to: &'a Column,
    /// What separates several keys in one cell.
    pub split: Option<&'static str>,
    pub overlap: f64,
}

pub fn overlap<'a>(from: &'a Column, to: &'a Column) -> Option<Reference<'a>> {
    let (ours, theirs) = (from.keys.as_ref()?, to.keys.as_ref()?);
    let tried = || ours.iter().step_by(ours.len().div_ceil(KEYS_TRIED).max(1));
    let is_named = |name: &str| to.names.as_ref().is_some_and(|names| !names.find(&Name::new(name)).is_empty());
    let is_known = |id: &str| theirs.find(&key::canonical(id.trim())).is_some() || is_named(id);
    let lists_keys = |separator: &&str| {
        ours.iter().any(|cell| cell.contains(separator) && !is_known(cell) && cell.split(separator).all(is_known))
    };
    let found = tried().filter(|id| is_known(id)).count();
    // Names hold commas of their own.
    let separators = SEPARATORS.into_iter().filter(|&separator| to.names.is_none() || separator != ",");
    let split = separators.into_iter().find(|separator| found > 0 && lists_keys(separator));
    let overlap = text::share(found, tried().count());
    // A column that is named as a key needs less: its other records may have been deleted.
    let least = if from.is_named_like_a_key() && !from.is_among(&["id"]) { LEAST_OVERLAP / 5.0 } else { LEAST_OVERLAP };
    (overlap >= least).then_some(Reference { from, to, split, overlap })
}

/// The column of `from` that best refers to one of `targets`. Small whole numbers overlap by
/// chance, so a name that says what the column is counts for more than the overlap.
pub fn best<'a>(from: &'a File, targets: &[&'a Column], preferred: &dyn Fn(&Column) -> bool) -> Option<Reference<'a>> {
    let is_numeric = |column: &Column| column.sample.iter().all(|text| text.bytes().all(|byte| byte.is_ascii_digit()));
    let is_own_id = |column: &Column| column.is_among(&["id", "recordid"]) && is_numeric(column);
    let references = from
        .columns
        .iter()
        .filter(|column| !is_own_id(column))
        .flat_map(|column| targets.iter().filter_map(move |to| overlap(column, to)));
    let score = |reference: &Reference| {
        let same_name = names::fold(&reference.from.name) == names::fold(&reference.to.name);
        reference.overlap
            + f64::from(preferred(reference.from))
            + f64::from(same_name) / 2.0
            + f64::from(reference.to.is_among(words::ID)) / 4.0
            - f64::from(reference.to.names.is_some()) / 4.0
    };
    references.reduce(|best, other| if score(&other) > score(&best) { other } else { best })
}
