//! Going over a whole matrix in bounded memory: in the order of its storage, or in chosen lanes.

use std::ops::Range;

use super::{Object, Read, ReadOptions};
use crate::error::error;
use crate::formats::Stored;
use crate::raw::Node;
use crate::sparse::{StoredSparse, Windows};
use crate::transfer::{Array, Monitor, Pick};
use crate::{ElementType, Group, Orientation, Result, limits};

/// An iterator over the tiles of a matrix, each with its range of every axis. It ends after an error.
pub struct Tiles<M> {
    cursor: Cursor,
    read: fn(&Object) -> Result<M>,
}

pub(super) struct Cursor {
    node: Node,
    /// The matrix, or the present window of it.
    stored: Stored,
    options: ReadOptions,
    monitor: Option<Monitor>,
    places: Places,
    across: Option<Across>,
}

type Places = Box<dyn Iterator<Item = Vec<Range<usize>>> + Send>;

/// For tiles whose lanes are not those of the stored matrix.
struct Across {
    windows: Windows,
    axis: usize,
    lanes: usize,
    entries: usize,
    /// The lanes of the present window.
    held: Option<Range<usize>>,
}

impl ReadOptions {
    /// Iterates over a whole matrix in the pieces that are cheapest to read, so that any matrix
    /// takes one pass. Selections play no part.
    ///
    /// A tile of a dense matrix is whole chunks, with up to `values` values. One of a sparse matrix
    /// is whole rows (CSR) or columns (CSC), with up to `values` entries. It has more only if a
    /// single chunk, row or column does. A list of triplets comes in columns, as from
    /// [`sparse_tiles`](Self::sparse_tiles).
    ///
    /// ```
    /// # use h5la_core as h5la;
    /// # let folder = tempfile::tempdir()?;
    /// # let file = h5la::File::create(folder.path().join("run.h5"))?;
    /// h5la::write(&file, "samples", &vec![0.5; 1000])?;
    /// let mut sum = 0.0;
    /// for tile in h5la::ReadOptions::new().tiles(&file, "samples", 300)? {
    ///     let (_ranges, samples): (_, Vec<f64>) = tile?;
    ///     sum += samples.iter().sum::<f64>();
    /// }
    /// assert_eq!(sum, 500.0);
    /// # Ok::<(), h5la::Error>(())
    /// ```
    pub fn tiles<M: Read<L>, L>(
        &self,
        parent: &Group,
        name: &str,
        values: usize,
    ) -> Result<Tiles<M>> {
        self.open_tiles(parent, name, None, values)
    }

    /// As [`tiles`](Self::tiles), for a sparse matrix, in whole rows or in whole columns however it
    /// is stored. One pass first sorts a large matrix that is stored otherwise into a temporary
    /// file: see [`scratch_folder`](Self::scratch_folder).
    pub fn sparse_tiles<M: Read<L>, L>(
        &self,
        parent: &Group,
        name: &str,
        orientation: Orientation,
        entries: usize,
    ) -> Result<Tiles<M>> {
        self.open_tiles(parent, name, Some(orientation), entries)
    }

    fn open_tiles<M: Read<L>, L>(
        &self,
        parent: &Group,
        name: &str,
        orientation: Option<Orientation>,
        values: usize,
    ) -> Result<Tiles<M>> {
        self.with_object(parent, name, |object| {
            let (stored, element) = (object.describe()?.1, Object::element_of::<M, L>());
            let cursor = self.tile_cursor(object.node()?, stored, element, orientation, values)?;
            Ok(Tiles { cursor, read: M::read })
        })
    }

