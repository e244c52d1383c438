//! Writes any number of copies with twins, and says what there is to change in each account.

use std::collections::{HashMap, HashSet};

use super::domains::{self, Domain, KeyCells};
use super::key_columns;
use super::outcomes::OutcomesFile;
use super::owners::{FOREIGN, File, OwnedFile, Owners};
use super::plan::{Change, CopyPlan, Source};
use super::renamer::{Fixed, Renamer, TwinIds};
use crate::cancel::checkpoint;
use crate::cohort::{Case, Dataset};
use crate::config::Config;
use crate::error::Result;
use crate::rewind::plan::{Extent, Plan, Target};
use crate::rewind::rewinder::Rewinder;
use crate::rewind::sources::SourceState;
use crate::source::{Edits, Rewritten};
use crate::stats::scramble;
use crate::values::{Instant, NONE};

pub struct Twinner<'a> {
    rewinder: Rewinder<'a>,
    outcomes: Option<OutcomesFile<'a>>,
    owners: Owners,
    domains: Vec<Domain>,
    columns: Vec<KeyCells<'a>>,
    /// For each account, whether it has a row under audit.
    is_audited: Vec<bool>,
}

impl<'a> Twinner<'a> {
    pub fn new(config: &'a Config, dataset: &'a Dataset<'a>) -> Result<Self> {
        let (rewinder, outcomes) = (Rewinder::new(config, &dataset.exports)?, OutcomesFile::new(config, dataset)?);
        let owners = Owners::new(&rewinder, outcomes.as_ref());
        let namings = key_columns::find(config, &rewinder.tables, &owners)?;
        let (domains, columns) = domains::gather(namings, &rewinder.tables, outcomes.as_ref(), &owners)?;
        let mut is_audited = vec![false; owners.accounts as usize];
        dataset.cohort.accounts.iter().for_each(|&account| is_audited[account as usize] = true);
        Ok(Self { rewinder, outcomes, owners, domains, columns, is_audited })
    }

    /// How many rows each account has in all files.
    pub fn rows_by_account(&self) -> Vec<usize> {
        let mut rows = vec![0; self.owners.accounts as usize];
        let owners = self.owners.files.iter().flat_map(|file| &file.owners);
        owners.flat_map(|owner| self.owners.members(owner)).for_each(|&account| rows[account as usize] += 1);
        rows
    }

    /// `table.*`, `table.column` or `outcomes`.
    pub fn name(&self, source: Source) -> String {
        match source {
            Source::Export(source) => self.rewinder.tables[source.table].source_name(source),
            Source::Outcomes => "outcomes".into(),
        }
    }

    /// The sources that were written for an account after its cutoff.
    pub fn changed(&self, case: &Case) -> Vec<Source> {
        self.sources(case, |state| state.changes).chain(self.outcomes.as_ref().map(|_| Source::Outcomes)).collect()
    }

    /// The sources that cannot be rebuilt for an account at its cutoff.
    pub fn unknown(&self, case: &Case) -> Vec<Source> {
        let outcomes = self.outcomes.as_ref().filter(|outcomes| outcomes.has_unknowns()).map(|_| Source::Outcomes);
        self.sources(case, |state| state.has_unknowns).chain(outcomes).collect()
    }

    fn sources(&self, case: &Case, is_wanted: fn(&SourceState) -> bool) -> impl Iterator<Item = Source> {
        let states = self.rewinder.tables.iter().flat_map(move |files| files.source_states(case));
        states.filter(is_wanted).map(|state| Source::Export(state.id))
    }

    /// The times of an account's writes to some sources from its cutoff on, in order.
    pub fn later_writes(&self, sources: &[Source], case: &Case) -> Vec<Instant> {
        let of_source = |source: &Source| match *source {
            Source::Export(source) => self.rewinder.tables[source.table].later_writes(source, case),
            Source::Outcomes => Vec::new(),
        };
        let mut writes: Vec<Instant> = sources.iter().flat_map(of_source).collect();
        writes.sort_unstable();
        writes.dedup();
        writes
    }

