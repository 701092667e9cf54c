//! Fills a dense dataset along one axis, from dense or sparse blocks of any size.

use std::ops::Range;

use super::DenseLayout;
use crate::raw::Node;
use crate::sparse::{IndexTypes, Orientation, SparseRequest, SparseView, StoredSparse, densify};
use crate::transfer::{Array, Buffer, Converter, Monitor, Pick, Storage, View, ViewMut};
use crate::{Error, Layout, Order, Result, limits};

/// Enough chunks to keep several threads busy.
const BAND_BYTES: usize = 8 << 20;

/// Gathers blocks into bands of whole chunks, so that each chunk is compressed once.
pub(crate) struct BandWriter {
    array: Array,
    layout: DenseLayout,
    axis: usize,
    /// The logical shape of a band.
    shape: Vec<usize>,
    /// In the stored order. It is made when it is first needed.
    band: Buffer,
    /// How many indices of the axis are in the file, and how many more in the band.
    written: usize,
    held: usize,
}

impl BandWriter {
    /// Makes an unnamed dataset of a logical shape. The caller fills all of it, and no more.
    pub fn new(
        file: &Node,
        layout: DenseLayout,
        shape: &[usize],
        axis: usize,
        storage: &Storage,
    ) -> Result<Self> {
        let mut spec = layout.spec(shape, storage);
        spec.block_axis =
            Some(if layout.order == Order::RowMajor { axis } else { shape.len() - 1 - axis });
        let array = Array::create(file, &spec)?;
        let step = match array.layout() {
            Layout::Chunked(chunk) => layout.reordered(chunk)[axis],
            _ => 1,
        };
        let mut band = shape.to_vec();
        band[axis] = step;
        let steps = BAND_BYTES / View::len_of(&band).saturating_mul(layout.element.size()).max(1);
        band[axis] = (step * steps.max(1)).min(shape[axis].max(1));
        let buffer = Buffer::new(&layout.element);
        Ok(Self { array, layout, axis, shape: band, band: buffer, written: 0, held: 0 })
    }

    /// An error's position is one in the whole array.
    pub fn append_dense(&mut self, block: &View) -> Result<()> {
        let converter = Converter::from_memory(block.element_type(), &self.layout.element, false)?;
        let (axis, depth, len) = (self.axis, self.shape[self.axis], block.shape()[self.axis]);
        let part = |range: Range<usize>| block.clone().narrowed(axis, range);
        let gather = |range, mut room: ViewMut| converter.convert_view(&part(range), &mut room);
        // Only the ends that do not make whole bands are copied.
        let first = ((depth - self.held) % depth).min(len);
        let last = len - (len - first) % depth;
        self.gather(0..first, None, &gather)?;
        if first < last {
            self.layout.write_block(&self.array, &self.origin(), &part(first..last), None)?;
            self.written += last - first;
        }
        self.gather(last..len, None, &gather)
    }

    /// The dataset has two axes. An error's position is one in the whole matrix.
    pub fn append_sparse(&mut self, block: &SparseView, monitor: Option<&Monitor>) -> Result<()> {
        let orientation = [Orientation::Rows, Orientation::Columns][self.axis];
        let [len, across] = orientation.lanes_first(block.shape());
        let matrix = block.to_compressed(orientation).map_err(|error| self.in_array(error))?;
        let (stored, element) = (StoredSparse::in_memory(matrix)?, self.layout.element.clone());
        self.gather(0..len, monitor, &|range, room| {
            let request = SparseRequest {
                picks: orientation.lanes_first([Pick::range(range), Pick::all(across)]),
                orientation: None,
                types: IndexTypes::working(across),
                element: element.clone(),
                lossy: false,
                progress: None,
            };
            densify(&stored, &request, room)
        })
    }

    /// Has `fill` put each part of `range` into the band, and writes the band whenever it is full.
    fn gather(
        &mut self,
        mut range: Range<usize>,
        monitor: Option<&Monitor>,
        fill: &dyn Fn(Range<usize>, ViewMut) -> Result<()>,
    ) -> Result<()> {
        while !range.is_empty() {
            let (axis, held) = (self.axis, self.held);
            let count = range.len().min(self.shape[axis] - held);
            let room = self.band()?.narrowed(axis, held..held + count);
            if !room.0.is_empty() {
                fill(range.start..range.start + count, room)
                    .map_err(|error| self.in_array(error))?;
            }
            (self.held, range.start) = (held + count, range.start + count);
            if self.held == self.shape[axis] {
                self.write_band()?;
            }
            monitor.map_or(Ok(()), |monitor| monitor.advance(count))?;
        }
        Ok(())
    }

    fn band(&mut self) -> Result<ViewMut<'_>> {
        if self.band.len() == 0 {
            self.band =
                Buffer::zeroed(&self.layout.element, limits::bytes_in_memory(&self.shape, 1)?)?;
        }
        let band = self.band.view_mut().reshaped(&self.layout.reordered(&self.shape));
        let band = band.expect("the band has that many elements");
        Ok(if self.layout.order == Order::RowMajor { band } else { band.reversed() })
    }

    fn write_band(&mut self) -> Result<()> {
        let (array, layout, origin) = (self.array.clone(), self.layout.clone(), self.origin());
        let (axis, held) = (self.axis, std::mem::take(&mut self.held));
        self.written += held;
        layout.write_block(&array, &origin, &self.band()?.narrowed(axis, 0..held).0, None)
    }

    /// Where the band starts in the array.
    fn origin(&self) -> Vec<usize> {
        (0..self.shape.len()).map(|axis| if axis == self.axis { self.written } else { 0 }).collect()
    }

    /// Counts a position from the array's start, not from the end of what has been appended.
    fn in_array(&self, error: Error) -> Error {
        error.map_position(|within| {
            let mut position = within.to_vec();
            position[self.axis] += self.written + self.held;
            position
        })
    }

    pub fn finish(mut self) -> Result<Node> {
        if self.held > 0 {
            self.write_band()?;
        }
        self.array.flush()?;
        Ok(self.array.into_node())
    }
}
