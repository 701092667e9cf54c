//! Sorts each lane and sums repeated entries, as scipy means them.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{ptr, slice};

use super::check::Checker;
use super::index::{Index, with_width};
use super::sum::{Summing, add};
use super::{Compressed, Orientation, values};
use crate::transfer::{Buffer, Shared, copy_element, for_each};
use crate::{ElementType, Result};

impl Compressed {
    /// Sorts the lanes and sums repeats, where that is needed. The indices are within bounds.
    pub(super) fn tidied(mut self, summing: Summing) -> Result<Self> {
        if Checker::new(self.lanes(), usize::MAX).check_all() != Ok(true) {
            self.tidy(summing)?;
        }
        Ok(self)
    }

    pub(super) fn tidy(&mut self, summing: Summing) -> Result<()> {
        let [index, pointer] = [&self.indices, &self.pointers].map(|of| of.element_type().size());
        with_width!(index, I => with_width!(pointer, P => self.tidy_as::<I, P>(summing)))
    }

    /// Each batch of lanes is tidied within its own entries. Then the gaps between them close.
    fn tidy_as<I: Index, P: Index>(&mut self, summing: Summing) -> Result<()> {
        let lanes = self.lanes();
        let batches: Vec<(Range<usize>, usize, AtomicUsize)> = lanes
            .batches(1 << 15)
            .into_iter()
            .map(|batch| (batch.clone(), lanes.start(batch.start), AtomicUsize::new(0)))
            .collect();
        let [pointers, indices, values] =
            [&self.pointers, &self.indices, &self.values].map(|array| Shared::new(array.at(0)));
        let (element, size) = (self.values.element_type(), self.values.element_type().size());
        // SAFETY: `self` is exclusive, and each lane's end belongs to one batch.
        let ends_of = |lanes: &Range<usize>| unsafe {
            slice::from_raw_parts_mut(pointers.at(0).cast::<P>().add(lanes.start + 1), lanes.len())
        };
        let matrix =
            Matrix { indices, values, element, size, summing, orientation: self.orientation };
        for_each(batches.len(), 64 * self.values.len(), &|sorter: &mut Sorter<I>, batch| {
            let (lanes, first, kept_end) = &batches[batch];
            let (mut start, mut kept) = (*first, *first);
            for (lane, end) in lanes.clone().zip(ends_of(lanes)) {
                // SAFETY: the entries from `kept` to the lane's end belong to this batch.
                kept += unsafe { sorter.tidy(&matrix, lane, start..end.get(), kept) }?;
                (start, *end) = (end.get(), P::new(kept));
            }
            kept_end.store(kept, Ordering::Relaxed);
            Ok(())
        })?;

        let mut kept = 0;
        for (lanes, first, kept_end) in batches {
            let len = kept_end.into_inner() - first;
            if kept < first {
                ends_of(&lanes)
                    .iter_mut()
                    .for_each(|end| *end = P::new(end.get() - (first - kept)));
                // SAFETY: the entries move down within the buffers.
                unsafe {
                    ptr::copy(self.indices.at(first), self.indices.at(kept), len * size_of::<I>());
                    ptr::copy(self.values.at(first), self.values.at(kept), len * size);
                }
            }
            kept += len;
        }
        self.indices.truncate(kept);
        self.values.truncate(kept);
        Ok(())
    }
}

/// What the tasks share.
struct Matrix<'a> {
    indices: Shared,
    values: Shared,
    element: &'a ElementType,
    size: usize,
    summing: Summing,
    orientation: Orientation,
}

/// What one thread reuses from lane to lane.
#[derive(Default)]
struct Sorter<I> {
    /// The entries of a lane in sorted order. Higher bits may hold their indices.
    order: Vec<u64>,
    indices: Vec<I>,
    values: Option<Buffer>,
}

