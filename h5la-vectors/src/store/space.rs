//! The space into which a vector grows.

use std::sync::atomic::{AtomicUsize, Ordering};

use h5la_core::Result;
use h5la_core::storage::{FileEnd, Node};

use super::dataset::Dataset;

pub(super) struct Space {
    end: FileEnd,
    /// How many bytes may yet be skipped to align chunks, if any may.
    allowance: Option<AtomicUsize>,
}

impl Space {
    pub fn of(file: &Node, may_align: bool) -> Result<Self> {
        Ok(Self { end: FileEnd::of(file)?, allowance: may_align.then(AtomicUsize::default) })
    }

    pub fn check_room_for_metadata(&self, datasets: usize) -> Result<()> {
        const METADATA_BYTES: u64 = 16 << 10;
        self.end.check_room(METADATA_BYTES * (2 + datasets as u64))
    }

    /// Confirms that the file may grow as it can when this many bytes go to these datasets.
    pub fn check_room(&self, bytes: usize, datasets: &[&Dataset]) -> Result<()> {
        /// A new block of the chunk index, or a new heap of strings.
        const OVERHEAD_BYTES: usize = 80 << 10;
        const INDEX_ENTRY_BYTES: usize = 48;
        let chunks = datasets.iter().map(|dataset| dataset.chunk_bytes());
        let fixed: usize = chunks.clone().map(|chunk| 3 * chunk + OVERHEAD_BYTES).sum();
        let index = bytes / chunks.min().unwrap_or(1) * INDEX_ENTRY_BYTES;
        // Some chunks may be aligned, or grow in compression.
        self.end.check_room((bytes + bytes / 16 + index + fixed) as u64)
    }

    /// Makes the writing of uncompressed chunks, which must follow at once, cheaper for the kernel.
    pub fn prepare(&self, chunks: usize, chunk_bytes: usize) -> Result<()> {
        /// From this size on, it pays for its system calls.
        const WORTHWHILE_BYTES: usize = 64 << 10;
        /// Alignment may add one part in this many to the file.
        const ALIGNMENT_SHARE: usize = 32;
        const LEAST_ALIGNMENT: usize = 16 << 10;
        let bytes = chunks.saturating_mul(chunk_bytes);
        if bytes < WORTHWHILE_BYTES {
            return Ok(());
        }
        if let Some(allowance) = &self.allowance {
            // Only the holder of libhdf5's lock comes here.
            let mut left = allowance.load(Ordering::Relaxed) + bytes / ALIGNMENT_SHARE;
            let alignment = 1 << chunk_bytes.trailing_zeros().min(left.ilog2());
            if alignment >= LEAST_ALIGNMENT {
                left -= self.end.align(alignment, left)?;
            }
            allowance.store(left, Ordering::Relaxed);
        }
        self.end.preallocate(bytes)
    }
}
