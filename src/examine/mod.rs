//! Measures every field and feature: its values, what history proves of it, and where it holds later ones.
//! Nothing here gives a verdict.

mod context;
mod contrast;
mod copies;
mod decided;
mod exported;
mod flat;
mod mismatch;
mod pairs;
mod plan;
mod profile;
mod purge;
mod rebuild;
mod renewal;
mod replayed;
mod rewrite;
mod selection;
mod split;
mod standing;
mod subject;
mod supported;
mod ties;
mod timing;
mod trained;

pub use context::{Context, study_rows};
pub use contrast::Combination;
pub use decided::{Decided, auc_among};
pub use flat::{Flat, FlatOptions};

pub use pairs::{Pair, telling_pairs};
pub use plan::Plan;
pub use profile::{Cut, Slice};
pub use purge::tables_that_look_purged;
pub use replayed::replay_assumptions;
pub use selection::{Choice, Selection, selections};
pub use split::{Side, Timing, UserSplit, examine_split, has_oversampled_training_rows};
pub use standing::{ByReplay, Lack, LateRows, Method, Prediction, Status};
pub use subject::{Subject, describe_assumptions};
pub use supported::{NEAR_PERFECT, strongest_distinct};
pub use ties::{Spike, Ties};
