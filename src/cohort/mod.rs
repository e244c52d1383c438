//! Who is under audit: accounts, the links that lead to them, the calendar and the outcomes.

mod accounts;
pub mod aliases;
mod assemble;
mod calendar;
mod cases;
mod cutoffs;
mod dataset;
mod day_start;
mod derive;
mod existence;
mod exports;
mod joins;
mod keys;
mod labelled;
mod links;
mod lookalikes;
mod lookup;
mod misread_names;
mod name_doubts;
mod near_misses;
mod oddities;
mod sampled;
mod scoring;
mod settled;
mod spellings;
mod suggestions;
mod training;
mod unmatched;

pub use accounts::Accounts;
pub use calendar::{Calendar, edition_named_in, edition_within};
pub use cases::{Case, Cohort, Period};
pub use dataset::{Dataset, Joined, load, load_while};
pub use derive::UNSETTLED;
pub use exports::{Exports, Pending};
pub use keys::read_replayed;
pub use labelled::{LabelledRow, LabelledTable, labels, require_features, require_two_classes};
pub use near_misses::{NEAR_MISS, hours_late, missed_snapshots};
pub use suggestions::uncontested;
pub use unmatched::{Candidate, Doubt, Unmatched};

pub use sampled::Sampled;
pub use scoring::cohort_at;
