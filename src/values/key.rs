//! Ids, which stay text, in the one spelling that joins.

use std::borrow::Cow;

use super::unicode::normalized;

const CHECK_LETTERS: &[u8; 32] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ012345";

/// The spelling of an id that every file agrees on.
pub fn canonical(id: &str) -> Cow<'_, str> {
    if id.len() == 18 && has_own_check_letters(id.as_bytes()) {
        return id[..15].into();
    }
    match normalized(id) {
        Cow::Borrowed(id) => without_guards(id),
        Cow::Owned(id) => without_guards(&id).into_owned().into(),
    }
}

fn without_guards(id: &str) -> Cow<'_, str> {
    // Spreadsheets are kept from reading an id as a number with `'123` or `="123"`.
    let id = id.strip_prefix('\'').unwrap_or(id);
    let id = id.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"')).unwrap_or(id);
    if let Some(whole) = id.strip_suffix(".0").filter(|whole| all_digits(whole)) {
        return whole.into();
    }
    let bare = id.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).unwrap_or(id);
    if bare.len() == 36 && bare.split('-').map(str::len).eq([8, 4, 4, 4, 12]) {
        return bare.to_ascii_lowercase().into();
    }
    let id = id.strip_prefix("zcrm_").unwrap_or(id);
    short_salesforce_id(id).unwrap_or(id.into())
}

/// Whether the last three of 18 bytes record the case of the rest, as in a Salesforce id left as it was.
fn has_own_check_letters(id: &[u8]) -> bool {
    let is_plain = id[..15].iter().fold(true, |plain, byte| plain & byte.is_ascii_alphanumeric());
    is_plain && id[15..] == check_letters(id)
}

/// The three letters that record the case of the first 15 bytes.
fn check_letters(id: &[u8]) -> [u8; 3] {
    let capitals = (0..15).fold(0, |bits, i| bits | usize::from(id[i].is_ascii_uppercase()) << i);
    [0, 1, 2].map(|group| CHECK_LETTERS[capitals >> (5 * group) & 31])
}

/// The [`canonical`] id `key`, with the guards, length and case of `model`.
pub fn spelled_like(model: &str, key: &str) -> String {
    let is_number = all_digits(key);
    for (before, after) in [("'", ""), ("=\"", "\""), ("zcrm_", ""), ("{", "}"), ("", ".0")] {
        if let Some(inner) = model.strip_prefix(before).and_then(|rest| rest.strip_suffix(after))
            && canonical(model) == canonical(inner)
            && (after != ".0" || is_number)
        {
            return format!("{before}{}{after}", spelled_like(inner, key));
        }
    }
    let is_long = short_salesforce_id(model).is_some() && key.len() == 15 && key.is_ascii();
    let ending = is_long.then(|| check_letters(key.as_bytes())).into_iter().flatten();
    let id: String = key.chars().chain(ending.map(char::from)).collect();
    let lost_case = !model.starts_with(&*canonical(model));
    let recased = if model.contains(char::is_uppercase) { id.to_ascii_uppercase() } else { id.to_ascii_lowercase() };
    if lost_case && canonical(&recased) == key { recased } else { id }
}

fn all_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The 15 characters of an 18-character Salesforce id, whose last three record the case of the rest.
pub fn short_salesforce_id(id: &str) -> Option<Cow<'_, str>> {
    let bytes: &[u8; 18] = id.as_bytes().try_into().ok()?;
    if has_own_check_letters(bytes) {
        return Some(id[..15].into());
    }
    bytes.iter().all(u8::is_ascii_alphanumeric).then_some(())?;
    let mut short = [0; 15];
    for (group, check) in bytes[15..].iter().enumerate() {
        let capitals = CHECK_LETTERS.iter().position(|&letter| letter == check.to_ascii_uppercase())?;
        for bit in 0..5 {
            let byte = bytes[group * 5 + bit];
            short[group * 5 + bit] = match capitals >> bit & 1 {
                1 => byte.is_ascii_alphabetic().then(|| byte.to_ascii_uppercase())?,
                _ => byte.to_ascii_lowercase(),
            };
        }
    }
    let case_was_lost = !bytes.iter().any(u8::is_ascii_lowercase) || !bytes.iter().any(u8::is_ascii_uppercase);
    case_was_lost.then(|| String::from_utf8_lossy(&short).into_owned().into())
}

