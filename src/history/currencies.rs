//! Amounts whose currency stands in a column of its own.

use super::field::Field;
use super::filter::Filter;
use super::table::Table;
use crate::error::Error;
use crate::source::Origin;
use crate::values::{Cell, Kind, currencies_differ, currency_columns, is_currency_column, names, text};

/// Two currencies that one column's amounts are in.
pub struct Mixture {
    /// The column that names them.
    pub column: String,
    pub currencies: [String; 2],
    /// A row of the second.
    row: usize,
}

impl Mixture {
    /// `cells` are of the currency's `column`, each with its row. They are read only if it holds several.
    pub fn among(column: &str, kind: &Kind, cells: impl Iterator<Item = (usize, Cell)>) -> Option<Self> {
        // Other numbers, as in `Amount local currency`, are amounts themselves.
        let may_differ = match kind {
            Kind::Text(levels) => levels.labels.len() > 1,
            _ => ["id", "code"].iter().any(|ending| names::fold(column).ends_with(ending)),
        };
        may_differ.then_some(())?;
        let mut seen: Vec<Cell> = Vec::new();
        for (row, cell) in cells.filter(|(_, cell)| cell.value().is_some()) {
            if !seen.contains(&cell) {
                let this = kind.show(cell);
                if let Some(other) =
                    seen.iter().map(|&other| kind.show(other)).find(|other| currencies_differ(other, &this))
                {
                    let currencies = [other, this].map(|currency| text::clip(&currency, 60).replace('`', "'"));
                    return Some(Self { column: column.into(), currencies, row });
                }
                seen.push(cell);
            }
        }
        None
    }

    /// Refuses the setting `key`, which would add the amounts.
    pub fn error(&self, origin: &Origin, key: &str, fix: &str) -> Error {
        let [one, other] = &self.currencies;
        let problem = format!("the amounts are in several currencies, `{one}` and `{other}`, which `{key}` would mix");
        Error::new(origin.place(self.row, &self.column), problem, fix)
    }
}

impl Table {
    /// The currencies of `amount` in the records that may ever have passed `filters`, if there are several. Unless it
    /// `is_money` for certain, its name must say so.
    pub fn mixed_currencies(&self, amount: &Field, filters: &[Filter], is_money: bool) -> Option<Mixture> {
        let names: Vec<&str> = self.fields.iter().map(|field| field.name.as_str()).collect();
        let may_pass = |record: &usize| {
            filters.iter().all(|filter| held(&self.fields[filter.field], *record).any(|cell| filter.admits(cell)))
                && held(amount, *record).any(|cell| cell.value().is_some_and(|value| value != 0.0))
        };
        let mixture = |position: usize| {
            let currency = &self.fields[position];
            let is_kept = |cell: Cell| filters.iter().all(|filter| filter.field != position || filter.admits(cell));
            let cells = (0..self.len())
                .filter(may_pass)
                .flat_map(|record| held(currency, record).map(move |cell| (self.row(record), cell)));
            Mixture::among(&currency.name, &currency.kind, cells.filter(|&(_, cell)| is_kept(cell)))
        };
        (matches!(amount.kind, Kind::Number) && (is_money || amount.is_amount != Some(false))).then_some(())?;
        currency_columns(&names, &amount.name, is_money || amount.is_amount == Some(true)).into_iter().find_map(mixture)
    }

    /// Each column of amounts that cannot be added over the rows that count.
    pub fn mixed_amounts(&self) -> Vec<(&Field, Mixture)> {
        // Spares a wide table a look through its header for each column.
        let has_currency = self.fields.iter().any(|field| is_currency_column(&field.name));
        let fields = self.fields.iter().filter(|field| has_currency && field.is_data());
        fields.filter_map(|field| Some((field, self.mixed_currencies(field, &self.filters, false)?))).collect()
    }
}

/// Every value that a record is known to have had.
fn held(field: &Field, record: usize) -> impl Iterator<Item = Cell> {
    let earlier = field.history.of(record).iter().flat_map(|change| [change.old, change.new]);
    std::iter::once(field.today[record]).chain(earlier)
}
