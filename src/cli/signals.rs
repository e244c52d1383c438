//! Leaves nothing behind when a signal ends the program: no draft, and no replay's command or copy.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use signal_hook::consts::TERM_SIGNALS;

use crate::cancel::Cancel;
use crate::error::{Error, Result};

/// Set while [`with_cleanup`] answers signals.
static UNWINDS: AtomicBool = AtomicBool::new(false);

/// The signals that would end the program. `nohup` and background jobs have some ignored, and they stay so.
#[cfg(unix)]
fn fatal_signals() -> Vec<i32> {
    let is_ignored = |signal: i32| {
        // SAFETY: zeroes are a valid `sigaction`, and with no new action the call only fills it in.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &raw mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
        }
    };
    TERM_SIGNALS.iter().copied().chain([libc::SIGHUP]).filter(|&signal| !is_ignored(signal)).collect()
}

#[cfg(not(unix))]
fn fatal_signals() -> Vec<i32> {
    TERM_SIGNALS.to_vec()
}

fn unhandled(cause: std::io::Error) -> Error {
    Error::new("leakcheck", "signals cannot be handled", "run it again").caused_by(cause)
}

/// From now on, a signal removes the drafts and then ends the program at once.
pub fn remove_drafts_on_signal() -> Result<()> {
    #[cfg(unix)]
    {
        let mut signals = signal_hook::iterator::Signals::new(fatal_signals()).map_err(unhandled)?;
        let watch = move || {
            for signal in signals.forever().filter(|_| !UNWINDS.load(Ordering::SeqCst)) {
                crate::source::drafts::remove_all_and(|| _ = signal_hook::low_level::emulate_default_handler(signal));
            }
        };
        std::thread::Builder::new().spawn(watch).map_err(unhandled)?;
    }
    Ok(())
}

/// Runs `work`. If it `needs_cleanup`, a signal cancels it, and ends the program once it has unwound.
pub fn with_cleanup<T: Send>(needs_cleanup: bool, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    if !needs_cleanup {
        return work();
    }
    let (cancel, received) = (Cancel::default(), Arc::new(AtomicUsize::new(0)));
    for signal in fatal_signals() {
        let registered = signal_hook::flag::register_usize(signal, received.clone(), signal as usize)
            .and_then(|_| signal_hook::flag::register(signal, cancel.0.clone()));
        registered.map_err(unhandled)?;
    }
    UNWINDS.store(true, Ordering::SeqCst);
    let outcome = cancel.watch(work);
    UNWINDS.store(false, Ordering::SeqCst);
    if let signal @ 1.. = received.load(Ordering::Relaxed) {
        // If this returns, the cancelled outcome ends the program.
        let _ = signal_hook::low_level::emulate_default_handler(signal as i32);
    }
    outcome
}
