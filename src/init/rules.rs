//! Writes `rules.toml`: every field, with the writer and phase that its history suggests.

use std::collections::BTreeMap;

use super::draft::{ignored, quoted};
use super::plan::{Plan, Shape, Table};
use super::words;
use crate::cohort::{Cohort, Exports};
use crate::config::{Config, Phase};
use crate::error::Result;
use crate::features::{self, Feature};
use crate::source::{Role, Source};
use crate::values::{ALWAYS, DAY, NEVER, names, text};

const HEADER: &str =
    "# Who writes each field, and when. Written by `leakcheck init`; confirm a phase by removing its `#`.
#
# `before-cutoff` vouches for a field, so that its exported value is trusted. `at-its-time` says that
# a time was blank until then. `renewal` and `after-outcome` make a field a leak.
";
/// Writes within this many days of the cutoff are taken to be part of the renewal.
const RENEWAL_DAYS: i64 = 150;
/// At random, a yearly cycle would put two fifths of them there.
const RENEWAL_SHARE: f64 = 0.7;
const ROWS_SAMPLED: usize = 20_000;

fn entry(name: &str, remark: &str, writer: Option<&str>, phase: Option<Phase>) -> String {
    let writer = writer.map(|writer| format!("writer = {}\n", quoted(writer))).unwrap_or_default();
    let phase = phase.map(|phase| format!("# written = {}\n", serde_json::json!(phase))).unwrap_or_default();
    format!("\n# {}\n[[field]]\nmatch = {}\n{writer}{phase}", text::printable(remark), quoted(name))
}

/// Every column, where the exports cannot be loaded until the config is completed.
pub fn without_history(plan: &Plan) -> String {
    let of_table = |table: &Table| {
        let is_key = |name: &str| {
            name == table.account.0
                || table.id.is_some_and(|id| id.name == name)
                || ignored(table).any(|c| c.name == name)
        };
        let columns = table.file.columns.iter().filter(|column| !is_key(&column.name));
        columns
            .map(|column| {
                entry(&format!("{}.{}", table.name, column.name), "Its history has not been read yet.", None, None)
            })
            .collect::<String>()
    };
    HEADER.to_string() + &plan.tables.iter().map(of_table).collect::<String>()
}

pub fn suggest(config: &Config, plan: &Plan, exports: &Exports, cohort: Option<&Cohort>) -> Result<String> {
    let authors = authors(config, plan)?;
    let describe = |field: &Feature| {
        let measure = field.recipe.measures()[0];
        let column = measure.column?;
        let by_name = column.rule.as_ref();
        let (remark, phase) = match cohort.filter(|_| column.history.exists()) {
            Some(cohort) => by_history(field, cohort),
            None if column.history.exists() => {
                (format!("{} logged.", text::counted(column.history.changes.len(), "change")), None)
            }
            None if !column.event_times.is_empty() => (
                "It holds the times of events. Confirm this only if each is written once, as a last login is not."
                    .into(),
                Some(Phase::AtItsTime),
            ),
            None => ("It has no history.".into(), None),
        };
        // A name is the weakest evidence, and speaks only where history does not.
        let named_phase = by_name.and_then(|rule| rule.written).filter(|_| phase.is_none());
        let remark = named_phase.map_or(remark.clone(), |phase| {
            format!("{remark} Fields with this name are usually written {}.", phase.phrase())
        });
        let author = [column.name.as_str(), column.name.trim_end_matches("Id")]
            .into_iter()
            .find_map(|name| authors.get(&(measure.table.name.clone(), names::fold(name))));
        let writer = author.or(by_name.and_then(|rule| rule.writer.as_ref()));
        Some(entry(&field.name, &remark, writer.map(String::as_str), phase.or(named_phase)))
    };
    Ok(HEADER.to_string() + &features::fields(exports).iter().filter_map(describe).collect::<String>())
}

fn by_history(field: &Feature, cohort: &Cohort) -> (String, Option<Phase>) {
    let (mut earlier, mut in_renewal, mut later) = (0, 0, 0);
    for case in cohort.cases.iter().step_by(cohort.len().div_ceil(ROWS_SAMPLED)) {
        field.writes(case, ALWAYS, NEVER, |write| {
            match write.at.saturating_sub(case.renewal_start.min(case.cutoff)) / DAY {
                _ if write.change.is_none() || !write.is_real() => {}
                _ if write.at < case.renewal_start.min(case.cutoff) => earlier += 1,
                ..RENEWAL_DAYS => in_renewal += 1,
                RENEWAL_DAYS..365 => later += 1,
                _ => {}
            }
        });
    }
    let share = text::share(in_renewal, in_renewal + later);
    match in_renewal + later {
        0 if earlier > 0 => ("Every logged change came before the cutoff.".into(), Some(Phase::BeforeCutoff)),
        0 => ("No change is logged near any cutoff.".into(), None),
        _ => (
            format!(
                "Of the changes in the year after a cutoff, {} came in the first {RENEWAL_DAYS} days.",
                text::percent(share)
            ),
            (share >= RENEWAL_SHARE).then_some(Phase::Renewal),
        ),
    }
}

/// Who made most of the logged changes to each field of each table, where the log says.
fn authors(config: &Config, plan: &Plan) -> Result<BTreeMap<(String, String), String>> {
    let mut authors = BTreeMap::new();
    for (table, history) in
        plan.tables.iter().flat_map(|table| table.histories.iter().map(move |history| (table, history)))
    {
        let (Shape::Log(field), Some(author)) = (history.shape, history.file.find(words::LOG_AUTHOR)) else { continue };
        let mut source = Source::open(&history.file.location, &config.locale)?.sample();
        let slots = [field, author].map(|column| source.want_exactly(&column.name, Role::Text));
        let frame = source.read()?;
        let mut counts: BTreeMap<&str, BTreeMap<&str, usize>> = BTreeMap::new();
        for [field, author] in
            (0..frame.rows()).map(|row| slots.map(|slot| frame.text(slot).get(row))).filter(|pair| !pair[1].is_empty())
        {
            *counts.entry(field).or_default().entry(author).or_default() += 1;
        }
        for (field, by_author) in counts {
            let most = by_author.iter().max_by_key(|(_, count)| **count).map_or("", |(author, _)| author);
            let others = if by_author.len() > 1 {
                format!(" and {}", text::counted(by_author.len() - 1, "other"))
            } else {
                String::new()
            };
            authors.insert((table.name.clone(), names::fold(field)), format!("{most}{others}"));
        }
    }
    Ok(authors)
}
