//! Typed, encoded columns: what a cell's text means.

mod cell;
mod dictionary;
pub mod key;
mod number;
mod typing;

pub use cell::{Cell, Kind, Levels, Values};
pub use dictionary::{Dictionary, RUN};
pub use number::{Decimal, formatted_number, plain_number};
pub use typing::{Conventions, Locale, Unclear, as_levels, boolean, interpret, is_null, is_placeholder, settle_order};
