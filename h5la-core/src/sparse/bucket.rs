//! Sorts entries into lanes by counting: the change between CSR, CSC and triplets.

use std::ops::Range;

use super::check::stray_index;
use super::index::{self, Index, with_slice, with_width};
use super::{Compressed, IndexSlice, IndexTypes, Lanes, Orientation, values};
use crate::transfer::{Buffer, Shared, View, for_each, threads_for};
use crate::{ElementType, Result};

/// Some of a matrix's entries. The values are a packed vector.
pub(super) enum Part<'a> {
    /// Some slots of lanes of the other orientation, with all of the matrix's values.
    Lanes(Lanes<'a>, Range<usize>, View<'a>),
    /// Rows and columns, with their values.
    Triplets([IndexSlice<'a>; 2], View<'a>),
}

/// A few entries: the lane of each in the result, its index there, and the first value.
struct Block<'a> {
    lanes: IndexSlice<'a>,
    /// Empty unless they were asked for.
    indices: IndexSlice<'a>,
    values: *const u8,
}

impl Part<'_> {
    /// A good size for a part.
    pub const ENTRIES: usize = 1 << 16;

    /// Each step runs over so many entries in a loop of its own, which has few types to tell apart
    /// and no branch at the end of a lane.
    pub const BLOCK: usize = 1 << 10;

    fn len(&self) -> usize {
        match self {
            Self::Lanes(_, slots, _) => slots.len(),
            Self::Triplets(_, values) => values.len(),
        }
    }

    /// Visits the entries in order, as those of a result in this orientation.
    fn for_each_block(
        &self,
        orientation: Orientation,
        needs_indices: bool,
        mut visit: impl FnMut(Block) -> Result<()>,
    ) -> Result<()> {
        let mut owners = [0; Self::BLOCK];
        let start = if let Self::Lanes(_, slots, _) = self { slots.start } else { 0 };
        (0..self.len()).step_by(Self::BLOCK).try_for_each(|first| {
            let slots = start + first..start + self.len().min(first + Self::BLOCK);
            let (Self::Lanes(.., values) | Self::Triplets(_, values)) = self;
            let (element, size) = (&values.element, values.element.size());
            let values = values.start.wrapping_add(slots.start * size);
            let source = match self {
                Self::Lanes(source, ..) => source,
                Self::Triplets(indices, _) => {
                    let [lanes, indices] =
                        orientation.lanes_first(*indices).map(|axis| axis.part(slots.clone()));
                    return visit(Block { lanes, indices, values });
                }
            };
            let lanes = source.indices.part(slots.clone());
            let owners =
                &mut owners[..slots.len() * usize::from(needs_indices || source.counts.is_some())];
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

/// Gathers the parts into lanes. Within a lane, entries keep the order of the parts. Rows and
/// columns must lie below `bounds`, and `types` must fit the matrix.
pub(super) fn bucket(
    parts: &[Part],
    shape: [usize; 2],
    bounds: [usize; 2],
    orientation: Orientation,
    types: &IndexTypes,
    element: &ElementType,
) -> Result<Compressed> {
    let mut result = Compressed::empty(shape, orientation, types, element)?;
    with_width!(types.pointer.size(), P => fill::<P>(&mut result, parts, bounds))?;
    Ok(result)
}

fn fill<P: Index>(result: &mut Compressed, parts: &[Part], bounds: [usize; 2]) -> Result<()> {
    let orientation = result.orientation;
    let ([lanes, lane_len], [lane_bound, index_bound]) =
        (orientation.lanes_first(result.shape), orientation.lanes_first(bounds));
    let sizes: Vec<usize> = parts.iter().map(Part::len).collect();
    let slots: usize = sizes.iter().sum();
    // A scattered entry costs about as much as copying a cache line.
    let work = slots.saturating_mul(64);
    // Each group of parts has its own counters, which must stay small beside the entries. Those of
    // the last group end up as the pointers.
    let groups = split(&sizes, threads_for(work).min(1 + slots / 2 / lanes.max(1)));
    let pointer = result.pointers.element_type().clone();
    result.pointers = Buffer::zeroed(&pointer, lanes.saturating_add(1))?;
    let spare = Buffer::zeroed(&pointer, lanes.saturating_mul(groups.len() - 1))?;
    let starts: Vec<Shared> = (0..groups.len() - 1)
        .map(|group| spare.at(group * lanes))
        .chain([result.pointers.at(1)])
        .map(Shared::new)
        .collect();
    // SAFETY: each group has a run of `lanes` counters, which one task at a time uses.
    let counters_of = |group: usize| unsafe {
        std::slice::from_raw_parts_mut(starts[group].at(0).cast::<P>(), lanes)
    };

    for_each(groups.len(), work, &|(), group| {
        let counts = &mut counters_of(group)[..lane_bound];
        parts[groups[group].clone()].iter().try_for_each(|part| {
            part.for_each_block(orientation, false, |block| {
                let largest = block.indices.largest();
                if let Some(index) = largest.filter(|&index| index >= index_bound) {
                    return Err(stray_index(index, lane_len));
                }
                with_slice!(block.lanes, keys => for key in keys {
                    let count = counts.get_mut(key.get()).ok_or_else(|| stray_index(key.get(), lanes))?;
                    *count = P::new(count.get() + 1);
                });
                Ok(())
            })
        })
    })?;

    let mut counters: Vec<&mut [P]> = (0..groups.len()).map(counters_of).collect();
    let mut entries = 0;
    let mut begin = |count: &mut P| entries += std::mem::replace(count, P::new(entries)).get();
    match &mut counters[..] {
        [counts] => counts.iter_mut().for_each(begin),
        all => {
            (0..lanes).for_each(|lane| all.iter_mut().for_each(|counts| begin(&mut counts[lane])))
        }
    }

    result.indices.reserve(entries)?;
    result.values.reserve(entries)?;
    let [indices, values] = [&result.indices, &result.values].map(|array| Shared::new(array.at(0)));
    let [width, size] = [&result.indices, &result.values].map(|array| array.element_type().size());
    for_each(groups.len(), work, &|(), group| {
        let (cursors, mut slots) = (counters_of(group), [0; Part::BLOCK]);
        parts[groups[group].clone()].iter().try_for_each(|part| {
            part.for_each_block(orientation, true, |block| {
                let slots = &mut slots[..block.lanes.len()];
                with_slice!(block.lanes, keys => for (slot, key) in slots.iter_mut().zip(keys) {
                    *slot = cursors[key.get()].get();
                    cursors[key.get()] = P::new(*slot + 1);
                });
                // SAFETY: the counts gave each entry a slot of its own, below `entries`.
                unsafe {
                    index::scatter(block.indices, slots, indices.at(0), width);
                    values::scatter(block.values, slots, values.at(0), size);
                }
                Ok(())
            })
        })
    })?;
    // SAFETY: every slot was filled.
    unsafe {
        result.indices.set_len(entries);
        result.values.set_len(entries);
    }
    Ok(())
}

/// Cuts a list into `count` consecutive ranges of about equal total size.
fn split(sizes: &[usize], count: usize) -> Vec<Range<usize>> {
    let share = sizes.iter().sum::<usize>().div_ceil(count);
    let (mut first, mut taken) = (0, 0);
    let group = |number: usize| {
        let start = first;
        while first < sizes.len() && (taken < share * number || number == count) {
            taken += sizes[first];
            first += 1;
        }
        start..first
    };
    (1..=count).map(group).collect()
}
