//! Comparing names the way people and CRMs vary them.

use std::cmp::Ordering;
use std::collections::HashMap;

use super::text;
use super::unicode::normalized;

/// A name without case, spacing, punctuation or Salesforce's `__c`.
pub fn fold(name: &str) -> String {
    fold_keeping(name, &[])
}

/// [`fold`], but keeping the given punctuation.
pub fn fold_keeping(name: &str, keep: &[char]) -> String {
    let lower = normalized(name).trim().to_lowercase().replace("__c.", ".").replace("__c*", "*");
    let stem = lower.strip_suffix("__c").unwrap_or(&lower);
    stem.chars().filter(|c| c.is_alphanumeric() || keep.contains(c)).collect()
}

/// The lower-case words of a name, split at punctuation and at camelCase humps.
pub fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for c in name.chars() {
        if c.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c } else { ' ' });
        previous = c;
    }
    spaced.to_lowercase().split_whitespace().map(String::from).collect()
}

/// The position of `wanted`: spelled exactly, or else the only name that folds to the same.
pub fn position<S: AsRef<str>>(names: &[S], wanted: &str) -> Option<usize> {
    names.iter().position(|name| name.as_ref() == wanted).or_else(|| Index::new(names).position(wanted))
}

/// The first header, and then each name of the others that it lacks.
pub fn union<'a>(mut headers: impl Iterator<Item = &'a [String]>) -> Vec<String> {
    let mut names = headers.next().unwrap_or_default().to_vec();
    for name in headers.flatten() {
        if position(&names, name).is_none() {
            names.push(name.clone());
        }
    }
    names
}

/// [`position`] for many look-ups among the same names.
pub struct Index<'a> {
    exact: HashMap<&'a str, usize>,
    /// `None` where several names fold alike.
    folded: HashMap<String, Option<usize>>,
}

impl<'a> Index<'a> {
    pub fn new<S: AsRef<str>>(names: &'a [S]) -> Self {
        let mut index = Self { exact: HashMap::new(), folded: HashMap::new() };
        for (position, name) in names.iter().map(AsRef::as_ref).enumerate() {
            index.exact.entry(name).or_insert(position);
            index.folded.entry(fold(name)).and_modify(|alike| *alike = None).or_insert(Some(position));
        }
        index.folded.remove("");
        index
    }

    pub fn position(&self, wanted: &str) -> Option<usize> {
        self.exact.get(wanted).copied().or_else(|| *self.folded.get(&fold(wanted))?)
    }
}

/// Advice for a name that was not found: the nearest one, or the choices.
pub fn suggest<S: AsRef<str>>(names: &[S], wanted: &str) -> String {
    let folded = fold(wanted);
    let nearest = names
        .iter()
        .map(|name| (strsim::jaro_winkler(&fold(name.as_ref()), &folded), name.as_ref()))
        .max_by(|a, b| a.0.total_cmp(&b.0));
    match nearest {
        Some((likeness, name)) if likeness > 0.85 => format!("did you mean `{name}`?"),
        Some(_) => format!("use one of {}", text::list(names, 12)),
        None => "there are none to choose from".into(),
    }
}

/// Orders whole numbers by size, ahead of other text, which goes by its bytes.
pub fn natural_order(a: &str, b: &str) -> Ordering {
    natural_key(a).cmp(&natural_key(b))
}

/// What [`natural_order`] sorts by.
pub fn natural_key(text: &str) -> (usize, &str) {
    (if text.bytes().all(|byte| byte.is_ascii_digit()) { text.len() } else { usize::MAX }, text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spelling_does_not_matter_unless_it_is_all_that_differs() {
        assert_eq!(position(&["Id", "Lost_Reason__c"], " lost reason"), Some(1));
        assert_eq!(position(&["a_b", "A B"], "A B"), Some(1));
        assert_eq!(position(&["a_b", "A B"], "ab"), None);
    }

    #[test]
    fn numbers_sort_by_size() {
        let mut ids = ["b", "10", "9", "a"];
        ids.sort_by(|a, b| natural_order(a, b));
        assert_eq!(ids, ["9", "10", "a", "b"]);
    }
}
