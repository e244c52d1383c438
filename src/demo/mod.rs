//! A seeded simulation of an organiser's CRM, with known leaks.
//!
//! It works out the true value of each feature by its own means, and shares no logic with
//! `history` or `features`, so that it can check them.

mod exports;
mod simulate;
mod training;
mod trial;

use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::source::output;
use exports::FILES;
use simulate::World;

pub use trial::write as write_trial;

const ACCOUNTS_PER_CHUNK: usize = 500;
const SETTINGS: [(&str, &str); 3] = [
    ("leakcheck.toml", include_str!("leakcheck.toml")),
    ("rules.toml", include_str!("rules.toml")),
    ("features.py", include_str!("features.py")),
];

/// Creates `folder`, and refuses to replace any of `names` in it unless forced.
fn prepare<'a>(folder: &Path, names: impl Iterator<Item = &'a str>, force: bool) -> Result<()> {
    if let Some(path) = names.map(|name| folder.join(name)).find(|path| path.exists() && !force) {
        return Err(Error::new(path.display(), "this file already exists", "choose an empty folder, or pass --force"));
    }
    std::fs::create_dir_all(folder).map_err(|e| Error::writing(folder, e))
}

/// Writes the exports, both training tables, their config and a pipeline.
pub fn write(folder: &Path, accounts: usize, seed: u64, force: bool) -> Result<()> {
    prepare(folder, FILES.iter().map(|file| file.0).chain(SETTINGS.map(|file| file.0)), force)?;
    let world = World::new(seed);
    let failed = |e: std::io::Error| Error::writing(folder, e);
    let mut listed = Vec::new();
    let draft = |(name, _): &(&str, &str)| {
        let make = || tempfile::Builder::new().make_in(folder, |path| File::create_new(path).map(BufWriter::new));
        let (listing, file) = crate::source::drafts::create(make)?;
        listed.push(listing);
        Ok((folder.join(name), file))
    };
    let mut drafts: Vec<(PathBuf, _)> = FILES.iter().map(draft).collect::<std::io::Result<_>>().map_err(failed)?;
    let mut append = |sheets: exports::Sheets| {
        let mut pairs = drafts.iter_mut().zip(&sheets.0);
        pairs
            .try_for_each(|((_, file), text)| std::io::Write::write_all(file.as_file_mut(), text.as_bytes()))
            .map_err(failed)
    };
    append(exports::headers(&world))?;
    let chunk = |&first: &usize| {
        let mut sheets = exports::Sheets::default();
        for number in first..accounts.min(first + ACCOUNTS_PER_CHUNK) {
            let account = world.account(number);
            exports::add(&account, &world, &mut sheets);
            training::add(&account, &world, &mut sheets);
        }
        sheets
    };
    for firsts in (0..accounts).step_by(ACCOUNTS_PER_CHUNK).collect::<Vec<_>>().chunks(16) {
        firsts.par_iter().map(chunk).collect::<Vec<_>>().into_iter().try_for_each(&mut append)?;
    }
    for (path, draft) in drafts {
        std::io::Write::flush(&mut draft.persist(path).map_err(|e| failed(e.error))?).map_err(failed)?;
    }
    SETTINGS.iter().try_for_each(|(name, text)| output::write_text(&folder.join(name), text))
}
