//! Going over a whole matrix in the order of its storage, in bounded memory.

use std::ops::Range;

use super::{Object, Read, ReadOptions};
use crate::formats::Stored;
use crate::raw::Node;
use crate::transfer::{Array, Monitor};
use crate::{Group, Result};

/// An iterator over the tiles of a matrix, each with its range of every axis. It ends after an error.
pub struct Tiles<M> {
    cursor: Cursor,
    read: fn(&Object) -> Result<M>,
}

pub(super) struct Cursor {
    node: Node,
    pub stored: Stored,
    options: ReadOptions,
    monitor: Option<Monitor>,
    places: Box<dyn Iterator<Item = Vec<Range<usize>>> + Send>,
}

impl ReadOptions {
    /// Iterates over a whole matrix in the pieces that are cheapest to read, so that any matrix
    /// takes one pass. Selections play no part.
    ///
    /// A tile of a dense matrix is whole chunks, with up to `values` values. One of a sparse matrix
    /// is whole rows (CSR) or columns (CSC), with up to `values` entries. It has more only if a
    /// single chunk, row or column does; a list of triplets is one tile.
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
        Ok(Tiles { cursor: self.tile_cursor(parent, name, values)?, read: M::read })
    }

    pub(super) fn tile_cursor(&self, parent: &Group, name: &str, values: usize) -> Result<Cursor> {
        self.with_object(parent, name, |object| {
            let (stored, values) = (object.describe()?.1, values.max(1));
            let (count, places, stored): (_, Box<dyn Iterator<Item = _> + Send>, _) = match stored {
                Stored::Dense(dense) => {
                    let (count, places) = dense.tiles(values)?;
                    (count, Box::new(places), Stored::Dense(dense))
                }
                Stored::Sparse(sparse) => {
                    let places = sparse.tiles(values)?;
                    (
                        places.len(),
                        Box::new(places.into_iter().map(Vec::from)),
                        Stored::Sparse(sparse.map_arrays(Array::keeping_chunks)),
                    )
                }
            };
            let options = Self { requests: Vec::new(), progress: None, ..self.clone() };
            let monitor = Monitor::new(self.progress.as_ref(), count);
            Ok(Cursor { node: object.node()?.clone(), stored, options, monitor, places })
        })
    }
}

impl Cursor {
    pub fn next<M>(
        &mut self,
        read: impl Fn(&Object, &[usize]) -> Result<M>,
    ) -> Option<Result<(Vec<Range<usize>>, M)>> {
        let ranges = self.places.next()?;
        let shape: Vec<usize> = ranges.iter().map(Range::len).collect();
        let requests = ranges.iter().map(|range| Some(range.clone().into())).collect();
        let options = ReadOptions { requests, ..self.options.clone() };
        let tile = read(&Object::recognised(&self.stored, &options), &shape).and_then(|tile| {
            self.monitor.as_ref().map_or(Ok(()), |monitor| monitor.advance(1))?;
            Ok((ranges, tile))
        });
        if tile.is_err() {
            self.places = Box::new(std::iter::empty());
        }
        Some(tile.map_err(|error| self.node.locate("", error)))
    }
}

impl<M> Iterator for Tiles<M> {
    type Item = Result<(Vec<Range<usize>>, M)>;

    fn next(&mut self) -> Option<Self::Item> {
        let read = self.read;
        self.cursor.next(|object, _| read(object))
    }
}
