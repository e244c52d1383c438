//! Who is under audit: accounts, the links that lead to them, the calendar and the outcomes.

mod accounts;
mod assemble;
mod calendar;
mod cases;
mod dataset;
mod derive;
mod existence;
mod exports;
mod joins;
mod keys;
mod labelled;
mod links;
mod oddities;
mod scoring;
mod settled;
mod training;

pub use accounts::Accounts;
pub use cases::{Case, Cohort, Period};
pub use dataset::{Dataset, Joined, load};
pub use exports::{Exports, Pending};
pub use keys::read_replayed;
pub use labelled::{LabelledRow, LabelledTable, labels, require_features, require_two_classes};
pub use scoring::cohort_at;
