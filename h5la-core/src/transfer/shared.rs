//! What changes for an array in a file that MPI ranks share.
//!
//! There libhdf5 makes every transfer itself, and only on the calling thread.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::tiles::Cell;
use super::{Array, ArraySpec, Pick};
use crate::error::ensure;
use crate::raw::{Container, Layout, Node};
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

    /// Whether a collective write of this many elements has to be cut up. libhdf5 holds all the
    /// filtered chunks of one call in memory.
    pub(super) fn exceeds_collective_call(&self, len: usize) -> bool {
        !self.filters().is_empty()
            || len.saturating_mul(self.element_size()) > COLLECTIVE_CALL_BYTES
    }

    /// Cells of whole chunks, which span the later axes as far as they can.
    pub(super) fn collective_cells(&self, picks: &[Pick]) -> SmallVec<[Cell; 4]> {
        let mut extents = match self.layout() {
            Layout::Chunked(chunk) => chunk.clone(),
            _ => vec![1; picks.len()],
        };
        let mut room = extents
            .iter()
            .fold(COLLECTIVE_TILE_BYTES / self.element_size().max(1), |room, len| room / len)
            .max(1);
        for (axis, extent) in extents.iter_mut().enumerate().rev() {
            let units = picks[axis].bounds().len().div_ceil(*extent);
            *extent = if units <= room { self.shape[axis] } else { room * *extent };
            room = (room / units).max(1);
        }
        Cell::chunks(&extents, false)
    }
}
