//! The versioned results of an audit, a scan and an uplift analysis. They hold facts, and renderers only format them.

mod audit;
mod drift;
mod item;
mod money;
mod record;
mod sanity;
mod uplift;

pub use audit::*;
pub use drift::*;
pub use item::*;
pub use money::*;
pub use record::*;
pub use sanity::*;
pub use uplift::*;

pub use crate::config::Phase;
pub use crate::source::{Input, LeftOut, Note, NoteKind};
pub use crate::stats::Estimate;
pub use crate::stats::uplift::Fifth;
