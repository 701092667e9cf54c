//! A vector's `metadata` group, and the stored form of its layout.

use std::collections::HashSet;

use h5la_core::storage::{
    Array, Node, NodeKind, ObjectId, VECTOR_FORMAT as FORMAT, ensure, error, is_vector,
};
use h5la_core::{ElementType, Result};

use super::entries::*;
use super::{COUNT, DATA, METADATA};
use crate::layout::{Layout, Member, STOPS, VALUES, check_name, in_field, kind};
use crate::limits;

const VERSION: i64 = 1;

/// Writes all of the metadata of an empty vector.
pub(super) fn write(metadata: &Node, layout: &Layout) -> Result<()> {
    write_text(metadata, "format_name", FORMAT)?;
    write_values(metadata, "format_version", &[], &[VERSION])?;
    write_text(metadata, "logical_type", &layout.logical_type)?;
    write_values(metadata, "schema_was_inferred", &[], &[false])?;
    Counter::create(metadata, COUNT)?;
    write_node(&metadata.create_group("schema")?, layout)
}

fn write_node(node: &Node, layout: &Layout) -> Result<()> {
    let schema = match layout.kind() {
        kind::SCALAR => "HDF5Vectors.ScalarSchema",
        kind::DENSE => "HDF5Vectors.DenseSchema",
        kind::RECORD => "HDF5Vectors.RecordSchema",
        kind::BLOB => "HDF5Vectors.BlobSchema",
        kind::CONSTANT => "HDF5Vectors.ConstantSchema",
        _ => "h5la.Schema",
    };
    write_text(node, "kind", &layout.kind)?;
    write_text(node, "schema", schema)?;
    write_text(node, "logical_type", &layout.logical_type)?;
    write_text(node, "codec", &layout.codec)?;
    if !layout.notes.is_empty() {
        let notes: Vec<&str> =
            layout.notes.iter().flat_map(|(key, value)| [&**key, value]).collect();
        write_texts(node, "notes", &notes)?;
    }
    if let Some(column) = layout.column() {
        write_text(node, "encoded_type", &column.element.to_string())?;
        if layout.kind == kind::DENSE {
            write_values(
                node,
                "dimensions",
                &[column.dimensions.len()],
                &column.dimensions.iter().map(|&len| len as i64).collect::<Vec<_>>(),
            )?;
        }
        return Ok(());
    }
    let names: Vec<&str> = layout.members().iter().map(|member| member.name.as_str()).collect();
    match layout.kind() {
        kind::BLOB | kind::CONSTANT => return Ok(()),
        kind::RECORD => write_texts(node, "field_names", &names)?,
        _ => {
            let per_item: Vec<bool> =
                layout.members().iter().map(|member| member.per_item).collect();
            write_texts(node, "member_names", &names)?;
            write_values(node, "per_item", &[names.len()], &per_item)?;
        }
    }
    let children = node.create_group("children")?;
    for (number, member) in (1..).zip(layout.members()) {
        write_node(&children.create_group(&format!("{number}"))?, &member.layout)?;
    }
    Ok(())
}

/// The layout of a stored vector. The types of its columns are those of the datasets themselves.
pub(crate) fn read_layout(root: &Node) -> Result<Layout> {
    ensure!(
        is_vector(root),
        Type,
        "this is not an H5Vec: its `metadata/format_name` is not {FORMAT:?}"
    );
    let metadata = required(root, METADATA, NodeKind::Group)?;
    let version = Counter::open(&metadata, "format_version")?.get()?;
    ensure!(version == VERSION, Unsupported, "the layout has version {version}, not {VERSION}");
    let node = required(&metadata, "schema", NodeKind::Group)?;
    let layout = Reader::default().node(&node, root, DATA, false, 0)?;
    layout.validate().map_err(|invalid| error!(Corrupt, "{}", invalid.message()))?;
    Ok(layout)
}

#[derive(Default)]
struct Reader {
    seen: HashSet<ObjectId>,
    nodes: usize,
}

