//! Loom: a dense matrix of genes by cells, with layers, attributes, and graphs as triplets.

mod escape;
mod graph;
mod write;

pub(super) use self::graph::graph;
pub(super) use self::write::{LAYER, refuse_stray, target};
use super::metadata::member;
use super::site::Site;
use super::{Column, Table};
use crate::dense::StoredDense;
use crate::error::{Tuple, error};
use crate::raw::{Node, NodeKind};
use crate::transfer::Array;
use crate::{Order, Result};

pub(super) const MAIN: &str = "matrix";

const LAYERS: &str = "layers";
/// The group of the file's own attributes, from version 3 on.
const GLOBALS: &str = "attrs";
const VERSION: &str = "LOOM_SPEC_VERSION";

// For the rows and for the columns.
pub(super) const ATTRIBUTES: [&str; 2] = ["row_attrs", "col_attrs"];
const GRAPHS: [&str; 2] = ["row_graphs", "col_graphs"];
const GRAPHS_BEFORE_2: [&str; 2] = ["row_edges", "col_edges"];

/// Loom fixes no attribute as the names. loompy's custom comes first, then those of anndata and R.
const NAMES: [&[&str]; 2] = [
    &["Gene", "var_names", "gene_names", "gene_name", "GeneName", "Accession"],
    &["CellID", "obs_names", "cell_names", "cell_name", "CellName", "Cell", "barcode"],
];
const IDS: &[&str] = &["Accession", "gene_ids", "gene_id"];
const TYPES: &[&str] = &["feature_types"];
const GENOMES: &[&str] = &["genome"];

/// What a path means in a Loom file. The number is an axis of the main matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Slot {
    Layer,
    Attribute(usize),
    Graph(usize),
    Global,
}

impl Slot {
    fn named(parts: &[&str]) -> Option<Self> {
        let axis = |groups: [&str; 2]| groups.iter().position(|group| *group == parts[0]);
        match parts {
            [MAIN] | [LAYERS, _] => Some(Self::Layer),
            [GLOBALS, _] => Some(Self::Global),
            [_, _] => axis(ATTRIBUTES)
                .map(Self::Attribute)
                .or_else(|| axis(GRAPHS).or(axis(GRAPHS_BEFORE_2)).map(Self::Graph)),
            _ => None,
        }
    }

    fn of(site: &Site) -> Option<Self> {
        Self::named(&site.parts()).filter(|_| is_file(site))
    }

    /// The axis of the main matrix that each of the slot's first two axes follows.
    fn axes(self) -> [Option<usize>; 2] {
        match self {
            Self::Layer => [Some(0), Some(1)],
            Self::Attribute(axis) => [Some(axis), None],
            Self::Graph(axis) => [Some(axis); 2],
            Self::Global => [None; 2],
        }
    }
}

pub(super) fn is_file(site: &Site) -> bool {
    let has = |name, kind| site.probe(&[name]).is_some_and(|node| node.kind() == kind);
    ATTRIBUTES.iter().all(|group| has(group, NodeKind::Group)) && has(MAIN, NodeKind::Dataset)
}

pub(super) fn holds(site: &Site) -> bool {
    Slot::of(site).is_some()
}

pub(super) fn is_annotation(site: &Site) -> bool {
    matches!(Slot::of(site), Some(Slot::Attribute(_) | Slot::Global))
}

pub(super) fn is_graph(site: &Site) -> bool {
    matches!(Slot::of(site), Some(Slot::Graph(_)))
}

fn main_shape(site: &Site) -> Result<[usize; 2]> {
    let matrix = Array::open(site.open(&[MAIN])?)?;
    let fault = |_| {
        matrix.locate(error!(Corrupt, "expected a matrix, found shape {}", Tuple(matrix.shape())))
    };
    matrix.shape().try_into().map_err(fault)
}

pub(super) fn dense(array: Array) -> StoredDense {
    StoredDense::new(array.with_escapes(escape::decode), Order::RowMajor)
}

/// The axis of the main matrix that an axis of the object at `site` follows.
pub(super) fn main_axis(site: &Site, axis: usize) -> Option<usize> {
    *Slot::of(site)?.axes().get(axis)?
}

pub(super) fn table(site: &Site, axis: usize) -> Result<Table> {
    let mut table = Table::default();
    let Some(axis) = main_axis(site, axis) else {
        return Ok(table);
    };
    let group = site.open(&[ATTRIBUTES[axis]])?;
    // The others are matrices in their own right, or groups that R adds.
    let is_vector =
        |key: &String| member(&group, key).is_ok_and(|array| matches!(array.shape(), [_] | [_, 1]));
    table.add_members(&group, group.member_names()?.into_iter().filter(is_vector), column);
    Ok(table.with_roles([NAMES[axis], IDS, TYPES, GENOMES]))
}

fn column(group: &Node, key: &str) -> Result<Column> {
    Column::read(&dense(member(group, key)?).array)
}
