//! The alias file: what the user says that each unmatched name stands for.

use std::collections::HashMap;

use crate::config::Config;
use crate::error::Result;
use crate::source::{Location, Role, Source};
use crate::values::company::Name;
use crate::values::{Locale, key};

pub const NAME_COLUMN: &str = "Name";
pub const ACCOUNT_COLUMN: &str = "Account";
/// In place of an account, for a name that is none.
pub const IGNORE: &str = "ignore";

#[derive(Default)]
pub struct Aliases {
    /// Each name that was answered, with its answer, in the order of the file.
    pub answers: Vec<(String, String)>,
    exact: HashMap<String, usize>,
    /// `None` where names that are spelled alike have different answers.
    alike: HashMap<Name, Option<usize>>,
}

impl Aliases {
    pub fn load(config: &Config) -> Result<Self> {
        let file = config.settings.aliases.as_ref();
        file.map_or(Ok(Self::default()), |file| Self::read(&config.locate(file, &None)))
    }

    pub fn read(location: &Location) -> Result<Self> {
        let locale = Locale::default();
        let mut source = Source::open(location, &locale)?;
        let name = source.want(NAME_COLUMN, Role::Text, "aliases")?;
        let account = source.want(ACCOUNT_COLUMN, Role::Text, "aliases")?;
        let frame = source.read()?;
        let (names, accounts) = (frame.text(name), frame.keys(account)?);
        let mut aliases = Self::default();
        for row in (0..frame.rows()).filter(|&row| names.codes[row] != 0 && accounts.codes[row] != 0) {
            let (from, to) = (key::canonical(names.get(row)).into_owned(), accounts.get(row));
            let place = aliases.answers.len();
            let differs = |earlier: usize| aliases.answers.get(earlier).is_some_and(|answer| answer.1 != to);
            if aliases.exact.insert(from.clone(), place).is_some_and(differs) {
                let problem = format!("`{from}` was given another account on an earlier line");
                return Err(frame.error(account, row, problem, "keep one line for each name"));
            }
            let alike = aliases.alike.entry(Name::new(&from)).or_insert(Some(place));
            *alike = alike.filter(|&earlier| !differs(earlier));
            aliases.answers.push((from, to.into()));
        }
        Ok(aliases)
    }

    /// The id or name that `name` stands for, which is itself unless the file says otherwise. `None` if it is ignored.
    pub fn resolve<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        if self.answers.is_empty() {
            return Some(name);
        }
        let place = self.exact.get(&*key::canonical(name)).copied().or_else(|| *self.alike.get(&Name::new(name))?);
        let Some(answer) = place.map(|place| self.answers[place].1.as_str()) else { return Some(name) };
        (!answer.eq_ignore_ascii_case(IGNORE)).then_some(answer)
    }
}
