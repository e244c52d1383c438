//! The conditions of a `where`, as tests of cells.

use crate::values::{Cell, Conventions, Decimal, Kind, Locale, boolean, interpret, key};

/// One condition of a `where`.
#[derive(Debug, Clone, PartialEq)]
pub struct Filter {
    pub field: usize,
    pub cells: Vec<Cell>,
    pub negated: bool,
    /// The values asked for that the column never holds.
    pub absent: Vec<String>,
}

pub fn cells_meaning(value: &str, kind: &Kind, locale: &Locale) -> Vec<Cell> {
    if value.is_empty() {
        return vec![Cell::BLANK];
    }
    if let Kind::Text(levels) = kind {
        let wanted = key::canonical(value).to_lowercase();
        let same = |label: &str| match key::looks_like_salesforce_id(label) {
            true => key::canonical(label) == key::canonical(value),
            false => key::canonical(label).to_lowercase() == wanted,
        };
        return (0..)
            .zip(levels.labels.iter())
            .filter(|(_, label)| same(label))
            .map(|(code, _)| Cell::new(f64::from(code)))
            .collect();
    }
    let as_in_toml = || Conventions { decimal: Some(Decimal::Point), date_order: None };
    let typed = interpret(&[value], locale, &as_in_toml).ok().flatten().map(|values| values.cells[0]);
    typed.or_else(|| boolean(value).map(|flag| Cell::new(flag.into()))).into_iter().collect()
}
