//! Reads the entries of a stored compressed matrix, checking them on the way.

use std::ops::Range;
use std::sync::Mutex;

use super::check::Checker;
use super::extents::Extents;
use super::faults::{invalid_index, out_of_bounds};
use super::index;
use super::select::{Kept, Lookup};
use super::{
    Compressed, IndexSlice, IndexTypes, Lanes, Orientation, SparseRequest, StoredSparse, Summing,
};
use crate::transfer::{Array, Context, Monitor, Pick, Shared};
use crate::{ElementType, Error, Result};

/// How many entries are held at a time when not all of them are kept.
pub(super) const BATCH: usize = 1 << 19;

/// A compressed matrix that is being read.
pub(super) struct Reader<'a> {
    pub stored: &'a StoredSparse,
    pub orientation: Orientation,
    pub pointers: &'a Array,
    pub indices: &'a Array,
}

/// Reads batches of whole lanes, and keeps a part of each lane.
struct Sifter {
    /// Keeps its chunks, one of which may span many batches.
    stored: StoredSparse,
    lookup: Lookup,
    whole: Compressed,
    kept: Vec<Mutex<Kept>>,
}

impl Sifter {
    /// Appends to `result`, and says whether the new lanes surely ascend strictly.
    fn append(
        &mut self,
        extents: Extents,
        result: &mut Compressed,
        lossy: bool,
        check: impl Fn(usize) -> Result<()>,
    ) -> Result<bool> {
        if extents.len <= BATCH {
            return self.append_at_once(extents, result, lossy, &check);
        }
        // A long lane is sifted in parts.
        let all = Pick::from_ranges(extents.entries.iter().cloned());
        let (mut is_sorted, mut last_index, before) = (true, None, result.values.len());
        for first in (0..extents.len).step_by(BATCH) {
            let end = extents.len.min(first + BATCH);
            let (part, goes_on) = extents.part(&all, first..end)?;
            is_sorted &= self.append_at_once(part, result, lossy, &check)?;
            let indices = IndexSlice::of(&self.whole.indices);
            is_sorted &= last_index.is_none_or(|last| last < indices.get(0));
            last_index = goes_on.then(|| indices.get(indices.len() - 1));
            result.pointers.truncate(result.pointers.len() - usize::from(goes_on));
            result.expect_more(result.values.len() - before, end, extents.len);
        }
        Ok(is_sorted)
    }

    fn append_at_once(
        &mut self,
        extents: Extents,
        result: &mut Compressed,
        lossy: bool,
        check: impl Fn(usize) -> Result<()>,
    ) -> Result<bool> {
        let reader = self.stored.reader()?.expect("the matrix is compressed");
        self.whole.reset(reader.orientation.lanes_first([extents.count(), reader.lane_len()]));
        let read = reader.read_entries(extents, &mut self.whole, Context::default());
        let is_sorted = read.map_err(Error::without_position)?;
        self.lookup.append(&self.whole, result, lossy, check, &mut self.kept)?;
        Ok(is_sorted && self.lookup.keeps_order())
    }
}

