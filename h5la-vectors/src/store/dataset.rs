//! One appendable dataset: a column, or a group's `stops`.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use h5la_core::storage::{Array, Compression, View, ViewMut, ensure, exclusively};
use h5la_core::{ElementType, Layout as DatasetLayout, Result};

use super::background::{Background, Offer};
use super::chunking::Chunking;
use super::entries::node_of;
use super::pages::Pages;
use super::space::Space;
use crate::compatibility::same_element;
use crate::layout::Column;
use crate::{Batch, limits};

pub(super) struct Dataset {
    pub array: Array,
    /// The path below `data`.
    pub path: String,
    pub column: Column,
    /// The rows that belong to the vector. A torn append leaves more in the file.
    pub rows: usize,
    /// The last rows and the index of the first, if the dataset's own copy may be damaged.
    rescued: Option<(usize, Batch)>,
    /// A write in the background, and its first row.
    writing: Option<(usize, Background)>,
    spare: Option<Batch>,
    /// What `pages` may take.
    pub page_bytes: usize,
    pages: OnceLock<Option<Pages>>,
}

/// Writes a batch of a column to rows that have just been added.
fn write(
    array: &Array,
    column: &Column,
    rows: Range<usize>,
    batch: &Batch,
    space: &Space,
) -> Result<()> {
    let shape = column.dataset_shape(rows.len());
    let mut origin = vec![0; shape.len()];
    origin[0] = rows.start;
    if column.element == ElementType::Text {
        // The user may flush next, and that flush must record a fence behind any new heap.
        return exclusively(|| {
            array.write_c_strings(&origin, &shape, &batch.c_strings())?;
            node_of(array).fence()
        });
    }
    assert!(batch.holds(&column.element) && batch.buffer.len() == rows.len() * column.row_bytes());
    // SAFETY: the buffer holds just that many valid values of that type.
    let view =
        unsafe { View::from_raw_parts(batch.buffer.as_ptr(), column.element.clone(), &shape) };
    if !array.filters().is_empty() {
        return array.write_new_rows(rows.start, &view);
    }
    // With no chunks to compress, more threads would only queue for libhdf5's lock.
    exclusively(|| {
        if let DatasetLayout::Chunked(chunk) = array.layout() {
            let chunks = rows.end.div_ceil(chunk[0]) - rows.start.div_ceil(chunk[0]);
            space.prepare(chunks, chunk[0].saturating_mul(column.row_bytes()))?;
        }
        array.write(&origin, &view)
    })
}

impl Dataset {
    pub fn new(array: Array, path: String, column: &Column, rows: usize) -> Result<Self> {
        let (element, shape) = (array.element_type(), array.shape());
        ensure!(
            same_element(&column.element, element),
            Type,
            "expected {}, but the file has {element}",
            column.element
        );
        let expected = column.dataset_shape(rows);
        let is_enough =
            shape.first().is_some_and(|&len| len >= rows) && shape[1..] == expected[1..];
        ensure!(is_enough, Corrupt, "{path:?} has shape {shape:?}, but {expected:?} is needed");
        Ok(Self {
            // Counted rows never change, and neighbouring reads often share a compressed chunk.
            array: if array.filters().is_empty() { array } else { array.keeping_chunks() },
            path,
            column: column.clone(),
            rows,
            rescued: None,
            writing: None,
            spare: None,
            page_bytes: 0,
            pages: OnceLock::new(),
        })
    }

    pub fn check_backing(&self, file_bytes: u64) -> Result<()> {
        limits::check_backing(
            self.rows.saturating_mul(self.column.row_bytes()),
            self.is_filtered(),
            file_bytes,
        )
    }

    pub fn is_filtered(&self) -> bool {
        !self.array.filters().is_empty()
    }

    pub fn is_torn(&self) -> bool {
        self.array.shape()[0] != self.rows
    }

    pub fn chunk_rows(&self) -> Option<usize> {
        let DatasetLayout::Chunked(chunk) = self.array.layout() else { return None };
        Some(chunk[0])
    }

    /// Whether each chunk holds whole rows.
    pub fn is_chunked_by_rows(&self) -> bool {
        matches!(self.array.layout(), DatasetLayout::Chunked(chunk) if chunk[1..] == self.array.shape()[1..])
    }

    pub fn chunk_bytes(&self) -> usize {
        self.chunk_rows()
            .unwrap_or(1)
            .saturating_mul(self.column.row_bytes())
            .min(limits::ROW_BYTES)
    }

