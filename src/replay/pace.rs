//! Counts a pipeline's runs, and says how long the rest will take.

use std::fmt::Display;
use std::time::Duration;

use crate::cancel::Progress;
use crate::error::{Error, ErrorKind, Result};

/// Runs of the command, unless `--runs` says otherwise.
const DEFAULT_RUNS: usize = 14;
/// Fewer could not both prove a column and say what it reads.
const LEAST_RUNS: usize = 10;

pub struct Pace<'a> {
    progress: Progress<'a>,
    pub most_runs: usize,
    pub runs: usize,
    planned: usize,
    spent: Duration,
}

impl<'a> Pace<'a> {
    pub fn new(most_runs: Option<usize>, progress: Progress<'a>) -> Result<Self> {
        match most_runs.unwrap_or(DEFAULT_RUNS) {
            most_runs @ LEAST_RUNS.. => Ok(Self { progress, most_runs, runs: 0, planned: 1, spent: Duration::ZERO }),
            few => {
                Err(Error::new("--runs", format!("{few} cannot prove anything"), format!("allow {LEAST_RUNS} or more")))
            }
        }
    }

    /// There will be at least this many runs in all.
    pub fn expect(&mut self, runs: usize) {
        self.planned = self.planned.max(runs);
    }

    pub fn runs_left(&self) -> usize {
        self.most_runs.saturating_sub(self.runs)
    }

    pub fn run<T>(&mut self, run: impl FnOnce() -> T) -> T {
        self.expect(self.runs + 1);
        let left = self.spent.checked_div(self.runs as u32).map(|each| each * (self.planned - self.runs) as u32);
        self.runs += 1;
        (self.progress)(&match left {
            Some(left) => format!("replay: run {} of {}, about {} s left", self.runs, self.planned, left.as_secs() + 1),
            None => format!("replay: run 1 of at most {}", self.most_runs),
        });
        let started = std::time::Instant::now();
        let outcome = run();
        self.spent += started.elapsed();
        outcome
    }

    /// An error in the latest run, whose copy held `copy`.
    pub fn error(&self, what: impl Display, copy: impl Display, fix: impl Display) -> Error {
        Error::new(format!("replay, run {}", self.runs), format!("{what}; the copy held {copy}"), fix)
            .of_kind(ErrorKind::Pipeline)
    }
}
