//! Rows that hold a later value: how late they are, and whether that predicts the outcome.

use super::context::Context;
use super::standing::{LateRows, Prediction};
use crate::cohort::{Accounts, Case, Cohort};
use crate::features::{Feature, SourceWrite};
use crate::report::{Evidence, Example};
use crate::stats::bins::{self, Bins, UNKNOWN};
use crate::stats::groups::compare;
use crate::stats::rate;
use crate::values::{Cell, NEVER, Values, pick, rows_where, spread, text};

/// Rows are compared within groups of about this many that stood alike at the cutoff. Wider groups
/// would let a strong feature's harmless rewrite pass for new information.
const STRATUM_ROWS: usize = 25;
/// Days late are measured on this many rows.
const ROWS_TIMED: usize = 4000;
const EXAMPLES: usize = 4;

pub const ALSO_ALIKE: u8 = 3;

/// Groups rows that hold like values, into at most `most` groups besides blank and unknown.
pub fn strata_of(values: &Values, most: usize, context: &Context) -> Vec<u8> {
    let ranges = (values.cells.len() / context.population.periods / STRATUM_ROWS).clamp(2, most);
    Bins::learn(spread(&values.cells, 20_000).into_iter(), &values.kind, ranges, most - 1, 2).groups(&values.cells)
}

/// A feature at the cutoff, the values that a model was given, and the rows where those are later.
pub struct Rewrite<'a> {
    pub before: &'a Values,
    pub after: &'a Values,
    pub late: &'a [bool],
}

