//! One appendable dataset: a column, or a group's `stops`.

use std::ops::Range;

use h5la_core::storage::{
    Array, ArraySpec, Compression, FileEnd, Node, View, ViewMut, exclusively,
};
use h5la_core::{ElementType, Layout as DatasetLayout, Result};

use super::SPELLING;
use super::background::Background;
use super::entries::node_of;
use crate::compatibility::same_element;
use crate::error::ensure;
use crate::layout::Column;
use crate::{Batch, Layout, limits};

/// No chunk is larger, whatever the user asks for.
const LARGEST_CHUNK_BYTES: usize = 1 << 20;

/// How a new vector's datasets are cut and compressed.
#[derive(Clone, Copy)]
pub(crate) struct Chunking {
    pub rows: Option<usize>,
    pub bytes: usize,
    pub compression: Option<Compression>,
}

impl Chunking {
    fn shape(&self, column: &Column) -> Vec<usize> {
        let row_bytes = column.row_bytes();
        let rows = self.rows.unwrap_or(self.bytes / row_bytes).min(LARGEST_CHUNK_BYTES / row_bytes);
        let mut chunk = shape_of(column, rows.max(1));
        let size = row_bytes / column.row_len();
        while chunk.iter().product::<usize>() * size > LARGEST_CHUNK_BYTES {
            let Some(slowest) = chunk.iter_mut().find(|len| **len > 1) else { break };
            *slowest = slowest.div_ceil(2);
        }
        chunk
    }
}

fn shape_of(column: &Column, rows: usize) -> Vec<usize> {
    [rows].into_iter().chain(column.dimensions.iter().rev().copied()).collect()
}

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
    padding_allowance: usize,
}

/// Makes an unnamed dataset with no rows.
pub(super) fn create(file: &Node, column: &Column, chunking: &Chunking) -> Result<Array> {
    let mut spec = ArraySpec::new(column.element.clone(), &shape_of(column, 0)).appendable();
    spec.spelling = SPELLING;
    spec.storage.chunk = Some(chunking.shape(column));
    // A column of strings holds only references to them, which are not worth compressing.
    spec.storage.compression = chunking.compression.filter(|_| column.element != ElementType::Text);
    Array::create_resizable(file, &spec)
}

