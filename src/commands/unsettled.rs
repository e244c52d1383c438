//! What an audit could not settle, though an answer might.

use super::assessed::Assessed;
use crate::ask::Resting;
use crate::checks::{Assessment, SEPARATION};
use crate::cohort::Dataset;
use crate::config::Config;
use crate::history::PeriodLength;
use crate::replay::Replayed;
use crate::report::{Item, Judged, Report, Verdict};

pub fn resting<'a>(
    (config, dataset): (&Config, &Dataset),
    report: &'a Report,
    assessed: &'a Assessed,
    replayed: Option<&Replayed>,
) -> Vec<Resting<'a>> {
    let judged = if report.gate.judged == Judged::Features { &assessed.features } else { &assessed.fields };
    let period = days_of_period(dataset);
    let is_a_period =
        |from: i32, to: i32| period.is_some_and(|days| from <= days && (days - days / 7..=2 * days).contains(&to));
    let of_item = |(item, own): (&'a Item, &Assessment)| match (item.verdict, item.read_between) {
        _ if item.waived.is_some() => None,
        (Verdict::Suspect, _) if only_separates(own) => Some(Resting::OnWholeHistory(&item.name)),
        (Verdict::Suspect | Verdict::Unverifiable, _) => Some(Resting::On(&item.name, own.subject.sources())),
        _ if !own.subject.is_late() => None,
        (Verdict::Leak | Verdict::Late, Some([_, Some(..=2)])) => Some(Resting::OnTheDay(&item.name)),
        (Verdict::Leak | Verdict::Late, Some([Some(from), Some(to)])) if is_a_period(from, to) => {
            Some(Resting::OnThePeriod(&item.name))
        }
        _ => None,
    };
    let rows = replayed.map(|replayed| &replayed.hindsight).filter(|hindsight| hindsight.on_unknown > 0);
    let of_rows = rows.map(|hindsight| Resting::On("selected-rows", hindsight.rests_on.clone()));
    let declared = assessed.features.iter().filter(|own| config.settings.features.contains_key(&own.subject.name));
    report
        .judged()
        .iter()
        .zip(judged)
        .filter_map(of_item)
        .chain(of_rows)
        .chain(declared.filter_map(on_amount))
        .collect()
}

/// Whether `separation` is all that stands against a proved column, of which no rule has spoken.
fn only_separates(own: &Assessment) -> bool {
    own.subject.status().is_proved()
        && own.subject.rule.as_ref().is_none_or(|rule| rule.stated_phase().is_none())
        && own.flags.iter().all(|flag| flag.verdict.is_none() || flag.rule == SEPARATION.id)
}

/// The most days in the month, quarter or year that each cutoff starts, if nothing says what those dates mean.
fn days_of_period(dataset: &Dataset) -> Option<i32> {
    dataset.training.as_ref().filter(|training| training.table.has_open_dates())?;
    let start = i64::from(!dataset.exports.dates_start_the_day);
    let mut days =
        Vec::from_iter(dataset.cohort.cases.iter().map(|case| dataset.exports.zone.day(case.cutoff - start)));
    days.sort_unstable();
    days.dedup();
    match PeriodLength::of(&days)? {
        PeriodLength::Months(months) => Some(31 * months as i32),
        PeriodLength::Week => None,
    }
}

fn on_amount<'a>(feature: &'a Assessment) -> Option<Resting<'a>> {
    let measures = feature.subject.source.as_ref()?.recipe.measures();
    measures.iter().find_map(|measure| {
        let column =
            measure.column.filter(|column| column.is_amount.is_none() && measure.aggregate.combines_values())?;
        measure.table.mixed_currencies(column, &measure.filters, true)?;
        Some(Resting::OnAmount(&feature.subject.name, format!("{}.{}", measure.table.name, column.name)))
    })
}
