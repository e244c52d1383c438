//! What a check is given, and what it gives back.

use crate::cohort::Dataset;
use crate::error::Result;
use crate::examine::{Context, Decided, Selection, Subject};
use crate::replay::Hindsight;
use crate::report::{SplitReport, Verdict};

/// One line of the registry. `rules/checks.toml` explains it under the same id.
#[derive(Clone, Copy)]
pub struct Check {
    pub id: &'static str,
    pub test: Test,
}

/// Each flag comes with its subject's position.
pub type PlacedFlags = Vec<(usize, Flag)>;

#[derive(Clone, Copy)]
pub enum Test {
    /// Of each field or feature.
    Each(fn(&Subject, &Peers) -> Option<Flag>),
    /// Of them all together, given the flags raised so far.
    Together(fn(&[Assessment], &Peers) -> Result<PlacedFlags>),
    /// Of the whole run.
    Run(fn(&Run) -> Vec<Flag>),
}

impl Check {
    pub fn flag(&self, verdict: impl Into<Option<Verdict>>, message: impl Into<String>) -> Flag {
        Flag { rule: self.id, verdict: verdict.into(), message: message.into() }
    }
}

/// One check's finding about a subject or the whole run.
#[derive(Debug, Clone)]
pub struct Flag {
    /// The check's id.
    pub rule: &'static str,
    pub verdict: Option<Verdict>,
    pub message: String,
}

/// What a subject is compared with: the other fields, or the other features.
pub struct Peers<'a> {
    pub context: &'a Context<'a>,
    /// Many distinct ones are strong, so strength is no sign of a leak.
    pub easy: bool,
    /// Many measurements each rule out the rarer outcome, as the pixels of an image do.
    pub crowded: bool,
    /// For the study's rows, the chance of churn by what the exports support at the cutoff, where that was worked out.
    pub known_risk: Option<&'a [f64]>,
}

impl Peers<'_> {
    /// A flag or a status that nearly equals the outcome is a copy of it, whatever else is strong.
    pub fn is_easy_for(&self, subject: &Subject) -> bool {
        self.easy && subject.profile.is_graded()
    }
}

/// A subject, with the flags that it raised.
pub struct Assessment<'a> {
    pub subject: Subject<'a>,
    pub flags: Vec<Flag>,
}

impl Assessment<'_> {
    /// The worst verdict that any flag calls for.
    pub fn worst(&self) -> Option<Verdict> {
        self.flags.iter().filter_map(|flag| flag.verdict).min()
    }

    /// Whether some check has found it to be `suspect` or worse.
    pub fn is_flagged(&self) -> bool {
        self.worst().is_some_and(|verdict| verdict <= Verdict::Suspect)
    }

    pub fn has(&self, check: &Check) -> bool {
        self.flags.iter().any(|flag| flag.rule == check.id)
    }
}

/// A whole audit or scan.
pub struct Run<'a> {
    pub context: &'a Context<'a>,
    /// `None` in a scan.
    pub dataset: Option<&'a Dataset<'a>>,
    pub fields: &'a [Assessment<'a>],
    pub features: &'a [Assessment<'a>],
    /// In a scan, the position in its file of each row.
    pub file_rows: Option<&'a [u32]>,
    /// The rows that copy an earlier one.
    pub repeated_rows: usize,
    /// The lists and structs that were not set aside.
    pub unread_columns: &'a [String],
    pub selections: &'a [Selection],
    pub climb: Option<&'a Climb>,
    /// What replay showed of the choice of rows.
    pub hindsight: Option<&'a Hindsight>,
    pub decided: Option<&'a Decided>,
    pub split: Option<&'a SplitReport>,
}

/// Where the model's AUC is furthest above its value at the cutoff.
pub struct Climb {
    pub offset: i32,
    pub at_cutoff: f64,
    pub rise: f64,
    /// The features whose own AUC climbs, steepest first.
    pub causes: Vec<String>,
}
