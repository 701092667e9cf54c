//! Cuts an array into large boxes of whole chunks.

use super::Array;
use crate::raw::Layout;

impl Array {
    /// The extents of boxes that hold up to `values` values of a selection as long as `lens`, or
    /// else one chunk. They span the later axes as far as they can.
    pub(crate) fn slab_extents(&self, lens: &[usize], values: usize) -> Vec<usize> {
        let mut extents = match self.layout() {
            _ if self.dataset().is_none() => {
                return self.shape.iter().map(|&len| len.max(1)).collect();
            }
            Layout::Chunked(chunk) => chunk.clone(),
            _ => vec![1; lens.len()],
        };
        let mut room = extents.iter().fold(values, |room, len| room / len).max(1);
        for (axis, extent) in extents.iter_mut().enumerate().rev() {
            let units = lens[axis].div_ceil(*extent).max(1);
            *extent = if units <= room { self.shape[axis].max(1) } else { room * *extent };
            room = (room / units).max(1);
        }
        extents
    }
}
