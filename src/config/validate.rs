//! Settings that parse but cannot go together, refused before any file is read.

use std::path::Path;

use super::settings::{Aggregate, FeatureSettings, HistorySettings, OutcomeSettings, Scope, Settings, TableSettings};
use super::syntax::setting_error;
use crate::error::Result;
use crate::limits;
use crate::values::names;

/// Checks the settings under one key.
struct Section<'a> {
    settings: &'a Settings,
    path: &'a Path,
    key: String,
}

pub fn check(settings: &Settings, path: &Path) -> Result<()> {
    let section = |key: String| Section { settings, path, key };
    section("tables".into()).refuse(
        settings.tables.is_empty(),
        "no table is declared",
        "add a [tables.NAME] section, or use `leakcheck scan` for a flat file",
    )?;
    if let Some(editions) = &settings.editions {
        let from_file = editions.file.is_some() && editions.id.is_some() && editions.close.is_some();
        section("editions".into()).refuse(
            from_file != editions.list.is_empty(),
            "the calendar needs one source",
            "give `file`, `id` and `close`, or `list = [{ id = \"Expo 2025\", close = 2025-03-14 }]`",
        )?;
    }
    if let Some(outcomes) = &settings.outcomes {
        section("outcomes".into()).outcomes(outcomes)?;
    }
    for (name, table) in &settings.tables {
        section(format!("tables.{name}")).table(table)?;
        table.history.iter().try_for_each(|history| section(format!("tables.{name}.history")).history(history))?;
    }
    if let Some(model) = &settings.model {
        section("model".into()).days(model.horizon_days)?;
        model.via.iter().try_for_each(|via| section("model".into()).via(via))?;
    }
    for (name, feature) in &settings.features {
        section(format!("features.{name}")).feature(feature)?;
    }
    if let Some(money) = &settings.money {
        let in_range = (0.0..=1.0).contains(&money.save_rate)
            && (f64::MIN_POSITIVE..=1.0).contains(&money.contact_share)
            && (0.0..1e15).contains(&money.contact_cost)
            && money.value.0.parse().ok().is_none_or(|value: f64| (0.0..1e15).contains(&value));
        section("money".into()).refuse(
            !in_range,
            "a figure is out of range",
            "write `save_rate` and `contact_share` as shares (0.3 for 30%), and amounts as positive numbers",
        )?;
    }
    Ok(())
}

