//! Examines a field or feature as exported, against its value at the cutoff.

use std::sync::OnceLock;

use super::context::Context;
use super::purge::find_purge;
use super::rebuild::Rebuild;
use super::renewal::{settle_built_in_rules, unruled_writes_predict};
use super::rewrite::{ALSO_ALIKE, Rewrite};
use super::standing::{Lack, Method, Prediction, Standing, Status};
use super::subject::{Past, Subject};
use crate::cohort::{Case, Cohort};
use crate::config::Aggregate;
use crate::features::{Feature, Join, Measure, Recipe, When};
use crate::history::{Field, Trust};
use crate::report::Judged;
use crate::values::Values;

fn differing(a: &Values, b: &Values) -> Vec<bool> {
    a.cells.iter().zip(&b.cells).map(|(a, b)| a != b).collect()
}

/// For each row, whether the export has no more of one table's rows than there were at the cutoff, one more, or several.
#[derive(Default)]
pub struct LaterRows(OnceLock<Vec<u8>>);

impl LaterRows {
    fn of(&self, measure: &Measure, cohort: &Cohort) -> &[u8] {
        let count = Measure::new(measure.exports, measure.table, None, Aggregate::Count);
        let class = |case: &Case| {
            let [then, today] =
                [Join::PRESUMED, Join::EXPORTED].map(|join| count.raw(case, case.cutoff, join).value().unwrap_or(0.0));
            ((today - then).abs() as u8).min(ALSO_ALIKE - 1)
        };
        // On one thread: one that waited in here could take up another field of the table, and then wait for itself.
        self.0.get_or_init(|| cohort.cases.iter().map(class).collect())
    }
}

#[derive(Clone, Copy)]
pub enum ExaminedAs<'r> {
    /// With what it shares with the other fields of its table.
    Field(&'r LaterRows),
    Feature,
}