    /// The rows in the last chunk, if it is compressed and not full. Appending rewrites such a
    /// chunk, and libhdf5 may put the new version over the old before it updates the index.
    pub fn vulnerable_rows(&self) -> Option<Range<usize>> {
        let chunk_rows = self.chunk_rows().filter(|_| self.is_filtered())?;
        Some(self.rows / chunk_rows * chunk_rows..self.rows).filter(|rows| !rows.is_empty())
    }

    /// Makes an empty, unnamed dataset that is chunked and compressed as this one is.
    pub fn create_alike(&self) -> Result<Array> {
        let compression = self.array.filters().iter().find_map(|filter| {
            match (filter.to_string().as_str(), filter.parameters.first()) {
                ("gzip", Some(&level)) => Some(Compression::Gzip(level.min(9) as u8)),
                ("zstd", Some(&level)) => Some(Compression::Zstd((level as i32).min(22))),
                _ => None,
            }
        });
        let chunking =
            Chunking { rows: self.chunk_rows(), bytes: 1 << 16, compression, may_align: false };
        chunking.create_dataset(node_of(&self.array), &self.column)
    }

    /// Takes the vulnerable rows from the copy that was made of their chunk.
    pub fn rescue(&mut self, copy: Array) -> Result<()> {
        if let Some(rows) =
            self.vulnerable_rows().filter(|_| self.column.element != ElementType::Text)
        {
            let copy = Self::new(copy, self.path.clone(), &self.column, rows.len())?;
            self.rescued = Some((rows.start, copy.read_batch(0..rows.len())?));
        }
        Ok(())
    }

    pub fn new_batch(&self) -> Batch {
        Batch::of_column(&self.column)
    }

    pub fn resize(&mut self, rows: usize) -> Result<()> {
        self.array.resize(&self.column.dataset_shape(rows))?;
        (self.rows, self.pages) = (rows, OnceLock::new());
        Ok(())
    }

    /// Appends a batch that holds this many rows of this column.
    pub fn append(&mut self, batch: &Batch, rows: usize, space: &Space) -> Result<()> {
        if rows == 0 {
            return Ok(());
        }
        self.resize(self.rows + rows)?;
        write(&self.array, &self.column, self.rows - rows..self.rows, batch, space)
    }

    /// Whether writing this batch is a sizeable plain copy, which leaves the other cores idle.
    pub fn suits_background(&self, batch: &Batch) -> bool {
        const WORTHWHILE_BYTES: usize = 16 << 10;
        batch.buffer.len() >= WORTHWHILE_BYTES && !self.is_filtered()
    }

    /// Takes the batch of the last rows, to be written later, and leaves another in its place.
    pub fn write_in_background(&mut self, batch: &mut Batch, space: &Arc<Space>) -> Offer {
        let rows = self.rows - batch.buffer.len() / self.column.row_bytes()..self.rows;
        let (first, array, column, space) =
            (rows.start, self.array.clone(), self.column.clone(), space.clone());
        let mut spare = self.spare.take().unwrap_or_else(|| self.new_batch());
        spare.clear_column();
        spare.buffer.reserve_to_fill(batch.buffer.len());
        let (background, offer) = Background::new(
            std::mem::replace(batch, spare),
            Box::new(move |batch| write(&array, &column, rows, batch, &space)),
        );
        self.writing = Some((first, background));
        offer
    }

    /// Waits for a write in the background. If it failed, its rows stay readable in memory.
    pub fn finish_writing(&mut self) -> Result<()> {
        let Some((first, background)) = self.writing.take() else { return Ok(()) };
        let (batch, outcome) = background.finish();
        match outcome {
            Ok(()) => self.spare = Some(batch),
            Err(_) => self.rescued = Some((first, batch)),
        }
        outcome
    }

    fn ranges(&self, rows: Range<usize>) -> Vec<Range<usize>> {
        [rows].into_iter().chain(self.column.dimensions.iter().rev().map(|&len| 0..len)).collect()
    }

    pub fn read_batch(&self, rows: Range<usize>) -> Result<Batch> {
        let mut batch = self.new_batch();
        self.read(rows, &mut batch).map(|()| batch)
    }

    /// As [`read`](Self::read), for a few rows whose neighbours may be wanted later.
    pub fn look_up(&self, rows: Range<usize>, batch: &mut Batch) -> Result<()> {
        let take = |page: &Batch, values| batch.extend_column(page, values);
        let found = self.pages()?.and_then(|pages| pages.read(self, rows.clone(), take));
        found.map_or_else(|| self.read(rows, batch), Ok)
    }

