//! Stops a run in which a wrongly guessed code page keeps names from joining, which would count renewals as losses.

use std::collections::{HashMap, HashSet};

use encoding_rs::{
    Encoding, ISO_8859_2, WINDOWS_1250, WINDOWS_1251, WINDOWS_1252, WINDOWS_1253, WINDOWS_1254, WINDOWS_1257,
};

use crate::error::Result;
use crate::source::{Frame, Slot};
use crate::values::company::Name;

/// Nearly any bytes are valid in each of these, so a few names cannot tell them apart.
const EUROPEAN: [&Encoding; 7] =
    [WINDOWS_1252, WINDOWS_1250, WINDOWS_1254, WINDOWS_1257, WINDOWS_1251, WINDOWS_1253, ISO_8859_2];

/// A name whose letters rest on the guess.
struct Guessed<'a> {
    frame: &'a Frame<'a>,
    slot: Slot,
    row: usize,
    page: &'static Encoding,
}

impl Guessed<'_> {
    fn text(&self) -> &str {
        self.frame.text(self.slot).get(self.row)
    }

    fn read_as(&self, page: &'static Encoding) -> String {
        page.decode_without_bom_handling(&self.page.encode(self.text()).0).0.into()
    }
}

fn guessed<'a>(frame: &'a Frame, slot: Slot) -> Vec<Guessed<'a>> {
    let (column, mut seen) = (frame.text(slot), HashSet::new());
    let pages = frame.origin.code_pages().filter(|_| frame.locale().encoding.is_none());
    let pages = Vec::from_iter(pages);
    if pages.is_empty() || column.texts.iter().all(str::is_ascii) {
        return Vec::new();
    }
    let names = pages.into_iter().flat_map(|(rows, page)| rows.map(move |row| Guessed { frame, slot, row, page }));
    names.filter(|name| !name.text().is_ascii() && seen.insert(column.codes[name.row])).collect()
}

/// `columns` are all that name accounts.
pub fn refuse_misread_names(columns: &[(&Frame, Slot)]) -> Result<()> {
    let guessed: Vec<Guessed> = columns.iter().flat_map(|&(frame, slot)| guessed(frame, slot)).collect();
    if guessed.is_empty() {
        return Ok(());
    }
    let stem = |text: &str| Name::new(text).into_stem();
    let stems: HashSet<String> =
        columns.iter().flat_map(|(frame, slot)| frame.text(*slot).texts.iter()).map(stem).collect();
    // The names that are apart as they were read, and one in `page`.
    let rejoined = |page: &'static Encoding| {
        let mut reread: HashMap<String, String> = HashMap::new();
        let joins = |name: &&Guessed| {
            let (before, after) = (stem(name.text()), stem(&name.read_as(page)));
            let is_known = before != after && stems.contains(&after);
            is_known || *reread.entry(after).or_insert_with(|| before.clone()) != before
        };
        guessed.iter().filter(|name| name.page != page).filter(joins).collect::<Vec<_>>()
    };
    let pages = EUROPEAN.into_iter().rev().map(|page| (page, rejoined(page)));
    let best = pages.max_by_key(|(_, names)| names.len());
    let Some((page, name)) = best.and_then(|(page, names)| Some((page, *names.first()?))) else { return Ok(()) };
    let problem = format!(
        "the file's encoding was guessed as {}, in which a name fails to join: `{}` joins another if it is `{}`",
        name.page.name(),
        name.text(),
        name.read_as(page)
    );
    let fix = format!(
        "set `encoding = \"{}\"` at the top of the config, or `\"{}\"` if the guess is right; or save the file as UTF-8",
        page.name(),
        name.page.name()
    );
    Err(name.frame.error(name.slot, name.row, problem, fix))
}
