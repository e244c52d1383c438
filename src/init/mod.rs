//! `init`: works out what a folder of exports holds, and writes a config and a rule file for it.
//!
//! A guess never vouches for a field: what only the user can know is asked.

mod aliases;
mod dates;
mod draft;
mod exhibiting;
mod histories;
mod links;
mod listing;
mod merge;
mod packed;
mod plan;
mod roles;
mod rules;
mod survey;
mod training;
mod won_deals;
mod words;

use std::path::{Path, PathBuf};

use crate::ask::{before_any_audit, edit};
use crate::cohort::{self, Dataset, Exports, Pending};
use crate::config::{self, Config, RULES_FILE, Rules};
use crate::error::{Error, Result};
use crate::history::Needs;
use crate::render::{HOW_TO_ANSWER, question, sanity_lines};
use crate::report::{Question, Sanity};
use crate::source::output;
use aliases::Listed;

pub use dates::{Close, ask};

/// How to run [`write`].
#[derive(Debug, Clone, Default, clap::Args)]
pub struct InitOptions {
    /// An edition's last day, as "Expo 2025=2025-03-13"; repeat it for each. Written to editions.csv
    #[arg(long, value_name = "EDITION=DATE", value_parser = dates::parse_close)]
    pub close: Vec<Close>,
    /// Your training table, whose keys and label are written in the config
    #[arg(long, value_name = "FILE")]
    pub train: Option<PathBuf>,
    /// Only list the names in doubt in the alias file, keeping the config and your answers
    #[arg(long, conflicts_with_all = ["close", "train", "force"])]
    pub aliases: bool,
    /// With --aliases, answer each open name that has a suggestion with it
    #[arg(long, requires = "aliases")]
    pub accept: bool,
    /// Work the config out again, keeping only your answers, and do not just add what is new
    #[arg(long)]
    pub force: bool,
}

/// What came of a run.
pub enum Outcome {
    /// What to tell the user.
    Written(Vec<String>),
    /// Nothing was written, as these editions have no dates and the user can be asked.
    NeedsDates(Vec<String>),
}

