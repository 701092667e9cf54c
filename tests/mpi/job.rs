//! The ranks of this run, and the matrices that they divide among themselves.

use std::ops::Range;
use std::path::PathBuf;

use h5la::mpi::SharedFile;
use h5la::mpi::rsmpi::topology::SimpleCommunicator;
use h5la::mpi::rsmpi::traits::{Communicator, CommunicatorCollectives};
use h5la::{File, Result};
use nalgebra::DMatrix;
use nalgebra_sparse::{CooMatrix, CscMatrix};

pub struct Job {
    pub world: SimpleCommunicator,
    pub folder: PathBuf,
}

/// Each rank's weight in three ways to divide an axis. The first and last ranks take turns to be empty.
pub const DIVISIONS: [[usize; 4]; 3] = [[3, 0, 1, 0], [0, 5, 3, 1], [1, 7, 2, 3]];

impl Job {
    pub fn rank(&self) -> usize {
        self.world.rank() as usize
    }

    pub fn size(&self) -> usize {
        self.world.size() as usize
    }

    pub fn is_last(&self) -> bool {
        self.rank() + 1 == self.size()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}-{}.h5", self.size()))
    }

    pub fn create(&self, name: &str) -> Result<SharedFile> {
        SharedFile::create(&self.world, self.path(name))
    }

    /// On rank 0, the file in which one process writes the same matrices whole.
    pub fn create_serial(&self, name: &str) -> Result<Option<File>> {
        Ok((self.rank() == 0)
            .then(|| File::create(self.path(&format!("serial-{name}"))))
            .transpose()?)
    }

    pub fn wait(&self) {
        self.world.barrier();
    }

    /// This rank's part of `0..len`.
    pub fn part(&self, len: usize, weights: [usize; 4]) -> Range<usize> {
        let before = |rank| weights.iter().cycle().take(rank).sum::<usize>();
        match before(self.size()) {
            0 => 0..len,
            total => len * before(self.rank()) / total..len * before(self.rank() + 1) / total,
        }
    }
}

/// The element of every dense matrix here. `peer.py` has the same rule.
pub fn dense_value(row: usize, column: usize) -> f64 {
    (row * 4096 + column) as f64
}

/// The same for sparse matrices, in which every fifth column is empty.
pub fn sparse_value(row: usize, column: usize) -> f64 {
    let is_stored = (row + 2 * column).is_multiple_of(3) && column % 5 != 4;
    if is_stored { dense_value(row, column) + 1.0 } else { 0.0 }
}

pub fn block(
    rows: Range<usize>,
    columns: Range<usize>,
    value: fn(usize, usize) -> f64,
) -> DMatrix<f64> {
    DMatrix::from_fn(rows.len(), columns.len(), |i, j| value(rows.start + i, columns.start + j))
}

pub fn sparse_block(rows: Range<usize>, columns: Range<usize>) -> CscMatrix<f64> {
    CscMatrix::from(&block(rows, columns, sparse_value))
}

/// The same entries backwards, each as two halves.
pub fn scattered_block(rows: Range<usize>, columns: Range<usize>) -> CooMatrix<f64> {
    let (mut triplets, sorted) =
        (CooMatrix::new(rows.len(), columns.len()), sparse_block(rows, columns));
    let entries: Vec<_> = sorted.triplet_iter().collect();
    for &(row, column, value) in entries.iter().rev().chain(&entries) {
        triplets.push(row, column, value / 2.0);
    }
    triplets
}
