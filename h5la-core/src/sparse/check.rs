//! Checks indices block by block, in the pass that moves them.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use super::index::{Index, with_slice};
use super::{IndexSlice, Lanes};

/// Finds indices that are out of bounds, and learns whether every lane strictly ascends.
pub(super) struct Checker<'a> {
    /// Only the pointers are used; the indices may not be there yet.
    lanes: Lanes<'a>,
    bound: usize,
    is_unsorted: AtomicBool,
    block_starts: Mutex<Vec<usize>>,
}

/// How many descents of a block are in order, as a new lane begins there. The `starts` lie past the
/// block's first entry, whose pointer would be `origin`.
fn descents_at<I: Index, P: Index>(block: &[I], starts: &[P], origin: usize) -> usize {
    let mut previous = 0;
    let is_descent = |start: &P| {
        let start = start.get() - origin;
        (start != std::mem::replace(&mut previous, start)) & (block[start] <= block[start - 1])
    };
    starts.iter().map(is_descent).map(usize::from).sum()
}

impl<'a> Checker<'a> {
    /// The lanes must have no unused slots.
    pub fn new(lanes: Lanes<'a>, bound: usize) -> Self {
        Self { lanes, bound, is_unsorted: AtomicBool::new(false), block_starts: Mutex::default() }
    }

    /// Checks the indices of the entries from `first` on. Fails with the entry that is out of bounds.
    pub fn check(&self, block: IndexSlice, first: usize) -> Result<(), usize> {
        let (largest, mut descents) = block.scan();
        if largest >= self.bound && block.len() > 0 {
            return Err(
                first + (0..block.len()).position(|k| block.get(k) >= self.bound).unwrap_or(0)
            );
        }
        if let Some(pointers) = self.lanes.pointers.filter(|_| descents > 0 && !self.is_unsorted())
        {
            let origin = first + self.lanes.base;
            let starts =
                pointers.count_up_to(origin)..pointers.count_up_to(origin + block.len() - 1);
            descents -= with_slice!(pointers.part(starts), starts => {
                with_slice!(block, block => descents_at(block, starts, origin))
            });
        }
        if descents > 0 {
            self.is_unsorted.store(true, Ordering::Relaxed);
        }
        self.block_starts.lock().expect("pushing does not panic").push(first);
        Ok(())
    }

    /// Whether disorder has been seen so far.
    pub fn is_unsorted(&self) -> bool {
        self.is_unsorted.load(Ordering::Relaxed)
    }

    /// Whether every lane strictly ascends, once all blocks of `indices` have been checked.
    pub fn is_sorted(&self, indices: IndexSlice) -> bool {
        let starts_lane = |entry| self.lanes.start(self.lanes.lane_of(entry)) == entry;
        let joins_in_order =
            |&entry: &usize| starts_lane(entry) || indices.get(entry - 1) < indices.get(entry);
        !self.is_unsorted()
            && self.block_starts.lock().expect("pushing does not panic").iter().all(joins_in_order)
    }

    /// Checks indices that are already in memory.
    pub fn check_all(&self) -> Result<bool, usize> {
        const BLOCK: usize = 1 << 16;
        let (indices, entries) =
            (self.lanes.indices, self.lanes.start(0)..self.lanes.start(self.lanes.count()));
        let bytes = (entries.len() + self.lanes.count()) * size_of::<u64>();
        let stray = Mutex::new(None::<usize>);
        let task = |(): &mut (), number: usize| {
            let first = entries.start + number * BLOCK;
            if let Err(entry) =
                self.check(indices.part(first..entries.end.min(first + BLOCK)), first)
            {
                let mut stray = stray.lock().expect("assigning does not panic");
                *stray = Some(stray.map_or(entry, |other| other.min(entry)));
            }
            Ok(())
        };
        crate::transfer::for_each(entries.len().div_ceil(BLOCK), bytes, &task)
            .expect("the task never fails");
        stray
            .into_inner()
            .expect("assigning does not panic")
            .map_or_else(|| Ok(self.is_sorted(indices)), Err)
    }
}

/// The error for an index of the caller's matrix that is out of bounds.
pub(super) fn stray_index(index: usize, extent: usize) -> crate::Error {
    crate::error::error!(
        InvalidInput,
        "the matrix holds the index {index}, which is not within 0..{extent}"
    )
}
