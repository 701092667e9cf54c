//! One module for each format, holding all that h5la knows about it.
//!
//! A reader reduces its format to a [`Stored`] description, and the layers below do the rest.

mod metadata;
pub(crate) mod native;
mod scipy;
mod tenx;

use std::fmt;

pub(crate) use self::metadata::{write_attribute, write_text};
use crate::dense::StoredDense;
use crate::error::error;
use crate::raw::{Node, NodeKind};
use crate::sparse::StoredSparse;
use crate::transfer::{Array, Callback, Storage};
use crate::{Dims, Order, Orientation, Result};

/// The convention by which a matrix is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// A dataset that says nothing about its order.
    Plain,
    /// h5la's own layout: a marked dataset, or the CSC group.
    H5la,
    /// A group of `data`, `indices` and `indptr`, saved by hand from scipy.
    Scipy,
    /// 10x Genomics' Cell Ranger.
    Tenx,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Plain => "plain",
            Self::H5la => "h5la",
            Self::Scipy => "scipy",
            Self::Tenx => "10x",
        })
    }
}

/// Where a matrix's parts are, whatever its format.
#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "one lives on the stack during a read")]
pub(crate) enum Stored {
    Dense(StoredDense),
    Sparse(StoredSparse),
}

impl Stored {
    pub fn shape(&self) -> Dims {
        match self {
            Self::Dense(dense) => dense.shape(),
            Self::Sparse(sparse) => sparse.shape[..].into(),
        }
    }

    pub fn is_row(&self) -> bool {
        matches!(self, Self::Dense(dense) if dense.is_row)
    }

    pub fn values(&self) -> &Array {
        match self {
            Self::Dense(dense) => &dense.array,
            Self::Sparse(sparse) => &sparse.values,
        }
    }

    pub fn transposed(self) -> Self {
        match self {
            Self::Dense(dense) => Self::Dense(dense.transposed()),
            Self::Sparse(sparse) => Self::Sparse(sparse.transposed()),
        }
    }
}

/// What the user says of a file that does not say it itself.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Hints {
    pub order: Option<Order>,
    pub orientation: Option<Orientation>,
}

/// The user's choices for a write, which each format follows as far as it can.
#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub order: Option<Order>,
    /// Its chunk shape is logical.
    pub storage: Storage,
    pub progress: Option<Callback>,
}

/// Describes the matrix that `node` holds.
pub(crate) fn recognise(node: &Node, hints: Hints) -> Result<(Format, Stored)> {
    if node.kind() == NodeKind::Dataset {
        let array = Array::open(node.clone())?;
        return Ok(match native::marked_dense(node, &array)? {
            Some(dense) => (Format::H5la, Stored::Dense(dense)),
            None => (
                Format::Plain,
                Stored::Dense(StoredDense::new(array, hints.order.unwrap_or(Order::RowMajor))),
            ),
        });
    }
    if node.kind() != NodeKind::Group || !scipy::has_arrays(node)? {
        return Err(error!(
            Type,
            "expected a dataset or a sparse matrix's group, found a group with no `data`, `indices` and `indptr`"
        ));
    }
    let (format, orientation) = match native::marked_orientation(node)? {
        Some(orientation) => (Format::H5la, Some(orientation)),
        None if tenx::is_matrix(node)? => (Format::Tenx, Some(Orientation::Columns)),
        None => (Format::Scipy, None),
    };
    let shape = scipy::shape(node)?;
    let orientation = orientation.map_or_else(|| scipy::orientation(node, shape, hints), Ok)?;
    Ok((format, Stored::Sparse(scipy::describe(node, shape, orientation)?)))
}
