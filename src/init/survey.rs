//! Looks at every file in a folder: its header, which columns hold times, and the keys in the others.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::listing::{self, Listing};
use super::words::{self, Words};
use crate::error::{Error, Result};
use crate::history::{TimeName, revision_width};
use crate::source::{Location, Role, Source, TextColumn, file_stem, sheet_names};
use crate::values::company::{Directory, Name, are_names};
use crate::values::{Dictionary, Locale, Stamp, key, names, plain_number};

/// Columns are typed from this many of their distinct values.
const TEXTS_TYPED: usize = 200;
/// A wide file's keys are looked for among this many columns.
const MOST_KEY_COLUMNS: usize = 24;

pub const MOST_EDITIONS: usize = 60;

pub struct Column {
    pub name: String,
    folded: String,
    pub is_time: bool,
    /// Its distinct values near the top of the file.
    pub sample: Vec<String>,
    /// No cell near the top of the file is blank.
    pub is_filled: bool,
    /// All its distinct values, as ids, if it could be a key.
    pub keys: Option<Dictionary>,
    /// No two rows share a value, and most have one.
    pub is_unique: bool,
    /// Its keys, if they are names.
    pub names: Option<Directory>,
    /// It holds names, and few of them twice, as duplicate accounts do.
    pub names_records: bool,
}

/// A file or sheet, or several with one header that a pattern names.
pub struct File {
    pub location: Location,
    pub rows: usize,
    pub columns: Vec<Column>,
    /// The stem of each file, or the name of each sheet.
    pub parts: Vec<String>,
    /// The pattern for all of a run of dated copies, of which `location` is the latest.
    pub dated_copies: Option<String>,
}

impl Column {
    pub fn is_among(&self, words: Words) -> bool {
        words.contains(&self.folded.as_str())
    }

    /// Whether it is a loader's stamp, which says when the row was copied.
    pub fn is_loaders(&self) -> bool {
        self.name.starts_with('_') || TimeName::new(&self.name).is_loaders()
    }

    pub fn is_named_like_a_key(&self) -> bool {
        names::words(self.name.trim_end_matches("__c"))
            .last()
            .is_some_and(|word| words::KEY_ENDINGS.contains(&word.as_str()))
            || self.is_among(words::ACCOUNT)
            || self.is_among(words::ID)
            || self.is_among(words::EDITION)
            || self.is_among(words::COMPANY_NAME)
            || self.folded.ends_with("id")
    }
}

impl File {
    /// The column with the first of these names.
    pub fn find(&self, words: Words) -> Option<&Column> {
        words.iter().find_map(|word| self.columns.iter().find(|column| column.folded == *word))
    }

    /// The column that is named as editions are. A log's `event_id` numbers its own rows.
    pub fn edition(&self) -> Option<&Column> {
        self.find(words::EDITION).filter(|column| !column.is_unique || self.rows <= MOST_EDITIONS)
    }

    /// [`Self::find`] among columns of times.
    pub fn find_time(&self, words: Words) -> Option<&Column> {
        words.iter().find_map(|word| self.columns.iter().find(|column| column.folded == *word && column.is_time))
    }

    pub fn header(&self) -> Vec<&str> {
        self.columns.iter().map(|column| column.name.as_str()).collect()
    }

    pub fn label(&self) -> String {
        self.location
            .sheet
            .as_ref()
            .map_or(self.location.file.clone(), |sheet| format!("{} [{sheet}]", self.location.file))
    }
}

