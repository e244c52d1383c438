//! Company names, compared as people vary them when they type.

use std::collections::HashMap;
use std::sync::OnceLock;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Legal forms, less their dots. Those on one line are one form.
const LEGAL_FORMS: &[&[&str]] = &[
    &["ltd", "limited"],
    &["inc", "incorporated"],
    &["corp", "corporation"],
    &["co", "company"],
    &["pvt", "private"],
    &["pty", "proprietary"],
    &["oy", "oyj"],
];
const OTHER_FORMS: &[&str] = &[
    "llc", "llp", "lp", "plc", "gmbh", "ag", "kg", "ug", "se", "sa", "sas", "sarl", "srl", "spa", "sl", "slu", "bv",
    "nv", "ab", "as", "asa", "aps", "pte", "kk", "sro", "kft", "doo", "lda", "ltda", "sdn", "bhd", "fze", "fzco",
    "spzoo",
];
/// A form such as `Sp. z o.o.` is at most this many words.
const LONGEST_FORM: usize = 4;
/// A slip leaves the start or the end of a name alone, so likely matches lie this near in one of two sorted lists.
const NEIGHBOURS: usize = 40;
/// Enough for other evidence than spelling to choose among.
const MOST_LIKELY: usize = 12;
const TEXTS_JUDGED: usize = 1000;

/// Whether a column holds names, in which case and punctuation mean nothing, rather than ids.
pub fn are_names<'a>(texts: impl Iterator<Item = &'a str>) -> bool {
    let is_wordy = |text: &&str| text.split_whitespace().filter(|word| word.contains(char::is_alphabetic)).count() > 1;
    let texts: Vec<&str> = texts.filter(|text| !text.is_empty()).take(TEXTS_JUDGED).collect();
    texts.iter().copied().filter(is_wordy).count() * 5 >= texts.len().max(1)
}

/// A name without case, spacing, punctuation or accents.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Name {
    stem: String,
    /// The legal forms that ended it, sorted.
    forms: Vec<&'static str>,
}

/// How two names differ.
#[derive(Debug, Clone, Copy)]
pub struct Difference {
    /// Letters added, dropped, changed or swapped. Added words count as two.
    pub edits: usize,
    pub has_same_form: bool,
    /// Another legal form or another number, which usually means another company.
    pub contradicts: bool,
}

impl Difference {
    /// Whether one slip of a finger explains it, as it does most misspellings.
    pub fn is_typo(self) -> bool {
        self.edits == 1 && !self.contradicts
    }
}

fn legal_form(word: &str) -> Option<&'static str> {
    let spelled_out = LEGAL_FORMS.iter().find(|spellings| spellings.contains(&word)).map(|spellings| spellings[0]);
    spelled_out.or_else(|| OTHER_FORMS.iter().copied().find(|form| *form == word))
}

fn plain_words(text: &str) -> Vec<String> {
    let mut plain = String::new();
    // `™` would decompose into letters.
    for c in text.chars().filter(|&c| c != '™').nfkd().flat_map(char::to_lowercase) {
        match c {
            // Outside the Latin script, a mark makes another letter.
            '\u{300}'..='\u{36f}' => {}
            '&' | '+' => plain.push_str(" and "),
            'ß' => plain.push_str("ss"),
            'æ' => plain.push_str("ae"),
            'ø' => plain.push('o'),
            'ł' => plain.push('l'),
            'ı' => plain.push('i'),
            _ => plain.push(if c.is_alphanumeric() || is_combining_mark(c) { c } else { ' ' }),
        }
    }
    plain.split_whitespace().map(String::from).collect()
}

impl Name {
    pub fn new(text: &str) -> Self {
        let (mut words, mut forms) = (plain_words(text), Vec::new());
        if words.len() > 1 && words[0] == "the" {
            words.remove(0);
        }
        let last_form = |words: &[String]| {
            let starts = words.len().saturating_sub(LONGEST_FORM).max(1)..words.len();
            starts.into_iter().find_map(|start| Some((start, legal_form(&words[start..].concat())?)))
        };
        while let Some((start, form)) = last_form(&words) {
            words.truncate(if start > 1 && words[start - 1] == "and" { start - 1 } else { start });
            forms.push(form);
        }
        forms.sort_unstable();
        forms.dedup();
        let mut stem = String::new();
        for word in words {
            // `Unit 1-23` is not `Unit 12-3`.
            if stem.ends_with(char::is_numeric) && word.starts_with(char::is_numeric) {
                stem.push(' ');
            }
            stem.push_str(&word);
        }
        Self { stem: if stem.is_empty() { text.into() } else { stem }, forms }
    }

    /// Whether it could be `other` with a legal form left off. `Acme Ltd` and `Acme GmbH` are two companies.
    pub fn is_within(&self, other: &Self) -> bool {
        self.stem == other.stem && self.forms.iter().all(|form| other.forms.contains(form))
    }

    pub fn difference(&self, other: &Self) -> Difference {
        let has_all = |a: &Self, b: &Self| b.forms.iter().all(|form| a.forms.contains(form));
        let numbers = |name: &Self| name.stem.matches(char::is_numeric).collect::<String>();
        let edits = strsim::damerau_levenshtein(&self.stem, &other.stem);
        Difference {
            edits: if is_longer_form(&self.stem, &other.stem) { edits.min(2) } else { edits },
            has_same_form: self.forms == other.forms,
            contradicts: !(has_all(self, other) || has_all(other, self)) || numbers(self) != numbers(other),
        }
    }

