//! `later-name`: the name speaks of a later time, and the column has signal.

use super::check::{Check, Flag, Peers, Test};
use super::suspect_name::{has_signal, is_judged_by_name};
use crate::examine::Subject;
use crate::report::{Judged, Verdict};
use crate::values::names;

pub const CHECK: Check = Check { id: "later-name", test: Test::Each(check) };

/// These words have honest uses too, so they need more signal than a rule's names do.
const LEAST_AUC: f64 = 0.6;
/// Each word of later time, with the words after it that give it another sense.
const LATER: [(&str, &[&str]); 12] = [
    ("after", &["hours", "hour", "tax", "taxes", "discount", "discounts", "sales", "school", "market", "noon", "dark"]),
    ("post", &["code", "codes", "town", "office", "box", "paid", "pay", "grad", "graduate", "tax", "count", "id"]),
    ("next", &["of", "door", "day", "gen", "generation", "due"]),
    ("final", &["weight", "mile"]),
    ("followup", &[]),
    ("fu", &[]),
    ("subsequent", &[]),
    ("future", &[]),
    ("later", &[]),
    ("eventual", &[]),
    ("afterwards", &[]),
    ("survival", &[]),
];
/// Words before `post` that make it a piece of writing, and before `later` a way to pay.
const OTHER_SENSE_AFTER: [&str; 8] = ["blog", "forum", "social", "per", "first", "last", "by", "pay"];
/// Words that put the whole name in the past, as in `previous_final_price`.
const EARLIER: [&str; 5] = ["previous", "prev", "prior", "past", "lag"];
/// What survival tables call the length of follow-up, which ends with the outcome.
const FOLLOW_UP_TIMES: [&str; 4] = ["time", "futime", "survtime", "timetoevent"];

fn check(subject: &Subject, peers: &Peers) -> Option<Flag> {
    // A field's name starts with its table's.
    let column = subject.name.split_once('.').filter(|_| subject.among == Judged::Fields);
    let name = column.map_or(subject.name.as_str(), |parts| parts.1);
    let is_follow_up = subject.profile.kind == "number" && FOLLOW_UP_TIMES.contains(&names::fold(name).as_str());
    let sense = match later_word(name) {
        Some(word) => format!("speaks of a later time (`{word}`)"),
        None if is_follow_up => "is usual for the length of follow-up".into(),
        None => return None,
    };
    let message = format!("Its name {sense}, and alone it has an AUC of {:.2}.", subject.profile.auc);
    (is_judged_by_name(subject) && has_signal(subject, LEAST_AUC, peers.context))
        .then(|| CHECK.flag(Verdict::Suspect, message))
}

fn later_word(name: &str) -> Option<&'static str> {
    // Digits end a word, as in `next30d`.
    let spaced = names::words(&name.replace(|c: char| c.is_ascii_digit(), " ")).join(" ");
    let joined = spaced.replace("follow up", "followup").replace("followups", "followup");
    let words: Vec<&str> = joined.split(' ').collect();
    if words.iter().any(|word| EARLIER.contains(word)) {
        return None;
    }
    (0..words.len()).find_map(|place| {
        let (word, other_senses) = LATER.iter().find(|later| later.0 == words[place])?;
        let has_other_sense = words.get(place + 1).is_some_and(|next| other_senses.contains(next))
            || (["post", "later"].contains(word) && place > 0 && OTHER_SENSE_AFTER.contains(&words[place - 1]));
        (!has_other_sense).then_some(*word)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_of_later_time_and_their_other_senses() {
        for name in ["calls_after", "PostShowScore", "spend_next30d", "Final Status", "Follow-up calls", "score_post"] {
            assert!(later_word(name).is_some(), "{name}");
        }
        for name in ["Post Code", "postcode", "next_of_kin", "AfterHoursCalls", "days_since_last_post", "prev_final"] {
            assert_eq!(later_word(name), None, "{name}");
        }
    }
}