/// The last three letters of an 18-character Salesforce id.
pub fn salesforce_ending(id: &str) -> Option<[u8; 3]> {
    let id = id.trim_start_matches('\'');
    short_salesforce_id(id)
        .and(id.as_bytes().last_chunk::<3>())
        .map(|ending| ending.map(|letter| letter.to_ascii_uppercase()))
}

/// Whether `text` has the shape of a Salesforce id, rather than of a name.
pub fn looks_like_salesforce_id(text: &str) -> bool {
    matches!(text.len(), 15 | 18) && text.bytes().all(|byte| byte.is_ascii_alphanumeric()) && text.contains("00")
}

/// Whether a spreadsheet has rounded `id` to a form like `9.9E+15`, which loses its digits.
pub fn is_ruined(id: &str) -> bool {
    id.split_once(['E', 'e']).is_some_and(|(mantissa, exponent)| {
        let digits = mantissa.replacen(['.', ','], "", 1);
        let marked = digits.len() < mantissa.len() || exponent.starts_with('+');
        marked && all_digits(&digits) && all_digits(exponent.trim_start_matches('+'))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::property_config;
    use proptest::prelude::*;

    #[test]
    fn salesforce_forms_join_and_case_still_matters() {
        for id in ["001Ab00000Xy1aB", "001Ab00000Xy1aBIAR", "001AB00000XY1ABIAR", "001ab00000xy1abiar"] {
            assert_eq!(canonical(id), "001Ab00000Xy1aB");
        }
        assert_eq!(canonical("001Ab00000Xy1abIAB"), "001Ab00000Xy1ab");
        assert_eq!(canonical("123456789012345000"), "123456789012345000");
    }

    #[test]
    fn spreadsheet_guards_are_removed_and_zeros_kept() {
        assert_eq!(["'0012", "=\"0012\"", "0012"].map(canonical), ["0012"; 3]);
        assert_eq!(canonical("4711.0"), "4711");
        assert_eq!(canonical("{3F2A9C10-5B1E-EE11-8F6D-000D3A000001}"), "3f2a9c10-5b1e-ee11-8f6d-000d3a000001");
    }

    #[test]
    fn another_id_takes_the_same_spelling() {
        let models = ["001Ab00000Xy1aB", "001Ab00000Xy1aBIAR", "'001AB00000XY1ABIAR"];
        let expected = ["001Ab00000Xy1ab", "001Ab00000Xy1abIAB", "'001AB00000XY1ABIAB"];
        assert_eq!(models.map(|model| spelled_like(model, "001Ab00000Xy1ab")), expected);
        assert_eq!(["7.0", "=\"07\"", "7"].map(|model| spelled_like(model, "12")), ["12.0", "=\"12\"", "12"]);
    }

    #[test]
    fn only_rounded_numbers_are_ruined() {
        assert_eq!(
            ["9.91214E+15", "1E+16", "9,9E+15", "1E10", "HALL-E+2"].map(is_ruined),
            [true, true, true, false, false]
        );
    }

    proptest! {
        #![proptest_config(property_config(3000))]
        #[test]
        fn never_panics(id in "\\PC{0,20}|[0-9a-cA-C]{18}|[0-9.E+'{}=\"é]{0,8}") {
            prop_assert!(canonical(&id).len() <= normalized(&id).len());
            prop_assert!(!is_ruined(&id) || id.contains(['e', 'E']));
        }
    }
}
