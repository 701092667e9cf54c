//! Reads `obs` and `var` in the three forms that they have had.

use super::ENCODING;
use crate::Result;
use crate::error::error;
use crate::formats::metadata::{member, text_attribute};
use crate::formats::{Column, Table};
use crate::raw::{Node, NodeKind};
use crate::transfer::Array;

/// The attribute that names the member with the row labels, and that member's usual name.
pub(super) const INDEX: &str = "_index";
pub(super) const COLUMN_ORDER: &str = "column-order";

/// What scanpy calls the ids, types and genomes that it reads from a 10x file.
pub(super) const LABELS: [&str; 3] = ["gene_ids", "feature_types", "genome"];

pub(super) fn table(anndata: &Node, name: &str) -> Result<Table> {
    let (frame, mut table) = (anndata.open(name)?, Table::default());
    table.paths.push(frame.path()?);
    if frame.kind() == NodeKind::Group {
        let index = index_key(&frame)?;
        let keys = match Array::attribute(&frame, COLUMN_ORDER)? {
            Some(order) => order.to_strings()?,
            None => frame.member_names()?,
        };
        table.add_members(&frame, [&index], column);
        let others = keys.iter().filter(|key| **key != index && *key != "__categories");
        table.add_members(&frame, others, column);
    } else {
        let anndata = anndata.clone();
        table.add_fields(&Array::open(frame)?, move |values, key| {
            compound_column(&anndata, values, key)
        });
    }
    let index = table.keys().next().unwrap_or_default().to_owned();
    let [ids, types, genomes] = LABELS;
    Ok(table.with_roles([&[&index], &[ids, "gene_id", "Accession"], &[types], &[genomes]]))
}

/// The number of rows.
pub(super) fn len(anndata: &Node, name: &str) -> Result<usize> {
    let mut index = anndata.open(name)?;
    if index.kind() == NodeKind::Group {
        index = index.open(&index_key(&index)?)?;
    }
    // A nullable or categorical index.
    if index.kind() == NodeKind::Group {
        index = index.find("values")?.map_or_else(|| index.open("codes"), Ok)?;
    }
    Ok(Array::open(index)?.len())
}

fn index_key(frame: &Node) -> Result<String> {
    Ok(text_attribute(frame, INDEX)?.unwrap_or_else(|| INDEX.to_owned()))
}

fn column(frame: &Node, key: &str) -> Result<Column> {
    let node = frame.open(key)?;
    if node.kind() == NodeKind::Dataset {
        let array = Array::open(node.clone())?;
        // As 0.7 stored a categorical.
        return match node.has_attribute("categories")? {
            true => Column::categorical(&array, &member(frame, &format!("__categories/{key}"))?, 0),
            false => Column::read(&array),
        };
    }
    match text_attribute(&node, ENCODING)?.unwrap_or_default().as_str() {
        "categorical" => {
            let mut categories = node.open("categories")?;
            // pandas' string type is stored as nullable, although no category is ever missing.
            if categories.kind() == NodeKind::Group {
                categories = categories.open("values")?;
            }
            Column::categorical(&member(&node, "codes")?, &Array::open(categories)?, 0)
        }
        nullable if nullable.starts_with("nullable-") => {
            let values = Column::read(&member(&node, "values")?)?;
            match node.find("mask")? {
                Some(mask) => values.masked(&Array::open(mask)?.to_vec()?),
                None => Ok(values),
            }
        }
        other => Err(node.locate("", error!(Unsupported, "the column has the encoding {other:?}"))),
    }
}

/// Before 0.7, a frame was a compound dataset, and categories lay in `uns`.
fn compound_column(anndata: &Node, values: Array, key: &str) -> Result<Column> {
    match anndata.find(&format!("uns/{key}_categories")) {
        Ok(Some(categories)) if values.element_type().is_integer() => {
            Column::categorical(&values, &Array::open(categories)?, 0)
        }
        _ => Column::read(&values),
    }
}
