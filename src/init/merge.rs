//! Joins a new draft with the config that is there, so that no answer is lost.

use toml_edit::{DocumentMut, Item};

/// Where the user may have corrected a guess that the draft would make again.
const CORRECTIONS: [&str; 8] =
    ["timezone", "date_order", "rules", "aliases", "where", "ignore", "horizon_days", "positive"];

fn file_of(section: &Item) -> [Option<&str>; 2] {
    ["file", "sheet"].map(|key| section.get(key).and_then(Item::as_str))
}

fn tables(config: &DocumentMut) -> Vec<(String, Item)> {
    let tables = config.get("tables").and_then(Item::as_table_like).into_iter().flat_map(|tables| tables.iter());
    tables.map(|(name, table)| (name.into(), table.clone())).collect()
}

/// The old config, with the draft's sections for the files that it does not describe. `described` are those that it does.
pub fn add_what_is_new(old: &DocumentMut, draft: &DocumentMut, described: &[&String]) -> String {
    let is_new = |section: &Item| file_of(section)[0].is_none_or(|file| !described.iter().any(|own| *own == file));
    let mut new = draft.clone();
    new.retain(|key, section| key == "tables" || (section.is_table() && !old.contains_key(key)));
    if let Some(tables) = new.get_mut("tables").and_then(Item::as_table_mut) {
        tables.retain(|name, table| is_new(table) && old.get("tables").and_then(|own| own.get(name)).is_none());
    }
    new.set_trailing("");
    format!("{old}{new}")
}

/// The draft, with the old config's answers for the same files.
pub fn keep_answers(old: &DocumentMut, mut draft: DocumentMut) -> String {
    carry(old.as_item(), draft.as_item_mut());
    for section in ["model", "outcomes"] {
        old.get(section)
            .zip(draft.get_mut(section).filter(|own| own.is_table()))
            .into_iter()
            .filter(|(old, new)| file_of(old) == file_of(new))
            .for_each(|(old, new)| carry(old, new));
    }
    for (name, table) in tables(&draft) {
        let Some((_, was)) = tables(old).into_iter().find(|(_, own)| file_of(own) == file_of(&table)) else { continue };
        carry(&was, &mut draft["tables"][&name]);
        for (place, history) in (0..).map_while(|place| Some((place, table.get("history")?.get(place)?))) {
            let mut earlier = (0..).map_while(|place| was.get("history")?.get(place));
            earlier
                .find(|own| file_of(own) == file_of(history))
                .into_iter()
                .for_each(|own| carry(own, &mut draft["tables"][&name]["history"][place]));
        }
    }
    draft.to_string()
}

/// Keeps what the draft does not work out, but for descriptions of files, which may be gone.
fn carry(old: &Item, new: &mut Item) {
    for (key, answer) in old.as_table_like().into_iter().flat_map(|old| old.iter()) {
        if CORRECTIONS.contains(&key) || (new.get(key).is_none() && !["tables", "history"].contains(&key)) {
            new[key] = answer.clone();
        }
    }
}
