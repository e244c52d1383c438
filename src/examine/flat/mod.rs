//! A flat table with a target, as `scan` and `uplift` read it.

mod repeats;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::context::Context;

use super::subject::Subject;
use crate::cancel::checkpoint;
use crate::cohort::{labels, require_features, require_two_classes};
use crate::config::Rules;
use crate::error::{Error, Result};
use crate::model::{Split, Study};
use crate::report::Outcome;
use crate::source::{Frame, Input, Ledger, Location, NoteKind, Role, Slot, Source, Table};
use crate::stats::groups::Population;
use crate::stats::scramble;
use crate::values::{CodePage, DateOrder, Decimal, Locale, Values, as_levels, in_order, pick, rows_where, text};

/// How to read a flat table.
#[derive(Debug, Clone, Default, clap::Args)]
pub struct FlatOptions {
    /// The column that holds the outcome; rows where it is blank are left out
    #[arg(long, value_name = "COL")]
    pub target: String,
    /// The value of the target that counts; any other does not [default: true, yes, 1 and the like]
    #[arg(long, value_name = "VALUE", allow_negative_numbers = true)]
    pub positive: Option<String>,
    /// Columns that are not features
    #[arg(long, value_name = "COL")]
    pub ignore: Vec<String>,
    /// A rule file, laid over the built-in rules
    #[arg(long, value_name = "FILE")]
    pub rules: Option<PathBuf>,
    /// The sheet of a workbook
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
    /// How to read 03/04/2025, where the file leaves it open
    #[arg(long, value_enum)]
    pub date_order: Option<DateOrder>,
    /// How to read 1.234, where the file leaves it open
    #[arg(long, value_enum)]
    pub decimal: Option<Decimal>,
    /// The table, if it is in memory. The path is then only its name.
    #[arg(skip)]
    pub frame: Option<Table>,
    /// The encoding of a file that is not Unicode, such as windows-1250
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<CodePage>,
}

impl FlatOptions {
    pub(crate) fn locale(&self) -> Locale {
        Locale { date_order: self.date_order, decimal: self.decimal, encoding: self.encoding, ..Locale::default() }
    }

    fn location(&self, path: &Path) -> Location {
        match &self.frame {
            Some(table) => Location::memory(&path.to_string_lossy(), table.clone()),
            None => Location { sheet: self.sheet.clone(), ..Location::file(path) },
        }
    }

    /// The files that a run on `path` reads.
    pub(crate) fn inputs(&self, path: &Path) -> Vec<PathBuf> {
        self.location(path).paths().into_iter().chain(self.rules.clone()).collect()
    }
}

pub struct Flat<'a> {
    pub frame: Frame<'a>,
    pub rules: Rules,
    pub columns: Vec<Slot>,
    /// The lists and structs that were not ignored.
    pub unread: Vec<String>,
    /// The columns that were asked for by name, as text.
    pub named: Vec<Slot>,
    /// The file's row for each row of the population, with each group's together.
    pub rows: Vec<u32>,
    /// Those are all of its rows, in its order.
    is_as_read: bool,
    pub churned: Vec<bool>,
    accounts: Vec<u32>,
    period_of: Vec<u32>,
    /// Orders rows, or groups, by their contents, so that sorting the file changes no result.
    keys: Vec<u64>,
    /// Some rows may be alike in all but their ids and row numbers. In most tables none are.
    may_repeat: bool,
    /// Sets of the file's rows that copy one another.
    pub copies: Vec<Vec<u32>>,
    outcome_names: Vec<String>,
    pub outcome: Outcome,
    pub ledger: Ledger,
}

impl<'a> Flat<'a> {
    /// `named` are further columns that are not features, each with its flag.
    pub fn read(path: &Path, options: &FlatOptions, locale: &'a Locale, named: &[(&str, &str)]) -> Result<Self> {
        let rules = Rules::load(options.rules.as_deref())?;
        let mut source = Source::open(&options.location(path), locale)?;
        let target = source.want(&options.target, Role::Text, "--target")?;
        let mut taken = vec![source.resolve(&options.target, "")?];
        for name in &options.ignore {
            // A comma separates names, unless it is part of one.
            let names = if source.resolve(name, "").is_ok() { vec![name.as_str()] } else { name.split(',').collect() };
            taken.extend(names.iter().map(|name| source.resolve(name, "--ignore")).collect::<Result<Vec<_>>>()?);
        }
        let mut ledger = Ledger::default();
        if taken.len() > 1 {
            ledger.note(NoteKind::NotChecked, format!("Ignored: {}.", text::list(&taken[1..], 20)));
        }
        taken.extend(named.iter().map(|(name, flag)| source.resolve(name, flag)).collect::<Result<Vec<_>>>()?);
        let named = named.iter().map(|(name, flag)| source.want(name, Role::Text, flag)).collect::<Result<_>>()?;
        let features: Vec<String> = source.names().iter().filter(|name| !taken.contains(name)).cloned().collect();
        let mut columns: Vec<Slot> = features.iter().map(|name| source.want_exactly(name, Role::Value)).collect();
        let mut frame = source.read()?;
        columns.retain(|&slot| frame.is_feature(slot));
        require_features(columns.len(), &frame.origin.name)?;
        let labels = labels(&frame, target, options.positive.as_deref())?;
        let rows = rows_where(labels.len(), |row| labels[row].is_some());
        let mut input = Input::new("table", &frame.origin);
        input.leave_out("it has no target", labels.len() - rows.len());
        ledger.inputs.push(input);
        if rows.is_empty() {
            return Err(Error::new(
                &frame.origin.name,
                "there are no rows with a target",
                "check the file and --target",
            ));
        }
        let churned: Vec<bool> = labels.into_iter().flatten().collect();
        require_two_classes(&churned, &format!("{}, column `{}`", frame.origin.name, frame.name(target)))?;
        frame.type_columns(&columns)?;
        let outcome_names = [frame.name(target).into()].into_iter().chain(options.positive.clone()).collect();
        let counted = churned.iter().position(|&churned| churned).map_or(0, |place| rows[place] as usize);
        let outcome = Outcome::new(frame.name(target), frame.text(target).get(counted));
        let (accounts, period_of) = ((0..rows.len() as u32).collect(), vec![0; rows.len()]);

        let mut flat = Self {
            is_as_read: rows.len() == frame.rows(),
            unread: frame.origin.unread(&taken),
            frame,
            rules,
            columns,
            named,
            rows,
            churned,
            accounts,
            period_of,
            keys: Vec::new(),
            may_repeat: false,
            copies: Vec::new(),
            outcome_names,
            outcome,
            ledger,
        };
        flat.key_rows()?;
        Ok(flat)
    }

