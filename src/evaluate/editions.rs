//! Which editions are held out, and how each went.

use crate::checks::Assessment;
use crate::cohort::{Dataset, Period};
use crate::examine::Subject;
use crate::model::Study;
use crate::report::Edition;
use crate::source::{Ledger, NoteKind};
use crate::values::text;

/// The first period to hold out. Folds are used instead where history begins so late that a
/// feature could be tested and never trained.
pub fn first_held_out(study: &Study, dataset: &Dataset, features: &[Assessment], ledger: &mut Ledger) -> Option<usize> {
    let cutoffs: Vec<i64> = dataset.cohort.periods.iter().map(|period| period.cutoff).collect();
    let first = study.first_held_out(&cutoffs)?;
    let begins_late = |feature: &&Subject| {
        feature.has_history()
            && feature.past.hidden.iter().position(|hidden| !hidden).is_some_and(|known| known >= first)
    };
    let Some(feature) = features.iter().map(|feature| &feature.subject).find(begins_late) else { return Some(first) };
    ledger.note(
        NoteKind::Assumed,
        format!(
            "The history of {} covers only the latest cutoffs, so models use folds rather than holding those out.",
            feature.name
        ),
    );
    None
}

pub fn editions(dataset: &Dataset, counts: &[[u32; 2]], first_held_out: Option<usize>) -> Vec<Edition> {
    let (cohort, zone) = (&dataset.cohort, &dataset.exports.zone);
    let mut starts = vec![0; cohort.periods.len()];
    for (case, &period) in
        cohort.cases.iter().zip(&cohort.period_of).filter(|(case, _)| case.renewal_start != case.cutoff)
    {
        starts[period as usize] = zone.day(case.renewal_start) - zone.day(case.cutoff);
    }
    let edition = |(index, period): (usize, &Period)| Edition {
        name: period.name.clone(),
        cutoff: zone.show_cutoff(period.cutoff),
        renewal_start: starts[index],
        rows: period.rows,
        churn_rate: text::share(counts[index][1] as usize, period.rows),
        held_out: first_held_out.is_some_and(|first| index >= first),
    };
    cohort.periods.iter().enumerate().map(edition).collect()
}
