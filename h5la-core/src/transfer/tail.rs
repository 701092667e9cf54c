//! The last chunk of a compressed dataset that grows by a few rows at a time.
//!
//! libhdf5 moves a chunk whenever its stored size changes, and seldom finds a use for the place
//! that it leaves. So a chunk that is not yet full is padded, in ways that gzip and zstd skip, to a
//! size that it can keep for many appends.

use super::filters::{Pipeline, Workspace};
use super::{Array, Buffer, View, ViewMut};
use crate::error::{ensure, error};
use crate::raw::{Bytes, Filter, Layout, SwmrRole};
use crate::{ElementType, Result, limits};

/// Padding can have any length from this on.
const LEAST_PADDING: usize = 20;

#[derive(Clone, Copy)]
enum Padding {
    /// Empty blocks after the header (RFC 1950; RFC 1951, 3.2.4 and 3.2.6).
    Gzip,
    /// A skippable frame at the end (RFC 8878, 3.1.2).
    Zstd,
}

impl Padding {
    fn of(array: &Array) -> Option<Self> {
        match array.filters().last()?.id {
            Filter::GZIP => Some(Self::Gzip),
            Filter::ZSTD => Some(Self::Zstd),
            _ => None,
        }
    }

    /// Lengthens a chunk to fill its present place or, if it has outgrown that, one twice its size.
    /// `plain_len` is its size uncompressed, which it hardly passes.
    fn fit(self, chunk: &mut Vec<u8>, place: usize, plain_len: usize) {
        let least = chunk.len() + LEAST_PADDING;
        let most = (plain_len + plain_len / 256 + 4 * LEAST_PADDING).max(least);
        if place != chunk.len() {
            let fits = (least..=2 * most).contains(&place);
            self.add(chunk, if fits { place } else { most.min(2 * least) } - chunk.len());
        }
    }

    fn add(self, chunk: &mut Vec<u8>, bytes: usize) {
        const STORED_BLOCK: [u8; 5] = [0, 0, 0, 0xff, 0xff];
        const FIXED_AND_STORED_BLOCKS: [u8; 6] = [2, 0, 0, 0, 0xff, 0xff];
        const SKIPPABLE_FRAME: u32 = 0x184d_2a50;
        match self {
            Self::Gzip => {
                let (long, header) = (bytes % 5, chunk.len().min(2));
                let blocks =
                    [FIXED_AND_STORED_BLOCKS.repeat(long), STORED_BLOCK.repeat(bytes / 5 - long)];
                chunk.splice(header..header, blocks.concat());
            }
            Self::Zstd => {
                let end = chunk.len() + bytes;
                chunk.extend(
                    [SKIPPABLE_FRAME, bytes as u32 - 8].map(u32::to_le_bytes).as_flattened(),
                );
                chunk.resize(end, 0);
            }
        }
    }
}

impl Array {
    /// Writes the rows from `first` to the end of a dataset that has just grown by them.
    pub fn write_new_rows(&self, first: usize, rows: &View) -> Result<()> {
        let done = self.extend_chunk(first, rows).map_err(|error| self.locate(error))?;
        self.write(&self.row_origin(first + done), &rows.clone().narrowed(0, done..rows.shape()[0]))
    }

    fn row_origin(&self, row: usize) -> Vec<usize> {
        [row].into_iter().chain(self.shape[1..].iter().map(|_| 0)).collect()
    }