    /// Keeps only the rows at `places`, in that order.
    pub fn keep(&mut self, places: &[u32]) {
        (self.rows, self.churned, self.keys) =
            (pick(&self.rows, places), pick(&self.churned, places), pick(&self.keys, places));
        self.is_as_read = false;
        self.accounts.truncate(places.len());
        self.period_of.truncate(places.len());
    }

    /// [`Self::keep`] once rows are grouped, for `places` that are in order.
    pub fn keep_grouped(&mut self, places: &[u32]) {
        let accounts = pick(&self.accounts, places);
        self.keep(places);
        self.number_accounts(|row| accounts[row] == accounts[row - 1]);
    }

    /// `continues` says whether a row is of the same account as the one before.
    fn number_accounts(&mut self, continues: impl Fn(usize) -> bool) {
        for row in 1..self.accounts.len() {
            self.accounts[row] = self.accounts[row - 1] + u32::from(!continues(row));
        }
    }

    /// Sorts rows by their contents and, for each of `first`, by that before all else.
    pub fn sort_by<K: Ord>(&mut self, first: &[K]) -> Vec<u32> {
        let mut order = rows_where(self.rows.len(), |_| true);
        order.sort_unstable_by_key(|&place| (&first[place as usize], self.keys[place as usize]));
        self.keep(&order);
        order
    }

    /// Treats rows that share a value of `slot` as one account. Rows where it is blank stand alone.
    pub fn group_by(&mut self, slot: Slot) -> Result<()> {
        let column = self.frame.keys(slot)?;
        let groups = as_levels(&column.texts.iter().collect::<Vec<_>>()).pick(&pick(&column.codes, &self.rows)).cells;
        let groups = pick(&groups, &self.sort_by(&groups));
        self.number_accounts(|row| groups[row] == groups[row - 1] && !groups[row].is_blank());
        self.keys.iter_mut().zip(groups).for_each(|(key, group)| *key = scramble(*key) ^ group.bits());
        Ok(())
    }

    pub fn values(&self, slot: Slot) -> Result<Cow<'_, Values>> {
        let values = self.frame.values(slot)?;
        Ok(if self.is_as_read { values } else { Cow::Owned(values.pick(&self.rows)) })
    }

    /// A column of [`Self::named`], as whatever type it holds.
    pub fn typed(&self, slot: Slot) -> Result<Values> {
        let column = self.frame.text(slot);
        let texts: Vec<&str> = column.texts.iter().collect();
        let levels = self.frame.interpret(slot, &texts, |code| column.row_of(code as u32))?;
        Ok(levels.unwrap_or_else(|| as_levels(&texts)).pick(&pick(&column.codes, &self.rows)))
    }

    pub fn population(&self) -> Population<'_> {
        Population { churned: &self.churned, accounts: &self.accounts, period_of: &self.period_of, periods: 1 }
    }

    pub fn study(&self, most: usize) -> Study {
        Study::sample(self.population(), most, |row| self.keys[row])
    }

    pub fn context<'c>(&'c self, study: &'c Study, folds: &'c Split) -> Context<'c> {
        let context = Context::new(self.population(), study, folds, &self.rules, self.columns.len());
        Context { outcome_names: self.outcome_names.clone(), ..context }.predicting(self.outcome.clone())
    }

    /// Every column.
    pub fn examine<'s>(&self, context: &Context) -> Result<Vec<Subject<'s>>> {
        let examine = |&slot: &Slot| {
            checkpoint()?;
            let values = self.values(slot)?;
            Ok(Subject::flat(self.frame.name(slot), &self.frame.origin.name, &values, values.kind.name(), context))
        };
        in_order(self.columns.par_iter().map(examine))
    }
}
