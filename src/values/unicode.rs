//! One spelling for texts that look the same.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// `text` with composed accents, plain spaces and narrow letters and digits, and without characters that have no width.
#[inline]
pub fn normalized(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    let visible = text
        .chars()
        .filter(|c| !matches!(c, '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' | '\u{feff}'));
    let plain: String = visible.map(plain_form).nfc().collect();
    if plain == text { text.into() } else { plain.trim().to_string().into() }
}

/// Not all of NFKC, which would also turn `m²` into `m2`.
fn plain_form(c: char) -> char {
    match c {
        '０'..='９' | 'Ａ'..='Ｚ' | 'ａ'..='ｚ' => c.nfkc().next().unwrap_or(c),
        _ if c.is_whitespace() && !c.is_ascii() => ' ',
        _ => c,
    }
}