/// Every table in the folder, and what to say about the files that could not be read.
pub fn folder(folder: &Path, set_aside: &[&str]) -> Result<(Vec<File>, Vec<String>)> {
    let Listing { tables: paths, remarks } = listing::list(folder, set_aside)?;
    let locale = Locale::default();
    let headers = |path: &PathBuf| -> Result<Vec<(Location, Vec<String>)>> {
        let whole = Location {
            base: folder.into(),
            file: path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"),
            sheet: None,
        };
        let sheets = Some(sheet_names(&whole)?).filter(|sheets| sheets.len() > 1);
        let locations = sheets.map_or(vec![whole.clone()], |sheets| {
            sheets.into_iter().map(|s| Location { sheet: Some(s), ..whole.clone() }).collect()
        });
        let header = |location: Location| {
            Ok((location.clone(), Source::open(&location, &locale)?.names().iter().map(|n| names::fold(n)).collect()))
        };
        locations.into_iter().map(header).collect()
    };
    let mut unread = Vec::new();
    let mut note = |error: Error| unread.push(format!("{}: {}; {}.", error.place, error.problem, error.fix));
    let mut alike: Vec<(Vec<String>, Vec<Location>)> = Vec::new();
    for (location, mut header) in paths
        .par_iter()
        .map(headers)
        .collect::<Vec<_>>()
        .into_iter()
        .filter_map(|found| found.map_err(&mut note).ok())
        .flatten()
    {
        // Wide histories of different properties may have one header.
        let is_wide = revision_width(&header).is_some() || header.iter().any(|name| name.contains("currentvalue"));
        header.sort();
        let fits = |(other, locations): &&mut (Vec<String>, Vec<Location>)| {
            let shared = header.iter().filter(|name| other.contains(name)).count();
            let is_sibling = series(&location) == series(&locations[0]);
            match is_wide {
                true => is_sibling && *other == header,
                false => {
                    *other == header
                        || (is_sibling && is_yearly(&location) && shared * 3 >= header.len().max(other.len()) * 2)
                }
            }
        };
        match alike.iter_mut().find(fits) {
            Some((_, locations)) => locations.push(location),
            None => alike.push((header, vec![location])),
        }
    }
    let groups: Vec<Group> = alike.into_iter().flat_map(|(_, locations)| group(locations)).collect();
    let files: Vec<Result<File>> = groups.into_par_iter().map(|group| look_at(group, &locale)).collect();
    let files = files.into_iter().filter_map(|file| file.map_err(&mut note).ok()).collect();
    Ok((files, [unread, remarks].concat()))
}

/// A file's or a sheet's name without its numbers, which the members of a series share.
fn series(location: &Location) -> (String, Option<String>) {
    let letters = |name: &str| name.replace(|c: char| c.is_ascii_digit(), "");
    match &location.sheet {
        Some(sheet) => (location.file.clone(), Some(letters(sheet))),
        None => (letters(&location.file), None),
    }
}

/// Whether its name holds a year, and no longer number such as the time of a report's export.
fn is_yearly(location: &Location) -> bool {
    let numbers = location.sheet.as_ref().unwrap_or(&location.file).split(|c: char| !c.is_ascii_digit());
    matches!(numbers.map(str::len).max(), Some(2 | 4))
}

/// One file, named as the config in `folder` would name it.
pub fn file(folder: &Path, name: &str) -> Result<File> {
    let location = Location { base: folder.into(), file: name.into(), sheet: None };
    look_at((location, vec![file_stem(Path::new(name))], None), &Locale::default())
}

/// A location, the names of its parts, and the pattern of its dated copies.
type Group = (Location, Vec<String>, Option<String>);

/// Files or sheets with one header are parts of one table, or dated copies of it, if a pattern names just them.
fn group(locations: Vec<Location>) -> Vec<Group> {
    let in_one_book = locations.iter().all(|location| location.file == locations[0].file);
    let name = |location: &Location| location.sheet.clone().filter(|_| in_one_book).unwrap_or(location.file.clone());
    let stem = |location: &Location| location.sheet.clone().unwrap_or_else(|| file_stem(Path::new(&location.file)));
    let all: Vec<String> = locations.iter().map(name).collect();
    let shared = |each: Vec<Vec<char>>| -> Vec<char> {
        let length =
            (0..each[0].len()).take_while(|&i| each.iter().all(|other| other.get(i) == each[0].get(i))).count();
        // Digits are left to the pattern, so that next year's file matches too.
        each[0][..length].iter().copied().take_while(|c| !c.is_ascii_digit()).collect()
    };
    let start: String = shared(all.iter().map(|name| name.chars().collect()).collect()).into_iter().collect();
    let end: String = shared(all.iter().map(|name| name[start.len()..].chars().rev().collect()).collect())
        .into_iter()
        .rev()
        .collect();
    let located = |pattern: &String| match in_one_book {
        true => Location { sheet: Some(pattern.clone()), ..locations[0].clone() },
        false => Location { file: pattern.clone(), ..locations[0].clone() },
    };
    let is_exact = |pattern: &String| {
        let matched = if in_one_book { sheet_names(&located(pattern)) } else { located(pattern).files() };
        matched.is_ok_and(|matched| matched.len() == all.len())
    };
    // The century tells the years from a sheet of notes beside them.
    let century = all.iter().all(|name| name[start.len()..].starts_with("20")).then(|| format!("{start}20*{end}"));
    let exact =
        [format!("{start}*{end}")].into_iter().chain(century).find(|pattern| locations.len() > 1 && is_exact(pattern));
    let is_series = locations.iter().all(|location| name(location).contains(|c: char| c.is_ascii_digit()));
    let Some(pattern) = exact.filter(|_| is_series) else {
        return locations.iter().map(|location| (location.clone(), vec![stem(location)], None)).collect();
    };
    let dates: Option<Vec<_>> = locations.iter().map(|location| Stamp::find_in(&stem(location))?.day(None)).collect();
    // Parts carry the date of their export too, but share it or are numbered after a loader's stamp.
    let is_numbered = |location: &Location| {
        stem(location)
            .rsplit('_')
            .nth(1)
            .is_some_and(|stamp| stamp.len() > 9 && stamp.bytes().all(|b| b.is_ascii_digit()))
    };
    let are_copies = |dates: &Vec<_>| {
        !in_one_book
            && dates.iter().collect::<std::collections::BTreeSet<_>>().len() == dates.len()
            && !locations.iter().any(is_numbered)
    };
    match dates.filter(are_copies).and_then(|dates| dates.into_iter().zip(&locations).max_by_key(|dated| dated.0)) {
        Some((_, latest)) => vec![(latest.clone(), vec![stem(latest)], Some(pattern))],
        None => vec![(located(&pattern), locations.iter().map(stem).collect(), None)],
    }
}

