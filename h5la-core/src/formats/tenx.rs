//! 10x Genomics' Cell Ranger: a CSC group of features by barcodes.

use super::metadata::{member, set_scalar_attribute, set_text_attribute, write_extents};
use super::table::plain_column;
use super::{Contents, Convention, Format, Table, WholeFile, native, scipy, write_text};
use crate::dense::DenseLayout;
use crate::error::{ensure, error};
use crate::raw::{Node, NodeKind};
use crate::sparse::{SparseLayout, SparseLimits};
use crate::transfer::Storage;
use crate::{ElementType, Order, Orientation, Result, TextStyle};

pub(super) const MAIN: &str = "matrix";

const BARCODES: &str = "barcodes";
const FEATURES: &str = "features";

/// Lists the annotations under `features` that are not among the first three labels.
const TAG_KEYS: &str = "_all_tag_keys";

/// The names, ids, types and genomes under `features`.
const LABELS: [&str; 4] = ["name", "id", "feature_type", "genome"];

/// The group has no attributes, but every version keeps the barcodes beside the arrays. So may a
/// CSR matrix saved by hand, which its pointers then give away.
pub(super) fn is_matrix(group: &Node) -> Result<bool> {
    Ok(group.contains(BARCODES)? && member(group, "indptr")?.len() == scipy::shape(group)?[1] + 1)
}

pub(super) fn table(group: &Node, axis: usize) -> Result<Table> {
    let mut table = Table::default();
    if axis == 1 {
        table.add_vectors(group, &[BARCODES]);
        return Ok(table.with_roles([&[BARCODES], &[], &[], &[]]));
    }
    let Some(features) = group.find(FEATURES)?.filter(|node| node.kind() == NodeKind::Group) else {
        // Before Cell Ranger 3.
        table.add_vectors(group, &["gene_names", "genes", FEATURES]);
        return Ok(table.with_roles([&["gene_names", "genes", FEATURES], &["genes"], &[], &[]]));
    };
    let is_column = |key: &String| {
        key != TAG_KEYS && features.open(key).is_ok_and(|node| node.kind() == NodeKind::Dataset)
    };
    table.add_members(
        &features,
        features.member_names()?.into_iter().filter(is_column),
        plain_column,
    );
    let [names, ids, types, genomes] = LABELS;
    Ok(table.with_roles([&[names, ids], &[ids], &[types], &[genomes]]))
}

/// The layout of Cell Ranger 3 and later.
#[derive(Debug)]
pub(super) struct Tenx;

impl Convention for Tenx {
    fn format(&self) -> Format {
        Format::Tenx
    }

    fn dense_layout(&self, _: &ElementType, _: Order) -> Result<DenseLayout> {
        Err(error!(Convention, "a 10x matrix is sparse"))
    }

    fn sparse_layout(
        &self,
        element: &ElementType,
        _: Orientation,
        _: usize,
    ) -> Result<SparseLayout> {
        let element = match element {
            // Cell Ranger has only counts, but every other reader takes normalised values too.
            ElementType::F16 | ElementType::F32 => ElementType::F32,
            ElementType::F64 => ElementType::F64,
            count if count.is_integer() || *count == ElementType::Bool => ElementType::I32,
            other => return Err(error!(Convention, "a 10x file holds real numbers, not {other}")),
        };
        Ok(SparseLayout {
            index: ElementType::I64,
            pointer: ElementType::I64,
            limits: SparseLimits { entries: i64::MAX as u64, ..SparseLimits::all(i32::MAX as u64) },
            holder: "a 10x file",
            ..native::sparse_layout(&element)
        })
    }

    fn finish_sparse(
        &self,
        group: &Node,
        _: &SparseLayout,
        shape: [usize; 2],
        _: usize,
    ) -> Result<()> {
        group.link("shape", &write_extents(group, &shape, ElementType::I32)?)
    }

    fn sparsifies_by(&self) -> Option<Orientation> {
        Some(Orientation::Columns)
    }

    fn write_text(
        &self,
        file: &Node,
        strings: &[&str],
        shape: &[usize],
        storage: &Storage,
    ) -> Result<Node> {
        write_text(
            file,
            strings,
            shape,
            TextStyle::Fixed { utf8: false, terminated: false },
            storage,
        )
    }
}

impl WholeFile for Tenx {
    fn main_name(&self) -> Option<&'static str> {
        Some(MAIN)
    }

    fn stores_sparse(&self, _: bool) -> bool {
        true
    }

    fn check(&self, contents: &Contents) -> Result<()> {
        let [features, barcodes] = &*contents.labels;
        let barcodes = barcodes.keyed([true, false, false, false]);
        for (has_place, strings) in features.keyed([true; 4]).chain(barcodes) {
            ensure!(has_place, Convention, "a 10x file has a place only for the names of columns");
            if let Some(label) = strings.iter().find(|label| !label.is_ascii()) {
                return Err(error!(
                    Convention,
                    "10x's readers take only ASCII labels, not {label:?}"
                ));
            }
        }
        Ok(())
    }

    fn complete(&self, root: &Node, contents: &Contents) -> Result<()> {
        let ([features, barcodes], rows) = (&*contents.labels, contents.shape[0]);
        let write = |group: &Node, name: &str, strings: &[String]| {
            group.link(name, &contents.write_strings(self, root, strings)?)
        };
        let matrix = root.open(MAIN)?;
        write(&matrix, BARCODES, &barcodes.names_or_default(contents.shape[1]))?;

        let (group, names) = (matrix.create_group(FEATURES)?, features.names_or_default(rows));
        let [names_key, ids_key, types_key, genomes_key] = LABELS;
        write(&group, names_key, &names)?;
        write(&group, ids_key, features.ids.as_deref().unwrap_or(&names))?;
        // By default scanpy drops every feature of another type.
        for (key, given, default) in
            [(types_key, &features.types, "Gene Expression"), (genomes_key, &features.genomes, "")]
        {
            let repeated = || contents.write_strings(self, root, &vec![default; rows]);
            match given {
                Some(strings) => write(&group, key, strings)?,
                None => group.link(key, &repeated()?)?,
            }
        }
        write(&group, TAG_KEYS, &[genomes_key.to_owned()])?;
        set_text_attribute(root, "filetype", "matrix", TextStyle::Variable)?;
        set_scalar_attribute(root, "version", 2i64)
    }
}
