//! h5la's own layouts: a dataset with its order marked, and the uint32 CSC group.

use std::ffi::CStr;

use super::metadata::{set_text_attribute, text_attribute, write_extents};
use super::site::Site;
use super::{Column, Contents, Convention, Format, Hints, Table, WholeFile, recognise, scipy};
use crate::dense::DenseLayout;
use crate::error::error;
use crate::raw::{Node, TextMark};
use crate::sparse::{SparseLayout, SparseLimits};
use crate::{ElementType, Order, Orientation, Result, Spelling, TextStyle};

const ORDER: &str = "h5la_order";
const COLUMN_MAJOR: &CStr = c"column-major";
const ROW: &CStr = c"row";

static COLUMN_MAJOR_MARK: TextMark = TextMark::new(ORDER, COLUMN_MAJOR);
static ROW_MARK: TextMark = TextMark::new(ORDER, ROW);

/// The order that a dataset's marker gives it, and whether it is a row vector.
pub(super) fn marked_order(dataset: &Node) -> Result<Option<(Order, bool)>> {
    // As h5la stores it, the marker has a short cut, which saves a quarter of a small matrix's read.
    let marker = match dataset.lone_string(ORDER) {
        Some(marker) => Some(marker),
        None => text_attribute(dataset, ORDER)?.map(String::into_bytes),
    };
    match marker {
        None => Ok(None),
        Some(marker) if marker == COLUMN_MAJOR.to_bytes() => Ok(Some((Order::ColumnMajor, false))),
        Some(marker) if marker == ROW.to_bytes() => Ok(Some((Order::RowMajor, true))),
        Some(other) => Err(error!(
            Corrupt,
            "expected `{ORDER}` to be {COLUMN_MAJOR:?} or {ROW:?}, found {:?}",
            String::from_utf8_lossy(&other)
        )),
    }
}

pub(super) fn marked_orientation(group: &Node) -> Result<Option<Orientation>> {
    match text_attribute(group, "format")?.map(|format| format.to_lowercase()).as_deref() {
        Some("csc" | "csc_matrix" | "csc_array") => Ok(Some(Orientation::Columns)),
        Some("csr" | "csr_matrix" | "csr_array") => Ok(Some(Orientation::Rows)),
        Some("bsr") => Err(error!(Unsupported, "block sparse (BSR) matrices are not supported")),
        _ => Ok(None),
    }
}

/// The labels of a matrix whose format has no place for them lie beside it, under these names.
pub(super) fn label_names(matrix: &str, axis: usize) -> [String; 4] {
    let axis = if axis == 0 { "row" } else { "col" };
    ["names", "ids", "types", "genomes"].map(|kind| format!("{matrix}_{axis}_{kind}"))
}

pub(super) fn table(site: &Site, axis: usize) -> Table {
    let mut table = Table::default();
    let [.., name] = site.parts()[..] else { return table };
    let keys = label_names(name, axis);
    for key in keys.iter().filter(|_| axis < 2) {
        if let Some(node) = site.sibling(key) {
            table.paths.extend(node.path());
            table.add(key, move || Column::read(recognise(&node, Hints::default())?.1.values()));
        }
    }
    table.with_roles(keys.each_ref().map(|key| [key.as_str()]).each_ref().map(|key| &key[..]))
}

pub(crate) fn dense_layout(element: &ElementType, order: Order) -> DenseLayout {
    DenseLayout { order, element: element.packed(), spelling: Spelling::default() }
}

/// Marks a dataset whose axes are reversed, or which is a row vector.
fn mark_dense(dataset: &Node, rank: usize, order: Order, is_row: bool) -> Result<()> {
    match (rank, order) {
        (1, _) if is_row => ROW_MARK.put_on(dataset),
        (2.., Order::ColumnMajor) => COLUMN_MAJOR_MARK.put_on(dataset),
        _ => Ok(()),
    }
}

pub(crate) fn sparse_layout(element: &ElementType) -> SparseLayout {
    SparseLayout {
        orientation: Orientation::Columns,
        names: scipy::NAMES,
        element: element.packed(),
        index: ElementType::U32,
        pointer: ElementType::U32,
        spelling: Spelling::default(),
        limits: SparseLimits::all(u32::MAX.into()),
        holder: "the uint32 CSC group",
    }
}

/// Adds the shape and the attributes to a group that has its three arrays.
pub(crate) fn mark_sparse(group: &Node, shape: [usize; 2]) -> Result<()> {
    group.link("shape", &write_extents(group, &shape, ElementType::U64)?)?;
    set_text_attribute(group, "format", "csc", TextStyle::Variable)?;
    set_text_attribute(group, "axis", "column", TextStyle::Variable)
}

/// The convention of any file that has no other.
#[derive(Debug)]
pub(super) struct Native;

impl Convention for Native {
    fn format(&self) -> Format {
        Format::H5la
    }

    fn dense_layout(&self, element: &ElementType, order: Order) -> Result<DenseLayout> {
        Ok(dense_layout(element, order))
    }

    fn finish_dense(
        &self,
        dataset: Node,
        layout: &DenseLayout,
        shape: &[usize],
        is_row: bool,
    ) -> Result<Node> {
        mark_dense(&dataset, shape.len(), layout.order, is_row).map(|()| dataset)
    }

    fn sparse_layout(
        &self,
        element: &ElementType,
        _: Orientation,
        _: usize,
    ) -> Result<SparseLayout> {
        Ok(sparse_layout(element))
    }

    fn finish_sparse(
        &self,
        group: &Node,
        _: &SparseLayout,
        shape: [usize; 2],
        _: usize,
    ) -> Result<()> {
        mark_sparse(group, shape)
    }
}

impl WholeFile for Native {
    fn complete(&self, root: &Node, contents: &Contents) -> Result<()> {
        write_labels(self, root, contents)
    }
}

/// Writes the labels beside the matrix.
pub(super) fn write_labels(
    convention: &dyn Convention,
    root: &Node,
    contents: &Contents,
) -> Result<()> {
    for (axis, labels) in contents.labels.iter().enumerate() {
        for (name, strings) in labels.keyed(label_names(&contents.name, axis)) {
            root.link(&name, &contents.write_strings(convention, root, strings)?)?;
        }
    }
    Ok(())
}
