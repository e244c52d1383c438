//! Stand-in models: an encoding, a learner, and a split that keeps the test rows out of both.

mod basis;
mod effect;
mod encode;
mod fit;
mod importance;
mod learner;
mod logistic;
mod study;

pub use effect::{EffectFit, EffectModel, Sample};
pub use encode::{Encoded, Encoding};
pub use fit::Model;
pub use importance::Importance;
pub use learner::Learner;
pub use study::{Split, Study};
