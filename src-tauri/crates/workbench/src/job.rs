//! Progress and cancelling, for operations that can take long.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use serde::Serialize;
use ts_rs::TS;

use crate::{Error, Result};

hookproof_core::words! {
    Phase {
        /// Counted in bytes; the others are counted in deliveries.
        Reading = 1 "reading",
        Verifying = 2 "verifying",
        Judging = 3 "judging",
        Replaying = 4 "replaying",
        Checking = 5 "checking",
 Sending = 6 "sending",
        Reconciling = 7 "reconciling",
        Searching = 8 "searching",
    }
}

#[derive(Clone, Copy, Debug, Serialize, TS)]
pub struct Progress {
    pub phase: Phase,
    pub done: u64,
    pub total: Option<u64>,
}

#[derive(Clone)]
pub struct Job {
    cancelled: Arc<AtomicBool>,
    paused: Arc<AtomicBool>,
    watcher: Arc<dyn Fn(Progress) + Send + Sync>,
}

impl Default for Job {
    fn default() -> Self {
        Self::watched_by(|_| ())
    }
}

impl Job {
    pub fn watched_by(watcher: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { cancelled: Arc::default(), paused: Arc::default(), watcher: Arc::new(watcher) }
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    /// Only a send takes notice of this.
    pub fn pause(&self, paused: bool) {
        self.paused.store(paused, Ordering::Relaxed);
    }

    pub(crate) fn is_paused(&self) -> bool {
        self.paused.load(Ordering::Relaxed)
    }

    pub(crate) fn report(&self, phase: Phase, done: u64, total: Option<u64>) {
        (self.watcher)(Progress { phase, done, total });
    }

    pub(crate) fn go_on(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::cancelled()) } else { Ok(()) }
    }
}
