//! Words that people pick or type, such as stages, outcomes and editions.

use super::key;

/// These end a sentence and mean nothing after a word. A `+`, `-` or `?` may mean something.
const STRAY_MARKS: [char; 6] = ['.', ',', ';', ':', '!', ' '];
const JOINERS: [char; 4] = [' ', '-', '–', '_'];

/// `text` without its case, a stray mark at its end, or the choice of what joins its words. A Salesforce id keeps its
/// case, which is all that tells it from another.
pub fn keyword(text: &str) -> String {
    let text = key::canonical(text.trim());
    if key::looks_like_salesforce_id(&text) {
        return text.into();
    }
    let lower = text.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
    let mut rest = Some(lower.trim_end_matches(STRAY_MARKS)).filter(|rest| !rest.is_empty()).unwrap_or(&lower);
    let mut plain = String::new();
    while let Some(start) = rest.find(JOINERS) {
        let (word, after) = (&rest[..start], rest[start..].trim_start_matches(JOINERS));
        let joiner = &rest[start..rest.len() - after.len()];
        // Before a number, a dash may be a sign or a range.
        let is_before_number =
            after.starts_with(char::is_numeric) && word.ends_with(char::is_alphabetic) && !joiner.ends_with(" -");
        let joins_words = !word.is_empty() && (after.starts_with(char::is_alphabetic) || is_before_number);
        plain.extend([word, if joins_words { " " } else { joiner }]);
        rest = after;
    }
    plain + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_and_stray_marks_do_not_matter() {
        let typed = ["Closed Won", "CLOSED  WON.", "closed_won", "Closed - Won!", "Ｃlosed\u{a0}Won"];
        assert_eq!(typed.map(keyword), ["closed won"; 5]);
        assert_eq!(keyword("Expo-2024."), keyword("expo 2024"));
    }

    #[test]
    fn marks_that_mean_something_are_kept() {
        for (one, other) in [
            ("A-", "A"),
            ("A+", "A"),
            ("1.5", "15"),
            ("1-10", "1 10"),
            ("Band -1", "Band 1"),
            ("Re-signed", "Resigned"),
            (".", ""),
            ("001Ab00000Xy1aB", "001Ab00000Xy1ab"),
        ] {
            assert_ne!(keyword(one), keyword(other));
        }
    }
}
