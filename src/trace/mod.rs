//! Dates a training column: which feature of the exports it is, and when that was read.

mod chance;
mod comparison;
mod dating;
mod later;
mod mapping;
mod matching;
mod reading;
mod scan;
mod search;
mod sift;
mod sketch;

pub use dating::{Agreement, Dating, date};
pub use search::{Catalogue, by_name};
