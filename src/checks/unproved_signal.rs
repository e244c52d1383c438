//! `unproved-signal`: columns that nothing has dated add to all that the exports support at the cutoff.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::check::{Assessment, Check, Peers, PlacedFlags, Test};
use super::replay_doubt::{describe_doubt, describe_lookup};
use crate::error::Result;
use crate::examine::{Context, Lack, Subject, strongest_distinct, telling_pairs};
use crate::model::{Encoded, Model};
use crate::replay::Doubt;
use crate::report::Verdict;
use crate::stats::auc::{Auc, CLEAR_GAIN};
use crate::stats::tails::normal_above;
use crate::stats::{mean, rate, sigmoid, variance};
use crate::values::{Values, text};

pub const CHECK: Check = Check { id: "unproved-signal", test: Test::Together(check) };

/// A column is tried in the model if chance would relate so many to what the model misses less often than this.
const WORTH_TRYING: f64 = 0.05;
/// This many are tried at a time.
const MOST_TRIED: usize = 20;
/// Of those tried, the ones with this share of the leader's evidence are held responsible. The rest are tried again.
const RESPONSIBLE: f64 = 0.5;

/// Something that a model could learn from the unproved columns at some positions.
struct Candidate<'a> {
    positions: Vec<usize>,
    encoded: Encoded<'a>,
    /// Replay showed that it does not follow the exports, so a gain counts even where churners are too few to be sure.
    is_from_outside: bool,
}

/// The stand-in on known features alone.
struct Base<'a> {
    context: &'a Context<'a>,
    features: Vec<Encoded<'a>>,
    scores: Vec<f64>,
    auc: Auc,
}

fn check(assessed: &[Assessment], peers: &Peers) -> Result<PlacedFlags> {
    let context = peers.context;
    let Some(supported) =
        context.supported.filter(|_| assessed.iter().all(|each| each.subject.among == context.judged))
    else {
        return Ok(Vec::new());
    };
    let unflagged = || {
        assessed
            .iter()
            .enumerate()
            .filter(|(_, each)| !each.is_flagged())
            .map(|(position, each)| (position, &each.subject))
    };
    let (proved, unproved): (Vec<_>, Vec<_>) = unflagged().partition(|(_, subject)| subject.may_carry_the_model());
    let encode = |values| Encoded::new(values, context.study, context.folds);
    let (positions, subjects): (Vec<usize>, Vec<&Subject>) = unflagged().unzip();
    let pairs = if unproved.is_empty() { Vec::new() } else { telling_pairs(&subjects, context)? };
    let mut candidates: Vec<Candidate> = unproved
        .par_iter()
        .map(|&(position, subject)| Candidate {
            positions: vec![position],
            encoded: encode(&subject.given),
            is_from_outside: matches!(
                subject.status().lack(),
                Some(Lack::Replay(Doubt::Outside | Doubt::Varies | Doubt::ShiftsWithOthers))
            ),
        })
        .collect();
    candidates.extend(pairs.iter().map(|pair| {
        let is_unproved = |column: &&usize| !subjects[**column].may_carry_the_model();
        Candidate {
            positions: pair.columns.iter().filter(is_unproved).map(|&column| positions[column]).collect(),
            encoded: encode(&pair.values),
            is_from_outside: false,
        }
    }));
    candidates.retain(|candidate| !candidate.positions.is_empty());
    let mut open: Vec<&Candidate> = candidates.iter().collect();
    let mut known: Vec<&Values> = proved.iter().map(|(_, subject)| &subject.given).collect();
    // Rebuilding every ordinary feature takes time, and is needless unless the proved columns fall short.
    if open.is_empty() || Base::new(&known, context)?.responsible(&open)?.is_none() {
        return Ok(Vec::new());
    }
    known.extend(supported.values(context.study, context.folds));
    let (base, mut flags) = (Base::new(&known, context)?, Vec::new());
    while let Some((positions, gain)) = base.responsible(&open)? {
        let who = if positions.len() == 1 {
            "it adds".into()
        } else {
            format!("with {} it adds", text::counted(positions.len() - 1, "other"))
        };
        let replay =
            if assessed[positions[0]].subject.replay().is_some() { "Export" } else { "Replay the pipeline, export" };
        let message = format!(
            "Nothing shows when it was written, and {who} {gain:.2} to the AUC of {:.2} that the exports support at the cutoff. {replay} its history, vouch for it with a rule, or waive it.",
            base.auc.value
        );
        let lead =
            |position: usize| doubt_of_replay(&assessed[position].subject).map_or(String::new(), |doubt| doubt + " ");
        flags.extend(
            positions
                .iter()
                .map(|&position| (position, CHECK.flag(Verdict::Suspect, format!("{}{message}", lead(position))))),
        );
        open.retain(|candidate| !candidate.positions.iter().any(|position| positions.contains(position)));
    }
    Ok(flags)
}

