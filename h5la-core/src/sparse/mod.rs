//! Sparse matrices: the one place that validates, sorts and transposes their structure.

mod across;
mod append;
mod bands;
mod bucket;
mod check;
mod compressed;
mod densify;
mod extents;
mod faults;
mod index;
mod list;
mod part;
mod read;
mod select;
#[cfg(feature = "mpi")]
mod share;
mod sorted;
mod sparsify;
mod spill;
mod stored;
mod sum;
mod tidy;
mod triplets;
mod values;
mod view;
mod write;

pub(crate) use self::across::Windows;
pub(crate) use self::append::LaneAppender;
pub use self::compressed::Compressed;
pub(crate) use self::compressed::IndexTypes;
pub(crate) use self::densify::densify;
pub(crate) use self::index::IndexSlice;
#[cfg(feature = "mpi")]
pub(crate) use self::share::Share;
pub use self::sorted::SortedLanes;
pub(crate) use self::sparsify::sparsify;
pub(crate) use self::stored::{SparseRequest, StoredSparse, StoredStructure};
use self::sum::Summing;
pub use self::view::SparseView;
pub(crate) use self::view::{Lanes, Structure};
pub(crate) use self::write::{SparseLayout, write};
use crate::Result;
use crate::error::ensure;

/// Which lines of a compressed matrix, its *lanes*, lie together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Orientation {
    /// CSR.
    Rows,
    /// CSC.
    Columns,
}

impl Orientation {
    /// The orientation that the same arrays have as the transposed matrix.
    #[must_use]
    pub fn flipped(self) -> Self {
        if self == Self::Rows { Self::Columns } else { Self::Rows }
    }

    /// Turns `[rows, columns]` into `[lanes, within a lane]`, and back.
    pub fn lanes_first<T>(self, [rows, columns]: [T; 2]) -> [T; 2] {
        if self == Self::Rows { [rows, columns] } else { [columns, rows] }
    }

    pub(crate) fn lane_name(self) -> &'static str {
        self.lanes_first(["row", "column"])[0]
    }
}

/// The largest matrix that a pair of index types can describe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SparseLimits {
    /// The most lanes: columns in CSC.
    pub lanes: u64,
    /// The longest lane: the number of rows in CSC.
    pub lane_len: u64,
    /// The most stored entries.
    pub entries: u64,
}

impl SparseLimits {
    /// The same limit on rows, columns and entries.
    pub const fn all(limit: u64) -> Self {
        Self { lanes: limit, lane_len: limit, entries: limit }
    }

    /// `holder` names what sets the limits.
    pub(crate) fn check(
        self,
        orientation: Orientation,
        shape: [usize; 2],
        entries: usize,
        holder: &str,
    ) -> Result<()> {
        let [rows, columns] = orientation.lanes_first([self.lanes, self.lane_len]);
        for (count, limit, what) in [
            (shape[0], rows, "rows"),
            (shape[1], columns, "columns"),
            (entries, self.entries, "entries"),
        ] {
            ensure!(
                count as u64 <= limit,
                Overflow,
                "the matrix has {count} {what}, but {holder} can hold at most {limit}"
            );
        }
        Ok(())
    }
}
