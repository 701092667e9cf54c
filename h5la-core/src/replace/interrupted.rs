//! Keeps the deletion of an interrupted `H5Vec` from harming other objects.
//!
//! After a kill, a vector's chunk indexes may name space past the recorded end of the file, which
//! later objects take. Deleting the vector would free that space under them.

use std::collections::HashSet;

use crate::raw::{Node, NodeKind, ObjectId};
use crate::transfer::Array;
use crate::{Result, limits};

/// Makes the interrupted vectors in an object that is about to be deleted stay in the file.
pub(crate) fn abandon_interrupted(old: &Node) -> Result<()> {
    visit(old, 0, &mut HashSet::new())
}

fn visit(node: &Node, depth: usize, seen: &mut HashSet<ObjectId>) -> Result<()> {
    let is_group = node.kind() == NodeKind::Group && depth <= limits::GROUP_DEPTH;
    if !is_group || !seen.insert(node.object_id()?) {
        return Ok(());
    }
    match is_interrupted(node) {
        Some(true) => node.abandon(),
        Some(false) => Ok(()),
        None => {
            let hard_links = node.links()?.into_iter().filter(|(_, is_hard)| *is_hard);
            // h5la cannot open a name that is not UTF-8, so it has made no vector there.
            let mut members = hard_links.filter_map(|(name, _)| node.open(&name).ok());
            members.try_for_each(|member| visit(&member, depth + 1, seen))
        }
    }
}

/// `None` if the group is not a vector that records its appends.
fn is_interrupted(group: &Node) -> Option<bool> {
    let number = |path| {
        let array = Array::open(group.find(path).ok()??).ok()?;
        array.shape().is_empty().then(|| array.to_vec::<i64>().ok()?.pop())?
    };
    // The state is the count at which an append began, and in two bits how far it came.
    let state = number("metadata/h5la_recovery/state")?;
    Some(state & 3 != 0 && state >> 2 == number("metadata/count")?)
}
