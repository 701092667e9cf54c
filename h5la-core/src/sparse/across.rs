//! Reads a sparse matrix from start to end across its lanes, in bounded memory.
//!
//! Any such window needs a pass over all of the matrix. So where there are many windows, one pass
//! sorts the entries into bands in a temporary file, and each window is some of those.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;

use super::bucket::Part;
use super::index::{self, Index, with_slice};
use super::{
    Compressed, IndexSlice, IndexTypes, Orientation, SparseRequest, SparseView, StoredSparse,
    Structure, values,
};
use crate::transfer::{Buffer, Pick};
use crate::{ElementType, Result, raw};

/// A window that takes a pass of its own holds about this many entries.
const DIRECT_ENTRIES: usize = 4 << 20;

/// Up to this many passes cost less than the temporary file.
const DIRECT_WINDOWS: usize = 2;

/// A window from the temporary file holds up to this many entries, unless one band has more.
const SPILLED_ENTRIES: usize = 1 << 20;

/// The most bands. Each batch of entries has an offset in memory for each.
const BANDS: usize = 1024;

/// Consecutive windows of a selection, each of whole blocks of rows or of columns.
pub(crate) struct Windows {
    stored: StoredSparse,
    /// In the orientation of the windows, and of the blocks' element type, in which repeats are summed.
    request: SparseRequest<'static>,
    block_len: usize,
    /// How many lanes a window spans if it takes a pass of its own.
    direct_len: usize,
    /// `None` until the first window is read, and then `Some(None)` if each takes a pass.
    spill: Option<Option<Spill>>,
}

impl Windows {
    pub fn new(
        stored: &StoredSparse,
        picks: [Pick; 2],
        orientation: Orientation,
        block_len: usize,
        element: ElementType,
        lossy: bool,
    ) -> Result<Self> {
        let extent = orientation.lanes_first(stored.shape)[0];
        let per_block = (stored.count_entries()? / extent.max(1) + 1).saturating_mul(block_len);
        let request = SparseRequest {
            types: IndexTypes::working(orientation.lanes_first(picks.each_ref())[1].len()),
            picks,
            orientation: Some(orientation),
            element,
            lossy,
            progress: None,
        };
        let direct_len = block_len.saturating_mul((DIRECT_ENTRIES / per_block).max(1));
        Ok(Self { stored: stored.clone(), request, block_len, direct_len, spill: None })
    }

    /// The window that starts at `first`, which is zero or the end of the one before.
    pub fn read(&mut self, first: usize) -> Result<(Range<usize>, Compressed)> {
        let (stored, request) = (&self.stored, &self.request);
        let orientation = request.orientation.expect("it was set");
        let [lanes, within] = orientation.lanes_first(request.picks.each_ref());
        // The bytes of a compound's padding may not be written out.
        let should_spill =
            lanes.len().div_ceil(self.direct_len) > DIRECT_WINDOWS && request.element.is_number();
        // Without room for the file, passes still do the work; they also report a fault in the matrix.
        let spill =
            || should_spill.then(|| Spill::new(stored, request, self.block_len).ok()).flatten();
        if let Some(spill) = self.spill.get_or_insert_with(spill) {
            return spill.read(first);
        }
        let range = first..lanes.len().min(first.saturating_add(self.direct_len));
        let picks = orientation.lanes_first([lanes.part(range.clone()), within.clone()]);
        let request = SparseRequest { picks, ..request.clone() };
        let in_matrix =
            |at: &[usize]| vec![request.picks[0].get(at[0]), request.picks[1].get(at[1])];
        Ok((range, stored.read(&request).map_err(|error| error.map_position(in_matrix))?))
    }
}

/// The entries of a selection as triplets in a temporary file.
struct Spill {
    file: File,
    orientation: Orientation,
    /// The number of lanes, and their length.
    extents: [usize; 2],
    /// The lanes, indices and values that are on their way to or from the file.
    arrays: [Buffer; 3],
    band_len: usize,
    /// For each batch, where it starts in the file, and how many entries precede each band and
    /// the end. A batch is its lanes, its indices and its values, each sorted by band.
    batches: Vec<(u64, Vec<usize>)>,
}

impl Spill {
    fn new(stored: &StoredSparse, request: &SparseRequest, block_len: usize) -> Result<Self> {
        let orientation = request.orientation.expect("it was set");
        let extents = orientation.lanes_first(request.picks.each_ref().map(Pick::len));
        let [lane, index] = extents.map(|extent| IndexTypes::working(extent).index);
        let mut spill = Self {
            file: tempfile::tempfile()?,
            orientation,
            extents,
            arrays: [&lane, &index, &request.element].map(Buffer::new),
            band_len: extents[0].div_ceil(BANDS).next_multiple_of(block_len),
            batches: Vec::new(),
        };
        let mut bands = Vec::new();
        stored.for_each_batch(request, orientation.flipped(), |first, batch| {
            spill.append(first, batch, &mut bands)
        })?;
        Ok(spill)
    }

