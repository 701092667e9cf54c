//! What changes for an array in a file that MPI ranks share.
//!
//! There libhdf5 makes every transfer itself, and only on the calling thread.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::tiles::Cell;
use super::{Array, ArraySpec, Pick};
use crate::error::ensure;
use crate::raw::{Container, Node};
use crate::{Result, TextStyle};

/// Each tile of a collective transfer is a meeting of all ranks, so tiles are far larger than a cache.
const COLLECTIVE_TILE_BYTES: usize = 8 << 20;

/// MPI counts in `int`, and not every MPI-IO copes with a larger transfer.
const COLLECTIVE_CALL_BYTES: usize = 1 << 30;

impl ArraySpec {
    /// The nearest to this that the file's driver allows.
    pub(super) fn suited_to(&self, file: &Node) -> Result<Cow<'_, Self>> {
        if !file.is_shared() {
            return Ok(Cow::Borrowed(self));
        }
        ensure!(
            self.block_axis.is_none(),
            Unsupported,
            "a file on the MPI driver cannot be filled block by block; use `mpi::write_rows` or `mpi::write_cols`"
        );
        // libhdf5 writes variable-length strings to attributes there, but not to datasets.
        let style = match self.text.0 {
            TextStyle::Variable => TextStyle::Fixed { utf8: true, terminated: false },
            fixed => fixed,
        };
        Ok(Cow::Owned(Self { text: (style, self.text.1), ..self.clone() }))
    }
}

impl Array {
    pub(super) fn is_shared(&self) -> bool {
        self.node().is_some_and(Node::is_shared)
    }

    /// Refuses a write that the MPI driver can only make collectively.
    pub(super) fn check_shared_write(&self, container: &Container) -> Result<()> {
        ensure!(
            self.filters().is_empty() || container.is_collective(),
            Unsupported,
            "on the MPI driver, only `write_rows` and `write_cols` can compress or add checksums"
        );
        Ok(())
    }

    /// Whether a collective transfer of this many elements has to be cut up. libhdf5 holds all the
    /// filtered chunks of one call in memory.
    pub(super) fn exceeds_collective_call(&self, len: usize) -> bool {
        !self.filters().is_empty()
            || len.saturating_mul(self.element_size()) > COLLECTIVE_CALL_BYTES
    }

    /// About the most that one collective call of this many ranks adds to the file. A rank's tile
    /// may cover only part of each chunk that it touches.
    #[cfg(feature = "mpi")]
    pub(crate) fn collective_call_bytes(&self, ranks: usize) -> u64 {
        let chunk = match self.layout() {
            crate::Layout::Chunked(chunk) => super::View::len_of(chunk) * self.element_size(),
            _ => 0,
        };
        let whole = self.len().saturating_mul(self.element_size()).saturating_add(chunk);
        whole.min(ranks.saturating_mul(4 * COLLECTIVE_TILE_BYTES.max(chunk))) as u64
    }

    pub(super) fn collective_cells(&self, picks: &[Pick]) -> SmallVec<[Cell; 4]> {
        let lens: Vec<usize> = picks.iter().map(|pick| pick.bounds().len()).collect();
        let values = COLLECTIVE_TILE_BYTES / self.element_size().max(1);
        Cell::chunks(&self.slab_extents(&lens, values), false)
    }
}
