//! Sorts entries into lanes by counting: the change between CSR, CSC and triplets.

use std::ops::Range;

use super::check::stray_index;
use super::index::{Index, put, with_slice};
use super::{Compressed, IndexSlice, IndexTypes, Lanes, Orientation};
use crate::transfer::{Buffer, Shared, View, copy_element, for_each, threads_for};
use crate::{ElementType, Result};

/// Some of a matrix's entries. The values are a packed vector.
pub(super) enum Part<'a> {
    /// Lanes of the other orientation, with all of the matrix's values.
    Lanes(Lanes<'a>, Range<usize>, View<'a>),
    /// Rows and columns, with their values.
    Triplets([IndexSlice<'a>; 2], View<'a>),
}

impl Part<'_> {
    /// A good size for a part.
    pub const ENTRIES: usize = 1 << 16;

    fn len(&self) -> usize {
        match self {
            Self::Lanes(lanes, range, _) => {
                range.clone().map(|lane| lanes.entries(lane).len()).sum()
            }
            Self::Triplets(_, values) => values.len(),
        }
    }

    /// Visits each entry's lane in the result, its index there, and its value.
    #[inline(always)]
    fn for_each(&self, orientation: Orientation, mut visit: impl FnMut(usize, usize, *const u8)) {
        let (Self::Lanes(.., values) | Self::Triplets(_, values)) = self;
        let size = values.element.size();
        let value = |entry: usize| values.start.wrapping_add(entry * size);
        match self {
            Self::Lanes(lanes, range, _) => {
                with_slice!(lanes.indices, keys => for lane in range.clone() {
                    let entries = lanes.entries(lane);
                    entries.clone().zip(&keys[entries]).for_each(|(entry, key)| visit(key.get(), lane, value(entry)));
                })
            }
            Self::Triplets(indices, _) => {
                let [keys, others] = orientation.lanes_first(*indices);
                with_slice!(keys, keys => for (entry, key) in keys.iter().enumerate() {
                    visit(key.get(), others.get(entry), value(entry));
                })
            }
        }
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
    let ([lanes, lane_len], [lane_bound, index_bound]) =
        (orientation.lanes_first(shape), orientation.lanes_first(bounds));
    let sizes: Vec<usize> = parts.iter().map(Part::len).collect();
    let entries: usize = sizes.iter().sum();
    // A scattered entry costs about as much as copying a cache line.
    let work = entries.saturating_mul(64);
    // Each group of parts has its own counters, which must stay small beside the entries.
    let groups = split(&sizes, threads_for(work).min(entries / 8 / lanes.max(1)).max(1));
    let counters = Buffer::zeroed(
        &<usize as crate::Element>::element_type(),
        lanes.saturating_mul(groups.len()),
    )?;
    let shared_counters = Shared::new(counters.at(0));
    // SAFETY: each group has a run of `lanes` counters, which one task at a time uses.
    let counters_of = |group: usize| unsafe {
        std::slice::from_raw_parts_mut(
            shared_counters.at(0).cast::<usize>().add(group * lanes),
            lanes,
        )
    };

    for_each(groups.len(), work, &|(), group| {
        let (counts, mut stray) = (&mut counters_of(group)[..lane_bound], None);
        for part in &parts[groups[group].clone()] {
            part.for_each(orientation, |lane, index, _| match counts.get_mut(lane) {
                Some(count) if index < index_bound => *count += 1,
                Some(_) => stray = Some((index, lane_len)),
                None => stray = Some((lane, lanes)),
            });
        }
        stray.map_or(Ok(()), |(index, extent)| Err(stray_index(index, extent)))
    })?;

    let mut result = Compressed::empty(shape, orientation, types, element)?;
    let mut next = 0;
    let lane_end = |lane: usize| {
        (0..groups.len())
            .for_each(|group| next += std::mem::replace(&mut counters_of(group)[lane], next));
        next
    };
    super::index::extend(&mut result.pointers, (0..lanes).map(lane_end))?;

    result.indices.reserve(entries)?;
    result.values.reserve(entries)?;
    let (indices, values) = (Shared::new(result.indices.at(0)), Shared::new(result.values.at(0)));
    let (width, size) = (types.index.size(), element.size());
    for_each(groups.len(), work, &|(), group| {
        let cursors = counters_of(group);
        for part in &parts[groups[group].clone()] {
            part.for_each(orientation, |lane, index, value| {
                let slot = cursors[lane];
                cursors[lane] += 1;
                // SAFETY: the counts gave each entry a slot of its own, below `entries`.
                unsafe {
                    put(indices.at(0), width, slot, index);
                    copy_element(value, values.at(slot * size), size);
                }
            });
        }
        Ok(())
    })?;
    // SAFETY: every slot was filled.
    unsafe {
        result.indices.set_len(entries);
        result.values.set_len(entries);
    }
    Ok(result)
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
