//! Reports on long operations, and lets the user stop them.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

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

/// Counts the work of one operation. One worker at a time calls the callback, and the others
/// carry on: were they to wait for it, a callback that needs their pool would never end.
pub(crate) struct Monitor {
    callback: Callback,
    state: Mutex<State>,
}

struct State {
    progress: Progress,
    is_reporting: bool,
    is_cancelled: bool,
}

impl Monitor {
    pub fn new(callback: Option<&Callback>, total: usize) -> Option<Self> {
        let progress = Progress { done: 0, total: total as u64 };
        let state = Mutex::new(State { progress, is_reporting: false, is_cancelled: false });
        callback.map(|callback| Self { callback: callback.clone(), state })
    }

    pub fn advance(&self, work: usize) -> Result<()> {
        let lock = || self.state.lock().expect("the callback does not run under this lock");
        let mut state = lock();
        let Progress { done, total } = &mut state.progress;
        *done = done.saturating_add(work as u64).min(*total);
        while !state.is_reporting && !state.is_cancelled {
            let reported = state.progress;
            state.is_reporting = true;
            drop(state);
            let verdict = (self.callback.0)(reported);
            state = lock();
            (state.is_reporting, state.is_cancelled) = (false, verdict.is_break());
            // If the others have finished meanwhile, no one else is left to say so.
            if state.progress == reported || state.progress.done < reported.total {
                break;
            }
        }
        ensure!(!state.is_cancelled, Cancelled, "cancelled by the progress callback");
        Ok(())
    }
}
