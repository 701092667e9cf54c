//! Which objects of a file are matrices, and which of those is the main one.

use super::header::declared_format;
use super::site::Site;
use super::{Format, Stored, anndata, biom, h5sparse, julia, loom, matlab, octave, scipy};
use super::{seurat, tenx, vector};
use crate::raw::{Node, NodeKind};
use crate::transfer::Array;
use crate::{ElementType, Result};

/// What a listing makes of an object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// An object to recognise, after which [`is_matrix`] has the last word.
    Values,
    /// A compound dataset whose fields of these names are matrices.
    Fields(Vec<String>),
    /// A group to look into.
    Group,
    /// The group of an `H5Vec`.
    Vector,
    /// Text, a scalar, or annotations.
    Other,
    /// A format's own bookkeeping.
    Hidden,
}

/// Sorts an object out, without reading its values.
pub(crate) fn role(node: &Node) -> Result<Role> {
    let (site, identity, kind) = (Site::of(node)?, node.identity()?, node.kind());
    let is_julia = matches!(declared_format(node, identity)?, Some(Format::Jld | Format::Jld2));
    if matlab::is_bookkeeping(&site) || (is_julia && julia::is_bookkeeping(&site)) {
        return Ok(Role::Hidden);
    }
    if kind == NodeKind::Other || biom::is_annotation(&site) || seurat::is_annotation(&site) {
        return Ok(Role::Other);
    }
    if node.may_have_attributes()? {
        for marked_role in [anndata::marked_role, matlab::role, octave::role, h5sparse::role] {
            if let Some(role) = marked_role(node)? {
                return Ok(role);
            }
        }
    }
    if let Some(role) = anndata::placed_role(node, &site)? {
        return Ok(role);
    }
    Ok(match kind {
        NodeKind::Group if scipy::is_matrix(node)? || loom::is_graph(&site) => Role::Values,
        NodeKind::Group if vector::is_vector(node) => Role::Vector,
        NodeKind::Group => Role::Group,
        _ if loom::is_annotation(&site) && Array::open(node.clone())?.shape().len() == 1 => {
            Role::Other
        }
        _ => Role::Values,
    })
}

/// Whether what has been recognised is more than text or a scalar.
pub(crate) fn is_matrix(stored: &Stored) -> bool {
    let Stored::Dense(dense) = stored else { return true };
    !dense.array.shape().is_empty() && holds_numbers(dense.array.element_type())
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
