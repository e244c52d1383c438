//! `leaking-pair`: two columns give the outcome only together.

use super::check::{Assessment, Check, Peers, PlacedFlags, Test};
use super::explained::{is_explained, may_be_explained};
use super::near_perfect::{NEAR_PERFECT_WHEN_EASY, STRONG};
use super::purity::Purity;
use super::unproved_signal::known_risk;
use crate::error::Result;
use crate::examine::{Combination, Context, Cut, NEAR_PERFECT, Pair, Subject, telling_pairs};
use crate::report::Verdict;
use crate::stats::bins::UNKNOWN;
use crate::stats::groups::{Population, compare};
use crate::values::{Cell, names, text};

pub const CHECK: Check = Check { id: "leaking-pair", test: Test::Together(check) };

/// Two independent honest columns have 1.4 times the signal of one, so a pair needs well over that.
const LEAD: f64 = 2.0;
/// A pair that decides some rows must decide this share of the rarer outcome, as it is one of very many pairs.
const LEAST_COVERAGE: f64 = 0.2;
/// Words for what was fixed beforehand, against which the other column is the result.
const BEFOREHAND: [&str; 12] = [
    "sched",
    "scheduled",
    "planned",
    "due",
    "budget",
    "quoted",
    "initial",
    "original",
    "baseline",
    "previous",
    "prev",
    "prior",
];

fn check(assessed: &[Assessment], peers: &Peers) -> Result<PlacedFlags> {
    // A column that is flagged already would drag its partners down with it.
    let places: Vec<usize> = (0..assessed.len()).filter(|&place| !assessed[place].is_flagged()).collect();
    let subjects: Vec<&Subject> = places.iter().map(|&place| &assessed[place].subject).collect();
    let best_alone = subjects.iter().map(|subject| subject.profile.auc).fold(0.5, f64::max);
    let mut is_blamed = vec![false; subjects.len()];
    let (mut flags, mut risk) = (Vec::new(), peers.known_risk.map(<[f64]>::to_vec));
    for pair in telling_pairs(&subjects, peers.context)? {
        // Without a column that a stronger pair has cost, this one is broken already.
        if pair.columns.iter().any(|&column| is_blamed[column]) {
            continue;
        }
        let unproved = Vec::from_iter(
            pair.columns.map(|column| subjects[column]).into_iter().filter(|subject| is_unproved(subject)),
        );
        let is_explicable = !unproved.is_empty() && unproved.into_iter().all(may_be_explained);
        let mut found = evidence(&pair, best_alone, None, peers);
        if found.is_some() && is_explicable {
            if risk.is_none() {
                risk = known_risk(peers.context)?;
            }
            found = evidence(&pair, best_alone, risk.as_deref(), peers);
        }
        let Some(found) = found else { continue };
        for [own, other] in [pair.columns, [pair.columns[1], pair.columns[0]]] {
            // Losing either column breaks the pair, so a name may decide which one goes.
            let is_spared =
                is_beforehand(subjects[own]) && !is_beforehand(subjects[other]) && is_unproved(subjects[other]);
            if is_unproved(subjects[own]) && !is_spared {
                let message = format!("With `{}` it gives the outcome: {found}.", subjects[other].name);
                // Statistics cannot tell which of the two was written late, so neither is called a leak.
                flags.push((places[own], CHECK.flag(Verdict::Suspect, message)));
                is_blamed[own] = true;
            }
        }
    }
    Ok(flags)
}

fn is_unproved(subject: &Subject) -> bool {
    subject.is_open_to_doubt() && !subject.status().is_vouched()
}

fn is_beforehand(subject: &Subject) -> bool {
    names::words(&subject.name).iter().any(|word| BEFOREHAND.contains(&word.as_str()))
}

fn evidence(pair: &Pair, best_alone: f64, known_risk: Option<&[f64]>, peers: &Peers) -> Option<String> {
    let is_near_perfect = pair.auc.low > if peers.easy { NEAR_PERFECT_WHEN_EASY } else { NEAR_PERFECT };
    let is_far_ahead = pair.auc.low > STRONG && pair.auc.value - 0.5 >= LEAD * (pair.alone - 0.5);
    if is_near_perfect || (is_far_ahead && pair.auc.low > best_alone && !peers.easy) {
        let (name, auc, alone) = (pair.combination.name(), pair.auc.value, pair.alone);
        Some(format!("their {name} has an AUC of {auc:.3}, and neither has over {alone:.2} alone"))
    } else if peers.easy {
        None
    } else {
        deciding_side(pair, known_risk, peers.context)
    }
}

/// Rows where the two differ, agree, or lie one way round have only the rarer outcome.
fn deciding_side(pair: &Pair, known_risk: Option<&[f64]>, context: &Context) -> Option<String> {
    type Side = (&'static str, fn(f64) -> bool);
    let sides: &[Side] = match pair.combination {
        Combination::Equality => &[("they differ", |same| same == 0.0), ("they are equal", |same| same == 1.0)],
        Combination::Difference => &[
            ("they differ", |gap| gap != 0.0),
            ("they are equal", |gap| gap == 0.0),
            ("one is below the other", |gap| gap < 0.0),
            ("one is above the other", |gap| gap > 0.0),
        ],
        Combination::Ratio => &[
            ("they differ", |ratio| ratio != 1.0),
            ("they are equal", |ratio| ratio == 1.0),
            ("one is below the other", |ratio| ratio < 1.0),
            ("one is above the other", |ratio| ratio > 1.0),
        ],
        _ => &[],
    };
    let study = context.study;
    let population = Population {
        churned: &study.churned,
        accounts: &study.accounts,
        period_of: &study.period_of,
        periods: context.population.periods,
    };
    sides.iter().find_map(|(label, holds)| {
        let side = |cell: &Cell| cell.value().map_or(UNKNOWN, |value| holds(value).into());
        let groups = compare(population, &pair.values.cells.iter().map(side).collect::<Vec<_>>(), None);
        let churners: usize = groups.iter().map(|group| group.churners).sum();
        let all = [groups.iter().map(|group| group.rows).sum::<usize>() - churners, churners].map(|rows| rows as u32);
        let purity = Purity::among(groups.iter().find(|group| group.id == 1)?, all, context.alpha)?;
        let decides = purity.rarer
            && purity.coverage >= LEAST_COVERAGE
            && purity.verdict(Cut::Default) == Some(Verdict::Leak)
            && !known_risk.is_some_and(|risk| is_explained(&purity, risk, |row| side(&pair.values.cells[row]) == 1));
        let (rate, rows) = (text::percent(purity.churn_rate), text::counted(purity.rows, "row"));
        decides.then(|| format!("{rate} of the {rows} where {label} {}", context.outcome_verb))
    })
}
