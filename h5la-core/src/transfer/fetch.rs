//! Gets the bytes of one tile out of a file, by the fastest way that equals `H5Dread`.

use std::sync::Arc;

use smallvec::SmallVec;

use super::array::Home;
use super::buffer::Scratch;
use super::chunk_map::ChunkMap;
use super::chunk_reader::ChunkReader;
use super::convert::swap_bytes;
use super::filters::{Pipeline, Workspace, require_filters};
use super::region::{Direction, Region};
use super::tiles::{Cell, TILE_BYTES, Tile};
use super::{Array, Buffer, Pick, View};
use crate::raw::{Bytes, Container, Layout, Rows, Window};
use crate::{ElementType, Result};

/// The way to an array's tiles.
pub(super) enum Fetcher<'a> {
    Region(Region),
    Chunks(ChunkReader<'a>),
    Library(&'a Container),
    /// As `Library`, for a dataset whose elements are arrays.
    Items(&'a Container),
    Memory(Arc<Buffer>),
}

/// What one thread reuses from tile to tile.
#[derive(Default)]
pub(super) struct FetchState {
    workspace: Workspace,
    tile: Scratch,
    held: Option<Arc<Buffer>>,
}

impl<'a> Fetcher<'a> {
    /// The fetcher for a read of this many bytes.
    pub fn new(array: &'a Array, bytes: usize) -> Result<Self> {
        array.take_fresh_region();
        let container = match &array.home {
            Home::Dataset(_, container) => container,
            Home::Whole(_, container) if array.item_axes > 0 => return Ok(Self::Items(container)),
            Home::Whole(_, container) => {
                return Ok(Self::Memory(Arc::new(read_whole(array, container)?)));
            }
            Home::Memory(values) => return Ok(Self::Memory(values.clone())),
        };
        if array.is_shared() {
            return Ok(Self::Library(container));
        }
        let pipeline =
            || Pipeline::new(&array.properties).filter(|_| array.datatype.bytes != Bytes::Foreign);
        Ok(match array.layout() {
            Layout::Contiguous
                if bytes >= TILE_BYTES
                    || (bytes >= 4096 && bytes < array.len() * array.element_size()) =>
            {
                Region::readable(array)?.map_or(Self::Library(container), Self::Region)
            }
            Layout::Chunked(chunk) if may_hide_only_chunk(array, container, chunk) => {
                Self::Library(container)
            }
            Layout::Chunked(chunk) => match pipeline() {
                // Without filters, libhdf5 can read a small part of a chunk.
                Some(pipeline)
                    if pipeline.is_empty()
                        && (!cfg!(hdf5_2)
                            || bytes
                                < View::len_of(chunk).saturating_mul(array.element_size())) =>
                {
                    Self::Library(container)
                }
                Some(pipeline) => {
                    array.kept_chunks.iter().for_each(|kept| kept.begin_read());
                    Self::Chunks(ChunkReader { container, pipeline, chunk, map: None })
                }
                None => Self::Library(container),
            },
            _ => Self::Library(container),
        })
    }

    pub fn cells(
        &self,
        array: &Array,
        picks: &[Pick],
        fast_axis: Option<usize>,
    ) -> SmallVec<[Cell; 4]> {
        match (self, array.layout()) {
            (Self::Chunks(reader), _) => Cell::chunks(reader.chunk, true),
            (Self::Items(_), _) => array.item_cells(picks),
            (Self::Library(container), _) if container.is_collective() => {
                array.collective_cells(picks)
            }
            (Self::Library(_), Layout::Chunked(chunk)) => Cell::chunks(chunk, false),
            _ => Cell::slabs(&array.shape, picks, array.element_size(), fast_axis, Direction::Read),
        }
    }

    /// Readies the fetcher for several threads, which will fetch this many tiles in all.
    pub fn share(&mut self, array: &Array, tiles: usize) {
        if let Self::Chunks(reader) = self {
            // Any fault in the index is left for the chunks that are needed to meet.
            reader.map = ChunkMap::new(array, tiles).ok().flatten();
        }
    }

    /// Roughly how many times longer than a copy a tile takes; zero if threads would only queue.
    pub fn cost(&self) -> usize {
        match self {
            Self::Chunks(reader) => reader.pipeline.cost(),
            Self::Library(_) | Self::Items(_) => 0,
            _ => 1,
        }
    }

    /// Puts the tile's box into `rows`, in native byte order.
    ///
    /// # Safety
    ///
    /// `rows` is writable, exactly as large as the box, and used by nothing else.
    pub unsafe fn fetch_into(
        &self,
        array: &Array,
        window: Window,
        rows: Rows,
        workspace: &mut Workspace,
    ) -> Result<()> {
        // SAFETY: by the caller's word.
        unsafe {
            match self {
                Self::Region(region) => {
                    region.transfer(Direction::Read, &array.shape, window, rows)?
                }
                Self::Library(container) | Self::Items(container) => {
                    read_by_library(array, container, window, rows)?
                }
                Self::Chunks(reader) => reader.read(array, window.origin, rows, workspace)?,
                Self::Memory(_) => unreachable!("memory is viewed, not fetched"),
            }
            to_native_order(array, rows);
        }
        Ok(())
    }

    /// The tile's box as elements of type `element`, which has the array's size.
    pub fn fetch<'s>(
        &'s self,
        array: &Array,
        tile: &Tile,
        element: &ElementType,
        state: &'s mut FetchState,
    ) -> Result<View<'s>> {
        let bytes = crate::limits::bytes_in_memory(&tile.extent, element.size())?;
        // SAFETY: each view is of memory that was just filled, or that `self` holds.
        unsafe {
            let start = match (self, &array.kept_chunks) {
                (Self::Memory(values), _) => {
                    let mut view = View::packed(values.at(0), element.clone(), &array.shape);
                    (0..array.shape.len()).for_each(|axis| {
                        view.narrow(axis, tile.origin[axis], tile.extent[axis], 1)
                    });
                    return Ok(view);
                }
                // A file may declare vast chunks at no cost, so an absent one is not spelled out.
                (Self::Chunks(reader), _)
                    if bytes > 4 * TILE_BYTES
                        && reader.container.chunk_bytes(&tile.origin).is_none() =>
                {
                    let value =
                        Rows::single(state.tile.take(element.size())?.as_mut_ptr(), element.size());
                    reader.read_fill_value(array, &tile.origin, value)?;
                    to_native_order(array, value);
                    return Ok(
                        View::packed(value.start, element.clone(), &[]).repeated(&tile.extent)
                    );
                }
                (Self::Chunks(..), Some(kept)) if !tile.is_full() => {
                    let chunk = kept.get(&tile.origin, || {
                        let chunk = Buffer::zeroed(&ElementType::U8, bytes)?;
                        self.fetch_into(
                            array,
                            tile.window(),
                            Rows::single(chunk.at(0), bytes),
                            &mut state.workspace,
                        )?;
                        Ok(chunk)
                    })?;
                    state.held.insert(chunk).at(0)
                }
                _ => {
                    let start = state.tile.take(bytes)?.as_mut_ptr();
                    self.fetch_into(
                        array,
                        tile.window(),
                        Rows::single(start, bytes),
                        &mut state.workspace,
                    )?;
                    start
                }
            };
            Ok(View::packed(start, element.clone(), &tile.extent))
        }
    }
}

