//! The editions of each show, in order of close.

use std::collections::HashMap;

use crate::config::{Config, EditionSettings};
use crate::error::{Error, Result};
use crate::source::{Input, Ledger, Role, Source};
use crate::values::{Dictionary, Instant, NEVER, NONE, Zone, as_cutoff, keyword, names};

/// The edition of a row that names none.
pub const NO_EDITION: u32 = NONE;
/// The edition of a row that names one which the calendar lacks.
pub const UNLISTED_EDITION: u32 = NONE - 1;

#[derive(Debug, Clone)]
pub struct CalendarEntry {
    pub name: String,
    pub show: u32,
    pub close: Instant,
    /// Only where the calendar states it.
    pub renewal_start: Option<Instant>,
    pub previous: Option<u32>,
    pub next: Option<u32>,
}

#[derive(Debug, Default)]
pub struct Calendar {
    pub editions: Vec<CalendarEntry>,
    by_name: HashMap<String, u32>,
}

/// One line of the calendar as it was written.
struct Line {
    place: String,
    name: String,
    show: String,
    close: Instant,
    renewal_start: Instant,
}

impl Calendar {
    pub fn load(config: &Config) -> Result<(Self, Ledger)> {
        let mut ledger = Ledger::default();
        let lines = match &config.settings.editions {
            None => Vec::new(),
            Some(settings) if settings.list.is_empty() => read_file(config, settings, &mut ledger)?,
            Some(settings) => read_list(config, settings)?,
        };
        Ok((Self::new(lines, &config.locale.zone)?, ledger))
    }

    fn new(mut lines: Vec<Line>, zone: &Zone) -> Result<Self> {
        lines.sort_by(|a, b| (a.close, &a.name).cmp(&(b.close, &b.name)));
        let mut calendar = Self::default();
        let mut shows = Dictionary::default();
        let mut latest: HashMap<u32, u32> = HashMap::new();
        for (number, line) in (0..).zip(lines) {
            let refuse = |problem: String, fix| Err(Error::new(&line.place, problem, fix));
            if line.name.is_empty() {
                return refuse("this edition has no id".into(), "give it one");
            }
            if calendar.by_name.insert(keyword(&line.name), number).is_some() {
                return refuse(
                    format!("the edition `{}` is listed twice", line.name),
                    "give each edition an id of its own",
                );
            }
            let show = shows.intern(&names::fold(&line.show));
            let close = as_cutoff(line.close);
            let previous = latest.insert(show, number);
            if let Some(previous) = previous.map(|previous| &mut calendar.editions[previous as usize]) {
                if previous.close == close {
                    let problem = format!("`{}` and `{}` are one show and close together", previous.name, line.name);
                    return refuse(problem, "set `show`, so that each show's editions follow one another");
                }
                previous.next = Some(number);
            }
            // Renewal that opens on a date is open all that day.

            let renewal_start =
                Some(line.renewal_start).filter(|&start| start != NEVER).map(|start| zone.earliest(start));
            calendar.editions.push(CalendarEntry { name: line.name, show, close, renewal_start, previous, next: None });
        }
        Ok(calendar)
    }

    pub fn get(&self, edition: u32) -> Option<&CalendarEntry> {
        self.editions.get(edition as usize)
    }

    /// The edition with this id.
    pub fn find(&self, name: &str) -> u32 {
        match name {
            "" => NO_EDITION,
            _ => {
                let is_year = name.len() == 4 && name.bytes().all(|byte| byte.is_ascii_digit());
                let listed = self.by_name.get(&keyword(name)).copied();
                listed.unwrap_or_else(|| if is_year { self.find_in(name) } else { UNLISTED_EDITION })
            }
        }
    }

    /// The edition that the name of a file or sheet stands for.
    pub fn find_in(&self, source: &str) -> u32 {
        edition_named_in(&self.names(), source).map_or(UNLISTED_EDITION, |number| number as u32)
    }

    pub fn names(&self) -> Vec<&str> {
        self.editions.iter().map(|edition| edition.name.as_str()).collect()
    }
}

