//! `deciding-value`: an exact number decides the outcome, and the numbers around it do not.

use super::check::{Assessment, Check, Peers, PlacedFlags, Test};
use super::{deciding_group, near_perfect};
use crate::error::Result;
use crate::examine::{Context, Spike, Subject, Ties};
use crate::report::Verdict;
use crate::stats::tails::binomial_at_least;
use crate::stats::{mean, rate};
use crate::values::{Cell, Kind, map_all, text};

pub const CHECK: Check = Check { id: "deciding-value", test: Test::Together(check) };

/// A value has one outcome if it has at most this share of the exceptions that its neighbours would give it ...
const EXCEPTIONS: f64 = 0.1;
/// ... or this, where it must convince alone. A list price can make staying nearly sure, so that gets less room.
const EXCEPTIONS_ALONE_RARER: f64 = 0.05;
const EXCEPTIONS_ALONE_COMMONER: f64 = 0.01;
/// Values too small to convince alone are counted if each is this unlikely.
const UNLIKELY: f64 = 0.01;
/// The deciding values must hold this share of an outcome, or one large customer's sites could be all there is.
const LEAST_COVERAGE: f64 = 0.03;
/// A score built from a few answers has many common values, and some lean by nature. Filled values nearly all do.
const LEAST_SHARE_OF_SPIKES: f64 = 0.5;
/// The mean of an encoding is the base rate, to within this share of the rarer outcome's.
const MEAN_TOLERANCE: f64 = 0.1;
/// An encoding has a value for each outcome in each level, so the rarer one has about half of the values ...
const HALF_OF_VALUES: std::ops::RangeInclusive<f64> = 0.4..=0.6;
/// ... which tells it from a list of accounts only if its share of the rows is at most this much of that.
const ROWS_PER_VALUE: f64 = 0.7;
/// A column goes with another if it does so in this share of cases, which allows for values that meet by chance.
const NEARLY_ALWAYS: f64 = 0.8;

fn check(assessed: &[Assessment], peers: &Peers) -> Result<PlacedFlags> {
    let flag = |one: &Assessment| {
        let (subject, context) = (&one.subject, peers.context);
        let is_explained = subject.is_late() || one.has(&near_perfect::CHECK) || one.has(&deciding_group::CHECK);
        // Replay alters no label that had settled by the last cutoff, and an encoding may hold those too.
        let is_pooled = subject.replay().is_some_and(|replay| replay.is_pooled);
        let is_doubted = is_pooled || (subject.is_open_to_doubt() && !subject.status().is_vouched());
        if is_explained || !is_doubted || subject.given.kind.is_text() {
            return None;
        }
        let ties = Ties::new(&subject.given, context.study);
        let message = encoding(subject, &ties, assessed, context).or_else(|| fill(subject, &ties, context))?;
        Some(CHECK.flag(Verdict::Suspect, message))
    };
    Ok(map_all(assessed, flag)?.into_iter().enumerate().filter_map(|(place, flag)| Some((place, flag?))).collect())
}

/// Blanks filled by outcome, or by outcome and segment, leave a few common values with one outcome each.
fn fill(subject: &Subject, ties: &Ties, context: &Context) -> Option<String> {
    // Where ordinary values have one outcome each too, the common ones are merely the largest accounts.
    if ties.ordinary_values_agree(context.alpha) {
        return None;
    }
    let (spikes, rarer) = (ties.spikes(), context.base_rate() < 0.5);
    let tests = 2.0 * spikes.len() as f64;
    let deciding = |churned: bool| -> Vec<&Spike> {
        let is_deciding = |spike: &&Spike| spike.chance < UNLIKELY && spike.added_exceptions <= EXCEPTIONS;
        spikes.iter().filter(|spike| spike.churned == churned).filter(is_deciding).collect()
    };
    let is_beyond_chance = |found: &[&Spike]| {
        found.iter().any(|spike| spike.chance * tests < context.alpha)
            || binomial_at_least(found.len() as f64, spikes.len() as f64, UNLIKELY) * 2.0 < context.alpha
    };
    let convinces = |found: &[&Spike]| {
        found.iter().map(|spike| spike.coverage).sum::<f64>() >= LEAST_COVERAGE && is_beyond_chance(found)
    };
    let pure = |churned: bool, most: f64| -> Vec<&Spike> {
        deciding(churned).into_iter().filter(|spike| spike.exceptions <= most).collect()
    };
    // A median is diluted by the rows that really have it, so it counts only if each outcome has its own.
    let both = [deciding(rarer), deciding(!rarer)];
    let deciding_rows: f64 = both.iter().flatten().map(|spike| spike.rows).sum();
    let is_typical = deciding_rows >= LEAST_SHARE_OF_SPIKES * spikes.iter().map(|spike| spike.rows).sum::<f64>();
    let found = if is_typical && both.iter().all(|found| convinces(found)) {
        deciding(rarer)
    } else if is_typical && convinces(&both[1]) && ties.has_peak(rarer, context.alpha) {
        // Where an outcome is rare, its filled rows are too few to make their value stand out by size.
        deciding(!rarer)
    } else {
        [pure(rarer, EXCEPTIONS_ALONE_RARER), pure(!rarer, EXCEPTIONS_ALONE_COMMONER)]
            .into_iter()
            .find(|found| convinces(found))?
    };
    let spike = found.into_iter().min_by(|a, b| a.chance.total_cmp(&b.chance))?;
    let value = if context.hides(&subject.name) {
        "one value".into()
    } else {
        format!("exactly {}", subject.given.kind.describe(spike.value))
    };
    Some(format!(
        "Where it is {value}, {} {}, against {} at the values around it: blanks may have been filled by outcome.",
        text::percent(spike.churn_rate),
        context.outcome_verb,
        text::percent(spike.churn_rate_nearby),
    ))
}

