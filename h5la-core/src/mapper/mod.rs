//! The traits through which a matrix library joins h5la.
//!
//! A mapper describes memory. It never calls HDF5, transposes or validates.
//!
//! Each trait has a marker parameter `L`. A mapper crate declares an empty type of its own and
//! uses it there, which lets it implement the traits for a type that it does not own. Callers
//! never name the marker.
//!
//! | To allow | A dense type implements | A sparse type implements |
//! |---|---|---|
//! | anything | [`StorageRepresentation`] | [`StorageRepresentation`] |
//! | `write` | [`Contiguous`] | [`SparseTraits`] |
//! | `read` | [`ContiguousOwned`] | [`SparseOwned`] |
//! | `read_into` | [`ContiguousMut`] | |
//! | `Mapped::view` | [`ContiguousBorrowed`] | |

mod dense;
mod sparse;
mod standard;

pub use self::dense::{
    Contiguous, ContiguousBorrowed, ContiguousMut, ContiguousOwned, Fill, Strided, StridedMut,
};
pub use self::sparse::{
    SparseForm, SparseIndex, SparseOwned, SparseParts, SparseRef, SparseTraits,
};
pub use self::standard::{Scalar, Standard};
use crate::Element;
pub use crate::dense::Form;
pub use crate::sparse::SparseLimits;

/// What a container holds, and whether it is dense or sparse.
pub trait StorageRepresentation<L> {
    /// The type of the elements.
    type Elem: Element;
    /// [`Dense`] or [`Sparse`].
    type Kind;
}

/// The kind of a container that stores every element.
#[derive(Debug)]
pub enum Dense {}

/// The kind of a container that stores only some elements, the rest being zero.
#[derive(Debug)]
pub enum Sparse {}
