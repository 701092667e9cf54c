//! 10x Genomics' Cell Ranger: a CSC group of features by barcodes.

use super::Table;
use super::labels::plain_column;
use crate::Result;
use crate::raw::{Node, NodeKind};

pub(super) const MAIN: &str = "matrix";

const BARCODES: &str = "barcodes";
const FEATURES: &str = "features";

/// The names, ids, types and genomes under `features`.
const LABELS: [&str; 4] = ["name", "id", "feature_type", "genome"];

/// The group has no attributes, but every version keeps names beside the arrays.
pub(super) fn is_matrix(group: &Node) -> Result<bool> {
    Ok(group.contains(BARCODES)? || group.contains("genes")? || group.contains(FEATURES)?)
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
        key != "_all_tag_keys"
            && features.open(key).is_ok_and(|node| node.kind() == NodeKind::Dataset)
    };
    table.add_members(
        &features,
        features.member_names()?.into_iter().filter(is_column),
        plain_column,
    );
    let [names, ids, types, genomes] = LABELS;
    Ok(table.with_roles([&[names, ids], &[ids], &[types], &[genomes]]))
}
