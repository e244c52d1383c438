//! A config, read and checked.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use chrono_tz::Tz;

use super::given::{Given, TRAINING};
use super::rules::Rules;
use super::settings::Settings;
use super::syntax::{parse_toml, read_text, setting_error};
use super::validate;
use crate::error::{Error, ErrorKind, Result};
use crate::source::{Folder, Location, Table, snapshot};
use crate::values::{Instant, Locale, Stamp, Zone};

pub const FILE_NAME: &str = "leakcheck.toml";

/// A checked configuration, and the folder that its paths are relative to.
#[derive(Debug)]
pub struct Config {
    pub path: PathBuf,
    pub settings: Settings,
    pub locale: Locale,
    /// The same, for each zone that a table or a history names.
    zoned: HashMap<Tz, Locale>,
    pub rules: Rules,
    /// The files that have been opened, and the tables that were given in memory.
    pub files: Folder,
    pub given: Vec<(String, Table)>,
}

impl Config {
    /// Loads a config file, or the one in a folder.
    pub fn load(path: &Path) -> Result<Self> {
        Self::load_with(path, &Given::default())
    }

    /// [`Self::load`], with some tables in memory.
    pub fn load_with(path: &Path, given: &Given) -> Result<Self> {
        let path = if path.is_dir() { path.join(FILE_NAME) } else { path.into() };
        if given.config.is_none() && !path.exists() {
            let fix = "run `leakcheck init DIR` on a folder of exports to write one; for one flat table with no dates, run `leakcheck scan`";
            return Err(Error::new(path.display(), "there is no such config file", fix).of_kind(ErrorKind::Config));
        }
        let mut config = Self::parse_with(&given.config.clone().map_or_else(|| read_text(&path), Ok)?, &path, given)?;
        if let Some(file) = &config.settings.rules {
            config.rules = Rules::load(Some(&config.folder().join(file)))?;
        }
        Ok(config)
    }

    /// The config that `source` would be at `path`, with only the built-in rules.
    pub fn parse(source: &str, path: &Path) -> Result<Self> {
        Self::parse_with(source, path, &Given::default())
    }

    /// [`Self::parse`], with some tables in memory.
    pub fn parse_with(source: &str, path: &Path, given: &Given) -> Result<Self> {
        let mut settings: Settings = parse_toml(source, path)?;
        let files = Folder::from(path.parent().unwrap_or(Path::new("")));
        given.apply(&mut settings, &files, path)?;
        validate::check(&settings, path)?;
        let locale = Locale {
            zone: settings.timezone.map(Zone::new).unwrap_or_default(),
            date_order: settings.date_order,
            decimal: settings.decimal,
            encoding: settings.encoding,
            nulls: settings.nulls.clone(),
            clock_zone: None,
        };
        let zones = settings
            .tables
            .values()
            .flat_map(|table| table.history.iter().map(|history| history.timezone).chain([table.timezone]));
        let zoned =
            zones.flatten().map(|tz| (tz, Locale { clock_zone: Some(Zone::new(tz)), ..locale.clone() })).collect();
        Ok(Self {
            path: path.into(),
            settings,
            locale,
            zoned,
            rules: Rules::load(None)?,
            files,
            given: given.tables.clone(),
        })
    }

    /// Makes room for the table that a function will return.
    pub fn expect_training_table(&mut self) {
        self.settings.model.get_or_insert_default().file = Some(TRAINING.into());
    }

    /// `train` is relative to where the command runs, and `model.file` to the config.
    pub fn set_training_file(&mut self, train: &Path) -> Result<()> {
        let absolute = |path: &Path| std::path::absolute(path).map_err(|e| Error::reading(path, e));
        let (train, folder) = (absolute(train)?, absolute(&self.folder().join("."))?);
        let file = train.strip_prefix(&folder).unwrap_or(&train).to_string_lossy().into();
        self.settings.model.get_or_insert_default().file = Some(file);
        Ok(())
    }

    /// Replay finds each twin in the table by its account id.
    pub fn require_model_by_id(&self) -> Result<()> {
        if self.settings.model.as_ref().is_none_or(|model| model.via.is_none()) {
            return Ok(());
        }
        let fix = "have the pipeline write the account's id, name that column in `account`, and remove `via`";
        Err(self.error("model.via", "replay needs a training table that is keyed by account id", fix))
    }

    pub fn folder(&self) -> &Path {
        self.files.path()
    }

    /// Where `snapshot` writes, relative to [`Self::folder`].
    pub fn snapshot_folder(&self) -> &str {
        self.settings.snapshots.as_deref().unwrap_or(snapshot::DEFAULT_FOLDER)
    }

    /// How to read a file whose times with no offset are in `zone`, or else in the top-level one.
    pub fn locale_in(&self, zone: Option<Tz>) -> &Locale {
        zone.and_then(|zone| self.zoned.get(&zone)).unwrap_or(&self.locale)
    }

    pub fn locate(&self, file: &str, sheet: &Option<String>) -> Location {
        Location { base: self.files.clone(), file: file.into(), sheet: sheet.clone() }
    }