impl<I: Index> Sorter<I> {
    /// Tidies a lane into the slots from `to` on, and returns how many it then takes.
    ///
    /// # Safety
    ///
    /// `to` is not past the entries' start, and nothing else uses the slots from there to their end.
    #[inline(always)]
    unsafe fn tidy(
        &mut self,
        matrix: &Matrix,
        lane: usize,
        entries: Range<usize>,
        to: usize,
    ) -> Result<usize> {
        let (size, all) = (matrix.size, matrix.indices.at(0).cast::<I>());
        let value = |slot: usize| matrix.values.at(slot * size);
        // SAFETY: by the caller's word.
        unsafe {
            let indices = slice::from_raw_parts_mut(all.add(entries.start), entries.len());
            if self.sort(indices, value(entries.start), matrix)? && to == entries.start {
                return Ok(entries.len());
            }
            let mut kept = to;
            for entry in entries {
                let index = *all.add(entry);
                if kept > to && *all.add(kept - 1) == index {
                    let position = || matrix.orientation.lanes_first([lane, index.get()]);
                    add(matrix.element, value(kept - 1), value(entry), matrix.summing)
                        .map_err(|error| error.at(&position()))?;
                } else {
                    *all.add(kept) = index;
                    copy_element(value(entry), value(kept), size);
                    kept += 1;
                }
            }
            Ok(kept - to)
        }
    }

    /// Sorts a lane, keeping repeats in their order. `true` means that it surely has none.
    ///
    /// # Safety
    ///
    /// `values` points to an aligned element for each index, which nothing else uses.
    #[inline(always)]
    unsafe fn sort(
        &mut self,
        indices: &mut [I],
        values: *mut u8,
        &Matrix { element, size, .. }: &Matrix,
    ) -> Result<bool> {
        const SHORT: usize = 8;
        let len = indices.len();
        if len <= SHORT && size == 8 {
            // SAFETY: by the caller's word.
            return Ok(unsafe { sort_short::<I, 8>(indices, values) });
        }
        if len <= SHORT && size == 4 {
            // SAFETY: by the caller's word.
            return Ok(unsafe { sort_short::<I, 4>(indices, values) });
        }
        if indices.is_sorted_by(|a, b| a < b) {
            return Ok(true);
        }
        // Cell Ranger's columns descend. Without an early exit, the test vectorises.
        if indices.iter().zip(&indices[1..]).fold(true, |descends, (a, b)| descends & (a > b))
            && element.is_number()
        {
            indices.reverse();
            // SAFETY: by the caller's word.
            unsafe { values::reverse(values, len, size) };
            return Ok(true);
        }
        let entry_bits = len.next_power_of_two().ilog2();
        let largest = indices.iter().max().map_or(0, |index| index.get() as u64);
        self.order.clear();
        if largest.leading_zeros() >= entry_bits {
            let key = |(entry, index): (u64, &I)| (index.get() as u64) << entry_bits | entry;
            self.order.extend((0..).zip(&*indices).map(key));
            self.order.sort_unstable();
        } else {
            self.order.extend(0..len as u64);
            self.order.sort_by_key(|&entry| indices[entry as usize]);
        }
        let order = || self.order.iter().map(|key| (key & ((1 << entry_bits) - 1)) as usize);
        self.indices.clear();
        self.indices.extend_from_slice(indices);
        indices.iter_mut().zip(order()).for_each(|(slot, entry)| *slot = self.indices[entry]);
        let spare = self.values.get_or_insert_with(|| Buffer::new(element));
        spare.reserve(len)?;
        // SAFETY: `spare` has room for the lane, and `order` is a permutation of its entries.
        unsafe {
            ptr::copy_nonoverlapping(values, spare.at(0), len * size);
            values::gather(spare.at(0), order(), values, size);
        }
        Ok(indices.is_sorted_by(|a, b| a < b))
    }
}

/// As [`Sorter::sort`], by insertion, for values of `N` bytes.
#[inline(always)]
unsafe fn sort_short<I: Index, const N: usize>(indices: &mut [I], values: *mut u8) -> bool {
    // SAFETY: by the caller's word.
    let values = unsafe {
        slice::from_raw_parts_mut(values.cast::<std::mem::MaybeUninit<[u8; N]>>(), indices.len())
    };
    let mut is_distinct = true;
    for entry in 1..indices.len() {
        let (index, value, mut slot) = (indices[entry], values[entry], entry);
        while slot > 0 && indices[slot - 1] > index {
            (indices[slot], values[slot]) = (indices[slot - 1], values[slot - 1]);
            slot -= 1;
        }
        is_distinct &= slot == 0 || indices[slot - 1] != index;
        (indices[slot], values[slot]) = (index, value);
    }
    is_distinct
}
