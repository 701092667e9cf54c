//! The mark of an `H5Vec`, whose datasets are not matrices in their own right.

use crate::Result;
use crate::raw::Node;
use crate::transfer::Array;

/// What a vector has in its `metadata/format_name`.
pub const VECTOR_FORMAT: &str = "HDF5Vectors";

/// Whether a group says that it is an `H5Vec`, of any version. It may still be corrupt.
pub fn is_vector(group: &Node) -> bool {
    let is_marked = || -> Result<bool> {
        let Some(name) = group.find("metadata/format_name")? else { return Ok(false) };
        let name = Array::open(name)?;
        Ok(name.shape().is_empty() && name.to_strings()? == [VECTOR_FORMAT])
    };
    is_marked().unwrap_or(false)
}
