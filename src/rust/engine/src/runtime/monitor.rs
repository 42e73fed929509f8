//! How running work hears "stop", reports progress and spreads over threads.

use crate::{Error, Result};
use rayon::prelude::*;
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

/// Maps in order, on the caller's pool if it has one. Rayon's global pool hangs a forked child.
pub fn parallel_map<T: Send, U: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> U + Sync + Send,
) -> Vec<U> {
    if rayon::current_thread_index().is_some() && rayon::current_num_threads() > 1 {
        items.into_iter().collect::<Vec<T>>().into_par_iter().map(work).collect()
    } else {
        items.into_iter().map(work).collect()
    }
}

pub fn try_parallel_map<T: Send, U: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> Result<U> + Sync + Send,
) -> Result<Vec<U>> {
    parallel_map(items, work).into_iter().collect()
}
