//! Cuts an array into large boxes of whole chunks.

use smallvec::SmallVec;

use super::region::Direction;
use super::tiles::Cell;
use super::{Array, Pick, View};
use crate::raw::Layout;

impl Array {
    /// The extents of boxes that hold up to `values` values of a selection as long as `lens`, or
    /// else one chunk. They span the later axes as far as they can.
    pub(crate) fn slab_extents(&self, lens: &[usize], values: usize) -> Vec<usize> {
        let rank = lens.len() - self.item_axes;
        let mut extents = match self.layout() {
            _ if self.dataset().is_none() && self.item_axes == 0 => {
                return self.shape.iter().map(|&len| len.max(1)).collect();
            }
            Layout::Chunked(chunk) => chunk.clone(),
            _ => vec![1; rank],
        };
        extents.extend(&self.shape[rank..]);
        let mut room = extents.iter().fold(values, |room, len| room / len).max(1);
        for (axis, extent) in extents.iter_mut().enumerate().rev() {
            let units = lens[axis].div_ceil(*extent).max(1);
            *extent = if units <= room { self.shape[axis].max(1) } else { room * *extent };
            room = (room / units).max(1);
        }
        extents
    }

    /// The cells of a dataset whose elements are arrays, of which libhdf5 reads no less than one.
    pub(super) fn item_cells(&self, picks: &[Pick]) -> SmallVec<[Cell; 4]> {
        let (shape, item) = self.shape.split_at(self.shape.len() - self.item_axes);
        let size = View::len_of(item).saturating_mul(self.element_size());
        let mut cells = match self.layout() {
            Layout::Chunked(chunk) => Cell::chunks(chunk, false),
            _ => Cell::slabs(shape, picks, size, None, Direction::Read),
        };
        cells.extend(Cell::chunks(item, true));
        cells
    }
}
