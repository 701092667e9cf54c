//! Reading a matrix block by block, in bounded memory.

use std::ops::Range;

use super::{Object, Read, ReadOptions};
use crate::dense::{Form, Selection, StoredDense};
use crate::error::ensure;
use crate::formats::Stored;
use crate::raw::Node;
use crate::sparse::{StoredSparse, Windows};
use crate::transfer::{Array, Monitor, Pick};
use crate::{ElementType, Group, Indices, Order, Orientation, Result};

/// An iterator over blocks of rows or columns, each with its range among those selected.
///
/// It ends after an error.
pub struct Blocks<M> {
    cursor: Cursor,
    read: fn(&Object) -> Result<M>,
}

struct Cursor {
    node: Node,
    stored: Stored,
    options: ReadOptions,
    monitor: Option<Monitor>,
    axis: usize,
    pick: Pick,
    block_len: usize,
    next: usize,
    /// For blocks that cut across a sparse matrix's lanes.
    windows: Option<Windows>,
    window: Option<(Range<usize>, Stored)>,
}

impl ReadOptions {
    /// Iterates over the selection in blocks of `rows` rows; the last may have fewer.
    ///
    /// ```
    /// # use h5la_core as h5la;
    /// # let folder = tempfile::tempdir()?;
    /// # let file = h5la::File::create(folder.path().join("run.h5"))?;
    /// h5la::write(&file, "points", &vec![[1.0, 2.0]; 1000])?;
    /// let mut sum = 0.0;
    /// for block in h5la::ReadOptions::new().row_blocks(&file, "points", 300)? {
    ///     let (_rows, points): (_, Vec<[f64; 2]>) = block?;
    ///     sum += points.iter().map(|point| point[1]).sum::<f64>();
    /// }
    /// assert_eq!(sum, 2000.0);
    /// # Ok::<(), h5la::Error>(())
    /// ```
    pub fn row_blocks<M: Read<L>, L>(
        &self,
        parent: &Group,
        name: &str,
        rows: usize,
    ) -> Result<Blocks<M>> {
        self.blocks(parent, name, 0, rows)
    }

    /// Iterates over the selection in blocks of `columns` columns; the last may have fewer.
    pub fn col_blocks<M: Read<L>, L>(
        &self,
        parent: &Group,
        name: &str,
        columns: usize,
    ) -> Result<Blocks<M>> {
        self.blocks(parent, name, 1, columns)
    }

    fn blocks<M: Read<L>, L>(
        &self,
        parent: &Group,
        name: &str,
        axis: usize,
        block_len: usize,
    ) -> Result<Blocks<M>> {
        let cursor = self.cursor(parent, name, axis, block_len, Object::element_of::<M, L>())?;
        Ok(Blocks { cursor, read: M::read })
    }

    fn cursor(
        &self,
        parent: &Group,
        name: &str,
        axis: usize,
        block_len: usize,
        element: Option<ElementType>,
    ) -> Result<Cursor> {
        self.with_object(parent, name, |object| {
            ensure!(block_len > 0, InvalidInput, "a block needs at least one row or column");
            let stored = match object.describe()?.1 {
                Stored::Dense(dense) => {
                    Stored::Dense(StoredDense { array: dense.array.keeping_chunks(), ..dense })
                }
                Stored::Sparse(sparse) => Stored::Sparse(sparse.map_arrays(Array::keeping_chunks)),
            };
            let mut options = Self { progress: None, ..self.clone() };
            // A row vector's own axis is its columns.
            let axes = if stored.shape().len() == 1 && stored.is_row() { 2 } else { axis + 1 };
            options.requests.resize(options.requests.len().max(axes), None);
            let any = Form::array(Order::RowMajor, None);
            let extent = Selection::new(
                &stored.shape(),
                stored.is_row(),
                &vec![None; options.requests.len()],
                &any,
            )?
            .shape[axis];
            let picks =
                Selection::new(&stored.shape(), stored.is_row(), &options.requests, &any)?.picks;
            let pick = options.requests[axis]
                .as_ref()
                .map_or(Ok(Pick::all(extent)), |indices| indices.resolve(extent))?;
            let windows = match (&stored, element) {
                (Stored::Sparse(sparse), Some(element))
                    if sparse.orientation() != Some(along(axis)) =>
                {
                    let picks = [picks[0].clone(), picks[1].clone()];
                    let (blocks, folder) =
                        ((along(axis), block_len), self.scratch_folder.as_deref());
                    Some(Windows::new(sparse, picks, blocks, (element, self.lossy), folder)?)
                }
                _ => None,
            };
            let (node, monitor) =
                (object.node()?.clone(), Monitor::new(self.progress.as_ref(), pick.len()));
            Ok(Cursor {
                node,
                stored,
                options,
                monitor,
                axis,
                pick,
                block_len,
                next: 0,
                windows,
                window: None,
            })
        })
    }
}

fn along(axis: usize) -> Orientation {
    if axis == 0 { Orientation::Rows } else { Orientation::Columns }
}

impl Cursor {
    fn next_range(&self) -> Range<usize> {
        self.next..self.pick.len().min(self.next.saturating_add(self.block_len))
    }

    fn options_for(&self, range: Range<usize>) -> ReadOptions {
        self.options.clone().axis(self.axis, Indices::resolved(self.pick.part(range)))
    }

    fn read<M>(&mut self, range: Range<usize>, read: fn(&Object) -> Result<M>) -> Result<M> {
        if let Some(windows) = &mut self.windows
            && self.window.as_ref().is_none_or(|(held, _)| held.end < range.end)
        {
            self.window = None;
            let (held, matrix) = windows.read(range.start, None)?;
            self.window = Some((held, Stored::Sparse(StoredSparse::in_memory(matrix)?)));
        }
        let block = match &self.window {
            None => read(&Object::recognised(&self.stored, &self.options_for(range.clone())))?,
            Some((held, window)) => {
                let options = ReadOptions { requests: Vec::new(), ..self.options.clone() };
                let options =
                    options.axis(self.axis, range.start - held.start..range.end - held.start);
                read(&Object::recognised(window, &options))?
            }
        };
        self.monitor.as_ref().map_or(Ok(()), |monitor| monitor.advance(range.len()))?;
        Ok(block)
    }
}

impl<M> Iterator for Blocks<M> {
    type Item = Result<(Range<usize>, M)>;

    fn next(&mut self) -> Option<Self::Item> {
        let cursor = &mut self.cursor;
        let range = Some(cursor.next_range()).filter(|range| !range.is_empty())?;
        let block =
            cursor.read(range.clone(), self.read).map_err(|error| cursor.node.locate("", error));
        cursor.next = if block.is_ok() { range.end } else { cursor.pick.len() };
        Some(block.map(|block| (range, block)))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = (self.cursor.pick.len() - self.cursor.next).div_ceil(self.cursor.block_len);
        (left.min(1), Some(left))
    }
}
