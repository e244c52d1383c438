//! `audit` and `build` with a command.

mod command;
mod verdicts;
