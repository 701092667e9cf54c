//! Streams a sparse matrix in the blocks that the new file takes.

use std::ops::Range;

use anyhow::Result;
use h5la::{Element, File, Kind, Orientation, ReadOptions};
use sprs::CsMat;

use super::stream::{BLOCK_VALUES, Sink, Source};

pub fn copy<T: Element + Default>(source: &Source, sink: &mut Sink) -> Result<()> {
    let (axis, tiles) = (sink.axis(), |options: &ReadOptions| {
        options.tiles::<CsMat<T>, _>(source.file, source.path, BLOCK_VALUES)
    });
    let across = [Orientation::Columns, Orientation::Rows][axis];
    let Kind::Sparse { orientation, nnz } = source.info.kind else {
        unreachable!("the caller looked")
    };
    if orientation != Some(across) {
        return tiles(&source.options)?.try_for_each(|tile| {
            let (ranges, tile) = tile?;
            sink.append(ranges[axis].end, &tile)
        });
    }
    if nnz <= BLOCK_VALUES {
        return sink.append(
            source.shape[axis],
            &source.options.read::<CsMat<T>, _>(source.file, source.path)?,
        );
    }

    // The scratch file's parts are CSC, so there the axis is always that of the columns.
    let turned = |matrix: CsMat<T>| if axis == 0 { matrix.transpose_into() } else { matrix };
    let mut parts =
        Parts { file: sink.scratch()?, height: 0, starts: Vec::new(), counts: Vec::new() };
    for tile in tiles(&sink.first_pass(&source.options))? {
        parts.push(&turned(tile?.1)).map_err(|error| sink.failure(error))?;
    }
    let mut start = 0;
    while start < parts.counts.len() {
        let columns = parts.band(start);
        start = columns.end;
        let block = parts.gather(columns).map_err(|error| sink.failure(error))?;
        sink.append(start, &turned(block))?;
    }
    Ok(())
}

/// A matrix as blocks of rows, each stored by columns.
struct Parts {
    file: File,
    height: usize,
    /// The first row of each part.
    starts: Vec<usize>,
    /// The number of entries in each column.
    counts: Vec<usize>,
}

impl Parts {
    /// Adds the next rows, which are CSR.
    fn push<T: Element>(&mut self, rows: &CsMat<T>) -> h5la::Result<()> {
        h5la::write(&self.file, &self.starts.len().to_string(), rows)?;
        self.counts.resize(rows.cols(), 0);
        rows.indices().iter().for_each(|&column| self.counts[column] += 1);
        self.starts.push(self.height);
        self.height += rows.rows();
        Ok(())
    }

    /// As many columns from `start` on as make a block.
    fn band(&self, start: usize) -> Range<usize> {
        let mut size = 0;
        let fits = |count: &&usize| {
            size += *count + 1;
            size <= BLOCK_VALUES
        };
        start..start + self.counts[start..].iter().take_while(fits).count().max(1)
    }

    fn gather<T: Element + Default>(&self, columns: Range<usize>) -> h5la::Result<CsMat<T>> {
        let mut pointers = vec![0];
        for count in &self.counts[columns.clone()] {
            pointers.push(pointers[pointers.len() - 1] + count);
        }
        let entries = pointers[columns.len()];
        let (mut indices, mut values, mut ends) =
            (vec![0; entries], vec![T::default(); entries], pointers.clone());
        for (number, start) in self.starts.iter().enumerate() {
            let part: CsMat<T> =
                ReadOptions::new().cols(columns.clone()).read(&self.file, &number.to_string())?;
            for (column, end) in part.outer_iterator().zip(&mut ends) {
                let room = *end..*end + column.nnz();
                indices[room.clone()]
                    .iter_mut()
                    .zip(column.indices())
                    .for_each(|(index, row)| *index = start + row);
                values[room].copy_from_slice(column.data());
                *end += column.nnz();
            }
        }
        Ok(CsMat::new_csc((self.height, columns.len()), pointers, indices, values))
    }
}
