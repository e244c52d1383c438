//! Each feature's value for the rows under audit, at an instant and over time.

mod declare;
mod feature;
mod generate;
mod index;
mod join;
mod known;
mod measure;
mod steps;
mod total;
mod writes;

pub use declare::declared;
pub use feature::{Feature, Recipe};
pub use generate::{fields, generated, ordinary, traceable};
pub use join::{Join, When};
pub use known::Known;
pub use measure::Measure;
pub use steps::Steps;
pub use writes::SourceWrite;
