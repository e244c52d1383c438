//! Columns that settings name for a purpose other than being a feature.

use super::money::Ranking;
use crate::cohort::{Dataset, Joined, labels, require_two_classes};
use crate::config::{Aggregate, Config};
use crate::error::{Error, Result};
use crate::examine::Plan;
use crate::features::{Join, When};
use crate::history::Mixture;
use crate::source::{Ledger, NoteKind};
use crate::stats::auc::Auc;
use crate::stats::{Estimate, mean};
use crate::values::{Cell, Kind, NONE, Values, currency_columns, names, pick, rows_where, text};

pub struct Columns<'a> {
    pub config: &'a Config,
    pub dataset: &'a Dataset<'a>,
    pub plan: &'a Plan<'a>,
}

impl Columns<'_> {
    fn in_table(joined: &Joined, name: &str) -> Option<Result<Values>> {
        let (frame, slots) = (&joined.table.frame, &joined.table.columns);
        let column = names::position(&slots.iter().map(|&slot| frame.name(slot)).collect::<Vec<_>>(), name)?;
        let align = |values: std::borrow::Cow<Values>| {
            let cells = joined
                .rows
                .iter()
                .map(|&row| if row == NONE { Cell::BLANK } else { values.cells[row as usize] })
                .collect();
            Values { cells, kind: values.kind.clone() }
        };
        Some(frame.values(slots[column]).map(align))
    }

    /// A column of the training table or outcomes, or a feature or field: at the cutoff where that is known.
    pub fn find(&self, name: &str, key: &str) -> Result<Values> {
        let labelled_tables = [&self.dataset.training, &self.dataset.outcomes].into_iter().flatten();
        let from_exports = || {
            let (feature, cases) = (self.plan.named(name)?, &self.dataset.cohort.cases);
            Some(Ok(feature.values(cases, When::CUTOFF, Join::PRESUMED)))
        };
        labelled_tables.filter_map(|joined| Self::in_table(joined, name)).next().or_else(from_exports).unwrap_or_else(
            || {
                let fix =
                    "name a column of the training table or the outcomes, a feature, or a field as `table.column`";
                Err(self.config.error(key, format!("there is no column `{name}`"), fix))
            },
        )
    }

    fn numbers(&self, name: &str, key: &str) -> Result<Vec<Cell>> {
        let values = self.find(name, key)?;
        match values.kind {
            Kind::Number | Kind::Boolean if values.cells.iter().any(|cell| cell.value().is_some()) => Ok(values.cells),
            _ => Err(self.config.error(key, format!("`{name}` does not hold numbers"), "name a numeric column")),
        }
    }

    /// The real model's predictions, and their AUC.
    pub fn own_scores(&self, ledger: &mut Ledger) -> Result<Option<(Ranking, Estimate)>> {
        let Some(name) = self.config.settings.model.as_ref().and_then(|model| model.score.as_ref()) else {
            return Ok(None);
        };
        let (cells, cohort) = (self.numbers(name, "model.score")?, &self.dataset.cohort);
        let rows = rows_where(cells.len(), |row| cells[row].value().is_some());
        if rows.len() < cells.len() {
            ledger.note(
                NoteKind::LeftOut,
                format!(
                    "{} with no `{name}` are not in the AUC and lift as given.",
                    text::counted(cells.len() - rows.len(), "row")
                ),
            );
        }
        let (scores, churned): (Vec<f64>, _) =
            (cells.iter().filter_map(|cell| cell.value()).collect(), pick(&cohort.churned, &rows));
        require_two_classes(&churned, &self.config.error("model.score", "", "").place)?;
        let accounts: Vec<u32> = rows.iter().map(|&row| cohort.cases[row as usize].account).collect();
        let auc = Auc::of_scores(&scores, &churned, &accounts).estimate();
        Ok(Some((Ranking { rows, scores }, auc)))
    }

    /// Refuses a `money.value` whose `amounts` are in several currencies.
    fn require_one_currency(&self, name: &str, amounts: &[Cell]) -> Result<()> {
        const KEY: &str = "money.value";
        const FIX: &str = "give one number, or a column of converted amounts whose name says so, as `value_gbp` does";
        for Joined { table, rows } in [&self.dataset.training, &self.dataset.outcomes].into_iter().flatten() {
            let header: Vec<&str> = table.columns.iter().map(|&slot| table.frame.name(slot)).collect();
            let Some(amount) = names::position(&header, name) else { continue };
            for column in currency_columns(&header, header[amount], true) {
                let currencies = table.frame.values(table.columns[column])?;
                let priced = rows.iter().zip(amounts).filter(|(_, amount)| amount.value().is_some());
                let cells = priced.map(|(&row, _)| (row as usize, currencies.cells[row as usize]));
                if let Some(mixture) = Mixture::among(header[column], &currencies.kind, cells) {
                    return Err(mixture.error(&table.frame.origin, KEY, FIX));
                }
            }
            return Ok(());
        }
        // Of a ratio, it is the first part that is money.
        let measure = self.plan.named(name).map(|feature| feature.recipe.measures()[0]);
        let measure = measure.filter(|measure| !matches!(measure.aggregate, Aggregate::Count | Aggregate::Distinct));
        let refusal = measure.and_then(|measure| {
            let mixture = measure.table.mixed_currencies(measure.column?, &measure.filters, true)?;
            Some(mixture.error(&measure.table.origin, KEY, FIX))
        });
        refusal.map_or(Ok(()), Err)
    }

    /// Each row's value, if `money.value` names a column.
    pub fn account_values(&self, ledger: &mut Ledger) -> Result<Option<Vec<f64>>> {
        let name = self
            .config
            .settings
            .money
            .as_ref()
            .map(|money| &money.value.0)
            .filter(|value| value.parse::<f64>().is_err());
        let Some(name) = name else { return Ok(None) };
        let cells = self.numbers(name, "money.value")?;
        self.require_one_currency(name, &cells)?;
        let known: Vec<f64> = cells.iter().filter_map(|cell| cell.value()).collect();
        if known.len() < cells.len() {
            ledger.note(
                NoteKind::Assumed,
                format!("{} with no `{name}` are priced at the mean.", text::counted(cells.len() - known.len(), "row")),
            );
        }
        let usual = mean(&known);
        Ok(Some(cells.iter().map(|cell| cell.value().unwrap_or(usual).max(0.0)).collect()))
    }

    /// The `treated` column's name, and its value for each of `rows`. A blank is untreated.
    pub fn treated(&self, rows: &[u32], ledger: &mut Ledger) -> Result<Option<(&str, Vec<bool>)>> {
        let Some((joined, slot)) =
            self.dataset.outcomes.as_ref().and_then(|joined| Some((joined, joined.table.treated?)))
        else {
            ledger.note(
                NoteKind::NotChecked,
                "Whether the team's own interventions shaped the outcomes: name a `treated` column under [outcomes].",
            );
            return Ok(None);
        };
        let frame = &joined.table.frame;
        let fix = "write it as true or false; a blank counts as untreated";
        let flags = labels(frame, slot, None).map_err(|error| Error { fix: fix.into(), ..error })?;
        let is_treated =
            |&row: &u32| flags.get(joined.rows[row as usize] as usize).is_some_and(|&flag| flag == Some(true));
        Ok(Some((frame.name(slot), rows.iter().map(is_treated).collect())))
    }
}
