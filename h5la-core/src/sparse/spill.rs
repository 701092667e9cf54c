//! A sparse matrix in a temporary file, from which its lanes come back in order.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::slice;

use super::bands::Bands;
use super::bucket::Sort;
use super::part::Part;
use super::read::BATCH;
use super::{Compressed, IndexSlice, IndexTypes, Orientation};
use crate::transfer::Buffer;
use crate::{ElementType, Result, raw};

/// A window holds up to this many entries and lanes, unless one band has more.
const WINDOW: usize = 1 << 20;

/// A band with more goes into a file of its own, in narrower bands.
const FULLEST_BAND: usize = 2 * WINDOW;

/// Each batch of entries has an offset in memory for each band, and takes a read for each.
const MOST_BANDS: usize = 1024;

/// Batches of entries, each sorted into bands of lanes.
pub(super) struct Spill {
    file: File,
    len: u64,
    folder: PathBuf,
    orientation: Orientation,
    shape: [usize; 2],
    block_len: usize,
    bands: Bands,
    /// The latest batch, whose memory the next reuses.
    sorted: Compressed,
    /// For each batch, where it starts in the file, and how many entries precede each band and
    /// the end. A batch is its indices and then its values.
    batches: Vec<(u64, Vec<usize>)>,
    /// The first lane of the band that is being read from a file of its own.
    inner: Option<(usize, Box<Spill>)>,
}

impl Spill {
    /// For about this many entries, which are numbers, and for windows of whole blocks of lanes.
    pub fn new(
        folder: &Path,
        (orientation, shape): (Orientation, [usize; 2]),
        block_len: usize,
        element: &ElementType,
        entries: usize,
    ) -> Result<Self> {
        let [lanes, lane_len] = orientation.lanes_first(shape);
        let count = (entries.saturating_add(lanes) / (WINDOW / 4)).clamp(2, MOST_BANDS);
        let bands =
            Bands::new(lanes.div_ceil(count).max(1).next_multiple_of(block_len), [lanes, lane_len]);
        let bands = bands.ok_or(io::Error::from(io::ErrorKind::FileTooLarge))?;
        Ok(Self {
            file: tempfile::tempfile_in(folder)?,
            len: 0,
            folder: folder.to_owned(),
            orientation,
            shape,
            block_len,
            bands,
            sorted: Compressed::empty(
                shape,
                orientation,
                &IndexTypes::working((1 << bands.bits()) - 1),
                element,
            )?,
            batches: Vec::new(),
            inner: None,
        })
    }

    /// Adds entries whose indices count from `first_index`.
    pub fn append(&mut self, parts: &[Part], first_index: usize) -> Result<()> {
        let Self { orientation, shape, mut bands, .. } = *self;
        bands.first_index = first_index;
        self.sorted.reset(shape);
        Sort { parts, orientation, shape, bounds: shape, bands: Some(bands) }
            .fill(&mut self.sorted, usize::MAX)?;
        let offsets = IndexSlice::of(&self.sorted.pointers);
        self.batches.push((self.len, (0..offsets.len()).map(|band| offsets.get(band)).collect()));
        for array in [&self.sorted.indices, &self.sorted.values] {
            let bytes = array.len() * array.element_type().size();
            raw::check_room_in(&self.file, bytes as u64)?;
            // SAFETY: the array holds numbers, which have no padding.
            self.file.write_all(unsafe { slice::from_raw_parts(array.at(0), bytes) })?;
            self.len += bytes as u64;
        }
        Ok(())
    }

