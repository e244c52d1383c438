//! Writing a value as its column would, going by the texts that the column already holds.

mod column;
mod habit;
mod number;
mod time;

pub use column::Spelling;
