//! Reads a selection of an array into strided memory.

use std::ops::Range;

use smallvec::SmallVec;

use super::array::Home;
use super::buffer::Scratch;
use super::convert::Staging;
use super::copy::copy_listed;
use super::fetch::{FetchState, Fetcher};
use super::runs::copy_runs;
use super::tiles::{Selected, Tile, Tiles};
use super::{
    Array, Buffer, Context, Converter, Indices, Pick, View, ViewMut, for_each, threads_for,
};
use crate::error::{Tuple, ensure};
use crate::raw::Window;
use crate::{Dims, Element, ElementType, Error, Result, limits};

/// Shorter rows move faster through a tile than one by one.
pub(super) const DIRECT_ROW_BYTES: usize = 512;

/// Below this, a second thread saves less than it takes to get at the file without libhdf5.
const ONE_CALL_BYTES: usize = 2 << 20;

/// With fewer tiles, threads seldom wait for each other at libhdf5's lock.
const FEWEST_SHARED_TILES: usize = 8;

#[derive(Default)]
struct Worker {
    fetch: FetchState,
    staging: Staging,
    gathered: Scratch,
    converted: Scratch,
}

/// The selected elements of one tile, converted and packed in row-major order.
pub(crate) struct Patch<'a> {
    /// Patches are numbered in row-major order.
    pub number: usize,
    pub values: View<'a>,
    /// For each axis, where in the result each of the patch's indices belongs.
    pub targets: Vec<Vec<usize>>,
}

impl Array {
    /// Reads the indices `ranges`, one range for each axis, into room of that shape. Values
    /// convert to the room's type if they survive exactly.
    pub fn read(&self, ranges: &[Range<usize>], mut target: ViewMut) -> Result<()> {
        let picks = self.resolve(ranges)?;
        let shape: Vec<usize> = picks.iter().map(Pick::len).collect();
        ensure!(
            shape == target.shape(),
            Shape,
            "expected room of shape {}, found {}",
            Tuple(&shape),
            Tuple(target.shape())
        );
        self.read_picks(&picks, &mut target, Context::default()).map_err(|error| self.locate(error))
    }

    /// Reads the indices `ranges`, one range for each axis, in row-major order.
    pub fn read_vec<T: Element>(&self, ranges: &[Range<usize>]) -> Result<Vec<T>> {
        let values =
            self.read_buffer(&self.resolve(ranges)?, &T::element_type(), Context::default());
        values.map(Buffer::into_vec).map_err(|error| self.locate(error))
    }