/// Words in the name of a list that say nothing of which show it is for.
const LIST_WORDS: [&str; 20] = [
    "floor",
    "plan",
    "plans",
    "floorplan",
    "stand",
    "stands",
    "booth",
    "booths",
    "exhibitor",
    "exhibitors",
    "list",
    "bookings",
    "final",
    "master",
    "export",
    "sheet",
    "show",
    "edition",
    "year",
    "fy",
];

/// The position of the longest id in `source` or else, as for a tab called `2023`, of the only id with its year and
/// its other words.
pub fn edition_named_in(ids: &[impl AsRef<str>], source: &str) -> Option<usize> {
    let ids = || ids.iter().map(AsRef::as_ref).enumerate();
    let folded = names::fold(source);
    let whole = ids().filter(|(_, id)| folded.contains(&names::fold(id))).max_by_key(|(_, id)| id.len());
    let years = |name: &str| -> Vec<String> {
        let numbers = name.split(|c: char| !c.is_ascii_digit());
        numbers.filter(|digits| matches!(digits.len(), 2 | 4)).map(|digits| digits[digits.len() - 2..].into()).collect()
    };
    let (own_years, words) = (years(source), names::words(&source.replace(|c: char| c.is_ascii_digit(), " ")));
    let fits = |id: &str| {
        let has = |word: &String| LIST_WORDS.contains(&word.as_str()) || names::fold(id).contains(word.as_str());
        !own_years.is_empty() && years(id) == own_years && words.iter().all(has)
    };
    let by_year: Vec<_> = ids().filter(|(_, id)| fits(id)).collect();
    whole.or(by_year.first().copied().filter(|_| by_year.len() == 1)).map(|found| found.0)
}

/// The position of the one id whose words stand in `title`. A title that names two editions gives neither.
pub fn edition_within(ids: &[impl AsRef<str>], title: &str) -> Option<usize> {
    let spaced = |text: &str| format!(" {} ", names::words(text).join(" "));
    let title = spaced(title);
    let found: Vec<(usize, String)> =
        ids.iter().map(|id| spaced(id.as_ref())).enumerate().filter(|(_, id)| title.contains(id)).collect();
    let (position, longest) = found.iter().max_by_key(|(_, id)| id.len())?;
    found.iter().all(|(_, id)| longest.contains(id)).then_some(*position)
}

fn read_file(config: &Config, settings: &EditionSettings, ledger: &mut Ledger) -> Result<Vec<Line>> {
    let location = config.locate(settings.file.as_deref().unwrap_or_default(), &settings.sheet);
    let mut source = Source::open(&location, &config.locale)?;
    let id = source.want(settings.id.as_deref().unwrap_or_default(), Role::Text, "editions.id")?;
    let close = source.want(settings.close.as_deref().unwrap_or_default(), Role::Time, "editions.close")?;
    let show = source.want_if(settings.show.as_ref(), Role::Text, "editions.show")?;
    let start = source.want_if(settings.renewal_start.as_ref(), Role::Time, "editions.renewal_start")?;
    let frame = source.read()?;
    ledger.inputs.push(Input::new("calendar", &frame.origin));
    let (ids, closes) = (frame.keys(id)?, frame.full_times(close)?);
    let line = |row| Line {
        place: frame.origin.place(row, frame.name(id)),
        name: ids.get(row).into(),
        show: show.map_or("", |show| frame.text(show).get(row)).into(),
        close: closes[row],
        renewal_start: start.map_or(NEVER, |start| frame.times(start)[row]),
    };
    Ok((0..frame.rows()).map(line).collect())
}

fn read_list(config: &Config, settings: &EditionSettings) -> Result<Vec<Line>> {
    const KEY: &str = "editions.list";
    let lines = settings.list.iter().map(|edition| {
        Ok(Line {
            place: config.error(KEY, "", "").place,
            name: edition.id.0.clone(),
            show: edition.show.clone().unwrap_or_default(),
            close: config.time(&edition.close.0, KEY)?,
            renewal_start: edition.renewal_start.as_ref().map_or(Ok(NEVER), |start| config.time(&start.0, KEY))?,
        })
    });
    lines.collect()
}
