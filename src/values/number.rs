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

/// Adding it to a small number rounds that to a whole one, which is left in the lowest bits. Ties go to even.
pub const ROUNDER: f64 = (3u64 << 51) as f64;

/// The number that a 32-bit float is written as, so that its 0.1 stays 0.1.
#[inline]
pub fn widened(number: f32) -> f64 {
    shortest_decimal(number).unwrap_or_else(|| through_digits(number))
}

fn through_digits(number: f32) -> f64 {
    fast_float2::parse(zmij::Buffer::new().format(number)).unwrap_or(f64::NAN)
}

/// [`through_digits`] by arithmetic, where that is exact. The gap between floats leaves a choice of two decimal places
/// (Giulietti, 2020).
#[inline]
fn shortest_decimal(number: f32) -> Option<f64> {
    const TENS: [f64; 13] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12];

    let binary_places = 150u32.checked_sub(number.to_bits() >> 23 & 0xff)?;
    // 1233 / 4096 is the logarithm of 2.
    let scales: &[f64; 2] = TENS.get((binary_places as usize * 1233) >> 12..)?.first_chunk()?;
    let (value, half_gap) = (f64::from(number), f64::from_bits(u64::from(1022 - binary_places) << 52));
    let rounded = |scale: f64| value * scale + ROUNDER - ROUNDER;
    let needs_more = (rounded(scales[0]) - value * scales[0]).abs() > half_gap * scales[0];
    let scale = scales[usize::from(needs_more)];
    Some(rounded(scale) / scale).filter(|&decimal| decimal as f32 == number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_float_is_the_number_that_it_is_written_as() {
        assert_eq!([0.1, -1234.56, 3e20, 0.0].map(widened), [0.1, -1234.56, 3e20, 0.0]);
        for bits in (0..u32::MAX).step_by(4099).chain((0..255).map(|exponent| exponent << 23)) {
            let number = f32::from_bits(bits);
            assert_eq!(widened(number).to_bits(), through_digits(number).to_bits(), "{number}");
        }
    }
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
