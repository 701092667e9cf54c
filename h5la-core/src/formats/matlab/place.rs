//! Where a new variable may go: under a valid name, at the top or in a struct.

use std::collections::HashMap;

use hdf5_metno::types::{FixedAscii, VarLenArray};
use hdf5_metno::{IndexType, IterationOrder};

use super::write_text::own_cells;
use super::{CLASS, Matlab};
use crate::Result;
use crate::error::ensure;
use crate::formats::Target;
use crate::formats::metadata::text_attribute;
use crate::formats::site::Site;
use crate::raw::{Node, NodeKind};

/// `namelengthmax`, before R2025a.
const LONGEST_NAME: usize = 63;

pub(super) fn check_name(name: &str) -> Result<()> {
    let is_valid = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|next| next.is_ascii_alphanumeric() || next == '_')
        && name.len() <= LONGEST_NAME;
    ensure!(
        is_valid,
        Convention,
        "a MATLAB name is a letter followed by letters, digits or `_`, {LONGEST_NAME} at most; {name:?} is not"
    );
    Ok(())
}

/// A path leads through structs. Below a group that is still being built, there is no site.
pub(in crate::formats) fn target(site: Option<&Site>, name: &str) -> Result<Target> {
    let Some(site) = site else { return check_name(name).map(|()| Target::new(&Matlab)) };
    let parts = site.parts();
    parts.iter().try_for_each(|name| check_name(name))?;
    for len in 1..parts.len() {
        let Some(parent) = site.probe(&parts[..len]) else { break };
        ensure!(
            is_single_struct(&parent)?,
            Convention,
            "h5la cannot add a field to {:?}; `write` a variable of its own",
            parts[len - 1]
        );
    }
    // Strings that cannot be found cost only their space.
    let old_parts = site.probe(&parts).and_then(|old| own_cells(&old).ok());
    let old_parts =
        old_parts.filter(|cells| !cells.is_empty() && !site.is_soft_link()).unwrap_or_default();
    Ok(Target {
        parents: site.parents().into_iter().map(|(path, _)| path).collect(),
        old_parts,
        ..Target::new(&Matlab)
    })
}

/// The fields of an array of structs are references, which have no class.
fn is_single_struct(node: &Node) -> Result<bool> {
    if node.kind() != NodeKind::Group || text_attribute(node, CLASS)?.as_deref() != Some("struct") {
        return Ok(false);
    }
    let first = |name: &str, _| Ok(Some(name.to_owned()));
    let field = node.to_group()?.find_link(IndexType::Name, IterationOrder::Native, first)?;
    field.map_or(Ok(true), |field| node.open(&field)?.has_attribute(CLASS))
}

/// Brings a struct's list of its fields up to date. Readers see only the fields that it has, or
/// else all, in the order of their names.
pub(super) fn list_fields(group: &Node) -> Result<()> {
    const FIELDS: &str = "MATLAB_fields";
    /// More do not fit in an attribute, and MATLAB then does without the list.
    const MOST: usize = 4000;
    /// Each new field rewrites the list, so a longer one is kept only for an order of its own.
    const SHORT: usize = 100;
    type Name = VarLenArray<FixedAscii<1>>;
    let (location, has_list) = (group.to_group()?, group.has_attribute(FIELDS)?);
    if !has_list && location.len() > SHORT as u64 {
        return Ok(());
    }
    let mut fields = group.member_names()?;
    if has_list {
        let spell =
            |name: &Name| name.iter().map(FixedAscii::as_bytes).collect::<Vec<_>>().concat();
        let list = location.attr(FIELDS)?;
        let order: HashMap<Vec<u8>, usize> =
            list.read_raw::<Name>()?.iter().map(spell).zip(0..).collect();
        let place = |field: &String| order.get(field.as_bytes()).copied();
        if order.len() == fields.len() && fields.iter().all(|field| place(field).is_some()) {
            return Ok(());
        }
        fields.sort_by_cached_key(|field| place(field).unwrap_or(usize::MAX));
        // libhdf5 frees the names when they are overwritten, but not when the list is deleted.
        list.write_raw(&vec![Name::from_slice(&[]); list.size()])?;
        drop(list);
        group.delete_attribute(FIELDS)?;
    }
    let letters = |field: &String| {
        let letters = field.as_bytes().chunks(1).map(|byte| FixedAscii::from_ascii(byte).ok());
        letters.collect::<Option<Vec<_>>>().map(|letters| Name::from_slice(&letters))
    };
    let names: Vec<Name> = fields.iter().filter_map(letters).collect();
    if (1..=if fields.is_sorted() { SHORT } else { MOST }).contains(&names.len()) {
        location.new_attr_builder().with_data(&names).create(FIELDS)?;
    }
    Ok(())
}
