//! Typed, append-only vectors in HDF5 files. Programs use them through the `h5la` crate, as
//! `h5la::H5Vec` and `h5la::vectors`.
//!
//! There are three layers:
//!
//! - A [`Schema`] is an immutable description of a type and of its [`Layout`] in the file. A type
//!   chooses one through [`Storable`], or borrows another type's through a [`Codec`].
//! - The schema encodes values into a [`Batch`] in memory, and decodes them from one.
//! - One store, shared by all schemas, holds the open datasets and moves batches.
//!
//! [`H5Vec`] joins the three for a Rust type, and [`UntypedVec`] for a file alone.

#[doc(hidden)]
#[path = "derive_support.rs"]
pub mod __derive;
mod batch;
mod buffer;
mod codec;
mod compatibility;
mod conformance;
mod dynamic;
mod group;
mod hints;
mod inert;
mod json;
mod layout;
mod limits;
mod options;
mod plain;
mod representations;
mod schema;
mod storable;
mod store;
pub mod swmr;
mod untyped;
mod value;
mod vector;

pub use self::batch::Batch;
pub use self::codec::{Codec, CodecError, Coded, codec_schema};
pub use self::conformance::check_schema;
pub use self::group::{Source, Target};
pub use self::hints::Hints;
pub use self::json::Json;
pub use self::layout::{Column, Layout, Member};
pub use self::options::VecOptions;
pub use self::plain::Plain;
pub use self::representations::blob::Blob;
pub use self::representations::constant::Constant;
pub use self::representations::optional::Optional;
pub use self::representations::ragged::Ragged;
pub use self::representations::record::{Field, Fields};
pub use self::representations::scalar::Scalar;
pub use self::schema::{BoxSchema, Schema};
pub use self::storable::{Storable, StorableDense, StorableSparse, via};
pub use self::untyped::UntypedVec;
pub use self::value::Value;
pub use self::vector::{H5Vec, Iter};
