//! Reads the user's own split: which rows they train on, and which they test.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use foldhash::HashSet;

use super::times::{self, Timing};
use crate::cohort::{Dataset, Joined};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::examine::flat::Flat;
use crate::source::Slot;
use crate::stats::rate;
use crate::stats::tails::{FAMILY_ERROR, normal_above};
use crate::values::{Cell, NONE, Values, boolean, names, pick, rows_where, text};

const TRAINING_WORDS: [&str; 4] = ["train", "training", "fit", "tr"];
const TEST_WORDS: [&str; 11] =
    ["test", "testing", "te", "holdout", "heldout", "val", "valid", "validation", "eval", "dev", "oot"];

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
    /// Otherwise that second time is only the first again.
    pub knows_settling: bool,
    /// Sets of rows that copy one another.
    pub copies: Vec<Vec<u32>>,
    /// How many accounts have rows on both sides, if rows are known to be customers'.
    pub shared_accounts: Option<usize>,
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
        let words = names::words(column);
        let mut meant = Vec::from_iter(words.iter().filter_map(|word| named(word)));
        meant.dedup();
        let is_negated = words.iter().any(|word| ["not", "non", "no"].contains(&word.as_str()));
        let by_name = meant.first().copied().filter(|_| meant.len() == 1 && !is_negated);
        let other = |side: Side| if side == Side::Train { Side::Test } else { Side::Train };
        let error = |problem: String| {
            let fix = "fill it with `train` and `test`, or with true and false under a name such as `is_test`; of several folds, call one `test`";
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
            let (words, side) =
                if sides.contains(&Side::Test) { (&TEST_WORDS[..], "test") } else { (&TRAINING_WORDS[..], "training") };
            return Err(error(format!(
                "all rows with an outcome are on one side, as {} all mean {side} rows",
                text::list(words, 20)
            )));
        }
        Ok(Self {
            column: column.into(),
            sides,
            times: None,
            knows_settling: false,
            copies: Vec::new(),
            shared_accounts: None,
        })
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
        let settled =
            Vec::from_iter(cases.iter().enumerate().map(|(row, case)| dataset.settled(config, case, outcome_row(row))));
        let times = cases.iter().zip(&settled).map(|(case, settled)| (case.cutoff, settled.unwrap_or(case.cutoff)));
        let knows_settling = settled.iter().any(Option::is_some);
        let all = rows_where(cases.len(), |_| true);
        let copies = all
            .chunk_by(|&a, &b| cases[a as usize] == cases[b as usize])
            .filter(|set| set.len() > 1)
            .map(<[u32]>::to_vec)
            .collect();
        Ok(Some(Self {
            times: Some(times.collect()),
            knows_settling,
            copies,
            shared_accounts: Some(split.shared(dataset.cohort.accounts.iter().copied().map(Some))),
            ..split
        }))
    }

    /// The split of a flat table. If no time is named, a column that puts every test row after every training row is one.
    pub fn of_flat(flat: &Flat, column: Slot, timing: Timing, group: Option<Slot>) -> Result<Self> {
        let split = Self::read(flat.frame.name(column), &flat.typed(column)?, &flat.frame.origin.name)?;
        let times = match timing.column {
            Some(slot) => Some(times::stated(flat, slot, |row| split.sides[row] != Side::Neither)?),
            None => times::found(flat, |values| split.is_ordered_by(values))?,
        };
        let times = times.map(|times| times::with_settling(&times, timing.horizon_days)).transpose()?;
        let mut places = vec![NONE; flat.frame.rows()];
        (0..).zip(&flat.rows).for_each(|(place, &row)| places[row as usize] = place);
        let mut copies: Vec<Vec<u32>> = flat.copies.iter().map(|set| pick(&places, set)).collect();
        if split.has_few_test_rows(&copies.concat()) {
            copies = flat.copies_across(&split.sides)?;
        }
        // Copies are one account to the models, and not to the user. A blank group is none.
        let shared = |group: Slot| {
            split.shared(
                pick(&flat.frame.text(group).codes, &flat.rows).into_iter().map(|code| (code != 0).then_some(code)),
            )
        };
        Ok(Self {
            times,
            knows_settling: timing.horizon_days.is_some(),
            copies,
            shared_accounts: group.map(shared),
            ..split
        })
    }

    /// `accounts` has each row's.
    fn shared(&self, accounts: impl Iterator<Item = Option<u32>>) -> usize {
        let seen: HashSet<(u32, Side)> =
            accounts.zip(&self.sides).filter_map(|(account, &side)| Some((account?, side))).collect();
        seen.iter().filter(|&&(account, side)| side == Side::Test && seen.contains(&(account, Side::Train))).count()
    }

    /// Whether they have under half of their share, as copies do that were made after the split.
    fn has_few_test_rows(&self, rows: &[u32]) -> bool {
        let tested = |sides: &[Side]| rate(sides.iter().map(|&side| side == Side::Test));
        !rows.is_empty() && 2.0 * tested(&pick(&self.sides, rows)) < tested(&self.sides)
    }

    /// Whether the outcomes are in another proportion among the training rows than among the test rows.
    pub fn is_rebalanced(&self, churned: &[bool]) -> bool {
        let (trained, tested) = (rate(pick(churned, &self.rows(Side::Train))), pick(churned, &self.rows(Side::Test)));
        let error = (trained * (1.0 - trained) / tested.len() as f64).sqrt();
        normal_above((rate(tested) - trained).abs() / error.max(f64::EPSILON)) < FAMILY_ERROR
    }

    fn is_ordered_by(&self, values: &Values) -> bool {
        let of = |wanted: Side| {
            values.cells.iter().zip(&self.sides).filter(move |(_, side)| **side == wanted).map(|(cell, _)| *cell)
        };
        let is_complete = of(Side::Train).chain(of(Side::Test)).all(|cell| cell.value().is_some());
        is_complete && of(Side::Train).max() <= of(Side::Test).min() && values.varies()
    }

    pub fn rows(&self, side: Side) -> Vec<u32> {
        rows_where(self.sides.len(), |row| self.sides[row] == side)
    }
}