    /// `element` is the tiles' type, if it is known and may differ from the stored one.
    pub(super) fn tile_cursor(
        &self,
        node: &Node,
        stored: Stored,
        element: Option<ElementType>,
        orientation: Option<Orientation>,
        values: usize,
    ) -> Result<Cursor> {
        let (values, mut across) = (values.max(1), None);
        let (work, places, stored): (_, Places, _) = match stored {
            Stored::Dense(_) if orientation.is_some() => {
                return Err(error!(Type, "expected a sparse matrix, found a dense one"));
            }
            Stored::Dense(dense) => {
                let (count, places) = dense.tiles(values)?;
                (count, Box::new(places), Stored::Dense(dense))
            }
            Stored::Sparse(sparse) => {
                let orientation = orientation.or(sparse.orientation());
                let orientation = orientation.unwrap_or(Orientation::Columns);
                let sparse = sparse.map_arrays(Array::keeping_chunks);
                let (work, places) = if sparse.orientation() == Some(orientation) {
                    let places = sparse.tiles(values)?;
                    (places.len(), places)
                } else {
                    across = Some(self.across(&sparse, element, orientation, values)?);
                    (sparse.count_entries()?.saturating_mul(2).saturating_add(1), Vec::new())
                };
                (work, Box::new(places.into_iter().map(Vec::from)), Stored::Sparse(sparse))
            }
        };
        let options = Self { requests: Vec::new(), progress: None, ..self.clone() };
        let monitor = Monitor::new(self.progress.as_ref(), work);
        Ok(Cursor { node: node.clone(), stored, options, monitor, places, across })
    }

    fn across(
        &self,
        sparse: &StoredSparse,
        element: Option<ElementType>,
        orientation: Orientation,
        entries: usize,
    ) -> Result<Across> {
        let axis = orientation.lanes_first([0, 1])[0];
        // No array backs this extent, so a file may declare one that would take hours.
        limits::bytes_in_memory(&[sparse.shape[axis]], size_of::<u64>())?;
        let element = element.unwrap_or_else(|| sparse.values.element_type().clone());
        let (picks, folder) = (sparse.shape.map(Pick::all), self.scratch_folder.as_deref());
        let windows = Windows::new(sparse, picks, (orientation, 1), (element, self.lossy), folder)?;
        Ok(Across { windows, axis, lanes: sparse.shape[axis], entries, held: None })
    }
}

impl Cursor {
    pub fn next<M>(
        &mut self,
        read: impl Fn(&Object, &[usize]) -> Result<M>,
    ) -> Option<Result<(Vec<Range<usize>>, M)>> {
        let tile = self.next_place().transpose()?.and_then(|ranges| self.read(ranges, read));
        if tile.is_err() {
            (self.places, self.across) = (Box::new(std::iter::empty()), None);
        }
        Some(tile.map_err(|error| self.node.locate("", error)))
    }

    fn next_place(&mut self) -> Result<Option<Vec<Range<usize>>>> {
        let (place, across) = (self.places.next(), self.across.as_mut());
        let has_more =
            |across: &&mut Across| across.held.as_ref().is_none_or(|held| held.end < across.lanes);
        let Some(across) = across.filter(|_| place.is_none()).filter(has_more) else {
            return Ok(place);
        };
        let first = across.held.as_ref().map_or(0, |held| held.end);
        let (held, window) = across.windows.read(first, self.monitor.as_ref())?;
        let window = StoredSparse::in_memory(window)?;
        self.places = Box::new(window.tiles(across.entries)?.into_iter().map(Vec::from));
        (self.stored, across.held) = (Stored::Sparse(window), Some(held));
        Ok(self.places.next())
    }

    fn read<M>(
        &self,
        mut ranges: Vec<Range<usize>>,
        read: impl Fn(&Object, &[usize]) -> Result<M>,
    ) -> Result<(Vec<Range<usize>>, M)> {
        let shape: Vec<usize> = ranges.iter().map(Range::len).collect();
        let requests = ranges.iter().map(|range| Some(range.clone().into())).collect();
        let options = ReadOptions { requests, ..self.options.clone() };
        let (tile, mut work) = (read(&Object::recognised(&self.stored, &options), &shape)?, 1);
        if let Some(Across { axis, lanes, held: Some(held), .. }) = &self.across {
            let own = &mut ranges[*axis];
            *own = held.start + own.start..held.start + own.end;
            // The windows count the work, but less of it where entries repeat.
            work = if own.end == *lanes { usize::MAX } else { 0 };
        }
        self.monitor.as_ref().map_or(Ok(()), |monitor| monitor.advance(work))?;
        Ok((ranges, tile))
    }
}

impl<M> Iterator for Tiles<M> {
    type Item = Result<(Vec<Range<usize>>, M)>;

    fn next(&mut self) -> Option<Self::Item> {
        let read = self.read;
        self.cursor.next(|object, _| read(object))
    }
}
