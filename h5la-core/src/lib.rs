//! The part of [h5la](https://docs.rs/h5la) that names no matrix library.
//!
//! Programs use the `h5la` crate, which re-exports everything here. A mapper crate needs only
//! [`mapper`].
//!
//! Each layer uses only those below it: `api` (entry points and options), `formats`, `dense` and
//! `sparse`, `transfer`, and `raw` (the calls into libhdf5).

mod api;
mod dense;
mod element;
mod error;
mod formats;
mod limits;
pub mod mapper;
#[cfg(feature = "mpi")]
pub mod mpi;
mod place;
mod raw;
mod replace;
mod sparse;
mod transfer;

pub use half::f16;
pub use hdf5_metno as hdf5;
pub use hdf5_metno::{File, Group};
pub use num_complex::Complex;

pub use self::api::*;
pub use self::element::{Compound, Element, ElementType, Field, FieldElement};
pub use self::error::{Error, ErrorKind, Result};
pub use self::formats::{Column, Format, Labels};
pub use self::raw::{Filter, Layout};
use self::raw::{Spelling, TextStyle};
pub use self::sparse::Orientation;
pub use self::transfer::{Indices, Order, Progress};

/// Datasets and groups below the level of matrices, for crates that define a layout of their own.
///
/// An [`Array`](storage::Array) moves its values through the same parallel, checked transfer layer
/// as [`read`] and [`write`](fn@write) do.
pub mod storage {
    #[doc(hidden)]
    pub use crate::error::{ensure, error};
    pub use crate::formats::{VECTOR_FORMAT, check_own_layout, is_vector};
    pub use crate::place::Place;
    pub use crate::raw::{BoolStyle, Node, NodeKind, Spelling, TextStyle};
    pub use crate::raw::{FileEnd, ObjectId, Refresher, SwmrRole, clear_writer_flags, exclusively};
    pub use crate::sparse::{Compressed, SortedLanes, SparseView};
    pub use crate::transfer::reserve;
    pub use crate::transfer::{Array, ArraySpec, Compression, Storage, View, ViewMut};
}

/// A shape or a position.
type Dims = smallvec::SmallVec<[usize; 4]>;
