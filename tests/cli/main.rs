//! leakcheck as a user sees it. One binary, as each links polars.

mod assumptions;
mod crm;
mod docs;
mod errors;
mod files;
mod fixture;
mod gate;
mod history;
mod init;
mod join;
mod outputs;
mod page;
mod records;
mod rewind;
mod scan;
mod stored;
mod support;
mod time;
mod training_rows;
mod unproved;
mod uplift;
mod verdicts;
mod worlds;
