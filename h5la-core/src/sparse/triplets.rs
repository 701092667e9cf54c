//! Reads a matrix that is stored as the row, the column and the value of each entry.

use std::ops::Range;

use super::faults::{invalid_index, out_of_bounds};
use super::read::BATCH;
use super::{IndexSlice, Orientation, SparseView, StoredSparse, StoredStructure, Structure};
use crate::error::ensure;
use crate::transfer::{Array, Context, Pick};
use crate::{ElementType, Layout, Result, limits};

impl StoredSparse {
    /// The matrix in memory, without the entries that lie outside the bounds of `picks`. Triplets
    /// have no order, so all their indices are read even so.
    pub(super) fn load_triplets(
        &self,
        picks: &[Pick; 2],
        orientation: Orientation,
    ) -> Result<Self> {
        let StoredStructure::Triplets(arrays) = &self.structure else {
            unreachable!("the caller found no lanes")
        };
        let (len, bounds) = (self.values.len(), picks.each_ref().map(Pick::bounds));
        for array in arrays {
            ensure!(array.len() == len, Corrupt, "the rows, columns and values differ in length");
            let bytes = limits::bytes_in_memory(&[len], size_of::<u64>())?;
            let chunks =
                if let Layout::Chunked(chunk) = array.layout() { len / chunk[0] } else { 0 };
            array.check_backing(bytes, chunks).map_err(|error| array.locate(error))?;
        }
        // A chunk may span many batches.
        let arrays = arrays.clone().map(Array::keeping_chunks);
        let ([mut rows, mut columns], mut kept) =
            ([Vec::new(), Vec::new()], Vec::<Range<usize>>::new());
        for start in (0..len).step_by(BATCH) {
            let batch = start..len.min(start + BATCH);
            let [own_rows, own_columns] =
                [0, 1].map(|axis| self.indices(&arrays[axis], axis, batch.clone()));
            for (entry, (row, column)) in batch.zip(own_rows?.into_iter().zip(own_columns?)) {
                if bounds[0].contains(&(row as usize)) && bounds[1].contains(&(column as usize)) {
                    rows.push(row);
                    columns.push(column);
                    match kept.last_mut() {
                        Some(run) if run.end == entry => run.end += 1,
                        _ => kept.push(entry..entry + 1),
                    }
                }
            }
        }
        let (kept, element) = ([Pick::from_ranges(kept)], self.values.element_type());
        let values = self.values.read_buffer(&kept, element, Context::default());
        let values = values.map_err(|error| self.values.locate(error.without_position()))?;
        let structure = Structure::Triplets([IndexSlice::U64(&rows), IndexSlice::U64(&columns)]);
        let view = SparseView::new(self.shape, structure, values.view(), u64::MAX);
        Self::in_memory(view.to_compressed(orientation)?)
    }

    /// Some of the indices along an axis, counted from zero.
    fn indices(&self, array: &Array, axis: usize, entries: Range<usize>) -> Result<Vec<u64>> {
        let (pick, extent) = ([Pick::range(entries.clone())], self.shape[axis]);
        let read = array.read_buffer(&pick, &ElementType::U64, Context::default());
        let read = read.map_err(|error| invalid_index(array, error, |entry| entries.start + entry));
        let mut indices = read?.into_vec::<u64>();
        for (entry, index) in entries.zip(&mut indices) {
            *index = index.wrapping_sub(self.base as u64);
            if *index >= extent as u64 {
                return Err(out_of_bounds(array, entry, self.base, extent));
            }
        }
        Ok(indices)
    }
}
