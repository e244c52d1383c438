//! Which columns of a header are amounts of money, and which give their currency. Exports have no type for either.

use super::currency::is_currency_code;
use super::names::{fold, words};

const CURRENCY: [&str; 6] = ["currency", "ccy", "währung", "waehrung", "devise", "moneda"];
/// What may follow that word, as in `CurrencyIsoCode` and `_transactioncurrencyid_value`.
const CURRENCY_ENDINGS: [&str; 8] = ["", "code", "isocode", "iso", "id", "idvalue", "idname", "name"];
/// Found anywhere in a name, as Dynamics runs its words together.
const MONEY_PARTS: [&str; 11] =
    ["amount", "revenue", "price", "value", "budget", "discount", "betrag", "umsatz", "preis", "montant", "importe"];
const MONEY_WORDS: [&str; 23] = [
    "amt", "fee", "fees", "cost", "costs", "charge", "charges", "tax", "vat", "spend", "spent", "paid", "balance",
    "deposit", "income", "sales", "margin", "profit", "mrr", "arr", "acv", "tcv", "prix",
];
/// These make a name such as `Discount rate` or `Sales calls count` something else.
const OTHER_UNITS: [&str; 10] =
    ["count", "number", "num", "quantity", "percent", "percentage", "pct", "rate", "score", "days"];
const CONVERTED: [&str; 4] = ["converted", "homecurrency", "companycurrency", "corporatecurrency"];

/// Whether a column is named as money.
fn is_named_as_money(name: &str) -> bool {
    let (folded, words) = (fold(name), words(name));
    let has = |among: &[&str]| words.iter().any(|word| among.contains(&word.as_str()));
    let is_money =
        has(&MONEY_WORDS) || folded.ends_with("total") || MONEY_PARTS.iter().any(|part| folded.contains(part));
    is_money && !has(&OTHER_UNITS) && !name.contains('%')
}

/// Whether a name says that its amounts are in one currency, as `Amount (converted)`, `value_base` and `fee_usd` do.
fn is_converted(name: &str) -> bool {
    let (folded, words) = (fold(name), words(name));
    CONVERTED.iter().any(|part| folded.contains(part))
        || words.last().is_some_and(|word| word == "base")
        || words.iter().any(|word| is_currency_code(word))
}

/// What stands before the word for currency, if a column is named as one.
fn currency_of(name: &str) -> Option<String> {
    let folded = fold(name);
    let stem = CURRENCY_ENDINGS.iter().filter_map(|ending| folded.strip_suffix(ending));
    let before = stem.flat_map(|stem| CURRENCY.iter().filter_map(move |word| stem.strip_suffix(word))).next()?;
    // `Amount in company currency` is an amount.
    (!words(name).iter().any(|word| word == "in")).then(|| before.into())
}

pub fn is_currency_column(name: &str) -> bool {
    currency_of(name).is_some()
}

/// The positions of the columns that give the currency of `column`: its own, as `Amount Currency` is, or else the
/// row's. Unless it `is_money` for certain, it must be named so.
pub fn currency_columns(header: &[impl AsRef<str>], column: &str, is_money: bool) -> Vec<usize> {
    let named = || header.iter().enumerate().filter_map(|(place, name)| Some((place, currency_of(name.as_ref())?)));
    if let Some((own, _)) = named().find(|(_, of)| *of == fold(column)) {
        return vec![own];
    }
    if is_converted(column) || !(is_money || is_named_as_money(column)) {
        return Vec::new();
    }
    let is_anothers = |of: &str| is_named_as_money(of) && header.iter().any(|name| fold(name.as_ref()) == of);
    named().filter(|(_, of)| !is_anothers(of)).map(|(place, _)| place).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_crms_amounts_have_a_currency_unless_they_are_converted() {
        for (currency, amount, converted) in [
            ("CurrencyIsoCode", "Stand_Fee__c", "ConvertedAmount"),
            ("Currency", "Amount", "Amount in company currency"),
            ("deal_currency_code", "amount", "amount_in_home_currency"),
            ("_transactioncurrencyid_value", "estimatedvalue", "estimatedvalue_base"),
            ("Amount Currency", "Amount", "Amount (converted)"),
        ] {
            let header = [converted, currency, amount, "Sqm", "Discount %", "Total visits", "fee_usd"];
            let found = header.map(|column| currency_columns(&header, column, false));
            assert_eq!(found[2], [1], "{currency}");
            assert!([0, 3, 4, 5, 6].iter().all(|&column| found[column].is_empty()), "{currency}");
        }
    }
}
