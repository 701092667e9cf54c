//! Spreads numbered tasks over rayon's current pool.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::{Error, Result, raw};

/// Waking a thread costs about as much as copying this many bytes.
const BYTES_PER_THREAD: usize = 512 << 10;

/// A thread takes neighbouring tasks of about this cost at once, so that two threads seldom fault
/// in the same huge page.
const BYTES_PER_CLAIM: usize = 32 << 20;

/// How many threads to use on work that costs as much as copying `bytes`.
pub(crate) fn threads_for(bytes: usize) -> usize {
    // Workers need libhdf5's lock, so a caller that holds it must not wait for them.
    if bytes < 2 * BYTES_PER_THREAD || raw::lock_is_held() {
        return 1;
    }
    rayon::current_num_threads().min(bytes / BYTES_PER_THREAD)
}

/// Runs `task` for each number below `count`, with one state per thread. The tasks together cost
/// as much as copying `bytes`. Of the errors, the one from the lowest number is returned.
pub(crate) fn for_each<S: Default>(
    count: usize,
    bytes: usize,
    task: &(dyn Fn(&mut S, usize) -> Result<()> + Sync),
) -> Result<()> {
    spread(count, bytes, BYTES_PER_CLAIM, task)
}

/// As [`for_each`], with the tasks started in order. A file is written fastest from front to back.
pub(super) fn for_each_in_order<S: Default>(
    count: usize,
    bytes: usize,
    task: &(dyn Fn(&mut S, usize) -> Result<()> + Sync),
) -> Result<()> {
    spread(count, bytes, 0, task)
}

fn spread<S: Default>(
    count: usize,
    bytes: usize,
    claim_bytes: usize,
    task: &(dyn Fn(&mut S, usize) -> Result<()> + Sync),
) -> Result<()> {
    let threads = if count > 1 { threads_for(bytes).min(count) } else { 1 };
    if threads == 1 {
        let mut state = S::default();
        return (0..count).try_for_each(|number| task(&mut state, number));
    }
    let longest_claim = (claim_bytes / bytes.div_ceil(count)).max(1);
    let (next, end) = (AtomicUsize::new(0), AtomicUsize::new(count));
    let failure = Mutex::new(None::<Error>);
    let work = || {
        let mut state = S::default();
        loop {
            // Claims shrink towards the end, so that the threads finish together.
            let left = count.saturating_sub(next.load(Ordering::Relaxed));
            let claim = (left / (2 * threads)).clamp(1, longest_claim);
            let first = next.fetch_add(claim, Ordering::Relaxed);
            for number in first..first + claim {
                if number >= end.load(Ordering::Relaxed) {
                    return;
                }
                if let Err(error) = task(&mut state, number) {
                    let mut failure = failure.lock().expect("no task runs under this lock");
                    if number < end.fetch_min(number, Ordering::Relaxed) {
                        *failure = Some(error);
                    }
                }
            }
        }
    };
    rayon::in_place_scope(|scope| {
        (1..threads).for_each(|_| scope.spawn(|_| work()));
        work();
    });
    failure.into_inner().expect("no task runs under this lock").map_or(Ok(()), Err)
}

/// An address that tasks share. Each of them writes only to a part of its own.
#[derive(Clone, Copy)]
pub(crate) struct Shared(*mut u8);

// SAFETY: the address alone gives no access; each use argues for its own.
unsafe impl Send for Shared {}
// SAFETY: as above.
unsafe impl Sync for Shared {}

impl Shared {
    pub fn new(address: *mut u8) -> Self {
        Self(address)
    }

    pub fn at(self, offset: usize) -> *mut u8 {
        self.0.wrapping_add(offset)
    }
}
