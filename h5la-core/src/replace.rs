//! Keeps a file from growing each time that an object in it is replaced.
//!
//! libhdf5 forgets free space when a file is closed, and never frees the string attributes of a
//! deleted object. Both would add up over a run of checkpoints.

use crate::place::Place;
use crate::raw::{Node, NodeKind};
use crate::transfer::Array;
use crate::{Result, limits};

/// Builds an object and gives it the name. If that frees an old object's space while the new one
/// lies at the end of the file, it is built again in that space, so that the end can be cut off.
/// The name holds a whole object throughout. `build` is told whether it is repeating itself.
pub(crate) fn write_reusing_space(
    place: &Place,
    build: &dyn Fn(bool) -> Result<Node>,
) -> Result<()> {
    let file = place.parent();
    let before = place.old_object().map(|old| {
        // libhdf5 adds strings only to heaps that it has loaded; a new heap would pin the end.
        let _ = for_each_string_attribute(&old, 0, &|array| array.to_strings().map(drop));
        file.space()
    });
    place.commit(&build(false).map_err(|error| place.locate(error))?)?;
    let Some(Ok(Some(before))) = before else { return Ok(()) };
    // An object that outgrew the space lands at the end again, and then fits where it first lay.
    for _ in 0..2 {
        let is_wasteful = |now: &crate::raw::Space| {
            now.end > before.end
                && now.free.min(now.end - before.end) > (now.end - before.end) / 2
                && now.free > SMALL_WASTE
        };
        // The object is saved by now, so a failure to move it is no failure of the write.
        if !file.space().is_ok_and(|now| now.as_ref().is_some_and(is_wasteful))
            || build(true).and_then(|again| place.commit(&again)).is_err()
        {
            break;
        }
    }
    Ok(())
}

/// libhdf5's two blocks for small allocations, whose unused ends count as free.
const SMALL_WASTE: u64 = 4096;

/// Frees the string attributes of an object that has lost its last link, by overwriting them.
pub(crate) fn release_strings(old: &Node) -> Result<()> {
    if old.identity()?.links > 0 {
        return Ok(());
    }
    for_each_string_attribute(old, 0, &Array::clear_strings)
}

/// Visits the variable-length string attributes of an object, and of the members that only it
/// links to.
fn for_each_string_attribute(
    node: &Node,
    depth: usize,
    visit: &dyn Fn(&Array) -> Result<()>,
) -> Result<()> {
    for name in node.attribute_names()? {
        Array::attribute(node, &name)?
            .iter()
            .filter(|array| array.is_variable_text())
            .try_for_each(visit)?;
    }
    if node.kind() != NodeKind::Group || depth == limits::TYPE_DEPTH {
        return Ok(());
    }
    for (name, _) in node.links()?.iter().filter(|(_, is_hard)| *is_hard) {
        let member = node.open(name)?;
        if member.identity()?.links == 1 {
            for_each_string_attribute(&member, depth + 1, visit)?;
        }
    }
    Ok(())
}
