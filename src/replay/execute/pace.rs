//! Counts a pipeline's runs, and says how long the rest will take.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use super::executor::Failure;
use crate::cancel::Progress;
use crate::error::{Error, ErrorKind, Result};

/// The runs that proof takes. Explaining a failure takes two more.
pub const RUNS_OF_PROOF: usize = 4;
/// What each line of progress starts with.
pub const STAGE: &str = "replay: run ";

pub struct Pace<'a> {
    progress: Progress<'a>,
    runs: AtomicUsize,
    first_took: OnceLock<Duration>,
}

impl<'a> Pace<'a> {
    pub fn new(progress: Progress<'a>) -> Self {
        Self { progress, runs: 0.into(), first_took: OnceLock::new() }
    }

    pub fn runs(&self) -> usize {
        self.runs.load(Ordering::Relaxed)
    }

    /// Counts one run, whose copy holds `about`, and says so in its failure.
    pub fn run(&self, about: &str, run: impl FnOnce() -> Result<Option<Failure>>) -> Result<Option<Failure>> {
        let number = self.runs.fetch_add(1, Ordering::Relaxed) + 1;
        (self.progress)(&match (self.first_took.get(), RUNS_OF_PROOF.checked_sub(number)) {
            (Some(each), Some(more)) => {
                let seconds = each.as_secs_f64() * (more + 1) as f64;
                format!("{STAGE}{number} of {RUNS_OF_PROOF}, up to about {} s left", seconds.ceil())
            }
            (None, Some(_)) => format!("{STAGE}{number} of {RUNS_OF_PROOF}"),
            (_, None) => format!("{STAGE}{number}"),
        });
        let started = std::time::Instant::now();
        let failure = run()?;
        self.first_took.get_or_init(|| started.elapsed());
        Ok(failure.map(|Failure { error, has_hung }| {
            let (place, problem) =
                (format!("replay, run {number}"), format!("{}; the copy held {about}", error.problem));
            Failure { error: Error { place, problem, kind: ErrorKind::Pipeline, ..error }, has_hung }
        }))
    }
}
