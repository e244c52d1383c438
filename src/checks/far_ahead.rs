//! `far-ahead`: with flagged features removed, one feature still dwarfs the rest.
//! The check then removes that one and looks again, so that a large leak cannot mask a smaller one.

use super::check::{Assessment, Check, Flag, Peers, PlacedFlags, Test};
use super::separation::{self, COPY_CORRELATION, LEAD};
use crate::error::Result;
use crate::examine::{Context, Subject};
use crate::report::Verdict;

pub const CHECK: Check = Check { id: "far-ahead", test: Test::Together(check) };

/// A leader below this is only the best of a weak field.
const LEAST_AUC: f64 = 0.8;
/// Being ahead means little in a field smaller than this.
const LEAST_RIVALS: usize = 4;
/// A feature this strong, which both separates and stands alone, leaves no reasonable doubt.
const BEYOND_DOUBT: f64 = 0.92;

fn check(assessed: &[Assessment], peers: &Peers) -> Result<PlacedFlags> {
    let auc = |index: usize| assessed[index].subject.profile.auc;
    let mut ranked: Vec<usize> =
        (0..assessed.len()).filter(|&index| !peers.easy && !assessed[index].subject.is_late()).collect();
    ranked.sort_by(|&a, &b| auc(b).total_cmp(&auc(a)));
    let mut flags: Vec<(usize, Flag)> = Vec::new();
    // A first pass finds leaders; the second sees which suspects they had been crowding.
    for &index in
        [&ranked, &ranked].into_iter().flat_map(|pass| pass.iter().take_while(|&&index| auc(index) >= LEAST_AUC))
    {
        let is_ahead = |index: usize| flags.iter().any(|flag| flag.0 == index);
        let subject = &assessed[index].subject;
        if subject.is_open_to_doubt() && !subject.status().is_vouched() && !is_ahead(index) {
            let others =
                ranked.iter().filter(|&&other| other != index && !assessed[other].is_flagged() && !is_ahead(other));
            let flag = lead(&assessed[index], others.map(|&other| &assessed[other].subject), peers.context);
            flags.extend(flag.map(|flag| (index, flag)));
        }
    }
    Ok(flags)
}

/// `ranked` is every other subject that is not flagged, strongest first.
fn lead<'a>(leader: &Assessment, ranked: impl Iterator<Item = &'a Subject<'a>>, context: &Context) -> Option<Flag> {
    let profile = &leader.subject.profile;
    let is_rival = |other: &&Subject| other.profile.scores.correlation(&profile.scores).abs() < COPY_CORRELATION;
    let rivals: Vec<&Subject> = ranked.filter(is_rival).take(LEAST_RIVALS).collect();
    let next = rivals.first().filter(|_| rivals.len() == LEAST_RIVALS)?;
    let is_ahead = profile.auc - 0.5 >= LEAD * (next.profile.auc - 0.5)
        && profile.auc_exceeds(next.profile.auc.max(0.5), 0.01)
        && profile.auc_exceeds(0.5, context.alpha)
        && profile.is_related(context.alpha);
    let separates = leader.has(&separation::CHECK);
    let verdict = if separates && profile.auc_exceeds(BEYOND_DOUBT, 0.025) { Verdict::Leak } else { Verdict::Suspect };
    let message = format!(
        "Alone, it has an AUC of {:.2}; the best that is not flagged, {}, has {:.2}.",
        profile.auc, next.name, next.profile.auc
    );
    is_ahead.then(|| CHECK.flag(verdict, message))
}