    /// An error about the setting `key`.
    pub fn error(&self, key: &str, problem: impl std::fmt::Display, fix: impl std::fmt::Display) -> Error {
        setting_error(&self.path, key, problem, fix)
    }

    /// The time that the setting `key` gives, as a write: a date is its last moment.
    pub fn time(&self, value: &str, key: &str) -> Result<Instant> {
        let write = |stamp: Stamp| stamp.write(stamp.proves().or(self.locale.date_order), &self.locale.zone);
        Stamp::parse(value).and_then(write).ok_or_else(|| {
            self.error(
                key,
                format!("`{value}` is not a clear date or time"),
                "write it like 2025-03-17 or 2025-03-17T09:00:00",
            )
        })
    }

    /// [`Self::time`] for a flag of the command line.
    pub fn flag_time(&self, value: &str, flag: &str) -> Result<Instant> {
        self.time(value, "").map_err(|error| Error { place: flag.into(), ..error })
    }

    /// The config, the rules and the calendar, as far as they are files in its folder.
    pub fn undated_files(&self) -> Result<Vec<String>> {
        let mut files = Vec::from_iter(
            self.path.file_name().map(|name| name.to_string_lossy().into_owned()).filter(|_| self.path.is_file()),
        );
        files.extend(self.settings.rules.iter().chain(&self.settings.aliases).cloned());
        for calendar in self.settings.editions.iter().flat_map(|editions| &editions.file) {
            files.extend(self.locate(calendar, &None).files()?);
        }
        files.retain(|file| self.files.place_in_copy(file).is_ok());
        Ok(files)
    }

    /// The tables, their histories and the outcomes, as the config names them.
    pub fn dated_files(&self) -> impl Iterator<Item = &String> {
        let tables = self.settings.tables.values();
        (tables.clone().map(|table| &table.file))
            .chain(tables.flat_map(|table| &table.history).map(|history| &history.file))
            .chain(self.settings.outcomes.iter().filter_map(|outcomes| outcomes.file.as_ref()))
    }

    /// Every file or table that it names as an input.
    pub fn described(&self) -> Vec<&String> {
        let settings = &self.settings;
        (self.dated_files())
            .chain(settings.editions.iter().filter_map(|editions| editions.file.as_ref()))
            .chain(settings.model.iter().filter_map(|model| model.file.as_ref()))
            .chain(&settings.aliases)
            .chain(&settings.rules)
            .collect()
    }

    /// Each file that `static` vouches for.
    pub fn static_tables(&self) -> Result<Vec<Location>> {
        let mut tables = Vec::new();
        for name in self.settings.static_files.iter().flat_map(|names| &names.0) {
            if !self.locate(name, &None).paths().first().is_some_and(|path| path.exists()) {
                return Err(self.error("static", format!("there is no `{name}`"), "paths are relative to the config"));
            }
            tables.extend(self.locate(name, &None).files()?.iter().map(|file| self.locate(file, &None)));
        }
        Ok(tables)
    }

    /// Every file that a run reads.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let mut paths = Vec::from_iter(Some(self.path.clone()).filter(|path| path.exists()));
        for path in self.described().into_iter().flat_map(|file| self.locate(file, &None).paths()) {
            if !paths.contains(&path) {
                paths.push(path);
            }
        }
        paths.extend(snapshot::files(self.folder(), self.snapshot_folder()));
        paths
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::property_config;
    use proptest::prelude::*;

    #[test]
    fn an_unknown_key_shows_its_line_and_the_nearest_key() {
        let error = parse_toml::<Settings>("\n[tables.a]\nfile = 'a'\nacount = 'b'", Path::new("c.toml")).unwrap_err();
        assert_eq!(error.place, "c.toml, line 4");
        assert_eq!(error.fix, "did you mean `account`?");
    }

    #[test]
    fn a_given_table_needs_no_file() {
        let (source, path) = ("[tables.orders]\naccount = 'A'", Path::new("c.toml"));
        let table = polars::prelude::df!("A" => [1]).unwrap();
        let given = |name: &str| Given { tables: [(name.into(), table.clone().into())].into(), ..Given::default() };
        assert_eq!(Config::parse(source, path).unwrap_err().problem, "it has no `file`");
        assert_eq!(Config::parse_with(source, path, &given("order")).unwrap_err().fix, "did you mean `orders`?");
        assert_eq!(Config::parse_with(source, path, &given("orders")).unwrap().given.len(), 1);
    }

    proptest! {
        #![proptest_config(property_config(1000))]
        #[test]
        fn parsers_never_panic(source in "((\\[\\[?(tables\\.a|outcomes|field|waive|money|features)\\]\\]?|(file|match|where|account|cutoff|value|expires|é) = (1|-1e999|'é\\*'|2025-01-01|\\[\\]|\\{not=\\[1\\]\\}|\\{)|\\PC{0,5})\r?\n){0,6}") {
            let path = Path::new("c.toml");
            let errors = [parse_toml::<Settings>(&source, path).err(), Rules::parse(&source, path, false).err()];
            prop_assert!(errors.iter().flatten().all(|error| error.place.starts_with("c.toml")));
        }
    }
}
