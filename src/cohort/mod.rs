//! Who is under audit: accounts, the links that lead to them, the calendar and the outcomes.

mod accounts;
mod assemble;
mod calendar;
mod cases;
mod dataset;
mod derive;
mod exports;
mod joins;
mod labelled;
mod links;
mod scoring;

pub use calendar::UNLISTED_EDITION;
pub use cases::{Case, Cohort, Period};
pub use dataset::{Dataset, Joined, load};
pub use exports::{Exports, Pending};
pub use labelled::{labels, require_features, require_two_classes};
pub use scoring::cohort_at;
