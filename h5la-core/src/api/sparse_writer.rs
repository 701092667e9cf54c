//! Building a sparse matrix from blocks of columns.

use std::fmt;

use super::{Source, Write, WriteOptions};
use crate::error::error;
use crate::formats::{Target, as_matrix};
use crate::place::Place;
use crate::raw::Node;
use crate::sparse::{Compressed, LaneAppender, SparseLayout};
use crate::transfer::Storage;
use crate::{Element, Group, Orientation, Result};

/// Starts a sparse matrix of elements `T` with `rows` rows, to which blocks of columns are
/// appended in bounded memory. It gets its name at [`finish`](SparseWriter::finish).
///
/// ```
/// # use h5la_core as h5la;
/// # let folder = tempfile::tempdir()?;
/// # let file = h5la::File::create(folder.path().join("run.h5"))?;
/// let mut writer = h5la::create_sparse::<f32>(&file, "counts", 3)?;
/// writer.append_cols(&[0f32, 4.0, 0.0])?;
/// writer.append_cols(&[1f32, 0.0, 0.0])?;
/// writer.finish()?;
/// assert_eq!(h5la::inspect(&file, "counts")?.shape, [3, 2]);
/// # Ok::<(), h5la::Error>(())
/// ```
pub fn create_sparse<T: Element>(parent: &Group, name: &str, rows: usize) -> Result<SparseWriter> {
    WriteOptions::new().create_sparse::<T>(parent, name, rows)
}

/// A sparse matrix that is being built. Dropping it unfinished leaves the file as it was.
#[must_use = "the matrix appears only at `finish`"]
pub struct SparseWriter {
    target: Target,
    lanes: LaneWriter,
    /// Dropped after the lanes, whose space it then gives back.
    place: Place,
}

impl fmt::Debug for SparseWriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SparseWriter").field("place", &self.place).finish_non_exhaustive()
    }
}

impl WriteOptions {
    /// As [`create_sparse`], with these options.
    pub fn create_sparse<T: Element>(
        &self,
        parent: &Group,
        name: &str,
        rows: usize,
    ) -> Result<SparseWriter> {
        let (target, place) = self.target(parent, name)?;
        let start = || {
            let convention = target.convention;
            let layout =
                convention.sparse_layout(&T::element_type(), Orientation::Columns, usize::MAX)?;
            LaneWriter::new(
                place.parent(),
                rows,
                layout,
                &convention.settings(&self.settings)?.storage,
            )
        };
        let lanes = start().map_err(|error| place.locate(error))?;
        Ok(SparseWriter { target, place, lanes })
    }
}

impl SparseWriter {
    /// Appends the columns of a sparse or dense matrix, or a vector as one column. Values convert
    /// to the matrix's type if they survive exactly.
    ///
    /// A block of the wrong shape or type, or one that would take the columns or entries past
    /// 2<sup>32</sup> − 1, changes nothing. After any other error the matrix cannot be finished.
    pub fn append_cols<M: Write<L> + ?Sized, L>(&mut self, block: &M) -> Result<()> {
        self.lanes.append(&block.source()).map_err(|error| self.place.locate(error))
    }

    /// Gives the matrix its name.
    pub fn finish(self) -> Result<()> {
        let Self { target, place, lanes } = self;
        target.commit(&place, &lanes.finish(&target).map_err(|error| place.locate(error))?)
    }
}

/// An unnamed sparse matrix that takes its lanes from blocks of any kind.
pub(super) struct LaneWriter {
    group: Node,
    layout: SparseLayout,
    appender: LaneAppender,
}

impl LaneWriter {
    pub fn new(
        file: &Node,
        lane_len: usize,
        layout: SparseLayout,
        storage: &Storage,
    ) -> Result<Self> {
        let group = file.unnamed_group()?;
        let appender = LaneAppender::new(&group, lane_len, layout.clone(), storage)?;
        Ok(Self { group, layout, appender })
    }

    pub fn append(&mut self, block: &Source) -> Result<()> {
        let matrix = match block {
            Source::Sparse(block) => return self.appender.append(block),
            Source::Dense(block, form) => as_matrix(block, form)?,
            _ => return Err(error!(Type, "the block must be a matrix or a vector")),
        };
        self.appender.append(&Compressed::from_dense(&matrix, self.layout.orientation)?.view())
    }

    pub fn finish(self, target: &Target) -> Result<Node> {
        let (shape, entries) = self.appender.finish()?;
        target.check(&shape, &self.layout.element)?;
        target.convention.finish_sparse(&self.group, &self.layout, shape, entries)?;
        Ok(self.group)
    }
}
