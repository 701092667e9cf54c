//! Sorts each lane and sums repeated entries, as scipy means them.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{ptr, slice};

use super::bands::bits_below;
use super::bucket::bucket;
use super::check::Checker;
use super::index::{Index, with_width};
use super::part::{Key, Part};
use super::sum::{Summing, add};
use super::{Compressed, IndexSlice, IndexTypes, Orientation, values};
use crate::transfer::{Buffer, Shared, View, copy_element, for_each, radix_sort};
use crate::{ElementType, Result};

/// A longer lane is cut into pieces that are sorted in the cache, and on all threads.
const LONG_LANE: usize = 1 << 16;

impl Compressed {
    /// Sorts the lanes and sums repeats, where that is needed. The indices are within bounds.
    pub(super) fn tidied(mut self, summing: Summing) -> Result<Self> {
        if Checker::new(self.lanes(), usize::MAX).check_all() != Ok(true) {
            self.tidy(summing)?;
        }
        Ok(self)
    }

    pub(super) fn tidy(&mut self, summing: Summing) -> Result<()> {
        self.sort(Some(summing))
    }

    /// Without a way to sum them, repeats stay, in their order.
    pub(super) fn sort(&mut self, summing: Option<Summing>) -> Result<()> {
        let [index, pointer] = [&self.indices, &self.pointers].map(|of| of.element_type().size());
        with_width!(index, I => with_width!(pointer, P => self.tidy_as::<I, P>(summing)))
    }

    /// Each batch of lanes is tidied within its own entries. Then the gaps between them close.
    fn tidy_as<I: Index, P: Index>(&mut self, summing: Option<Summing>) -> Result<()> {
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
    summing: Option<Summing>,
    orientation: Orientation,
}

/// What one thread reuses from lane to lane.
#[derive(Default)]
struct Sorter<I> {
    /// The entries of a lane in sorted order. Higher bits may hold their indices.
    order: Vec<u64>,
    spare: Vec<u64>,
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
            if indices.len() > LONG_LANE && !indices.is_sorted() && !descends(indices) {
                return tidy_long::<I>(matrix, lane, entries, to);
            }
            if self.sort(indices, value(entries.start), matrix)? && to == entries.start {
                return Ok(entries.len());
            }
            let mut kept = to;
            for entry in entries {
                let index = *all.add(entry);
                if kept > to
                    && *all.add(kept - 1) == index
                    && let Some(summing) = matrix.summing
                {
                    let position = || matrix.orientation.lanes_first([lane, index.get()]);
                    add(matrix.element, value(kept - 1), value(entry), summing)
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
        if indices.is_sorted() {
            return Ok(false);
        }
        if descends(indices) && element.is_number() {
            indices.reverse();
            // SAFETY: by the caller's word.
            unsafe { values::reverse(values, len, size) };
            return Ok(true);
        }
        let ((least, index_bits), entry_bits) = (span(indices), bits_below(len));
        self.order.clear();
        if index_bits + entry_bits <= u64::BITS {
            let key =
                |(entry, index): (u64, &I)| ((index.get() - least) as u64) << entry_bits | entry;
            self.order.extend((0..).zip(&*indices).map(key));
            radix_sort(
                &mut self.order,
                |&key| key,
                entry_bits..entry_bits + index_bits,
                &mut self.spare,
            );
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

/// Cell Ranger's columns do.
fn descends<I: Index>(indices: &[I]) -> bool {
    // Without an early exit, the test vectorises.
    let descends = |part: &[I]| part.iter().zip(&part[1..]).fold(true, |all, (a, b)| all & (a > b));
    descends(&indices[..indices.len().min(4)]) && descends(indices)
}

/// The least of some indices, and how many bits their distances from it take.
fn span<I: Index>(indices: &[I]) -> (usize, u32) {
    let widen = |(least, largest): (I, I), &index: &I| (least.min(index), largest.max(index));
    let (least, largest) = indices.iter().fold((indices[0], indices[0]), widen);
    (least.get(), usize::BITS - (largest.get() - least.get()).leading_zeros())
}

/// As [`Sorter::tidy`], through a matrix with a lane for each range of the indices, which differ.
#[inline(never)]
unsafe fn tidy_long<I: Index>(
    matrix: &Matrix,
    lane: usize,
    entries: Range<usize>,
    to: usize,
) -> Result<usize> {
    const PIECE: usize = 1 << 11;
    let (len, width, size) = (entries.len(), size_of::<I>(), matrix.size);
    let [indices, values] = [(matrix.indices, width), (matrix.values, size)]
        .map(|(array, size)| array.at(entries.start * size));
    // SAFETY: by the caller's word.
    let ((least, bits), keys, values) = unsafe {
        (
            span(slice::from_raw_parts(indices.cast::<I>(), len)),
            IndexSlice::new(indices, len, width),
            View::packed(values, matrix.element.clone(), &[len]),
        )
    };
    let lane_bits = (len / PIECE).ilog2().min(10).min(bits);
    let key = Key { origin: least as u64, shift: bits - lane_bits, mask: u64::MAX };
    // Lanes of any length leave no bits for bands, which so few lanes do not need.
    let (shape, parts) = ([1 << lane_bits, usize::MAX], Part::Keyed(keys, key, values).cut());
    let types = IndexTypes { index: I::element_type(), ..IndexTypes::working(0) };
    let mut pieces = bucket(&parts, shape, shape, Orientation::Rows, &types, matrix.element)?;
    drop(parts);
    pieces.sort(matrix.summing).map_err(|error| {
        error.map_position(|at| matrix.orientation.lanes_first([lane, at[1]]).to_vec())
    })?;
    let kept = pieces.values.len();
    let arrays = [(&pieces.indices, matrix.indices, width), (&pieces.values, matrix.values, size)];
    let arrays = arrays.map(|(from, all, size)| (Shared::new(from.at(0)), all, size));
    for_each(kept.div_ceil(Part::ENTRIES), kept * (width + size), &|(), part| {
        let (first, count) = (part * Part::ENTRIES, Part::ENTRIES.min(kept - part * Part::ENTRIES));
        for (from, all, size) in arrays {
            // SAFETY: by the caller's word; there are no more entries than before.
            unsafe { ptr::copy(from.at(first * size), all.at((to + first) * size), count * size) };
        }
        Ok(())
    })?;
    Ok(kept)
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