    /// Reads everything, in row-major order.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        self.read_vec(&self.shape.iter().map(|&len| 0..len).collect::<Vec<_>>())
    }

    pub(super) fn resolve(&self, ranges: &[Range<usize>]) -> Result<Vec<Pick>> {
        ensure!(
            ranges.len() == self.shape.len(),
            Shape,
            "expected {} axes, found {}",
            ranges.len(),
            self.shape.len()
        );
        ranges
            .iter()
            .zip(&self.shape)
            .map(|(range, &len)| Indices::from(range.clone()).resolve(len))
            .collect()
    }

    pub(crate) fn pick_all(&self) -> Vec<Pick> {
        self.shape.iter().map(|&len| Pick::all(len)).collect()
    }

    pub(crate) fn read_buffer(
        &self,
        picks: &[Pick],
        element: &ElementType,
        context: Context,
    ) -> Result<Buffer> {
        self.converter_to(element, context.lossy)?;
        let (mut values, shape): (_, Vec<usize>) =
            (Buffer::new(element), picks.iter().map(Pick::len).collect());
        values.extend_with(&shape, |mut room| self.read_picks(picks, &mut room, context))?;
        Ok(values)
    }

    /// Fills `target`, whose shape is that of the picks. An error's position is one in `target`.
    pub(crate) fn read_picks(
        &self,
        picks: &[Pick],
        target: &mut ViewMut,
        context: Context,
    ) -> Result<()> {
        self.read_with(
            &self.converter_to(&target.0.element, context.lossy)?,
            picks,
            target,
            context,
        )
    }

    pub(super) fn read_with(
        &self,
        converter: &Converter,
        picks: &[Pick],
        target: &mut ViewMut,
        context: Context,
    ) -> Result<()> {
        let target = &target.0;
        assert!(picks.iter().map(Pick::len).eq(target.shape.iter().copied()));
        // SAFETY: the target is exclusive.
        if let Some(read) = unsafe { self.read_in_one_call(converter, picks, target, context) } {
            return read;
        }
        self.for_each_tile(
            picks,
            target.fastest_axis(),
            target.element.size(),
            &|fetcher, _, tile, worker| {
                // SAFETY: the target is exclusive, and no two tiles share a position in it.
                unsafe { self.deliver(fetcher, tile, converter, target, worker)? };
                if let Some(check) = context.check {
                    tile.selected[0]
                        .runs()
                        .iter()
                        .try_for_each(|run| check(run.to..run.to + run.len))?;
                }
                context.advance(tile.selected_len())
            },
        )
    }

    /// Has libhdf5 read a box that needs no change straight into place, where tiles would cost more
    /// than they save: for all of a small array, and for MPI-IO, which sets up each exchange anew.
    ///
    /// # Safety
    ///
    /// `target` has the picks' shape, is writable, and is used by nothing else.
    unsafe fn read_in_one_call(
        &self,
        converter: &Converter,
        picks: &[Pick],
        target: &View,
        context: Context,
    ) -> Option<Result<()>> {
        let (Home::Dataset(_, container) | Home::Whole(_, container)) = &self.home else {
            return None;
        };
        let is_plain = converter.is_identity()
            && context.check.is_none()
            && context.monitor.is_none()
            && !target.is_empty()
            && picks.iter().all(|pick| *pick == Pick::range(pick.bounds()));
        let rows = target.rows().filter(|_| is_plain)?;
        let is_worthwhile = match self.dataset() {
            Some(_) if container.is_collective() => !self.exceeds_collective_call(target.len()),
            _ => {
                target.shape == self.shape
                    && rows.count == 1
                    && rows.bytes < ONE_CALL_BYTES
                    && !matches!(self.layout(), crate::Layout::Chunked(_))
            }
        };
        is_worthwhile.then(|| {
            self.take_fresh_region();
            let origin: Dims = picks.iter().map(|pick| pick.bounds().start).collect();
            let window = Window { origin: &origin, extent: target.shape() };
            // SAFETY: by the caller's word; the rows are the target's, whose elements are the array's.
            unsafe {
                Fetcher::Library(container).fetch_into(self, window, rows, &mut Default::default())
            }
        })
    }

    /// Shows each tile of a selection to `visit`, in any order and on any thread.
    pub(crate) fn visit(
        &self,
        picks: &[Pick],
        element: &ElementType,
        context: Context,
        visit: &(dyn Fn(Patch) -> Result<()> + Sync),
    ) -> Result<()> {
        let converter = self.converter_to(element, context.lossy)?;
        self.for_each_tile(picks, None, element.size(), &|fetcher, number, tile, worker| {
            let data = fetcher.fetch(self, tile, converter.source_type(), &mut worker.fetch)?;
            let values = pack(
                data,
                tile,
                &converter,
                [&mut worker.gathered, &mut worker.converted],
                &mut worker.staging,
            )?;
            visit(Patch {
                number,
                values,
                targets: tile.selected.iter().map(|axis| axis.targets().collect()).collect(),
            })?;
            context.advance(tile.selected_len())
        })
    }

    #[allow(clippy::type_complexity, reason = "the one use reads better spelled out")]
    fn for_each_tile(
        &self,
        picks: &[Pick],
        fast_axis: Option<usize>,
        target_size: usize,
        task: &(dyn Fn(&Fetcher, usize, &Tile, &mut Worker) -> Result<()> + Sync),
    ) -> Result<()> {
        assert!(
            picks.len() == self.shape.len()
                && picks.iter().zip(&self.shape).all(|(pick, &len)| pick.bounds().end <= len)
        );
        let len = picks.iter().fold(1usize, |len, pick| len.saturating_mul(pick.len()));
        if len == 0 {
            return Ok(());
        }
        let bytes = len.saturating_mul(self.element_size());
        let mut fetcher = Fetcher::new(self, bytes)?;
        let tiles = Tiles::new(picks, &fetcher.cells(self, picks, fast_axis));
        self.check_backing(bytes, tiles.count())?;
        // A tile may be far larger than the part of it that is selected.
        let fetched = tiles
            .count()
            .saturating_mul(View::len_of(&tiles.get(0).extent))
            .saturating_mul(self.element_size());
        if matches!(fetcher, Fetcher::Items(_)) {
            self.check_backing(fetched, 0)?;
        }
        let work = fetched.max(len.saturating_mul(target_size)).saturating_mul(fetcher.cost());
        if tiles.count() >= FEWEST_SHARED_TILES && threads_for(work) > 1 {
            fetcher.share(self, tiles.count());
        }
        for_each(tiles.count(), work, &|worker, number| {
            task(&fetcher, number, &tiles.get(number), worker)
        })
    }

    /// Refuses a vast read of a dataset that is declared but hardly stored.
    pub(crate) fn check_backing(&self, bytes: usize, tiles: usize) -> Result<()> {
        let (bytes, tiles) = (bytes as u64, tiles as u64);
        if self.node().is_none()
            || (bytes <= limits::UNBACKED_BYTES && tiles <= limits::UNBACKED_CHUNKS)
        {
            return Ok(());
        }
        let stored = self.stored_bytes();
        ensure!(
            *self.layout() == crate::Layout::Virtual
                || (bytes / limits::EXPANSION <= stored && tiles <= stored),
            Limit,
            "shape {} is declared, but only {stored} bytes are stored; read a part with `rows` or `cols`",
            Tuple(&self.shape)
        );
        Ok(())
    }

    /// # Safety
    ///
    /// The positions of `target` that the tile selects are writable, and used by nothing else.
    unsafe fn deliver(
        &self,
        fetcher: &Fetcher,
        tile: &Tile,
        converter: &Converter,
        target: &View,
        worker: &mut Worker,
    ) -> Result<()> {
        let part = tile.is_regular().then(|| {
            let mut part = target.clone();
            for (axis, run) in tile.selected.iter().map(|axis| axis.runs()[0]).enumerate() {
                part.narrow(axis, run.to, run.len, 1);
            }
            part
        });
        let can_be_direct = converter.is_identity()
            && tile.is_full()
            && !matches!(fetcher, Fetcher::Memory(_) | Fetcher::Items(_));
        let rows = part.as_ref().filter(|_| can_be_direct).and_then(View::rows);
        // SAFETY: by the caller's word; `part` and the tables cover just the selected positions.
        unsafe {
            if let Some(rows) =
                rows.filter(|rows| rows.count == 1 || rows.bytes >= DIRECT_ROW_BYTES)
            {
                return fetcher.fetch_into(self, tile.window(), rows, worker.fetch.workspace());
            }
            let data = fetcher.fetch(self, tile, converter.source_type(), &mut worker.fetch)?;
            if let Some(part) = part {
                let selection = regular_selection(data, tile);
                return converter
                    .convert(&selection, &part, &mut worker.staging)
                    .map_err(|error| in_result(error, tile));
            }
            if let [Selected::Listed(runs)] = tile.selected[..]
                && data.is_packed()
                && target.is_packed()
            {
                let scratch = [&mut worker.gathered, &mut worker.converted];
                return copy_runs(&data, tile.origin[0], runs, converter, target, scratch);
            }
            let packed = pack(
                data,
                tile,
                converter,
                [&mut worker.gathered, &mut worker.converted],
                &mut worker.staging,
            )?;
            let to = offsets(target, tile.selected.iter().map(Selected::targets));
            let from = offsets(&packed, packed.shape.iter().map(|&len| 0..len));
            copy_listed(
                (packed.start, &from),
                (target.start.cast_mut(), &to),
                target.element.size(),
            );
        }
        Ok(())
    }
}

