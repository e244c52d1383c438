//! Examines a training column by its values, against the exports at every instant.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::context::Context;
use super::mismatch::{outscores_source, telltale_strays};
use super::rebuild::Rebuild;
use super::renewal::settle_built_in_rules;
use super::rewrite::Rewrite;
use super::standing::{Lack, LateRows, Method, Standing, Status};
use super::subject::Subject;
use crate::cancel::checkpoint;
use crate::cohort::{Accounts, Cohort};
use crate::error::Result;
use crate::features::{Feature, Known};
use crate::trace::{self, Agreement, Catalogue, Dating};
use crate::values::{Values, Zone, map_all};

/// Tracing reports its progress this many times.
const PROGRESS_STEPS: usize = 10;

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
    pub accounts: &'a Accounts,
    pub cohort: &'a Cohort,
    pub context: &'a Context<'a>,
}

impl<'a> Examiner<'a> {
    fn date(&self, column: &Values, feature: &Feature<'a>) -> Traced<'a> {
        let feature = settle_built_in_rules(feature, self.cohort, self.context);
        let dating = trace::date(column, &feature, self.cohort);
        (feature, dating)
    }

    /// Every column. One that is not as declared is looked for among `candidates`: first by name, which is quick,
    /// and then by its values alone.
    pub fn examine_all(
        &self,
        columns: &[TrainingColumn<'a>],
        candidates: impl FnOnce() -> Vec<Feature<'a>>,
    ) -> Result<Vec<Subject<'a>>> {
        let declared = map_all(columns, |column| column.declared.map(|feature| self.date(&column.values, feature)))?;
        let is_matched =
            |traced: &Option<Traced>| traced.as_ref().is_some_and(|traced| traced.1.outcome != Agreement::Unmatched);
        let candidates = if declared.iter().all(is_matched) { Vec::new() } else { candidates() };
        let namesakes = trace::by_name(&candidates);
        let by_name = |(column, declared): (&TrainingColumn<'a>, Option<Traced<'a>>)| match declared {
            Some(_) => declared,
            None => namesakes(&column.name)
                .map(|feature| self.date(&column.values, feature))
                .filter(|traced| traced.1.is_exact()),
        };
        let named: Vec<Option<Traced>> = columns.par_iter().zip(declared).map(by_name).collect();
        let is_settled = |(column, traced): (&TrainingColumn, &Option<Traced>)| {
            is_matched(traced) && (column.declared.is_some() || !traced.iter().any(|traced| self.is_undated(traced)))
        };
        let settled: Vec<bool> = columns.par_iter().zip(&named).map(is_settled).collect();
        let (sought, done) = (settled.iter().filter(|&&settled| !settled).count(), AtomicUsize::new(0));
        self.report_tracing(0, sought);
        let catalogue = Catalogue::new(if sought > 0 { &candidates } else { &[] }, self.cohort)?;
        let examine = |((column, mut traced), settled): ((&TrainingColumn<'a>, Option<Traced<'a>>), bool)| {
            checkpoint()?;
            if !settled {
                traced = self.search(column, traced, &catalogue)?;
                self.report_tracing(done.fetch_add(1, Ordering::Relaxed) + 1, sought);
            }
            Ok(self.examine(column, traced))
        };
        columns.par_iter().zip(named).zip(settled).map(examine).collect()
    }

    fn report_tracing(&self, done: usize, sought: usize) {
        if done < sought && done.is_multiple_of(sought.div_ceil(PROGRESS_STEPS)) {
            (self.context.progress)(&format!("tracing columns to the exports: {done} of {sought} done"));
        }
    }

    /// Whether a column merely equals something whose own past is unknown.
    fn is_undated(&self, (feature, dating): &Traced) -> bool {
        dating.outcome == Agreement::Honest && !Known::new(feature, self.cohort, dating.honest).hidden.contains(&false)
    }

    /// A match to a dated source outranks one to an undated source, as a stored total may be a sum of later rows.
    fn search(
        &self,
        column: &TrainingColumn<'a>,
        named: Option<Traced<'a>>,
        catalogue: &Catalogue<'_, 'a>,
    ) -> Result<Option<Traced<'a>>> {
        let date = |feature: &Feature<'a>| self.date(&column.values, feature);
        let found = match named {
            Some(traced) if traced.1.outcome != Agreement::Unmatched => Some(traced),
            _ => catalogue.trace(&column.name, &column.values, |_| true, date)?.or(named),
        };
        if !found.as_ref().is_some_and(|found| self.is_undated(found)) {
            return Ok(found);
        }
        let dated = catalogue.trace(&column.name, &column.values, |feature| catalogue.is_dated(feature), date)?;
        // A flag, relabelled, is like many things that it merely causes.
        let is_flag = || column.values.cells.iter().collect::<HashSet<_>>().len() <= 2;
        Ok(dated.filter(|(_, dating)| !dating.is_late_by_mapping() || !is_flag()).or(found))
    }

    fn examine(&self, column: &TrainingColumn<'a>, traced: Option<Traced<'a>>) -> Subject<'a> {
        let (cohort, context) = (self.cohort, self.context);
        let seen = cohort.relative(column.values.clone(), self.zone);
        let mut subject = Subject::flat(&column.name, self.file, &seen, column.values.kind.name(), context);
        let Some((feature, dating)) = traced else { return subject };
        let mut rebuild = Rebuild::new(&feature, dating.honest, cohort);
        let (is_exact, share_at_cutoff) = (dating.is_exact(), dating.matching.share_at_cutoff);
        let mut method = Method::Tracing(dating.matching, dating.read_between);
        match dating.outcome {
            Agreement::Honest => {
                let may_outscore = !is_exact && rebuild.status.is_known_anywhere();
                let outscores = || outscores_source(&subject.given, &rebuild.presumed, cohort, self.zone, context);
                match telltale_strays(&dating.strays, &rebuild.presumed, context)
                    .or_else(|| may_outscore.then(outscores)?)
                {
                    Some(lack) => rebuild.fall_to(Status::Unproved(lack), &feature, cohort, context),
                    None if subject.status().is_vouched() && !rebuild.status.is_proved() => {
                        rebuild.status = Status::Vouched
                    }
                    None => {}
                }
            }
            Agreement::Late => {
                let rewrite = Rewrite { before: &rebuild.presumed, after: &column.values, late: &dating.late };
                let late = rewrite.late_rows(&feature, cohort, rewrite.predicts(None, context));
                let late = late.map(|late| Status::Late(LateRows { on_site: dating.on_site_rows, ..late }));
                rebuild.fall_to(late.unwrap_or(Status::Unproved(Lack::Evidence)), &feature, cohort, context);
            }
            Agreement::Unmatched => {
                // History that lacks some editions may lack the start of the others too, which is no fault of the column.
                let is_partial = rebuild.status.lack() == Some(Lack::SomeCutoffs);
                method = if is_partial { Method::Name } else { Method::NoMatch { share_at_cutoff } };
                rebuild.status = subject.status().clone();
            }
        }
        (subject.standing, subject.past) = (Standing { status: rebuild.status, method }, rebuild.past);
        let rules = [feature.rule.clone(), subject.rule.take()].into_iter().flatten();
        subject.rule = rules.max_by_key(|rule| (!rule.built_in, rule.accuses(), rule.written.is_some()));
        subject.source = Some(feature);
        subject
    }
}
