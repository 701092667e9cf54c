//! Writes strided memory into a box of an array.

use smallvec::SmallVec;

use super::array::Home;
use super::buffer::Scratch;
use super::chunk_reader::ChunkReader;
use super::convert::Staging;
use super::filters::{Pipeline, Workspace};
use super::read::DIRECT_ROW_BYTES;
use super::region::{Direction, Region};
use super::tiles::{Cell, Tile, Tiles};
use super::workers::for_each_in_order;
use super::{Array, Buffer, Context, Converter, Pick, View};
use crate::error::{Tuple, ensure};
use crate::raw::{Bytes, CHUNK_CACHE_BYTES, Container, Layout, Rows, Window};
use crate::{Dims, ElementType, Result, limits};

/// libhdf5 passes shorter runs through its sieve buffer, which costs a read and a copy.
const UNSIEVED_ROW_BYTES: usize = 64 << 10;

/// Where the array holds no chunks itself, a block that covers less than this share of a chunk is
/// left to libhdf5's chunk cache, so that a run of such blocks compresses the chunk once.
const MERGED_SHARE: usize = 8;

#[derive(Default)]
struct Worker {
    workspace: Workspace,
    staging: Staging,
    tile: Scratch,
}

struct Transfer<'a> {
    array: &'a Array,
    container: &'a Container,
    converter: &'a Converter,
    pipeline: Option<Pipeline>,
    region: Option<Region>,
    is_shared: bool,
}

impl Array {
    /// Writes `source` into the box that starts at `origin`. Values convert to the array's type
    /// if they survive exactly.
    pub fn write(&self, origin: &[usize], source: &View) -> Result<()> {
        self.write_view(origin, source, Context::default()).map_err(|error| self.locate(error))
    }

    /// An error's position is one in `source`.
    pub(crate) fn write_view(
        &self,
        origin: &[usize],
        source: &View,
        context: Context,
    ) -> Result<()> {
        self.check_box(origin, &source.shape)?;
        let converter = Converter::from_memory(&source.element, &self.fetched_type(), false)?;
        if source.is_empty() {
            return Ok(());
        }
        self.kept_chunks.iter().for_each(|kept| kept.clear());
        let (Home::Dataset(_, container) | Home::Whole(_, container)) = &self.home else {
            unreachable!("arrays in memory are only read");
        };
        let is_chunked = matches!(self.layout(), Layout::Chunked(_)) && self.dataset().is_some();
        let is_shared = self.is_shared();
        if is_shared {
            self.check_shared_write(container)?;
        }
        let pipeline = (is_chunked && !is_shared && self.datatype.bytes == Bytes::Same)
            .then(|| Pipeline::new(&self.properties));
        let pipeline = pipeline.flatten().filter(Pipeline::can_encode);
        Transfer {
            array: self,
            container,
            converter: &converter,
            pipeline,
            region: self.take_fresh_region(),
            is_shared,
        }
        .run(origin, source, context)?;
        self.release_chunks(false)
    }

    pub(super) fn check_box(&self, origin: &[usize], extent: &[usize]) -> Result<()> {
        let rank = self.shape.len();
        let fits = |axis: usize| {
            origin[axis].checked_add(extent[axis]).is_some_and(|end| end <= self.shape[axis])
        };
        let may_be_partial = self.dataset().is_some() || extent == &self.shape[..];
        ensure!(
            origin.len() == rank && extent.len() == rank && (0..rank).all(fits) && may_be_partial,
            Shape,
            "a block of shape {} at {} does not fit in shape {}",
            Tuple(extent),
            Tuple(origin),
            Tuple(&self.shape)
        );
        Ok(())
    }
}

