//! Reports on long operations, and lets the user stop them.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, PoisonError};

use crate::Result;
use crate::error::ensure;

/// How far an operation has come, in units of work whose size is not specified.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The work done so far.
    pub done: u64,
    /// All the work, which is never less than `done`.
    pub total: u64,
}

impl Progress {
    /// The share that is done, from 0 to 1.
    pub fn fraction(self) -> f64 {
        if self.total == 0 { 1.0 } else { self.done as f64 / self.total as f64 }
    }
}

#[derive(Clone)]
pub(crate) struct Callback(pub Arc<dyn Fn(Progress) -> ControlFlow<()> + Send + Sync>);

impl fmt::Debug for Callback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Callback")
    }
}

/// Counts the work of one operation. Workers call the callback one at a time.
pub(crate) struct Monitor {
    callback: Callback,
    state: Mutex<(Progress, ControlFlow<()>)>,
}

impl Monitor {
    pub fn new(callback: Option<&Callback>, total: usize) -> Option<Self> {
        let state =
            Mutex::new((Progress { done: 0, total: total as u64 }, ControlFlow::Continue(())));
        callback.map(|callback| Self { callback: callback.clone(), state })
    }

    pub fn advance(&self, work: usize) -> Result<()> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let (progress, verdict) = &mut *state;
        if verdict.is_continue() {
            progress.done = progress.total.min(progress.done.saturating_add(work as u64));
            *verdict = (self.callback.0)(*progress);
        }
        ensure!(verdict.is_continue(), Cancelled, "cancelled by the progress callback");
        Ok(())
    }
}