    /// The same, for [`read_rows`](Self::read_rows).
    ///
    /// # Safety
    ///
    /// `target` is writable for that many rows.
    pub unsafe fn look_up_rows(&self, rows: Range<usize>, target: *mut u8) -> Result<()> {
        let (size, mut end) = (self.column.element.size(), target);
        let take = |page: &Batch, values: Range<usize>| {
            let bytes = &page.buffer.as_slice()[values.start * size..values.end * size];
            // SAFETY: the parts together are those rows.
            unsafe { end.copy_from_nonoverlapping(bytes.as_ptr().cast(), bytes.len()) };
            end = end.wrapping_add(bytes.len());
        };
        let found = self.pages()?.and_then(|pages| pages.read(self, rows.clone(), take));
        // SAFETY: by the caller's word.
        found.map_or_else(|| unsafe { self.read_rows(rows, target) }, Ok)
    }

    pub fn forget_pages(&self) {
        self.pages.get().into_iter().flatten().for_each(Pages::clear);
    }

    fn pages(&self) -> Result<Option<&Pages>> {
        if self.pages.get().is_none() {
            // Not under the cell's lock, which must not be held while waiting for libhdf5's.
            let _ = self.pages.set(Pages::new(self, self.page_bytes)?);
        }
        Ok(self.pages.get().and_then(Option::as_ref))
    }

    /// Adds rows to a batch of this column.
    pub fn read(&self, rows: Range<usize>, batch: &mut Batch) -> Result<()> {
        assert!(batch.holds(&self.column.element));
        if self.column.element == ElementType::Text {
            return self.array.visit_strings(&self.ranges(rows), |string| batch.push_text(string));
        }
        let bytes = rows.len().saturating_mul(self.column.row_bytes());
        let end = batch.buffer.try_reserve(bytes)?;
        // SAFETY: the room was just made, and the read fills it.
        unsafe {
            self.read_rows(rows, end)?;
            batch.buffer.set_len(batch.buffer.len() + bytes);
        }
        Ok(())
    }

    /// # Safety
    ///
    /// `target` is writable for that many rows.
    pub unsafe fn read_rows(&self, mut rows: Range<usize>, target: *mut u8) -> Result<()> {
        const LARGEST_READ_BYTES: usize = 256 << 20;
        const LARGEST_READ_CHUNKS: usize = 1 << 16;
        /// For less, threads would mostly queue for libhdf5's lock.
        const SHARED_READ_BYTES: usize = 4 << 20;
        let row_bytes = self.column.row_bytes();
        self.writing.iter().try_for_each(|(_, background)| background.wait())?;
        assert!(rows.is_empty() || rows.end <= self.rows);
        if let Some((first, batch)) = self.rescued.as_ref().filter(|(first, _)| rows.end > *first) {
            let start = rows.start.max(*first);
            // SAFETY: the batch holds the rows from `first` to the end.
            unsafe {
                let source = batch.buffer.as_ptr().add((start - first) * row_bytes);
                source.copy_to(
                    target.add((start - rows.start) * row_bytes),
                    (rows.end - start) * row_bytes,
                );
            }
            rows.end = start;
        }
        // A vast read makes the transfer layer add up the whole index, whose newest entries may
        // be damaged after a kill.
        let piece = (LARGEST_READ_BYTES / row_bytes)
            .clamp(1, self.chunk_rows().unwrap_or(usize::MAX).saturating_mul(LARGEST_READ_CHUNKS));
        // A larger read would fetch all of the chunks at its ends, and then copy from them.
        let unit = self.chunk_rows().filter(|_| !self.is_filtered()).unwrap_or(1);
        let first = rows.start.checked_next_multiple_of(unit).unwrap_or(rows.end).min(rows.end);
        let whole = first..first.max(rows.end / unit * unit);
        let parts = match whole.is_empty() && rows.len() < unit {
            true => [rows.clone(), 0..0, 0..0],
            false => [rows.start..whole.start, whole.clone(), whole.end..rows.end],
        };
        let pieces = |part: Range<usize>| {
            part.clone().step_by(piece).map(move |start| (start, piece.min(part.end - start)))
        };
        parts.into_iter().flat_map(pieces).try_for_each(|(start, len)| {
            let (element, shape) = (self.column.element.clone(), self.column.dataset_shape(len));
            // SAFETY: by the caller's word.
            let room = unsafe {
                ViewMut::from_raw_parts(
                    target.add((start - rows.start) * row_bytes),
                    element,
                    &shape,
                )
            };
            let read = || self.array.read(&self.ranges(start..start + len), room);
            let suits_threads = self.is_filtered() || len * row_bytes >= SHARED_READ_BYTES;
            if suits_threads { read() } else { exclusively(read) }
        })
    }
}