impl Transfer<'_> {
    fn run(&self, origin: &[usize], source: &View, context: Context) -> Result<()> {
        let array = self.array;
        let is_plain = self.pipeline.is_none()
            && context.check.is_none()
            && context.monitor.is_none()
            && !(self.is_shared && array.exceeds_collective_call(source.len()));
        if array.dataset().is_none() || (is_plain && self.direct_rows(source).is_some()) {
            return self.store(
                Window { origin, extent: &source.shape },
                source,
                &mut Worker::default(),
            );
        }
        let picks: SmallVec<[Pick; 4]> =
            origin.iter().zip(&source.shape).map(|(&at, &len)| Pick::range(at..at + len)).collect();
        let cells = match array.layout() {
            _ if self.container.is_collective() => array.collective_cells(&picks),
            Layout::Chunked(chunk) => Cell::chunks(chunk, false),
            _ => Cell::slabs(
                &array.shape,
                &picks,
                array.element_size(),
                source.fastest_axis(),
                Direction::Write,
            ),
        };
        let tiles = Tiles::new(&picks, &cells);
        // No cost keeps the work on this thread, from which alone MPI may be called.
        let cost = match &self.pipeline {
            _ if self.is_shared => 0,
            Some(pipeline) if !pipeline.is_empty() => pipeline.encoding_cost(),
            // Nor do threads help where all that they would do is queue for libhdf5.
            Some(_) if self.converter.is_identity() && source.rows().is_some() => 0,
            _ => 1,
        };
        let work =
            source.len().saturating_mul(source.element.size().max(array.element_size()) * cost);
        for_each_in_order(tiles.count(), work, &|worker: &mut Worker, number| {
            let (tile, mut part) = (tiles.get(number), source.clone());
            let runs = || tile.selected.iter().map(|axis| axis.runs()[0]);
            runs().enumerate().for_each(|(axis, run)| part.narrow(axis, run.to, run.len, 1));
            if let Some(check) = context.check {
                runs().try_for_each(|run| check(run.to..run.to + run.len))?;
            }
            let stored = match (&self.pipeline, array.layout()) {
                (Some(pipeline), Layout::Chunked(chunk)) => {
                    self.store_chunk(pipeline, chunk, &tile, &part, worker)
                }
                _ => self.store(tile.window(), &part, worker),
            };
            stored.map_err(|error| {
                error.map_position(|within| {
                    runs().zip(within).map(|(run, index)| run.to + index).collect()
                })
            })?;
            context.advance(part.len())
        })
    }

    fn secure_room(&self, bytes: usize) -> Result<()> {
        self.array.node().map_or(Ok(()), |node| node.secure_room(bytes as u64))
    }

    /// The source's memory, if it can go to the file as it is.
    fn direct_rows(&self, source: &View) -> Option<Rows> {
        let is_worthwhile = |rows: &Rows| {
            rows.count == 1 || (rows.bytes >= DIRECT_ROW_BYTES && self.array.dataset().is_some())
        };
        source.rows().filter(|rows| self.converter.is_identity() && is_worthwhile(rows))
    }

    /// Writes a box through libhdf5, or straight into a new contiguous dataset.
    fn store(&self, window: Window, part: &View, worker: &mut Worker) -> Result<()> {
        let (array, direct) = (self.array, self.direct_rows(part));
        let rows = match direct {
            Some(rows) => rows,
            None => {
                let bytes = limits::bytes_in_memory(window.extent, array.element_size())?;
                let start = worker.tile.take(bytes)?.as_mut_ptr();
                // SAFETY: the scratch area has room for the box.
                unsafe {
                    self.converter.convert(
                        part,
                        &View::packed(start, array.fetched_type(), window.extent),
                        &mut worker.staging,
                    )?
                };
                Rows::single(start, bytes)
            }
        };
        if let Layout::Chunked(chunk) = array.layout() {
            // Filtered chunks get their space only on leaving libhdf5's cache, too late to refuse.
            let cached = if array.filters().is_empty() {
                0
            } else {
                array.len().saturating_mul(array.element_size()).min(CHUNK_CACHE_BYTES)
            };
            self.secure_room(
                cached
                    + rows.count * rows.bytes
                    + View::len_of(chunk).saturating_mul(array.element_size()),
            )?;
        }
        let is_everything = window.extent == &array.shape[..];
        let suits_library = direct.is_some() && is_everything && rows.bytes > UNSIEVED_ROW_BYTES;
        // SAFETY: `rows` holds the window's elements, in the array's type and native byte order.
        unsafe {
            match &self.region {
                Some(region) if !suits_library => {
                    region.transfer(Direction::Write, &array.shape, window, rows)
                }
                _ => self.container.write(
                    &array.datatype.native,
                    (!is_everything || rows.count > 1).then_some(window),
                    rows,
                ),
            }
        }
    }

    /// Whether the stored chunk's writer left out a filter. Overwritten directly, such a chunk
    /// keeps its filter mask in libhdf5's note of the last chunk (`H5D__chunk_direct_write`).
    fn skipped_filters(&self, origin: &[usize], worker: &mut Worker) -> bool {
        let room = |len| Ok(worker.workspace.input(len)?.as_mut_ptr());
        // SAFETY: the workspace gives that much room, and only filtered datasets are asked.
        matches!(unsafe { self.container.read_chunk(origin, room) }, Ok(Some(1..)))
    }

    /// Encodes and writes the chunk that a tile lies in.
    fn store_chunk(
        &self,
        pipeline: &Pipeline,
        chunk: &[usize],
        tile: &Tile,
        part: &View,
        worker: &mut Worker,
    ) -> Result<()> {
        let array = self.array;
        let origin: Dims =
            tile.origin.iter().zip(chunk).map(|(&index, &len)| index / len * len).collect();
        let inside: usize = (0..chunk.len())
            .map(|axis| chunk[axis].min(array.shape[axis] - origin[axis]))
            .product();
        let (is_complete, is_whole) = (part.len() == inside, part.shape[..] == *chunk);
        let is_small = part.len() < View::len_of(chunk) / MERGED_SHARE;
        let awaits_more = !is_complete || (array.is_growing && !is_whole);
        let is_merged = awaits_more && (is_small || (!is_complete && pipeline.is_empty()));
        if array.held_chunks.is_none()
            && (is_merged || (!pipeline.is_empty() && self.skipped_filters(&origin, worker)))
        {
            return self.store(tile.window(), part, worker);
        }
        let bytes = limits::bytes_in_memory(chunk, array.element_size())?;
        let earlier = array.held_chunks.as_ref().and_then(|held| held.take(&origin));
        if let Some(rows) = self.direct_rows(part).filter(|rows| rows.count == 1 && is_whole) {
            // SAFETY: a source whose conversion is the identity has no padding, so it is all bytes.
            return array.put_chunk(
                pipeline,
                &origin,
                unsafe { rows.as_slice() },
                &mut worker.workspace,
            );
        }

        let (holder, is_loaded) =
            (array.held_chunks.as_ref().filter(|_| awaits_more), earlier.is_some());
        let mut own = match (earlier, holder) {
            (None, Some(_)) => Some(Buffer::zeroed(&ElementType::U8, bytes)?),
            (earlier, _) => earlier,
        };
        let start = match &own {
            Some(own) => own.at(0),
            None => worker.tile.take(bytes)?.as_mut_ptr(),
        };
        let rows = Rows::single(start, bytes);
        // SAFETY: the rows are initialised room for a chunk, which only this task uses.
        unsafe {
            if !is_complete && !is_loaded {
                let (container, pipeline) = (self.container, pipeline.clone());
                let reader = ChunkReader { container, pipeline, chunk, map: None };
                reader.read(array, &origin, rows, &mut worker.workspace)?;
            } else if own.is_none() && !is_whole {
                rows.zero();
            }
            let mut room = View::packed(start, array.fetched_type(), chunk);
            (0..chunk.len()).for_each(|axis| {
                room.narrow(axis, tile.origin[axis] - origin[axis], tile.extent[axis], 1)
            });
            self.converter.convert(part, &room, &mut worker.staging)?;
        }
        if let Some(held) = holder {
            own = own.and_then(|own| held.offer(&origin, own));
            if own.is_none() {
                return Ok(());
            }
        }
        // SAFETY: as above; `own` still holds the bytes if they are not the scratch area's.
        array.put_chunk(pipeline, &origin, unsafe { rows.as_slice() }, &mut worker.workspace)
    }
}