    /// All but its legal forms.
    pub fn into_stem(self) -> String {
        self.stem
    }

    pub fn form_count(&self) -> usize {
        self.forms.len()
    }
}

/// Names, each with a code, to be found however they are spelled.
#[derive(Default)]
pub struct Directory {
    by_stem: HashMap<String, Vec<(Name, u32)>>,
    /// The stems in order, and in order of their reversed text.
    sorted: OnceLock<[Vec<(String, String)>; 2]>,
}

impl Directory {
    pub fn add(&mut self, name: Name, code: u32) {
        self.sorted.take();
        self.by_stem.entry(name.stem.clone()).or_default().push((name, code));
    }

    /// The codes that fit best: those with the same legal form or, failing that, with most of it.
    pub fn find(&self, name: &Name) -> Vec<u32> {
        let alike = self.by_stem.get(&name.stem).map_or(&[][..], Vec::as_slice);
        let has_same = alike.iter().any(|(other, _)| other == name);
        let fits = |other: &Name| if has_same { other == name } else { other.is_within(name) || name.is_within(other) };
        let shared = |other: &Name| other.forms.len().min(name.forms.len());
        let fitting = || alike.iter().filter(|(other, _)| fits(other));
        let most = fitting().map(|(other, _)| shared(other)).max();
        let mut codes: Vec<u32> =
            fitting().filter(|(other, _)| Some(shared(other)) == most).map(|entry| entry.1).collect();
        codes.sort_unstable();
        codes.dedup();
        codes
    }

    /// The codes that `accepts` takes whose names are at least `least` alike (0 to 1), the likeliest first.
    pub fn likely(&self, name: &Name, least: f64, accepts: impl Fn(u32) -> bool) -> Vec<u32> {
        let key = |stem: &str, side: usize| if side == 0 { stem.to_string() } else { stem.chars().rev().collect() };
        let sorted = self.sorted.get_or_init(|| {
            [0, 1].map(|side| {
                let mut stems: Vec<_> = self.by_stem.keys().map(|stem| (key(stem, side), stem.clone())).collect();
                stems.sort_unstable();
                stems
            })
        });
        let mut found: Vec<(f64, u32)> = Vec::new();
        for (side, stems) in sorted.iter().enumerate() {
            let own = key(&name.stem, side);
            let place = stems.partition_point(|entry| entry.0 < own);
            for (_, stem) in &stems[place.saturating_sub(NEIGHBOURS)..stems.len().min(place + NEIGHBOURS)] {
                let mut codes = self.by_stem[stem].iter().map(|entry| entry.1).filter(|&code| accepts(code)).peekable();
                if codes.peek().is_some() {
                    let likeness = likeness(stem, &name.stem);
                    found.extend(codes.filter(|_| likeness >= least).map(|code| (likeness, code)));
                }
            }
        }
        found.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        found.dedup_by_key(|entry| entry.1);
        found.into_iter().take(MOST_LIKELY).map(|entry| entry.1).collect()
    }
}

fn is_longer_form(a: &str, b: &str) -> bool {
    a.len().min(b.len()) >= 5 && (a.starts_with(b) || b.starts_with(a))
}

/// The share of letters that need no edit. A name that only adds words to another is as good as a slip.
fn likeness(a: &str, b: &str) -> f64 {
    strsim::normalized_damerau_levenshtein(a, b).max(if is_longer_form(a, b) { 0.8 } else { 0.0 })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn directory(names: &[&str]) -> Directory {
        let mut directory = Directory::default();
        (0..).zip(names).for_each(|(code, name)| directory.add(Name::new(name), code));
        directory
    }

    #[test]
    fn spelling_and_a_missing_legal_form_do_not_matter() {
        let known = directory(&["Müller & Söhne GmbH & Co. KG", "Bren-Tronics, Inc.", "Sigma S.r.l.", "Tessel"]);
        let typed = ["MU\u{308}LLER and Sohne", "Bren\u{a0}Tronics Incorporated", "sigma SRL", "The Tessel Co Ltd"];
        assert_eq!(typed.map(|name| known.find(&Name::new(name))), [[0], [1], [2], [3]]);
    }

    #[test]
    fn different_companies_stay_apart() {
        let known = directory(&["Acme Ltd", "Acme GmbH", "Unit 1-23"]);
        let found = ["Acme Limited", "Acme", "Acme Inc", "Unit 12-3"].map(|name| known.find(&Name::new(name)));
        assert_eq!(found, [vec![0], vec![0, 1], vec![], vec![]]);
    }

    #[test]
    fn another_form_or_number_is_no_typo() {
        let others = ["Hal 1 Cafe", "Hall 1 Caef Ltd", "Hall 2 Cafe Ltd", "Hal 1 Cafe GmbH", "Hal 1 Caf Ltd"];
        let typos = others.map(|other| Name::new("Hall 1 Cafe Ltd").difference(&Name::new(other)).is_typo());
        assert_eq!(typos, [true, true, false, false, false]);
    }

    #[test]
    fn a_slip_at_either_end_is_suggested() {
        let known = directory(&["Norvale Packaging", "Tessel Labs"]);
        let likely =
            ["Morvale Packaging", "Tessel Lasb", "Other"].map(|name| known.likely(&Name::new(name), 0.7, |_| true));
        assert_eq!(likely, [vec![0], vec![1], vec![]]);
    }
}
