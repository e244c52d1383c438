//! `late-write`, `predictive-write` and `renewal-before-cutoff`: rows that hold a later value.

use super::{Check, Context, Flag};
use crate::features::{Case, Cohort, Feature, Lens, When, Write};
use crate::report::{Evidence, Example, Timing, Verdict};
use crate::stats::bins::{self, Bins, UNKNOWN};
use crate::stats::groups::compare;
use crate::stats::{pick, rate, rows_where, spread};
use crate::table::{Cell, Values};
use crate::text;
use crate::time::{DAY, NEVER};

/// Rows are compared within groups of about this many that stood alike at the cutoff. Wider groups
/// would let a strong feature's harmless rewrite pass for new information.
const STRATUM_ROWS: usize = 25;
/// Days late, and the picture of the cycle, are measured on this many rows.
const ROWS_TIMED: usize = 4000;
const EXAMPLES: usize = 4;
/// The picture of the cycle: its first offset, the days in a stretch, and the stretches.
const CYCLE: (i32, i32, usize) = (-120, 15, 24);

/// A feature at the cutoff, the values that a model was given, and the rows where those are later.
pub struct Rewrite<'a> {
    pub before: &'a Values,
    pub after: &'a Values,
    pub late: &'a [bool],
}

impl Rewrite<'_> {
    /// Whether, given the value at the cutoff, the later value or the fact that it changed predicts
    /// the outcome. The inner value is the period, if it does so in only one.
    pub fn predicts(&self, context: &Context) -> Option<Option<usize>> {
        let (before, after, population) = (&self.before.cells, &self.after.cells, context.population);
        let late_rows = spread(&rows_where(self.late.len(), |row| self.late[row]), 5000);
        let strata = (before.len() / population.periods / STRATUM_ROWS).clamp(2, bins::MOST);
        let strata =
            Bins::learn(spread(before, 20_000).into_iter(), &self.before.kind, strata, bins::MOST, 2).groups(before);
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
            let halves = Bins::quantiles(late_rows.iter().filter_map(|&row| rise(row as usize).value()).collect(), 2);
            groupings.push(of_late_rows(&|row| halves.group(rise(row))));
        }
        let mut in_one_period = None;
        for grouping in &groupings {
            let groups = compare(population, grouping, Some(&strata));
            let alpha = context.alpha / (2 * groupings.len() * groups.len()) as f64;
            if groups.iter().any(|group| group.p_value() < alpha) {
                return Some(None);
            }
            let is_telling = |period: &usize| {
                groups.iter().any(|group| {
                    group.by_period[*period].p_value(group.design_effect) * (population.periods as f64) < alpha
                })
            };
            in_one_period = in_one_period.or((0..population.periods).find(is_telling));
        }
        in_one_period.map(Some)
    }

    /// The flag for late rows. `lead` is its first sentence.
    pub fn flag(lead: String, evidence: &Evidence, predicts: Option<Option<usize>>, context: &Context) -> Flag {
        let Some(period) = predicts else {
            return Flag::new(
                Check::LateWrite,
                Verdict::Late,
                format!("{lead} The later values say nothing measurable about the outcome."),
            );
        };
        let place = period.map_or(String::new(), |period| format!(" in {}", context.period_names[period]));
        let contrast = match evidence.churn_without_late_write {
            // Where nearly every row is late, the few others are no yardstick.
            Some(without)
                if (without - evidence.churn_with_late_write).abs() >= 0.05 && evidence.share_after_cutoff < 0.9 =>
            {
                format!(
                    ": churn is {} with a late write and {} without",
                    text::percent(evidence.churn_with_late_write),
                    text::percent(without)
                )
            }
            _ => String::new(),
        };
        Flag::new(
            Check::PredictiveWrite,
            Verdict::Leak,
            format!("{lead} The later values predict the outcome{place}{contrast}."),
        )
    }

    /// `None` if no row is late.
    pub fn evidence(&self, feature: &Feature, cohort: &Cohort) -> Option<Evidence> {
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
            write.map(|write: Write| zone.day(write.at) - zone.day(cohort.cases[*row].cutoff - 1))
        };
        let mut days: Vec<i32> = timed.iter().filter_map(lateness).collect();
        days.sort_unstable();
        let example = |(row, write): &(usize, Option<Write>)| Example {
            account: feature.exports.accounts.label(cohort.cases[*row].account),
            edition: cohort.periods[cohort.period_of[*row] as usize].name.clone(),
            churned: cohort.churned[*row],
            at_cutoff: self.before.kind.describe(self.before.cells[*row]),
            given: self.after.kind.describe(self.after.cells[*row]),
            file: Some(
                write.as_ref().map_or(feature.recipe.measures()[0].table.origin.name.as_str(), |w| w.source().0).into(),
            ),
            line: write.map(|write| write.source().1),
            record: write.and_then(|write| write.table.id(write.record)).map(String::from),
            time: write.map(|write| zone.show_write(write.at)),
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

/// How many of the late rows were first seen in the snapshot after their cutoff.
pub fn between_snapshots(feature: &Feature, cohort: &Cohort, late: &[bool]) -> Option<String> {
    let measures = feature.recipe.measures();
    measures.iter().flat_map(|measure| &measure.table.histories).find(|history| !history.snapshots.is_empty())?;
    let straddles = |case: &Case| feature.first_unseen_write(case).is_some_and(|write| write.straddles(case.cutoff));
    let rows = cohort.cases.iter().zip(late).filter(|(case, late)| **late && straddles(case)).count();
    (rows > 0).then(|| {
        format!(
            " For {}, the change and the cutoff lie between the same two snapshots, so it may have come first.",
            text::counted(rows, "row")
        )
    })
}

pub fn on_site_flag(rows: usize) -> Flag {
    let message = format!(
        "On {} it holds a value that precedes the cutoff but belongs to the renewal.",
        text::counted(rows, "row")
    );
    Flag::new(Check::RenewalBeforeCutoff, Verdict::Leak, message)
}

/// Whether the writes that `plain` sees between the start of renewal and the cutoff predict the outcome.
fn renewal_writes_predict(plain: &Feature, cohort: &Cohort, context: &Context) -> bool {
    let was_written = |case: &Case| {
        let mut written = false;
        plain.writes(case, case.renewal_start, case.cutoff, |write| {
            written |= write.is_real() && write.change.is_some()
        });
        written
    };
    let late: Vec<bool> =
        cohort.cases.iter().map(|case| case.renewal_start < case.cutoff && was_written(case)).collect();
    late.contains(&true) && {
        let [before, after] = [&plain.read_at_renewal_start(), plain]
            .map(|feature| feature.values(&cohort.cases, When::CUTOFF, Lens::PRESUMED));
        Rewrite { before: &before, after: &after, late: &late }.predicts(context).is_some()
    }
}

/// A built-in rule is only a name. It moves a feature back to the start of renewal only if the
/// writes that this leaves out predict the outcome.
pub fn settle_built_in_rules<'a>(feature: &Feature<'a>, cohort: &Cohort, context: &Context) -> Feature<'a> {
    feature
        .without_built_in_rules()
        .filter(|plain| !renewal_writes_predict(plain, cohort, context))
        .unwrap_or_else(|| feature.clone())
}