/// Writes the config, the rules and, where they are needed, the calendar and the alias file.
pub fn write(folder: &Path, options: &InitOptions, can_ask: bool) -> Result<Outcome> {
    let [config_path, rules_path] = [config::FILE_NAME, RULES_FILE].map(|name| folder.join(name));
    if options.aliases {
        let config = Config::load(&config_path)?;
        return aliases::refresh(&config, &read_exports(&config)?, options.accept).map(Outcome::Written);
    }
    let old = match config_path.exists().then(|| Config::load(&config_path)) {
        Some(Ok(old)) => Some((edit(&config_path)?, old)),
        Some(Err(error)) if !options.force => return Err(error),
        _ => None,
    };
    let train = options.train.as_ref().map(|train| training::relative(folder, train)).transpose()?;
    let mut set_aside = vec![config::FILE_NAME, RULES_FILE, aliases::FILE];
    set_aside.extend(train.as_deref().into_iter().chain((!options.close.is_empty()).then_some(dates::FILE)));
    let (mut files, mut open) = survey::folder(folder, &set_aside)?;
    let train = train.as_ref().map(|train| survey::file(folder, train)).transpose()?;
    if let Some(train) = &train {
        for file in files.extract_if(.., |file| training::is_made_from_exports(file, train)) {
            open.push(format!("{} is not used: it looks like an output of the pipeline, or a sample.", file.label()));
        }
    }
    if !options.close.is_empty() {
        let editions = dates::editions_named(&roles::recognise(&files, train.as_ref()));
        dates::write(folder, &dates::spelled_as(&editions, &options.close), options.force)?;
        files.insert(0, survey::file(folder, dates::FILE)?);
    }
    let mut plan = roles::recognise(&files, train.as_ref());
    if plan.tables.is_empty() {
        let unplaced = plan.unplaced.first().map(|(file, why)| format!("{}: {why}", file.label()));
        let why = unplaced.or(open.first().cloned()).map(|first| format!(" ({first})")).unwrap_or_default();
        let fix = "put the CSV, Parquet or xlsx exports there; each table needs a column that names the account. For one flat table with a label and no dates, run `leakcheck scan FILE --target COLUMN`";
        return Err(Error::new(folder.display(), format!("it holds no table of accounts or their records{why}"), fix));
    }
    plan.model = train.as_ref().map(|train| training::recognise(&plan, train)).transpose()?;
    let editions = dates::editions_named(&plan);
    if can_ask && plan.calendar.is_none() && !editions.is_empty() {
        return Ok(Outcome::NeedsDates(editions));
    }

    let draft = || draft::config(&plan, folder.join(aliases::FILE).exists().then_some(aliases::FILE));
    let text = || match (&old, draft().text.parse()) {
        (Some((old, _)), Ok(new)) if options.force => merge::keep_answers(old, new),
        (Some((old, config)), Ok(new)) => merge::add_what_is_new(old, &new, &config.described()),
        _ => draft().text,
    };
    let config = || {
        let rules = old.as_ref().map_or_else(
            || Rules::load(Some(rules_path.as_path()).filter(|path| path.exists())),
            |old| Ok(old.1.rules.clone()),
        )?;
        let mut config = Config::parse(&text(), &config_path)?;
        config.rules = rules;
        Ok(config)
    };
    let mut listed = Listed::default();
    let trial = try_out(&config, &mut listed);
    open.extend(listed.question(aliases::FILE));
    let (questions, counts) = trial.unwrap_or_else(|error| {
        open.push(format!("The audit will stop at {}: {}; {}.", error.place, error.problem, error.fix));
        Default::default()
    });
    let draft = draft();
    if !rules_path.exists() {
        output::write_text(&rules_path, &rules::writers(&plan))?;
    }
    output::write_text(&config_path, &text())?;

    let mut lines = vec![format!("Wrote {} and {}.", config_path.display(), rules_path.display())];
    lines.extend(draft.found.iter().chain(&listed.answered(aliases::FILE)).map(|line| format!("  {line}")));
    if !counts.is_empty() {
        lines.extend(["".into(), "Check these against what you know:".into()]);
        lines.extend(counts.iter().map(|line| format!("  {line}")));
    }
    let tables = old.iter().flat_map(|(_, old)| &old.settings.tables).filter(|(_, table)| table.created.is_some());
    let answered = Vec::from_iter(tables.map(|(name, _)| format!(" created.{name}=")));
    open.extend(draft.open.into_iter().filter(|line| !answered.iter().any(|id| line.contains(id))));
    if !open.is_empty() {
        lines.extend(["".into(), "Not worked out:".into()]);
        lines.extend(open.iter().map(|line| format!("  - {line}")));
    }
    lines.extend(["".into(), format!("Next: leakcheck audit {}", folder.display())]);
    lines.extend(questions.first().map(|_| HOW_TO_ANSWER.into()));
    lines.extend(questions.iter().map(|own| format!("  - {}", question(own))));
    Ok(Outcome::Written(lines))
}

/// What can be asked before any model is judged.
pub fn open_questions(config: &Config) -> Result<Vec<Question>> {
    let exports = cohort::load(config, Needs::Everything, false)
        .map(|dataset| dataset.exports)
        .or_else(|_| read_exports(config))?;
    Ok(before_any_audit(config, &exports))
}

fn read_exports(config: &Config) -> Result<Exports> {
    Pending::read(config, Needs::Everything)?.assemble(Vec::new())
}

/// Reads the exports as the audit will, lists the names in doubt, and gives the questions and the sanity check.
fn try_out(draft: &dyn Fn() -> Result<Config>, listed: &mut Listed) -> Result<(Vec<Question>, Vec<String>)> {
    let config = &draft()?;
    let has_outcomes = config.settings.outcomes.is_some() || config.settings.model.is_some();
    let loaded = has_outcomes.then(|| cohort::load(config, Needs::Everything, false));
    let unjoined;
    let exports = match &loaded {
        Some(Ok(dataset)) => &dataset.exports,
        // Unmatched names may be just what stopped it.
        _ => {
            unjoined = read_exports(config)?;
            &unjoined
        }
    };
    *listed = aliases::write(config, exports, aliases::FILE, false)?;
    if loaded.is_none() {
        return Ok((before_any_audit(config, exports), Vec::new()));
    }
    let conclude = |config: &Config, dataset: Dataset| {
        let counts =
            sanity_lines(&Sanity { doubtful_names: 0, ..Sanity::of(config, &dataset) }, dataset.is_by_edition(), true);
        Ok((before_any_audit(config, &dataset.exports), counts))
    };
    match loaded.filter(|_| !listed.has_answers()) {
        Some(dataset) => conclude(config, dataset?),
        None => {
            // The new answers change the counts.
            let config = &draft()?;
            conclude(config, cohort::load(config, Needs::Everything, false)?)
        }
    }
}