/// Why replay left a column in doubt.
fn doubt_of_replay(subject: &Subject) -> Option<String> {
    let replay = subject.replay()?;
    match subject.status().lack() {
        Some(Lack::Replay(doubt)) => Some(describe_doubt(doubt, replay)),
        _ => replay.lookup.as_ref().map(describe_lookup),
    }
}

/// Whether the exports support any feature that tells churners from renewers.
pub fn exports_support_a_model(context: &Context) -> Result<bool> {
    let Some(supported) = context.supported else { return Ok(false) };
    let known: Vec<&Values> = supported.values(context.study, context.folds).iter().collect();
    Ok(Base::new(&known, context)?.auc.estimate().low > 0.5)
}

/// The held-out chance of churn that the exports support for each of the study's rows, with no rule's help.
pub fn known_risk(context: &Context) -> Result<Option<Vec<f64>>> {
    let Some(supported) = context.supported else { return Ok(None) };
    let known = supported.unvouched(context.study, context.folds);
    let mut risk = vec![context.base_rate(); context.study.len()];
    for (&row, &score) in
        context.folds.tested.iter().zip(&Base::new(&known, context)?.scores).filter(|row| *row.1 != 0.0)
    {
        risk[row as usize] = sigmoid(score);
    }
    Ok(Some(risk))
}

impl<'a> Base<'a> {
    fn new(known: &[&'a Values], context: &'a Context<'a>) -> Result<Self> {
        let (study, folds) = (context.study, context.folds);
        let features: Vec<Encoded> = strongest_distinct(known, study, folds)
            .into_par_iter()
            .map(|index| Encoded::new(known[index], study, folds))
            .collect();
        let inputs: Vec<&Encoded> = features.iter().collect();
        let model = Model::fit(context.learner, study, folds, &inputs)?;
        let (auc, scores) = (model.auc(), model.scores);
        Ok(Self { context, features, scores, auc })
    }

    /// The score test of a candidate's own held-out log-odds, less the part of them that this model already has.
    fn evidence(&self, candidate: &Encoded) -> f64 {
        let (folds, own) = (self.context.folds, candidate.held_out(self.context.folds));
        let (own_mean, base_mean) = (mean(&own), mean(&self.scores));
        let shared: f64 = own.iter().zip(&self.scores).map(|(own, base)| (own - own_mean) * (base - base_mean)).sum();
        let slope = shared / (variance(&self.scores) * own.len() as f64).max(f64::EPSILON);
        let base_rate = rate(folds.churned.iter().copied());
        let (mut score, mut information) = (0.0, f64::EPSILON);
        for ((own, &base), &churned) in own.iter().zip(&self.scores).zip(&folds.churned) {
            let (new, chance) =
                (own - own_mean - slope * (base - base_mean), if base == 0.0 { base_rate } else { sigmoid(base) });
            (score, information) =
                (score + new * (f64::from(churned) - chance), information + new * new * chance * (1.0 - chance));
        }
        score / information.sqrt()
    }

    /// The positions of the columns that carry most of a clear gain, and that gain.
    fn responsible(&self, open: &[&Candidate]) -> Result<Option<(Vec<usize>, f64)>> {
        let mut tried: Vec<(f64, &Candidate)> =
            open.par_iter().map(|&candidate| (self.evidence(&candidate.encoded), candidate)).collect();
        tried.retain(|(evidence, _)| normal_above(*evidence) * (open.len() as f64) < WORTH_TRYING);
        tried.sort_by(|a, b| b.0.total_cmp(&a.0));
        tried.truncate(MOST_TRIED);
        let Some(&(leader, first)) = tried.first() else { return Ok(None) };
        let inputs: Vec<&Encoded> =
            self.features.iter().chain(tried.iter().map(|(_, candidate)| &candidate.encoded)).collect();
        let with_them = Model::fit(self.context.learner, self.context.study, self.context.folds, &inputs)?.auc();
        let leading = tried.iter().filter(|(evidence, _)| *evidence >= RESPONSIBLE * leader);
        let positions: BTreeSet<usize> =
            leading.flat_map(|(_, candidate)| candidate.positions.iter().copied()).collect();
        let unsure = Some(with_them.value - self.auc.value).filter(|&gain| first.is_from_outside && gain >= CLEAR_GAIN);
        Ok(with_them.clear_gain_over(&self.auc).or(unsure).map(|gain| (positions.into_iter().collect(), gain)))
    }
}
