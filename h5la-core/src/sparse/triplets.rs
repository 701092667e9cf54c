//! Reads a matrix that is stored as the row, the column and the value of each entry.

use std::ops::Range;

use super::bucket::bucket;
use super::faults::{invalid_index, out_of_bounds};
use super::part::Part;
use super::read::BATCH;
use super::select::Lookup;
use super::{Compressed, IndexSlice, IndexTypes, Orientation, SparseRequest, SparseView};
use super::{StoredSparse, StoredStructure, Structure, Summing, index, values};
use crate::error::ensure;
use crate::transfer::{Array, Buffer, Context, Monitor, Pick};
use crate::{Layout, Result, limits};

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
        if shape == self.shape {
            limits::bytes_in_memory(&[self.values.len()], size_of::<u64>())?;
        }
        self.select_triplets(request, &mut |batch| {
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
        self.select_triplets(request, &mut |batch| visit(&view(shape, &batch)))
    }

    /// Triplets have no order, so all their indices are read, however few are selected.
    fn select_triplets(
        &self,
        request: &SparseRequest,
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
        let is_all = (0..2).all(|axis| picks[axis].is_all(self.shape[axis]));
        let lookups = [Lookup::new(&picks[0])?, Lookup::new(&picks[1])?];
        let monitor = Monitor::new(request.progress, len);
        for start in (0..len).step_by(BATCH) {
            let batch = start..len.min(start + BATCH);
            let rows = self.indices(&rows, 0, batch.clone())?;
            let columns = self.indices(&columns, 1, batch.clone())?;
            if is_all {
                visit([rows, columns, read_values(batch.clone())?])?;
            } else if let Some(kept) = keep(&lookups, [&rows, &columns], picks, &|entries| {
                read_values(start + entries.start..start + entries.end)
            })? {
                visit(kept)?;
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

/// The selected ones of some entries, if there are any, at their positions in the result.
fn keep(
    lookups: &[Lookup; 2],
    indices: [&Buffer; 2],
    picks: &[Pick; 2],
    read_values: &dyn Fn(Range<usize>) -> Result<Buffer>,
) -> Result<Option<Triplets>> {
    let [rows, columns] = indices.map(IndexSlice::of);
    let (of_rows, rows) = lookups[0].find(rows);
    let mut candidates = Buffer::new(indices[1].element_type());
    index::extend(&mut candidates, of_rows.iter().map(|&entry| columns.get(entry)))?;
    let (kept, columns) = lookups[1].find(IndexSlice::of(&candidates));
    let (Some(&first), Some(&last)) = (kept.first(), kept.last()) else { return Ok(None) };
    let span = of_rows[first]..of_rows[last] + 1;
    let all = read_values(span.clone())?;

    let element = all.element_type();
    let [row, column] = picks.each_ref().map(|pick| IndexTypes::working(pick.len()).index);
    let mut result = [&row, &column, element].map(Buffer::new);
    index::extend(&mut result[0], kept.iter().map(|&candidate| rows[candidate]))?;
    index::extend(&mut result[1], columns.into_iter())?;
    result[2].reserve(kept.len())?;
    let slots = kept.iter().map(|&candidate| of_rows[candidate] - span.start);
    // SAFETY: the entries ascend, so all lie within the span; the room was just reserved.
    unsafe {
        values::gather(all.at(0), slots, result[2].at(0), element.size());
        result[2].set_len(kept.len());
    }
    Ok(Some(result))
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
