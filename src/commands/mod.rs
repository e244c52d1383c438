//! The library's entry points. Each reads its options, calls the layers beneath it, and assembles a result.

mod assessed;
mod audit;
mod build;
mod conclude;
mod definitions;
mod mend;
mod options;
mod provenance;
mod record;
mod rewind;
mod scan;
mod since;
mod snapshot;
mod unsettled;
mod uplift;

pub use audit::{AuditOptions, audit};
pub(crate) use audit::{audit_config, load_config};
pub use build::build;
pub(crate) use build::build_config;
pub use options::{BuildOptions, Built, GateOptions};
pub use rewind::{RewindOptions, Rewound, rewind};
pub use scan::{ScanOptions, scan};
pub(crate) use snapshot::take_snapshot;
pub use uplift::{UpliftOptions, uplift};
