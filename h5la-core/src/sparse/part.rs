//! Entries from any source, as short runs of lanes, indices and values.

use std::ops::Range;

use multiversion::multiversion;

use super::index::{Index, with_slice};
use super::{IndexSlice, Lanes, Orientation, SparseView, Structure, values};
use crate::Result;
use crate::transfer::{Buffer, View};

/// Some of a matrix's entries. The values are a packed vector.
pub(super) enum Part<'a> {
    /// Some slots of lanes of the other orientation, with all of the matrix's values.
    Lanes(Lanes<'a>, Range<usize>, View<'a>),
    /// Rows and columns, with their values.
    Triplets([IndexSlice<'a>; 2], View<'a>),
    /// Keys that each give a lane and an index, with their values.
    Keyed(IndexSlice<'a>, Key, View<'a>),
}

/// How one number gives an entry's lane, by its high bits, and its index.
#[derive(Clone, Copy)]
pub(super) struct Key {
    /// The key at which the first lane begins.
    pub origin: u64,
    /// Below 64.
    pub shift: u32,
    /// The bits of the index.
    pub mask: u64,
}

/// A few entries: the lane of each in the result, its index there, and the first value.
pub(super) struct Block<'a> {
    pub lanes: IndexSlice<'a>,
    /// May be empty unless they were asked for.
    pub indices: IndexSlice<'a>,
    pub values: *const u8,
}

impl<'a> Part<'a> {
    /// A good size for a part.
    pub const ENTRIES: usize = 1 << 16;

    /// Each step runs over so many entries in a loop of its own, which has few types to tell apart
    /// and no branch at the end of a lane.
    pub const BLOCK: usize = 1 << 10;

    /// All of a matrix whose entries have been counted.
    pub fn all(matrix: &SparseView<'a>) -> Vec<Self> {
        let values = matrix.values.clone();
        match matrix.structure {
            Structure::Compressed(_, lanes) => {
                Self::Lanes(lanes, lanes.start(0)..lanes.start(lanes.count()), values).cut()
            }
            Structure::Triplets(indices) => Self::Triplets(indices, values).cut(),
        }
    }

    /// The same entries, in parts of a good size.
    pub fn cut(&self) -> Vec<Self> {
        (0..self.len())
            .step_by(Self::ENTRIES)
            .map(|first| self.part(first, Self::ENTRIES))
            .collect()
    }

    /// Up to `count` slots from `first` on.
    pub fn part(&self, first: usize, count: usize) -> Self {
        let range = first..self.len().min(first + count);
        let narrowed = |values: &View<'a>| values.clone().narrowed(0, range.clone());
        match self {
            Self::Lanes(lanes, slots, values) => {
                Self::Lanes(*lanes, slots.start + first..slots.start + range.end, values.clone())
            }
            Self::Triplets(indices, values) => {
                Self::Triplets(indices.map(|axis| axis.part(range.clone())), narrowed(values))
            }
            Self::Keyed(keys, key, values) => {
                Self::Keyed(keys.part(range.clone()), *key, narrowed(values))
            }
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Lanes(_, slots, _) => slots.len(),
            Self::Triplets(_, values) | Self::Keyed(.., values) => values.len(),
        }
    }

    /// Visits the entries in order, as those of a result in this orientation.
    pub fn for_each_block(
        &self,
        orientation: Orientation,
        needs_indices: bool,
        visit: &mut dyn FnMut(Block) -> Result<()>,
    ) -> Result<()> {
        let (mut lanes, mut indices) = ([0; Self::BLOCK], [0; Self::BLOCK]);
        let start = if let Self::Lanes(_, slots, _) = self { slots.start } else { 0 };
        (0..self.len()).step_by(Self::BLOCK).try_for_each(|first| {
            let slots = start + first..start + self.len().min(first + Self::BLOCK);
            let (Self::Lanes(.., values) | Self::Triplets(_, values) | Self::Keyed(.., values)) =
                self;
            let (element, size) = (&values.element, values.element.size());
            let values = values.start.wrapping_add(slots.start * size);
            let source = match *self {
                Self::Lanes(ref source, ..) => source,
                Self::Triplets(indices, _) => {
                    let [lanes, indices] =
                        orientation.lanes_first(indices).map(|axis| axis.part(slots.clone()));
                    return visit(Block { lanes, indices, values });
                }
                Self::Keyed(keys, key, _) => {
                    let lanes = &mut lanes[..slots.len()];
                    let indices = &mut indices[..slots.len() * usize::from(needs_indices)];
                    with_slice!(keys.part(slots), keys => unpack(key, keys, lanes, indices));
                    let [lanes, indices] = [lanes, indices].map(|list| IndexSlice::U64(list));
                    return visit(Block { lanes, indices, values });
                }
            };
            let lanes = source.indices.part(slots.clone());
            let owners =
                &mut indices[..slots.len() * usize::from(needs_indices || source.counts.is_some())];
            source.find_owners(slots.start, owners);
            if source.counts.is_none() {
                return visit(Block { lanes, indices: IndexSlice::U64(owners), values });
            }
            let is_used = |&k: &usize| slots.start + k < source.entries(owners[k] as usize).end;
            let used: Vec<usize> = (0..slots.len()).filter(is_used).collect();
            let (lanes, indices): (Vec<u64>, Vec<u64>) =
                used.iter().map(|&k| (lanes.get(k) as u64, owners[k])).unzip();
            let kept = Buffer::with_capacity(element, used.len())?;
            // SAFETY: each slot is one of the block's, and there is room for all that are used.
            unsafe { values::gather(values, used.into_iter(), kept.at(0), size) };
            let [lanes, indices] = [&lanes, &indices].map(|list| IndexSlice::U64(list));
            visit(Block { lanes, indices, values: kept.at(0) })
        })
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn unpack<I: Index>(key: Key, keys: &[I], lanes: &mut [u64], indices: &mut [u64]) {
    let keys = || keys.iter().map(|key| key.get() as u64);
    lanes.iter_mut().zip(keys()).for_each(|(lane, own)| *lane = (own - key.origin) >> key.shift);
    indices.iter_mut().zip(keys()).for_each(|(index, own)| *index = own & key.mask);
}
