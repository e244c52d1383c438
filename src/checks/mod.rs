//! The checks. Each adds flags to a [`Subject`]; [`verdict`] and [`gate`] alone turn those into results.
//!
//! A subject is examined once, on every row, as exported ([`exported`]), against a training table
//! ([`trained`]) or as a flat column. The statistical checks then compare subjects with each other.

mod catalogue;
pub mod climb;
mod deciding_group;
pub mod exported;
mod far_ahead;
pub mod gate;
pub mod history;
mod identifier;
mod late_write;
mod names;
mod profile;
mod purged;
mod separation;
pub mod trained;
pub mod verdict;

pub use catalogue::{Check, Explanation, explanations};
pub use identifier::row_order;
pub use profile::Profile;

use crate::config::{FieldRule, Rules};
use crate::features::Feature;
use crate::model::{Split, Study};
use crate::report::{Estimate, Evidence, Judged, Matching, Timing, Verdict};
use crate::stats::groups::Population;
use crate::table::Values;

/// The chance that any statistical verdict of a run is a false alarm.
pub const FAMILY_ERROR: f64 = 0.001;
/// The families of tests that each subject's share of that is split between.
const TESTS_PER_SUBJECT: usize = 5;

/// What every check needs to know.
pub struct Context<'a> {
    pub population: Population<'a>,
    pub period_names: Vec<String>,
    /// The renewers and churners in each period.
    pub period_counts: Vec<[u32; 2]>,
    pub study: &'a Study,
    pub folds: &'a Split,
    pub rules: &'a Rules,
    /// Values that could name an account, a record or a person are left out of labels.
    pub redact: bool,
    /// The error allowed to one family of tests of one subject.
    pub alpha: f64,
}

impl<'a> Context<'a> {
    pub fn new(
        population: Population<'a>,
        study: &'a Study,
        folds: &'a Split,
        rules: &'a Rules,
        subjects: usize,
    ) -> Self {
        let mut period_counts = crate::stats::auc::tally(population.period_of, population.churned);
        period_counts.resize(population.periods, [0; 2]);
        // Two more shares go to the tests of the whole run: the climb in AUC, and row order.
        let alpha = FAMILY_ERROR / (subjects * TESTS_PER_SUBJECT + 2) as f64;
        Self { population, period_names: Vec::new(), period_counts, study, folds, rules, redact: false, alpha }
    }
}

/// One check's finding about a subject or the whole run.
#[derive(Debug, Clone)]
pub struct Flag {
    pub check: Check,
    pub verdict: Option<Verdict>,
    pub message: String,
}

impl Flag {
    pub fn new(check: Check, verdict: impl Into<Option<Verdict>>, message: impl Into<String>) -> Self {
        Self { check, verdict: verdict.into(), message: message.into() }
    }
}

/// How far a subject is known to hold its value at the cutoff.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    #[default]
    Unproved,
    /// In some editions.
    Partial,
    /// Everywhere, if a rule is right.
    Vouched,
    Proved,
}

/// What timestamps say of a subject.
#[derive(Clone, Default)]
pub struct Proof {
    pub standing: Standing,
    /// For each period, whether its source cannot be rebuilt there. Empty with no source.
    pub hidden: Vec<bool>,
    /// The AUC of its source at the cutoff, where that varies at all.
    pub at_cutoff: Option<Estimate>,
    pub evidence: Option<Evidence>,
    pub timing: Option<Timing>,
    pub matching: Option<(Matching, [Option<i32>; 2])>,
}

/// A field or feature under examination.
#[derive(Clone)]
pub struct Subject<'a> {
    pub name: String,
    pub among: Judged,
    pub file: String,
    /// How to compute it from the exports, where that is known.
    pub source: Option<Feature<'a>>,
    pub rule: Option<FieldRule>,
    /// Its values as given, for the study's rows, as a model sees them.
    pub given: Values,
    pub profile: Profile,
    pub proof: Proof,
    pub flags: Vec<Flag>,
}

impl Subject<'_> {
    /// A column of which only the name and values are known. `kind` is its type before any date was made relative.
    pub fn flat(name: &str, file: &str, values: &Values, kind: &'static str, context: &Context) -> Self {
        let rule = context.rules.find(name).cloned();
        let vouched = rule.as_ref().is_some_and(FieldRule::vouches);
        let given = values.pick(&context.study.rows);
        Self {
            name: name.into(),
            among: Judged::Features,
            file: file.into(),
            source: None,
            rule,
            profile: Profile::new(name, values, &given, kind, context),
            given,
            proof: Proof { standing: if vouched { Standing::Vouched } else { Standing::Unproved }, ..Proof::default() },
            flags: Vec::new(),
        }
    }

    /// The worst verdict that any flag calls for.
    pub fn worst(&self) -> Option<Verdict> {
        self.flags.iter().filter_map(|flag| flag.verdict).min()
    }

    /// Whether some check has found it to be `suspect` or worse.
    pub fn is_flagged(&self) -> bool {
        self.worst().is_some_and(|verdict| verdict <= Verdict::Suspect)
    }

    /// Whether any field that it reads has a log, versions or snapshots.
    pub fn has_history(&self) -> bool {
        self.source
            .iter()
            .flat_map(|source| source.recipe.measures())
            .any(|measure| measure.fields().any(|field| field.history.exists()))
    }

    /// Whether timestamps show that it holds later values.
    pub fn is_late(&self) -> bool {
        self.proof.evidence.is_some()
    }

    /// Whether statistics may speak. Timestamps outrank them, for a value and for its harmless rewrites.
    fn is_open_to_doubt(&self) -> bool {
        let harmlessly_late = self.worst() == Some(Verdict::Late) && !self.proof.hidden.contains(&true);
        self.proof.standing != Standing::Proved && !harmlessly_late
    }
}

/// Runs the checks that need no timestamps over one set of fields or features.
/// `outcome_names` are the names of the target and of its positive value.
pub fn compare_subjects(subjects: &mut [Subject], outcome_names: &[&str], context: &Context) {
    let easy = separation::is_easy_problem(subjects, context);
    let crowded = deciding_group::is_crowded(subjects, context);
    for subject in subjects.iter_mut() {
        // A flag or a status that nearly equals the outcome is a copy of it, whatever else is strong.
        let easy = easy && subject.profile.is_graded();
        let mut flags = names::check(subject, outcome_names, context);
        if subject.is_open_to_doubt() {
            flags.extend(separation::near_perfect(subject, easy, context));
            flags.extend(deciding_group::check(subject, easy, crowded, context));
            flags.extend(separation::check(subject, context).filter(|_| !easy));
            flags.extend(identifier::check(subject, context));
        }
        subject.flags.extend(flags);
    }
    if !easy {
        far_ahead::check(subjects, context);
    }
}
