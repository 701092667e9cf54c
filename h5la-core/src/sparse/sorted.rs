//! The arrays of a matrix that needs no tidying, for callers that copy many small matrices.

use super::index::{Index, with_slice};
use super::{IndexSlice, Orientation, SparseView, Structure};
use crate::Result;
use crate::mapper::SparseIndex;
use crate::transfer::View;

/// Lanes whose pointers start at zero, and each of which strictly ascends within bounds.
#[derive(Debug)]
pub struct SortedLanes<'a> {
    pointers: IndexSlice<'a>,
    indices: IndexSlice<'a>,
    values: &'a View<'a>,
}

impl SparseView<'_> {
    /// The matrix's own arrays, if they are just those of [`to_compressed`](Self::to_compressed).
    pub fn sorted_lanes(&self, orientation: Orientation) -> Result<Option<SortedLanes<'_>>> {
        let Structure::Compressed(own, lanes) = self.structure else { return Ok(None) };
        let Some(pointers) = lanes.pointers.filter(|_| own == orientation) else { return Ok(None) };
        let (entries, indices, values) = (self.count_entries()?, lanes.indices, &self.values);
        let is_whole = pointers.get(0) == 0 && [indices.len(), values.len()] == [entries; 2];
        Ok((is_whole && self.is_sorted()).then_some(SortedLanes { pointers, indices, values }))
    }
}

fn convert<I: SparseIndex>(indices: IndexSlice, converted: &mut Vec<I>) {
    with_slice!(indices, all => converted.extend(all.iter().map(|index| I::from_index(index.get()))));
}

impl SortedLanes<'_> {
    /// Adds the pointers, and the indices, to vectors of types that can hold them.
    pub fn copy_structure<P: SparseIndex, I: SparseIndex>(
        &self,
        pointers: &mut Vec<P>,
        indices: &mut Vec<I>,
    ) {
        convert(self.pointers, pointers);
        convert(self.indices, indices);
    }

    /// The value of each entry.
    pub fn values(&self) -> &View<'_> {
        self.values
    }
}