/// A leave-one-out encoding gives each level one value for its churners and another for the rest.
///
/// A number that never changes within an account looks the same where accounts are not named, so more is needed.
fn encoding(subject: &Subject, ties: &Ties, assessed: &[Assessment], context: &Context) -> Option<String> {
    if !matches!(subject.given.kind, Kind::Number) || !ties.values_agree(context.alpha) {
        return None;
    }
    let others = || assessed.iter().map(|other| &other.subject).filter(|other| !std::ptr::eq(*other, subject));
    let study = context.study;
    let is_encoding = context.has_exports
        || averages_to_base_rate(&subject.given.cells, rate(study.churned.iter().copied()))
        || others().any(|other| is_encoding_of(&subject.given.cells, &other.given.cells, &study.churned))
        || (has_value_for_each_outcome(ties, context)
            && !goes_with_a_measurement(&ties.shared(&subject.given), others()));
    is_encoding.then(|| {
        format!(
            "Rows with equal values agree on whether they {} far more than rows with neighbouring values do, \
             as in a leave-one-out encoding.",
            context.outcome_verb
        )
    })
}

/// Whether one of `others` is a measurement that nearly never varies within the `sets` of rows.
fn goes_with_a_measurement<'a>(sets: &[Vec<u32>], others: impl Iterator<Item = &'a Subject<'a>>) -> bool {
    others.filter(|other| other.profile.is_graded()).any(|other| {
        let cell = |row: &u32| other.given.cells[*row as usize];
        rate(sets.iter().map(|rows| rows.iter().all(|row| cell(row) == cell(&rows[0])))) >= NEARLY_ALWAYS
    })
}

fn averages_to_base_rate(cells: &[Cell], base: f64) -> bool {
    let values: Vec<f64> = cells.iter().filter_map(|cell| cell.value()).collect();
    let is_near = |rate: f64| (mean(&values) - rate).abs() <= MEAN_TOLERANCE * base.min(1.0 - base);
    values.iter().all(|value| (0.0..=1.0).contains(value)) && (is_near(base) || is_near(1.0 - base))
}

/// Whether, within levels that have both outcomes, there is one value for each and always the same way round.
fn is_encoding_of(cells: &[Cell], levels: &[Cell], churned: &[bool]) -> bool {
    /// Fewer levels could all lie one way round by chance.
    const LEAST_LEVELS: usize = 12;
    let mut rows: Vec<_> = (0..cells.len()).map(|row| (levels[row], churned[row], cells[row])).collect();
    rows.sort_unstable();
    rows.dedup();
    let mixed: Vec<_> =
        rows.chunk_by(|a, b| a.0 == b.0).filter(|level| level[0].1 != level[level.len() - 1].1).collect();
    let share = |way| rate(mixed.iter().map(|level| level.len() == 2 && level[0].2.cmp(&level[1].2) == way));
    mixed.len() >= LEAST_LEVELS
        && share(std::cmp::Ordering::Less).max(share(std::cmp::Ordering::Greater)) >= NEARLY_ALWAYS
}

fn has_value_for_each_outcome(ties: &Ties, context: &Context) -> bool {
    let base = context.base_rate();
    let share = ties.share_of_values(base < 0.5);
    HALF_OF_VALUES.contains(&share) && base.min(1.0 - base) <= ROWS_PER_VALUE * share
}
