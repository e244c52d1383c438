//! `far-ahead`: with flagged features removed, one feature still dwarfs the rest.
//! The check then removes that one and looks again, so that a large leak cannot mask a smaller one.

use super::separation::COPY_CORRELATION;
use super::{Check, Context, Flag, Standing, Subject};
use crate::report::Verdict;

/// A leader below this is only the best of a weak field.
const LEAST_AUC: f64 = 0.78;
/// Its AUC above 0.5 is this many times the next feature's.
const LEAD: f64 = 1.4;
/// Being ahead means little in a field smaller than this.
const LEAST_RIVALS: usize = 4;
/// A feature this strong, which both separates and stands alone, leaves no reasonable doubt.
const BEYOND_DOUBT: f64 = 0.92;

pub fn check(subjects: &mut [Subject], context: &Context) {
    let mut ranked: Vec<usize> = (0..subjects.len()).collect();
    ranked.sort_by(|&a, &b| subjects[b].profile.auc.total_cmp(&subjects[a].profile.auc));
    ranked.retain(|&index| !subjects[index].is_late());
    // A first pass finds leaders; the second sees which suspects they had been crowding.
    for _ in 0..2 {
        for &index in &ranked {
            let subject = &subjects[index];
            if subject.profile.auc < LEAST_AUC {
                break;
            }
            let is_done = subject.flags.iter().any(|flag| flag.check == Check::FarAhead);
            if subject.is_open_to_doubt() && subject.proof.standing != Standing::Vouched && !is_done {
                let flag = lead(subject, ranked.iter().map(|&other| &subjects[other]), context);
                subjects[index].flags.extend(flag);
            }
        }
    }
}

/// `ranked` is every subject, strongest first.
fn lead<'a>(subject: &Subject, ranked: impl Iterator<Item = &'a Subject<'a>>, context: &Context) -> Option<Flag> {
    let profile = &subject.profile;
    let is_rival = |other: &&Subject| {
        other.name != subject.name
            && !other.is_flagged()
            && other.profile.scores.correlation(&profile.scores).abs() < COPY_CORRELATION
    };
    let rivals: Vec<&Subject> = ranked.filter(is_rival).take(LEAST_RIVALS).collect();
    let next = rivals.first().filter(|_| rivals.len() == LEAST_RIVALS)?;
    let is_ahead = profile.auc - 0.5 >= LEAD * (next.profile.auc - 0.5)
        && profile.auc_exceeds(next.profile.auc.max(0.5), 0.01)
        && profile.auc_exceeds(0.5, context.alpha)
        && profile.is_related(context.alpha);
    let separates = subject.flags.iter().any(|flag| flag.check == Check::Separation);
    let verdict = if separates && profile.auc_exceeds(BEYOND_DOUBT, 0.025) { Verdict::Leak } else { Verdict::Suspect };
    let message = format!(
        "Alone, it has an AUC of {:.2}; the best that is not flagged, {}, has {:.2}.",
        profile.auc, next.name, next.profile.auc
    );
    is_ahead.then(|| Flag::new(Check::FarAhead, verdict, message))
}
