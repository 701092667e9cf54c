//! Reads the entries of a stored compressed matrix, checking them on the way.

use std::ops::Range;

use super::check::Checker;
use super::extents::Extents;
use super::faults::{invalid_index, out_of_bounds};
use super::index::with_width;
use super::select::Lookup;
use super::{
    Compressed, IndexSlice, IndexTypes, Lanes, Orientation, SparseRequest, StoredSparse, Summing,
};
use crate::transfer::{Array, Context, Monitor, Pick, Shared};
use crate::{Error, Result};

/// How many entries are held at a time when not all of them are kept.
pub(super) const BATCH: usize = 1 << 19;

/// A compressed matrix that is being read.
pub(super) struct Reader<'a> {
    pub stored: &'a StoredSparse,
    pub orientation: Orientation,
    pub pointers: &'a Array,
    pub indices: &'a Array,
}

impl Reader<'_> {
    /// Reads the selection in the stored orientation.
    pub(super) fn read(&self, request: &SparseRequest, types: &IndexTypes) -> Result<Compressed> {
        let (orientation, shape) = (self.orientation, request.picks.each_ref().map(Pick::len));
        let [lanes, within] = orientation.lanes_first(request.picks.each_ref());
        let lane_len = orientation.lanes_first(self.stored.shape)[1];
        let stored_type = self.stored.values.element_type();
        let summing = match stored_type {
            _ if *stored_type == request.element => Summing::Own,
            _ if self.stored.values.holds_bools() => Summing::Logical,
            _ if request.lossy => Summing::Rounded,
            _ => Summing::Exact,
        };
        let check = |entries| types.check(orientation, shape, entries);
        let mut result = Compressed::empty(shape, orientation, types, &request.element)?;

        if within.is_all(lane_len) {
            self.for_each_extents(lanes, &types.pointer, usize::MAX, &check, &mut |extents| {
                let monitor = Monitor::new(request.progress, 2 * extents.len);
                let context =
                    Context { lossy: request.lossy, monitor: monitor.as_ref(), check: None };
                let is_sorted = self.read_entries(extents, &mut result, context)?;
                if is_sorted { Ok(()) } else { result.tidy(summing) }
            })?;
            return Ok(result);
        }

        // A chunk may span many batches.
        let keeping = self.stored.clone().map_arrays(Array::keeping_chunks);
        let reader = keeping.reader()?.expect("the matrix is compressed");
        let (lookup, working) = (Lookup::new(within), IndexTypes::working(lane_len));
        let monitor = Monitor::new(request.progress, lanes.len());
        reader.for_each_extents(lanes, &working.pointer, BATCH, &|_| Ok(()), &mut |extents| {
            let count = extents.pointers.len() - 1;
            let mut batch = Compressed::empty(
                orientation.lanes_first([count, lane_len]),
                orientation,
                &working,
                stored_type,
            )?;
            reader
                .read_entries(extents, &mut batch, Context::default())
                .map_err(Error::without_position)?;
            lookup.append(&batch, &mut result, request.lossy, check)?;
            monitor.as_ref().map_or(Ok(()), |monitor| monitor.advance(count))
        })?;
        result.tidied(summing)
    }

    /// Fills an empty matrix with whole lanes, and says whether they strictly ascend.
    fn read_entries(
        &self,
        extents: Extents,
        result: &mut Compressed,
        context: Context,
    ) -> Result<bool> {
        let (picks, len, base) =
            ([Pick::from_ranges(extents.entries)], extents.len, self.stored.base);
        let lane_len = self.orientation.lanes_first(self.stored.shape)[1];
        result.pointers = extents.pointers;
        result.indices.reserve(len)?;

        let (start, width) =
            (Shared::new(result.indices.at(0)), result.indices.element_type().size());
        let checker = Checker::new(
            Lanes::new(IndexSlice::of(&result.pointers), IndexSlice::U16(&[])),
            lane_len,
        );
        let check = |block: Range<usize>| {
            // SAFETY: the transfer has just filled this block, and no other task touches it.
            let indices = unsafe {
                if base > 0 {
                    with_width!(width, I => {
                        let indices = std::slice::from_raw_parts_mut(start.at(block.start * width).cast::<I>(), block.len());
                        indices.iter_mut().for_each(|index| *index = index.wrapping_sub(base as I));
                    });
                }
                IndexSlice::new(start.at(block.start * width), block.len(), width)
            };
            checker
                .check(indices, block.start)
                .map_err(|entry| out_of_bounds(self.indices, picks[0].get(entry), base, lane_len))
        };
        let checked = Context { check: Some(&check), lossy: false, ..context };
        let read = result
            .indices
            .extend_with(&[len], |mut room| self.indices.read_picks(&picks, &mut room, checked));
        read.map_err(|error| invalid_index(self.indices, error, |entry| picks[0].get(entry)))?;
        let is_sorted = checker.is_sorted(IndexSlice::of(&result.indices));

        let read = result.values.extend_with(&[len], |mut room| {
            self.stored.values.read_picks(&picks, &mut room, context)
        });
        read.map_err(|error| match error.position() {
            Some(_) => error.map_position(|entry| result.position_of(entry[0])),
            None => self.stored.values.locate(error),
        })?;
        Ok(is_sorted)
    }
}