impl Reader<'_> {
    /// Reads the selection in the stored orientation.
    pub(super) fn read(&self, request: &SparseRequest, types: &IndexTypes) -> Result<Compressed> {
        let (orientation, shape) = (self.orientation, request.picks.each_ref().map(Pick::len));
        let lanes = orientation.lanes_first(request.picks.each_ref())[0];
        let check = |entries| types.check(orientation, shape, entries);
        let mut result = Compressed::empty(shape, orientation, types, &request.element)?;
        let mut is_sorted = true;
        if let Some(mut sifter) = self.sifter(request)? {
            let monitor = Monitor::new(request.progress, lanes.len());
            self.for_each_extents(lanes, &ElementType::U64, BATCH, &mut |extents| {
                let count = extents.count();
                is_sorted &= sifter.append(extents, &mut result, request.lossy, check)?;
                result.expect_more(result.values.len(), result.pointers.len() - 1, lanes.len());
                monitor.as_ref().map_or(Ok(()), |monitor| monitor.advance(count))
            })?;
        } else {
            self.for_each_extents(lanes, &types.pointer, usize::MAX, &mut |extents| {
                check(extents.len)?;
                let monitor = Monitor::new(request.progress, 2 * extents.len);
                let context =
                    Context { lossy: request.lossy, monitor: monitor.as_ref(), check: None };
                is_sorted = self.read_entries(extents, &mut result, context)?;
                Ok(())
            })?;
        }
        if !is_sorted {
            result.tidy(self.summing(request))?;
        }
        Ok(result)
    }

    /// Reads the selection in batches of a bounded number of entries, and visits each with the
    /// number of lanes before it.
    pub(super) fn for_each_batch(
        &self,
        request: &SparseRequest,
        visit: &mut dyn FnMut(usize, &Compressed) -> Result<()>,
    ) -> Result<()> {
        let orientation = self.orientation;
        let [lanes, within] = orientation.lanes_first(request.picks.each_ref());
        let (types, mut sifter) = (IndexTypes::working(within.len()), self.sifter(request)?);
        let mut batch = Compressed::empty([0; 2], orientation, &types, &request.element)?;
        let (monitor, mut first) = (Monitor::new(request.progress, lanes.len()), 0);
        self.for_each_extents(lanes, &types.pointer, BATCH, &mut |extents| {
            let (count, lossy) = (extents.count(), request.lossy);
            batch.reset(orientation.lanes_first([count, within.len()]));
            let is_sorted = match &mut sifter {
                Some(sifter) => sifter.append(extents, &mut batch, lossy, |_| Ok(())),
                None => {
                    self.read_entries(extents, &mut batch, Context { lossy, ..Context::default() })
                }
            };
            let origin = orientation.lanes_first([first, 0]);
            is_sorted
                .and_then(
                    |is_sorted| if is_sorted { Ok(()) } else { batch.tidy(self.summing(request)) },
                )
                .map_err(|error| {
                    error.map_position(|at| vec![origin[0] + at[0], origin[1] + at[1]])
                })?;
            visit(first, &batch)?;
            first += count;
            monitor.as_ref().map_or(Ok(()), |monitor| monitor.advance(count))
        })
    }

    fn summing(&self, request: &SparseRequest) -> Summing {
        match self.stored.values.element_type() {
            stored if *stored == request.element => Summing::Own,
            _ if self.stored.values.holds_bools() => Summing::Logical,
            _ if request.lossy => Summing::Rounded,
            _ => Summing::Exact,
        }
    }

    fn lane_len(&self) -> usize {
        self.orientation.lanes_first(self.stored.shape)[1]
    }

    /// `None` if whole lanes are selected.
    fn sifter(&self, request: &SparseRequest) -> Result<Option<Sifter>> {
        let within = self.orientation.lanes_first(request.picks.each_ref())[1];
        if within.is_all(self.lane_len()) {
            return Ok(None);
        }
        let (types, element) =
            (IndexTypes::working(self.lane_len()), self.stored.values.element_type());
        Ok(Some(Sifter {
            stored: self.stored.clone().map_arrays(Array::keeping_chunks),
            lookup: Lookup::new(within)?,
            whole: Compressed::empty([0; 2], self.orientation, &types, element)?,
            kept: Vec::new(),
        }))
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
        let lane_len = self.lane_len();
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
                index::lower(start.at(block.start * width), block.len(), width, base);
                IndexSlice::new(start.at(block.start * width), block.len(), width)
            };
            checker
                .check(indices, block.start)
                .map_err(|entry| out_of_bounds(self.indices, picks[0].get(entry), base, lane_len))
        };
        // The transfer checks each run of a list on its own, which does not pay for short ones.
        let is_scattered = matches!(&picks[0], Pick::Runs(runs) if len / runs.len() < 256);
        let checked = Context { check: (!is_scattered).then_some(&check), lossy: false, ..context };
        let read = result.indices.extend_with(&[len], |mut room| {
            self.indices.read_picks(&picks, &mut room, checked)?;
            if is_scattered { check(0..len) } else { Ok(()) }
        });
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
