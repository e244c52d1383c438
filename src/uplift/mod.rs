//! Whom a trial says to treat, by risk, by effect or at random.

mod advice;
mod arms;
mod balance;
mod evaluate;
mod score;
mod screen;
mod traits;

pub use arms::assign_arms;
pub use balance::{hidden_confounder, predict_treatment};
pub use evaluate::HeldOut;
pub use score::{write_held_out, write_scores};
pub use screen::{Screened, screen};