impl Rewrite<'_> {
    /// Whether, given the value at the cutoff, the later value or the fact that it changed predicts
    /// the outcome.
    /// `also_alike` puts each row in one of [`ALSO_ALIKE`] classes, within which it is compared.
    pub fn predicts(&self, also_alike: Option<&[u8]>, context: &Context) -> Prediction {
        let (before, after, population) = (&self.before.cells, &self.after.cells, context.population);
        let late_rows = spread(&rows_where(self.late.len(), |row| self.late[row]), 5000);
        let mut strata = strata_of(
            self.before,
            if also_alike.is_some() { bins::MOST / usize::from(ALSO_ALIKE) - 2 } else { bins::MOST },
            context,
        );
        for (stratum, class) in strata.iter_mut().zip(also_alike.unwrap_or_default()) {
            // Blank and unknown are numbered last, and wrap round to the front.
            *stratum = stratum.wrapping_add(2) * ALSO_ALIKE + class;
        }
        let of_late_rows = |group: &dyn Fn(usize) -> u8| -> Vec<u8> {
            (0..before.len()).map(|row| if self.late[row] { group(row) } else { UNKNOWN - 2 }).collect()
        };
        let later = |ranges| Bins::learn(pick(after, &late_rows).into_iter(), &self.after.kind, ranges, 12, 2);
        let (fine, coarse) = (later(6), later(2));
        let mut groupings = vec![of_late_rows(&|_| 0), of_late_rows(&|row| fine.group(after[row]))];
        if self.after.kind.is_ordered() {
            groupings.push(of_late_rows(&|row| coarse.group(after[row])));
        }
        if self.after.kind.name() == self.before.kind.name() && self.after.kind.is_ordered() {
            let rise =
                |row: usize| before[row].value().map_or(Cell::BLANK, |before| after[row].map(|after| after - before));
            let halves = Bins::quantiles(late_rows.iter().filter_map(|&row| rise(row as usize).value()), 2);
            groupings.push(of_late_rows(&|row| halves.group(rise(row))));
        }
        let mut in_one_period = None;
        for grouping in &groupings {
            let groups = compare(population, grouping, Some(&strata));
            let alpha = context.alpha / (2 * groupings.len() * groups.len()) as f64;
            if groups.iter().any(|group| group.p_value() < alpha) {
                return Prediction::Overall;
            }
            let is_telling = |period: &usize| {
                groups.iter().any(|group| {
                    group.by_period[*period].p_value(group.design_effect) * (population.periods as f64) < alpha
                })
            };
            in_one_period = in_one_period.or((0..population.periods).find(is_telling));
        }
        in_one_period.map_or(Prediction::Nothing, Prediction::InPeriod)
    }

    /// `None` if no row is late.
    pub fn late_rows(&self, feature: &Feature, cohort: &Cohort, predicts: Prediction) -> Option<LateRows> {
        let evidence = self.evidence(feature, cohort)?;
        Some(LateRows {
            between_snapshots: self.between_snapshots(feature, cohort),
            ..LateRows::new(evidence, predicts)
        })
    }

    fn between_snapshots(&self, feature: &Feature, cohort: &Cohort) -> usize {
        let measures = feature.recipe.measures();
        if measures.iter().flat_map(|measure| &measure.table.histories).all(|history| history.snapshots.is_empty()) {
            return 0;
        }
        let straddles =
            |case: &Case| feature.first_unseen_write(case).is_some_and(|write| write.straddles(case.cutoff));
        cohort.cases.iter().zip(self.late).filter(|(case, late)| **late && straddles(case)).count()
    }

    fn evidence(&self, feature: &Feature, cohort: &Cohort) -> Option<Evidence> {
        let (zone, rows) = (&feature.exports.zone, cohort.len());
        let late = rows_where(rows, |row| self.late[row]);
        let timed: Vec<_> = (spread(&late, ROWS_TIMED).into_iter())
            .map(|row| {
                (
                    row as usize,
                    feature.first_unseen_write(&cohort.cases[row as usize]).filter(|write| write.at != NEVER),
                )
            })
            .collect();
        let lateness = |(row, write): &(usize, Option<_>)| {
            write.map(|write: SourceWrite| zone.day(write.at) - zone.day(cohort.cases[*row].cutoff - 1))
        };
        let mut days: Vec<i32> = timed.iter().filter_map(lateness).collect();
        days.sort_unstable();
        let example = |(row, write): &(usize, Option<SourceWrite>)| Example {
            file: Some(
                write.as_ref().map_or(feature.recipe.measures()[0].table.origin.name.as_str(), |w| w.source().0).into(),
            ),
            line: write.map(|write| write.source().1),
            record: write.and_then(|write| write.table.id(write.record)).map(String::from),
            time: write.map(|write| zone.show_write(write.at)),
            ..self.example(*row, cohort, &feature.exports.accounts)
        };
        // Both outcomes are shown, from rows with a dated write and the latest editions where there are any.
        let mut shown: Vec<_> = timed.iter().collect();
        shown.sort_by_key(|(row, write)| (write.is_none(), std::cmp::Reverse(cohort.period_of[*row])));
        let of_outcome =
            |churned| shown.iter().filter(move |(row, _)| cohort.churned[*row] == churned).take(EXAMPLES / 2);
        (!late.is_empty()).then(|| Evidence {
            late_rows: late.len(),
            share_after_cutoff: text::share(late.len(), rows),
            share_after_renewal_start: self.share_after_renewal_start(feature, cohort),
            days_late: days.last().map(|&most| [days[days.len() / 2], most]),
            churn_with_late_write: rate(pick(&cohort.churned, &late)),
            churn_without_late_write: (late.len() < rows)
                .then(|| rate((0..rows).filter(|&row| !self.late[row]).map(|row| cohort.churned[row]))),
            examples: of_outcome(true).chain(of_outcome(false)).map(|entry| example(entry)).collect(),
        })
    }

    fn example(&self, row: usize, cohort: &Cohort, accounts: &Accounts) -> Example {
        Example {
            account: accounts.label(cohort.cases[row].account),
            edition: cohort.periods[cohort.period_of[row] as usize].name.clone(),
            churned: cohort.churned[row],
            at_cutoff: self.before.kind.describe(self.before.cells[row]),
            given: self.after.kind.describe(self.after.cells[row]),
            file: None,
            line: None,
            record: None,
            time: None,
        }
    }

    /// The same where no write is known, among the rows that were tried.
    pub fn replayed_evidence(&self, cohort: &Cohort, accounts: &Accounts) -> Evidence {
        let tried = rows_where(cohort.len(), |row| self.late[row] || !self.before.cells[row].is_unknown());
        let (mut late, rest): (Vec<u32>, Vec<u32>) = tried.iter().partition(|&&row| self.late[row as usize]);
        late.sort_by_key(|&row| std::cmp::Reverse(cohort.period_of[row as usize]));
        let shows = |row: &usize| !self.before.cells[*row].is_unknown();
        let of_outcome = |churned| {
            late.iter()
                .map(|&row| row as usize)
                .filter(shows)
                .filter(move |&row| cohort.churned[row] == churned)
                .take(EXAMPLES / 2)
        };
        let share = text::share(late.len(), tried.len());
        Evidence {
            late_rows: late.len(),
            share_after_cutoff: share,
            share_after_renewal_start: share,
            days_late: None,
            churn_with_late_write: rate(pick(&cohort.churned, &late)),
            churn_without_late_write: (!rest.is_empty()).then(|| rate(pick(&cohort.churned, &rest))),
            examples: of_outcome(true)
                .chain(of_outcome(false))
                .map(|row| self.example(row, cohort, accounts))
                .collect(),
        }
    }

    fn share_after_renewal_start(&self, feature: &Feature, cohort: &Cohort) -> f64 {
        let differs = |row: usize| {
            let case = &cohort.cases[row];
            let mut written = false;
            match case.renewal_start.cmp(&case.cutoff) {
                std::cmp::Ordering::Equal => return self.late[row],
                std::cmp::Ordering::Less if self.late[row] => return true,
                std::cmp::Ordering::Less => {
                    feature.writes(case, case.renewal_start, case.cutoff, |write| written |= write.is_real())
                }
                std::cmp::Ordering::Greater => {
                    feature.writes(case, case.renewal_start, NEVER, |w| written |= w.is_real() && self.late[row])
                }
            }
            written
        };
        rate((0..cohort.len()).map(differs))
    }
}
