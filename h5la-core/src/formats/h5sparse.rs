//! The h5sparse package, whose groups AnnData used until 0.7.

use super::Role;
use super::metadata::{matrix_shape, text_attribute};
use crate::error::error;
use crate::raw::Node;
use crate::transfer::Array;
use crate::{Orientation, Result};

const FORMAT: &str = "h5sparse_format";
const SHAPE: &str = "h5sparse_shape";

pub(super) fn role(node: &Node) -> Result<Option<Role>> {
    Ok(node.has_attribute(FORMAT)?.then_some(Role::Values))
}

pub(super) fn sparse(group: &Node) -> Result<Option<([usize; 2], Orientation)>> {
    let orientation = match text_attribute(group, FORMAT)?.as_deref() {
        None => return Ok(None),
        Some("csr") => Orientation::Rows,
        Some("csc") => Orientation::Columns,
        Some(other) => {
            return Err(error!(Unsupported, "expected `{FORMAT}` csr or csc, found {other:?}"));
        }
    };
    let shape = Array::attribute(group, SHAPE)?;
    let shape = shape.ok_or_else(|| error!(Corrupt, "the sparse matrix has no `{SHAPE}`"))?;
    Ok(Some((matrix_shape(&shape)?, orientation)))
}
