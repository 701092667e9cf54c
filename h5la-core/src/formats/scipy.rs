//! scipy's three arrays in a group: saved so by hand, and the basis of most sparse formats.

use super::Hints;
use super::metadata::{matrix_shape, member};
use crate::error::{Tuple, error};
use crate::raw::Node;
use crate::sparse::{StoredSparse, StoredStructure};
use crate::transfer::Array;
use crate::{Orientation, Result};

/// The names of the values, the indices and the pointers.
pub(super) const NAMES: [&str; 3] = ["data", "indices", "indptr"];

/// Whether the group is meant as a sparse matrix. A missing member is reported on opening it.
pub(super) fn has_arrays(group: &Node) -> Result<bool> {
    Ok(group.contains("indptr")? || (group.contains("data")? && group.contains("indices")?))
}

/// Whether a listing takes the group as one matrix, and so hides whatever else is in it.
pub(super) fn is_matrix(group: &Node) -> Result<bool> {
    Ok(group.contains("indptr")? && (group.contains("data")? || group.contains("indices")?))
}

/// An attribute wins over a dataset, as anndata updates only that when it appends.
pub(super) fn shape(group: &Node) -> Result<[usize; 2]> {
    match (Array::attribute(group, "shape")?, group.find("shape")?) {
        (Some(attribute), _) => matrix_shape(&attribute),
        (None, Some(dataset)) => matrix_shape(&Array::open(dataset)?),
        (None, None) => {
            Err(error!(Corrupt, "the sparse matrix has no `shape` dataset or attribute"))
        }
    }
}

/// `scipy.sparse.save_npz` keeps the format as a fifth array, and so do those who copy it.
fn named_orientation(group: &Node) -> Option<Orientation> {
    let name = Array::open(group.find("format").ok()??).ok().filter(|name| name.len() == 1)?;
    match name.to_strings().ok()?[0].as_str() {
        "csr" => Some(Orientation::Rows),
        "csc" => Some(Orientation::Columns),
        _ => None,
    }
}

/// The orientation of a group that does not state it in an attribute.
pub(super) fn orientation(group: &Node, shape: [usize; 2], hints: Hints) -> Result<Orientation> {
    let lanes = member(group, "indptr")?.len().wrapping_sub(1);
    match (shape.map(|extent| extent == lanes), named_orientation(group).or(hints.orientation)) {
        ([true, false], _) => Ok(Orientation::Rows),
        ([false, true], _) => Ok(Orientation::Columns),
        ([true, true], Some(orientation)) => Ok(orientation),
        ([true, true], None) if lanes <= 1 => Ok(Orientation::Columns),
        ([true, true], None) => Err(error!(
            Ambiguous,
            "the matrix is square and nothing says whether it is CSR or CSC; `ReadOptions::orientation` settles it"
        )),
        ([false, false], _) => {
            let fault = error!(
                Corrupt,
                "{} pointers suit neither the rows nor the columns of shape {}",
                lanes.wrapping_add(1),
                Tuple(&shape)
            );
            Err(group.locate("indptr", fault))
        }
    }
}

pub(super) fn describe(
    group: &Node,
    shape: [usize; 2],
    orientation: Orientation,
) -> Result<StoredSparse> {
    let [values, indices, pointers] = NAMES.map(|name| member(group, name));
    let structure =
        StoredStructure::Compressed { orientation, pointers: pointers?, indices: indices? };
    Ok(StoredSparse { shape, structure, values: values?, base: 0 })
}