pub fn examine_exported<'a>(
    feature: &Feature<'a>,
    role: ExaminedAs,
    cohort: &Cohort,
    context: &Context,
) -> Subject<'a> {
    let is_field = matches!(role, ExaminedAs::Field(_));
    let feature = settle_built_in_rules(feature, cohort, context);
    let read = |join| feature.values(&cohort.cases, When::CUTOFF, join);
    let mut rebuild = Rebuild::new(&feature, When::CUTOFF, cohort);
    let exported = read(Join::EXPORTED);

    // A model may read a field from the latest row, from the row of the edition, or from all of them.
    let in_many_rows = match &feature.recipe {
        Recipe::Measure(measure) if is_field && measure.column.is_some() && !measure.table.own_rows => Some(measure),
        _ => None,
    };
    let mut views = vec![(differing(&rebuild.presumed, &exported), exported.clone())];
    if let Some(measure) = in_many_rows.filter(|measure| measure.column.is_some_and(|field| field.history.exists())) {
        let rewritten = read(Join::REWRITTEN);
        views.push((differing(&rebuild.presumed, &rewritten), rewritten));
        views.push((any_row_rewritten(measure, cohort), exported.clone()));
    }
    views.retain(|(late, _)| late.contains(&true));
    let before = rebuild.presumed.clone();
    let rewrites: Vec<Rewrite> = views.iter().map(|(late, after)| Rewrite { before: &before, after, late }).collect();
    let mut predictions = rewrites.iter().map(|rewrite| (rewrite, rewrite.predicts(None, context)));
    let telling = predictions.find(|(_, predicts)| *predicts != Prediction::Nothing);
    let shown = telling.or(rewrites.first().map(|rewrite| (rewrite, Prediction::Nothing)));
    let mut late = shown.and_then(|(rewrite, predicts)| rewrite.late_rows(&feature, cohort, predicts));
    // A renewal field that is logged as it moves, such as a deal's stage, leaks in its own right.
    let is_readout = |field: &Field| field.history.exists() && field.rule.as_ref().is_some_and(|rule| rule.accuses());
    let may_be_due_to_rows = |measure: &&Measure| !measure.renewal_by_user && !measure.column.is_some_and(is_readout);
    if let (Some(late), Some(measure), ExaminedAs::Field(of_table)) =
        (&mut late, in_many_rows.filter(may_be_due_to_rows), role)
    {
        let later_rows = of_table.of(measure, cohort);
        let is_among_them =
            |rewrite: &Rewrite| rewrite.late.iter().zip(later_rows).any(|(&late, &rows)| late && rows > 0);
        late.is_due_to_rows = rewrites.iter().any(is_among_them)
            && rewrites.iter().all(|rewrite| rewrite.predicts(Some(later_rows), context) == Prediction::Nothing);
    }
    if let Some((late, view)) = late.as_mut().zip(views.first()) {
        late.on_site = on_site(&feature, &before, &view.0, cohort);
    }
    if let Some(measure) = in_many_rows.filter(|_| late.is_none() && rebuild.status.is_known_anywhere()) {
        let every_row = Feature::of(String::new(), Measure { aggregate: Aggregate::Count, ..measure.clone() });
        let Rebuild { status, past, .. } = Rebuild::new(&every_row, When::CUTOFF, cohort);
        (rebuild.status, rebuild.past.hidden, rebuild.past.rests_on) = (status, past.hidden, past.rests_on);
    }
    let accused = feature.rule.as_ref().is_some_and(|rule| rule.accuses() && !rule.built_in);
    if late.is_some() || (accused && rebuild.status.is_known_anywhere()) {
        rebuild.fall_to(late.map_or(Status::Unproved(Lack::Evidence), Status::Late), &feature, cohort, context);
    }
    let table = feature.recipe.measures()[0].table;

    let is_rows = is_field && feature.recipe.measures()[0].column.is_none();
    let purge =
        is_rows.then(|| find_purge(table, &read(Join::HONEST).cells, context.population, context.alpha)).flatten();
    let renewal_writes_predict = is_field && unruled_writes_predict(&feature, cohort, context);
    let kind = exported.kind.name();
    let flat = Subject::flat(
        &feature.name,
        &table.origin.name,
        &cohort.relative(exported, &feature.exports.zone),
        kind,
        context,
    );
    Subject {
        among: if is_field { Judged::Fields } else { Judged::Features },
        rule: feature.rule.clone(),
        is_supplied: false,
        standing: Standing { status: rebuild.status, method: Method::Timestamps },
        past: Past { renewal_writes_predict, purge, ..rebuild.past },
        source: Some(feature),
        ..flat
    }
}

/// Counts the late rows in which a plain date filter at the cutoff would still see the renewal.
fn on_site(feature: &Feature, honest: &Values, late: &[bool], cohort: &Cohort) -> usize {
    let is_on_site = |row: usize| {
        let case = &cohort.cases[row];
        feature.cell(case, When::CUTOFF, Join::DATED) != honest.cells[row]
            && feature.first_unseen_write(case).is_some_and(|write| write.at < case.cutoff)
    };
    (0..cohort.len()).filter(|&row| late[row] && feature.is_guarded() && is_on_site(row)).count()
}

/// For each row, whether any record that it had at the cutoff holds another value today.
fn any_row_rewritten(measure: &Measure, cohort: &Cohort) -> Vec<bool> {
    let (table, Some(field)) = (measure.table, measure.column) else { return Vec::new() };
    let rewritten = |case: &Case| {
        table.records_between(case.account, i64::MIN, case.cutoff).any(|record| {
            let existed = table.created(record) < case.cutoff || table.first_seen(record) < case.cutoff;
            existed
                && table.is_alive(record)
                && table.trusted_value(field, record, case.cutoff, Trust::Guessed).0 != field.today[record]
        })
    };
    cohort.cases.iter().map(rewritten).collect()
}
