//! Asks each format in turn. Every test that a plain dataset meets is a cheap one.

use super::header::declared_format;
use super::site::Site;
use super::{
    Format, Hints, Stored, Table, anndata, biom, h5sparse, julia, loom, matlab, native, octave,
    scipy, seurat, tenx,
};
use crate::dense::StoredDense;
use crate::error::error;
use crate::raw::{Node, NodeKind};
use crate::transfer::Array;
use crate::{Order, Orientation, Result};

/// Describes the matrix that `node` holds.
pub(crate) fn recognise(node: &Node, hints: Hints) -> Result<(Format, Stored)> {
    match node.kind() {
        NodeKind::Dataset => dataset(node, hints),
        NodeKind::Group => group(node, hints),
        NodeKind::Other => Err(error!(Type, "expected a dataset or a group, found a named type")),
    }
}

fn dataset(node: &Node, hints: Hints) -> Result<(Format, Stored)> {
    let messages = node.messages()?;
    let array = Array::with_messages(node.clone(), messages)?;
    let has_attributes = messages.may_hold_attributes();
    if has_attributes && let Some((order, is_row)) = native::marked_order(node)? {
        return Ok((
            Format::H5la,
            Stored::Dense(StoredDense { is_row, ..StoredDense::new(array, order) }),
        ));
    }
    if has_attributes && matlab::is_variable(node)? {
        return Ok((Format::Matlab, Stored::Dense(matlab::dense(node, array)?)));
    }
    if let Some(format @ (Format::Jld | Format::Jld2)) = declared_format(node, node.identity()?)? {
        return Ok((format, julia::describe(node, array)?));
    }
    let site = Site::of(node)?;
    if let Some(variable) = octave::owner(&site) {
        return Ok((Format::Octave, octave::describe(&variable)?));
    }
    let is_element = has_attributes && anndata::is_element(node)?;
    let (format, order) = if is_element || anndata::Slot::of(&site).is_some() {
        (Format::AnnData, Order::RowMajor)
    } else if loom::holds(&site) {
        return Ok((Format::Loom, Stored::Dense(loom::dense(array))));
    } else if seurat::holds(&site) {
        (Format::H5Seurat, Order::ColumnMajor)
    } else {
        (Format::Plain, hints.order.unwrap_or(Order::RowMajor))
    };
    Ok((format, Stored::Dense(StoredDense::new(array, order))))
}

fn group(node: &Node, hints: Hints) -> Result<(Format, Stored)> {
    if let Some(sparse) = matlab::sparse(node)? {
        return Ok((Format::Matlab, Stored::Sparse(sparse)));
    }
    let site = Site::of(node)?;
    if let Some(variable) =
        octave::is_variable(node)?.then(|| node.clone()).or_else(|| octave::owner(&site))
    {
        return Ok((Format::Octave, octave::describe(&variable)?));
    }
    if loom::is_graph(&site) {
        return Ok((Format::Loom, Stored::Sparse(loom::graph(node, &site)?)));
    }
    let (format, shape, orientation) = if let Some((shape, orientation)) = anndata::sparse(node)? {
        (Format::AnnData, shape, orientation)
    } else if let Some((shape, orientation)) = h5sparse::sparse(node)? {
        let is_old_anndata = anndata::Slot::of(&site).is_some();
        (if is_old_anndata { Format::AnnData } else { Format::H5sparse }, shape, orientation)
    } else if !scipy::has_arrays(node)? {
        return Err(error!(
            Type,
            "expected a dataset or a sparse matrix's group, found a group with no `data`, \
             `indices` and `indptr`; `h5la::list` shows the matrices in a file"
        ));
    } else if let Some(orientation) = native::marked_orientation(node)? {
        (Format::H5la, scipy::shape(node)?, orientation)
    } else if let Some(shape) = seurat::sparse_shape(node, &site)? {
        (Format::H5Seurat, shape, Orientation::Columns)
    } else if let Some((shape, orientation)) = biom::sparse(&site)? {
        (Format::Biom, shape, orientation)
    } else if tenx::is_matrix(node)? {
        (Format::Tenx, scipy::shape(node)?, Orientation::Columns)
    } else {
        let shape = scipy::shape(node)?;
        (Format::Scipy, shape, scipy::orientation(node, shape, hints)?)
    };
    Ok((format, Stored::Sparse(scipy::describe(node, shape, orientation)?)))
}

/// The annotations of one axis of a matrix, as its format shows it.
pub(crate) fn table(node: &Node, format: Format, axis: usize) -> Result<Table> {
    let site = Site::of(node)?;
    if let Some(slot) = anndata::Slot::of(&site) {
        return slot.table(axis);
    }
    match format {
        Format::Tenx => tenx::table(node, axis),
        Format::Loom => loom::table(&site, axis),
        Format::Biom => biom::table(&site, axis),
        Format::H5Seurat => seurat::table(&site, axis),
        _ => Ok(native::table(&site, axis)),
    }
}

/// A path that stands for what [`table`] gives, in the formats where many matrices share one.
pub(crate) fn shared_table(node: &Node, format: Format, axis: usize) -> Result<Option<String>> {
    let site = Site::of(node)?;
    if let Some(slot) = anndata::Slot::of(&site) {
        return slot.frame_path(axis);
    }
    Ok(match format {
        Format::Loom => loom::main_axis(&site, axis).map(|axis| loom::ATTRIBUTES[axis].to_owned()),
        Format::H5Seurat => seurat::table_path(&site, axis),
        _ => None,
    })
}