impl Reader {
    /// Reads a schema node, whose values are at `name` in `parent`: in a group of that name, or,
    /// if they are a column and `is_direct`, in a dataset.
    fn node(
        &mut self,
        node: &Node,
        parent: &Node,
        name: &str,
        is_direct: bool,
        depth: usize,
    ) -> Result<Layout> {
        limits::count_node(depth, &mut self.nodes)?;
        ensure!(self.seen.insert(node.object_id()?), Corrupt, "a schema node is linked twice");
        let kind = read_text(node, "kind")?;
        let group = || required(parent, name, NodeKind::Group);
        let mut layout = match kind.as_str() {
            kind::SCALAR | kind::DENSE => {
                let dataset = if is_direct {
                    required(parent, name, NodeKind::Dataset)
                } else {
                    required(&group()?, VALUES, NodeKind::Dataset)
                };
                let dimensions =
                    if kind == kind::DENSE { read_values(node, "dimensions")? } else { Vec::new() };
                Layout::of_column(Array::open(dataset?)?.element_type().clone(), None)
                    .dense(&dimensions)
            }
            kind::CONSTANT => Layout::group(&kind),
            kind::BLOB => {
                Layout::group(&kind).with_items("bytes", Layout::of_column(ElementType::U8, None))
            }
            kind::RECORD => {
                let fields = read_texts(node, "field_names")?.into_iter().map(|name| (name, false));
                self.group(node, &group()?, &kind, fields.collect(), depth)?
            }
            _ if node.contains("member_names")? => {
                let (names, per_item) =
                    (read_texts(node, "member_names")?, read_values(node, "per_item")?);
                ensure!(
                    names.len() == per_item.len(),
                    Corrupt,
                    "`per_item` does not match `member_names`"
                );
                self.group(
                    node,
                    &group()?,
                    &kind,
                    names.into_iter().zip(per_item).collect(),
                    depth,
                )?
            }
            _ => self.undescribed(&group()?, &kind, depth)?,
        };
        layout.logical_type = read_text(node, "logical_type")?;
        if node.contains("codec")? {
            layout.codec = read_text(node, "codec")?;
        }
        if node.contains("notes")? {
            let mut notes = read_texts(node, "notes")?.into_iter();
            layout.notes = std::iter::from_fn(|| notes.next().zip(notes.next())).collect();
        }
        Ok(layout)
    }

    fn group(
        &mut self,
        node: &Node,
        data: &Node,
        kind: &str,
        members: Vec<(String, bool)>,
        depth: usize,
    ) -> Result<Layout> {
        let (mut group, children) =
            (Layout::group(kind), required(node, "children", NodeKind::Group)?);
        for (number, (name, per_item)) in (1..).zip(members) {
            check_name(&name).map_err(|invalid| error!(Corrupt, "{}", invalid.message()))?;
            let layout = required(&children, &format!("{number}"), NodeKind::Group)
                .and_then(|child| self.node(&child, data, &name, kind != kind::RECORD, depth + 1))
                .map_err(|error| in_field(&name, error))?;
            group.members.push(Member { name, layout, per_item });
        }
        Ok(group)
    }

    /// A Julia extension's schema does not list its datasets. They are taken as columns, of items
    /// if there is a `stops` beside them.
    fn undescribed(&mut self, data: &Node, kind: &str, depth: usize) -> Result<Layout> {
        let (mut group, per_item) = (Layout::group(kind), data.contains(STOPS)?);
        for name in data.member_names()?.into_iter().filter(|name| name != STOPS) {
            limits::count_node(depth + 1, &mut self.nodes)?;
            let array = Array::open(required(data, &name, NodeKind::Dataset)?)?;
            let dimensions: Vec<usize> = array.shape().iter().skip(1).rev().copied().collect();
            let layout = Layout::of_column(array.element_type().clone(), None).dense(&dimensions);
            group.members.push(Member { name, layout, per_item });
        }
        Ok(group)
    }
}