fn look_at((location, parts, dated_copies): Group, locale: &Locale) -> Result<File> {
    let read = |sample: bool, wanted: &[String]| -> Result<Vec<TextColumn>> {
        let source = Source::open(&location, locale)?;
        let mut source = if sample { source.sample() } else { source };
        let header = if sample { source.names().to_vec() } else { wanted.to_vec() };
        let slots: Vec<_> = header.iter().map(|name| source.want_exactly(name, Role::Text)).collect();
        let frame = source.read()?;
        Ok(slots.into_iter().map(|slot| frame.text(slot).clone()).collect())
    };
    let header = Source::open(&location, locale)?.names().to_vec();
    let describe = |(name, texts): (&String, TextColumn)| {
        let sample: Vec<String> = texts.texts.iter().skip(1).take(TEXTS_TYPED).map(String::from).collect();
        let folded = names::fold(name);
        // Bare numbers are times only under a name that says so.
        let is_named_as_time = [words::CREATED, words::MODIFIED, words::LOG_TIME, words::CLOSE]
            .iter()
            .any(|words| words.contains(&folded.as_str()));
        let parse = if is_named_as_time { Stamp::parse_in_time_column } else { Stamp::parse };
        let times = sample.iter().filter(|text| parse(text).is_some()).count();
        let is_time =
            times * 10 > sample.len() * 8 || (sample.is_empty() && words::VERSION_END.contains(&folded.as_str()));
        Column {
            name: name.clone(),
            folded,
            is_time,
            sample,
            is_filled: !texts.codes.contains(&0),
            keys: None,
            is_unique: false,
            names: None,
            names_records: false,
        }
    };
    let mut columns: Vec<Column> = header.iter().zip(read(true, &[])?).map(describe).collect();
    let may_be_key = |column: &Column| {
        let is_code = |text: &String| text.len() <= 60 && plain_number(text).is_none();
        let is_value = [words::LOG_OLD, words::LOG_NEW].iter().any(|words| column.is_among(words));
        !column.is_time
            && !is_value
            && !column.sample.is_empty()
            && (column.is_named_like_a_key()
                || column.sample.iter().filter(|text| is_code(text)).count() * 10 >= column.sample.len() * 9)
    };
    let mut candidates: Vec<usize> = (0..columns.len()).filter(|&index| may_be_key(&columns[index])).collect();
    candidates.sort_by_key(|&index| !columns[index].is_named_like_a_key());
    candidates.truncate(MOST_KEY_COLUMNS);
    let wanted: Vec<String> = candidates.iter().chain([&0]).map(|&index| header[index].clone()).collect();
    let whole = read(false, &wanted)?;
    let rows = whole[0].codes.len();
    for (&index, texts) in candidates.iter().zip(&whole) {
        let keys: Dictionary = texts.texts.iter().skip(1).map(key::canonical).collect();
        let filled = texts.codes.iter().filter(|&&code| code != 0).count();
        columns[index].is_unique = keys.len() == filled && filled * 2 > rows;
        let is_named_so = columns[index].is_among(words::COMPANY_NAME)
            && !keys.iter().any(|key| key.contains(|c: char| c.is_ascii_digit()));
        if is_named_so || are_names(keys.iter()) {
            let mut directory = Directory::default();
            (0..).zip(keys.iter()).for_each(|(code, name)| directory.add(Name::new(name), code));
            columns[index].names = Some(directory);
            columns[index].names_records = (keys.len() + 1) * 10 >= filled * 8 && filled * 2 > rows;
        }
        columns[index].keys = Some(keys);
    }
    Ok(File { location, rows, columns, parts, dated_copies })
}
