//! Turns a subject's flags into one verdict, one remedy, and whether it survives.

use super::catalogue::explanation;
use super::check::{Assessment, Flag};
use super::replay_doubt::describe_doubt;
use super::{far_ahead, near_perfect, separation};
use crate::examine::{ByReplay, Context, Lack, NEAR_PERFECT, Status, Subject};
use crate::replay::Doubt;
use crate::report::{Basis, Remedy, Verdict};
use crate::values::text;

/// A feature that loses this much AUC at the cutoff, and keeps no signal there, was nothing but its leak.
const ALL_LEAK: f64 = 0.15;

pub struct Ruling {
    pub verdict: Verdict,
    pub remedy: Remedy,
    pub basis: Basis,
    pub reason: String,
}

/// What an honest model, or an honest table, gets of a subject.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Survival {
    AsGiven,
    /// Its source, at the cutoff, wherever that is known.
    Rebuilt,
    LeftOut,
}

impl Assessment<'_> {
    /// The flag that decides: the worst, and of those the first with the strongest kind of evidence.
    pub fn decisive(&self) -> Option<&Flag> {
        self.flags
            .iter()
            .filter(|flag| flag.verdict.is_some())
            .min_by_key(|flag| (flag.verdict, explanation(flag.rule).basis))
    }

    /// Withdraws the suspicions that rest on strength alone, which is no sign of being written after a treatment.
    pub fn forgive_strength(&mut self) {
        let of_strength = [separation::CHECK.id, far_ahead::CHECK.id];
        self.flags.retain(|flag| flag.verdict == Some(Verdict::Leak) || !of_strength.contains(&flag.rule));
    }

    pub fn survival(&self, context: &Context) -> Survival {
        let subject = &self.subject;
        let is_outcome_at_cutoff = match subject.past.at_cutoff {
            Some(auc) => auc.low > NEAR_PERFECT,
            None => self.has(&near_perfect::CHECK),
        };
        if subject.is_supplied && !self.is_flagged() {
            Survival::AsGiven
        } else if (subject.source.is_none() && subject.replay().is_none_or(|replay| replay.honest.is_none()))
            || subject.past.purge.is_some()
            || is_outcome_at_cutoff
            || rule_on(self, context).remedy == Remedy::Drop
        {
            Survival::LeftOut
        } else {
            Survival::Rebuilt
        }
    }
}

pub fn rule_on(assessed: &Assessment, context: &Context) -> Ruling {
    let (subject, has_exports) = (&assessed.subject, context.has_exports);
    let (verdict, basis, reason) = match (assessed.decisive(), subject.status()) {
        (Some(flag), _) => {
            (flag.verdict.unwrap_or(Verdict::Unverifiable), explanation(flag.rule).basis, flag.message.clone())
        }
        (None, Status::Proved) => (Verdict::Clean, Basis::Timestamps, known_at_cutoff(subject)),
        (None, Status::Vouched) => {
            (Verdict::Clean, Basis::Rule, "A rule vouches for it, and the data does not contradict the rule.".into())
        }
        (None, Status::Unproved(Lack::SomeCutoffs)) => {
            (Verdict::Unverifiable, Basis::None, "Known at some cutoffs; the others cannot be checked.".into())
        }
        (None, _) => {
            let lack = match (&subject.source, has_exports) {
                (Some(_), _) => "No history shows what it held at the cutoff",
                (None, true) => "It could not be traced to the exports",
                (None, false) => "A flat table cannot show when it was written",
            };
            (Verdict::Unverifiable, Basis::None, format!("{lack}; nothing about it looks suspicious."))
        }
    };
    let (basis, reason) = match subject.replay() {
        Some(replay) if assessed.decisive().is_none() && basis != Basis::Rule => (
            if verdict == Verdict::Clean { Basis::Replay } else { basis },
            replay_says(replay, subject.status().lack()),
        ),
        Some(_) if basis == Basis::Timestamps => (Basis::Replay, reason),
        _ => (basis, reason),
    };
    Ruling { remedy: remedy(assessed, verdict, has_exports), verdict, basis, reason }
}

fn replay_says(replay: &ByReplay, lack: Option<Lack>) -> String {
    match lack {
        Some(Lack::Replay(doubt)) => describe_doubt(doubt, replay),
        _ if replay.is_pooled => {
            "It pools many accounts, and is the same when its own or others are rewound to the cutoff.".into()
        }
        _ => "It is the same when its account is rewound to the cutoff.".into(),
    }
}

fn known_at_cutoff(subject: &Subject) -> String {
    match subject.matching() {
        Some(matching) => {
            format!("Matches the exports {} on {} of rows.", matching.best, text::percent(matching.share_at_best))
        }
        None => "Timestamps show that its exported value was already there at the cutoff.".into(),
    }
}

fn remedy(Assessment { subject, flags }: &Assessment, verdict: Verdict, has_exports: bool) -> Remedy {
    let past = &subject.past;
    let recoverable = past.hidden.contains(&false);
    let recover = if recoverable { Remedy::Rebuild } else { Remedy::Snapshot };
    // Where its past is only presumed, statistics that still find a leak are speaking of that past.
    let leaks_anyway = !recoverable
        && flags
            .iter()
            .any(|flag| flag.verdict == Some(Verdict::Leak) && explanation(flag.rule).basis > Basis::Timestamps);
    // A table's rows are worth having whenever some are there at the cutoff: other features are made of them.
    let is_rows = subject.is_rows();
    let is_worth_having = past.at_cutoff.is_some_and(|auc| {
        is_rows || past.has_signal_at_cutoff || auc.low > 0.5 || subject.profile.auc - auc.value < ALL_LEAK
    }) || past.has_signal_at_cutoff && subject.replay().is_some();
    // A snapshot helps only a column that is known to come from the exports.
    let has_known_source =
        subject.source.is_some() || subject.status().lack() == Some(Lack::Replay(Doubt::RestsOnUnknown));
    match verdict {
        Verdict::Clean => Remedy::Keep,
        Verdict::Leak if is_worth_having && !leaks_anyway => recover,
        Verdict::Leak => Remedy::Drop,
        Verdict::Late if subject.replay().is_some_and(|replay| replay.reads_outcomes() || !replay.is_by_row) => {
            Remedy::Drop
        }
        Verdict::Late => recover,
        Verdict::Unverifiable if !has_exports => Remedy::Investigate,
        Verdict::Unverifiable if recoverable && flags.iter().any(|flag| flag.verdict.is_some()) => Remedy::Rebuild,
        Verdict::Suspect if matches!(subject.status().lack(), Some(Lack::Outscores { .. })) => Remedy::Rebuild,
        Verdict::Unverifiable if has_known_source => Remedy::Snapshot,
        Verdict::Suspect | Verdict::Unverifiable => Remedy::Investigate,
    }
}
