//! Examines a training column by its values, against the exports at every instant.

use rayon::prelude::*;

use super::context::Context;
use super::rebuild::Rebuild;
use super::renewal::settle_built_in_rules;
use super::rewrite::Rewrite;
use super::subject::{Mismatch, Proof, Subject, Support};
use crate::cancel::checkpoint;
use crate::cohort::Cohort;
use crate::error::Result;
use crate::features::Feature;
use crate::stats::groups::compare;
use crate::trace::{self, Agreement, Catalogue, Dating};
use crate::values::{Values, Zone, map_all};

/// One column of the training table, with a cell for each row of the cohort.
pub struct TrainingColumn<'a> {
    pub name: String,
    pub values: Values,
    pub declared: Option<&'a Feature<'a>>,
}

type Traced<'a> = (Feature<'a>, Dating);

pub struct Examiner<'a> {
    pub file: &'a str,
    pub zone: &'a Zone,
    pub cohort: &'a Cohort,
    pub context: &'a Context<'a>,
}

impl<'a> Examiner<'a> {
    fn date(&self, column: &Values, feature: &Feature<'a>) -> Traced<'a> {
        let feature = settle_built_in_rules(feature, self.cohort, self.context);
        let dating = trace::date(column, &feature, self.cohort);
        (feature, dating)
    }

    /// Every column. Those that are not declared are looked for among `candidates`: first by name,
    /// which is quick, and then by their values alone.
    pub fn examine_all(
        &self,
        columns: &[TrainingColumn<'a>],
        candidates: impl FnOnce() -> Vec<Feature<'a>>,
    ) -> Result<Vec<Subject<'a>>> {
        let candidates = if columns.iter().all(|column| column.declared.is_some()) { Vec::new() } else { candidates() };
        let namesakes = trace::by_name(&candidates);
        let known = |column: &TrainingColumn<'a>| match column.declared {
            Some(declared) => Some(self.date(&column.values, declared)),
            None => namesakes(&column.name)
                .map(|feature| self.date(&column.values, feature))
                .filter(|traced| traced.1.is_exact()),
        };
        let known: Vec<Option<Traced>> = map_all(columns, known)?;
        let catalogue = Catalogue::new(if known.iter().all(Option::is_some) { &[] } else { &candidates }, self.cohort);
        let examine = |(column, known): (&TrainingColumn<'a>, Option<Traced<'a>>)| {
            self.examine(
                column,
                known.or_else(|| {
                    catalogue.trace(&column.name, &column.values, |feature| self.date(&column.values, feature))
                }),
            )
        };
        columns.par_iter().zip(known).map(|column| checkpoint().map(|()| examine(column))).collect()
    }

    fn examine(&self, column: &TrainingColumn<'a>, traced: Option<Traced<'a>>) -> Subject<'a> {
        let (cohort, context) = (self.cohort, self.context);
        let seen = cohort.relative(column.values.clone(), self.zone);
        let mut subject = Subject::flat(&column.name, self.file, &seen, column.values.kind.name(), context);
        let Some((feature, dating)) = traced else { return subject };

        let vouched_by_name = subject.proof.support == Support::Vouched;
        let mut rebuild = Rebuild::new(&feature, dating.honest, cohort);
        match dating.outcome {
            Agreement::Honest => {
                subject.mismatch = self.telltale_mismatch(&dating);
                if subject.mismatch.is_some() {
                    rebuild.mark_late(&feature, cohort, context);
                } else if vouched_by_name {
                    rebuild.proof.support = rebuild.proof.support.max(Support::Vouched);
                }
            }
            Agreement::Late => {
                let rewrite = Rewrite { before: &rebuild.presumed, after: &column.values, late: &dating.late };
                subject.late = rewrite.late_rows(&feature, cohort, rewrite.predicts(context));
                subject.on_site_rows = dating.on_site_rows;
                rebuild.mark_late(&feature, cohort, context);
            }
            Agreement::Unmatched => {
                subject.mismatch = Some(Mismatch::Whole { share_at_cutoff: dating.matching.share_at_cutoff });
                rebuild.proof.support = Support::Unproved;
            }
        }
        let matching = (dating.outcome != Agreement::Unmatched).then_some((dating.matching, dating.read_between));
        subject.proof = Proof { matching, ..rebuild.proof };
        let rules = [feature.rule.clone(), subject.rule.take()].into_iter().flatten();
        subject.rule = rules.max_by_key(|rule| (!rule.built_in, rule.accuses(), rule.written.is_some()));
        subject.source = Some(feature);
        subject
    }

    /// The few rows that match nothing, if they are of one outcome more than chance allows.
    fn telltale_mismatch(&self, dating: &Dating) -> Option<Mismatch> {
        dating.strays.first()?;
        let mut is_stray = vec![0; self.cohort.len()];
        dating.strays.iter().for_each(|&row| is_stray[row as usize] = 1);
        let groups = compare(self.context.population, &is_stray, None);
        let strays = groups
            .get(1)
            .filter(|strays| !(0.05..=0.9).contains(&strays.rate()) && strays.p_value() < self.context.alpha)?;
        Some(Mismatch::Telltale { rows: strays.rows, churn_rate: strays.rate() })
    }
}
