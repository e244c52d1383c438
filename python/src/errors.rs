//! The library's errors, as the exceptions in `leakcheck.errors`.

use leakcheck::{Error, ErrorKind};
use pyo3::prelude::*;

pub fn raise(py: Python, error: &Error) -> PyErr {
    let class = match error.kind {
        ErrorKind::Config => "ConfigError",
        ErrorKind::Input => "InputError",
        ErrorKind::Read | ErrorKind::Write => "FileError",
        ErrorKind::Pipeline => "PipelineError",
        _ => "LeakcheckError",
    };
    let made = py
        .import("leakcheck.errors")
        .and_then(|errors| errors.getattr(class)?.call1((&error.place, &error.problem, &error.fix)));
    let raised = made.map_or_else(|failure| failure, PyErr::from_value);
    let cause = error.source.as_ref().and_then(|source| source.downcast_ref::<PyErr>());
    raised.set_cause(py, cause.map(|cause| cause.clone_ref(py)));
    raised
}
