//! How running work hears "stop" and reports progress.

use crate::{Error, Result};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

#[derive(Debug, Default)]
pub struct Monitor {
    stopped: AtomicBool,
    done: AtomicUsize,
}

impl Monitor {
    pub fn stop(&self) {
        self.stopped.store(true, Relaxed);
    }

    pub fn check(&self) -> Result<()> {
        if self.stopped.load(Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// Counts rules tried or steps taken. Training stops by itself, so there is no total.
    pub fn advance(&self, steps: usize) -> Result<()> {
        self.done.fetch_add(steps, Relaxed);
        self.check()
    }

    pub fn done(&self) -> usize {
        self.done.load(Relaxed)
    }
}
