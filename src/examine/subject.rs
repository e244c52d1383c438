//! All that was measured of one field or feature.

use std::collections::BTreeSet;

use super::context::Context;
use super::profile::Profile;
use super::standing::{ByReplay, Lack, LateRows, Method, Standing, Status};
use crate::config::FieldRule;
use crate::features::Feature;
use crate::history::{Assumption, AssumptionSet};
use crate::report::{Judged, Matching, Timing};
use crate::stats::Estimate;
use crate::values::Values;

/// What the exports show of a subject's source, beside whether its values were known.
#[derive(Clone, Default)]
pub struct Past {
    /// For each period, whether its source cannot be rebuilt there. Empty with no source.
    pub hidden: Vec<bool>,
    /// What its source's values rest on elsewhere.
    pub rests_on: AssumptionSet,
    /// The AUC of its source at the cutoff, where that varies at all.
    pub at_cutoff: Option<Estimate>,
    /// Some group of its source's values at the cutoff is related to the outcome.
    pub has_signal_at_cutoff: bool,
    pub timing: Option<Timing>,
    /// No rule speaks of it, and its writes between the start of renewal and the cutoff predict the outcome.
    pub renewal_writes_predict: bool,
    /// A purge of a table that it reads.
    pub purge: Option<Purge>,
}

/// Accounts with no rows in a table, whose outcomes set them apart.
#[derive(Debug, Clone)]
pub struct Purge {
    pub table: String,
    /// The only period in which it shows, if it does not overall.
    pub period: Option<usize>,
    pub accounts: usize,
    pub churn_rate: f64,
    pub churn_rate_of_rest: f64,
    /// Every account under audit once had a row there, so a missing one was removed.
    pub is_certain: bool,
}

/// A field or feature under examination.
#[derive(Clone)]
pub struct Subject<'a> {
    pub name: String,
    pub among: Judged,
    pub file: String,
    /// It is a column of the user's own table, and not one that we read from the exports.
    pub is_supplied: bool,
    /// How to compute it from the exports, where that is known.
    pub source: Option<Feature<'a>>,
    pub rule: Option<FieldRule>,
    /// Its values as given, for the study's rows, as a model sees them.
    pub given: Values,
    pub profile: Profile,
    pub standing: Standing,
    pub past: Past,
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
            is_supplied: true,
            source: None,
            rule,
            profile: Profile::new(name, values, &given, kind, context),
            given,
            standing: Standing {
                status: if vouched { Status::Vouched } else { Status::Unproved(Lack::Evidence) },
                method: Method::Name,
            },
            past: Past::default(),
        }
    }

    pub fn status(&self) -> &Status {
        &self.standing.status
    }

    pub fn late(&self) -> Option<&LateRows> {
        if let Status::Late(late) = self.status() { Some(late) } else { None }
    }

    pub fn replay(&self) -> Option<&ByReplay> {
        if let Method::Replay(replay) = &self.standing.method { Some(replay) } else { None }
    }

    pub fn matching(&self) -> Option<&Matching> {
        if let Method::Tracing(matching, _) = &self.standing.method { Some(matching) } else { None }
    }

    /// Whether any field that it reads has a log, versions or snapshots.
    pub fn has_history(&self) -> bool {
        self.source
            .iter()
            .flat_map(|source| source.recipe.measures())
            .any(|measure| measure.fields().any(|field| field.history.exists()))
    }

    /// Whether it may carry the model. Replay cannot date what a column takes from a lookup, which may be a stored
    /// rate of churn.
    pub fn may_carry_the_model(&self) -> bool {
        let is_vouched = self.rule.as_ref().is_some_and(FieldRule::vouches);
        self.status().is_known() && (is_vouched || self.replay().is_none_or(|replay| replay.lookup.is_none()))
    }

    /// Whether its values were set against the exports' past, and not merely read from them.
    pub fn is_dated(&self) -> bool {
        self.status().is_known() && matches!(self.standing.method, Method::Tracing(..) | Method::Replay(_))
    }

    /// Whether it is `table.*`: the existence of a table's rows.
    pub fn is_rows(&self) -> bool {
        self.among == Judged::Fields && self.source.iter().all(|source| source.recipe.measures()[0].column.is_none())
    }

    /// Whether timestamps show that it holds later values.
    pub fn is_late(&self) -> bool {
        self.late().is_some()
    }

    /// The fields that it reads, as `table.column` or `table.*`.
    pub fn sources(&self) -> Vec<String> {
        let replayed = self.replay().into_iter().flat_map(|replay| &replay.reads).cloned();
        self.source.iter().flat_map(Feature::sources).chain(replayed).collect()
    }

    /// What its proof assumes.
    pub fn assumptions(&self) -> Vec<String> {
        describe_assumptions([self])
    }

    /// What to doubt, if it is proved and yet too good to be true.
    pub fn doubt(&self) -> Option<String> {
        if self.replay().is_some() {
            return self
                .status()
                .is_proved()
                .then(|| "Replay shows no later value in it, so doubt the exports' own timestamps.".into());
        }
        let weakest = self.assumptions().into_iter().next().unwrap_or("they are true".into());
        self.status().is_proved().then(|| format!("Timestamps put it before the cutoff, so doubt that {weakest}."))
    }

    /// The `table.*` that is the leak, if it is late only because those rows are.
    pub fn cause(&self) -> Option<String> {
        let table = &self.source.as_ref()?.recipe.measures()[0].table.name;
        self.is_due_to_rows().then(|| format!("{table}.*"))
    }

    /// Whether it is late only because its table's rows are.
    pub fn is_due_to_rows(&self) -> bool {
        self.late().is_some_and(|late| late.is_due_to_rows)
    }

    /// Whether statistics may speak. Timestamps outrank them, for a value and for its harmless rewrites.
    pub fn is_open_to_doubt(&self) -> bool {
        let harmlessly_late = self.late().is_some_and(LateRows::is_harmless) && !self.past.hidden.contains(&true);
        !self.status().is_proved() && !harmlessly_late && !self.is_due_to_rows()
    }
}

/// What the proofs of some subjects assume, the weakest first, each with the tables that it is assumed of.
pub fn describe_assumptions<'s, 'a: 's>(subjects: impl IntoIterator<Item = &'s Subject<'a>> + Clone) -> Vec<String> {
    let describe = |assumption: Assumption| {
        let resting = subjects.clone().into_iter().filter(|subject| subject.past.rests_on.contains(assumption));
        let measures = resting.flat_map(|subject| &subject.source).flat_map(|source| source.recipe.measures());
        let tables: BTreeSet<&str> = measures.map(|measure| measure.table.name.as_str()).collect();
        (!tables.is_empty()).then(|| assumption.describe(&Vec::from_iter(tables).join(", ")))
    };
    Assumption::SOUND.into_iter().filter_map(describe).collect()
}
