//! Carries a file's free space over to its next opening.
//!
//! libhdf5 forgets the holes in a file on closing it. So after a replacement each hole is filled
//! with a placeholder, and before the next one these are deleted, which tells libhdf5 of the holes
//! again. In between they are ordinary objects, so no other program can take their space.
//!
//! The placeholders of each pool form a stack. An anchor holds the tops, and the root group's
//! comment gives its address.

use std::collections::{BTreeMap, HashSet};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use crate::Result;
use crate::raw::{Anchor, FileEnd, Node, Pool, SwmrRole, exclusively};

const COMMENT: &str = "h5la keeps free space at ";

/// The size of the blocks from which libhdf5 cuts smaller allocations.
const BLOCK_BYTES: u64 = 2048;

/// Well within the 64 KiB of a header's message.
const NAMED_TYPE_BYTES: u64 = 30_000;

/// More than the header of a placeholder takes, beside the hole that it fills.
const HEADER_BYTES: u64 = 512;

/// The free space of a file while objects in it are being replaced. The holes are filled when the
/// last replacement drops this.
#[derive(Debug)]
pub(crate) struct FreeSpace {
    root: Node,
    /// Where the file ended once its holes had been reopened, or after the last headroom.
    end: AtomicU64,
    is_used: AtomicBool,
}

/// By the number of the file.
static OPEN: Mutex<BTreeMap<u64, Weak<FreeSpace>>> = Mutex::new(BTreeMap::new());

impl FreeSpace {
    /// Hands the holes back to libhdf5. `None` means that the file does not need or allow this.
    pub fn reopen(file: &Node, old_bytes: u64) -> Result<Option<Arc<Self>>> {
        if file.is_shared() || !file.is_writable()? || file.swmr_role()? != SwmrRole::None {
            return Ok(None);
        }
        exclusively(|| {
            let root = file.open("/")?;
            let comment = root.comment()?;
            if let Some(anchor) = find_anchor(&root, &comment) {
                // A small object must not pay for all the holes that a large one left.
                pop(&root, &anchor, 32 + old_bytes / 4096)?;
            } else if !is_ours(&comment) || !root.forgets_free_space()? {
                return Ok(None);
            }
            let (end, number) = (root.allocated_end()?, root.identity()?.file);
            let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
            open.retain(|_, space| space.strong_count() > 0);
            Ok(open.get(&number).and_then(Weak::upgrade).or_else(|| {
                let space = Arc::new(Self { root, end: end.into(), is_used: false.into() });
                open.insert(number, Arc::downgrade(&space));
                Some(space)
            }))
        })
    }

    /// To be called when a new object is whole, and the old one is about to go.
    ///
    /// If an object has grown, and went to the end of the file although smaller holes have twice
    /// that space, its successors are likely to outgrow its place too. Room after it makes the
    /// places that are abandoned a geometric series.
    pub fn note_replacement(&self, has_grown: impl FnOnce() -> Result<bool>) -> Result<()> {
        self.is_used.store(true, Ordering::Relaxed);
        let root = &self.root;
        exclusively(|| {
            let growth = root.allocated_end()?.saturating_sub(self.end.load(Ordering::Relaxed));
            if growth <= BLOCK_BYTES
                || bytes_in_holes(root, Pool::Values)? / 2 < growth
                || !has_grown()?
            {
                return Ok(());
            }
            root.secure_room(growth)?;
            FileEnd::of(root)?.preallocate(growth as usize)?;
            let _headroom = root.placeholder(Pool::Values, growth, 0)?;
            root.pin_end()?;
            root.allocated_end().map(|end| self.end.store(end, Ordering::Relaxed))
        })
    }

    fn fill(&self) -> Result<()> {
        let root = &self.root;
        root.secure_room(0)?;
        let comment = root.comment()?;
        let anchor = match find_anchor(root, &comment) {
            Some(anchor) => anchor,
            // A failed write adds nothing to the file.
            None if !self.is_used.load(Ordering::Relaxed) || !is_ours(&comment) => return Ok(()),
            None => {
                let (anchor, address) = Anchor::create(root)?;
                root.set_comment(&format!("{COMMENT}{address:x}")).map(|()| anchor)?
            }
        };
        let [mut values, mut metadata] = anchor.get()?;
        // Values come first, as their placeholders have headers.
        let filled = fill_holes(root, Pool::Values, &mut values)
            .and_then(|()| fill_holes(root, Pool::Metadata, &mut metadata));
        anchor.set([values, metadata]).and(filled).and_then(|()| root.secure_room(0))
    }
}

impl Drop for FreeSpace {
    fn drop(&mut self) {
        // Only disk space is at stake.
        let _ = exclusively(|| self.fill());
    }
}

fn bytes_in_holes(root: &Node, pool: Pool) -> Result<u64> {
    Ok(root.holes(pool)?.iter().sum())
}

/// A comment of the user's own is never overwritten.
fn is_ours(comment: &str) -> bool {
    comment.is_empty() || comment.starts_with(COMMENT)
}

fn find_anchor(root: &Node, comment: &str) -> Option<Anchor> {
    Anchor::find(root, u64::from_str_radix(comment.strip_prefix(COMMENT)?, 16).ok()?)
}

/// Deletes up to `count` placeholders of each pool. A stack ends at anything that is not one.
fn pop(root: &Node, anchor: &Anchor, count: u64) -> Result<()> {
    let (mut tops, mut popped, mut seen) = (anchor.get()?, Vec::new(), HashSet::from([0]));
    for top in &mut tops {
        for _ in 0..count {
            let found = seen.insert(*top).then(|| root.find_placeholder(*top)).flatten();
            let Some((placeholder, next)) = found else {
                *top = 0;
                break;
            };
            popped.push(placeholder);
            *top = next;
        }
    }
    anchor.set(tops)?;
    popped.iter().try_for_each(Node::release)
}

fn push(root: &Node, pool: Pool, bytes: u64, top: &mut u64) -> Result<()> {
    // In a file that aligns its objects, a placeholder may miss its hole and take new space.
    root.secure_room(0)?;
    if let Some(placeholder) = root.placeholder(pool, bytes, *top)? {
        *top = placeholder.retain()?;
    }
    Ok(())
}

/// Leaves the largest holes on top.
fn fill_holes(root: &Node, pool: Pool, top: &mut u64) -> Result<()> {
    let mut fill = || {
        let holes = root.holes(pool)?;
        root.secure_room(holes.len() as u64 * HEADER_BYTES)?;
        holes.into_iter().try_for_each(|mut bytes| {
            while pool == Pool::Metadata && bytes > 2 * NAMED_TYPE_BYTES {
                push(root, pool, NAMED_TYPE_BYTES, top)?;
                bytes -= NAMED_TYPE_BYTES;
            }
            push(root, pool, bytes, top)
        })
    };
    fill()?;
    if root.free_bytes()?
        == bytes_in_holes(root, Pool::Values)? + bytes_in_holes(root, Pool::Metadata)?
    {
        return Ok(());
    }
    // What is left of a block becomes a hole only when an allocation does not fit in it.
    drop(root.placeholder(pool, BLOCK_BYTES - 1, 0)?);
    fill()
}