impl FetchState {
    pub fn workspace(&mut self) -> &mut Workspace {
        &mut self.workspace
    }
}

/// A dataset of one chunk may have no index until that chunk leaves libhdf5's cache. Till then,
/// only `H5Dread` finds its values.
fn may_hide_only_chunk(array: &Array, container: &Container, chunk: &[usize]) -> bool {
    array.shape.iter().zip(chunk).all(|(len, extent)| len <= extent)
        && container.chunk_bytes(&[0; crate::limits::RANK][..chunk.len()]).is_none()
}

unsafe fn to_native_order(array: &Array, rows: Rows) {
    if let Bytes::Swapped(width) = array.datatype.bytes {
        for row in rows.starts() {
            // SAFETY: the caller has just filled the rows.
            swap_bytes(unsafe { std::slice::from_raw_parts_mut(row, rows.bytes) }, width);
        }
    }
}

fn read_whole(array: &Array, container: &Container) -> Result<Buffer> {
    let bytes = crate::limits::bytes_in_memory(&array.shape, array.element_size())?;
    array.check_backing(bytes, 0)?;
    let values = Buffer::zeroed(&ElementType::U8, bytes)?;
    let rows = Rows::single(values.at(0), bytes);
    // SAFETY: the buffer has room for every element.
    unsafe {
        container
            .read(array.read_type(), None, rows)
            .or_else(|failure| require_filters(array.filters()).and(Err(failure)))?;
        to_native_order(array, rows);
    }
    Ok(values)
}

fn is_all_stored(array: &Array, container: &Container) -> bool {
    *array.layout() == Layout::Contiguous
        && array.datatype.bytes != Bytes::Foreign
        && container.stored_bytes() > 0
}

/// # Safety
///
/// `rows` is writable, exactly as large as the window, and used by nothing else.
pub(super) unsafe fn read_by_library(
    array: &Array,
    container: &Container,
    window: Window,
    rows: Rows,
) -> Result<()> {
    let is_everything = window.extent == &array.shape[..] && rows.count == 1;
    let rank = array.shape.len() - array.item_axes;
    let window = Window { origin: &window.origin[..rank], extent: &window.extent[..rank] };
    // SAFETY: the caller gives room for the window.
    unsafe {
        // Where nothing was written and the fill time is "never", libhdf5 leaves memory as it is.
        // Asking whether that can be costs as much as clearing a few pages.
        if rows.count * rows.bytes < 16 << 10 || !is_all_stored(array, container) {
            rows.zero();
        }
        container
            .read(array.read_type(), (!is_everything).then_some(window), rows)
            .or_else(|failure| require_filters(array.filters()).and(Err(failure)))
    }
}
