//! What every measurement and check needs to know about the run.

use super::supported::Supported;
use crate::cancel::Progress;
use crate::config::Rules;
use crate::features::Feature;
use crate::model::{Encoded, Learner, Split, Study};
use crate::report::{Judged, Outcome, Redaction};
use crate::stats::auc::Auc;
use crate::stats::groups::Population;
use crate::stats::tails::FAMILY_ERROR;
use crate::stats::tally;
use crate::values::{Values, text};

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
    /// With this, values from the data are left out of labels and messages.
    pub redaction: Option<Redaction>,
    /// The error allowed to one family of tests of one subject.
    pub alpha: f64,
    /// The names of the target and of its positive value.
    pub outcome_names: Vec<String>,
    /// What rows with the outcome did, as in "9% of them churned".
    pub outcome_verb: String,
    pub outcome: Outcome,
    /// The columns of the outcomes that are settled after the cutoff, each with the key that names it.
    pub settled_later: Vec<(&'static str, String)>,
    /// False for a flat table, which has no history to keep.
    pub has_exports: bool,
    /// Whether cutoffs are the closes of editions.
    pub has_calendar: bool,
    pub learner: Learner,
    /// Whether fields or features decide the gate.
    pub judged: Judged,
    /// What the exports support at the cutoff, for the study's rows. It is worked out when first asked for.
    pub supported: Option<&'a Supported<'a>>,
    pub progress: Progress<'a>,
}

impl<'a> Context<'a> {
    pub fn new(
        population: Population<'a>,
        study: &'a Study,
        folds: &'a Split,
        rules: &'a Rules,
        subjects: usize,
    ) -> Self {
        let mut period_counts = tally(population.period_of, population.churned);
        period_counts.resize(population.periods, [0; 2]);
        // Two more shares go to the tests of the whole run: the climb in AUC, and row order.
        let alpha = FAMILY_ERROR / (subjects * TESTS_PER_SUBJECT + 2) as f64;
        Self {
            population,
            period_names: Vec::new(),
            period_counts,
            study,
            folds,
            rules,
            redaction: None,
            alpha,
            outcome_names: Vec::new(),
            outcome_verb: "churned".into(),
            outcome: Outcome::new("churned", "true"),
            settled_later: Vec::new(),
            has_exports: false,
            has_calendar: false,
            learner: Learner::default(),
            judged: Judged::Features,
            supported: None,
            progress: &|_| {},
        }
    }

    /// The same context, speaking of `outcome`.
    pub fn predicting(self, outcome: Outcome) -> Self {
        Self { outcome_verb: outcome.verb(), outcome, ..self }
    }

    /// Completes "at …".
    pub fn cutoff_name(&self) -> &'static str {
        if self.has_calendar { "close" } else { "the cutoff" }
    }

    /// Whether the values of a field or feature must not be shown.
    pub fn hides(&self, column: &str) -> bool {
        self.redaction.as_ref().is_some_and(|redaction| !redaction.shows(column))
    }

    /// How a feature is computed, as far as that may be shown.
    pub fn describe(&self, feature: &Feature) -> String {
        feature.describe_hiding(&|field| self.hides(field))
    }

    /// The renewers and churners among all rows.
    pub fn counts(&self) -> [u32; 2] {
        self.period_counts.iter().fold([0, 0], |sum, counts| [sum[0] + counts[0], sum[1] + counts[1]])
    }

    /// The out-of-fold AUC of values for the study's rows.
    pub fn auc_of(&self, values: &Values) -> Auc {
        Encoded::new(values, self.study, self.folds).auc(self.folds)
    }

    /// The share of rows that churned.
    pub fn base_rate(&self) -> f64 {
        text::share(self.counts()[1] as usize, self.population.churned.len())
    }
}

/// How many rows the models see: all of them, unless the table is long or very wide.
pub fn study_rows(subjects: usize, learner: Learner) -> usize {
    let most = if learner == Learner::Boosted { 150_000 } else { 50_000 };
    (most * 100 / subjects.max(1)).clamp(5000, most)
}
