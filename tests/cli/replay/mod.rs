//! `audit` and `build` with a command.

mod command;
mod drawn;
mod subscriptions;
mod verdicts;
