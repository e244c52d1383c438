//! Outcomes that a table implies.

use std::collections::HashSet;

use super::cases::{Case, Cohort};
use super::exports::Exports;
use super::labelled::LabelledRow;
use crate::config::{Config, OutcomeSettings};
use crate::error::Result;
use crate::history::{Table, Trust};
use crate::source::{Ledger, NoteKind};
use crate::values::{Instant, NEVER, NONE, as_cutoff, text};

pub const UNSETTLED: &str = "its outcome is not settled yet";

/// Outcomes from a table: by the next edition's rows, or by rows within a horizon.
pub fn derive_outcomes(
    config: &Config,
    settings: &OutcomeSettings,
    table: &Table,
    exports: &Exports,
    ledger: &mut Ledger,
) -> Result<Vec<LabelledRow>> {
    let exported_at = exports.exported_at.ok_or_else(|| {
        config.error(
            "exported_at",
            "nothing in the exports is dated, so no outcome can be called settled",
            "set it to the day of the export",
        )
    })?;
    let counts = |record: &usize| {
        table.deleted(*record) == NEVER && table.passes(&table.filters, *record, NEVER, Trust::Exported) == Some(true)
    };
    let cutoffs = settings
        .cutoff
        .iter()
        .flat_map(|cutoffs| &cutoffs.0)
        .map(|date| config.time(date, "outcomes.cutoff").map(as_cutoff));
    let cutoffs: Vec<Instant> = cutoffs.collect::<Result<_>>()?;
    let calendar = &exports.calendar;
    // An edition with no rows at all was not exported; it did not lose every exhibitor.
    let present: HashSet<u32> =
        (0..table.len()).filter(|_| cutoffs.is_empty()).filter(counts).map(|r| table.edition(r)).collect();
    let mut entries = Vec::new();
    for account in 0..exports.accounts.len() as u32 {
        let records = || table.records(account).filter(counts);
        let mut add = |case, settled: bool, stayed: bool| {
            entries.push(LabelledRow { case, row: NONE, churned: if settled { Ok(!stayed) } else { Err(UNSETTLED) } });
        };
        for &cutoff in cutoffs.iter().filter(|&&cutoff| records().any(|record| table.created(record) < cutoff)) {
            let end = exports.zone.shift(cutoff, settings.horizon_days.unwrap_or_default());
            add(
                Case::at(account, cutoff),
                end <= exported_at,
                records().any(|r| (cutoff..end).contains(&table.created(r))),
            );
        }
        let mut attended: Vec<u32> =
            records().filter(|_| cutoffs.is_empty()).map(|record| table.edition(record)).collect();
        attended.sort_unstable();
        attended.dedup();
        for (&number, edition) in attended.iter().filter_map(|number| Some((number, calendar.get(*number)?))) {
            let next = edition
                .next
                .filter(|next| present.contains(next) && calendar.editions[*next as usize].close <= exported_at);
            let stayed = next.is_some_and(|next| attended.binary_search(&next).is_ok());
            add(Case::of_edition(account, number, calendar), next.is_some(), stayed);
        }
    }
    entries.sort_unstable_by_key(|entry| entry.case);
    entries.dedup_by_key(|entry| entry.case);
    let unsettled: Vec<Case> = entries.iter().filter(|entry| entry.churned.is_err()).map(|entry| entry.case).collect();
    if !unsettled.is_empty() {
        let rows = text::counted(unsettled.len(), "row");
        let periods = Cohort::new(unsettled, Vec::new(), calendar, &exports.zone).periods;
        let names: Vec<String> = periods.into_iter().map(|period| period.name).collect();
        let by = exports.zone.show_day(exported_at);
        ledger.note(
            NoteKind::LeftOut,
            format!("{} ({rows}): the outcome was not settled by {by}.", text::list(&names, 12)),
        );
    }
    Ok(entries)
}
