//! Lists the names in doubt, and stops a run that they could mislead.

use std::collections::HashSet;

use super::exports::Exports;
use super::unmatched::{Doubt, Unmatched};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::history::Table;
use crate::values::company::{Directory, Name};
use crate::values::text;

/// Each unmatched row may be a renewal that is counted as a loss, so this is also how far the churn rate may be out.
const MOST_UNMATCHED_SHARE: f64 = 0.02;
/// Duplicate accounts lose their rows in every edition alike, which moves the rate far less.
const MOST_NAMESAKE_SHARE: f64 = 0.05;
/// Two names on lists are so often two companies that only a close likeness is worth a look.
const LOOKALIKE: f64 = 0.8;

impl Exports {
    /// Every name that the alias file could settle, once.
    pub fn doubtful_names(&self, config: &Config) -> Vec<Unmatched> {
        let source = config.settings.outcomes.as_ref().and_then(|outcomes| self.table(outcomes.from.as_ref()?));
        let lookalikes = source.filter(|_| self.accounts.are_names).map(|table| self.lookalikes(table));
        let (all, mut seen) = (self.unmatched.iter().cloned().chain(lookalikes.into_iter().flatten()), HashSet::new());
        all.filter(|unmatched| seen.insert(unmatched.name.clone())).collect()
    }

    fn lookalikes(&self, table: &Table) -> Vec<Unmatched> {
        let editions = |account: u32| table.records(account).map(|record| table.edition(record));
        let accounts = || (0..self.accounts.len() as u32).filter(|&account| !table.records(account).is_empty());
        let name = |account: u32| Name::new(self.accounts.key(account));
        let mut directory = Directory::default();
        accounts().for_each(|account| directory.add(name(account), account));
        let lookalike = |account: u32| {
            let before = self.calendar.get(editions(account).min()?)?.previous?;
            let likely = directory.likely(&name(account), LOOKALIKE, |other| editions(other).max() == Some(before));
            (!likely.is_empty()).then(|| Unmatched {
                table: table.name.clone(),
                name: self.accounts.label(account),
                rows: table.records(account).len(),
                doubt: Doubt::Lookalike,
                likely: likely.into_iter().map(|other| self.accounts.label(other)).collect(),
            })
        };
        accounts().filter_map(lookalike).collect()
    }

    /// Refuses to derive outcomes from a table in which too many names found no account.
    pub(super) fn require_matches(&self, config: &Config, table: &Table) -> Result<()> {
        let own = || self.unmatched.iter().filter(|unmatched| unmatched.table == table.name);
        let rows: usize = own().map(|unmatched| unmatched.rows).sum();
        let share = text::share(rows, rows + table.len());
        let misspelt =
            own().filter(|unmatched| unmatched.doubt != Doubt::Namesakes).map(|unmatched| unmatched.rows).sum();
        if text::share(misspelt, rows + table.len()) <= MOST_UNMATCHED_SHARE && share <= MOST_NAMESAKE_SHARE {
            return Ok(());
        }
        let problem = format!(
            "no single account fits {} on {} ({}), which could turn renewals into losses and move the churn rate",
            text::counted(own().count(), "name"),
            text::counted(rows, "row"),
            text::percent(share)
        );
        let file = config.settings.aliases.as_deref().unwrap_or("the alias file");
        let fix = format!(
            "in {file}, give each name its account, or `ignore`; `leakcheck init DIR --aliases` lists them there with their likely matches"
        );
        Err(Error::new(format!("{}, column `{}`", table.origin.name, table.link_names.0), problem, fix))
    }
}
