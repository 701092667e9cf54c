//! One module for each format, holding all that h5la knows about it.
//!
//! A reader reduces its format to a [`Stored`] description, and the layers below do the rest.

mod anndata;
mod biom;
mod column;
mod convention;
mod field;
mod h5sparse;
mod header;
mod julia;
mod labels;
mod loom;
mod matlab;
mod metadata;
pub(crate) mod native;
mod octave;
mod recognise;
mod role;
mod scipy;
mod seurat;
mod site;
mod table;
mod target;
mod tenx;
mod vector;

use std::fmt;

pub use self::column::Column;
pub(crate) use self::convention::{Contents, Convention, WholeFile, as_matrix, whole_file};
pub(crate) use self::field::{find_field, recognise_field};
pub use self::labels::Labels;
pub(crate) use self::metadata::{write_attribute, write_text};
pub(crate) use self::recognise::{recognise, shared_table, table};
pub(crate) use self::role::{Role, is_matrix, main_paths, role};
pub(crate) use self::table::Table;
pub(crate) use self::target::Target;
pub use self::target::check_own_layout;
pub use self::vector::{VECTOR_FORMAT, is_vector};
use crate::dense::StoredDense;
use crate::sparse::StoredSparse;
use crate::transfer::{Array, Callback, Storage};
use crate::{Dims, Order, Orientation};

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
    /// AnnData (`.h5ad`) or MuData (`.h5mu`), or a single element of either.
    AnnData,
    /// The h5sparse package.
    H5sparse,
    /// Loom.
    Loom,
    /// MATLAB v7.3.
    Matlab,
    /// Julia's JLD.
    Jld,
    /// Julia's JLD2.
    Jld2,
    /// BIOM 2.
    Biom,
    /// SeuratDisk's h5Seurat.
    H5Seurat,
    /// Octave's `save -hdf5`.
    Octave,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Plain => "plain",
            Self::H5la => "h5la",
            Self::Scipy => "scipy",
            Self::Tenx => "10x",
            Self::AnnData => "AnnData",
            Self::H5sparse => "h5sparse",
            Self::Loom => "Loom",
            Self::Matlab => "MATLAB",
            Self::Jld => "JLD",
            Self::Jld2 => "JLD2",
            Self::Biom => "BIOM",
            Self::H5Seurat => "h5Seurat",
            Self::Octave => "Octave",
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
