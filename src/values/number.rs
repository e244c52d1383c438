//! Numbers as machines write them and as people format them.

use serde::Deserialize;

use super::currency::without_currency;
use super::unicode::normalized;

/// The mark that separates a number's fraction.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Decimal {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

/// A number with no formatting. Leading zeros and 16 or more digits mark a code, which stays text.
pub fn plain_number(text: &str) -> Option<f64> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text).as_bytes();
    let is_code = match unsigned {
        [b'0', b'0'..=b'9', ..] => true,
        [b'0'..=b'9' | b'.', ..] => unsigned.len() > 15 && unsigned.iter().all(u8::is_ascii_digit),
        _ => true,
    };
    if is_code { None } else { fast_float2::parse(text).ok().filter(|value: &f64| value.is_finite()) }
}

/// A number that may carry thousands marks, a currency, a percent sign or an accountant's brackets.
pub fn formatted_number(text: &str, decimal: Decimal) -> Option<f64> {
    let (point, thousands) = match decimal {
        Decimal::Point => ('.', ','),
        Decimal::Comma => (',', '.'),
    };
    let mut text = normalized(text);
    if !text.is_ascii() {
        // Full-width digits come with full-width marks.
        text = text.replace('．', ".").replace('，', ",").replace('－', "-").into();
    }
    let text = &*text;
    let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let (signed, body) = strip_minus(bracketed.unwrap_or(text));
    let body = without_currency(body).trim_matches(|c: char| c.is_whitespace() || "$€£¥₹%".contains(c));
    let (signed_inside, body) = strip_minus(body);
    let (whole, fraction) = body.split_once(point).unwrap_or((body, ""));
    let groups: Vec<&str> = whole.split([thousands, ' ', '\'', '’']).collect();
    if let [first, middle @ .., last] = groups.as_slice() {
        // Middle groups of two are the Indian lakh and crore.
        let regular = (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && middle.iter().all(|group| matches!(group.len(), 2 | 3))
            && last.len() == 3;
        regular.then_some(())?;
    }
    let dot = if fraction.is_empty() { "" } else { "." };
    let value = plain_number(&format!("{}{dot}{fraction}", groups.concat()))?;
    Some(if bracketed.is_some() || signed || signed_inside { -value } else { value })
}

fn strip_minus(text: &str) -> (bool, &str) {
    match text.strip_prefix(['-', '−']).or_else(|| text.strip_suffix('-')) {
        Some(rest) => (true, rest),
        None => (false, text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::property_config;
    use proptest::prelude::*;

    #[test]
    fn formats_of_one_amount_agree() {
        for text in [
            "14500.5",
            "1.45005E4",
            "14,500.50",
            "$14,500.50",
            "GBP 14,500.50",
            "14'500.5",
            "+14500.5",
            "１４５００.５",
        ] {
            assert_eq!(formatted_number(text, Decimal::Point), Some(14500.5), "{text}");
        }
        for text in ["-14500,5", "-14.500,50 €", "(14\u{a0}500,5)", "€-14.500,5", "14500,5-"] {
            assert_eq!(formatted_number(text, Decimal::Comma), Some(-14500.5), "{text}");
        }
    }

    #[test]
    fn codes_and_lists_are_not_numbers() {
        for text in ["0612", "1234567890123456", "1,2", "12,34,5", "B12", "inf", "", "-", "3-4"] {
            assert_eq!(formatted_number(text, Decimal::Point), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(property_config(3000))]
        #[test]
        fn never_panics(text in "\\PC{0,10}|[-−(€$ 0-9.,eE%)]{0,14}") {
            for decimal in [Decimal::Point, Decimal::Comma] {
                prop_assert!(formatted_number(&text, decimal).is_none_or(f64::is_finite));
            }
        }
    }
}
