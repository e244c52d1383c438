//! Finds the features of a churn model that were written after the renewal began.
//!
//! [`audit`] and [`scan`] return the [`Report`] that the command line prints, and [`render`] formats it.
//!
//! ```
//! use leakcheck::{AuditOptions, report::Verdict};
//!
//! let options = AuditOptions { train: Some("fixtures/expo/train_leaky.csv".into()), ..Default::default() };
//! let report = leakcheck::audit("fixtures/expo", &options)?;
//! let stage = report.features.iter().find(|feature| feature.name == "stage").unwrap();
//! assert!(!report.passed);
//! assert_eq!(stage.verdict, Verdict::Leak);
//! # Ok::<(), leakcheck::Error>(())
//! ```
//!
//! Data flows one way: `config` and `read` fill a `timeline`, `features` answers what was known when,
//! `trace` and `checks` judge it, `commands` assemble a `report`, and `render` formats that.

#![warn(missing_docs)]

mod checks;
pub mod cli;
mod commands;
mod config;
mod demo;
mod error;
mod features;
mod init;
mod limits;
mod model;
mod names;
mod output;
mod read;
mod record;
pub mod render;
pub mod report;
mod snapshot;
mod stats;
mod table;
#[cfg(test)]
mod testing;
mod text;
mod time;
mod timeline;
mod trace;

pub use commands::{
    AuditOptions, BuildOptions, Built, FlatOptions, GateOptions, ScanOptions, UpliftOptions, audit, build, scan, uplift,
};
pub use error::{Error, Result};
pub use model::{EffectModel, Learner};
pub use report::Report;
pub use table::Decimal;
pub use time::DateOrder;
