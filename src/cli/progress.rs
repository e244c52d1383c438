//! Says what a long run is doing. A quick one says nothing.

use std::io::Write;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use crate::values::text::printable;

const PATIENCE: Duration = Duration::from_secs(2);

pub struct Progress(Sender<String>);

impl Progress {
    /// Runs `work`, naming on standard error each stage that is under way once it has taken a while.
    pub fn during<T>(stage: &str, work: impl FnOnce(&Self) -> T) -> T {
        let (stages, begun) = mpsc::channel();
        let (start, mut unsaid) = (Instant::now(), Some(stage.to_string()));
        std::thread::scope(|scope| {
            scope.spawn(move || {
                loop {
                    match begun.recv_timeout(PATIENCE) {
                        Ok(stage) => unsaid = Some(stage),
                        Err(RecvTimeoutError::Timeout) => {}
                        Err(RecvTimeoutError::Disconnected) => break,
                    }
                    if let Some(stage) = unsaid.take_if(|_| start.elapsed() >= PATIENCE) {
                        warn(&format!("[{:>3}s] {stage}", start.elapsed().as_secs()));
                    }
                }
            });
            work(&Self(stages))
        })
    }

    pub fn begin(&self, stage: &str) {
        // The reporter outlives the work, so this cannot fail.
        let _ = self.0.send(stage.into());
    }
}

pub fn warn(line: &str) {
    // With nowhere to say it, there is nothing more to do.
    let _ = writeln!(std::io::stderr(), "{}", printable(line));
}
