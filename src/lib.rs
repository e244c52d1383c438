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
//! `docs/architecture.md` describes the layers beneath.

#![warn(missing_docs)]

mod ask;
mod cancel;
mod checks;
pub mod cli;
mod cohort;
mod commands;
mod config;
mod demo;
mod error;
mod evaluate;
mod examine;
mod features;
mod history;
mod init;
mod limits;
mod model;
pub mod render;
mod replay;
pub mod report;
mod rewind;
mod source;
mod stats;
#[cfg(test)]
mod testing;
mod trace;
mod uplift;
mod values;

pub use cancel::Cancel;
pub use commands::{
    AuditOptions, BuildOptions, Built, GateOptions, RewindOptions, Rewound, ScanOptions, UpliftOptions, audit, build,
    rewind, scan, uplift,
};
pub use config::Given;
pub use error::{Error, ErrorKind, Result};
pub use examine::FlatOptions;
pub use model::{EffectModel, Learner};
pub use replay::{FunctionError, PipelineFunction, ReplayOptions, Sample, Tables};
pub use report::Report;
pub use rewind::Gap;
pub use source::{ArrowStream, Table};
pub use values::{CodePage, DateOrder, Decimal};
