//! Why replay could not prove a column, in words.

use crate::examine::ByReplay;
use crate::replay::{Doubt, Lookup};
use crate::values::text;

pub fn describe_doubt(doubt: Doubt, replay: &ByReplay) -> String {
    match doubt {
        Doubt::Varies => "It differs between twins that differ only in their ids, so it is random, breaks ties by order, or is looked up by an id outside the described tables.".into(),
        Doubt::RestsOnUnknown if replay.reads.is_empty() => "It rests on something whose value at the cutoff cannot be rebuilt.".into(),
        Doubt::RestsOnUnknown => format!("It rests on {}, whose value at the cutoff cannot be rebuilt.", text::list(&replay.reads, 4)),
        Doubt::Outside => "It changes when ids and categories are renamed, so it is looked up outside the described tables, or rests on their order or on other accounts' undated cells. If it reads a file that never changes, name that in `static`.".into(),
        Doubt::ShiftsWithOthers => "It changes with what other accounts did after the cutoff.".into(),
        Doubt::TooFew => "Too few twins had its rows. They have none if a row's cutoff is drawn by id or by chance.".into(),
        Doubt::RunFailed => "The pipeline failed on a copy that would have tested it.".into(),
    }
}

pub fn describe_lookup(lookup: &Lookup) -> String {
    let (reads, files) = match lookup {
        Lookup::Reads(files) => ("reads a table", files),
        Lookup::MayRead(files) => ("may read a file", files),
    };
    format!(
        "It {reads} that the config does not describe ({}); name it in `static` if it never changes.",
        text::list(files, 4)
    )
}