impl Section<'_> {
    fn refuse(&self, wrong: bool, problem: &str, fix: &str) -> Result<()> {
        if wrong { Err(setting_error(self.path, &self.key, problem, fix)) } else { Ok(()) }
    }

    fn table_named(&self, name: &str) -> Result<&TableSettings> {
        let tables = &self.settings.tables;
        tables.get(name).ok_or_else(|| {
            let known: Vec<&String> = tables.keys().collect();
            setting_error(self.path, &self.key, format!("there is no table `{name}`"), names::suggest(&known, name))
        })
    }

    fn days(&self, days: Option<i32>) -> Result<()> {
        let wrong = days.is_some_and(|days| !(1..=limits::DAYS).contains(&days));
        self.refuse(wrong, "the number of days is out of range", &format!("use 1 to {}", limits::DAYS))
    }

    fn needs_calendar(&self, uses_editions: bool) -> Result<()> {
        self.refuse(
            uses_editions && self.settings.editions.is_none(),
            "`edition` needs a calendar",
            "add an [editions] section with the close of each edition",
        )
    }

    fn outcomes(&self, outcomes: &OutcomeSettings) -> Result<()> {
        self.days(outcomes.horizon_days)?;
        self.days(outcomes.rebooking_days)?;
        self.refuse(
            outcomes.from.is_none() && !outcomes.filter.is_empty(),
            "`where` chooses rows of the table that `from` names, and there is no `from`",
            "remove `where`, or derive the outcomes with `from`",
        )?;
        self.refuse(
            outcomes.rebooking_days.is_some() && (outcomes.from.is_none() || outcomes.cutoff.is_some()),
            "`rebooking_days` is for outcomes that are derived from editions",
            "remove it, or use `from` with no `cutoff`",
        )?;
        self.needs_calendar(outcomes.edition.is_some())?;
        let Some(from) = &outcomes.from else {
            return self.refuse(
                outcomes.file.is_none()
                    || outcomes.account.is_none()
                    || outcomes.churned.is_none()
                    || outcomes.edition.is_some() == outcomes.cutoff.is_some(),
                "the outcomes are not fully described",
                "give `file`, `account`, `churned` and one of `edition` and `cutoff`; or derive them with `from`",
            );
        };
        let table = self.table_named(from)?;
        self.refuse(
            outcomes.file.is_some() || outcomes.churned.is_some() || outcomes.decided.is_some(),
            "`from` derives the outcomes, so no file is read",
            "remove `from`, or remove `file`, `churned` and `decided`",
        )?;
        match (&outcomes.cutoff, outcomes.horizon_days) {
            (None, None) => self.refuse(
                table.edition.is_none(),
                &format!("table `{from}` has no `edition`"),
                "give it one, or set `cutoff` and `horizon_days`",
            ),
            (Some(_), Some(_)) => self.refuse(
                table.created.is_none(),
                &format!("table `{from}` has no `created`"),
                "name its date column",
            ),
            _ => self.refuse(true, "`cutoff` and `horizon_days` go together", "give both"),
        }
    }

    fn table(&self, table: &TableSettings) -> Result<()> {
        self.refuse(table.file.is_empty(), "it has no `file`", "name the file that holds the table")?;
        self.refuse(
            table.append_only == Some(true) && table.created.is_none(),
            "`append_only` requires `created`",
            "name the column that dates each row",
        )?;
        self.refuse(
            !table.history.is_empty() && table.id.is_none(),
            "a table with history requires `id`",
            "name the column that identifies each record",
        )?;
        self.needs_calendar(table.edition.is_some())?;
        let links = [Some(&table.account), table.edition.as_ref()].into_iter().flatten();
        links.filter_map(|link| link.via.as_ref()).try_for_each(|via| self.via(via))
    }

    fn via(&self, via: &str) -> Result<()> {
        let target = via.split_once('.');
        self.refuse(target.is_none(), &format!("`via = \"{via}\"` names no column"), "write it as \"table.column\"")?;
        self.table_named(target.unwrap_or_default().0).map(drop)
    }

    fn history(&self, history: &HistorySettings) -> Result<()> {
        let shapes = [&history.field, &history.property, &history.changes].into_iter().flatten().count();
        self.refuse(shapes > 1, "`field`, `property` and `changes` each describe another kind of file", "keep one")?;
        self.refuse(
            history.by.is_some() && shapes == 0,
            "`by` is for change logs, and whole versions need the record's id",
            "export the history with the id, and remove `by`",
        )?;
        self.refuse(
            !history.codes.is_empty() && history.changes.is_none(),
            "`codes` needs `changes`",
            "name the audit log's column of JSON, or remove `codes`",
        )?;
        self.refuse(
            history.property.is_some()
                && (history.old.is_some() || history.new.as_ref().is_none_or(|new| new.0.len() > 1)),
            "a wide history needs one `new`, and no `old`",
            "name the column of the current value in `new`",
        )?;
        match shapes {
            1.. => self.refuse(
                history.until.is_some() || history.snapshots,
                "`until` and `snapshots` describe whole versions, and `field` a change log",
                "remove one or the other",
            ),
            0 => self.refuse(
                history.old.is_some() || history.new.is_some(),
                "`old` and `new` need `field`",
                "name the column that says which field changed",
            ),
        }
    }

    fn feature(&self, feature: &FeatureSettings) -> Result<()> {
        let features = &self.settings.features;
        if let Some(parts) = &feature.ratio {
            let has_more = feature.table.is_some() || feature.column.is_some() || feature.agg.is_some();
            self.refuse(
                has_more || feature.days.is_some() || feature.scope.is_some() || !feature.filter.is_empty(),
                "a ratio takes no other keys",
                "put them on the two features that it divides",
            )?;
            let known: Vec<&String> = features.keys().collect();
            return parts.iter().try_for_each(|part| {
                self.refuse(
                    !features.contains_key(part),
                    &format!("there is no feature `{part}`"),
                    &names::suggest(&known, part),
                )
            });
        }
        self.refuse(feature.table.is_none(), "it has no `table`", "give `table`, or `ratio`")?;
        let table = self.table_named(feature.table.as_deref().unwrap_or_default())?;
        let aggregate = feature.agg.unwrap_or_default();
        self.days(feature.days)?;
        self.refuse(
            feature.column.is_none()
                && !matches!(aggregate, Aggregate::Count | Aggregate::Distinct | Aggregate::DaysSince),
            "it has no `column`",
            "name one; only `count`, `distinct` and `days_since` do without",
        )?;
        let dates_rows = (feature.days.is_some() && aggregate != Aggregate::Changes)
            || (matches!(aggregate, Aggregate::Distinct | Aggregate::DaysSince) && feature.column.is_none());
        self.refuse(
            dates_rows && table.created.is_none(),
            "it needs to know when each row was written",
            "give its table a `created`",
        )?;
        self.refuse(
            feature.scope.unwrap_or_default() != Scope::All && table.edition.is_none(),
            "`scope` needs to know which edition each row is for",
            "give its table an `edition`",
        )
    }
}
