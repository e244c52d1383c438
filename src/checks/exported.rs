//! Examines a field or feature as exported, against its value at the cutoff.

use super::late_write::{self, Rewrite};
use super::{Context, Flag, Proof, Standing, Subject, purged};
use crate::config::Aggregate;
use crate::features::{Cohort, Feature, Lens, Measure, Recipe, When};
use crate::model::Encoded;
use crate::report::Judged;
use crate::table::Values;
use crate::text;
use crate::time::NEVER;
use crate::timeline::Sight;

/// A feature at its honest instant, and what that proves if the given values are the same.
pub struct Rebuild {
    /// With gaps in history filled by assuming that nothing was written.
    pub presumed: Values,
    pub proof: Proof,
}

impl Rebuild {
    pub fn new(feature: &Feature, when: When, cohort: &Cohort) -> Self {
        let read = |lens| feature.values(&cohort.cases, when, lens);
        let proved = read(Lens::PROVED);
        let is_complete = !proved.cells.iter().any(|cell| cell.is_unknown());
        let unproved = cohort.unknown_periods(&proved);
        let hidden =
            if unproved.contains(&true) { cohort.unknown_periods(&read(Lens::HONEST)) } else { unproved.clone() };
        let standing = match () {
            () if !unproved.contains(&true) => Standing::Proved,
            () if !hidden.contains(&true) => Standing::Vouched,
            () if hidden.contains(&false) => Standing::Partial,
            () => Standing::Unproved,
        };
        let presumed = if is_complete { proved } else { read(Lens::PRESUMED) };
        let timing = late_write::timing(feature, cohort);
        Self { presumed, proof: Proof { standing, hidden, timing, ..Proof::default() } }
    }

    /// Records that the given values are later ones, and whether the earlier ones are worth having.
    pub fn mark_late(&mut self, feature: &Feature, cohort: &Cohort, context: &Context) {
        let rows = &context.study.rows;
        let studied = cohort.pick(rows).relative(self.presumed.pick(rows), &feature.exports.zone);
        let auc = || Encoded::new(&studied, context.study, context.folds).auc(context.folds).estimate();
        self.proof.at_cutoff = self.presumed.varies().then(auc);
        self.proof.standing = Standing::Unproved;
    }
}

fn differing(a: &Values, b: &Values) -> Vec<bool> {
    a.cells.iter().zip(&b.cells).map(|(a, b)| a != b).collect()
}

pub fn examine<'a>(feature: &Feature<'a>, among: Judged, cohort: &Cohort, context: &Context) -> Subject<'a> {
    let feature = late_write::settle_built_in_rules(feature, cohort, context);
    let read = |lens| feature.values(&cohort.cases, When::CUTOFF, lens);
    let mut rebuild = Rebuild::new(&feature, When::CUTOFF, cohort);
    let exported = read(Lens::EXPORTED);
    let mut flags = Vec::new();

    // A model may read a field from the latest row, from the row of the edition, or from all of them.
    let in_many_rows = match &feature.recipe {
        Recipe::Measure(measure) if among == Judged::Fields && measure.column.is_some() && !measure.table.own_rows => {
            Some(measure)
        }
        _ => None,
    };
    let mut views = vec![(differing(&rebuild.presumed, &exported), exported.clone())];
    if let Some(measure) = in_many_rows.filter(|measure| measure.column.is_some_and(|field| field.history.exists())) {
        let rewritten = read(Lens::REWRITTEN);
        views.push((differing(&rebuild.presumed, &rewritten), rewritten));
        views.push((any_row_rewritten(measure, cohort), exported.clone()));
    }
    views.retain(|(late, _)| late.contains(&true));
    let before = rebuild.presumed.clone();
    let rewrites: Vec<Rewrite> = views.iter().map(|(late, after)| Rewrite { before: &before, after, late }).collect();
    let telling = rewrites.iter().find_map(|rewrite| Some((rewrite, Some(rewrite.predicts(context)?))));
    if let Some((rewrite, predicts)) = telling.or(rewrites.first().map(|rewrite| (rewrite, None)))
        && let Some(evidence) = rewrite.evidence(&feature, cohort)
    {
        let when = evidence.days_late.map_or(String::new(), |[days, _]| match days {
            ..=0 => ", most of them during the show".into(),
            _ => format!(", typically {} late", text::counted(days as usize, "day")),
        });
        let unsure = late_write::between_snapshots(&feature, cohort, rewrite.late).unwrap_or_default();
        let lead = format!(
            "{} of rows hold a value that was not there at the cutoff{when}.{unsure}",
            text::percent(evidence.share_after_cutoff)
        );
        flags.push(Rewrite::flag(lead, &evidence, predicts, context));
        flags.extend(on_site(&feature, &before, &views[0].0, cohort));
        rebuild.proof.evidence = Some(evidence);
    }
    if let Some(measure) = in_many_rows.filter(|_| flags.is_empty() && rebuild.proof.standing > Standing::Unproved) {
        let every_row = Feature::of(String::new(), Measure { aggregate: Aggregate::Count, ..measure.clone() });
        let Proof { standing, hidden, .. } = Rebuild::new(&every_row, When::CUTOFF, cohort).proof;
        rebuild.proof = Proof { standing, hidden, ..rebuild.proof };
    }
    let accused = feature.rule.as_ref().is_some_and(|rule| rule.accuses() && !rule.built_in);
    if !flags.is_empty() || (accused && rebuild.proof.standing > Standing::Unproved) {
        rebuild.mark_late(&feature, cohort, context);
    }
    let table = feature.recipe.measures()[0].table;
    if among == Judged::Fields && feature.recipe.measures()[0].column.is_none() {
        flags.extend(purged::check(table, &read(Lens::HONEST).cells, context));
    }
    flags.extend(
        (among == Judged::Fields).then(|| late_write::unruled_renewal_writes(&feature, cohort, context)).flatten(),
    );
    let kind = exported.kind.name();
    let flat = Subject::flat(
        &feature.name,
        &table.origin.name,
        &cohort.relative(exported, &feature.exports.zone),
        kind,
        context,
    );
    Subject { among, rule: feature.rule.clone(), proof: rebuild.proof, flags, source: Some(feature), ..flat }
}

/// The flag for late rows in which a plain date filter at the cutoff would still see the renewal.
fn on_site(feature: &Feature, honest: &Values, late: &[bool], cohort: &Cohort) -> Option<Flag> {
    let is_on_site = |row: usize| {
        let case = &cohort.cases[row];
        feature.cell(case, When::CUTOFF, Lens::DATED) != honest.cells[row]
            && feature.first_unseen_write(case).is_some_and(|write| write.at < case.cutoff)
    };
    let rows = (0..cohort.len()).filter(|&row| late[row] && feature.is_guarded() && is_on_site(row)).count();
    (rows > 0).then(|| late_write::on_site_flag(rows))
}

/// For each row, whether any record that it had at the cutoff holds another value today.
fn any_row_rewritten(measure: &Measure, cohort: &Cohort) -> Vec<bool> {
    let (table, Some(field)) = (measure.table, measure.column) else { return Vec::new() };
    let rewritten = |case: &crate::features::Case| {
        table.records_between(case.account, i64::MIN, case.cutoff).any(|record| {
            let existed = table.created(record) < case.cutoff || table.first_seen(record) < case.cutoff;
            existed
                && table.deleted(record) == NEVER
                && field.value(table, record, case.cutoff, Sight::Guessed) != field.today[record]
        })
    };
    cohort.cases.iter().map(rewritten).collect()
}
