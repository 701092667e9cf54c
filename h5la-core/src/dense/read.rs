//! Reads a stored dense array in logical coordinates.

use std::ops::Range;

use smallvec::SmallVec;

use crate::sparse::{Compressed, Orientation, SparseRequest, sparsify};
use crate::transfer::{Array, Context, Pick, View, ViewMut};
use crate::{Dims, Layout, Order, Result};

/// Where a dense array is, and how its axes run. Every format reduces to this.
#[derive(Clone, Debug)]
pub(crate) struct StoredDense {
    pub array: Array,
    pub order: Order,
    /// Whether a vector is a row.
    pub is_row: bool,
    /// Whether one value of any rank reads as a scalar, as where the writer has no scalars.
    pub may_be_scalar: bool,
}

impl StoredDense {
    pub fn new(array: Array, order: Order) -> Self {
        Self { array, order, is_row: false, may_be_scalar: false }
    }

    /// Turns a list by logical axis into one by stored axis, and back.
    fn reordered<T: Clone>(&self, axes: &[T]) -> SmallVec<[T; 4]> {
        let mut axes: SmallVec<[T; 4]> = axes.iter().cloned().collect();
        if self.order == Order::ColumnMajor {
            axes.reverse();
        }
        axes
    }

    pub fn shape(&self) -> Dims {
        self.reordered(self.array.shape())
    }

    /// The same values with the axes reversed.
    pub fn transposed(self) -> Self {
        let order =
            if self.order == Order::RowMajor { Order::ColumnMajor } else { Order::RowMajor };
        Self { order, is_row: !self.is_row, ..self }
    }

    /// How many boxes of about `values` values cover the array, and their logical ranges in the
    /// order of storage. An array that is declared but hardly stored is refused, as a whole read is.
    pub fn tiles(
        &self,
        values: usize,
    ) -> Result<(usize, impl Iterator<Item = Vec<Range<usize>>> + Send + use<>)> {
        let (array, is_reversed) = (&self.array, self.order == Order::ColumnMajor);
        let shape = array.shape().to_vec();
        let cover = |extents: &[usize]| -> Vec<usize> {
            shape.iter().zip(extents).map(|(len, &extent)| len.div_ceil(extent)).collect()
        };
        let chunks = match array.layout() {
            Layout::Chunked(chunk) => View::len_of(&cover(chunk)),
            _ => 0,
        };
        array.check_backing(
            array.len().saturating_mul(array.element_type().size().max(1)),
            chunks,
        )?;
        let extents = array.slab_extents(&shape, values);
        let counts = cover(&extents);
        let count = View::len_of(&counts);
        let place = move |mut number: usize| {
            let mut ranges = Vec::new();
            for axis in (0..shape.len()).rev() {
                let start = number % counts[axis] * extents[axis];
                ranges.push(start..shape[axis].min(start + extents[axis]));
                number /= counts[axis];
            }
            if !is_reversed {
                ranges.reverse();
            }
            ranges
        };
        Ok((count, (0..count).map(place)))
    }

    /// Reads all values, if [`Array::read_small`] can.
    pub fn read_small(&self, target: ViewMut) -> Result<bool> {
        self.array.read_small(&mut self.stored_room(target))
    }

    fn stored_room<'a>(&self, room: ViewMut<'a>) -> ViewMut<'a> {
        if self.order == Order::ColumnMajor { room.reversed() } else { room }
    }

    /// `target` has the picks' shape, and an error's position is one in it.
    pub fn read(&self, picks: &[Pick], target: ViewMut, context: Context) -> Result<()> {
        let mut target = self.stored_room(target);
        let read = self.array.read_picks(&self.reordered(picks), &mut target, context);
        read.map_err(|error| error.map_position(|position| self.reordered(position).to_vec()))
    }

    /// The values that are not zero of a matrix, or of a vector as the row or column that it is.
    pub fn read_sparse(&self, request: &SparseRequest) -> Result<Compressed> {
        let is_reversed = if self.array.shape().len() == 1 {
            self.is_row
        } else {
            self.order == Order::ColumnMajor
        };
        if !is_reversed {
            return sparsify(&self.array, request);
        }
        let mut request = request.clone();
        request.picks.reverse();
        request.orientation = request.orientation.map(Orientation::flipped);
        let read = sparsify(&self.array, &request).map(Compressed::transposed);
        read.map_err(|error| {
            error.map_position(|position| position.iter().rev().copied().collect())
        })
    }
}
