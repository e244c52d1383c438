//! Reads the user's own split: which rows they train on, and which they test.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::flat::Flat;
use crate::cohort::{Dataset, Joined};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::source::Slot;
use crate::stats::groups::Population;
use crate::stats::{dense_ranks, rate};
use crate::values::{Cell, NONE, Values, as_levels, boolean, names, pick, rows_where, text};

const TRAINING_WORDS: [&str; 4] = ["train", "training", "fit", "tr"];
const TEST_WORDS: [&str; 11] =
    ["test", "testing", "te", "holdout", "heldout", "val", "valid", "validation", "eval", "dev", "oot"];

/// Labels are fixed if so many accounts keep each outcome for every one whose outcome changes.
const STEADY_PER_CHANGE: usize = 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Side {
    Train,
    Test,
    /// Its cell is blank.
    Neither,
}

/// A split of the population, and what can tie its sides together.
pub struct UserSplit {
    pub column: String,
    pub sides: Vec<Side>,
    /// Each row's time, and when its label was known, in any one unit.
    pub times: Option<Vec<(i64, i64)>>,
    /// Sets of rows that copy one another.
    pub copies: Vec<Vec<u32>>,
    /// Whether rows that share an account are known to be one customer's.
    pub has_accounts: bool,
}

impl UserSplit {
    /// `values` has a cell for each row of the population. True and false need a name that says which is which.
    pub fn read(column: &str, values: &Values, file: &str) -> Result<Self> {
        let named = |word: &str| {
            [(&TRAINING_WORDS[..], Side::Train), (&TEST_WORDS, Side::Test)]
                .into_iter()
                .find(|(words, _)| words.contains(&word))
                .map(|found| found.1)
        };
        let by_name = names::words(column).iter().find_map(|word| named(word));
        let other = |side: Side| if side == Side::Train { Side::Test } else { Side::Train };
        let error = |problem: String| {
            let fix = "fill it with `train` and `test`, or with true and false under a name such as `is_test`";
            Error::new(format!("{file}, column `{column}`"), problem, fix)
        };
        let mut meanings = HashMap::from([(Cell::BLANK, Side::Neither)]);
        for &cell in &values.cells {
            if let Entry::Vacant(entry) = meanings.entry(cell) {
                let text = values.kind.show(cell);
                let flagged = boolean(&text).zip(by_name).map(|(flag, side)| if flag { side } else { other(side) });
                entry.insert(
                    named(&names::fold(&text))
                        .or(flagged)
                        .ok_or_else(|| error(format!("`{}` says neither train nor test", text::clip(&text, 40))))?,
                );
            }
        }
        let sides: Vec<Side> = values.cells.iter().map(|cell| meanings[cell]).collect();
        if !sides.contains(&Side::Train) || !sides.contains(&Side::Test) {
            return Err(error("all rows with an outcome are on one side".into()));
        }
        Ok(Self { column: column.into(), sides, times: None, copies: Vec::new(), has_accounts: true })
    }

    /// The split of an audit's training table, if the config names one.
    pub fn of_training(config: &Config, dataset: &Dataset) -> Result<Option<Self>> {
        let name = config.settings.model.as_ref().and_then(|model| model.split.as_ref());
        let Some((name, Joined { table, rows })) = name.zip(dataset.training.as_ref()) else { return Ok(None) };
        let header: Vec<&str> = table.columns.iter().map(|&slot| table.frame.name(slot)).collect();
        let is_key = || {
            config.error(
                "model.split",
                format!("`{name}` is one of the table's keys"),
                "add a column that holds `train` or `test`",
            )
        };
        let column = names::position(&header, name).ok_or_else(is_key)?;
        let split = Self::read(
            header[column],
            &table.frame.values(table.columns[column])?.pick(rows),
            &table.frame.origin.name,
        )?;
        let (cases, outcome_row) =
            (&dataset.cohort.cases, |row: usize| dataset.outcomes.as_ref().map_or(NONE, |joined| joined.rows[row]));
        let times = cases
            .iter()
            .enumerate()
            .map(|(row, case)| (case.cutoff, dataset.settled(config, case, outcome_row(row)).unwrap_or(case.cutoff)));
        let all = rows_where(cases.len(), |_| true);
        let copies = all
            .chunk_by(|&a, &b| cases[a as usize] == cases[b as usize])
            .filter(|set| set.len() > 1)
            .map(<[u32]>::to_vec)
            .collect();
        Ok(Some(Self { times: Some(times.collect()), copies, ..split }))
    }

