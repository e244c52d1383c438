//! Tables that are given in memory, in place of files.

use std::path::Path;

use super::settings::Settings;
use super::syntax::setting_error;
use crate::error::Result;
use crate::source::{Folder, Table};
use crate::values::names;

/// What messages call the training table, which has no name of its own.
pub const TRAINING: &str = "the training table";

/// What is given in memory, in place of files.
#[derive(Debug, Clone, Default)]
pub struct Given {
    /// The config's TOML. The path that is given with it need not exist, and says what its files are relative to.
    pub config: Option<String>,
    /// Each by the NAME of `tables.NAME`, by the `file` of a history, or as `outcomes` or `editions`.
    pub tables: Vec<(String, Table)>,
    /// The table to judge.
    pub training: Option<Table>,
}

impl Given {
    /// Puts each table in `folder`, and makes the settings name it as their `file`.
    pub(super) fn apply(&self, settings: &mut Settings, folder: &Folder, path: &Path) -> Result<()> {
        let histories = settings.tables.values().flat_map(|table| &table.history).map(|history| &history.file);
        let calendar = settings.editions.iter().flat_map(|editions| &editions.file);
        let sections = [
            settings.outcomes.as_ref().map(|_| "outcomes".into()),
            settings.editions.as_ref().map(|_| "editions".into()),
        ];
        let known: Vec<String> =
            settings.tables.keys().chain(histories).chain(calendar).chain(sections.iter().flatten()).cloned().collect();
        for (name, table) in &self.tables {
            if !known.contains(name) {
                let problem = format!("the table `{name}` is given, and nothing describes it");
                return Err(setting_error(path, "tables", problem, names::suggest(&known, name)));
            }
            folder.give(name, table.clone());
            let Some(own) = settings.tables.get_mut(name) else {
                match (name.as_str(), &mut settings.outcomes, &mut settings.editions) {
                    ("outcomes", Some(outcomes), _) => outcomes.file = Some(name.clone()),
                    ("editions", _, Some(editions)) => editions.file = Some(name.clone()),
                    _ => {}
                }
                continue;
            };
            // A version table is also its own history.
            for history in own.history.iter_mut().filter(|h| (&h.file, &h.sheet) == (&own.file, &own.sheet)) {
                (history.file, history.sheet) = (name.clone(), None);
            }
            (own.file, own.sheet) = (name.clone(), None);
        }
        if let Some(table) = &self.training {
            folder.give(TRAINING, table.clone());
            settings.model.get_or_insert_default().file = Some(TRAINING.into());
        }
        Ok(())
    }
}