    /// Writes the rows that go into a chunk that has some already, and returns how many they are.
    fn extend_chunk(&self, first: usize, rows: &View) -> Result<usize> {
        let pipeline = Pipeline::new(&self.properties).filter(Pipeline::can_encode);
        let (Some((node, container)), Layout::Chunked(chunk), Some(pipeline), Some(padding)) =
            (self.dataset(), self.layout(), pipeline, Padding::of(self))
        else {
            return Ok(0);
        };
        let (old, plain_len) =
            (first % chunk[0], limits::bytes_in_memory(chunk, self.element_size())?);
        let is_own =
            self.datatype.bytes == Bytes::Same && *self.element_type() != ElementType::Text;
        if old == 0 || chunk[1..] != self.shape[1..] || !is_own {
            return Ok(0);
        }
        let (new, origin) = (rows.shape()[0].min(chunk[0] - old), self.row_origin(first - old));
        let content = Buffer::zeroed(&ElementType::U8, plain_len)?;
        let room = |rows| {
            // SAFETY: the content is a chunk's worth of values, and one view is used at a time.
            unsafe { ViewMut::from_raw_parts(content.at(0), self.element_type().clone(), chunk) }
                .narrowed(0, rows)
        };
        let mut ranges: Vec<_> = self.shape.iter().map(|&len| 0..len).collect();
        ranges[0] = first - old..first;
        self.read(&ranges, room(0..old))?;
        rows.clone().narrowed(0, 0..new).copy_to(room(old..old + new))?;
        // SAFETY: the bytes were zeroed, and conversion writes no struct's padding.
        let content = unsafe { std::slice::from_raw_parts(content.at(0), plain_len) };
        let mut encoded = pipeline.encode(&mut Workspace::default(), content)?.to_vec();

        let place = container.chunk_bytes(&origin).unwrap_or(0) as usize;
        if node.swmr_role()? == SwmrRole::Writer {
            // A follower may be reading the old chunk, which libhdf5 spares only if the size changes.
            if encoded.len() == place {
                padding.add(&mut encoded, LEAST_PADDING);
            }
        } else if old + new < chunk[0] {
            padding.fit(&mut encoded, place, plain_len);
        }
        self.kept_chunks.iter().for_each(|kept| kept.clear());
        container.write_chunk(&origin, &encoded).map(|()| new)
    }

    /// Whether chunks of the two arrays have the same shape and encoding.
    pub fn has_chunks_like(&self, other: &Self) -> bool {
        let filters = |array: &Self| {
            array.filters().iter().map(|f| (f.id, f.parameters.clone())).collect::<Vec<_>>()
        };
        self.layout() == other.layout()
            && self.element_type() == other.element_type()
            && filters(self) == filters(other)
    }

    /// Copies the filtered chunk that starts at this row, still encoded, to the first of `target`.
    pub fn copy_chunk(&self, row: usize, target: &Self) -> Result<()> {
        let is_possible = !self.filters().is_empty() && self.has_chunks_like(target);
        let (Some((_, from)), Some((_, to)), Layout::Chunked(chunk), true) =
            (self.dataset(), target.dataset(), self.layout(), is_possible)
        else {
            return Err(error!(InvalidInput, "the datasets' chunks differ"));
        };
        let (origin, start, mut bytes) = (self.row_origin(row), self.row_origin(0), Vec::new());
        let space_for = |len| {
            bytes.resize(limits::bytes_in_memory(&[len], 1)?, 0);
            Ok(bytes.as_mut_ptr())
        };
        // SAFETY: the vector is made as long as is asked, and the dataset is filtered.
        let skipped_filters = unsafe { from.read_chunk(&origin, space_for) }?;
        ensure!(skipped_filters.is_some(), Corrupt, "the chunk at {origin:?} is missing");
        if skipped_filters == Some(0) {
            let place = to.chunk_bytes(&start).unwrap_or(0) as usize;
            let plain_len = limits::bytes_in_memory(chunk, self.element_size())?;
            Padding::of(self).inspect(|padding| padding.fit(&mut bytes, place, plain_len));
            return to.write_chunk(&start, &bytes);
        }
        // libhdf5 leaves out a filter that fails, and `write_chunk` cannot say so.
        let ranges: Vec<_> = (0..origin.len())
            .map(|axis| origin[axis]..self.shape[axis].min(origin[axis] + target.shape[axis]))
            .collect();
        let shape: Vec<usize> = ranges.iter().map(|range| range.len()).collect();
        let values =
            self.read_buffer(&self.resolve(&ranges)?, self.element_type(), Default::default())?;
        target.write(&start, &values.view().reshaped(&shape).expect("the buffer is packed"))
    }
}