fn regular_selection<'a>(mut data: View<'a>, tile: &Tile) -> View<'a> {
    for (axis, selected) in tile.selected.iter().enumerate() {
        if let Selected::Stepped(run, step) = *selected {
            data.narrow(axis, run.from - tile.origin[axis], run.len, step);
        }
    }
    data
}

/// For each axis, the byte offsets of the given indices in `view`.
fn offsets(
    view: &View,
    axes: impl Iterator<Item = impl Iterator<Item = usize>>,
) -> SmallVec<[Vec<isize>; 2]> {
    axes.zip(&view.strides)
        .map(|(indices, &stride)| indices.map(|index| index as isize * stride).collect())
        .collect()
}

/// The tile's selected elements, converted and packed.
fn pack<'a>(
    data: View<'a>,
    tile: &Tile,
    converter: &Converter,
    [gathered, converted]: [&'a mut Scratch; 2],
    staging: &mut Staging,
) -> Result<View<'a>> {
    let shape = tile.selected_shape();
    // SAFETY: each scratch area gets room for all selected elements, and is filled before use.
    unsafe {
        let room = |scratch: &mut Scratch, element: &ElementType| -> Result<View> {
            let bytes = limits::bytes_in_memory(&shape, element.size())?;
            Ok(View::packed(scratch.take(bytes)?.as_mut_ptr(), element.clone(), &shape))
        };
        let selection = if tile.is_regular() {
            regular_selection(data, tile)
        } else {
            let packed = room(gathered, &data.element)?;
            let within = tile
                .selected
                .iter()
                .zip(&tile.origin)
                .map(|(axis, &origin)| axis.sources().map(move |index| index - origin));
            let (from, to) =
                (offsets(&data, within), offsets(&packed, shape.iter().map(|&len| 0..len)));
            copy_listed((data.start, &from), (packed.start.cast_mut(), &to), data.element.size());
            packed
        };
        if converter.is_identity() && selection.is_packed() {
            return Ok(View::packed(selection.start, converter.target_type().clone(), &shape));
        }
        let packed = room(converted, converter.target_type())?;
        converter.convert(&selection, &packed, staging).map_err(|error| in_result(error, tile))?;
        Ok(packed)
    }
}

fn in_result(error: Error, tile: &Tile) -> Error {
    error.map_position(|within| {
        tile.selected
            .iter()
            .zip(within)
            .map(|(axis, &index)| axis.targets().nth(index).unwrap_or(index))
            .collect()
    })
}
