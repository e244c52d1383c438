//! The versioned results of an audit, a scan and an uplift analysis. They hold facts, and renderers only format them.

mod audit;
mod drift;
mod item;
mod money;
mod outcome;
mod price;
mod question;
mod record;
mod redaction;
mod replay;
mod sanity;
mod since;
mod split;
mod uplift;

pub use audit::*;
pub use drift::*;
pub use item::*;
pub use money::*;
pub use outcome::*;
pub(crate) use price::price;
pub use question::*;
pub use record::*;
pub use redaction::*;
pub use replay::*;
pub use sanity::*;
pub use since::*;
pub use split::*;
pub use uplift::*;

pub use crate::config::Phase;
pub use crate::source::{Input, LeftOut, Note, NoteKind};
pub use crate::stats::Estimate;
pub use crate::stats::uplift::Fifth;
