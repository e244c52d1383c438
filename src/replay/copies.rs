//! What each copy of the exports holds, and the writing of it.

use std::collections::BTreeMap;
use std::path::Path;

use super::options::Tables;
use super::outcomes::{OutcomeEdit, OutcomesFile};
use super::schedule::Round;
use super::side_files::SideFiles;
use super::workspace::Workspace;
use crate::cohort::{Case, Dataset, Exports};
use crate::config::Config;
use crate::error::Result;
use crate::rewind::{Extent, Plan, Rewinder, SourceId, Target, Unknowns};
use crate::source::{Edits, edit_in_memory};
use crate::values::Instant;

/// What the first run's copy holds.
pub const UNCHANGED: &str = "the exports as they are";

/// What is done to one account in a copy.
#[derive(Debug, Clone, Copy)]
pub enum Alteration {
    /// Everything, its outcomes included.
    Rewind(Case),
    RewindSource(Case, SourceId),
    RewindOutcomes(Case),
    /// What cannot be rebuilt at the case is shuffled.
    ShuffleUnknown(Case),
    /// Its labels that had not settled by then are redrawn.
    Redraw(Instant),
    /// It loses all its rows in the table with this position.
    Empty(usize),
}

pub struct Variant {
    /// What it holds, for errors.
    pub about: String,
    pub accounts: Vec<Option<Alteration>>,
    /// Whether cells that cannot be rebuilt are shuffled in the sources that are rewound.
    pub shuffles: bool,
    /// Every column of the tables that name no account is shuffled.
    pub shuffles_lookups: bool,
    /// It has no controls, and the pipeline need not survive it.
    pub is_probe: bool,
    pub permutation: Option<Vec<u32>>,
}

impl Variant {
    pub fn new(about: impl Into<String>, accounts: Vec<Option<Alteration>>) -> Self {
        Self {
            about: about.into(),
            accounts,
            shuffles: false,
            shuffles_lookups: false,
            is_probe: false,
            permutation: None,
        }
    }

    pub fn of_round(round: &Round) -> Self {
        let accounts = round.cases.iter().map(|case| case.map(Alteration::Rewind)).collect();
        Self::new("the exports with some accounts rewound to a cutoff, and so without their later rows", accounts)
    }

    pub fn of(&self, account: u32) -> Option<Alteration> {
        self.accounts.get(account as usize).copied().flatten()
    }
}

pub struct Copier<'a> {
    exports: &'a Exports,
    pub rewinder: Rewinder<'a>,
    pub outcomes: Option<OutcomesFile<'a>>,
    pub side_files: SideFiles<'a>,

    written: std::cell::Cell<u64>,
}

impl<'a> Copier<'a> {
    pub fn new(config: &'a Config, dataset: &'a Dataset<'a>, workspace: Option<&Workspace>) -> Result<Self> {
        let exports = &dataset.exports;
        Ok(Self {
            exports,
            rewinder: Rewinder::new(config, exports)?,
            outcomes: OutcomesFile::new(config, dataset)?,
            side_files: workspace.map(|workspace| SideFiles::find(workspace, config, exports)).unwrap_or_default(),
            written: 0.into(),
        })
    }

    /// Writes the files that differ from the user's, under `out`. The config is in `folder` there.
    pub fn write(&self, variant: &Variant, out: &Path, folder: &Path) -> Result<()> {
        if variant.shuffles_lookups {
            return self.side_files.write_lookups_shuffled(out);
        }
        let (plan, more) = self.plan(variant);
        self.rewinder.write_with(&plan, more, &out.join(folder))?;
        let shuffles_all =
            variant.accounts.iter().any(|alteration| matches!(alteration, Some(Alteration::ShuffleUnknown(_))));
        if shuffles_all { self.side_files.write_shuffled(out) } else { Ok(()) }
    }

    /// The same for the tables that are in memory.
    pub fn tables(&self, variant: &Variant) -> Result<Tables> {
        let (plan, more) = self.plan(variant);
        edit_in_memory(&self.rewinder.edits(&plan, more)?.0)
    }

    fn plan(&self, variant: &Variant) -> (Plan, Vec<Edits<'_>>) {
        let seed = self.written.replace(self.written.get() + 1);
        let target = |alteration: &Option<Alteration>| match (*alteration)? {
            Alteration::Rewind(case) => Some(Target { case, extent: Extent::All }),
            Alteration::RewindSource(case, source) => Some(Target { case, extent: Extent::Only(source) }),
            Alteration::ShuffleUnknown(case) => Some(Target { case, extent: Extent::UnknownsOnly }),
            _ => None,
        };
        let plan = Plan {
            accounts: variant.accounts.iter().map(target).collect(),
            unlinked: None,
            unknowns: if variant.shuffles { Unknowns::Shuffle(seed) } else { Unknowns::Keep },
            permutation: variant.permutation.clone(),
        };
        let treat = |account: u32| match variant.of(account) {
            Some(Alteration::Rewind(case) | Alteration::RewindOutcomes(case)) => OutcomeEdit::Rewind(case.cutoff),
            Some(Alteration::ShuffleUnknown(_)) => OutcomeEdit::ShuffleUnknown,
            Some(Alteration::Redraw(cutoff)) => OutcomeEdit::Redraw(cutoff),
            _ => OutcomeEdit::Keep,
        };
        let mut more =
            Vec::from_iter(self.outcomes.as_ref().map(|file| file.edits(treat, variant.permutation.as_deref(), seed)));
        more.extend(self.emptied(variant));
        (plan, more)
    }

    fn emptied(&self, variant: &Variant) -> Vec<Edits<'a>> {
        let mut edits: BTreeMap<usize, Edits> = BTreeMap::new();
        for (account, alteration) in (0..).zip(&variant.accounts) {
            if let &Some(Alteration::Empty(position)) = alteration {
                let table = &self.exports.tables[position];
                let edits = edits.entry(position).or_insert_with(|| Edits::new(&table.origin));
                table.records(account).for_each(|record| edits.drop_row(table.row(record)));
            }
        }
        edits.into_values().collect()
    }
}
