//! Tables in and out: reading CSV, Parquet, workbooks and tables in memory, the writers, and stored snapshots.
//!
//! Open a [`Source`], say which columns are wanted and in what [`Role`], then read it into a [`Frame`].

mod arrow;
mod batch;
mod bytes;
mod changed;
mod column;
mod dataset;
mod decode;
mod delimited;
mod dialect;
pub mod drafts;
mod edits;
mod folder;
mod frame;
#[cfg(test)]
mod fuzz;
mod gzip;
mod layout;
mod ledger;
mod level_notes;
mod location;
mod memory;
mod open;
mod origin;
pub mod output;
mod panics;
mod parquet;
mod part;
mod record_file;
mod rewrite;
mod sheet;
pub mod snapshot;
mod stored;
mod stream;
mod typed;
mod workbook;
mod write;
mod write_parquet;
mod write_sheet;

pub use changed::{deliver, deliver_changed};
pub use column::{Role, TextColumn};
pub use dataset::is_table_file;
pub use decode::TextDecoder;
pub use edits::{ColumnEdits, Edits};
pub use folder::Folder;
pub use frame::{Frame, Slot};
pub use layout::UNNAMED;
pub use ledger::{Input, Ledger, LeftOut, Note, NoteKind};
pub use location::{Location, SOURCE_COLUMN, file_stem};
pub use memory::Table;
pub use open::{Source, read_as_text, sheet_names};
pub use origin::Origin;
pub use rewrite::{Rewritten, copy_file};
pub use stream::ArrowStream;
pub use write::{NewColumn, NewTable, guarded};
