//! The built-in schemas, one to a file.

pub(crate) mod array;
pub(crate) mod blob;
pub(crate) mod complex;
pub(crate) mod constant;
pub(crate) mod dense;
pub(crate) mod enumeration;
pub(crate) mod optional;
pub(crate) mod ragged;
pub(crate) mod record;
pub(crate) mod scalar;
pub(crate) mod shaped;
pub(crate) mod sparse;
pub(crate) mod text;
pub(crate) mod tuple;
