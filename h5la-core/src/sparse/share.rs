//! One process's lanes of a compressed matrix that several write together.

use super::write::{at_entry, rebased};
use super::{Lanes, Orientation, SparseLayout, SparseView, Structure};
use crate::Result;
use crate::raw::Node;
use crate::transfer::{Array, Context, Storage, View};

/// A block of lanes, and where it goes in the whole matrix.
pub(crate) struct Share<'a> {
    /// CSC, sorted, and with no repeats or unused slots.
    pub block: &'a SparseView<'a>,
    pub lanes_before: usize,
    pub entries_before: usize,
    /// Whether the first pointer is this share's to write.
    pub is_first: bool,
}

impl SparseLayout {
    /// Makes the unnamed values, indices and pointers of a matrix of this size.
    pub fn create(
        &self,
        file: &Node,
        lanes: usize,
        entries: usize,
        storage: &Storage,
    ) -> Result<[Array; 3]> {
        let create = |element, len| Array::create(file, &self.spec(element, len, storage));
        Ok([
            create(&self.element, entries)?,
            create(&self.index, entries)?,
            create(&self.pointer, lanes + 1)?,
        ])
    }
}

impl Share<'_> {
    fn lanes(&self) -> Lanes<'_> {
        let Structure::Compressed(_, lanes) = self.block.structure else {
            unreachable!("a sorted block has lanes")
        };
        lanes
    }

    fn entries(&self) -> std::ops::Range<usize> {
        let lanes = self.lanes();
        lanes.start(0)..lanes.start(lanes.count())
    }

    pub fn write_values(&self, array: &Array, context: Context) -> Result<()> {
        let values = self.block.values.clone().narrowed(0, self.entries());
        let written = array.write_view(&[self.entries_before], &values, context);
        written
            .map_err(|error| at_entry(error, Orientation::Columns, self.lanes(), self.lanes_before))
    }

    pub fn write_indices(&self, array: &Array, context: Context) -> Result<()> {
        let indices = self.lanes().indices.part(self.entries()).view_for(array.element_type());
        array.write_view(&[self.entries_before], &indices, context)
    }

    pub fn write_pointers(&self, array: &Array) -> Result<()> {
        let lanes = self.lanes();
        let write = |first, part: &View| {
            array.write_view(&[self.lanes_before + first], part, Context::default())
        };
        rebased(lanes, usize::from(!self.is_first)..lanes.count() + 1, self.entries_before, write)
    }
}