    /// `batch` has the lanes of the other orientation from `first` on. `bands` is memory to reuse.
    fn append(&mut self, first: usize, batch: &Compressed, bands: &mut Vec<u16>) -> Result<()> {
        let (source, len) = (batch.lanes(), batch.values.len());
        bands.clear();
        with_slice!(source.indices, lanes => bands.extend(lanes.iter().map(|lane| (lane.get() / self.band_len) as u16)));
        let mut offsets = vec![0; self.extents[0].div_ceil(self.band_len) + 1];
        bands.iter().for_each(|&band| offsets[usize::from(band) + 1] += 1);
        (1..offsets.len()).for_each(|band| offsets[band] += offsets[band - 1]);

        self.arrays.iter_mut().try_for_each(|array| array.reserve(len))?;
        let [lanes, indices, values] = self.arrays.each_ref().map(|array| array.at(0));
        let sizes = self.arrays.each_ref().map(|array| array.element_type().size());
        let (mut cursors, mut bands) = (offsets.clone(), bands.iter());
        let (mut slots, mut owners) = ([0; Part::BLOCK], [0; Part::BLOCK]);
        for start in (0..len).step_by(Part::BLOCK) {
            let count = Part::BLOCK.min(len - start);
            let (slots, owners) = (&mut slots[..count], &mut owners[..count]);
            for (slot, &band) in slots.iter_mut().zip(&mut bands) {
                *slot = cursors[usize::from(band)];
                cursors[usize::from(band)] += 1;
            }
            source.find_owners(start, owners);
            owners.iter_mut().for_each(|owner| *owner += first as u64);
            // SAFETY: the offsets gave each entry a slot of its own, below `len`.
            unsafe {
                index::scatter(source.indices.part(start..start + count), slots, lanes, sizes[0]);
                index::scatter(IndexSlice::U64(owners), slots, indices, sizes[1]);
                values::scatter(batch.values.at(start), slots, values, sizes[2]);
            }
        }

        raw::check_room_in(&self.file, (len * sizes.iter().sum::<usize>()) as u64)?;
        self.batches.push((self.file.stream_position()?, offsets));
        for (start, size) in [lanes, indices, values].into_iter().zip(sizes) {
            // SAFETY: every slot was filled, with a number.
            self.file.write_all(unsafe { std::slice::from_raw_parts(start, len * size) })?;
        }
        Ok(())
    }

    fn read(&mut self, first: usize) -> Result<(Range<usize>, Compressed)> {
        let (start, bands) = (first / self.band_len, self.extents[0].div_ceil(self.band_len));
        let entries_up_to = |end: usize| -> usize {
            self.batches.iter().map(|(_, offsets)| offsets[end] - offsets[start]).sum()
        };
        let fits =
            |&end: &usize| entries_up_to(end) + (end - start) * self.band_len <= SPILLED_ENTRIES;
        let end = (start + 2..=bands).take_while(fits).last().unwrap_or(start + 1);
        let (range, len) = (first..self.extents[0].min(end * self.band_len), entries_up_to(end));

        let mut bytes_before = 0;
        for array in &mut self.arrays {
            if array.len() < len {
                *array = Buffer::zeroed(array.element_type(), len.max(SPILLED_ENTRIES))?;
            }
            let size = array.element_type().size();
            // SAFETY: the buffer is initialised, and gets back the bytes of valid values.
            let mut room = unsafe { std::slice::from_raw_parts_mut(array.at(0), len * size) };
            for (position, offsets) in &self.batches {
                let skipped = offsets[bands] * bytes_before + offsets[start] * size;
                let part = room.split_off_mut(..(offsets[end] - offsets[start]) * size);
                self.file.seek(SeekFrom::Start(position + skipped as u64))?;
                self.file.read_exact(part.expect("the parts add up"))?;
            }
            bytes_before += size;
        }
        let [lanes, indices, values] = &self.arrays;
        // SAFETY: the buffer holds that many, and `self` is exclusive.
        unsafe { index::lower(lanes.at(0), len, lanes.element_type().size(), first) };
        let triplets = [lanes, indices].map(|array| IndexSlice::of(array).part(0..len));
        let triplets = Structure::Triplets(self.orientation.lanes_first(triplets));
        let shape = self.orientation.lanes_first([range.len(), self.extents[1]]);
        let view = SparseView::new(shape, triplets, values.view().narrowed(0, 0..len), u64::MAX);
        Ok((range, view.to_compressed(self.orientation)?))
    }
}
