//! Where a new variable may go: under a valid name, at the top or in a struct.

use std::collections::HashMap;

use hdf5_metno::types::{FixedAscii, VarLenArray};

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
    node.member_names()?.first().map_or(Ok(true), |field| node.open(field)?.has_attribute(CLASS))
}

/// Brings a struct's list of its fields up to date. Readers see only the fields that it has.
pub(super) fn list_fields(group: &Node) -> Result<()> {
    const FIELDS: &str = "MATLAB_fields";
    /// More do not fit in an attribute, and MATLAB then does without the list.
    const MOST: usize = 4000;
    type Name = VarLenArray<FixedAscii<1>>;
    let (location, mut fields) = (group.to_location()?, group.member_names()?);
    if group.has_attribute(FIELDS)? {
        let spell =
            |name: &Name| name.iter().map(FixedAscii::as_bytes).collect::<Vec<_>>().concat();
        let listed = location.attr(FIELDS)?.read_raw::<Name>()?;
        let order: HashMap<Vec<u8>, usize> = listed.iter().map(spell).zip(0..).collect();
        fields.sort_by_key(|field| order.get(field.as_bytes()).copied().unwrap_or(usize::MAX));
        group.delete_attribute(FIELDS)?;
    }
    let letters = |field: &String| {
        let letters = field.as_bytes().chunks(1).map(|byte| FixedAscii::from_ascii(byte).ok());
        letters.collect::<Option<Vec<_>>>().map(|letters| Name::from_slice(&letters))
    };
    let names: Vec<Name> = fields.iter().filter_map(letters).collect();
    if (1..=MOST).contains(&names.len()) {
        location.new_attr_builder().with_data(&names).create(FIELDS)?;
    }
    Ok(())
}
