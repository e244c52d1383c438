//! HubSpot's property history: a row for each record, and a group of columns for each revision of one property.
//!
//! Its header words are not documented, so the groups are found by how the columns repeat.

use std::ops::Range;

use chrono_tz::Tz;

use super::unfolded::{Entry, Layout, UNKNOWN_VALUE, Unfolded};
use crate::config::HistorySettings;
use crate::error::{Error, Result};
use crate::source::{Source, read_as_text};
use crate::values::{Instant, NEVER, Zone, names};

/// HubSpot keeps this many revisions of a company's or a deal's property, so a record with as many may have lost some.
pub const REVISIONS_KEPT: usize = 20;

fn last_number(name: &str) -> Option<&str> {
    name.rsplit(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())
}

/// How many columns each revision has, if the header ends in a numbered group.
pub fn revision_width(header: &[impl AsRef<str>]) -> Option<usize> {
    let last = last_number(header.last()?.as_ref())?;
    let numbered = header.iter().rev().take_while(|name| last_number(name.as_ref()) == Some(last)).count();
    // A header that repeats word for word is numbered by the reader, and a property's own name may hold a number.
    let letters = |name: &str| name.chars().filter(|c| c.is_alphabetic()).collect::<String>();
    let stems: Vec<String> = header.iter().rev().map(|name| letters(name.as_ref())).collect();
    let period = (2..=numbered).find(|&width| stems.get(width) == stems.first());
    period.or(Some(numbered).filter(|&width| width >= 2))
}

/// The time zone that the header of a revision's time names, as `Change Date (US/Eastern)` does. `Err` holds words
/// that look like one and are not known.
pub fn zone_in_header(name: &str) -> Option<std::result::Result<Tz, &str>> {
    let bracketed = name.split(['(', '[']).skip(1).filter_map(|rest| rest.split([')', ']']).next()).map(str::trim);
    let looks_like_zone = |text: &&str| {
        let is_abbreviation = text.ends_with('T') && text.bytes().all(|byte| byte.is_ascii_uppercase());
        is_abbreviation || ["UTC", "GMT", "/", " Time"].iter().any(|sign| text.contains(sign))
    };
    // A pattern such as `dd/mm/yyyy` is none.
    let named = bracketed.filter(looks_like_zone).find(|text| !text.to_lowercase().contains("yy"));
    let last_word = || name.rsplit([' ', '_']).next().filter(|word| ["UTC", "GMT"].contains(word));
    named.or_else(last_word).map(|text| text.parse().map_err(|_| text))
}

/// Refuses to read times in another zone than their header names, unless the history's own `timezone` says to.
fn require_zone(settings: &HistorySettings, column: &str, read_in: &Zone) -> Result<()> {
    let fix = match zone_in_header(column).filter(|_| settings.timezone.is_none()) {
        Some(Ok(zone)) if zone.name() != read_in.name() => format!("set `timezone = \"{zone}\"` for this history"),
        Some(Err(_)) => "set `timezone` for this history, to a name such as America/New_York".into(),
        _ => return Ok(()),
    };
    let problem = format!("`{column}` names a time zone, and its times would be read in {}", read_in.name());
    Err(Error::new(format!("{}, header", settings.file), problem, fix))
}

/// The columns of each revision, given those of the first one's time and value.
fn revisions(header: &[String], at: usize, value: usize) -> Option<Vec<Range<usize>>> {
    let first = at.min(value);
    let width = revision_width(header).unwrap_or(header.len() - first);
    let start = header.len().checked_sub((header.len() - first).div_ceil(width) * width)?;
    let groups = (start..header.len()).step_by(width).map(|start| start..start + width);
    (at != value && at.max(value) < start + width).then(|| groups.collect())
}

