//! The one error type. Every error means "could not audit" and leads to a fix.

use std::fmt::Display;
use std::path::Path;

/// The result of anything that can stop a run.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a run could not finish: where, what was found, and what to do about it.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{place}: {problem}\n  fix: {fix}")]
pub struct Error {
    /// The file and, where known, its line, column or key.
    pub place: String,
    /// What was found there.
    pub problem: String,
    /// What the user can do.
    pub fix: String,
}

impl Error {
    /// An error at `place`.
    pub fn new(place: impl Display, problem: impl Display, fix: impl Display) -> Self {
        Self { place: place.to_string(), problem: problem.to_string(), fix: fix.to_string() }
    }

    pub(crate) fn reading(path: &Path, cause: impl Display) -> Self {
        Self::new(
            path.display(),
            format!("cannot be read ({cause})"),
            "check that the path is right and that the file is whole; paths in a config are relative to it",
        )
    }

    pub(crate) fn writing(path: &Path, cause: impl Display) -> Self {
        Self::new(
            path.display(),
            format!("cannot be written ({cause})"),
            "choose a path in a folder that exists and that you may write to",
        )
    }
}
