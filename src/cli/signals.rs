//! Lets a replay stop its command and remove its copy before a signal ends the program.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use signal_hook::consts::TERM_SIGNALS;

use crate::cancel::Cancel;
use crate::error::{Error, Result};

/// Runs `work`. If it `needs_cleanup`, a signal cancels it, and ends the program once it has unwound.
pub fn with_cleanup<T: Send>(needs_cleanup: bool, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    if !needs_cleanup {
        return work();
    }
    let (cancel, received) = (Cancel::default(), Arc::new(AtomicUsize::new(0)));
    #[cfg(unix)]
    let signals = [TERM_SIGNALS, &[signal_hook::consts::SIGHUP]].concat();
    #[cfg(not(unix))]
    let signals = TERM_SIGNALS.to_vec();
    for signal in signals {
        let registered = signal_hook::flag::register_usize(signal, received.clone(), signal as usize)
            .and_then(|_| signal_hook::flag::register(signal, cancel.0.clone()));
        registered.map_err(|e| Error::new("leakcheck", "signals cannot be handled", "run it again").caused_by(e))?;
    }
    let outcome = cancel.watch(work);
    if let signal @ 1.. = received.load(Ordering::Relaxed) {
        // If this returns, the cancelled outcome ends the program.
        let _ = signal_hook::low_level::emulate_default_handler(signal as i32);
    }
    outcome
}
