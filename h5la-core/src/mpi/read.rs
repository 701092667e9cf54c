//! Each rank reads its own part of a matrix.

use std::ops::Range;

use super::SharedFile;
use crate::formats::Stored;
use crate::raw::{Access, Node};
use crate::{ErrorKind, Layout, Object, Read, ReadOptions, Result};

/// Deals the rows of a matrix out evenly, and gives this rank's range and block. A stored vector
/// is dealt out along its length.
pub fn read_rows<M: Read<L>, L>(file: &SharedFile, name: &str) -> Result<(Range<usize>, M)> {
    read_share(file, name, 0)
}

/// Deals the columns of a matrix out evenly, and gives this rank's range and block. A stored
/// vector is dealt out along its length.
pub fn read_cols<M: Read<L>, L>(file: &SharedFile, name: &str) -> Result<(Range<usize>, M)> {
    read_share(file, name, 1)
}

fn read_share<M: Read<L>, L>(
    file: &SharedFile,
    name: &str,
    axis: usize,
) -> Result<(Range<usize>, M)> {
    let options = ReadOptions::new();
    together(file, name, &options, |stored| {
        let shape = stored.shape();
        let (axis, len) = match shape[..] {
            [len] if stored.is_row() => (1, len),
            [len] => (0, len),
            _ => (axis, shape.get(axis).copied().unwrap_or(0)),
        };
        let range = file.share(len);
        let block =
            M::read(&Object::recognised(stored, &options.clone().axis(axis, range.clone())))?;
        Ok((range, block))
    })
}

impl ReadOptions {
    /// As [`read`](Self::read), on all ranks together. Each rank has a selection of its own, which
    /// may be empty or overlap another's.
    pub fn read_part<M: Read<L>, L>(&self, file: &SharedFile, name: &str) -> Result<M> {
        together(file, name, self, |stored| M::read(&Object::recognised(stored, self)))
    }
}

fn together<T>(
    file: &SharedFile,
    name: &str,
    options: &ReadOptions,
    read: impl FnOnce(&Stored) -> Result<T>,
) -> Result<T> {
    let team = &file.team;
    let run = || {
        team.begin()?;
        team.check_same(ErrorKind::InvalidInput, "the call", format_args!("a read of {name:?}"))?;
        let (_, stored) =
            team.agree(options.with_object(file, name, |object| object.describe()))?;
        let array = stored.values();
        // libhdf5 reads chunks rank by rank in any case, and a sparse block is one run of each array.
        // Where nothing is stored, only the ranks with no selection would wait for the others.
        let is_collective = matches!(stored, Stored::Dense(_))
            && *array.layout() == Layout::Contiguous
            && array.stored_bytes() > 0;
        match array.node().filter(|_| is_collective) {
            Some(dataset) => team.transfer(dataset, Access::Read, || Ok(()), || read(&stored)),
            None => team.agree(read(&stored)),
        }
    };
    run().map_err(|error| Node::new(file).locate(name, error))
}
