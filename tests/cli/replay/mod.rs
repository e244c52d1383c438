//! `audit` and `build` with a command.

mod command;
mod subscriptions;
mod verdicts;
