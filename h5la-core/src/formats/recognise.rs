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
use crate::{ElementType, Order, Orientation, Result};

/// Describes the matrix that `node` holds.
pub(crate) fn recognise(node: &Node, hints: Hints) -> Result<(Format, Stored)> {
    match node.kind() {
        NodeKind::Dataset => dataset(node, hints),
        NodeKind::Group => group(node, hints),
        NodeKind::Other => Err(error!(Type, "expected a dataset or a group, found a named type")),
    }
}

fn dataset(node: &Node, hints: Hints) -> Result<(Format, Stored)> {
    let (array, identity) = (Array::open(node.clone())?, node.identity()?);
    if identity.has_attributes
        && let Some((order, is_row)) = native::marked_order(node)?
    {
        return Ok((
            Format::H5la,
            Stored::Dense(StoredDense { is_row, ..StoredDense::new(array, order) }),
        ));
    }
    if identity.has_attributes && matlab::is_variable(node)? {
        return Ok((Format::Matlab, Stored::Dense(matlab::dense(node, array)?)));
    }
    if let Some(format @ (Format::Jld | Format::Jld2)) = declared_format(node, identity)? {
        return Ok((format, julia::describe(node, array)?));
    }
    let site = Site::of(node)?;
    if let Some(variable) = octave::owner(&site) {
        return Ok((Format::Octave, octave::describe(&variable)?));
    }
    let is_element = identity.has_attributes && anndata::is_element(node)?;
    let (format, order) = if is_element || anndata::Slot::of(&site).is_some() {
        (Format::AnnData, Order::RowMajor)
    } else if loom::holds(&site) {
        (Format::Loom, Order::RowMajor)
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

/// What a listing makes of an object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Matrix,
    /// A compound dataset whose fields of these names are matrices.
    Matrices(Vec<String>),
    /// A group to look into.
    Group,
    /// Text, a scalar, or annotations.
    Other,
    /// A format's own bookkeeping.
    Hidden,
}

/// Sorts an object out, without reading its values.
pub(crate) fn role(node: &Node) -> Result<Role> {
    let site = Site::of(node)?;
    let declared = declared_format(node, node.identity()?)?;
    let is_julia = matches!(declared, Some(Format::Jld | Format::Jld2));
    if matlab::is_bookkeeping(&site) || (is_julia && julia::is_bookkeeping(&site)) {
        return Ok(Role::Hidden);
    }
    if node.kind() == NodeKind::Other || biom::is_annotation(&site) || seurat::is_annotation(&site)
    {
        return Ok(Role::Other);
    }
    if let Some(role) = anndata::role(node, &site)?.or(matlab::role(node)?).or(octave::role(node)?)
    {
        return Ok(role);
    }
    if node.kind() == NodeKind::Group {
        let is_sparse =
            node.contains("indptr")? || h5sparse::is_marked(node)? || loom::is_graph(&site);
        return Ok(if is_sparse { Role::Matrix } else { Role::Group });
    }
    let array = Array::open(node.clone())?;
    let is_matrix = match array.shape().len() {
        0 => is_julia && julia::is_sparse(&array),
        1 if loom::is_annotation(&site) => false,
        _ => holds_numbers(array.element_type()),
    };
    Ok(if is_matrix { Role::Matrix } else { Role::Other })
}

fn holds_numbers(element: &ElementType) -> bool {
    match element {
        ElementType::Array(item, _) => holds_numbers(item),
        ElementType::Compound(row) => row.fields.iter().all(|field| holds_numbers(&field.element)),
        // Numbers that are too wide to read are still worth listing.
        ElementType::Other(name) => name.contains("-bit "),
        _ => element.is_number(),
    }
}

/// Where the formats keep their main matrix, best first, relative to `group`.
pub(crate) fn main_paths(group: &Node) -> Vec<(Format, String)> {
    let fixed = [
        (Format::AnnData, anndata::MAIN),
        (Format::Loom, loom::MAIN),
        (Format::Tenx, tenx::MAIN),
        (Format::Biom, biom::MAIN),
    ];
    let fixed = fixed.into_iter().map(|(format, path)| (format, path.to_owned()));
    fixed
        .chain(seurat::main_paths(group).into_iter().map(|path| (Format::H5Seurat, path)))
        .collect()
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