    /// The split of a flat table. With no `time`, a column that puts every test row after every training row is one.
    pub fn of_flat(flat: &Flat, column: Slot, time: Option<Slot>, has_accounts: bool) -> Result<Self> {
        let typed = |slot: Slot| {
            let column = flat.frame.text(slot);
            let texts: Vec<&str> = column.texts.iter().collect();
            let levels = flat
                .frame
                .interpret(slot, &texts, |code| column.row_of(code as u32))?
                .unwrap_or_else(|| as_levels(&texts));
            Ok::<_, Error>(levels.pick(&pick(&column.codes, &flat.rows)))
        };
        let split = Self::read(flat.frame.name(column), &typed(column)?, &flat.frame.origin.name)?;
        let mut times = time.map(typed).transpose()?;
        for &slot in &flat.columns {
            if times.is_none() {
                let (values, name) = (flat.values(slot)?, flat.frame.name(slot));
                times = (tells_time(name, &values) && split.is_ordered_by(&values)).then(|| values.into_owned());
            }
        }
        let in_order = |times: Values| {
            dense_ranks(&times.cells.iter().map(|cell| cell.value().unwrap_or(f64::MIN)).collect::<Vec<_>>())
        };
        let times = times.map(|times| in_order(times).into_iter().map(|rank| (rank.into(), rank.into())).collect());
        let mut places = vec![NONE; flat.frame.rows()];
        (0..).zip(&flat.rows).for_each(|(place, &row)| places[row as usize] = place);
        let mut copies: Vec<Vec<u32>> = flat.copies.iter().map(|set| pick(&places, set)).collect();
        if split.has_few_test_rows(&copies.concat()) {
            copies = flat.copies_across(&split.sides)?;
        }
        Ok(Self { times, copies, has_accounts, ..split })
    }

    /// Whether they have under half of their share, as copies do that were made after the split.
    fn has_few_test_rows(&self, rows: &[u32]) -> bool {
        let tested = |sides: &[Side]| rate(sides.iter().map(|&side| side == Side::Test));
        !rows.is_empty() && 2.0 * tested(&pick(&self.sides, rows)) < tested(&self.sides)
    }

    /// If one outcome was written on all of an account's rows, it was not known before the last of them.
    pub fn times_if_labels_are_fixed(&self, population: Population) -> Option<Vec<(i64, i64)>> {
        let times =
            self.times.as_ref().filter(|times| self.has_accounts && times.iter().all(|time| time.0 == time.1))?;
        let (mut dated, mut steady, mut changing) = (Vec::with_capacity(times.len()), [0, 0], 0);
        for account in population.accounts.chunk_by(|a, b| a == b) {
            let rows = dated.len()..dated.len() + account.len();
            let (times, labels) = (&times[rows.clone()], &population.churned[rows]);
            let last = times.iter().max()?.0;
            dated.extend(times.iter().map(|time| (time.0, last)));
            if labels.contains(&!labels[0]) {
                changing += 1;
            } else if times.iter().any(|time| time.0 != last) {
                steady[usize::from(labels[0])] += 1;
            }
        }
        (steady[0].min(steady[1]) >= STEADY_PER_CHANGE * changing.max(1)).then_some(dated)
    }

    fn is_ordered_by(&self, values: &Values) -> bool {
        let of = |wanted: Side| {
            values.cells.iter().zip(&self.sides).filter(move |(_, side)| **side == wanted).map(|(cell, _)| *cell)
        };
        of(Side::Train).max() <= of(Side::Test).min() && values.varies()
    }

    pub fn rows(&self, side: Side) -> Vec<u32> {
        rows_where(self.sides.len(), |row| self.sides[row] == side)
    }
}

fn tells_time(name: &str, values: &Values) -> bool {
    const PERIODS: [&str; 10] =
        ["year", "quarter", "month", "week", "day", "date", "period", "time", "snapshot", "cutoff"];
    values.kind.is_temporal() || PERIODS.iter().any(|period| names::fold(name).contains(period))
}
