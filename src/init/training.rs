//! The training table that `--train` names, and which of its columns are its keys.

use std::path::Path;

use super::plan::{Labelled, Plan};
use super::roles::{edition_column, link_to_account, named_account};
use super::survey::{Column, File};
use super::words;
use crate::error::{Error, Result};
use crate::values::{names, period_end};

/// A shared cutoff has at least this many rows, and a table has this many times the rows of a sample of it.
const ROWS_PER_CUTOFF: usize = 10;

/// `train`, which is relative to where the command runs, as the config in `folder` names it.
pub fn relative(folder: &Path, train: &Path) -> Result<String> {
    let whole = |path: &Path| path.canonicalize().map_err(|e| Error::reading(path, e));
    if !train.exists() {
        let fix = "run the pipeline once, so that init can see the table's columns";
        return Err(Error::new(train.display(), "there is no such training table", fix));
    }
    let (train, folder) = (whole(train)?, whole(folder)?);
    Ok(train.strip_prefix(&folder).unwrap_or(&train).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
}

/// The column of two values that is named like a label. `churned_last_year` is a feature.
fn target(file: &File) -> Option<&Column> {
    let is_binary = |column: &&Column| (1..=3).contains(&column.sample.len());
    let named = [words::CHURNED, words::TARGET, words::RENEWED].into_iter().filter_map(|words| file.find(words));
    let says_churn = |column: &&Column| {
        let name = column.name.to_lowercase();
        name.contains("churn") && !["last", "prev", "prior", "before", "ever"].iter().any(|word| name.contains(word))
    };
    let others: Vec<&Column> = file.columns.iter().filter(is_binary).filter(says_churn).collect();
    named.chain(others.first().copied().filter(|_| others.len() == 1)).find(is_binary)
}

pub fn recognise<'a>(plan: &Plan<'a>, file: &'a File) -> Result<Labelled<'a>> {
    let account = link_to_account(plan, file).or_else(|| named_account(file)).ok_or_else(|| {
        let fix = "have the pipeline write each row's account id, as the exports spell it";
        Error::new(file.label(), "none of its columns names an account", fix)
    })?;
    Ok(Labelled { file, account, label: target(file), edition: edition_column(plan, file) })
}

/// The column whose name says that rows are scored then or, failing that, the only one of a few shared times or periods.
pub fn cutoff<'a>(labelled: &Labelled<'a>) -> Option<&'a Column> {
    let file = labelled.file;
    let is_period =
        |column: &Column| !column.sample.is_empty() && column.sample.iter().all(|text| period_end(text).is_some());
    let times = || file.columns.iter().filter(|column| column.is_time || is_period(column));
    let says_cutoff = |column: &&Column| {
        let name = names::fold(&column.name);
        ["cutoff", "asof", "snapshot", "scor", "predict", "observ"].iter().any(|word| name.contains(word))
    };
    // A cohort, or the year in which an account joined, is a feature.
    let is_shared = |column: &&Column| {
        let words = names::words(&column.name);
        let is_only_time = words.iter().all(|word| words::OF_CUTOFFS.contains(&word.as_str()));
        is_only_time && column.sample.len() * ROWS_PER_CUTOFF <= file.rows
    };
    let shared = Vec::from_iter(times().filter(is_shared));
    file.find_time(words::CUTOFF)
        .or(times().find(says_cutoff))
        .or(shared.first().copied().filter(|_| shared.len() == 1))
}

/// Whether a file is another output of the pipeline that writes `train`, or a few rows of one.
pub fn is_made_from_exports(file: &File, train: &File) -> bool {
    let (header, is_key) =
        (train.header(), |column: &Column| column.is_named_like_a_key() || column.is_among(words::CUTOFF));
    let label = target(train).map(|label| &label.name);
    let data = Vec::from_iter(file.columns.iter().filter(|column| !is_key(column) && Some(&column.name) != label));
    let is_of_features = data.iter().all(|column| names::position(&header, &column.name).is_some());
    let is_scored = file.find_time(words::CUTOFF).is_some() || target(file).is_some();
    let is_sample = file.rows * ROWS_PER_CUTOFF <= train.rows && !data.iter().any(|column| column.is_time);
    !data.is_empty()
        && ((is_of_features && (is_scored || is_sample)) || data.iter().all(|column| column.is_among(words::PREDICTED)))
}
