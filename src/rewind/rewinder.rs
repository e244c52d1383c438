//! Loads once, and writes any number of copies.

use std::path::{Path, PathBuf};

use super::plan::{Plan, SourceId};
use crate::cohort::{Case, Exports};
use crate::config::Config;
use crate::error::Result;

pub struct Rewinder<'a>(&'a Exports);

/// What rewinding does to one source.
pub struct SourceState {
    pub id: SourceId,
    /// `table.*` or `table.column`.
    pub name: String,
    pub changes: bool,
    pub has_unknowns: bool,
}

pub struct Written;

impl<'a> Rewinder<'a> {
    /// `exports` must have been loaded with `Needs::Rewind` or `Needs::Replay`.
    pub fn new(_config: &'a Config, exports: &'a Exports) -> Result<Self> {
        Ok(Self(exports))
    }

    /// The files that [`Self::write`] writes, relative to the config.
    pub fn files(&self) -> Vec<PathBuf> {
        unimplemented!()
    }

    pub fn sources(&self, _cases: &[Case]) -> Result<Vec<SourceState>> {
        unimplemented!()
    }

    pub fn write(&self, _plan: &Plan, _out: &Path) -> Result<Written> {
        unimplemented!()
    }
}
