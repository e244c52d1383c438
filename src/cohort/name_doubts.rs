//! Lists the names in doubt, and stops a run that they could mislead.

use std::collections::HashSet;

use super::exports::Exports;
use super::lookalikes::{Lookalikes, lookalikes};
use super::suggestions::rank;
use super::unmatched::{Candidate, Doubt, Unmatched};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::history::Table;
use crate::values::text;

/// Each unmatched row may be a renewal that is counted as a loss, so this is also how far the churn rate may be out.
const MOST_UNMATCHED_SHARE: f64 = 0.02;
/// Duplicate accounts lose their rows in every edition alike, which moves the rate far less.
const MOST_NAMESAKE_SHARE: f64 = 0.05;
/// Where different companies are often a typo apart, spelling is no ground for suggesting that two are one.
const MOST_BY_CHANCE: f64 = 0.1;

impl Exports {
    /// Every name that the alias file could settle, once, with the likeliest account first.
    pub fn doubtful_names(&self, config: &Config) -> Vec<Unmatched> {
        let source = config.settings.outcomes.as_ref().and_then(|outcomes| self.table(outcomes.from.as_ref()?));
        let mut names = self.unmatched.clone();
        let lookalikes = source.map(|table| self.lookalikes(table)).unwrap_or_default();
        names.extend(lookalikes.names);
        // Of a name in several tables, the rows that decide outcomes count.
        names.sort_by_key(|name| source.is_none_or(|table| table.name != name.table));
        let mut seen = HashSet::new();
        names.retain(|name| seen.insert(name.name.clone()));
        // With no table of accounts, the name may well be a company's own, above all if it recurs or has another form.
        let may_be_typo = |name: &Unmatched, meant: &Candidate| {
            let is_one_slip = name.editions.len() == 1 && meant.difference.has_same_form;
            name.doubt != Doubt::Lookalike || (is_one_slip && lookalikes.by_chance <= MOST_BY_CHANCE)
        };
        rank(self, &mut names, may_be_typo);
        names
    }

    fn lookalikes(&self, table: &Table) -> Lookalikes {
        if self.accounts.are_names { lookalikes(self, table) } else { Lookalikes::default() }
    }

    /// Refuses to derive outcomes from a table in which too many names found no account, or look mistyped.
    pub(super) fn require_matches(&self, config: &Config, table: &Table) -> Result<()> {
        let lookalikes = self.lookalikes(table);
        let typos = || lookalikes.names.iter().filter(|name| name.typos().next().is_some());
        let unmatched = || self.unmatched.iter().filter(|name| name.table == table.name);
        let own = || unmatched().chain(typos());
        let all = table.len() + unmatched().map(|name| name.rows).sum::<usize>();
        let rows: usize = own().map(|name| name.rows).sum();
        let namesakes: usize = own().filter(|name| name.doubt == Doubt::Namesakes).map(|name| name.rows).sum();
        let by_chance = (typos().map(|name| name.rows).sum::<usize>() as f64 * lookalikes.by_chance).round() as usize;
        if text::share(rows - namesakes - by_chance, all) <= MOST_UNMATCHED_SHARE
            && text::share(rows - by_chance, all) <= MOST_NAMESAKE_SHARE
        {
            return Ok(());
        }
        let problem = format!(
            "{} {} on {} ({}), which could turn renewals into losses and move the churn rate",
            if unmatched().next().is_some() { "no single account fits" } else { "a typo may have made an account of" },
            text::counted(own().count(), "name"),
            text::counted(rows, "row"),
            text::percent(text::share(rows, all))
        );
        let file = config.settings.aliases.as_deref().unwrap_or("the alias file");
        let fix = format!(
            "in {file}, give each name its account, or `ignore`; `leakcheck init DIR --aliases` lists them there with their likely matches, and `--accept` then takes those that it suggests"
        );
        Err(Error::new(format!("{}, column `{}`", table.origin.name, table.link_names.0), problem, fix))
    }
}
