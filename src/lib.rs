//! One call saves any Rust matrix to HDF5, and one call loads any tool's matrix into any Rust
//! library.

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

#[cfg(doctest)]
#[doc = include_str!("../docs/vectors.md")]
struct VectorsPage;

#[cfg(doctest)]
#[doc = include_str!("../docs/custom-schemas.md")]
struct CustomSchemasPage;
