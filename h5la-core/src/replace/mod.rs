//! Keeps a file from growing each time that an object in it is replaced.
//!
//! libhdf5 forgets free space when a file is closed, and never frees the variable-length strings
//! of a deleted object. Both would add up over a run of checkpoints.

mod free_space;
mod interrupted;

use std::collections::HashSet;

pub(crate) use self::free_space::FreeSpace;
pub(crate) use self::interrupted::abandon_interrupted;
use crate::raw::{Container, HeapString, Node, NodeKind, ObjectId, exclusively};
use crate::transfer::Array;
use crate::{Result, limits};

/// A free name beside `name`, for one of two objects while they change places.
pub(crate) fn spare_name(name: &str, is_taken: impl Fn(&str) -> Result<bool>) -> Result<String> {
    let mut spare = format!("{name}~");
    while is_taken(&spare)? {
        spare.push('~');
    }
    Ok(spare)
}

/// Replaces an attribute with the one that `create` makes under the name that it is given.
pub(crate) fn replace_attribute(
    owner: &Node,
    name: &str,
    create: impl FnOnce(&str) -> Result<()>,
) -> Result<()> {
    let aside = spare_name(name, |name| owner.has_attribute(name))?;
    let strings = if owner.is_shared() { None } else { attribute_strings(owner, name).ok() };
    // Numbers lie in the owner's header, which keeps its own gaps. An open attribute can still be read.
    let strings = strings
        .filter(|strings| !strings.is_empty() && matches!(owner.has_open_attribute(), Ok(false)));
    let free_space = strings.as_ref().and_then(|_| FreeSpace::reopen(owner, 0).ok().flatten());
    create(&aside)?;
    owner.delete_attribute(name)?;
    owner.rename_attribute(&aside, name)?;
    // Only disk space is at stake from here on.
    let _ = free_space.as_ref().map(|space| space.note_replacement(|| Ok(false)));
    let _ = strings.map(|strings| owner.free_strings(strings));
    Ok(())
}

/// The bytes that the values of an object and of its members take.
pub(crate) fn stored_bytes(old: &Node) -> Result<u64> {
    let mut bytes = 0u64;
    for_each_part(old, &HashSet::new(), 0, &mut |part| {
        if part.kind() == NodeKind::Dataset {
            bytes = bytes.saturating_add(Container::dataset(part).stored_bytes());
        }
        Ok(())
    })?;
    Ok(bytes)
}

/// Frees the strings of an object that has lost its last link. A part that another handle has open
/// can still be read, and keeps them.
pub(crate) fn free_strings(old: &Node) -> Result<()> {
    exclusively(|| {
        if old.identity()?.links > 0 {
            return Ok(());
        }
        let mut strings = Vec::new();
        for_each_part(old, &old.other_open_objects()?, 0, &mut |part| {
            for name in part.attribute_names()? {
                strings.append(&mut attribute_strings(part, &name)?);
            }
            // A dataset that cannot be read keeps its strings, but the others need not.
            strings.extend(dataset_strings(part).into_iter().flatten());
            Ok(())
        })?;
        old.free_strings(strings)
    })
}

fn attribute_strings(owner: &Node, name: &str) -> Result<Vec<HeapString>> {
    let attribute = owner.open_attribute(name)?;
    if attribute.holds_strings()? { attribute.heap_strings() } else { Ok(Vec::new()) }
}

fn dataset_strings(node: &Node) -> Result<Vec<HeapString>> {
    let dataset = Container::dataset(node);
    // Opening refuses one whose values are in other files. A string takes 16 bytes of a heap, so a
    // dataset with more elements than the file has bytes was hardly written. An unwritten element
    // reads as the fill value, whose string libhdf5 shares with any copy of the dataset.
    let has_strings = node.kind() == NodeKind::Dataset
        && dataset.holds_strings()?
        && Array::open(node.clone())?.len() as u64 <= node.file_bytes()?
        && !node.has_fill_value()?;
    if has_strings { dataset.heap_strings() } else { Ok(Vec::new()) }
}

/// Visits an object and the members that only it links to, but for the `spared` and their members.
fn for_each_part(
    node: &Node,
    spared: &HashSet<ObjectId>,
    depth: usize,
    visit: &mut dyn FnMut(&Node) -> Result<()>,
) -> Result<()> {
    if !spared.is_empty() && spared.contains(&node.object_id()?) {
        return Ok(());
    }
    visit(node)?;
    if node.kind() != NodeKind::Group || depth == limits::GROUP_DEPTH {
        return Ok(());
    }
    for (name, _) in node.links()?.iter().filter(|(_, is_hard)| *is_hard) {
        let member = node.open(name)?;
        if member.identity()?.links == 1 {
            for_each_part(&member, spared, depth + 1, visit)?;
        }
    }
    Ok(())
}
