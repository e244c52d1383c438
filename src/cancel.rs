//! Stopping a run from another thread.

use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::{Error, ErrorKind, Result};

/// As much as a program's main thread has.
const STACK_BYTES: usize = 8 << 20;

thread_local! {
    /// Set on every thread of a run that can be cancelled, so that no function has to pass it on.
    static WATCHED: OnceCell<Cancel> = const { OnceCell::new() };
}

/// A switch that stops runs. Its clones share it.
///
/// ```
/// let cancel = leakcheck::Cancel::default();
/// cancel.cancel(); // usually on a clone, from another thread
/// let outcome = cancel.watch(|| leakcheck::audit("fixtures/expo", &Default::default()));
/// assert_eq!(outcome.unwrap_err().kind, leakcheck::ErrorKind::Cancelled);
/// ```
#[derive(Debug, Clone, Default)]
pub struct Cancel(pub(crate) Arc<AtomicBool>);

impl Cancel {
    /// Stops the runs that watch this switch, each at its next block of rows or feature.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Runs `work` on threads of its own. If it is cancelled, it fails with [`ErrorKind::Cancelled`].
    pub fn watch<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        let switch = self.clone();
        let pool = rayon::ThreadPoolBuilder::new()
            .stack_size(STACK_BYTES)
            .start_handler(move |_| WATCHED.with(|watched| _ = watched.set(switch.clone())))
            .build();
        let pool =
            pool.map_err(|e| Error::new("leakcheck", "no thread could be started", "free some memory").caused_by(e))?;
        pool.install(work)
    }
}

/// Fails if the run that this thread works for has been cancelled.
pub fn checkpoint() -> Result<()> {
    match WATCHED.with(|watched| watched.get().is_some_and(|switch| switch.0.load(Ordering::Relaxed))) {
        true => Err(Error::new("leakcheck", "the run was cancelled", "run it again").of_kind(ErrorKind::Cancelled)),
        false => Ok(()),
    }
}

/// Told the name of each stage as it begins.
pub type Progress<'a> = &'a (dyn Fn(&str) + Sync);
