//! Tables that are given in memory, in place of files.

use std::path::Path;

use indexmap::IndexMap;

use super::settings::Settings;
use super::syntax::setting_error;
use crate::error::Result;
use crate::source::{Folder, Table};
use crate::values::names;

/// What messages call the two tables that have no name of their own.
const TRAINING: &str = "the training table";
const OUTCOMES: &str = "the outcomes";

#[derive(Debug, Clone, Default)]
pub struct Given {
    /// By the NAME of `tables.NAME`, or by the `file` of a history or of the calendar.
    pub tables: IndexMap<String, Table>,
    pub training: Option<Table>,
    pub outcomes: Option<Table>,
}

impl Given {
    /// Puts each table in `folder`, and makes the settings name it as their `file`.
    pub(super) fn apply(&self, settings: &mut Settings, folder: &Folder, path: &Path) -> Result<()> {
        let histories = settings.tables.values().flat_map(|table| &table.history).map(|history| &history.file);
        let calendar = settings.editions.iter().flat_map(|editions| &editions.file);
        let known: Vec<String> = settings.tables.keys().chain(histories).chain(calendar).cloned().collect();
        for (name, table) in &self.tables {
            if !known.contains(name) {
                let problem = format!("the table `{name}` is given, and nothing describes it");
                return Err(setting_error(path, "tables", problem, names::suggest(&known, name)));
            }
            folder.give(name, table.clone());
            let Some(own) = settings.tables.get_mut(name) else { continue };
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
        if let Some(table) = &self.outcomes {
            folder.give(OUTCOMES, table.clone());
            settings.outcomes.get_or_insert_default().file = Some(OUTCOMES.into());
        }
        Ok(())
    }
}
