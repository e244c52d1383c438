//! The training table that `--train` names, and which of its columns are its keys.

use std::path::Path;

use super::plan::{Labelled, Plan};
use super::roles::{edition_column, link_to_account, named_account};
use super::survey::{Column, File};
use super::words;
use crate::error::{Error, Result};
use crate::values::names;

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

/// The column of times whose name says that rows are scored then.
pub fn cutoff<'a>(labelled: &Labelled<'a>) -> Option<&'a Column> {
    let times: Vec<&Column> = labelled.file.columns.iter().filter(|column| column.is_time).collect();
    let says_cutoff = |column: &&&Column| {
        let name = names::fold(&column.name);
        ["cutoff", "asof", "snapshot", "scor", "predict", "observ"].iter().any(|word| name.contains(word))
    };
    labelled.file.find_time(words::CUTOFF).or(times.iter().find(says_cutoff).copied())
}
