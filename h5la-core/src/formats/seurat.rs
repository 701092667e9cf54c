//! SeuratDisk's h5Seurat: R's matrices, with features as rows and cells as columns.

use super::metadata::{matrix_shape, member, text_attribute};
use super::site::Site;
use super::table::plain_column;
use super::{Column, Table};
use crate::Result;
use crate::raw::{Node, NodeKind};
use crate::transfer::Array;

const CELLS: &str = "cell.names";

/// The top-level groups that may hold matrices.
const GROUPS: [&str; 7] =
    ["assays", "reductions", "graphs", "neighbors", "images", "misc", "tools"];

fn is_file(site: &Site) -> bool {
    site.probe(&[CELLS]).is_some() && site.probe(&["assays"]).is_some()
}

pub(super) fn holds(site: &Site) -> bool {
    matches!(site.parts()[..], [top, _, ..] if GROUPS.contains(&top)) && is_file(site)
}

pub(super) fn is_annotation(site: &Site) -> bool {
    matches!(
        site.parts()[..],
        ["meta.data" | "active.ident" | "commands"] | ["assays", _, "meta.features" | "meta.data"]
    ) && is_file(site)
}

pub(super) fn sparse_shape(group: &Node, site: &Site) -> Result<Option<[usize; 2]>> {
    // Elsewhere, an attribute of this name often holds the names of the axes.
    if let Some(dims) = Array::attribute(group, "dims")?
        && dims.element_type().is_number()
    {
        return matrix_shape(&dims).map(Some);
    }
    // Early files give no shape, which then follows from the names.
    let count = |parts: &[&str]| Ok::<_, crate::Error>(Array::open(site.open(parts)?)?.len());
    Ok(match site.parts()[..] {
        _ if !holds(site) => None,
        ["assays", assay, _] => Some([count(&["assays", assay, "features"])?, count(&[CELLS])?]),
        ["graphs", _] => Some([count(&[CELLS])?; 2]),
        _ => None,
    })
}

pub(super) fn main_paths(root: &Node) -> Vec<String> {
    let assay = text_attribute(root, "active.assay").ok().flatten();
    let paths = |assay: String| {
        ["counts", "layers/counts", "data", "layers/data"]
            .map(|slot| format!("assays/{assay}/{slot}"))
    };
    assay.into_iter().flat_map(paths).collect()
}

/// The group that has the names along an axis, their key, and that of the data frame beside them.
fn table_place<'a>(
    site: &'a Site,
    axis: usize,
) -> Option<(Vec<&'a str>, &'a str, Option<&'a str>)> {
    let parts = site.parts();
    let (owner, names, frame): (&[&str], _, _) = match (&parts[..], axis) {
        _ if !holds(site) => return None,
        (["assays", _, "scale.data"] | ["assays", _, "layers", "scale.data"], 0) => {
            (&parts[..2], "scaled.features", None)
        }
        (["assays", _, _] | ["assays", _, "layers", _], 0) => {
            (&parts[..2], "features", Some("meta.features"))
        }
        (["reductions", _, "feature.loadings"], 0) => (&parts[..2], "features", None),
        (["assays", _, _] | ["assays", _, "layers", _], 1)
        | (["reductions", _, "cell.embeddings"], 0)
        | (["graphs", _], _) => (&[], CELLS, Some("meta.data")),
        _ => return None,
    };
    Some((owner.to_vec(), names, frame))
}

pub(super) fn table_path(site: &Site, axis: usize) -> Option<String> {
    table_place(site, axis).map(|(owner, names, _)| format!("{}/{names}", owner.join("/")))
}

pub(super) fn table(site: &Site, axis: usize) -> Result<Table> {
    let Some((owner, names, frame)) = table_place(site, axis) else { return Ok(Table::default()) };
    let (owner, mut table) = (site.open(&owner)?, Table::default());
    table.add_vectors(&owner, &[names]);
    match frame.map(|frame| owner.find(frame)).transpose()?.flatten() {
        Some(group) if group.kind() == NodeKind::Group => {
            let keys = group.member_names()?;
            table.add_members(&group, keys.iter().filter(|key| *key != "_index"), column);
        }
        // A data frame without factors is one compound dataset.
        Some(dataset) => {
            table.add_fields(&Array::open(dataset)?, |values, _| Column::read(&values))
        }
        None => {}
    }
    Ok(table.with_roles([&[names], &[], &[], &[]]))
}

fn column(frame: &Node, key: &str) -> Result<Column> {
    let node = frame.open(key)?;
    if node.kind() == NodeKind::Group {
        return Column::categorical(&member(&node, "values")?, &member(&node, "levels")?, 1);
    }
    Ok(match plain_column(frame, key)? {
        // R's integer NA.
        Column::Integer(values) => Column::Integer(
            values.into_iter().map(|value| value.filter(|&x| x != i64::from(i32::MIN))).collect(),
        ),
        other => other,
    })
}
