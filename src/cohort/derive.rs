//! Outcomes that a table implies.

use std::collections::HashSet;

use super::calendar::CalendarEntry;
use super::cases::{Case, Cohort};
use super::cutoffs;
use super::exports::Exports;
use super::labelled::{Label, LabelledRow};
use crate::config::{Config, OutcomeSettings};
use crate::error::Result;
use crate::history::{Filter, Table};
use crate::source::{Ledger, NoteKind};
use crate::values::{ALWAYS, Instant, NONE, Zone, sort_u32, text};

pub const UNSETTLED: &str = "its outcome is not settled yet";
/// Rows for an edition that the calendar lacks may be for an older one or another show, so they are no renewals.
pub const NO_NEXT_EDITION: &str = "the calendar lacks its show's next edition";
pub const ADD_NEXT_EDITION: &str =
    "add the next edition to the calendar, as the exports name it, with the day on which it is due to close";

fn settled_by(config: &Config, exports: &Exports) -> Result<Instant> {
    let problem = "nothing in the exports is dated, so no outcome can be called settled";
    exports.exported_at.ok_or_else(|| config.error("exported_at", problem, "set it to the day of the export"))
}

/// The table's `where` and that of the outcomes, which only they use.
fn filters(config: &Config, settings: &OutcomeSettings, table: &Table) -> Result<Vec<Filter>> {
    const KEY: &str = "outcomes.where";
    let own = table.compile(&settings.filter, &config.locale, KEY)?;
    if let Some(filter) = own.iter().find(|filter| filter.admits_nothing()) {
        let problem = format!("`{}` never holds {}", table.fields[filter.field].name, text::list(&filter.absent, 3));
        return Err(config.error(KEY, problem, "spell the value as the export does"));
    }
    Ok([table.filters.clone(), own].concat())
}

fn counts_today(table: &Table, filters: &[Filter], record: usize) -> bool {
    table.is_alive(record) && table.passes(filters, |field| field.today[record]) == Some(true)
}

/// Churn as having no row in a table for so many days after the cutoff.
pub struct LabelWindow<'a> {
    table: &'a Table,
    filters: Vec<Filter>,
    zone: &'a Zone,
    days: i32,
    exported_at: Instant,
}

impl<'a> LabelWindow<'a> {
    /// `None` if outcomes go by editions.
    pub fn new(
        config: &Config,
        settings: &OutcomeSettings,
        table: &'a Table,
        exports: &'a Exports,
    ) -> Result<Option<Self>> {
        let exported_at = settled_by(config, exports)?;
        let filters = filters(config, settings, table)?;
        Ok(settings.horizon_days.map(|days| Self { table, filters, zone: &exports.zone, days, exported_at }))
    }

    /// `None` for an account with no row before the cutoff.
    pub fn outcome(&self, case: &Case) -> Option<Label> {
        let end = self.zone.shift(case.cutoff, self.days);
        let has_row = |from: Instant, to: Instant| {
            let mut records = self.table.records_between(case.account, from, to);
            records.any(|record| {
                (from..to).contains(&self.table.created(record)) && counts_today(self.table, &self.filters, record)
            })
        };
        has_row(ALWAYS, case.cutoff)
            .then(|| if end <= self.exported_at { Ok(!has_row(case.cutoff, end)) } else { Err(UNSETTLED) })
    }
}

/// Outcomes from a table: by the next edition's rows, or by rows within a horizon.
pub fn derive_outcomes(
    config: &Config,
    settings: &OutcomeSettings,
    table: &Table,
    exports: &Exports,
    ledger: &mut Ledger,
) -> Result<Vec<LabelledRow>> {
    let exported_at = settled_by(config, exports)?;
    let horizon = LabelWindow::new(config, settings, table, exports)?;
    let filters = filters(config, settings, table)?;
    let counts = |record: &usize| counts_today(table, &filters, *record);
    let dates = settings.cutoff.as_ref().map_or(&[][..], |dates| &dates.0);
    let written =
        cutoffs::of_config(config, dates, settings.cutoff_is.filter(|_| !dates.is_empty()), "outcomes.cutoff")?;
    let cutoffs = Vec::from_iter(written.into_iter().map(|date| exports.cutoff_named_by(date, settings.cutoff_is)));
    let calendar = &exports.calendar;
    // An edition with no rows at all was not exported; it did not lose every exhibitor.
    let present: HashSet<u32> =
        (0..table.len()).filter(|_| cutoffs.is_empty()).filter(counts).map(|r| table.edition(r)).collect();
    let is_over = |edition: &CalendarEntry| {
        settings.rebooking_days.is_some_and(|days| exports.zone.shift(edition.close, days) <= exported_at)
    };
    let mut entries = Vec::new();
    for account in 0..exports.accounts.len() as u32 {
        let records = || table.records(account).filter(counts);
        for case in cutoffs.iter().map(|&cutoff| Case::at(account, cutoff)) {
            entries.extend(horizon.iter().filter_map(|horizon| horizon.outcome(&case)).map(|churned| LabelledRow {
                case,
                row: NONE,
                churned,
            }));
        }
        let mut attended: Vec<u32> =
            records().filter(|_| cutoffs.is_empty()).map(|record| table.edition(record)).collect();
        sort_u32(&mut attended);
        attended.dedup();
        for (&number, edition) in attended.iter().filter_map(|number| Some((number, calendar.get(*number)?))) {
            let has_closed = |next: u32| calendar.editions[next as usize].close <= exported_at;
            let next = edition.next.filter(|&next| present.contains(&next) && (is_over(edition) || has_closed(next)));
            let stayed = next.is_some_and(|next| attended.binary_search(&next).is_ok());
            let churned = match next {
                Some(_) => Ok(!stayed),
                None if is_over(edition) && edition.next.is_none() => Err(NO_NEXT_EDITION),
                None => Err(UNSETTLED),
            };
            entries.push(LabelledRow { case: Case::of_edition(account, number, calendar), row: NONE, churned });
        }
    }
    entries.sort_unstable_by_key(|entry| entry.case);
    entries.dedup_by_key(|entry| entry.case);
    let by = exports.zone.show_day(exported_at);
    for (reason, words) in [
        (UNSETTLED, format!("the outcome was not settled by {by}")),
        (NO_NEXT_EDITION, format!("rebooking is over, but {NO_NEXT_EDITION}. To count it, {ADD_NEXT_EDITION}")),
    ] {
        let cases: Vec<Case> =
            entries.iter().filter(|entry| entry.churned == Err(reason)).map(|entry| entry.case).collect();
        if !cases.is_empty() {
            let rows = text::counted(cases.len(), "row");
            let periods = Cohort::new(cases, Vec::new(), calendar, &exports.zone).periods;
            let names: Vec<String> = periods.into_iter().map(|period| period.name).collect();
            ledger.note(NoteKind::LeftOut, format!("{} ({rows}): {words}.", text::list(&names, 12)));
        }
    }
    Ok(entries)
}
