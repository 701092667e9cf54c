//! BIOM 2: one table of observations by samples, stored once as CSR and once as CSC.

use super::metadata::{matrix_shape, member};
use super::site::Site;
use super::{Column, Table};
use crate::raw::Node;
use crate::transfer::Array;
use crate::{ElementType, Orientation, Result};

pub(super) const MAIN: &str = "observation/matrix";

/// The groups of the rows and of the columns.
const AXES: [&str; 2] = ["observation", "sample"];

/// The group that holds the whole table, and the axis under which the site lies.
fn locate(site: &Site) -> Option<(Node, usize)> {
    let parts = site.parts();
    let [table @ .., axis, _] = &parts[..] else { return None };
    let axis = AXES.iter().position(|own| own == axis)?;
    let is_marked = |table: &Node| table.has_attribute("format-version").unwrap_or(false);
    Some((site.probe(table).filter(is_marked)?, axis))
}

pub(super) fn sparse(site: &Site) -> Result<Option<([usize; 2], Orientation)>> {
    let Some((table, axis)) = locate(site) else { return Ok(None) };
    let shape = Array::attribute(&table, "shape")?.map(|shape| matrix_shape(&shape)).transpose()?;
    Ok(shape.map(|shape| (shape, [Orientation::Rows, Orientation::Columns][axis])))
}

pub(super) fn is_annotation(site: &Site) -> bool {
    matches!(site.parts()[..], [.., "ids" | "metadata" | "group-metadata"])
        && locate(site).is_some()
}

pub(super) fn table(site: &Site, axis: usize) -> Result<Table> {
    let mut table = Table::default();
    let Some((whole, _)) = locate(site) else { return Ok(table) };
    let group = whole.open(AXES[axis])?;
    table.add_vectors(&group, &["ids"]);
    if let Some(metadata) = group.find("metadata")? {
        table.add_members(&metadata, metadata.member_names()?, column);
    }
    Ok(table.with_roles([&["ids"], &[], &[], &[]]))
}

/// A list, such as a taxonomy, is a row of strings padded with empty ones. It is joined as in
/// BIOM's tab-separated form.
fn column(metadata: &Node, key: &str) -> Result<Column> {
    let array = member(metadata, key)?;
    let (&[_, width @ (1..)], ElementType::Text) = (array.shape(), array.element_type()) else {
        return Column::read(&array);
    };
    let join = |list: &[String]| {
        let len = list.iter().rposition(|item| !item.is_empty())? + 1;
        Some(list[..len].join("; "))
    };
    Ok(Column::Text(array.to_strings()?.chunks(width).map(join).collect()))
}
