//! The native half of the Python package. It converts arguments and results, and decides nothing.

mod call;
mod errors;
mod reports;
mod table;

use std::ffi::OsString;
use std::path::PathBuf;

use leakcheck::{AuditOptions, BuildOptions, Given, RewindOptions, ScanOptions, UpliftOptions};
use pyo3::prelude::*;

use call::{Pipeline, interruptibly, options};
use reports::{Report, UpliftReport};
use table::{Frame, Table};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A config's path, its text if it is not in that file, and the tables that are in memory.
type Exports = (PathBuf, Option<String>, Vec<(String, Frame)>);

fn given((path, config, tables): Exports, training: Option<Frame>) -> (PathBuf, Given) {
    let tables = tables.into_iter().map(|(name, frame)| (name, frame.0)).collect();
    (path, Given { config, tables, training: training.map(|frame| frame.0) })
}

#[pyfunction]
fn audit(
    py: Python,
    exports: Exports,
    train: Option<Frame>,
    pipeline: Option<Pipeline>,
    flags: Vec<OsString>,
) -> PyResult<Report> {
    let (path, given) = given(exports, train);
    let mut options = AuditOptions { given, ..options(flags)? };
    let audit = |replay| {
        options.replay = replay;
        leakcheck::audit(path, &options)
    };
    interruptibly(py, pipeline, audit).map(Report)
}

/// The table, and what was left out of it.
#[pyfunction]
fn build(
    py: Python,
    exports: Exports,
    pipeline: Option<Pipeline>,
    flags: Vec<OsString>,
) -> PyResult<(Option<Table>, Vec<String>)> {
    let (path, given) = given(exports, None);
    // The flag is required, and an empty path then asks for the table itself.
    let flags = [vec!["--output=-".into()], flags].concat();
    let mut options = BuildOptions { given, output: PathBuf::new(), ..options(flags)? };
    let build = |replay| {
        options.replay = replay;
        leakcheck::build(path, &options)
    };
    interruptibly(py, pipeline, build).map(|built| (built.table.map(Table), built.messages))
}

/// The files that were written, and what could not be rebuilt.
#[pyfunction]
fn rewind(py: Python, exports: Exports, flags: Vec<OsString>) -> PyResult<(Vec<PathBuf>, Vec<String>)> {
    let (path, given) = given(exports, None);
    let options = RewindOptions { given, ..options(flags)? };
    interruptibly(py, None, |_| leakcheck::rewind(path, &options)).map(|rewound| (rewound.files, rewound.messages))
}

#[pyfunction]
fn scan(py: Python, name: PathBuf, frame: Option<Frame>, flags: Vec<OsString>) -> PyResult<Report> {
    let mut options: ScanOptions = options(flags)?;
    options.table.frame = frame.map(|frame| frame.0);
    interruptibly(py, None, |_| leakcheck::scan(name, &options)).map(Report)
}

#[pyfunction]
fn uplift(py: Python, name: PathBuf, frame: Option<Frame>, flags: Vec<OsString>) -> PyResult<UpliftReport> {
    let mut options: UpliftOptions = options(flags)?;
    options.table.frame = frame.map(|frame| frame.0);
    interruptibly(py, None, |_| leakcheck::uplift(name, &options)).map(UpliftReport)
}

/// Runs the command line, and gives its exit status.
#[pyfunction]
fn main(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| leakcheck::cli::run_with(arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Report, Table, UpliftReport, audit, build, main, rewind, scan, uplift};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
