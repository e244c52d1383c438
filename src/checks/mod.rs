//! Every check, as a pure function from what was measured to flags; and the one place that turns flags into
//! verdicts, waivers, the gate and what survives.

mod auc_climb;
mod catalogue;
mod check;
mod deciding_group;
mod difficulty;
mod far_ahead;
mod future_accounts;
mod gate;
mod history_gap;
mod identifier;
mod item;
mod label_mismatch;
mod late_cutoffs;
mod late_write;
mod near_perfect;
mod no_history;
mod no_match;
mod outscores_rebuild;
mod partial_history;
mod predictive_write;
mod purged_rows;
mod purity;
mod registry;
mod renewal_before_cutoff;
mod renewal_rows;
mod repeated_rows;
mod row_order;
mod rule_says_renewal;
mod selected_rows;
mod separation;
mod suspect_name;
mod telltale_mismatch;
mod treatment_as_feature;
mod unproved_signal;
mod verdict;

pub use catalogue::{Explanation, explanations};
pub use check::{Assessment, Climb, Flag, Run};
pub use gate::{Policy, summary};
pub use history_gap::history_gaps;
pub use item::report_item;
pub use partial_history::stale_snapshots;
pub use registry::{assess, assess_run};
pub use renewal_rows::renewal_rows;
pub use verdict::Survival;
