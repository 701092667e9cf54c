//! Reads a matrix that is stored as the row, the column and the value of each entry.

use std::ops::Range;
use std::sync::OnceLock;

use super::bucket::bucket;
use super::faults::{invalid_index, out_of_bounds};
use super::part::Part;
use super::read::BATCH;
use super::select::Lookup;
use super::{Compressed, IndexSlice, IndexTypes, Orientation, SparseRequest, SparseView};
use super::{StoredSparse, StoredStructure, Structure, Summing, index, values};
use crate::error::ensure;
use crate::transfer::{Array, Buffer, Context, Monitor, Pick, for_each};
use crate::{Layout, Result};

/// The rows, the columns and the values of some entries.
type Triplets = [Buffer; 3];

fn view(shape: [usize; 2], [rows, columns, values]: &Triplets) -> SparseView<'_> {
    let structure = Structure::Triplets([rows, columns].map(IndexSlice::of));
    SparseView::new(shape, structure, values.view(), u64::MAX)
}

impl StoredSparse {
    /// The selection, in lanes of this orientation.
    pub(super) fn read_triplets(
        &self,
        request: &SparseRequest,
        orientation: Orientation,
    ) -> Result<Compressed> {
        let (shape, mut batches) = (request.picks.each_ref().map(Pick::len), Vec::new());
        request.types.check(orientation, shape, 0)?;
        // One large allocation gets huge pages, where many small ones do not.
        let batch_len = if self.is_all(request) { self.values.len().max(1) } else { BATCH };
        self.select_triplets(request, batch_len, &mut |batch| {
            batches.push(batch);
            Ok(())
        })?;
        let entries = batches.iter().map(|batch| batch[0].len()).sum();
        // Too many entries for the types may yet be few enough once repeats are summed.
        let fits = request.types.check(orientation, shape, entries).is_ok();
        let working = IndexTypes::working(orientation.lanes_first(shape)[1]);
        let types = if fits { &request.types } else { &working };
        let parts: Vec<Part> =
            batches.iter().flat_map(|batch| Part::all(&view(shape, batch))).collect();
        let matrix = bucket(&parts, shape, shape, orientation, types, self.values.element_type())?;
        drop(parts);
        drop(batches);
        let matrix = matrix.settled(request)?;
        if fits { Ok(matrix) } else { matrix.view().compress(orientation, &request.types) }
    }

    /// Visits the selected entries in batches, with their values as stored.
    pub(super) fn for_each_triplets(
        &self,
        request: &SparseRequest,
        visit: &mut dyn FnMut(&SparseView) -> Result<()>,
    ) -> Result<()> {
        let shape = request.picks.each_ref().map(Pick::len);
        self.select_triplets(request, BATCH, &mut |batch| visit(&view(shape, &batch)))
    }

    fn is_all(&self, request: &SparseRequest) -> bool {
        (0..2).all(|axis| request.picks[axis].is_all(self.shape[axis]))
    }

    /// Triplets have no order, so all their indices are read, however few are selected.
    fn select_triplets(
        &self,
        request: &SparseRequest,
        batch_len: usize,
        visit: &mut dyn FnMut(Triplets) -> Result<()>,
    ) -> Result<()> {
        let (StoredStructure::Triplets(arrays), None) = (&self.structure, self.reader()?) else {
            unreachable!("the caller found no lanes")
        };
        self.values.converter_to(&request.element, request.lossy)?;
        let (len, picks) = (self.values.len(), &request.picks);
        for array in arrays {
            ensure!(array.len() == len, Corrupt, "the rows, columns and values differ in length");
            let chunks =
                if let Layout::Chunked(chunk) = array.layout() { len / chunk[0] } else { 0 };
            let backed = array.check_backing(len.saturating_mul(size_of::<u64>()), chunks);
            backed.map_err(|error| array.locate(error))?;
        }
        // A chunk may span many batches.
        let [rows, columns, stored] =
            [&arrays[0], &arrays[1], &self.values].map(|array| array.clone().keeping_chunks());
        let read_values = |entries: Range<usize>| {
            let read = stored.read_buffer(
                &[Pick::range(entries)],
                stored.element_type(),
                Context::default(),
            );
            read.map_err(|error| stored.locate(error.without_position()))
        };
        let lookups = [Lookup::new(&picks[0])?, Lookup::new(&picks[1])?];
        let share = |axis: usize| picks[axis].len() as f64 / self.shape[axis] as f64;
        let first_axis = usize::from(share(1) < share(0));
        let monitor = Monitor::new(request.progress, len);
        for start in (0..len).step_by(batch_len) {
            let batch = start..len.min(start.saturating_add(batch_len));
            let rows = self.indices(&rows, 0, batch.clone())?;
            let columns = self.indices(&columns, 1, batch.clone())?;
            if self.is_all(request) {
                visit([rows, columns, read_values(batch.clone())?])?;
            } else {
                let found = find(&lookups, first_axis, [&rows, &columns].map(IndexSlice::of))?;
                let mut entries = found.iter().flat_map(|found| &found.entries);
                if let Some(&first) = entries.next() {
                    let end = entries.next_back().unwrap_or(&first) + 1;
                    let values = read_values(start + first..start + end)?;
                    visit(gather(&found, picks, &values, first)?)?;
                }
            }
            monitor.as_ref().map_or(Ok(()), |monitor| monitor.advance(batch.len()))?;
        }
        Ok(())
    }

