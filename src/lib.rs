//! One call saves any nalgebra, nalgebra-sparse, ndarray, sprs or faer matrix to HDF5, and one call
//! loads a matrix from scipy, 10x, Loom, AnnData, MATLAB or Julia into any of them.
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! let file = h5la::File::create(folder.path().join("run.h5"))?;
//! h5la::write(&file, "m", &nalgebra::Matrix2x3::new(1, 2, 3, 4, 5, 6))?;
//! let array: ndarray::Array2<f64> = h5la::read(&file, "m")?;
//! assert_eq!(array[[1, 0]], 4.0);
//! # Ok::<(), h5la::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | save or load a value | [`write`](fn@write), [`read`], [`read_into`]; [`WriteOptions`], [`ReadOptions`] |
//! | see what a file holds | [`list`], [`inspect`], [`row_names`], [`row_annotations`] |
//! | write another tool's file | [`Export`] |
//! | work in bounded memory | [`create`], [`create_sparse`], [`ReadOptions::row_blocks`], [`map`] |
//! | log values as they come | [`H5Vec`] |
//! | add a matrix library | [`mapper`] |
//!
//! # Features
//!
//! `nalgebra`, `nalgebra-sparse`, `ndarray`, `sprs` and `faer` each map that library, and `mpi` adds
//! parallel HDF5; all are off by default. `bundled` builds libhdf5 from source, and `zstd` and `blosc`
//! add those filters; these are on.
//!
//! # Storage order
//!
//! nalgebra and faer matrices are stored with their dimensions reversed, as Julia, MATLAB and R
//! expect. NumPy shows them transposed, unless they are written with [`Order::RowMajor`].

pub use h5la_core::*;
pub use h5la_derive::{Element, Record};
#[cfg(feature = "faer")]
pub use h5la_faer::Faer;
#[cfg(feature = "nalgebra")]
pub use h5la_nalgebra::Nalgebra;
#[cfg(feature = "ndarray")]
pub use h5la_ndarray::Ndarray;
#[cfg(feature = "sprs")]
pub use h5la_sprs::Sprs;
pub use h5la_vectors as vectors;
pub use h5la_vectors::swmr::recover;
pub use h5la_vectors::{H5Vec, VecOptions};

/// The manual, so that its examples are tests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/types.md")]
    struct Types;
    #[doc = include_str!("../docs/storage.md")]
    struct Storage;
    #[doc = include_str!("../docs/formats.md")]
    struct Formats;
    #[doc = include_str!("../docs/large-matrices.md")]
    struct LargeMatrices;
    #[doc = include_str!("../docs/vectors.md")]
    struct Vectors;
    #[doc = include_str!("../docs/custom-schemas.md")]
    struct CustomSchemas;
    #[doc = include_str!("../docs/mappers.md")]
    struct Mappers;
    #[doc = include_str!("../docs/limits.md")]
    struct Limits;
    #[cfg(feature = "mpi")]
    #[doc = include_str!("../docs/mpi.md")]
    struct Mpi;
}
