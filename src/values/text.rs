//! Numbers and lists as people read them, and users' text made harmless.

use thousands::Separable;

/// What stands in for a value that may not be shown.
pub const HIDDEN: &str = "(redacted)";

/// `12345` as `12,345`.
pub fn count(number: usize) -> String {
    number.separate_with_commas()
}

/// A count with its noun: `1 row`, `2 rows`.
pub fn counted(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// An amount of money, to the whole unit.
pub fn amount(value: f64) -> String {
    let sign = if value.round() < 0.0 { "-" } else { "" };
    format!("{sign}{}", count(value.abs().round() as usize))
}

/// A share as a percentage that never rounds "some" to none or "nearly all" to all.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        p if p > 0.0 && p < 0.05 => "<0.1%".into(),
        p if (99.95..100.0).contains(&p) => ">99.9%".into(),
        p if (p > 0.0 && p < 9.95) || (p > 99.0 && p < 100.0) => format!("{p:.1}%"),
        p => format!("{p:.0}%"),
    }
}

/// A number in the shortest form that reads back the same.
pub fn number(value: f64) -> String {
    let mut text = String::new();
    write_number(value, &mut text);
    text
}

/// [`number`] into a buffer.
pub fn write_number(value: f64, buffer: &mut String) {
    match value.fract() == 0.0 && value.abs() < 9e15 {
        true => buffer.push_str(itoa::Buffer::new().format(value as i64)),
        false => buffer.push_str(zmij::Buffer::new().format(value)),
    }
}

/// `value` rounded to so many significant digits.
pub fn significant(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}

/// Up to `most` items, and how many more there are.
pub fn list<S: AsRef<str>>(items: &[S], most: usize) -> String {
    let shown: Vec<String> = items.iter().take(most).map(|item| clip(item.as_ref(), 60)).collect();
    match items.len().saturating_sub(most) {
        0 => shown.join(", "),
        more => format!("{} and {} more", shown.join(", "), count(more)),
    }
}

/// At most `most` characters of `text`.
pub fn clip(text: &str, most: usize) -> String {
    match text.chars().nth(most) {
        Some(_) => text.chars().take(most - 1).chain(['…']).collect(),
        None => text.into(),
    }
}

/// `text` on one line, with anything that a terminal would act on spelled out.
pub fn printable(text: &str) -> String {
    let acts = |c: char| {
        c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match acts(c) {
            true => shown.extend(c.escape_default()),
            false => shown.push(c),
        }
    }
    shown
}

/// `part / whole`, or 0 where there is no whole.
pub fn share(part: usize, whole: usize) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_read_naturally() {
        assert_eq!(amount(-1_234_567.4), "-1,234,567");
        assert_eq!([0.0001, 0.052, 0.41, 0.998, 1.0].map(percent), ["<0.1%", "5.2%", "41%", "99.8%", "100%"]);
        assert_eq!([0.3, 14500.0, -0.0].map(number), ["0.3", "14500", "0"]);
    }

    #[test]
    fn escape_codes_are_spelled_out() {
        assert_eq!(printable("a\u{1b}[2J\nb"), "a\\u{1b}[2J\\nb");
    }
}
