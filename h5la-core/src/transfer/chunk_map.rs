//! A chunked dataset as ranges of bytes in its file, reached without libhdf5 or its lock.

use std::fs;

use super::Array;
use super::region::{Direction, transfer_run};
use crate::raw::{ChunkPlace, Layout, Rows};
use crate::{Dims, Result};

/// A walk of the whole index pays if a read needs at least one chunk in this many.
const SPARSEST_USE: usize = 8;

/// Where the chunks of a dataset lie. Of one that is not listed, nothing is known.
pub(super) struct ChunkMap {
    file: fs::File,
    grid: Grid,
    /// In the order of their numbers.
    places: Vec<(u64, ChunkPlace)>,
}

struct Grid {
    shape: Dims,
    chunk: Dims,
}

impl Grid {
    /// A chunk's position in row-major order, if it is within the shape.
    fn number(&self, origin: impl Iterator<Item = u64>) -> Option<u64> {
        let mut axes = origin.zip(self.shape.iter().zip(&self.chunk));
        axes.try_fold(0u64, |number, (start, (&len, &extent))| {
            let (len, extent) = (len as u64, extent as u64);
            let earlier = number.checked_mul(len.div_ceil(extent)).filter(|_| start < len)?;
            earlier.checked_add(start / extent)
        })
    }
}

impl ChunkMap {
    /// The map for a read that needs this many chunks, if it is safe and pays.
    pub fn new(array: &Array, needed: usize) -> Result<Option<Self>> {
        let (Some((node, container)), Layout::Chunked(chunk)) = (array.dataset(), array.layout())
        else {
            return Ok(None);
        };
        // A filtered chunk moves when it is rewritten, and its old place may go to another object.
        let may_move = !array.filters().is_empty() && node.is_writable()?;
        let Some(file) = node.descriptor()?.filter(|_| !may_move) else { return Ok(None) };
        let grid = Grid { shape: array.shape.clone(), chunk: chunk[..].into() };
        let mut places = Vec::new();
        container.visit_chunks(
            chunk,
            needed.saturating_mul(SPARSEST_USE),
            &mut |origin, place| {
                places.extend(grid.number(origin.iter().copied()).map(|number| (number, place)));
            },
        )?;
        places.sort_unstable_by_key(|&(number, _)| number);
        // libhdf5 reads zeros past the end of a file.
        let end = file.metadata()?.len();
        places.retain(|(_, place)| place.bytes > 0 && place.offset + place.bytes <= end);
        Ok(Some(Self { file, grid, places }))
    }

    pub fn find(&self, origin: &[usize]) -> Option<ChunkPlace> {
        let number = self.grid.number(origin.iter().map(|&start| start as u64))?;
        let found = self.places.binary_search_by_key(&number, |&(number, _)| number);
        found.ok().map(|index| self.places[index].1)
    }

    /// # Safety
    ///
    /// `room` is writable for the chunk's bytes, and used by nothing else.
    pub unsafe fn read(&self, place: ChunkPlace, room: *mut u8) -> Result<()> {
        let rows = Rows::single(room, place.bytes as usize);
        // SAFETY: by the caller's word.
        unsafe { transfer_run(&self.file, Direction::Read, place.offset, rows, 0..rows.bytes) }
    }
}
