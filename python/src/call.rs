//! Calls the library with the GIL released, while the caller's thread watches for Ctrl-C and runs their pipeline.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use leakcheck::{Cancel, FunctionError, PipelineFunction, ReplayOptions, Tables};
use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;

use crate::errors::raise;
use crate::table::{Frame, Table};

const SIGNAL_POLL: Duration = Duration::from_millis(50);

/// A function of the tables by name, the most runs of it, how many accounts to try, and the files of its code.
pub type Pipeline = (Py<PyAny>, Option<usize>, Option<String>, Vec<PathBuf>);

/// One run's tables, and where its result goes.
type Request = (Tables, Sender<PyResult<leakcheck::Table>>);

/// Keyword arguments are parsed as the flags that they mirror, so that both have the same defaults and checks.
pub fn options<T: clap::Args>(flags: Vec<OsString>) -> PyResult<T> {
    let command = T::augment_args(clap::Command::new("leakcheck").no_binary_name(true).disable_help_flag(true));
    let parsed = command.try_get_matches_from(flags).and_then(|matches| T::from_arg_matches(&matches));
    parsed.map_err(|error| {
        let text = error.to_string();
        PyValueError::new_err(text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default().to_string())
    })
}

pub fn interruptibly<T: Send>(
    py: Python,
    pipeline: Option<Pipeline>,
    work: impl FnOnce(ReplayOptions) -> leakcheck::Result<T> + Send,
) -> PyResult<T> {
    let (requests, inbox) = mpsc::channel::<Request>();
    let (mut function, mut replay) = (None, ReplayOptions::default());
    if let Some((own, runs, accounts, function_files)) = pipeline {
        let accounts = accounts.map(|text| text.parse()).transpose();
        let accounts = accounts.map_err(|fix| PyValueError::new_err(format!("accounts: {fix}")))?;
        function = Some(own);
        replay = ReplayOptions { function: Some(relay(requests.clone())), runs, accounts, function_files, ..replay };
    }
    let (cancel, function) = (&Cancel::default(), function.as_ref());
    let (outcome, interruption) = py.detach(move || {
        std::thread::scope(|scope| {
            let worker = scope.spawn(move || {
                // When this is dropped, the caller's thread wakes.
                let _open = requests;
                cancel.watch(|| work(replay))
            });
            let mut interruption = None;
            while !worker.is_finished() {
                let stopped = match inbox.recv_timeout(SIGNAL_POLL) {
                    Ok((tables, reply)) => answer(function, tables, &reply),
                    Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals().err()),
                    Err(RecvTimeoutError::Disconnected) => break,
                };
                if let Some(error) = stopped {
                    cancel.cancel();
                    interruption.get_or_insert(error);
                }
            }
            (worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), interruption)
        })
    });
    interruption.map_or_else(|| outcome.map_err(|error| raise(py, &error)), Err)
}

/// Hands each run to the caller's thread, which is where their connections and signals are.
fn relay(requests: Sender<Request>) -> PipelineFunction {
    PipelineFunction(Arc::new(move |tables| {
        let (reply, result) = mpsc::channel();
        requests.send((tables, reply)).map_err(|_| FunctionError::from("the caller has gone"))?;
        Ok(result.recv()??)
    }))
}

/// Runs the pipeline, and gives any exception that is no fault of it, such as `KeyboardInterrupt`.
fn answer(function: Option<&Py<PyAny>>, tables: Tables, reply: &Sender<PyResult<leakcheck::Table>>) -> Option<PyErr> {
    Python::attach(|py| {
        let tables: Vec<(String, Table)> = tables.into_iter().map(|(name, table)| (name, Table(table))).collect();
        let result = function?.call1(py, (tables,)).and_then(|frame| frame.extract::<Frame>(py));
        let stop = result
            .as_ref()
            .err()
            .filter(|error| !error.is_instance_of::<PyException>(py))
            .map(|error| error.clone_ref(py));
        reply.send(result.map(|frame| frame.0)).ok().and(stop)
    })
}
