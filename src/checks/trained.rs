//! Examines a training column by its values, against the exports at every instant.

use rayon::prelude::*;

use super::exported::Rebuild;
use super::late_write::{self, Rewrite};
use super::{Check, Context, Flag, Standing, Subject};
use crate::features::{Cohort, Feature};
use crate::report::Verdict;
use crate::stats::groups::compare;
use crate::table::Values;
use crate::text;
use crate::time::Zone;
use crate::trace::{self, Catalogue, Dating, Outcome};

/// One column of the training table, with a cell for each row of the cohort.
pub struct Column<'a> {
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
        let feature = late_write::settle_built_in_rules(feature, self.cohort, self.context);
        let dating = trace::date(column, &feature, self.cohort);
        (feature, dating)
    }

    /// Every column. Those that are not declared are looked for among `candidates`: first by name,
    /// which is quick, and then by their values alone.
    pub fn examine_all(
        &self,
        columns: &[Column<'a>],
        candidates: impl FnOnce() -> Vec<Feature<'a>>,
    ) -> Vec<Subject<'a>> {
        let candidates = if columns.iter().all(|column| column.declared.is_some()) { Vec::new() } else { candidates() };
        let namesakes = trace::by_name(&candidates);
        let known = |column: &Column<'a>| match column.declared {
            Some(declared) => Some(self.date(&column.values, declared)),
            None => namesakes(&column.name)
                .map(|feature| self.date(&column.values, feature))
                .filter(|traced| traced.1.is_exact()),
        };
        let known: Vec<Option<Traced>> = columns.par_iter().map(known).collect();
        let catalogue = Catalogue::new(if known.iter().all(Option::is_some) { &[] } else { &candidates }, self.cohort);
        let examine = |(column, known): (&Column<'a>, Option<Traced<'a>>)| {
            self.examine(
                column,
                known.or_else(|| {
                    catalogue.trace(&column.name, &column.values, |feature| self.date(&column.values, feature))
                }),
            )
        };
        columns.par_iter().zip(known).map(examine).collect()
    }

    fn examine(&self, column: &Column<'a>, traced: Option<Traced<'a>>) -> Subject<'a> {
        let (cohort, context) = (self.cohort, self.context);
        let seen = cohort.relative(column.values.clone(), self.zone);
        let mut subject = Subject::flat(&column.name, self.file, &seen, column.values.kind.name(), context);
        let Some((feature, dating)) = traced else { return subject };

        let vouched_by_name = subject.proof.standing == Standing::Vouched;
        let mut rebuild = Rebuild::new(&feature, dating.honest, cohort);
        let shares = [dating.matching.share_at_best, dating.matching.share_at_cutoff].map(text::percent);
        match dating.outcome {
            Outcome::Honest => {
                subject.flags.extend(self.telltale_mismatch(&dating));
                if !subject.flags.is_empty() {
                    rebuild.mark_late(&feature, cohort, context);
                } else if vouched_by_name {
                    rebuild.proof.standing = rebuild.proof.standing.max(Standing::Vouched);
                }
            }
            Outcome::Late => {
                let rewrite = Rewrite { before: &rebuild.presumed, after: &column.values, late: &dating.late };
                let evidence = rewrite.evidence(&feature, cohort);
                let unsure = late_write::between_snapshots(&feature, cohort, &dating.late).unwrap_or_default();
                let (best, [at_best, at_close]) = (&dating.matching.best, &shares);
                let lead = match dating.matching.partial {
                    true => format!("In {at_best} of rows it matches the exports {best}, and not at close.{unsure}"),
                    false => {
                        format!("Matches the exports {best} on {at_best} of rows, and at close on {at_close}.{unsure}")
                    }
                };
                subject.flags.extend(
                    evidence
                        .iter()
                        .map(|evidence| Rewrite::flag(lead.clone(), evidence, rewrite.predicts(context), context)),
                );
                subject.flags.extend((dating.on_site_rows > 0).then(|| late_write::on_site_flag(dating.on_site_rows)));
                rebuild.proof.evidence = evidence;
                rebuild.mark_late(&feature, cohort, context);
            }
            Outcome::Unmatched => {
                let message = format!(
                    "It is declared as {}, and matches that at no instant: at close, on {} of rows.",
                    feature.describe(),
                    shares[1]
                );
                subject.flags.push(Flag::new(Check::NoMatch, Verdict::Unverifiable, message));
                rebuild.proof.standing = Standing::Unproved;
            }
        }
        let matching = (dating.outcome != Outcome::Unmatched).then_some((dating.matching, dating.read_between));
        subject.proof = super::Proof { matching, ..rebuild.proof };
        let rules = [feature.rule.clone(), subject.rule.take()].into_iter().flatten();
        subject.rule = rules.max_by_key(|rule| (!rule.built_in, rule.accuses(), rule.written.is_some()));
        subject.source = Some(feature);
        subject
    }

    /// Flags the few rows that match nothing, if they are of one outcome more than chance allows.
    fn telltale_mismatch(&self, dating: &Dating) -> Option<Flag> {
        dating.strays.first()?;
        let mut is_stray = vec![0; self.cohort.len()];
        dating.strays.iter().for_each(|&row| is_stray[row as usize] = 1);
        let groups = compare(self.context.population, &is_stray, None);
        let strays = groups
            .get(1)
            .filter(|strays| !(0.05..=0.9).contains(&strays.rate()) && strays.p_value() < self.context.alpha)?;
        let message = format!(
            "It matches the exports at close except on {}, of which {} churned.",
            text::counted(strays.rows, "row"),
            text::percent(strays.rate())
        );
        Some(Flag::new(Check::TelltaleMismatch, Verdict::Leak, message))
    }
}
