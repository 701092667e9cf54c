//! 10x Genomics' Cell Ranger: a CSC group of features by barcodes.

use crate::Result;
use crate::raw::Node;

/// The group has no attributes, but every version keeps the barcodes beside the arrays.
pub(super) fn is_matrix(group: &Node) -> Result<bool> {
    group.contains("barcodes")
}
