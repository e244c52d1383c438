//! Tables in and out: reading CSV, Parquet and workbooks, the writers, and stored snapshots.
//!
//! Open a [`Source`], say which columns are wanted and in what [`Role`], then read it into a [`Frame`].

mod batch;
mod column;
mod delimited;
mod frame;
mod layout;
mod ledger;
mod location;
mod open;
mod origin;
pub mod output;
mod parquet;
mod part;
pub mod snapshot;
mod workbook;
mod write;

pub use column::{Role, TextColumn};
pub use frame::{Frame, Slot};
pub use ledger::{Input, Ledger, LeftOut, Note, NoteKind};
pub use location::{Location, SOURCE_COLUMN, file_stem};
pub use open::{Source, sheet_names};
pub use origin::Origin;
pub use write::{NewColumn, NewTable};