    /// The window that starts at `first`, which is zero or the end of the one before. Within a lane,
    /// entries have the order in which they were added.
    pub fn read(&mut self, first: usize) -> Result<(Range<usize>, Compressed)> {
        let [lanes, lane_len] = self.orientation.lanes_first(self.shape);
        let (band, band_len) = (first / self.bands.len, self.bands.len);
        let (origin, own_lanes) = (band * band_len, band_len.min(lanes - band * band_len));
        if own_lanes > self.block_len && self.entries_of(band) + own_lanes > FULLEST_BAND {
            if self.inner.as_ref().is_none_or(|inner| inner.0 != origin) {
                self.inner = None;
                self.inner = Some((origin, Box::new(self.narrow(band, own_lanes)?)));
            }
            let (_, inner) = self.inner.as_mut().expect("it was just made");
            let (range, window) = inner.read(first - origin)?;
            return Ok((origin + range.start..origin + range.end, window));
        }

        self.inner = None;
        let mut starts = vec![0, self.entries_of(band)];
        for next in band + 1..lanes.div_ceil(band_len) {
            let end = starts[starts.len() - 1] + self.entries_of(next);
            if end + starts.len() * band_len > WINDOW {
                break;
            }
            starts.push(end);
        }
        let range = first..lanes.min(first + (starts.len() - 1) * band_len);
        let shape = self.orientation.lanes_first([range.len(), lane_len]);
        let [key, element] = self.types();
        let mut window =
            Compressed::empty(shape, self.orientation, &IndexTypes::working(lane_len), element)?;
        // SAFETY: all batches together have the band's entries, for which there is room.
        unsafe {
            window.spread(self.bands, IndexSlice::of_sizes(&starts), key, &|number, rooms| {
                self.load(band + number, &self.batches, rooms)
            })?
        };
        Ok((range, window))
    }

    /// Those of the indices and the values.
    fn types(&self) -> [&ElementType; 2] {
        [&self.sorted.indices, &self.sorted.values].map(Buffer::element_type)
    }

    fn entries_of(&self, band: usize) -> usize {
        self.batches.iter().map(|(_, offsets)| offsets[band + 1] - offsets[band]).sum()
    }

    /// Copies a band, which has this many lanes, into a file of its own.
    fn narrow(&self, band: usize, lanes: usize) -> Result<Self> {
        let orientation = self.orientation;
        let shape = orientation.lanes_first([lanes, orientation.lanes_first(self.shape)[1]]);
        // The entries may all be in one lane, and the most bands single that out in the fewest copies.
        let (element, entries) = (self.types()[1], usize::MAX);
        let mut inner =
            Self::new(&self.folder, (orientation, shape), self.block_len, element, entries)?;
        let mut arrays = self.types().map(Buffer::new);
        for (number, batch) in self.batches.iter().enumerate() {
            let len = batch.1[band + 1] - batch.1[band];
            arrays.iter_mut().try_for_each(|array| array.reserve(len))?;
            let room = |array: &Buffer| (array.at(array.len()), array.element_type().size());
            // SAFETY: the room was just reserved, and is then filled.
            unsafe {
                self.load(band, slice::from_ref(batch), arrays.each_ref().map(room))?;
                arrays.iter_mut().for_each(|array| array.set_len(array.len() + len));
            }
            if arrays[0].len() >= BATCH || number + 1 == self.batches.len() {
                let keys = IndexSlice::of(&arrays[0]);
                inner.append(&Part::Keyed(keys, self.bands.key(), arrays[1].view()).cut(), 0)?;
                arrays.iter_mut().for_each(|array| array.truncate(0));
            }
        }
        Ok(inner)
    }

    /// Reads what some batches have of a band.
    ///
    /// # Safety
    ///
    /// The addresses have room for those indices and values, whose sizes come with them.
    unsafe fn load(
        &self,
        band: usize,
        batches: &[(u64, Vec<usize>)],
        mut rooms: [(*mut u8, usize); 2],
    ) -> Result<()> {
        for (position, offsets) in batches {
            let mut position = *position;
            for (room, size) in &mut rooms {
                let bytes = offsets[band] * *size..offsets[band + 1] * *size;
                // SAFETY: by the caller's word.
                let part = unsafe {
                    room.write_bytes(0, bytes.len());
                    slice::from_raw_parts_mut(*room, bytes.len())
                };
                raw::read_at(&self.file, part, position + bytes.start as u64)?;
                *room = room.wrapping_add(bytes.len());
                position += (offsets[offsets.len() - 1] * *size) as u64;
            }
        }
        Ok(())
    }
}
