//! The currencies that amounts are marked with.

use super::keyword::keyword;

/// Each mark, with the sign that it shares with others. A bare sign may stand for any of those.
const MARKS: [(&str, &str); 33] = [
    ("USD", "$"),
    ("US$", "$"),
    ("CAD", "$"),
    ("AUD", "$"),
    ("NZD", "$"),
    ("SGD", "$"),
    ("HKD", "$"),
    ("MXN", "$"),
    ("BRL", "R$"),
    ("R$", "R$"),
    ("EUR", "€"),
    ("GBP", "£"),
    ("JPY", "¥"),
    ("CNY", "¥"),
    ("INR", "₹"),
    ("SEK", "kr"),
    ("NOK", "kr"),
    ("DKK", "kr"),
    ("PLN", "zł"),
    ("CHF", "CHF"),
    ("CZK", "CZK"),
    ("HUF", "HUF"),
    ("AED", "AED"),
    ("SAR", "SAR"),
    ("ZAR", "ZAR"),
    ("TRY", "TRY"),
    ("kr", "kr"),
    ("zł", "zł"),
    ("$", "$"),
    ("€", "€"),
    ("£", "£"),
    ("¥", "¥"),
    ("₹", "₹"),
];

/// `text` without a currency at its start or end.
pub fn without_currency(text: &str) -> &str {
    MARKS.iter().find_map(|(mark, _)| text.strip_prefix(mark).or_else(|| text.strip_suffix(mark))).unwrap_or(text)
}

/// Two marks among `amounts` that cannot be one currency, and the position of the second.
pub fn mixed_currencies<S: AsRef<str>>(amounts: impl Iterator<Item = S>) -> Option<([&'static str; 2], usize)> {
    let mut seen: Option<(&str, &str)> = None;
    for (position, amount) in amounts.enumerate() {
        let amount = amount.as_ref();
        if amount.bytes().all(|byte| byte.is_ascii_digit() || b".,-".contains(&byte)) {
            continue;
        }
        let Some(&(mark, sign)) = MARKS.iter().find(|(mark, _)| amount.contains(mark)) else { continue };
        let mark = if mark == "US$" { "USD" } else { mark };
        match seen {
            Some((other, other_sign)) if other_sign != sign || (other != mark && other != sign && mark != sign) => {
                return Some(([other, mark], position));
            }
            Some(_) if mark == sign => {}
            _ => seen = Some((mark, sign)),
        }
    }
    None
}

/// Whether `word` is a currency's code, in any case.
pub(super) fn is_currency_code(word: &str) -> bool {
    word.len() == 3 && MARKS.iter().any(|(mark, _)| mark.eq_ignore_ascii_case(word))
}

/// Whether two cells of a column of currencies cannot be the same one. They may be codes, signs, names or ids.
pub fn currencies_differ(one: &str, other: &str) -> bool {
    let both = [one, other].map(|cell| keyword(cell).to_uppercase());
    let are_marks = both.iter().all(|cell| MARKS.iter().any(|(mark, _)| mark == cell));
    if are_marks { mixed_currencies(both.iter()).is_some() } else { keyword(one) != keyword(other) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sign_goes_with_its_own_code_only() {
        assert_eq!(mixed_currencies(["£5", "7", "GBP 6", "(£2)"].iter()), None);
        assert_eq!(mixed_currencies(["US$5", "$7", "6 USD"].iter()), None);
        assert_eq!(mixed_currencies(["$5", "USD 7", "$1", "CAD 6"].iter()), Some((["USD", "CAD"], 3)));
        assert_eq!(mixed_currencies(["5 €", "£7"].iter()), Some((["€", "£"], 1)));
        let differ = [("gbp", "£"), ("Euro", "EURO."), ("USD", "CAD"), ("Euro", "US Dollar")];
        assert_eq!(differ.map(|(one, other)| currencies_differ(one, other)), [false, false, true, true]);
    }
}