fn write(array: &Array, column: &Column, rows: Range<usize>, batch: &Batch) -> Result<()> {
    let shape = shape_of(column, rows.len());
    let mut origin = vec![0; shape.len()];
    origin[0] = rows.start;
    if column.element == ElementType::Text {
        return array.write_c_strings(&origin, &shape, &batch.c_strings());
    }
    assert!(batch.holds(&column.element) && batch.buffer.len() == rows.len() * column.row_bytes());
    // SAFETY: the buffer holds just that many valid values of that type.
    let view =
        unsafe { View::from_raw_parts(batch.buffer.as_ptr(), column.element.clone(), &shape) };
    array.write(&origin, &view)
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
        let expected = shape_of(column, rows);
        let is_enough =
            shape.first().is_some_and(|&len| len >= rows) && shape[1..] == expected[1..];
        ensure!(is_enough, Corrupt, "{path:?} has shape {shape:?}, but {expected:?} is needed");
        Ok(Self {
            array,
            path,
            column: column.clone(),
            rows,
            rescued: None,
            writing: None,
            spare: None,
            padding_allowance: 0,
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
        let chunking = Chunking { rows: self.chunk_rows(), bytes: 1 << 16, compression };
        create(node_of(&self.array), &self.column, &chunking)
    }

    /// Takes the vulnerable rows from the copy that was made of their chunk.
    pub fn rescue(&mut self, copy: Array) -> Result<()> {
        if let Some(rows) =
            self.vulnerable_rows().filter(|_| self.column.element != ElementType::Text)
        {
            let mut batch = self.new_batch();
            Self::new(copy, self.path.clone(), &self.column, rows.len())?
                .read(0..rows.len(), &mut batch)?;
            self.rescued = Some((rows.start, batch));
        }
        Ok(())
    }

    pub fn new_batch(&self) -> Batch {
        Batch::new(&Layout { column: Some(self.column.clone()), ..Layout::text() })
    }

    pub fn resize(&mut self, rows: usize) -> Result<()> {
        self.array.resize(&shape_of(&self.column, rows))?;
        self.rows = rows;
        Ok(())
    }

    /// Appends a batch that holds this many rows of this column.
    pub fn append(&mut self, batch: &Batch, rows: usize, end: &FileEnd) -> Result<()> {
        if rows == 0 {
            return Ok(());
        }
        let first = self.grow(rows, end)?;
        self.transfer(|| write(&self.array, &self.column, first..first + rows, batch))
    }

    /// Whether writing is a plain copy, which leaves the other cores idle.
    pub fn suits_background(&self) -> bool {
        self.column.element != ElementType::Text
            && !self.is_filtered()
            && Background::is_worthwhile()
    }

    /// As [`append`](Self::append), but returns at once, and leaves another batch in its place.
    pub fn append_in_background(
        &mut self,
        batch: &mut Batch,
        rows: usize,
        end: &FileEnd,
    ) -> Result<()> {
        let first = self.grow(rows, end)?;
        let (array, column) = (self.array.clone(), self.column.clone());
        let spare = self.spare.take().unwrap_or_else(|| self.new_batch());
        let write =
            Box::new(move |batch: &Batch| write(&array, &column, first..first + rows, batch));
        self.writing = Some((first, Background::start(std::mem::replace(batch, spare), write)));
        Ok(())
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

    /// Adds unwritten rows, and returns the index of the first.
    fn grow(&mut self, rows: usize, end: &FileEnd) -> Result<usize> {
        let first = self.rows;
        self.resize(first + rows)?;
        self.prepare_space(first, end).map(|()| first)
    }

    /// Makes the writing of the chunks that come after `old_rows` cheaper for the kernel.
    fn prepare_space(&mut self, old_rows: usize, end: &FileEnd) -> Result<()> {
        /// From this size on, it pays for its system calls.
        const WORTHWHILE_BYTES: usize = 64 << 10;
        /// Padding may add one part in this many to the file.
        const PADDING_SHARE: usize = 32;
        let new_chunks =
            self.chunk_rows().map_or(0, |len| self.rows.div_ceil(len) - old_rows.div_ceil(len));
        let bytes = new_chunks.saturating_mul(self.chunk_bytes());
        if bytes < WORTHWHILE_BYTES
            || self.is_filtered()
            || self.column.element == ElementType::Text
        {
            return Ok(());
        }
        if self.chunk_bytes().is_power_of_two() {
            self.padding_allowance += bytes / PADDING_SHARE;
            self.padding_allowance -= end.align(self.chunk_bytes(), self.padding_allowance)?;
        }
        end.preallocate(bytes)
    }

    /// With no chunks to compress, more threads would only queue for libhdf5's lock.
    fn transfer(&self, transfer: impl FnOnce() -> Result<()>) -> Result<()> {
        if self.is_filtered() { transfer() } else { exclusively(transfer) }
    }

    fn ranges(&self, rows: Range<usize>) -> Vec<Range<usize>> {
        [rows].into_iter().chain(self.column.dimensions.iter().rev().map(|&len| 0..len)).collect()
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
        rows.clone().step_by(piece).try_for_each(|start| {
            let len = piece.min(rows.end - start);
            let (element, shape) = (self.column.element.clone(), shape_of(&self.column, len));
            // SAFETY: by the caller's word.
            let room = unsafe {
                ViewMut::from_raw_parts(
                    target.add((start - rows.start) * row_bytes),
                    element,
                    &shape,
                )
            };
            self.transfer(|| self.array.read(&self.ranges(start..start + len), room))
        })
    }
}
