//! The editions of each show, in order of close.

use std::collections::HashMap;

use crate::config::{Config, EditionSettings};
use crate::error::{Error, Result};
use crate::source::{Input, Ledger, Role, Source};
use crate::values::{Dictionary, Instant, NEVER, NONE, Zone, as_cutoff, key, names};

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
            if calendar.by_name.insert(key::canonical(&line.name).to_lowercase(), number).is_some() {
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
            _ => self.by_name.get(&key::canonical(name).to_lowercase()).copied().unwrap_or(UNLISTED_EDITION),
        }
    }

    /// The edition whose id is the longest found in the name of a file or sheet.
    pub fn find_in(&self, source: &str) -> u32 {
        let source = names::fold(source);
        let named = (0..).zip(&self.editions).filter(|(_, edition)| source.contains(&names::fold(&edition.name)));
        named.max_by_key(|(_, edition)| edition.name.len()).map_or(UNLISTED_EDITION, |(number, _)| number)
    }

    pub fn names(&self) -> Vec<&str> {
        self.editions.iter().map(|edition| edition.name.as_str()).collect()
    }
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
