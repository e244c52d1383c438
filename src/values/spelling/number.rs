//! How a column writes its numbers.

use super::habit::commonest;
use crate::values::number::{Decimal, formatted_number};

pub struct NumberStyle {
    point: char,
    thousands: Option<char>,
    /// A fraction is padded to this many digits, and never rounded.
    least_decimals: usize,
    /// What stands before and after the digits, such as a currency.
    positive: (String, String),
    negative: (String, String),
}

/// What comes before a number's digits, the digits with their marks, and what comes after.
fn parts(text: &str) -> Option<(&str, &str, &str)> {
    let (start, end) = (text.find(|c: char| c.is_ascii_digit())?, text.rfind(|c: char| c.is_ascii_digit())? + 1);
    let is_plain = !text[start..end].contains(['e', 'E']) && !text[..start].ends_with(['.', ',']);
    is_plain.then(|| (&text[..start], &text[start..end], &text[end..]))
}

impl NumberStyle {
    pub fn learn(texts: &[&str], decimal: Decimal) -> Self {
        let point = if decimal == Decimal::Comma { ',' } else { '.' };
        let numbers: Vec<_> =
            texts.iter().filter_map(|text| formatted_number(text, decimal).zip(parts(text))).collect();
        let split = || numbers.iter().map(|(_, (_, digits, _))| digits.split_once(point).unwrap_or((digits, "")));
        let around = |is_negative: bool| {
            let signed = numbers.iter().filter(|(value, _)| value.is_sign_negative() == is_negative);
            commonest(signed.map(|(_, (before, _, after))| (before.to_string(), after.to_string())))
        };
        let positive = around(false).unwrap_or_default();
        Self {
            point,
            thousands: split().find_map(|(whole, _)| whole.chars().find(|c| !c.is_ascii_digit())),
            least_decimals: split().map(|(_, fraction)| fraction.len()).min().unwrap_or(0),
            negative: around(true)
                .unwrap_or(("-".to_string() + positive.0.trim_start_matches('+'), positive.1.clone())),
            positive,
        }
    }

    pub fn write(&self, value: f64) -> String {
        let digits = value.abs().to_string();
        let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
        let (before, after) = if value < 0.0 { &self.negative } else { &self.positive };
        let mut text = before.clone();
        for (place, digit) in whole.chars().enumerate() {
            text.extend(self.thousands.filter(|_| place > 0 && (whole.len() - place) % 3 == 0));
            text.push(digit);
        }
        if self.least_decimals > 0 || !fraction.is_empty() {
            text += &format!("{}{fraction:0<width$}", self.point, width = self.least_decimals);
        }
        text + after
    }
}