/// A hint for a field that no rule speaks of, and whose writes on site predict the outcome.
pub fn unruled_renewal_writes(field: &Feature, cohort: &Cohort, context: &Context) -> Option<Flag> {
    let is_open = field.rule.as_ref().is_none_or(|rule| rule.written.is_none())
        && field.recipe.measures()[0].column?.history.exists();
    let message = "Writes to it between the start of renewal and the cutoff predict the outcome. If they are part of the renewal, say so with a rule.";
    (is_open && renewal_writes_predict(field, cohort, context))
        .then(|| Flag::new(Check::RenewalBeforeCutoff, None, message))
}

/// When in the cycle a feature's sources are written, if they ever are.
pub fn timing(feature: &Feature, cohort: &Cohort) -> Option<Timing> {
    let (from, step, stretches) = CYCLE;
    let mut counts = [vec![0usize; stretches], vec![0; stretches]];
    let mut rows = [0, 0];
    // A field with a history is shown by its changes; the making of its rows is `table.*`.
    let has_history =
        feature.recipe.measures().iter().any(|measure| measure.column.is_some_and(|field| field.history.exists()));
    for row in (0..cohort.len()).step_by(cohort.len().div_ceil(ROWS_TIMED)) {
        let (case, class) = (&cohort.cases[row], usize::from(cohort.churned[row]));
        let (start, width) = (case.cutoff + i64::from(from) * DAY, i64::from(step) * DAY);
        let mut written = 0u64;
        feature.writes(case, start, start + width * stretches as i64, |write| {
            let counts = write.is_real() && (write.change.is_some() || !has_history);
            written |= u64::from(counts) << ((write.at - start) / width);
        });
        (0..stretches).for_each(|stretch| counts[class][stretch] += (written >> stretch & 1) as usize);
        rows[class] += 1;
    }
    let shares = |class: usize| {
        counts[class].iter().map(|&count| (text::share(count, rows[class]) * 1e4).round() / 1e4).collect()
    };
    counts.iter().flatten().any(|&count| count > 0).then(|| Timing {
        from,
        step,
        churned: shares(1),
        renewed: shares(0),
    })
}