    /// Categories for which `is_static` holds are not renamed.
    pub fn copy(&self, plan: &CopyPlan, is_static: &dyn Fn(&str) -> bool) -> Result<(Rewritten<'_>, TwinIds<'_>)> {
        let fixed = Fixed { lends: &self.is_audited, is_static };
        let mut renamer = Renamer::new(plan, &self.domains, &self.columns, &self.owners, &fixed);
        let mut copy = Rewritten::default();
        for (number, layer) in self.layers(plan).iter().enumerate() {
            checkpoint()?;
            copy.add_layer(&self.edit_layer(plan, number, layer, &mut renamer)?)?;
        }
        copy.interleave();
        Ok((copy, renamer.into_ids(plan, &self.rewinder.exports.accounts)))
    }

    /// The twins in groups that each need a stored row at most once. The first has those that keep their keys.
    fn layers(&self, plan: &CopyPlan) -> Vec<Vec<u32>> {
        let mut sets_of: HashMap<u32, Vec<usize>> = HashMap::new();
        for (set, accounts) in self.owners.sets.iter().enumerate() {
            accounts.iter().for_each(|&account| sets_of.entry(account).or_default().push(set));
        }
        let (mut layers, mut taken) = (vec![Vec::new()], HashSet::new());
        for (first, own) in plan.by_account() {
            layers[0].push(first);
            let (sets, mut layer) = (sets_of.get(&own[0].account).map_or(&[][..], Vec::as_slice), 0);
            for twin in first + 1..first + own.len() as u32 {
                layer = (layer + 1..)
                    .find(|&layer| sets.iter().all(|&set| !taken.contains(&(set, layer))))
                    .unwrap_or(layer);
                taken.extend(sets.iter().map(|&set| (set, layer)));
                layers.resize(layers.len().max(layer + 1), Vec::new());
                layers[layer].push(twin);
            }
        }
        layers
    }

    fn edit_layer(
        &self,
        plan: &CopyPlan,
        number: usize,
        layer: &[u32],
        renamer: &mut Renamer,
    ) -> Result<Vec<Edits<'_>>> {
        let (keeps_keys, accounts) = (number == 0, self.owners.accounts as usize);
        let mut twin_of = vec![NONE; accounts];
        layer.iter().for_each(|&twin| twin_of[plan.twins[twin as usize].account as usize] = twin);
        let of_set = |set: &Vec<u32>| set.iter().map(|&account| twin_of[account as usize]).min().unwrap_or(NONE);
        twin_of.extend(Vec::from_iter(self.owners.sets.iter().map(of_set)));
        let change_of = |account: u32| {
            plan.twins.get(twin_of[account as usize] as usize).map_or(Change::Nothing, |twin| twin.change)
        };
        let seed = scramble(plan.seed) ^ number as u64;
        let rewinding = Plan {
            accounts: (0..accounts as u32).map(|account| change_of(account).target()).collect(),
            unlinked: plan.unlinked.filter(|_| keeps_keys).map(|case| Target { case, extent: Extent::All }),
            blanks_unknowns: false,
            seed,
        };
        let mut tables = self.rewinder.edits(&rewinding)?;
        let mut outcomes = self.outcomes.as_ref().map(|outcomes| outcomes.edits(change_of, seed));
        for (position, OwnedFile { file, owners, runs }) in self.owners.files.iter().enumerate() {
            let (edits, table) = match (*file, &mut outcomes) {
                (File::Table(table), _) => (&mut tables[table].table, Some(table)),
                (File::History(table, history), _) => (&mut tables[table].histories[history], Some(table)),
                (File::Outcomes, Some(edits)) => (edits, None),
                (File::Outcomes, None) => continue,
            };
            let is_emptied = |twin: u32| matches!(plan.twins[twin as usize].change, Change::Empty(_, emptied) if Some(emptied) == table);
            let mut rows = Vec::new();
            for (row, &owner) in owners.iter().enumerate().filter(|own| *own.1 != FOREIGN) {
                let twin = twin_of.get(owner as usize).copied().unwrap_or(NONE);
                let is_in_layer = if owner == NONE { keeps_keys } else { twin != NONE && !is_emptied(twin) };
                if !is_in_layer {
                    edits.drop_row(row);
                } else if !edits.is_dropped(row) {
                    rows.push((row as u32, if keeps_keys { NONE } else { twin }));
                }
            }
            for column in self.columns.iter().filter(|column| column.file == position) {
                if renamer.changes(column, keeps_keys) {
                    renamer.apply(column, &rows, edits.column(&column.name));
                }
            }
            edits.keep_together(runs);
        }
        let stored = tables.into_iter().zip(&self.rewinder.tables).flat_map(|(edits, files)| edits.stored(files));
        Ok(stored.chain(outcomes).collect())
    }
}