pub fn unfold(source: Source, settings: &HistorySettings, property: &str, key: &str) -> Result<Unfolded> {
    let header = source.names().to_vec();
    let unclear = || {
        let problem = "its columns do not repeat in groups, one for each revision";
        Error::new(format!("{}, header", settings.file), problem, "name the first revision's columns in `at` and `new`")
    };
    let position = |name: &str| names::position(&header, &source.resolve(name, key)?).ok_or_else(unclear);
    let value = settings.new.as_ref().map_or("", |new| &new.0[0]);
    let (id, at, value) = (position(&settings.id)?, position(&settings.at)?, position(value)?);
    let groups = revisions(&header, at, value).filter(|groups| id < groups[0].start).ok_or_else(unclear)?;
    let (at, value) = (at - groups[0].start, value - groups[0].start);
    let (frame, slots) = read_as_text(source)?;
    require_zone(settings, &header[groups[0].start + at], frame.locale().clock_zone())?;
    let text = |column: usize, row: usize| frame.text(slots[column]).get(row);
    let mut entries = Vec::new();
    let times: Vec<Vec<Instant>> =
        groups.iter().map(|group| frame.text_as_times(slots[group.start + at])).collect::<Result<_>>()?;
    for row in 0..frame.rows() {
        let own_times: Vec<Instant> = times.iter().map(|times| times[row]).collect();
        let time = |group: usize| own_times[group];
        let undated =
            (0..groups.len()).find(|&group| time(group) == NEVER && !text(groups[group].start + value, row).is_empty());
        if let Some(group) = undated {
            return Err(frame.error(
                slots[groups[group].start + at],
                row,
                "a value has no date",
                "export the history again",
            ));
        }
        let filled: Vec<usize> = (0..groups.len()).filter(|&group| time(group) != NEVER).collect();
        // Revisions of one minute keep the order of the columns, in which the newest is usually first.
        let is_oldest_first = filled.first().map(|&group| time(group)) < filled.last().map(|&group| time(group));
        let age = |group: usize| (time(group), if is_oldest_first { group } else { groups.len() - group });
        let before_first = if filled.len() >= REVISIONS_KEPT { UNKNOWN_VALUE } else { "" };
        for &group in &filled {
            let previous = filled.iter().filter(|&&other| age(other) < age(group)).max_by_key(|&&other| age(other));
            let entry = Entry {
                row,
                at: slots[groups[group].start + at],
                field: property.into(),
                old: previous.map_or(before_first, |&other| text(groups[other].start + value, row)).into(),
                new: text(groups[group].start + value, row).into(),
            };
            entries.push((entry, groups[group].clone().map(|column| text(column, row).into()).collect()));
        }
    }
    let layout = Layout::Revisions(groups.into_iter().map(|group| header[group].to_vec()).collect());
    Unfolded::new(settings, (&frame, slots[id]), entries, layout)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_zone_is_told_from_other_words_in_brackets() {
        let names = ["Date (1) (Europe/Berlin)", "changed_UTC", "Date (GMT+1)", "Date (1)", "Date (dd/mm/yyyy)"];
        assert_eq!(
            names.map(zone_in_header),
            [Some(Ok(Tz::Europe__Berlin)), Some(Ok(Tz::UTC)), Some(Err("GMT+1")), None, None]
        );
    }

    #[test]
    fn groups_are_found_whatever_their_words() {
        let groups =
            |header: &str, at, value| revisions(&header.split(',').map(String::from).collect::<Vec<_>>(), at, value);
        assert_eq!(groups("Id,Name,Now,Am,Wert 1,Am 1,Wert 2,Am 2", 3, 2), Some(vec![2..4, 4..6, 6..8]));
        assert_eq!(groups("Id,By,When,Tier 2,By (1),When (1),Tier 2 (1)", 2, 3), Some(vec![1..4, 4..7]));
        assert_eq!(groups("Id,Value,When,By", 2, 1).map(|groups| groups.len()), Some(1));
        assert_eq!(groups("Id,Value,When,Value (1),When (1)", 4, 1), None);
    }
}
