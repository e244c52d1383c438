//! The currencies that amounts are marked with.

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sign_goes_with_its_own_code_only() {
        assert_eq!(mixed_currencies(["£5", "7", "GBP 6", "(£2)"].iter()), None);
        assert_eq!(mixed_currencies(["US$5", "$7", "6 USD"].iter()), None);
        assert_eq!(mixed_currencies(["$5", "USD 7", "$1", "CAD 6"].iter()), Some((["USD", "CAD"], 3)));
        assert_eq!(mixed_currencies(["5 €", "£7"].iter()), Some((["€", "£"], 1)));
    }
}
