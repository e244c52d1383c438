//! The show dates, from flags or from a person at a terminal, written as a calendar.

use std::collections::HashSet;
use std::io::{BufRead, Write};
use std::path::Path;

use chrono::NaiveDate;

use super::plan::Plan;
use super::survey::MOST_EDITIONS;
use crate::cohort::edition_named_in;
use crate::error::{Error, Result};
use crate::source::{NewColumn, NewTable};
use crate::values::keyword;
use crate::values::text::printable;

pub const FILE: &str = "editions.csv";

/// An edition and its last day.
pub type Close = (String, NaiveDate);

/// Reads `EDITION=DATE`.
pub fn parse_close(flag: &str) -> std::result::Result<Close, String> {
    let (edition, date) = flag.rsplit_once('=').filter(|parts| !parts.0.trim().is_empty()).unzip();
    let close = edition.zip(date.and_then(|date| date.trim().parse().ok()));
    close.map(|(edition, date)| (edition.trim().into(), date)).ok_or("write it like \"Expo 2025=2025-03-13\"".into())
}

/// The editions that the exports name, in their columns or in the names of their files and sheets.
pub fn editions_named(plan: &Plan) -> Vec<String> {
    let labelled = plan.outcomes.iter().chain(&plan.training).chain(&plan.model).map(|labelled| labelled.file);
    let files = plan.tables.iter().map(|table| table.file).chain(labelled);
    let columns = files.filter_map(|file| file.edition());
    let mut editions: Vec<String> = columns.flat_map(|column| column.sample.clone()).collect();
    editions.sort();
    let mut seen = HashSet::new();
    editions.retain(|edition| seen.insert(keyword(edition)));
    for part in plan.tables.iter().filter(|table| table.file.parts.len() > 1).flat_map(|table| &table.file.parts) {
        if edition_named_in(&editions, part).is_none() {
            editions.push(part.clone());
        }
    }
    editions.truncate(MOST_EDITIONS);
    editions
}

/// Gives each flag's edition as the exports spell it, so that `2025` will do for `Expo 2025`.
pub fn spelled_as(editions: &[String], closes: &[Close]) -> Vec<Close> {
    let spelled = |given: &String| {
        let named = edition_named_in(editions, given).map(|found| &editions[found]);
        named.filter(|named| named.len() >= given.len()).unwrap_or(given).clone()
    };
    closes.iter().map(|(edition, date)| (spelled(edition), *date)).collect()
}

/// Asks for the last day of each edition, until the answers end.
pub fn ask(editions: &[String], answers: impl BufRead, mut screen: impl Write) -> std::io::Result<Vec<Close>> {
    writeln!(screen, "No calendar was found. Give the last day of each show as YYYY-MM-DD, or nothing to skip it.")?;
    let (mut answers, mut closes) = (answers.lines(), Vec::new());
    for edition in editions {
        loop {
            write!(screen, "  {}: ", printable(edition))?;
            screen.flush()?;
            let Some(answer) = answers.next().transpose()? else { return Ok(closes) };
            match answer.trim().parse() {
                Ok(date) => closes.push((edition.clone(), date)),
                Err(_) if answer.trim().is_empty() => {}
                Err(_) => {
                    writeln!(screen, "  That is not a date like 2025-03-13.")?;
                    continue;
                }
            }
            break;
        }
    }
    Ok(closes)
}

/// Editions whose ids differ only in their numbers are one show's, and a bare year is the only show's.
pub fn write(folder: &Path, closes: &[Close], force: bool) -> Result<()> {
    let path = folder.join(FILE);
    if path.exists() && !force {
        return Err(Error::new(path.display(), "this file already exists", "edit it, or pass --force to replace it"));
    }
    let show = |close: &Close| {
        close.0.replace(|c: char| !c.is_alphabetic(), " ").split_whitespace().collect::<Vec<_>>().join(" ")
    };
    let shows: Vec<String> = closes.iter().map(show).collect();
    let named = || shows.iter().map(String::as_str).filter(|show| !show.is_empty());
    let only = named().next().filter(|first| named().all(|show| show == *first)).unwrap_or_default();
    let dates: Vec<String> = closes.iter().map(|close| close.1.to_string()).collect();
    let columns = [
        ("Edition", closes.iter().map(|close| close.0.as_str()).collect()),
        ("Show", shows.iter().map(|show| if show.is_empty() { only } else { show }).collect()),
        ("Close", dates.iter().map(String::as_str).collect()),
    ];
    let columns = columns.into_iter().map(|(name, texts)| (name.into(), NewColumn::Text(texts))).collect();
    NewTable { rows: closes.len(), columns }.save(&path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bad_date_is_asked_for_again_and_a_blank_one_skipped() {
        let editions = ["A 23", "A 24", "A 25", "A 26"].map(String::from);
        let closes = ask(&editions, &b"March\n2023-03-16\n\n2025-03-13\n"[..], Vec::new()).unwrap();
        assert_eq!(closes, ["A 23=2023-03-16", "A 25=2025-03-13"].map(|flag| parse_close(flag).unwrap()));
    }
}
