//! A line of progress on a terminal, for runs that are slow enough to need one.

use std::io::IsTerminal;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::base::text::printable;

const PATIENCE: Duration = Duration::from_millis(500);
const FRAME: Duration = Duration::from_millis(100);

pub struct RenderProgress {
    bar: ProgressBar,
    /// The thread that draws, which ends when the sender is dropped.
    painter: Option<(Sender<()>, JoinHandle<()>)>,
}

impl RenderProgress {
    pub fn start(steps: usize) -> Self {
        let bar = ProgressBar::with_draw_target(Some(steps as u64), ProgressDrawTarget::hidden());
        if let Ok(style) = ProgressStyle::with_template("{spinner} {pos}/{len} {wide_msg}") {
            bar.set_style(style);
        }
        let painter = (steps > 0 && std::io::stderr().is_terminal()).then(|| {
            let (running, stopped) = mpsc::channel();
            let bar = bar.clone();
            let paint = move || {
                let still_running = |wait| stopped.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
                if still_running(PATIENCE) {
                    bar.set_draw_target(ProgressDrawTarget::stderr());
                    while still_running(FRAME) {
                        bar.tick();
                    }
                    bar.finish_and_clear();
                }
            };
            Some((running, std::thread::Builder::new().spawn(paint).ok()?))
        });
        Self { bar, painter: painter.flatten() }
    }

    pub fn step<T>(&self, what: &str, work: impl FnOnce() -> T) -> T {
        self.bar.set_message(printable(what).into_owned());
        let outcome = work();
        self.bar.inc(1);
        outcome
    }
}

impl Drop for RenderProgress {
    fn drop(&mut self) {
        if let Some((running, painter)) = self.painter.take() {
            drop(running);
            // The line must be gone before the report starts. A painter that died has nothing to clear.
            let _ = painter.join();
        }
    }
}
