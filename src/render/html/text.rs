//! Users' text, made fit for a page.

use std::path::Path;

use crate::values::text::printable;

/// The id of a field's or a feature's row. Different names never share one, and none needs escaping in an address.
pub fn anchor(name: &str, noun: &str) -> String {
    let spell = |c: char| match c.is_ascii_alphanumeric() || matches!(c, '_' | '.') {
        true => c.to_string(),
        false => format!("-{:x}-", u32::from(c)),
    };
    format!("{noun}-{}", name.chars().map(spell).collect::<String>())
}

/// A name in the pieces between which a line may break: after `_` or `.`, and where a capital starts a word.
pub fn pieces(name: &str) -> Vec<String> {
    let (mut pieces, mut last) = (Vec::<String>::new(), None::<char>);
    for c in name.chars() {
        let starts =
            |last: char| (matches!(last, '_' | '.') && c.is_alphabetic()) || (last.is_lowercase() && c.is_uppercase());
        match pieces.last_mut() {
            Some(piece) if !last.is_some_and(starts) => piece.push(c),
            _ => pieces.push(c.into()),
        }
        last = Some(c);
    }
    pieces
}

/// A sentence in pieces, of which every second was in backticks. An unpaired backtick is part of someone's name.
pub fn spans(sentence: &str) -> Vec<String> {
    let is_paired = sentence.matches('`').count().is_multiple_of(2);
    if is_paired { sentence.split('`').map(String::from).collect() } else { vec![sentence.into()] }
}

/// The page with control characters spelled out, and with each absolute path in `files` cut to its file's name.
/// `escape` spells text as the page does.
pub fn tidy(page: &str, files: &[&str], escape: impl Fn(&str) -> String) -> String {
    let mut page = page.to_string();
    for path in files.iter().filter(|path| Path::new(path).is_absolute()) {
        page = page.replace(&escape(path), &escape(crate::render::words::file(path)));
    }
    page.split('\n').map(printable).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_break_between_words_and_keep_their_own_address() {
        assert_eq!(pieces("account.LastLogin__c"), ["account.", "Last", "Login__", "c"]);
        assert_eq!(["a b", "a-20-b"].map(|name| anchor(name, "field")), ["field-a-20-b", "field-a-2d-20-2d-b"]);
    }
}