    /// Some of the indices along an axis, counted from zero.
    fn indices(&self, array: &Array, axis: usize, entries: Range<usize>) -> Result<Buffer> {
        let (pick, extent) = ([Pick::range(entries.clone())], self.shape[axis]);
        let element = IndexTypes::working(extent.saturating_add(self.base)).index;
        let read = array.read_buffer(&pick, &element, Context::default());
        let read =
            read.map_err(|error| invalid_index(array, error, |entry| entries.start + entry))?;
        // SAFETY: the buffer holds that many, and is not shared.
        unsafe { index::lower(read.at(0), read.len(), element.size(), self.base) };
        let indices = IndexSlice::of(&read);
        if indices.largest().is_some_and(|largest| largest >= extent) {
            let entry = (0..indices.len()).position(|entry| indices.get(entry) >= extent);
            return Err(out_of_bounds(
                array,
                entries.start + entry.unwrap_or(0),
                self.base,
                extent,
            ));
        }
        Ok(read)
    }
}

/// The selected ones of some entries, in order, and their rows and columns in the result.
struct Found {
    entries: Vec<usize>,
    positions: [Vec<usize>; 2],
}

/// Only what passes along `first_axis` is looked up along the other.
fn find(lookups: &[Lookup; 2], first_axis: usize, indices: [IndexSlice; 2]) -> Result<Vec<Found>> {
    let (len, other_axis) = (indices[0].len(), 1 - first_axis);
    let parts: Vec<OnceLock<Found>> =
        (0..len.div_ceil(Part::ENTRIES)).map(|_| OnceLock::new()).collect();
    for_each(parts.len(), 16 * len, &|(), number| {
        let part = number * Part::ENTRIES..len.min((number + 1) * Part::ENTRIES);
        let (passed, first) = lookups[first_axis].find(indices[first_axis].part(part.clone()));
        let others: Vec<usize> =
            passed.iter().map(|entry| indices[other_axis].get(part.start + entry)).collect();
        let (kept, other) = lookups[other_axis].find(IndexSlice::of_sizes(&others));
        let mut positions = [kept.iter().map(|&candidate| first[candidate]).collect(), other];
        positions.rotate_left(first_axis);
        let entries = kept.iter().map(|&candidate| part.start + passed[candidate]).collect();
        parts[number].get_or_init(|| Found { entries, positions });
        Ok(())
    })?;
    Ok(parts.into_iter().filter_map(OnceLock::into_inner).collect())
}

/// `stored` has the values from the first entry that was found, which is `first`, to the last.
fn gather(found: &[Found], picks: &[Pick; 2], stored: &Buffer, first: usize) -> Result<Triplets> {
    let (element, len) = (stored.element_type(), found.iter().map(|part| part.entries.len()).sum());
    let [row, column] = picks.each_ref().map(|pick| IndexTypes::working(pick.len()).index);
    let mut result = [&row, &column, element].map(Buffer::new);
    result.iter_mut().try_for_each(|array| array.reserve(len))?;
    for Found { positions, .. } in found {
        (0..2).try_for_each(|axis| {
            index::extend(&mut result[axis], positions[axis].iter().copied())
        })?;
    }
    let slots = found.iter().flat_map(|part| &part.entries).map(|entry| entry - first);
    // SAFETY: the entries ascend, so all lie within `stored`; the room was just reserved.
    unsafe {
        values::gather(stored.at(0), slots, result[2].at(0), element.size());
        result[2].set_len(len);
    }
    Ok(result)
}

impl Compressed {
    /// Sorts lanes of triplets, sums repeats in their stored type, and then converts the values.
    pub(super) fn settled(self, request: &SparseRequest) -> Result<Self> {
        let mut matrix = self.tidied(Summing::Own)?;
        if *matrix.values.element_type() != request.element {
            let stored = std::mem::replace(&mut matrix.values, Buffer::new(&request.element));
            matrix.extend_values(&stored.view(), request.lossy)?;
        }
        Ok(matrix)
    }
}
