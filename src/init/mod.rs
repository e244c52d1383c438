//! `init`: works out what a folder of exports holds, and writes a config and a rule file for it.
//!
//! A guess never vouches for a field: `append_only`, `since` and every phase are offered as comments.

mod draft;
mod links;
mod roles;
mod rules;
mod survey;
mod training;
mod words;

use std::path::{Path, PathBuf};

use crate::config::{self, Config};
use crate::error::{Error, Result};
use crate::source::output;
use draft::RULES_FILE;

/// How to run [`write`].
#[derive(Debug, Clone, Default, clap::Args)]
pub struct InitOptions {
    /// Your training table, whose keys and label are written under [model]
    #[arg(long, value_name = "FILE")]
    pub train: Option<PathBuf>,
    /// Replace the files that init writes, if they exist
    #[arg(long)]
    pub force: bool,
}

/// Writes both files, and gives what to tell the user.
pub fn write(folder: &Path, options: &InitOptions) -> Result<Vec<String>> {
    let [config_path, rules_path] = [config::FILE_NAME, RULES_FILE].map(|name| folder.join(name));
    if let Some(path) = [&config_path, &rules_path].into_iter().find(|path| path.exists() && !options.force) {
        return Err(Error::new(path.display(), "this file already exists", "keep it, or pass --force to replace it"));
    }
    let train = options.train.as_ref().map(|train| training::relative(folder, train)).transpose()?;
    let (files, mut open) = survey::folder(folder, &Vec::from_iter(train.as_deref()))?;
    let train = train.map(|train| survey::file(folder, &train)).transpose()?;
    let mut plan = roles::recognise(&files);
    if plan.tables.is_empty() {
        let why = open.first().map(|first| format!(" ({first})")).unwrap_or_default();
        let fix = "put the CSV, Parquet or xlsx exports there; each table needs a column that names the account";
        return Err(Error::new(folder.display(), format!("it holds no table of accounts or their records{why}"), fix));
    }
    plan.model = train.as_ref().map(|train| training::recognise(&plan, train)).transpose()?;
    let draft = draft::config(&plan);
    open.extend(draft.open);
    let (rules, problem) =
        match Config::parse(&draft.text, &config_path).and_then(|config| rules::suggest(&config, &plan)) {
            Ok(rules) => (rules, None),
            Err(error) => (
                rules::without_history(&plan),
                Some(format!("The audit will stop at {}: {}; {}.", error.place, error.problem, error.fix)),
            ),
        };
    open.extend(problem);
    output::write_text(&rules_path, &rules)?;
    output::write_text(&config_path, &draft.text)?;

    let mut lines = vec![format!("Wrote {} and {}.", config_path.display(), rules_path.display())];
    lines.extend(draft.found.iter().map(|line| format!("  {line}")));
    if !open.is_empty() {
        lines.extend(["".into(), "Not worked out:".into()]);
        lines.extend(open.iter().map(|line| format!("  - {line}")));
    }
    lines.extend([
        "".into(),
        format!("Confirm the commented lines that hold for you, then run: leakcheck audit {}", folder.display()),
    ]);
    Ok(lines)
}
