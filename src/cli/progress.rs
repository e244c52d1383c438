//! Says on standard error what a long run is doing. A quick one says nothing.
//!
//! A thread of its own keeps the time, so the work only names its stages, and none of them can go silent.

use std::io::{IsTerminal, Write, stderr};
use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use crate::source::output;
use crate::values::text::printable;

#[derive(Clone, Copy)]
enum Style {
    /// One line, redrawn every second and erased at the end.
    Live,
    /// A plain line for each stage.
    Log,
}

impl Style {
    /// The seconds for which a run says nothing.
    fn patience(self) -> u64 {
        match self {
            Self::Live => 1,
            Self::Log => 2,
        }
    }
}

pub struct Progress(Sender<String>);

impl Progress {
    /// Runs `work`, which prints nothing, and shows the stage that it has reached.
    pub fn during<T>(stage: &str, work: impl FnOnce(&Self) -> T) -> T {
        Self::while_writing(&[], stage, work)
    }

    /// The same for work that writes `tables` itself. A line that is redrawn would garble one that reaches the screen,
    /// as it may through a pipe.
    pub fn while_writing<T>(tables: &[&Path], stage: &str, work: impl FnOnce(&Self) -> T) -> T {
        let may_reach_screen = tables.iter().any(|path| output::is_stdout(path)) && !Path::new("/dev/stdout").is_file();
        let style = if stderr().is_terminal() && !may_reach_screen { Style::Live } else { Style::Log };
        let (stages, begun) = mpsc::channel();
        std::thread::scope(|scope| {
            scope.spawn(move || show(style, stage.into(), &begun));
            work(&Self(stages))
        })
    }

    pub fn begin(&self, stage: &str) {
        // The reporter outlives the work, so this cannot fail.
        let _ = self.0.send(stage.into());
    }
}

fn show(style: Style, mut stage: String, begun: &Receiver<String>) {
    let (start, mut is_logged, mut width) = (Instant::now(), false, 0);
    loop {
        let to_next_second = Duration::from_secs(1) - Duration::from_nanos(start.elapsed().subsec_nanos().into());
        match begun.recv_timeout(to_next_second) {
            Ok(next) => (is_logged, stage) = (is_logged && next == stage, next),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
        let seconds = start.elapsed().as_secs();
        let line = printable(&format!("[{seconds:>3}s] {stage}"));
        match style {
            _ if seconds < style.patience() => {}
            // Spaces cover the last line, as not every terminal knows the code that erases one.
            Style::Live => {
                write(&format!("\r{line:width$}"));
                width = line.chars().count();
            }
            Style::Log if is_logged => {}
            Style::Log => {
                warn(&line);
                is_logged = true;
            }
        }
    }
    if width > 0 {
        write(&format!("\r{:width$}\r", ""));
    }
}

pub fn warn(line: &str) {
    write(&(printable(line) + "\n"));
}

fn write(text: &str) {
    // With nowhere to say it, there is nothing more to do.
    let _ = stderr().write_all(text.as_bytes());
}
