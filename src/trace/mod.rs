//! Dates a training column: which feature of the exports it is, and when that was read.

mod dating;
mod mapping;
mod reading;
mod scan;
mod search;

pub use dating::{Agreement, Dating, date};
pub use search::{Catalogue, by_name};
