//! The one error type. Every error means "could not audit" and leads to a fix.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

/// The result of anything that can stop a run.
pub type Result<T> = std::result::Result<T, Error>;

type Cause = Box<dyn std::error::Error + Send + Sync>;

/// What went wrong, for callers that treat faults differently.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A config or a rule file is wrong.
    Config,
    /// A table or an option holds something that cannot be audited.
    Input,
    /// A file could not be read.
    Read,
    /// A file could not be written.
    Write,
    /// The stand-in model could not be fitted.
    Model,
    /// The user's pipeline failed, or cannot be replayed.
    Pipeline,
    /// The run was cancelled.
    Cancelled,
}

/// Why a run could not finish: where, what was found, and what to do about it.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{place}: {problem}\n  fix: {fix}")]
pub struct Error {
    /// The kind of fault.
    pub kind: ErrorKind,
    /// The file and, where known, its line, column or key.
    pub place: String,
    /// What was found there.
    pub problem: String,
    /// What the user can do.
    pub fix: String,
    /// The error beneath this one, if there is one.
    #[source]
    pub source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    /// An error in the input at `place`.
    pub fn new(place: impl Display, problem: impl Display, fix: impl Display) -> Self {
        let (place, problem, fix) = (place.to_string(), problem.to_string(), fix.to_string());
        Self { kind: ErrorKind::Input, place, problem, fix, source: None }
    }

    pub(crate) fn of_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    pub(crate) fn caused_by(self, cause: impl Into<Cause>) -> Self {
        Self { source: Some(cause.into().into()), ..self }
    }

    pub(crate) fn reading(path: &Path, cause: impl Into<Cause> + Display) -> Self {
        let fix = "check that the path is right and that the file is whole; paths in a config are relative to it";
        Self::new(path.display(), format!("cannot be read ({cause})"), fix).of_kind(ErrorKind::Read).caused_by(cause)
    }

    pub(crate) fn writing(path: &Path, cause: impl Into<Cause> + Display) -> Self {
        let fix = match is_out_of_space(&cause.to_string()) {
            true => "the disk is full: free some space, or write to another disk",
            false => "choose a path in a folder that exists and that you may write to",
        };
        Self::new(path.display(), format!("cannot be written ({cause})"), fix)
            .of_kind(ErrorKind::Write)
            .caused_by(cause)
    }
}

/// The writers of Parquet and workbooks keep only the words of the system's error, which end in its number.
fn is_out_of_space(message: &str) -> bool {
    use std::io::ErrorKind::{QuotaExceeded, StorageFull};
    let code = message.split_once("(os error ").and_then(|(_, rest)| rest.split(')').next()?.parse().ok());
    code.is_some_and(|code| matches!(std::io::Error::from_raw_os_error(code).kind(), StorageFull | QuotaExceeded))
}
