//! Reads a sparse matrix into a dense one.

use super::index::{Index, with_slice};
use super::part::Part;
use super::{Compressed, SparseRequest, StoredSparse};
use crate::Result;
use crate::transfer::{Buffer, Shared, ViewMut, copy_element, for_each};

/// Reads the selection into `target`, a matrix of that shape and of the request's element type.
pub(crate) fn densify(
    stored: &StoredSparse,
    request: &SparseRequest,
    mut target: ViewMut,
) -> Result<()> {
    target.fill(&Buffer::zeroed(&request.element, 1)?.view())?;
    stored.for_each_batch(request, |first, batch| {
        let axis = batch.orientation.lanes_first([0, 1])[0];
        batch.scatter(target.reborrow().narrowed(axis, first..first + batch.shape[axis]))
    })
}

impl Compressed {
    /// Writes the entries into a matrix of this shape and type, and leaves the rest as it is.
    fn scatter(&self, target: ViewMut) -> Result<()> {
        let target = target.0;
        assert!(target.shape[..] == self.shape && target.element == *self.values.element_type());
        let [lane_stride, index_stride] =
            self.orientation.lanes_first([target.strides[0], target.strides[1]]);
        let (lanes, size) = (self.lanes(), target.element.size());
        let [values, start] = [self.values.at(0), target.start.cast_mut()].map(Shared::new);
        let batches = lanes.batches(Part::ENTRIES);
        for_each(batches.len(), 64 * self.values.len(), &|(), batch| {
            let (values, start) = (values.at(0), start.at(0));
            with_slice!(lanes.indices, indices => for lane in batches[batch].clone() {
                let entries = lanes.entries(lane);
                for (entry, index) in entries.clone().zip(&indices[entries]) {
                    let offset = lane as isize * lane_stride + index.get() as isize * index_stride;
                    // SAFETY: the indices of a `Compressed` lie within its shape, which is the
                    // target's, and each lane belongs to one task.
                    unsafe { copy_element(values.add(entry * size), start.offset(offset), size) };
                }
            });
            Ok(())
        })
    }
}
