//! Tables in and out: reading CSV, Parquet, workbooks and tables in memory, the writers, and stored snapshots.
//!
//! Open a [`Source`], say which columns are wanted and in what [`Role`], then read it into a [`Frame`].

mod batch;
mod bytes;
mod changed;
mod column;
mod decode;
mod delimited;
mod edits;
mod folder;
mod frame;
mod layout;
mod ledger;
mod location;
mod memory;
mod open;
mod origin;
pub mod output;
mod parquet;
mod part;
mod rewrite;
pub mod snapshot;
mod stored;
mod workbook;
mod write;

pub use changed::save_changed;
pub use column::{Role, TextColumn};
pub use decode::TextDecoder;
pub use edits::Edits;
pub use folder::Folder;
pub use frame::{Frame, Slot};
pub use layout::UNNAMED;
pub use ledger::{Input, Ledger, LeftOut, Note, NoteKind};
pub use location::{Location, SOURCE_COLUMN, file_stem, is_table_file};
pub use memory::Table;
pub use open::{Source, read_as_text, sheet_names};
pub use origin::Origin;
pub use rewrite::{copy_file, rewrite};
pub use write::{NewColumn, NewTable, guarded};
