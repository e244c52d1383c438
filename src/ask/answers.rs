//! Writes answers into `leakcheck.toml` and the rule file, and keeps the user's comments.

use std::path::Path;

use toml_edit::{DocumentMut, Item, Table, TableLike, value};

use super::topic::Topic;
use crate::config::{Config, Phase, RULES_FILE, Rules, read_text};
use crate::error::{Error, Result};
use crate::source::{Source, output};
use crate::values::{boolean, names};

/// A TOML file as it is written. One that does not exist is empty.
pub fn edit(path: &Path) -> Result<DocumentMut> {
    let text = if path.exists() { read_text(path)? } else { String::new() };
    text.parse().map_err(|cause| Error::reading(path, cause))
}

/// Records every answer, or none if one cannot be. Each is an id and what was said.
pub fn record(config: &Config, answers: &[(String, String)]) -> Result<()> {
    let rules_path = config.folder().join(config.settings.rules.as_deref().unwrap_or(RULES_FILE));
    let (mut settings, mut rules) = (edit(&config.path)?, edit(&rules_path)?);
    let rules_before = rules.to_string();
    for (id, answer) in answers {
        let fix = "take the id from a report's questions, or run `leakcheck answer DIR` to be asked";
        let topic = Topic::parse(id).ok_or_else(|| Error::new(id, "there is no such question", fix))?;
        if let Some((_, other)) = answers.iter().find(|own| own.0 == *id && own.1 != *answer) {
            return Err(Error::new(id, format!("it is answered both `{answer}` and `{other}`"), "give one answer"));
        }
        require_subject(config, id, &topic, answer)?;
        let is_yes = || {
            boolean(answer.trim())
                .ok_or_else(|| Error::new(id, format!("`{answer}` is neither yes nor no"), "answer yes or no"))
        };
        let mut rule = |about: &str, [if_no, if_yes]: [Phase; 2]| {
            is_yes().map(|yes| set_rule(&mut rules, about, if yes { if_yes } else { if_no }))
        };
        let date = || config.flag_time(answer, id).map(|_| value(answer));
        match &topic {
            Topic::ExportedAt => set(settings.as_table_mut(), "exported_at", date()?),
            Topic::Timezone => {
                let unknown = |_| Error::new(id, format!("`{answer}` is no time zone"), "write it like Europe/London");
                set(
                    settings.as_table_mut(),
                    "timezone",
                    value(answer.parse::<chrono_tz::Tz>().map_err(unknown)?.name()),
                )
            }
            Topic::CutoffIs => {
                let section = if config.settings.model.is_some() { "model" } else { "outcomes" };
                settings[section]["cutoff_is"] = value(answer);
            }
            Topic::Edited(table) => settings["tables"][table]["append_only"] = value(!is_yes()?),
            Topic::Created(table) => settings["tables"][table]["created"] = value(answer),
            Topic::Since(table) | Topic::Through(table) => {
                let key = if matches!(topic, Topic::Since(_)) { "since" } else { "through" };
                let histories = &mut settings["tables"][table]["history"];
                for (place, history) in config.settings.tables[table].history.iter().enumerate() {
                    if history.field.is_some() || history.changes.is_some() {
                        histories[place][key] = date()?;
                    }
                }
            }
            Topic::Amount(about) => {
                let (table, column) = about.split_once('.').unwrap_or_default();
                settings["tables"][table]["amounts"][column] = value(is_yes()?);
            }
            Topic::Changes(about) | Topic::Bypassed(about) => rule(about, [Phase::BeforeCutoff, Phase::AnyTime])?,
            Topic::Event(about) => rule(about, [Phase::AnyTime, Phase::AtItsTime])?,
            Topic::Arrival(about) => rule(about, [Phase::AtItsTime, Phase::OnArrival])?,
            Topic::Period(about) => rule(about, [Phase::AtItsTime, Phase::AfterItsPeriod])?,
        }
    }
    let rules = Some(rules.to_string()).filter(|rules| *rules != rules_before);
    if rules.is_some() && config.settings.rules.is_none() {
        settings["rules"] = value(RULES_FILE);
    }
    Config::parse(&settings.to_string(), &config.path)?;
    rules.iter().try_for_each(|rules| {
        Rules::parse(rules, &rules_path, false).and_then(|_| output::write_text(&rules_path, rules))
    })?;
    output::write_text(&config.path, &settings.to_string())
}

/// Refuses a table or a column that the exports lack.
fn require_subject(config: &Config, id: &str, topic: &Topic, answer: &str) -> Result<()> {
    let Some(about) = topic.about().filter(|_| !matches!(topic, Topic::Bypassed(_))) else { return Ok(()) };
    let is_of_a_table = matches!(topic, Topic::Edited(_) | Topic::Created(_) | Topic::Since(_) | Topic::Through(_));
    let (name, column) = about.split_once('.').filter(|_| !is_of_a_table).unwrap_or((about, ""));
    let known = Vec::from_iter(config.settings.tables.keys());
    let table = config.settings.tables.get(name);
    let table =
        table.ok_or_else(|| Error::new(id, format!("there is no table `{name}`"), names::suggest(&known, name)))?;
    let column = if matches!(topic, Topic::Created(_)) { Some(answer) } else { (!is_of_a_table).then_some(column) };
    let resolve = |column| Source::open(&config.locate(&table.file, &table.sheet), &config.locale)?.resolve(column, id);
    column.map(resolve).transpose().map(drop)
}

/// A value that is replaced keeps the comment beside it.
fn set(table: &mut dyn TableLike, key: &str, mut new: Item) {
    if let Some((new, old)) = new.as_value_mut().zip(table.get(key).and_then(Item::as_value)) {
        *new.decor_mut() = old.decor().clone();
    }
    *table.entry(key).or_insert(Item::None) = new;
}

fn set_rule(rules: &mut DocumentMut, field: &str, phase: Phase) {
    let written = value(serde_json::json!(phase).as_str().unwrap_or_default());
    // The comments of a file with no rules yet would otherwise end up below the first.
    let header = rules.is_empty().then(|| rules.to_string()).inspect(|_| rules.set_trailing(""));
    let Some(all) = rules.entry("field").or_insert_with(toml_edit::array).as_array_of_tables_mut() else { return };
    if let Some(own) = all.iter_mut().filter(|rule| rule.get("match").and_then(Item::as_str) == Some(field)).last() {
        return set(own, "written", written);
    }
    let mut rule = Table::from_iter([("match", value(field)), ("written", written)]);
    rule.decor_mut().set_prefix(header.unwrap_or_default() + "\n");
    all.push(rule);
}
