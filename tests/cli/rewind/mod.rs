//! `rewind`: the exports as they stood.

mod formats;
mod properties;
mod records;
